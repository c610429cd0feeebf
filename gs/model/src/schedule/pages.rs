//! What is known of each page: the transfers that wait on it, its planes and its levels.

use super::Scheduler;
use crate::footprint::{Footprint, LaneBlocks, Lanes, PageSet};
use crate::memory::{PAGE_WORDS, PAGES, WORDS};
use crate::trace::PassEnd;
use crate::work::Backend;
use crate::work::layout::{Fragment, Operation};

/// Waiting fragments at which a list is full. Each may be listed by several operations.
const MAX_WAITING: usize = 2048;

#[derive(Default)]
pub struct Page {
    /// Oldest first.
    fragments: Vec<(Fragment, Lanes)>,
    /// The blocks that those write.
    pub waiting: LaneBlocks,
    /// The blocks of which they write every bit.
    pub covered: u32,
    /// The blocks whose extra planes hold samples. Elsewhere every sample equals sample 0.
    pub spread: u32,
    /// The generation at which the contents last changed.
    pub changed: u64,
}

/// The first levels at which a page may be read and written.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    pub readable: u32,
    pub writable: u32,
}

impl Levels {
    #[inline]
    pub fn read_at(&mut self, level: u32) {
        self.writable = self.writable.max(level + 1);
    }

    #[inline]
    pub fn write_at(&mut self, level: u32) {
        *self = Self { readable: level + 1, writable: level + 1 };
    }
}

pub struct Pages {
    pub each: Box<[Page; PAGES]>,
    pub levels: Box<[Levels; PAGES]>,
    waiting: [PageSet; Lanes::COUNT],
    fragments: usize,
}

impl Default for Pages {
    fn default() -> Self {
        Self {
            each: Box::new(std::array::from_fn(|_| Page::default())),
            levels: Box::new([Levels::default(); PAGES]),
            waiting: Default::default(),
            fragments: 0,
        }
    }
}

impl Pages {
    pub fn is_full(&self) -> bool {
        self.fragments > MAX_WAITING
    }

    pub fn forget_levels(&mut self) {
        self.levels.fill(Levels::default());
    }

    pub fn drop_samples(&mut self) {
        self.each.iter_mut().for_each(|page| page.spread = 0);
    }

    /// The pages on which something waits in `lanes`.
    #[inline]
    pub fn waiting(&self, lanes: Lanes) -> PageSet {
        if self.fragments == 0 {
            return PageSet::default();
        }
        lanes.indices().fold(PageSet::default(), |pages, lane| pages.or(&self.waiting[lane]))
    }

    /// The blocks of a page that will hold samples once what waits has landed.
    #[inline]
    fn spread(&self, page: usize) -> u32 {
        self.each[page].spread & !self.each[page].covered
    }

    pub fn any_spread(&self, blocks: &Footprint) -> bool {
        blocks.pages().into_iter().any(|page| self.spread(page) & blocks.blocks(page) != 0)
    }

    pub fn all_spread(&self, blocks: &Footprint) -> bool {
        blocks.pages().into_iter().all(|page| !self.spread(page) & blocks.blocks(page) == 0)
    }

    /// Takes `blocks` away from the waiting fragments whose lanes are within `lanes`.
    fn retire(&mut self, page: usize, blocks: u32, lanes: Lanes) {
        let fragments = &mut self.each[page].fragments;
        self.fragments -= fragments.len();
        fragments.retain_mut(|(fragment, own)| {
            if lanes.contains(*own) {
                fragment.blocks &= !blocks;
            }
            fragment.blocks != 0
        });
        self.fragments += fragments.len();
    }
}

impl<B: Backend> Scheduler<B> {
    /// Makes a fragment wait on a page. It writes every bit of `lanes` in the blocks `whole`.
    /// Should the page have to land first, that is at level `after` or later, and with `spread`.
    pub(super) fn add_fragment(
        &mut self,
        page: usize,
        (fragment, lanes, whole): (Fragment, Lanes, u32),
        (after, spread): (u32, bool),
    ) {
        if self.pages.each[page].waiting.get(Lanes::ALL) & whole != 0 {
            self.pages.retire(page, whole, lanes);
        }
        if self.pages.each[page].fragments.len() >= self.limits.fragments_per_page as usize {
            let blocks = self.pages.each[page].waiting.get(Lanes::ALL);
            if self.pass.is_disturbed(page, &self.pages.each[page].waiting) & blocks != 0 {
                self.close_pass(PassEnd::Upload);
            }
            self.land(page, blocks, spread, after);
        }
        self.generation += 1;
        let entry = &mut self.pages.each[page];
        entry.fragments.push((fragment, lanes));
        entry.waiting.add(lanes, fragment.blocks);
        entry.covered |= if lanes == Lanes::ALL { whole } else { 0 };
        entry.changed = self.generation;
        self.pages.fragments += 1;
        lanes.indices().for_each(|lane| self.pages.waiting[lane].set(page, true));
    }

