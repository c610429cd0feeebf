//! The part of the GS's state that emulators' own formats hold, local memory aside.

use bytemuck::{Pod, Zeroable};

use crate::context::Registers;
use crate::gif::Path;
use crate::memory::{Buffer, Rect};
use crate::reg::{Bitbltbuf, Trxpos, Trxreg, xdir};

/// GIF paths that keep a parser each.
pub const PATHS: usize = 4;

/// A transfer, with its registers as they were when TRXDIR was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Transfer {
    /// A value of TRXDIR; [`xdir::OFF`] when none is in progress.
    pub direction: u64,
    pub bitbltbuf: Bitbltbuf,
    pub trxpos: Trxpos,
    pub trxreg: Trxreg,
    /// Bytes received or delivered.
    pub bytes_done: u32,
    /// The bytes received of a pixel that is not yet whole, first in the low bits.
    pub partial_pixel: u32,
}

impl Default for Transfer {
    fn default() -> Self {
        Self { direction: xdir::OFF, ..Self::zeroed() }
    }
}

impl Transfer {
    pub fn source(&self) -> Buffer {
        Buffer::new(self.bitbltbuf.sbp(), self.bitbltbuf.sbw(), self.bitbltbuf.spsm())
    }

    pub fn destination(&self) -> Buffer {
        Buffer::new(self.bitbltbuf.dbp(), self.bitbltbuf.dbw(), self.bitbltbuf.dpsm())
    }

    /// Coordinates wrap at 2048.
    pub fn source_rect(&self) -> Rect {
        Rect::sized(self.trxpos.ssax(), self.trxpos.ssay(), self.trxreg.rrw(), self.trxreg.rrh())
    }

    /// Coordinates wrap at 2048.
    pub fn destination_rect(&self) -> Rect {
        Rect::sized(self.trxpos.dsax(), self.trxpos.dsay(), self.trxreg.rrw(), self.trxreg.rrh())
    }

    pub fn pixels(&self) -> u32 {
        self.trxreg.rrw() * self.trxreg.rrh()
    }

    /// Bytes that the whole of an upload or readback takes.
    pub fn bytes(&self) -> u32 {
        let buffer =
            if self.direction == xdir::LOCAL_TO_HOST { self.source() } else { self.destination() };
        (self.pixels() * buffer.psm.bits()).div_ceil(8)
    }
}

/// Registers, parsers and the transfer in progress. It has no CLUT and no queued vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Snapshot {
    pub registers: Registers,
    pub paths: [Path; PATHS],
    pub transfer: Transfer,
    /// The bits of the Q held from the last PACKED ST.
    pub q_latch: u32,
    pub padding: u32,
}

impl Default for Snapshot {
    /// The state after a reset.
    fn default() -> Self {
        Self {
            registers: Registers::default(),
            paths: Default::default(),
            transfer: Transfer::default(),
            q_latch: 1f32.to_bits(),
            padding: 0,
        }
    }
}
