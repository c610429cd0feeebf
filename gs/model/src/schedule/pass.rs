//! Passes: runs of draws whose tiles keep colour and Z on chip.

use std::ops::Range;

use super::Scheduler;
use super::list::put;
use crate::footprint::{Footprint, LaneBlocks, Lanes, PageSet};
use crate::memory::{PAGES, Rect};
use crate::pipeline::Attachment;
use crate::trace::{PassEnd, Trace};
use crate::work::layout::*;
use crate::work::{Backend, Tiles};

/// The frame buffer and the Z buffer.
pub type Attachments = [Attachment; 2];

/// How the pixels of an area share addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aliasing {
    #[default]
    None,
    /// Colour and Z write different bits of the same words.
    SharedWords,
    /// One pixel's result depends on when another is drawn.
    Ordered,
}

/// The blocks of the frame and Z buffers under an area.
#[derive(Default)]
pub struct Coverage {
    pub blocks: [Footprint; 2],
    wraps: [bool; 2],
    overlap: bool,
}

impl Coverage {
    pub fn set(&mut self, attachments: &Attachments, area: Rect) {
        for (i, attachment) in attachments.iter().enumerate() {
            let area = if attachment.touched.is_empty() { Rect::EMPTY } else { area };
            self.wraps[i] = self.blocks[i].set(attachment.buffer, area);
        }
        self.overlap = self.blocks[0].meets(&self.blocks[1]);
    }

    pub fn aliasing(&self, [frame, z]: &Attachments) -> Aliasing {
        let writes = [frame, z].map(|attachment| !attachment.written.is_empty());
        let collide = frame.written.meets(z.touched) || z.written.meets(frame.touched);
        if writes[0] && self.wraps[0] || writes[1] && self.wraps[1] || self.overlap && collide {
            Aliasing::Ordered
        } else if self.overlap && writes == [true; 2] {
            Aliasing::SharedWords
        } else {
            Aliasing::None
        }
    }

    /// Whether the attachments write any of `lanes` in `blocks`.
    pub fn overwrites(&self, attachments: &Attachments, blocks: &Footprint, lanes: Lanes) -> bool {
        (0..2).any(|i| attachments[i].written.meets(lanes) && self.blocks[i].meets(blocks))
    }
}

/// The whole tiles under a rectangle.
pub fn whole_tiles(rect: Rect) -> Rect {
    let (x, y) = (TILE_WIDTH as i32 - 1, TILE_HEIGHT as i32 - 1);
    Rect::new(rect.x0 & !x, rect.y0 & !y, (rect.x1 + x) & !x, (rect.y1 + y) & !y)
}

/// Primitives for a pass to take.
#[derive(Clone)]
pub struct Batch<'a> {
    pub attachments: Attachments,
    /// Whole tiles.
    pub area: Rect,
    pub primitives: Range<u32>,
    /// The blocks and lanes that they sample in local memory, which their own area does not write.
    pub reads: Option<(&'a Footprint, Lanes)>,
    /// The level at which their texels and palette are ready.
    pub after: u32,
    pub has_fringes: bool,
}

pub struct OpenPass {
    /// Empty when no pass is open.
    area: Rect,
    attachments: Attachments,
    coverage: Coverage,
    candidate: Coverage,
    aliasing: Aliasing,
    primitives: Range<u32>,
    /// Its record, once a draw has named it.
    index: Option<u32>,
    /// The least level that it can have.
    level: u32,
    has_fringes: bool,
    /// What its draws sample in local memory.
    reads: Box<[LaneBlocks; PAGES]>,
    read_pages: PageSet,
}

impl Default for OpenPass {
    fn default() -> Self {
        Self {
            area: Rect::EMPTY,
            attachments: Attachments::default(),
            coverage: Coverage::default(),
            candidate: Coverage::default(),
            aliasing: Aliasing::None,
            primitives: 0..0,
            index: None,
            level: 0,
            has_fringes: false,
            reads: Box::new([LaneBlocks::default(); PAGES]),
            read_pages: PageSet::default(),
        }
    }
}

impl OpenPass {
    pub fn level(&self) -> Option<u32> {
        (!self.area.is_empty()).then_some(self.level)
    }

    fn tiles(&self) -> [u32; 2] {
        let Rect { x0, y0, x1, y1 } = self.area;
        [(x1 - x0) as u32 / TILE_WIDTH, (y1 - y0) as u32 / TILE_HEIGHT]
    }

    /// Summary words that it needs so far.
    pub fn bins(&self) -> u32 {
        let (count, [columns, rows]) = (self.primitives.len() as u32, self.tiles());
        if count <= CHUNK { 0 } else { columns * rows * count.div_ceil(1024) }
    }

    pub fn written_pages(&self) -> PageSet {
        let written = (0..2).filter(|&i| !self.attachments[i].written.is_empty());
        written.fold(PageSet::default(), |pages, i| pages.or(&self.coverage.blocks[i].pages()))
    }

