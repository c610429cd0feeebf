//! The CLUT buffer: what a write to TEX0 or TEX2 loads, and what a texture looks up.

use bytemuck::{Pod, Zeroable};

use crate::memory::{Buffer, Psm, Rect};
use crate::reg::{Tex0, Texclut};

/// The buffer is 32 groups of 16 halfwords. A 32-bit entry's high half lies 16 groups on.
pub const GROUPS: usize = 32;

/// The contents of the buffer, and the bases that CLD compares with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Clut {
    pub slots: [u16; 16 * GROUPS],
    /// CBP0 and CBP1.
    pub bases: [u32; 2],
}

/// A load from local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub buffer: Buffer,
    pub rect: Rect,
    /// CSM2: the entries lie along a row.
    pub in_a_row: bool,
    pub entries: u32,
    csa: u32,
}

impl Load {
    /// What writing `tex0` loads. It updates CBP0 and CBP1 in `bases`.
    pub fn new(tex0: Tex0, texclut: Texclut, bases: &mut [u32; 2]) -> Option<Self> {
        let base = &mut bases[tex0.cld() as usize & 1];
        match tex0.cld() {
            _ if !tex0.psm().is_indexed() => return None,
            1 => {}
            2 | 3 => *base = tex0.cbp(),
            4 | 5 if *base != tex0.cbp() => *base = tex0.cbp(),
            _ => return None,
        }
        let psm = match tex0.cpsm() & 0xA {
            0x2 => Psm::Ct16,
            0xA => Psm::Ct16S,
            _ => Psm::Ct32,
        };
        let entries = 1 << tex0.psm().bits();
        let in_a_row = tex0.csm() == 1;
        let (bw, rect) = match (in_a_row, entries) {
            (true, _) => {
                (texclut.cbw(), Rect::sized(16 * texclut.cou(), texclut.cov(), entries, 1))
            }
            (false, 16) => (1, Rect::sized(0, 0, 8, 2)),
            (false, _) => (1, Rect::sized(0, 0, 16, 16)),
        };
        Some(Self {
            buffer: Buffer::new(tex0.cbp(), bw, psm),
            rect,
            in_a_row,
            entries,
            csa: tex0.csa(),
        })
    }

    /// The pixel that holds an entry.
    pub fn position(&self, entry: u32) -> [u32; 2] {
        match self.in_a_row {
            true => [self.rect.x0 as u32 + entry, self.rect.y0 as u32],
            false => [entry & 7 | entry >> 1 & 8, entry >> 3 & 1 | entry >> 4 & 14],
        }
    }

    /// Each group of 16 entries that is loaded, with the group that takes its low halves.
    pub fn groups(&self) -> impl Iterator<Item = (u32, usize)> + use<> {
        let wide = self.buffer.psm == Psm::Ct32;
        let mask = if wide { 15 } else { 31 };
        let csa = self.csa & mask;
        let in_place = wide && self.entries == 256 && !self.in_a_row;
        let (first, shift) = if in_place { (csa, 0) } else { (0, csa) };
        (first..self.entries / 16).map(move |group| (group, ((group + shift) & mask) as usize))
    }
}

/// The group that holds the low halves for indices `16 * group` onwards.
#[inline]
pub fn lookup_group(tex0: Tex0, group: u32) -> usize {
    match tex0.cpsm() & 2 {
        0 => (group | tex0.csa() & 15) as usize,
        _ => (group + tex0.csa()) as usize % GROUPS,
    }
}
