//! Uploads and readback, a byte at a time, and local copies.

use tessera_model::memory::Rect;
use tessera_model::reg::xdir;
use tessera_model::snapshot::Transfer;

use super::Reference;

/// A local copy reads this many pixels, writes them, and repeats.
const BURST: usize = 128;

/// Where a rectangle has its pixel `number`. `order` is TRXPOS.DIR.
fn position(rect: Rect, number: u32, order: u32) -> (u32, u32) {
    let (number, width) = (number as i32, rect.x1 - rect.x0);
    let (column, row) = (number % width, number / width);
    let x = if order & 2 == 0 { rect.x0 + column } else { rect.x1 - 1 - column };
    let y = if order & 1 == 0 { rect.y0 + row } else { rect.y1 - 1 - row };
    (x as u32 % 2048, y as u32 % 2048)
}

impl Reference {
    pub(super) fn begin_transfer(&mut self, direction: u64) {
        self.end_epoch();
        let registers = &self.state.registers;
        let (bitbltbuf, trxpos, trxreg) = (registers.bitbltbuf, registers.trxpos, registers.trxreg);
        let mut transfer = Transfer { direction, bitbltbuf, trxpos, trxreg, ..Transfer::default() };
        if transfer.pixels() == 0 {
            transfer.direction = xdir::OFF;
        } else if direction == xdir::HOST_TO_LOCAL {
            self.drawn.note_upload(transfer.destination(), transfer.destination_rect());
        } else if direction == xdir::LOCAL_TO_LOCAL {
            self.copy(&transfer);
            transfer.direction = xdir::OFF;
        }
        self.state.transfer = transfer;
    }

    fn copy(&mut self, transfer: &Transfer) {
        let (source, from) = (transfer.source(), transfer.source_rect());
        let (destination, to) = (transfer.destination(), transfer.destination_rect());
        self.drawn.note_copy((source, from), (destination, to));
        let (order, moved) = (transfer.trxpos.dir(), source.psm.max());
        for plane in self.memory.planes_mut() {
            for first in (0..transfer.pixels()).step_by(BURST) {
                let burst = (first..transfer.pixels()).take(BURST);
                let read = |(x, y)| source.read(plane, x, y);
                let values: Vec<u32> =
                    burst.clone().map(|number| position(from, number, order)).map(read).collect();
                for (number, value) in burst.zip(values) {
                    let (x, y) = position(to, number, order);
                    let kept = destination.read(plane, x, y) & !moved;
                    destination.write(plane, x, y, kept | value);
                }
            }
        }
    }

    /// The number of the next byte of a transfer in `direction`, if one is in progress.
    fn next_byte(&mut self, direction: u64) -> Option<u32> {
        let transfer = &mut self.state.transfer;
        let (number, bytes) = (transfer.bytes_done, transfer.bytes());
        if transfer.direction != direction || number >= bytes {
            return None;
        }
        transfer.bytes_done += 1;
        if transfer.bytes_done == bytes {
            transfer.direction = xdir::OFF;
        }
        self.end_epoch();
        Some(number)
    }

    pub(super) fn upload_byte(&mut self, byte: u8) {
        let Some(number) = self.next_byte(xdir::HOST_TO_LOCAL) else { return };
        let (transfer, byte) = (&mut self.state.transfer, u32::from(byte));
        let size = transfer.destination().psm.bits() / 8;
        if size == 0 {
            self.upload_pixel(2 * number, byte & 15);
            return self.upload_pixel(2 * number + 1, byte >> 4);
        }
        transfer.partial_pixel |= byte << (number % size * 8);
        if number % size == size - 1 {
            let value = std::mem::take(&mut transfer.partial_pixel);
            self.upload_pixel(number / size, value);
        }
    }

    fn upload_pixel(&mut self, number: u32, value: u32) {
        let transfer = &self.state.transfer;
        if number < transfer.pixels() {
            let (buffer, (x, y)) =
                (transfer.destination(), position(transfer.destination_rect(), number, 0));
            self.memory.planes_mut().iter_mut().for_each(|plane| buffer.write(plane, x, y, value));
        }
    }

    pub(super) fn read_byte(&mut self) -> u8 {
        let Some(number) = self.next_byte(xdir::LOCAL_TO_HOST) else { return 0 };
        let transfer = &self.state.transfer;
        let pixel = |number: u32| {
            let (x, y) = position(transfer.source_rect(), number, 0);
            let value = transfer.source().read(&self.memory.planes()[0], x, y);
            if number < transfer.pixels() { value } else { 0 }
        };
        match transfer.source().psm.bits() / 8 {
            0 => (pixel(2 * number) | pixel(2 * number + 1) << 4) as u8,
            size => (pixel(number / size) >> (number % size * 8)) as u8,
        }
    }
}
