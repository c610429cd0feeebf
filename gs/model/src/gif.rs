//! The GIF: tags, and the three ways in which data follows them.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};

use crate::reg;

/// 128 bits of GIF data, little-endian.
pub type Quadword = [u8; 16];

/// Values of a tag's FLG field. 3 is a second IMAGE.
pub mod flg {
    pub const PACKED: u32 = 0;
    pub const REGLIST: u32 = 1;
    pub const IMAGE: u32 = 2;
}

/// The register descriptors that are not simply the register's address.
pub mod descriptor {
    pub const RESERVED: u8 = 0xB;
    pub const A_D: u8 = 0xE;
    pub const NOP: u8 = 0xF;
}

crate::registers! {
    /// The low half of a GIFtag. `nreg` 0 means 16.
    Tag {
        nloop: u32 = 15, eop: bool = 1, __: u32 = 30, pre: bool = 1, prim: u64 = 11,
        flg: u32 = 2, nreg: u32 = 4,
    }
}

impl Tag {
    /// Register descriptors in a loop.
    pub const fn descriptors(self) -> u32 {
        if self.nreg() == 0 { 16 } else { self.nreg() }
    }
}

/// The low and high 64 bits.
#[inline(always)]
pub fn halves(quadword: &Quadword) -> (u64, u64) {
    let value = u128::from_le_bytes(*quadword);
    (value as u64, (value >> 64) as u64)
}

/// Asks the CPU for the data that probably follows `data`: parsing is otherwise bound by memory.
#[inline(always)]
pub fn read_ahead(data: &[u8]) {
    prefetch_index::prefetch_index(data, 2048);
}

/// What a GIF path drives.
pub trait Sink {
    /// A write to a general-purpose register.
    fn write(&mut self, address: u8, value: u64);

    /// IMAGE data, which is HWREG written twice a quadword.
    fn image(&mut self, data: &[u8]);

    /// The bits of the Q that PACKED ST holds for the next PACKED RGBA.
    fn q_latch(&mut self) -> &mut u32;

    /// Offers whole loops of a PACKED or REGLIST tag at once. A sink that takes them returns true,
    /// having done just what [`Sink::write`] would have.
    fn loops(&mut self, _tag: Tag, _descriptors: u64, _data: &[u8]) -> bool {
        false
    }
}

/// One path's parser. Input may stop after any quadword and resume there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    /// The current tag, with NLOOP counting the loops that remain; at 0 a tag comes next.
    pub tag: Tag,
    /// The high half of the tag.
    pub descriptors: u64,
    /// The next descriptor of the loop.
    pub index: u64,
}

impl Path {
    /// Parses `data` into `sink`.
    pub fn feed(&mut self, mut data: &[Quadword], sink: &mut impl Sink) {
        while let Some((first, rest)) = data.split_first() {
            let used = match (self.tag.nloop(), self.tag.flg()) {
                (0, _) => {
                    read_ahead(first);
                    self.begin(first, sink);
                    data = rest;
                    continue;
                }
                (_, flg::PACKED) => self.packed(data, sink),
                (_, flg::REGLIST) => self.reglist(data, sink),
                (nloop, _) => {
                    let used = data.len().min(nloop as usize);
                    sink.image(data[..used].as_flattened());
                    self.tag.set_nloop(nloop - used as u32);
                    used
                }
            };
            data = &data[used..];
        }
    }

    fn begin(&mut self, quadword: &Quadword, sink: &mut impl Sink) {
        let (tag, descriptors) = halves(quadword);
        *self = Self { tag: Tag::from_bits(tag), descriptors, index: 0 };
        if self.tag.nloop() != 0 {
            *sink.q_latch() = 1f32.to_bits();
            if self.tag.pre() && self.tag.flg() == flg::PACKED {
                sink.write(reg::PRIM, self.tag.prim());
            }
        }
    }

