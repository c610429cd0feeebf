//! Deinterlacing policy: what a game's drawing says about its fields.

use super::Circuit;
use crate::context::Registers;
use crate::memory::PAGES;
use crate::privileged::Privileged;

/// Half a row, in XYOFFSET's sixteenths.
const HALF_ROW: u16 = 8;

/// What automatic deinterlacing goes by, beside the privileged registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FieldHints {
    /// SCANMSK has kept recent drawing to every other row.
    pub scan_masked: bool,
    /// The field that the picture was drawn for, if it lies half a row from the last. This is
    /// surer than CSR.FIELD, which hosts and games flip at different moments.
    pub bottom_field: Option<bool>,
}

/// Watches draws and vsyncs for [`FieldHints`].
pub(crate) struct FieldWatch {
    /// XYOFFSET.OFY in the last draw to each FBP.
    offsets: Box<[Option<u16>; PAGES]>,
    /// The same for the buffer on show, and for the one at the vsync before.
    shown: [Option<u16>; 2],
    /// Whether SCANMSK masked a draw in this frame and in the last, either of which may be on show.
    masked: [bool; 2],
}

impl Default for FieldWatch {
    fn default() -> Self {
        Self { offsets: Box::new([None; PAGES]), shown: [None; 2], masked: [false; 2] }
    }
}

impl FieldWatch {
    #[inline]
    pub fn note_draw(&mut self, registers: &Registers) {
        let context = registers.context();
        self.offsets[context.frame.fbp() as usize] = Some(context.xyoffset.ofy());
        self.masked[0] |= registers.scanmsk & 2 != 0;
    }

    pub fn hints(&mut self, registers: &Privileged) -> FieldHints {
        let circuit = Circuit::both(registers).into_iter().flatten().next();
        self.shown[0] = circuit.and_then(|circuit| self.offsets[circuit.buffer.bp as usize / 32]);
        let bottom_field = match self.shown {
            [Some(now), Some(before)] if now.abs_diff(before) == HALF_ROW => Some(now > before),
            _ => None,
        };
        FieldHints { scan_masked: self.masked.contains(&true), bottom_field }
    }

    pub fn end_frame(&mut self) {
        self.shown = [None, self.shown[0]];
        self.masked = [false, self.masked[0]];
    }
}
