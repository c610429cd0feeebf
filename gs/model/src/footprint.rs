//! Which blocks and bit lanes of local memory an access touches.

use std::ops::{BitOr, BitOrAssign};

use crate::memory::{Buffer, Layout, PAGES, Psm, Rect};

/// The parts of a word that formats can use independently: bits 0-23, 24-27 and 28-31.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(u8);

impl Lanes {
    pub const COUNT: usize = 3;
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(7);
    pub const EACH: [Self; Self::COUNT] = [Self(1), Self(2), Self(4)];

    /// The lanes that hold any of `bits` of a pixel, given in 32-bit positions.
    #[inline]
    pub const fn of_bits(psm: Psm, bits: u32) -> Self {
        match psm.layout() {
            Layout::Bits32 => {
                let bits = bits & psm.max() << psm.shift();
                let lanes = [bits & 0xFF_FFFF != 0, bits >> 24 & 15 != 0, bits >> 28 != 0];
                Self(lanes[0] as u8 | (lanes[1] as u8) << 1 | (lanes[2] as u8) << 2)
            }
            _ if bits == 0 => Self::NONE,
            _ => Self::ALL,
        }
    }

    #[inline]
    pub const fn of(psm: Psm) -> Self {
        Self::of_bits(psm, u32::MAX)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..Self::COUNT).filter(move |lane| self.0 >> lane & 1 != 0)
    }

    /// All ones for each lane that is present.
    #[inline]
    fn masks(self) -> [u32; Self::COUNT] {
        let bits = u32::from(self.0);
        [(bits & 1).wrapping_neg(), (bits >> 1 & 1).wrapping_neg(), (bits >> 2).wrapping_neg()]
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Lanes {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A mask of one page's blocks for each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaneBlocks([u32; Lanes::COUNT]);

impl LaneBlocks {
    /// The blocks that are present in any of `lanes`.
    #[inline]
    pub fn get(&self, lanes: Lanes) -> u32 {
        let masks = lanes.masks();
        self.0[0] & masks[0] | self.0[1] & masks[1] | self.0[2] & masks[2]
    }

    /// The blocks that are present in both, in the same lane.
    #[inline]
    pub fn common(&self, other: &Self) -> u32 {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] | self.0[2] & other.0[2]
    }

    #[inline]
    pub fn add(&mut self, lanes: Lanes, blocks: u32) {
        for (own, mask) in self.0.iter_mut().zip(lanes.masks()) {
            *own |= blocks & mask;
        }
    }

    #[inline]
    pub fn remove(&mut self, blocks: u32) {
        self.0 = self.0.map(|own| own & !blocks);
    }
}

/// A set of pages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PageSet([u64; PAGES / 64]);

impl PageSet {
    pub const ALL: Self = Self([u64::MAX; PAGES / 64]);

    #[inline]
    pub fn set(&mut self, page: usize, present: bool) {
        let word = &mut self.0[page % PAGES / 64];
        *word = *word & !(1 << (page % 64)) | u64::from(present) << (page % 64);
    }

    #[inline]
    pub fn contains(&self, page: usize) -> bool {
        self.0[page % PAGES / 64] >> (page % 64) & 1 != 0
    }

    #[inline]
    pub fn and(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & other.0[i]))
    }

    #[inline]
    pub fn or(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }

    #[inline]
    pub fn without(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & !other.0[i]))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The first page and the number of pages from there to the last.
    pub fn span(&self) -> (u32, u32) {
        let Some(first) = self.into_iter().next() else { return (0, 0) };
        let word = self.0.iter().rposition(|&word| word != 0).unwrap_or(0);
        let end = word as u32 * 64 + 64 - self.0[word].leading_zeros();
        (first as u32, end - first as u32)
    }
}

/// The pages of a set, in order.
pub struct Pages {
    set: PageSet,
    word: usize,
}

impl IntoIterator for PageSet {
    type Item = usize;
    type IntoIter = Pages;

    #[inline]
    fn into_iter(self) -> Pages {
        Pages { set: self, word: 0 }
    }
}

impl Iterator for Pages {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        loop {
            let bits = self.set.0.get_mut(self.word)?;
            if *bits != 0 {
                let page = self.word * 64 + bits.trailing_zeros() as usize;
                *bits &= *bits - 1;
                return Some(page % PAGES);
            }
            self.word += 1;
        }
    }
}

/// For each layout and axis, the blocks of a page that lie before each column or row of blocks.
const BEFORE: [[[u32; 9]; 2]; 5] = {
    let mut table = [[[0; 9]; 2]; 5];
    let mut i = 0;
    while i < 5 * 32 {
        let layout = Layout::ALL[i / 32];
        let (width, height) = layout.block_shift();
        let columns = 1 << (layout.page_shift().0 - width);
        let (column, row) = (i % 32 % columns, i % 32 / columns);
        let bit = 1 << layout.block((column as u32) << width, (row as u32) << height);
        let mut n = 0;
        while n < 9 {
            table[i / 32][0][n] |= if column < n { bit } else { 0 };
            table[i / 32][1][n] |= if row < n { bit } else { 0 };
            n += 1;
        }
        i += 1;
    }
    table
};

