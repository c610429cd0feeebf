//! TRXDIR and HWREG: uploads, readback and local copies.

use super::Machine;
use crate::reg::xdir;
use crate::snapshot::Transfer;
use crate::work::Backend;

impl<B: Backend> Machine<B> {
    pub(super) fn begin_transfer(&mut self, direction: u64) {
        self.end_epoch();
        self.scheduler.commit_upload();
        let (bitbltbuf, trxpos, trxreg) =
            (self.registers.bitbltbuf, self.registers.trxpos, self.registers.trxreg);
        self.transfer = Transfer { direction, bitbltbuf, trxpos, trxreg, ..Transfer::default() };
        match direction {
            _ if self.transfer.pixels() == 0 => self.transfer.direction = xdir::OFF,
            xdir::HOST_TO_LOCAL => self.scheduler.begin_upload(&self.transfer),
            xdir::LOCAL_TO_LOCAL => {
                self.scheduler.copy(&self.transfer);
                self.transfer.direction = xdir::OFF;
            }
            _ => {}
        }
    }

    /// Moves the transfer on by up to `wanted` bytes, if it has `direction`. Returns the first
    /// byte's number and how many there are.
    fn advance(&mut self, direction: u64, wanted: usize) -> (u32, usize) {
        let transfer = &mut self.transfer;
        let (done, left) =
            (transfer.bytes_done, transfer.bytes().saturating_sub(transfer.bytes_done));
        let count = if transfer.direction == direction { wanted.min(left as usize) } else { 0 };
        transfer.bytes_done += count as u32;
        if count != 0 && count == left as usize {
            transfer.direction = xdir::OFF;
        }
        (done, count)
    }

    /// Takes the next bytes of an upload. Those beyond its rectangle are dropped.
    pub fn write_image(&mut self, data: &[u8]) {
        let (mut done, count) = self.advance(xdir::HOST_TO_LOCAL, data.len());
        if count == 0 {
            return;
        }
        self.end_epoch();
        let bits = self.transfer.bitbltbuf.dpsm().bits();
        let size = bits.div_ceil(8);
        let mut data = &data[..count];
        while !data.is_empty() {
            let (first, have) = (done / size * size * 8 / bits, done % size);
            let whole = data.len() - data.len() % size as usize;
            let taken = if have == 0 && whole != 0 {
                self.scheduler.upload(&self.transfer, first, &data[..whole]);
                whole
            } else {
                // A pixel that straddles two pieces of data takes effect when it is whole.
                let mut pixel = self.transfer.partial_pixel.to_le_bytes();
                pixel[have as usize] = data[0];
                self.transfer.partial_pixel = u32::from_le_bytes(pixel);
                if have + 1 == size {
                    self.transfer.partial_pixel = 0;
                    self.scheduler.upload(&self.transfer, first, &pixel[..size as usize]);
                }
                1
            };
            done += taken as u32;
            data = &data[taken..];
        }
    }

    /// Fills `out` with the next bytes of a readback, and with zeros beyond its end.
    pub fn read_fifo(&mut self, out: &mut [u8]) {
        let (done, count) = self.advance(xdir::LOCAL_TO_HOST, out.len());
        out.fill(0);
        if count == 0 {
            return;
        }
        self.end_epoch();
        let (buffer, rect) = (self.transfer.source(), self.transfer.source_rect());
        self.scheduler.download_rect(buffer, rect);
        let memory = &*self.scheduler.backend.host();
        let (bits, width) = (buffer.psm.bits(), self.transfer.trxreg.rrw());
        let first = done * 8 / bits;
        let end = ((done + count as u32) * 8).div_ceil(bits).min(self.transfer.pixels());
        let (mut x, mut y) = (first % width, first / width);
        // The first pixel may have been partly delivered already.
        let mut skip = (done - first * bits / 8) as usize;
        let (mut pending, mut pending_bits, mut at) = (0u64, 0, 0);
        for pixel in first..end {
            let value =
                buffer.read(memory, (rect.x0 as u32 + x) & 2047, (rect.y0 as u32 + y) & 2047);
            (x, y) = if x + 1 == width { (0, y + 1) } else { (x + 1, y) };
            pending |= u64::from(value) << pending_bits;
            pending_bits += bits;
            if pending_bits >= 32 || pixel + 1 == end {
                let bytes = &pending.to_le_bytes()[skip..pending_bits.div_ceil(8) as usize];
                let taken = bytes.len().min(count - at);
                out[at..at + taken].copy_from_slice(&bytes[..taken]);
                (pending, pending_bits, at, skip) = (0, 0, at + taken, 0);
            }
        }
    }
}