    /// The blocks of a page in which it writes any of `lanes`.
    #[inline]
    pub fn writes(&self, page: usize, lanes: Lanes) -> u32 {
        let written = (0..2).filter(|&i| self.attachments[i].written.meets(lanes));
        written.fold(0, |blocks, i| blocks | self.coverage.blocks[i].blocks(page))
    }

    /// The blocks of a page in which it uses something that `changes` would replace.
    #[inline]
    pub fn is_disturbed(&self, page: usize, changes: &LaneBlocks) -> u32 {
        (0..2).fold(self.reads[page].common(changes), |blocks, i| {
            blocks | self.coverage.blocks[i].blocks(page) & changes.get(self.attachments[i].touched)
        })
    }

    /// Its attachments widened to take a draw's, if they are the same buffers.
    fn merged(&self, new: &Attachments) -> Option<Attachments> {
        let mut merged = self.attachments;
        for (own, new) in merged.iter_mut().zip(new).filter(|(_, new)| !new.touched.is_empty()) {
            if own.touched.is_empty() {
                own.buffer = new.buffer;
            } else if !own.buffer.has_elements_of(new.buffer) {
                return None;
            }
            own.written |= new.written;
            own.touched |= new.touched;
        }
        Some(merged)
    }

    /// Whether `candidate` writes anything that its draws sample.
    fn candidate_overwrites_reads(&self, attachments: &Attachments) -> bool {
        attachments.iter().zip(&self.candidate.blocks).any(|(attachment, blocks)| {
            let mut pages = blocks.pages().and(&self.read_pages).into_iter();
            pages.any(|page| self.reads[page].get(attachment.written) & blocks.blocks(page) != 0)
        })
    }
}

impl<B: Backend> Scheduler<B> {
    /// Adds primitives to the open pass, or to a new one. Their own area must not be
    /// [`Aliasing::Ordered`], unless it is one tile with one primitive.
    pub(super) fn place(&mut self, batch: &Batch) {
        if let Err(end) = self.extend_pass(batch) {
            self.close_pass(end);
            self.pass.candidate.set(&batch.attachments, batch.area);
            self.adopt_candidate(batch.attachments, batch.area);
            self.pass.primitives = batch.primitives.clone();
        }
        let pass = &mut self.pass;
        pass.primitives.end = batch.primitives.end;
        pass.level = pass.level.max(batch.after);
        pass.has_fringes |= batch.has_fringes;
        if let Some((blocks, lanes)) = batch.reads {
            pass.read_pages = pass.read_pages.or(&blocks.pages());
            for page in blocks.pages() {
                pass.reads[page].add(lanes, blocks.blocks(page));
            }
        }
    }

    /// Widens the open pass for a batch, or says why it has to end.
    fn extend_pass(&mut self, batch: &Batch) -> Result<(), PassEnd> {
        let pass = &mut self.pass;
        pass.level().ok_or(PassEnd::NewTarget)?;
        let attachments = pass.merged(&batch.attachments).ok_or(PassEnd::NewTarget)?;
        let area = pass.area.union(batch.area);
        if (attachments, area) == (pass.attachments, pass.area) {
            return self.check_uploads_under(batch);
        }
        pass.candidate.set(&attachments, area);
        if pass.candidate.aliasing(&attachments) == Aliasing::Ordered {
            return Err(PassEnd::Aliasing);
        }
        let own = |(blocks, lanes)| pass.candidate.overwrites(&attachments, blocks, lanes);
        if pass.candidate_overwrites_reads(&attachments) || batch.reads.is_some_and(own) {
            return Err(PassEnd::TextureOverwritten);
        }
        let blocks = &self.pass.candidate.blocks;
        if (0..2).any(|i| self.settling_ends_pass(&blocks[i], attachments[i].touched, true)) {
            return Err(PassEnd::Upload);
        }
        self.adopt_candidate(attachments, area);
        Ok(())
    }

    /// Fails if an upload that came during the pass waits under a batch.
    fn check_uploads_under(&mut self, batch: &Batch) -> Result<(), PassEnd> {
        for (i, attachment) in batch.attachments.iter().enumerate() {
            let waiting = self.pages.waiting(attachment.touched);
            if !waiting.and(&self.pass.coverage.blocks[i].pages()).is_empty()
                && self.with_footprint(|this, blocks| {
                    blocks.add(attachment.buffer, batch.area);
                    this.settling_ends_pass(blocks, attachment.touched, false)
                })
            {
                return Err(PassEnd::Upload);
            }
        }
        Ok(())
    }