/// The blocks of a page, as its layout numbers them, that meet `from..to` on one axis (counted
/// from the page's corner), and those that lie wholly within it.
#[inline(always)]
pub fn axis_blocks(layout: Layout, axis: usize, from: i32, to: i32) -> (u32, u32) {
    let (block, page) = (layout.block_shift(), layout.page_shift());
    let (block, page) = if axis == 0 { (block.0, page.0) } else { (block.1, page.1) };
    let before =
        |at: i32| BEFORE[layout as usize][axis][(at.clamp(0, 1 << page) >> block) as usize];
    let round = (1 << block) - 1;
    (before(to + round) & !before(from), before(to) & !before(from + round))
}

/// Where a buffer's page that starts at `first_block` puts its `blocks`: in two pages of local
/// memory, since a base need not be aligned.
#[inline(always)]
pub fn place_blocks(psm: Psm, first_block: u32, blocks: u32) -> [(usize, u32); 2] {
    let wide = u64::from(blocks) << (first_block % 32);
    // The Z swizzle exclusive-ors 24 into block numbers, which reverses the bytes of a mask.
    let swizzle = |mask: u32| if psm.is_z() { mask.swap_bytes() } else { mask };
    let page = first_block as usize / 32;
    [(page % PAGES, swizzle(wide as u32)), ((page + 1) % PAGES, swizzle((wide >> 32) as u32))]
}

/// Calls `visit` with each page and mask of blocks under a rectangle. A page may come twice.
#[inline]
pub fn visit_blocks(buffer: Buffer, rect: Rect, mut visit: impl FnMut(usize, u32)) {
    if rect.is_empty() {
        return;
    }
    let layout = buffer.psm.layout();
    let (width, height) = layout.page_shift();
    let (first, last) = (rect.x0 >> width, (rect.x1 - 1) >> width);
    let columns =
        |at: i32| axis_blocks(layout, 0, rect.x0 - (at << width), rect.x1 - (at << width)).0;
    let (left, right) = (columns(first), columns(last));
    for row in rect.y0 >> height..=(rect.y1 - 1) >> height {
        let rows = axis_blocks(layout, 1, rect.y0 - (row << height), rect.y1 - (row << height)).0;
        let start = buffer.bp + 32 * row as u32 * buffer.page_stride();
        for column in first..last + 1 {
            let left = if column == first { left } else { u32::MAX };
            let right = if column == last { right } else { u32::MAX };
            let [low, high] =
                place_blocks(buffer.psm, start + 32 * column as u32, rows & left & right);
            if low.1 != 0 {
                visit(low.0, low.1);
            }
            if high.1 != 0 {
                visit(high.0, high.1);
            }
        }
    }
}

/// A set of blocks.
#[derive(Clone, Debug)]
pub struct Footprint {
    pages: PageSet,
    /// Meaningful only for `pages`, so that clearing is quick.
    blocks: Box<[u32; PAGES]>,
}

impl Default for Footprint {
    fn default() -> Self {
        Self { pages: PageSet::default(), blocks: Box::new([0; PAGES]) }
    }
}

impl Footprint {
    pub fn clear(&mut self) {
        self.pages = PageSet::default();
    }

    /// Adds the blocks under a rectangle, and says whether it came upon any twice.
    pub fn add(&mut self, buffer: Buffer, rect: Rect) -> bool {
        let mut twice = 0;
        visit_blocks(buffer, rect, |page, blocks| {
            let old = self.blocks(page);
            twice |= old & blocks;
            self.blocks[page % PAGES] = old | blocks;
            self.pages.0[page % PAGES / 64] |= 1 << (page % 64);
        });
        twice != 0
    }

    /// As [`Self::add`], from empty.
    pub fn set(&mut self, buffer: Buffer, rect: Rect) -> bool {
        self.clear();
        self.add(buffer, rect)
    }

    #[inline]
    pub fn pages(&self) -> PageSet {
        self.pages
    }

    #[inline]
    pub fn blocks(&self, page: usize) -> u32 {
        if self.pages.contains(page) { self.blocks[page % PAGES] } else { 0 }
    }

    pub fn meets(&self, other: &Self) -> bool {
        let mut pages = self.pages.and(&other.pages).into_iter();
        pages.any(|page| self.blocks[page] & other.blocks[page] != 0)
    }

    pub fn meets_rect(&self, buffer: Buffer, rect: Rect) -> bool {
        let mut common = 0;
        visit_blocks(buffer, rect, |page, blocks| common |= self.blocks(page) & blocks);
        common != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_footprint_is_exactly_the_blocks_of_its_pixels() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut footprint = Footprint::default();
        for _ in 0..400 {
            let psm = Psm::ALL[random.usize(..13)];
            let buffer = Buffer::new(random.u32(..16384), random.u32(..6), psm);
            let [x, y, width, height] = [400, 400, 200, 150].map(|n| random.u32(1..n));
            let mut expected = [0; PAGES];
            for (x, y) in (y..y + height).flat_map(|y| (x..x + width).map(move |x| (x, y))) {
                let block = buffer.block(x, y);
                expected[block as usize / 32] |= 1 << (block % 32);
            }
            footprint.set(buffer, Rect::sized(x, y, width, height));
            assert!((0..PAGES).all(|page| footprint.blocks(page) == expected[page]), "{buffer:?}");
        }
    }
}
