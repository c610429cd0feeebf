//! Local memory: the 13 pixel storage modes and where each puts a pixel.

/// Size of local memory.
pub const BYTES: usize = 4 << 20;
pub const WORDS: usize = BYTES / 4;
pub const BLOCK_WORDS: u32 = 64;
pub const PAGE_WORDS: u32 = 2048;
pub const BLOCKS: u32 = 16384;
pub const PAGES: usize = 512;
/// What the Z formats exclusive-or into a block number.
pub const Z_SWIZZLE: u32 = 24;

/// A pixel storage mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Psm {
    #[default]
    Ct32 = 0x00,
    Ct24 = 0x01,
    Ct16 = 0x02,
    Ct16S = 0x0A,
    T8 = 0x13,
    T4 = 0x14,
    T8H = 0x1B,
    T4Hl = 0x24,
    T4Hh = 0x2C,
    Z32 = 0x30,
    Z24 = 0x31,
    Z16 = 0x32,
    Z16S = 0x3A,
}

impl Psm {
    pub const ALL: [Self; 13] = {
        use Psm::*;
        [Ct32, Ct24, Ct16, Ct16S, T8, T4, T8H, T4Hl, T4Hh, Z32, Z24, Z16, Z16S]
    };

    /// Unassigned values act as CT32.
    pub const fn from_bits(bits: u8) -> Self {
        const BY_VALUE: [Psm; 64] = {
            let mut table = [Psm::Ct32; 64];
            let mut i = 0;
            while i < Psm::ALL.len() {
                table[Psm::ALL[i] as usize] = Psm::ALL[i];
                i += 1;
            }
            table
        };
        BY_VALUE[bits as usize & 63]
    }

    pub const fn into_bits(self) -> u8 {
        self as u8
    }

    /// The manual's name without its PSM prefix.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ct32 => "CT32",
            Self::Ct24 => "CT24",
            Self::Ct16 => "CT16",
            Self::Ct16S => "CT16S",
            Self::T8 => "T8",
            Self::T4 => "T4",
            Self::T8H => "T8H",
            Self::T4Hl => "T4HL",
            Self::T4Hh => "T4HH",
            Self::Z32 => "Z32",
            Self::Z24 => "Z24",
            Self::Z16 => "Z16",
            Self::Z16S => "Z16S",
        }
    }

    pub const fn layout(self) -> Layout {
        match self {
            Self::Ct16 | Self::Z16 => Layout::Bits16,
            Self::Ct16S | Self::Z16S => Layout::Bits16S,
            Self::T8 => Layout::Bits8,
            Self::T4 => Layout::Bits4,
            _ => Layout::Bits32,
        }
    }

    /// Bits in a pixel, which is also what it takes in a transfer.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Ct32 | Self::Z32 => 32,
            Self::Ct24 | Self::Z24 => 24,
            Self::Ct16 | Self::Ct16S | Self::Z16 | Self::Z16S => 16,
            Self::T8 | Self::T8H => 8,
            Self::T4 | Self::T4Hl | Self::T4Hh => 4,
        }
    }

    /// Where a pixel starts in its element.
    pub const fn shift(self) -> u32 {
        match self {
            Self::T8H | Self::T4Hl => 24,
            Self::T4Hh => 28,
            _ => 0,
        }
    }

    /// The largest value of a pixel.
    pub const fn max(self) -> u32 {
        u32::MAX >> (32 - self.bits())
    }

    pub const fn is_z(self) -> bool {
        self as u8 & 0x30 == 0x30
    }

    pub const fn is_indexed(self) -> bool {
        self.bits() <= 8
    }

    /// What the format exclusive-ors into a block number.
    pub const fn block_xor(self) -> u32 {
        if self.is_z() { Z_SWIZZLE } else { 0 }
    }
}

/// The arrangement of pixels in a page, which several formats may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Bits32,
    Bits16,
    Bits16S,
    Bits8,
    Bits4,
}

impl Layout {
    pub const ALL: [Self; 5] =
        [Self::Bits32, Self::Bits16, Self::Bits16S, Self::Bits8, Self::Bits4];

    /// log2 of a page's width and height.
    pub const fn page_shift(self) -> (u32, u32) {
        match self {
            Self::Bits32 => (6, 5),
            Self::Bits16 | Self::Bits16S => (6, 6),
            Self::Bits8 => (7, 6),
            Self::Bits4 => (7, 7),
        }
    }

