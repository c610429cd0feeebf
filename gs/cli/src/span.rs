//! Ranges of frames and draws on the command line.

use std::str::FromStr;

/// `N`, `FIRST-LAST`, `FIRST-` or `-LAST`, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: u64,
    pub last: u64,
}

impl Span {
    pub const ALL: Self = Self { first: 0, last: u64::MAX };

    pub fn contains(self, number: u64) -> bool {
        (self.first..=self.last).contains(&number)
    }
}

impl FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let number = |text: &str, open| if text.is_empty() { Ok(open) } else { text.parse() };
        match (number(first, 0), number(last, u64::MAX)) {
            (Ok(first), Ok(last)) if first <= last && !text.is_empty() => Ok(Self { first, last }),
            (Ok(first), Ok(last)) if first > last => Err("the first number is after the last"),
            _ => Err("expected N, FIRST-LAST, FIRST- or -LAST"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_are_included_and_optional() {
        let span = |text: &str| text.parse().ok().map(|span: Span| (span.first, span.last));
        assert_eq!(
            [span("3"), span("3-5"), span("-5")],
            [Some((3, 3)), Some((3, 5)), Some((0, 5))]
        );
        assert_eq!(span("3-"), Some((3, u64::MAX)));
        assert_eq!([span(""), span("5-3"), span("3..5")], [None; 3]);
    }
}