    /// Makes the candidate coverage the open pass's, and gets its blocks ready to be drawn to.
    fn adopt_candidate(&mut self, attachments: Attachments, area: Rect) {
        self.with_footprint(|this, blocks| {
            for (i, attachment) in attachments.iter().enumerate() {
                std::mem::swap(blocks, &mut this.pass.candidate.blocks[i]);
                this.settle(blocks, attachment.touched, true, 0, PassEnd::Upload);
                std::mem::swap(blocks, &mut this.pass.candidate.blocks[i]);
            }
        });
        let pass = &mut self.pass;
        std::mem::swap(&mut pass.coverage, &mut pass.candidate);
        (pass.attachments, pass.area) = (attachments, area);
        pass.aliasing = pass.coverage.aliasing(&attachments);
        self.pass.level = self.pass_level();
        self.generation += 1;
    }

    /// The first level at which the open pass can run. Set-up takes level 0.
    fn pass_level(&self) -> u32 {
        let (pass, levels) = (&self.pass, &self.pages.levels);
        let mut level = pass.level.max(1);
        for (attachment, blocks) in pass.attachments.iter().zip(&pass.coverage.blocks) {
            let writes = !attachment.written.is_empty();
            for page in blocks.pages() {
                level =
                    level.max(if writes { levels[page].writable } else { levels[page].readable });
            }
        }
        level
    }

    /// The record by which set-up finds the open pass's bins.
    pub(super) fn pass_index(&mut self) -> u32 {
        *self.pass.index.get_or_insert_with(|| {
            self.list.passes += 1;
            self.list.passes - 1
        })
    }

    /// Takes bins for the open pass: one for each tile if they fit, and coarser ones if not.
    fn allocate_bins(&mut self) -> (u32, u32) {
        if self.pass.bins() == 0 {
            return (0, 0);
        }
        let words = (self.pass.primitives.len() as u32).div_ceil(1024);
        let room = self.limits.bins.saturating_sub(self.list.bins + 128).max(words);
        let mut shift = 0;
        loop {
            let [columns, rows] = self.pass.tiles().map(|tiles| tiles.div_ceil(1 << shift));
            if columns * rows * words <= room {
                let first = self.list.bins;
                self.list.bins += columns * rows * words;
                return (first, columns | words << 16 | shift << 24);
            }
            shift += 1;
        }
    }

    /// Schedules the open pass, if there is one.
    pub(super) fn close_pass(&mut self, end: PassEnd) {
        if self.pass.level().is_none() {
            return;
        }
        let first_level = self.pass_level();
        let (first_bin, grid) = self.allocate_bins();
        let pass = &mut self.pass;
        let ([frame, z], area) = (pass.attachments, pass.area);
        let origin = pair(area.x0 / TILE_WIDTH as i32, area.y0 / TILE_HEIGHT as i32);
        if let Some(index) = pass.index.take() {
            let record = Pass { first_primitive: pass.primitives.start, origin, first_bin, grid };
            put(self.backend.staging(), PASSES_AT + index * Pass::WORDS, &record);
        }

        let flag = |flag: u32, set: bool| if set { flag } else { 0 };
        let mut job = TileJob {
            frame: Surface::from(frame.buffer).into_bits(),
            z: Surface::from(z.buffer).into_bits(),
            flags: flag(JOB_FRAME, !frame.touched.is_empty())
                | flag(JOB_DEPTH, !z.touched.is_empty())
                | flag(JOB_SHARED_WORDS, pass.aliasing != Aliasing::None)
                | flag(JOB_BINNED, grid != 0),
            origin,
            grid,
            ..TileJob::default()
        };
        let step = 1024 * self.limits.job_kiloprimitives;
        let mut level = first_level - 1;
        for first in pass.primitives.clone().step_by(step as usize) {
            level += 1;
            job.first_primitive = first;
            job.primitives = step.min(pass.primitives.end - first);
            job.first_bin = first_bin + (first - pass.primitives.start) / 1024;
            let tiles = Tiles { job, size: pass.tiles(), has_fringes: pass.has_fringes };
            self.list.push_tiles(level, tiles);
        }

        self.generation += 1;
        self.stale = self.stale.or(&pass.written_pages());
        for page in std::mem::take(&mut pass.read_pages) {
            pass.reads[page] = LaneBlocks::default();
            self.pages.levels[page].read_at(level);
        }
        for (attachment, blocks) in pass.attachments.iter().zip(&mut pass.coverage.blocks) {
            for page in blocks.pages() {
                if attachment.written.is_empty() {
                    self.pages.levels[page].read_at(level);
                } else {
                    self.pages.levels[page].write_at(level);
                    self.pages.each[page].changed = self.generation;
                }
            }
            blocks.clear();
        }
        let primitives = std::mem::take(&mut pass.primitives).len() as u32;
        (pass.area, pass.level, pass.has_fringes) = (Rect::EMPTY, 0, false);
        let (frame, z) = (frame.buffer, (!z.touched.is_empty()).then_some(z.buffer));
        self.note(|| Trace::Pass { frame, z, pixels: area, primitives, level: first_level, end });
    }
}