    /// log2 of a block's width and height.
    pub const fn block_shift(self) -> (u32, u32) {
        match self {
            Self::Bits32 => (3, 3),
            Self::Bits16 | Self::Bits16S => (4, 3),
            Self::Bits8 => (4, 4),
            Self::Bits4 => (5, 4),
        }
    }

    /// log2 of the elements in a word.
    pub const fn word_shift(self) -> u32 {
        match self {
            Self::Bits32 => 0,
            Self::Bits16 | Self::Bits16S => 1,
            Self::Bits8 => 2,
            Self::Bits4 => 3,
        }
    }

    /// The block of its page that holds a pixel.
    pub const fn block(self, x: u32, y: u32) -> u32 {
        let [x3, x4, x5, x6] = [x >> 3 & 1, x >> 4 & 1, x >> 5 & 1, x >> 6 & 1];
        let [y3, y4, y5, y6] = [y >> 3 & 1, y >> 4 & 1, y >> 5 & 1, y >> 6 & 1];
        join(&match self {
            Self::Bits32 => [x5, y4, x4, y3, x3],
            Self::Bits16 => [y5, x5, y4, x4, y3],
            Self::Bits16S => [x5, y4, y5, x4, y3],
            Self::Bits8 => [x6, y5, x5, y4, x4],
            Self::Bits4 => [y6, x6, y5, x5, y4],
        })
    }

    /// The element of its block that holds a pixel.
    pub const fn element(self, x: u32, y: u32) -> u32 {
        let [x0, x1, x2, x3, x4] = [x & 1, x >> 1 & 1, x >> 2 & 1, x >> 3 & 1, x >> 4 & 1];
        let [y0, y1, y2, y3] = [y & 1, y >> 1 & 1, y >> 2 & 1, y >> 3 & 1];
        let s = x2 ^ y1 ^ y2;
        match self {
            Self::Bits32 => join(&[y2, y1, x2, x1, y0, x0]),
            Self::Bits16 | Self::Bits16S => join(&[y2, y1, x2, x1, y0, x0, x3]),
            Self::Bits8 => join(&[y3, y2, s, x1, y0, x0, x3, y1]),
            Self::Bits4 => join(&[y3, y2, s, x1, y0, x0, x4, x3, y1]),
        }
    }
}

/// A number from its bits, most significant first.
const fn join<const N: usize>(bits: &[u32; N]) -> u32 {
    let (mut value, mut i) = (0, 0);
    while i < N {
        value = value << 1 | bits[i];
        i += 1;
    }
    value
}

/// A view of local memory as pixels: a frame, Z, texture or transfer buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    /// Base, in blocks.
    pub bp: u32,
    /// Width, in units of 64 pixels.
    pub bw: u32,
    pub psm: Psm,
}

impl Buffer {
    pub const fn new(bp: u32, bw: u32, psm: Psm) -> Self {
        Self { bp, bw, psm }
    }

    /// Pages from one row of pages to the next. T8 and T4 round an odd width down.
    pub const fn page_stride(self) -> u32 {
        self.bw >> (self.psm.layout().page_shift().0 - 6)
    }

    /// Whether both put every pixel in the same element.
    #[inline]
    pub fn has_elements_of(self, other: Self) -> bool {
        let key = |buffer: Self| (buffer.bp, buffer.bw, buffer.psm.layout(), buffer.psm.is_z());
        key(self) == key(other)
    }

    /// The block that holds a pixel.
    pub const fn block(self, x: u32, y: u32) -> u32 {
        let layout = self.psm.layout();
        let (width, height) = layout.page_shift();
        let page = (y >> height) * self.page_stride() + (x >> width);
        ((self.bp + 32 * page + layout.block(x, y)) ^ self.psm.block_xor()) % BLOCKS
    }

    /// The word that holds a pixel, and the bit at which the pixel starts.
    pub const fn locate(self, x: u32, y: u32) -> (usize, u32) {
        let layout = self.psm.layout();
        let (element, shift) = (layout.element(x, y), layout.word_shift());
        let word = self.block(x, y) * BLOCK_WORDS + (element >> shift);
        (word as usize, (element & ((1 << shift) - 1)) * (32 >> shift) + self.psm.shift())
    }

    /// A pixel's `psm.bits()` bits, from the [`WORDS`] words of local memory.
    pub fn read(self, memory: &[u32], x: u32, y: u32) -> u32 {
        let (word, bit) = self.locate(x, y);
        memory[word] >> bit & self.psm.max()
    }

