//! EXTWRITE: the CRTC's output, stored back into local memory. No option affects it.

use super::parameters::Parameters;
use super::{Circuit, Merge, scan};
use crate::memory::{Buffer, PAGES, Psm, Rect};
use crate::privileged::{Privileged, Scan};

/// A feedback write of at most 4 MiB, in which no word is written twice.
#[derive(Clone, Copy, Debug)]
pub struct ExternalWrite {
    merge: Merge,
    registers: Privileged,
    start: [i32; 2],
    step: [i32; 2],
    size: [i32; 2],
}

impl ExternalWrite {
    /// The write that the registers ask for at this vsync, if any.
    pub fn new(registers: &Privileged) -> Option<Self> {
        let Privileged { extbuf, extdata, extwrite, .. } = *registers;
        if !extwrite.write() {
            return None;
        }
        let mut merge = Merge::new(registers);
        if extbuf.fbin() != 0 {
            let [first, second] = Circuit::both(registers);
            merge = merge.only(second.or(first)?);
        }
        // WFFMD 1 stores a field's lines in consecutive rows; WFFMD 0 leaves room for the other's.
        let lines = if extbuf.wffmd() && scan(registers) == Scan::Frame { 2 } else { 1 };
        let step = [extdata.smph() + 1, (extdata.smpv() + 1) * lines];
        let rows = (extdata.wh() + 1) * if extbuf.wffmd() { 1 } else { 2 };
        // Nothing is written before the scan begins or after it ends.
        let area = merge.area();
        let start = [area.x0.max(extdata.sx() as i32), area.y0.max(extdata.sy() as i32)];
        let scanned =
            |end: i32, axis: usize| ((end - start[axis]).max(0) as u32).div_ceil(step[axis]);
        // Past the buffer's width, or all of memory, the write would meet itself.
        let width = (extdata.ww() + 1)
            .min(scanned(area.x1, 0))
            .min((64 * extbuf.exbw()).min(2048).saturating_sub(extbuf.wdx()));
        let page_rows = (PAGES as u32).checked_div(extbuf.exbw())?;
        let height = rows
            .min(scanned(area.y1, 1))
            .min(32 * page_rows - extbuf.wdy() % 32)
            .min(2048 - extbuf.wdy());
        let (step, size) = (step.map(|n| n as i32), [width as i32, height as i32]);
        (width * height != 0).then_some(Self { merge, registers: *registers, start, step, size })
    }

    pub fn destination(&self) -> (Buffer, Rect) {
        let (extbuf, [width, height]) = (self.registers.extbuf, self.size);
        let rect = Rect::sized(extbuf.wdx(), extbuf.wdy(), width as u32, height as u32);
        (Buffer::new(extbuf.exbp(), extbuf.exbw(), Psm::Ct32), rect)
    }

    /// `prepare` gets a circuit ready to be read, and says whether it is in every sample plane.
    pub fn parameters(&self, prepare: impl FnMut(&Circuit) -> bool) -> Parameters {
        let Privileged { extbuf, pmode, .. } = self.registers;
        Parameters {
            size: self.size,
            start: self.start,
            step: self.step,
            write_origin: [extbuf.wdx() as i32, extbuf.wdy() as i32],
            amod: pmode.amod().into(),
            exbp: extbuf.exbp(),
            exbw: extbuf.exbw(),
            emodc: extbuf.emodc(),
            emoda: extbuf.emoda(),
            ..Parameters::merging(&self.merge, 1, [0, 0], prepare)
        }
    }
}
