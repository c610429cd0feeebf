//! Local-to-local copies.

use super::source::Request;
use super::upload::slice_pixels;
use super::{Scheduler, wrapped};
use crate::footprint::{Footprint, Lanes};
use crate::memory::WORDS;
use crate::snapshot::Transfer;
use crate::trace::PassEnd;
use crate::work::Backend;
use crate::work::layout::{OPERATION_ORDERED_COPY, Operation, Source, Surface, pair};

/// The console reads this many pixels, writes them, and repeats.
const BURST: u32 = 128;

/// Pixels in one ordered operation, which one workgroup runs from start to end.
const ORDERED_PIXELS: u32 = 128 * BURST;

/// Marks a `Source` as a copy.
const FROM_MEMORY: u32 = 1 << 31;

/// Whether a copy within one buffer reads every pixel before it overwrites it.
fn reads_ahead_of_writes(transfer: &Transfer, scratch: &mut Footprint) -> bool {
    let (from, to) = (transfer.source_rect(), transfer.destination_rect());
    let both = from.union(to);
    let direction = |bit: u32| if transfer.trxpos.dir() & bit == 0 { 1 } else { -1 };
    let lead = ((to.y0 - from.y0) * direction(1), (to.x0 - from.x0) * direction(2));
    transfer.source().has_elements_of(transfer.destination())
        && both.x1.max(both.y1) <= 2048
        && (lead <= (0, 0) || from.intersect(to).is_empty())
        && !scratch.set(transfer.source(), both)
}

impl<B: Backend> Scheduler<B> {
    pub fn copy(&mut self, transfer: &Transfer) {
        self.commit_upload();
        let from = (transfer.source(), transfer.source_rect());
        let to = (transfer.destination(), transfer.destination_rect());
        self.drawn.note_copy(from, to);
        self.with_blocks(from.0, from.1, |this, source| {
            this.with_footprint(|this, destination| {
                let mut overwrites_itself = (to.1.x1 - to.1.x0).max(to.1.y1 - to.1.y0) > 2048;
                wrapped(to.1).for_each(|piece| overwrites_itself |= destination.add(to.0, piece));
                let overlaps = source.meets(destination);
                let in_order = overlaps
                    && transfer.pixels() > BURST
                    && !this.with_footprint(|_, scratch| reads_ahead_of_writes(transfer, scratch));
                if in_order || overwrites_itself && transfer.trxpos.dir() != 0 {
                    this.copy_in_order(transfer, [source, destination], overwrites_itself);
                } else {
                    this.copy_at_once(transfer, [source, destination], overlaps);
                }
            });
        });
    }

    /// Copies as an upload whose payload is local memory, and lands it.
    fn copy_at_once(&mut self, transfer: &Transfer, [from, to]: [&Footprint; 2], overlaps: bool) {
        let (source, destination) = (transfer.source(), transfer.destination());
        self.reserve(self.snapshot_words(from, true));
        let mut binding = self.bind_source(Request {
            blocks: from,
            lanes: Lanes::of(source.psm),
            planes: true,
            overwritten: overlaps,
            extent: None,
            end: PassEnd::Copy,
        });
        let record = Source {
            address: binding.origin,
            surface: binding.surface(source) | FROM_MEMORY,
            position: pair(transfer.trxpos.ssax() as i32, transfer.trxpos.ssay() as i32),
            plane_stride: binding.plane_stride,
            ..Source::default()
        };
        let (replaces, spread) =
            (source.psm.bits() >= destination.psm.bits(), binding.plane_stride != 0);
        let slice = slice_pixels(transfer.trxreg.rrw());
        for first in (0..transfer.pixels()).step_by(slice as usize) {
            if self.reserve_keeping_pool() {
                binding.after = 0;
            }
            let pixels = first..transfer.pixels().min(first + slice);
            let target = (destination, transfer.destination_rect());
            self.add_fragments(record, target, pixels, (replaces, binding.after, spread));
            self.settle(to, Lanes::ALL, spread, binding.after, PassEnd::Copy);
            if binding.is_in_place() {
                let end = to.pages().into_iter().map(|page| self.pages.levels[page].readable).max();
                for page in from.pages() {
                    self.pages.levels[page].read_at(end.unwrap_or(0).saturating_sub(1));
                }
            }
        }
    }

    /// Copies burst by burst, for a copy that reads what it has written.
    fn copy_in_order(
        &mut self,
        transfer: &Transfer,
        both: [&Footprint; 2],
        overwrites_itself: bool,
    ) {
        self.close_pass(PassEnd::Copy);
        self.reserve(0);
        let spread = both.iter().any(|blocks| self.pages.any_spread(blocks));
        for blocks in both {
            self.settle(blocks, Lanes::ALL, spread, 0, PassEnd::Copy);
        }
        let pages = both[0].pages().or(&both[1].pages());
        let position = transfer.trxpos;
        for first_pixel in (0..transfer.pixels()).step_by(ORDERED_PIXELS as usize) {
            self.reserve_keeping_pool();
            let source = Source {
                destination: Surface::from(transfer.destination()).into_bits(),
                width: transfer.trxreg.rrw(),
                first_pixel,
                end_pixel: transfer.pixels().min(first_pixel + ORDERED_PIXELS),
                surface: Surface::from(transfer.source()).into_bits() | FROM_MEMORY,
                position: pair(position.ssax() as i32, position.ssay() as i32),
                plane_stride: WORDS as u32,
                address: 0,
            };
            let operation = Operation {
                kind: OPERATION_ORDERED_COPY,
                list: self.list.push_table(self.backend.staging(), &source),
                count: overwrites_itself.into(),
                spread_out: spread.into(),
                first_argument: position.dsax() | position.dsay() << 11 | position.dir() << 22,
                second_argument: transfer.trxreg.rrh(),
                ..Operation::default()
            };
            let levels = &mut self.pages.levels;
            let level = pages.into_iter().map(|page| levels[page].writable).max().unwrap_or(0);
            self.list.push_operation(level, operation);
            self.generation += 1;
            for page in pages {
                levels[page].write_at(level);
                self.pages.each[page].changed = self.generation;
            }
        }
        self.stale = self.stale.or(&both[1].pages());
    }
}
