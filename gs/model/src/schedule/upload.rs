//! Uploads: payload goes to staging memory once, and waits there as fragments of pages.

use std::ops::Range;

use super::Scheduler;
use crate::footprint::{Lanes, axis_blocks, place_blocks};
use crate::gif::read_ahead;
use crate::memory::{BLOCKS, Buffer, Rect};
use crate::snapshot::Transfer;
use crate::trace::PassEnd;
use crate::work::Backend;
use crate::work::layout::{Fragment, PAYLOAD_AT, Source, Surface, pair};

/// A run of an upload's pixels whose payload is contiguous.
pub struct Segment {
    destination: (Buffer, Rect),
    pixels: Range<u32>,
    /// The payload's first word.
    address: u32,
}

/// The pixels of a transfer that are scheduled together, which bounds the fragments that they
/// make. It is whole rows of pages, so that the cuts leave blocks whole.
pub fn slice_pixels(width: u32) -> u32 {
    (((1 << 19) / width) & !127) * width
}

/// Copies a cache line at a time, which mapped device memory takes fastest, and reads ahead.
fn copy_ahead(to: &mut [u8], from: &[u8]) {
    let ((lines, rest), (from_lines, from_rest)) = (to.as_chunks_mut::<64>(), from.as_chunks());
    for (line, from) in lines.iter_mut().zip(from_lines) {
        read_ahead(from);
        *line = *from;
    }
    rest.copy_from_slice(from_rest);
}

impl<B: Backend> Scheduler<B> {
    pub fn begin_upload(&mut self, transfer: &Transfer) {
        self.commit_upload();
        if self.samples() > 1 {
            self.drawn.note_upload(transfer.destination(), transfer.destination_rect());
        }
    }

    /// Takes whole pixels of an upload, from pixel `first` on.
    pub fn upload(&mut self, transfer: &Transfer, mut first: u32, mut data: &[u8]) {
        let destination = (transfer.destination(), transfer.destination_rect());
        let (bits, slice) = (destination.0.psm.bits(), slice_pixels(transfer.trxreg.rrw()));
        while !data.is_empty() {
            // Twelve bytes are whole pixels in every format.
            let room = (4 * self.limits.payload_words).saturating_sub(self.list.payload_bytes);
            if room < 16 {
                self.flush(PassEnd::ListFull);
                continue;
            }
            let Some(segment) = &mut self.segment else {
                self.reserve(0);
                self.list.payload_bytes = self.list.payload_bytes.next_multiple_of(4);
                let address = PAYLOAD_AT + self.list.payload_bytes / 4;
                self.segment = Some(Segment { destination, pixels: first..first, address });
                continue;
            };
            let end = (first / slice + 1) * slice;
            let bytes = (room / 12 * 12).min((end - first) * bits / 8) as usize;
            let (taken, rest) = data.split_at(bytes.min(data.len()));
            let payload: &mut [u8] =
                bytemuck::cast_slice_mut(&mut self.backend.staging()[PAYLOAD_AT as usize..]);
            copy_ahead(&mut payload[self.list.payload_bytes as usize..][..taken.len()], taken);
            self.list.payload_bytes += taken.len() as u32;
            first += taken.len() as u32 * 8 / bits;
            segment.pixels.end = first.min(transfer.pixels());
            data = rest;
            if first >= end.min(transfer.pixels()) {
                self.commit_upload();
            }
        }
    }

    /// Makes the pixels received so far take effect.
    #[inline]
    pub fn commit_upload(&mut self) {
        if let Some(Segment { destination, pixels, address }) = self.segment.take() {
            let source = Source { address, ..Source::default() };
            self.add_fragments(source, destination, pixels, (true, 0, false));
        }
    }

    /// Makes `pixels` of a transfer wait on every page that they write. `replaces` says whether
    /// they set all of each pixel; `after` and `spread` are for [`Self::add_fragment`].
    pub(super) fn add_fragments(
        &mut self,
        source: Source,
        (buffer, rect): (Buffer, Rect),
        pixels: Range<u32>,
        (replaces, after, spread): (bool, u32, bool),
    ) {
        if pixels.is_empty() {
            return;
        }
        let width = (rect.x1 - rect.x0) as u32;
        let source = Source {
            destination: Surface::from(buffer).into_bits(),
            width,
            first_pixel: pixels.start,
            end_pixel: pixels.end,
            ..source
        };
        let source = self.list.push_table(self.backend.staging(), &source);
        let [top, bottom, whole_top, whole_bottom] = [
            pixels.start / width,
            pixels.end.div_ceil(width),
            pixels.start.div_ceil(width),
            pixels.end / width,
        ]
        .map(|row| rect.y0 + row as i32);
        let (layout, lanes) = (buffer.psm.layout(), Lanes::of(buffer.psm));
        let (x_shift, y_shift) = layout.page_shift();
        // Row by row, so that where a transfer overwrites itself the later pixel wins.
        for y in (top >> y_shift..=(bottom - 1) >> y_shift).map(|row| row << y_shift) {
            let rows = axis_blocks(layout, 1, top - y, bottom - y).0;
            let whole_rows = axis_blocks(layout, 1, whole_top - y, whole_bottom - y).1;
            let row = ((y as u32 & 2047) >> y_shift) * buffer.page_stride();
            for x in (rect.x0 >> x_shift..=(rect.x1 - 1) >> x_shift).map(|column| column << x_shift)
            {
                let (columns, whole_columns) = axis_blocks(layout, 0, rect.x0 - x, rect.x1 - x);
                let first_block =
                    (buffer.bp + 32 * (row + ((x as u32 & 2047) >> x_shift))) % BLOCKS;
                let whole = if replaces { whole_rows & whole_columns } else { 0 };
                let touched = place_blocks(buffer.psm, first_block, rows & columns);
                let whole = place_blocks(buffer.psm, first_block, whole);
                let corner = pair(x - rect.x0, y - rect.y0);
                for ((page, blocks), (_, whole)) in touched.into_iter().zip(whole) {
                    if blocks != 0 {
                        let fragment = Fragment { source, blocks, first_block, corner };
                        self.add_fragment(page, (fragment, lanes, whole), (after, spread));
                    }
                }
            }
        }
    }
}