    /// Stores a pixel and keeps the rest of its word.
    pub fn write(self, memory: &mut [u32], x: u32, y: u32, value: u32) {
        let (word, bit) = self.locate(x, y);
        let mask = self.psm.max() << bit;
        memory[word] = memory[word] & !mask | value << bit & mask;
    }
}

/// A rectangle of pixels or texels; `x1` and `y1` are exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x0: i32,
    pub y0: i32,
    pub x1: i32,
    pub y1: i32,
}

impl Rect {
    pub const EMPTY: Self = Self::new(0, 0, 0, 0);

    pub const fn new(x0: i32, y0: i32, x1: i32, y1: i32) -> Self {
        Self { x0, y0, x1, y1 }
    }

    pub const fn sized(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self::new(x as i32, y as i32, (x + width) as i32, (y + height) as i32)
    }

    pub const fn is_empty(self) -> bool {
        self.x0 >= self.x1 || self.y0 >= self.y1
    }

    #[inline]
    pub fn intersect(self, other: Self) -> Self {
        let (x0, y0) = (self.x0.max(other.x0), self.y0.max(other.y0));
        Self::new(x0, y0, self.x1.min(other.x1), self.y1.min(other.y1))
    }

    /// The smallest rectangle that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        if other.is_empty() {
            return self;
        }
        let (x0, y0) = (self.x0.min(other.x0), self.y0.min(other.y0));
        Self::new(x0, y0, self.x1.max(other.x1), self.y1.max(other.y1))
    }

    pub fn contains(self, other: Self) -> bool {
        self.x0 <= other.x0 && self.y0 <= other.y0 && self.x1 >= other.x1 && self.y1 >= other.y1
    }
}

#[cfg(test)]
mod tests {
    use super::{Psm::*, *};

    #[test]
    fn addresses_match_the_published_tables() {
        // PSM, bp, bw, x, y, address in nibbles of the pixel's element.
        let cases = [
            (Ct32, 0, 1, 5, 3, 0x00006C * 2),
            (Ct32, 0, 10, 639, 447, 0x117FFC * 2),
            (Ct32, 31, 4, 8, 0, 0x002000 * 2),
            (Ct32, 16383, 1, 8, 0, 0),
            (Ct32, 0, 0, 70, 40, 0x002230 * 2),
            (Ct24, 4480, 10, 100, 200, 0x193220 * 2),
            (T8H, 100, 2, 77, 33, 0x00C52C * 2),
            (T4Hh, 8960, 8, 300, 5, 0x2391A8 * 2),
            (Z32, 0, 10, 0, 0, 0x001800 * 2),
            (Z32, 5, 10, 40, 20, 0x000680 * 2),
            (Z24, 8960, 10, 321, 123, 0x27724C * 2),
            (Ct16, 0, 1, 9, 1, 0x00000E * 2),
            (Ct16, 2240, 10, 333, 222, 0x0D25E6 * 2),
            (Ct16S, 2240, 10, 333, 222, 0x0D29E6 * 2),
            (Z16, 2240, 10, 333, 222, 0x0D3DE6 * 2),
            (Z16S, 2240, 10, 333, 222, 0x0D31E6 * 2),
            (T8, 0, 2, 0, 4, 0x000060 * 2),
            (T8, 12345, 4, 201, 99, 0x30B12F * 2),
            (T8, 0, 3, 130, 70, 0x004051 * 2),
            (T4, 0, 2, 29, 6, 207),
            (T4, 12345, 4, 201, 199, 6382235),
            (T4, 16380, 16, 1023, 1023, 1046527),
        ];
        for (psm, bp, bw, x, y, nibble) in cases {
            let (word, bit) = Buffer::new(bp, bw, psm).locate(x, y);
            assert_eq!(word as u32 * 8 + (bit - psm.shift()) / 4, nibble, "{psm:?} {bp} {x} {y}");
        }
    }

    #[test]
    fn formats_that_share_a_word_keep_each_others_bits() {
        let mut memory = vec![0; WORDS];
        for (psm, value) in [(T4Hh, 0xA), (Ct24, 0xFF123456), (T4Hl, 0xFB)] {
            Buffer::new(0, 1, psm).write(&mut memory, 0, 0, value);
        }
        assert_eq!(memory[0], 0xAB123456);
        assert_eq!(Buffer::new(0, 1, T8H).read(&memory, 0, 0), 0xAB);
    }
}
