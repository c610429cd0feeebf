//! Where a texture or a copy reads from: local memory itself, or a snapshot in the pool.

use super::Scheduler;
use crate::footprint::{Footprint, Lanes};
use crate::memory::{BLOCKS, Buffer, PAGE_WORDS, WORDS};
use crate::texture::Extent;
use crate::trace::PassEnd;
use crate::work::Backend;
use crate::work::layout::{Operation, Surface};

/// What is to be read.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub blocks: &'a Footprint,
    pub lanes: Lanes,
    /// Whether the extra samples read their own planes.
    pub planes: bool,
    /// The reader overwrites these blocks, so it needs a snapshot.
    pub overwritten: bool,
    /// Names `blocks`, if a snapshot of them is worth finding again.
    pub extent: Option<&'a Extent>,
    pub end: PassEnd,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Binding {
    /// The word of device memory that stands for `first_page`. Zero when reading in place.
    pub origin: u32,
    first_page: u32,
    /// Zero when every sample reads plane 0.
    pub plane_stride: u32,
    /// The level at which it is ready.
    pub after: u32,
}

impl Binding {
    pub fn is_in_place(&self) -> bool {
        self.origin == 0
    }

    /// A buffer's `Surface`, counted from the origin.
    pub fn surface(&self, buffer: Buffer) -> u32 {
        let bp = buffer.bp.wrapping_sub(32 * self.first_page) % BLOCKS;
        Surface::from(Buffer { bp, ..buffer }).into_bits()
    }
}

#[derive(Clone, Copy)]
struct Snapshot {
    key: (Extent, Lanes, bool),
    binding: Binding,
    generation: u64,
}

/// The list's snapshots of whole textures, the latest for each hash of their base.
pub struct Snapshots {
    slots: Box<[Option<Snapshot>; 256]>,
    /// Older ones belong to earlier lists.
    valid_from: u64,
    latest: u64,
}

impl Default for Snapshots {
    fn default() -> Self {
        Self { slots: Box::new([None; 256]), valid_from: 0, latest: 0 }
    }
}

impl Snapshots {
    pub fn clear(&mut self) {
        self.valid_from = self.latest + 1;
    }

    fn slot(extent: &Extent) -> usize {
        (extent.levels[extent.sampled[0] as usize].bp.wrapping_mul(0x9E37_79B9) >> 24) as usize
    }
}

impl<B: Backend> Scheduler<B> {
    /// Words of the pool that a snapshot would take.
    pub(super) fn snapshot_words(&self, blocks: &Footprint, planes: bool) -> u32 {
        blocks.pages().span().1 * PAGE_WORDS * if planes { self.samples() } else { 1 }
    }

    /// Whether reading `lanes` of `blocks` would see something that the open pass draws.
    pub(super) fn reads_open_pass(&self, blocks: &Footprint, lanes: Lanes) -> bool {
        blocks.pages().and(&self.pass.written_pages()).into_iter().any(|page| {
            self.pass.writes(page, lanes) & blocks.blocks(page) & !self.pages.each[page].covered
                != 0
        })
    }

    /// Gets blocks ready to be read. The pool must have room for [`Self::snapshot_words`].
    pub(super) fn bind_source(&mut self, request: Request) -> Binding {
        let Request { blocks, lanes, end, .. } = request;
        if self.reads_open_pass(blocks, lanes) {
            self.close_pass(end);
        }
        let planes = request.planes && self.pages.any_spread(blocks);
        if request.overwritten || self.landing_would_stall(blocks, lanes) {
            return self.find_or_take_snapshot(Request { planes, ..request });
        }
        self.settle(blocks, lanes, planes, 0, PassEnd::Upload);
        let after = blocks.pages().into_iter().map(|page| self.pages.levels[page].readable).max();
        let plane_stride = if planes { WORDS as u32 } else { 0 };
        Binding { plane_stride, after: after.unwrap_or(0), ..Binding::default() }
    }

    /// Whether landing what waits on `blocks` would end the open pass or push it to a later level.
    fn landing_would_stall(&self, blocks: &Footprint, lanes: Lanes) -> bool {
        let pages = blocks.pages();
        let mut landing = None;
        for page in pages.and(&self.pages.waiting(lanes)) {
            if self.pages.each[page].waiting.get(lanes) & blocks.blocks(page) != 0 {
                landing = landing.max(Some(self.pages.levels[page].writable));
            }
        }
        // A snapshot takes the pool from its first page to its last, however few it copies.
        let compact = || pages.span().1 <= 4 * pages.len() + 64;
        let needed = self.pass.level().unwrap_or(self.list.deepest_pass + 1);
        landing.is_some_and(|level| {
            (level >= needed || self.settling_ends_pass(blocks, lanes, false)) && compact()
        })
    }

    fn find_or_take_snapshot(&mut self, request: Request) -> Binding {
        let Some(extent) = request.extent else { return self.take_snapshot(request) };
        let (slot, key) = (Snapshots::slot(extent), (*extent, request.lanes, request.planes));
        let current = self.snapshots.slots[slot].as_ref().filter(|snapshot| {
            let mut pages = request.blocks.pages().into_iter();
            snapshot.generation >= self.snapshots.valid_from
                && snapshot.key == key
                && pages.all(|page| self.pages.each[page].changed <= snapshot.generation)
        });
        if let Some(snapshot) = current {
            return snapshot.binding;
        }
        let binding = self.take_snapshot(request);
        self.snapshots.latest = self.generation;
        self.snapshots.slots[slot] = Some(Snapshot { key, binding, generation: self.generation });
        binding
    }

    fn take_snapshot(&mut self, Request { blocks, planes, .. }: Request) -> Binding {
        let (first_page, span) = blocks.pages().span();
        let plane_stride = if planes { span * PAGE_WORDS } else { 0 };
        let origin = self.list.allocate_pool(self.snapshot_words(blocks, planes));
        let mut after = 0;
        for page in blocks.pages() {
            let reader = self.page_reader(page, blocks.blocks(page));
            after = after.max(self.push_reader(Operation {
                destination: origin + (page as u32 - first_page) * PAGE_WORDS,
                spread_out: if planes { reader.blocks } else { 0 },
                plane_stride,
                ..reader
            }));
        }
        Binding { origin, first_page, plane_stride, after }
    }
}