    /// An operation that reads `blocks` of a page as they will be once what waits has landed.
    pub(super) fn page_reader(&mut self, page: usize, blocks: u32) -> Operation {
        let entry = &self.pages.each[page];
        let (list, staging) = (self.list.table_end(), self.backend.staging());
        let mut count = 0;
        for (fragment, _) in entry.fragments.iter().filter(|(f, _)| f.blocks & blocks != 0) {
            self.list.push_table(staging, fragment);
            count += 1;
        }
        let kept = blocks & !entry.covered;
        let (page, spread_in) = (page as u32, entry.spread & kept);
        Operation { page, list, count, blocks, kept, spread_in, ..Operation::default() }
    }

    /// Schedules an operation from [`Self::page_reader`], and returns the level after it.
    pub(super) fn push_reader(&mut self, operation: Operation) -> u32 {
        let mut level = 0;
        if operation.kept != 0 {
            let levels = &mut self.pages.levels[operation.page as usize];
            level = levels.readable;
            levels.read_at(level);
        }
        self.list.push_operation(level, operation);
        level + 1
    }

    /// Writes what waits on `blocks` into local memory, and gives them every plane if `spread`.
    fn land(&mut self, page: usize, blocks: u32, spread: bool, after: u32) {
        let mut operation = self.page_reader(page, blocks);
        operation.destination = page as u32 * PAGE_WORDS;
        operation.plane_stride = WORDS as u32;
        operation.spread_out = if spread { blocks } else { operation.spread_in };
        let level = self.pages.levels[page].writable.max(after);
        self.pages.levels[page].write_at(level);
        self.list.push_operation(level, operation);

        self.pages.retire(page, blocks, Lanes::ALL);
        let entry = &mut self.pages.each[page];
        entry.spread = entry.spread & !blocks | operation.spread_out;
        entry.covered &= !blocks;
        entry.waiting.remove(blocks);
        for (lane, pages) in Lanes::EACH.into_iter().zip(&mut self.pages.waiting) {
            pages.set(page, entry.waiting.get(lane) != 0);
        }
        if operation.count != 0 {
            self.stale.set(page, true);
        }
    }

    /// The blocks of a page that [`Self::settle`] has to write.
    #[inline]
    fn unsettled(&self, page: usize, blocks: &Footprint, lanes: Lanes, spread: bool) -> u32 {
        let entry = &self.pages.each[page];
        let narrow = if spread { !entry.spread } else { 0 };
        (entry.waiting.get(lanes) | narrow) & blocks.blocks(page)
    }

    /// The pages that [`Self::settle`] may have to write.
    fn unsettled_pages(&self, blocks: &Footprint, lanes: Lanes, spread: bool) -> PageSet {
        if spread { blocks.pages() } else { blocks.pages().and(&self.pages.waiting(lanes)) }
    }

    /// Whether [`Self::settle`] would change something that the open pass uses.
    pub(super) fn settling_ends_pass(
        &self,
        blocks: &Footprint,
        lanes: Lanes,
        spread: bool,
    ) -> bool {
        let spread = spread && self.samples() > 1;
        let pages =
            self.unsettled_pages(blocks, lanes, spread).and(&self.pages.waiting(Lanes::ALL));
        pages.into_iter().any(|page| {
            let disturbed = self.pass.is_disturbed(page, &self.pages.each[page].waiting);
            disturbed & self.unsettled(page, blocks, lanes, spread) != 0
        })
    }

    /// Makes `lanes` of `blocks` current in local memory, with every plane if `spread`, working at
    /// level `after` or later.
    pub(super) fn settle(
        &mut self,
        blocks: &Footprint,
        lanes: Lanes,
        spread: bool,
        after: u32,
        end: PassEnd,
    ) {
        if !spread && self.pages.fragments == 0 {
            return;
        }
        if self.settling_ends_pass(blocks, lanes, spread) {
            self.close_pass(end);
        }
        let spread = spread && self.samples() > 1;
        for page in self.unsettled_pages(blocks, lanes, spread) {
            let unsettled = self.unsettled(page, blocks, lanes, spread);
            if unsettled != 0 {
                self.land(page, unsettled, spread, after);
            }
        }
    }

    /// Lands all that waits. No pass may be open.
    pub(super) fn land_everything(&mut self) {
        for page in self.pages.waiting(Lanes::ALL) {
            self.land(page, self.pages.each[page].waiting.get(Lanes::ALL), false, 0);
        }
    }
}