    /// Offers the sink every whole loop; returns the quadwords taken.
    fn offer(&mut self, data: &[Quadword], loop_bytes: usize, sink: &mut impl Sink) -> usize {
        let bytes = data.as_flattened();
        let nloop = self.tag.nloop() as usize;
        let mut loops = nloop;
        if nloop * loop_bytes > bytes.len() {
            // Stop on a quadword: only the last loop of a REGLIST may end in padding.
            loops = (bytes.len() / loop_bytes) & !(loop_bytes / 8 % 2);
        }
        let taken = &bytes[..loops * loop_bytes];
        if self.index != 0 || loops == 0 || !sink.loops(self.tag, self.descriptors, taken) {
            return 0;
        }
        self.tag.set_nloop((nloop - loops) as u32);
        taken.len().div_ceil(16)
    }

    /// Takes the next descriptor, and counts a loop after the last.
    #[inline(always)]
    fn advance(&mut self) -> u8 {
        let descriptor = (self.descriptors >> (self.index % 16 * 4)) as u8 & 15;
        self.index = self.index % 16 + 1;
        if self.index >= u64::from(self.tag.descriptors()) {
            self.index = 0;
            self.tag.set_nloop(self.tag.nloop() - 1);
        }
        descriptor
    }

    fn packed(&mut self, data: &[Quadword], sink: &mut impl Sink) -> usize {
        let mid_loop = self.index != 0;
        let mut used = self.offer(data, 16 * self.tag.descriptors() as usize, sink);
        while used < data.len() && self.tag.nloop() != 0 {
            unpack(self.advance(), &data[used], sink);
            used += 1;
            if mid_loop && self.index == 0 {
                break;
            }
        }
        used
    }

    fn reglist(&mut self, data: &[Quadword], sink: &mut impl Sink) -> usize {
        let mid_loop = self.index != 0;
        let mut used = self.offer(data, 8 * self.tag.descriptors() as usize, sink);
        while used < data.len() && self.tag.nloop() != 0 {
            let (low, high) = halves(&data[used]);
            for value in [low, high] {
                if self.tag.nloop() != 0 {
                    unlist(self.advance(), value, sink);
                }
            }
            used += 1;
            if mid_loop && self.index == 0 {
                break;
            }
        }
        used
    }
}

/// Performs one REGLIST item.
#[inline(always)]
pub fn unlist(descriptor: u8, value: u64, sink: &mut impl Sink) {
    if !matches!(descriptor, descriptor::RESERVED | descriptor::A_D | descriptor::NOP) {
        sink.write(descriptor, value);
    }
}

/// Performs one PACKED quadword as the register write that it stands for.
#[inline(always)]
pub fn unpack(descriptor: u8, quadword: &Quadword, sink: &mut impl Sink) {
    let (low, high) = halves(quadword);
    let xy = low & 0xFFFF | low >> 16 & 0xFFFF_0000;
    let skip = high >> 47 & 1 != 0 || descriptor >= reg::XYZF3;
    match descriptor {
        reg::RGBAQ => {
            let pair = |half: u64| half & 0xFF | half >> 24 & 0xFF00;
            let q = u64::from(*sink.q_latch());
            sink.write(reg::RGBAQ, pair(low) | pair(high) << 16 | q << 32);
        }
        reg::ST => {
            *sink.q_latch() = high as u32;
            sink.write(reg::ST, low);
        }
        reg::UV => sink.write(reg::UV, xy & 0x3FFF_3FFF),
        reg::XYZF2 | reg::XYZF3 => {
            let value = xy | (high >> 4 & 0xFF_FFFF) << 32 | (high >> 36 & 0xFF) << 56;
            sink.write(if skip { reg::XYZF3 } else { reg::XYZF2 }, value);
        }
        reg::XYZ2 | reg::XYZ3 => {
            sink.write(if skip { reg::XYZ3 } else { reg::XYZ2 }, xy | high << 32);
        }
        reg::FOG => sink.write(reg::FOG, (high >> 36 & 0xFF) << 56),
        descriptor::A_D => sink.write(high as u8 & 0x7F, low),
        descriptor::RESERVED | descriptor::NOP => {}
        _ => sink.write(descriptor, low),
    }
}
