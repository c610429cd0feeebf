//! Turns draws and transfers into levels of independent work.
//!
//! Textures are sampled where they lie in local memory. Uploads wait in staging memory until
//! something needs their blocks; when landing one would hold up a pass, the draw reads a snapshot
//! in the pool instead. Hazards are found by block and bit lane, and levels are kept by page.

mod copy;
mod draw;
mod list;
mod pages;
mod palette;
mod pass;
mod source;
mod upload;

use crate::footprint::{Footprint, Lanes, PageSet};
use crate::memory::{Buffer, PAGE_WORDS, Psm, Rect, WORDS};
use crate::pipeline::Settings;
use crate::policy::Drawn;
use crate::trace::{PassEnd, Trace};
use crate::work::layout::CLUT_WORDS;
use crate::work::{Backend, Limits, Run};

pub(crate) struct Scheduler<B> {
    pub backend: B,
    settings: Settings,
    limits: Limits,
    list: list::List,
    pages: pages::Pages,
    pass: pass::OpenPass,
    palette: palette::Palette,
    snapshots: source::Snapshots,
    segment: Option<upload::Segment>,
    drawing: draw::Drawing,
    drawn: Drawn,
    /// Pages whose host copy is out of date.
    stale: PageSet,
    /// Advances whenever a texture may have to be bound afresh.
    generation: u64,
    /// While a game reads back, the GPU starts early, so that it has little left when the host waits.
    pub frames_since_readback: u32,
    spare_footprints: Vec<Footprint>,
    runs: Vec<Run>,
    pub trace: Option<Vec<Trace>>,
}

/// The pieces of a rectangle whose coordinates wrap at 2048.
fn wrapped(rect: Rect) -> impl Iterator<Item = Rect> {
    let pieces = |from: i32, to: i32| {
        let (start, length) = (from & 2047, (to - from).min(2048));
        [[start, (start + length).min(2048)], [0, start + length - 2048]]
    };
    let columns = pieces(rect.x0, rect.x1);
    let rows = pieces(rect.y0, rect.y1).into_iter();
    rows.flat_map(move |[y0, y1]| columns.map(|[x0, x1]| Rect::new(x0, y0, x1, y1)))
}

impl<B: Backend> Scheduler<B> {
    /// Local memory and the CLUT are undefined until [`Self::upload_host_copy`].
    pub fn new(backend: B, settings: Settings) -> Self {
        Self {
            limits: backend.limits(),
            backend,
            settings,
            list: list::List::new(settings.sampling),
            pages: pages::Pages::default(),
            pass: pass::OpenPass::default(),
            palette: palette::Palette::default(),
            snapshots: source::Snapshots::default(),
            segment: None,
            drawing: draw::Drawing::default(),
            drawn: Drawn::default(),
            stale: PageSet::default(),
            generation: 0,
            frames_since_readback: u32::MAX,
            spare_footprints: Vec::new(),
            runs: Vec::new(),
            trace: None,
        }
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits.min(self.backend.limits());
    }

    /// Takes new settings. If the samples move, [`Self::upload_host_copy`] must follow.
    pub fn set_settings(&mut self, settings: Settings) {
        self.flush(PassEnd::ListFull);
        self.settings = settings;
        self.list = list::List::new(settings.sampling);
        self.set_limits(self.limits);
    }

    fn samples(&self) -> u32 {
        self.settings.sampling.samples()
    }

    fn note(&mut self, trace: impl FnOnce() -> Trace) {
        if let Some(log) = &mut self.trace {
            log.push(trace());
        }
    }

    /// Runs `work` with an empty footprint, without allocating one each time.
    fn with_footprint<T>(&mut self, work: impl FnOnce(&mut Self, &mut Footprint) -> T) -> T {
        let mut footprint = self.spare_footprints.pop().unwrap_or_default();
        footprint.clear();
        let result = work(self, &mut footprint);
        self.spare_footprints.push(footprint);
        result
    }

    /// Runs `work` with the blocks under a rectangle whose coordinates wrap.
    fn with_blocks<T>(
        &mut self,
        buffer: Buffer,
        rect: Rect,
        work: impl FnOnce(&mut Self, &Footprint) -> T,
    ) -> T {
        self.with_footprint(|this, footprint| {
            wrapped(rect).for_each(|piece| _ = footprint.add(buffer, piece));
            work(this, footprint)
        })
    }

    fn is_full(&self) -> bool {
        self.list.is_full(&self.limits, self.pass.bins())
            || self.pages.is_full()
            || self.frames_since_readback < 2 && self.list.is_worth_starting()
    }

    /// Makes room for one draw or transfer, which may take `pool_words` of the pool.
    fn reserve(&mut self, pool_words: u32) {
        if self.is_full() || !self.list.pool_has_room(&self.limits, pool_words) {
            self.flush(PassEnd::ListFull);
        }
    }

    /// Makes room in the middle of a draw or copy, whose snapshot and palette must survive.
    /// Says whether a new list began.
    fn reserve_keeping_pool(&mut self) -> bool {
        let full = self.is_full();
        if full {
            self.record(PassEnd::ListFull, true);
            self.backend.submit();
        }
        full
    }

    /// Submits everything that has been scheduled.
    pub fn flush(&mut self, end: PassEnd) {
        if self.record(end, false) {
            self.backend.submit();
        }
    }

    /// Hands the backend everything that has been scheduled, and says whether there was any.
    pub fn record(&mut self, end: PassEnd, keep_pool: bool) -> bool {
        self.commit_upload();
        self.close_pass(end);
        self.land_everything();
        if !keep_pool {
            self.palette.save(&mut self.list, self.backend.staging());
            self.snapshots.clear();
        }
        let work = self.list.finish(self.backend.staging());
        let (levels, primitives) = (work.levels.len() as u32, work.primitives);
        if levels != 0 {
            self.backend.record(work);
            let operations = self.list.operations();
            self.note(|| Trace::List { levels, operations, primitives });
        }
        self.list.clear(keep_pool);
        self.pages.forget_levels();
        self.palette.forget_levels();
        self.generation += 1;
        levels != 0
    }

    /// Gets a rectangle ready for scanout, and says whether it has every plane.
    pub fn prepare_display(&mut self, buffer: Buffer, rect: Rect) -> bool {
        self.commit_upload();
        self.close_pass(PassEnd::Vsync);
        self.reserve(0);
        self.with_blocks(buffer, rect, |this, blocks| {
            let spread = this.pages.any_spread(blocks);
            if spread {
                this.settle(blocks, Lanes::ALL, true, 0, PassEnd::Vsync);
            }
            spread
        })
    }

    /// Gets a rectangle ready for the CRTC to write, and says whether it must write every plane.
    pub fn prepare_external_write(&mut self, buffer: Buffer, rect: Rect) -> bool {
        self.commit_upload();
        self.close_pass(PassEnd::Vsync);
        self.reserve(0);
        self.with_blocks(buffer, rect, |this, blocks| {
            this.settle(blocks, Lanes::ALL, true, 0, PassEnd::Vsync);
            this.stale = this.stale.or(&blocks.pages());
            this.drawn.note_scanout(blocks.pages());
        });
        self.samples() > 1
    }

    /// Submits everything, with every plane valid throughout.
    pub fn spread_everything(&mut self) {
        self.flush(PassEnd::Readback);
        self.with_blocks(
            Buffer::new(0, 8, Psm::Ct32),
            Rect::sized(0, 0, 512, 2048),
            |this, all| {
                this.settle(all, Lanes::ALL, true, 0, PassEnd::Readback);
            },
        );
        self.flush(PassEnd::Readback);
    }

    /// Brings the host's copy of a rectangle up to date, waiting for the GPU only if it must.
    pub fn download_rect(&mut self, buffer: Buffer, rect: Rect) {
        let pages = self.with_blocks(buffer, rect, |_, blocks| blocks.pages());
        if self.download(pages, false) {
            self.frames_since_readback = 0;
        }
    }

    /// Brings the host's copy of `pages`, and of the CLUT if asked, up to date. Says whether that
    /// took a wait.
    pub fn download(&mut self, pages: PageSet, clut: bool) -> bool {
        self.commit_upload();
        let changing =
            self.stale.or(&self.pages.waiting(Lanes::ALL)).or(&self.pass.written_pages());
        if changing.and(&pages).is_empty() && !clut {
            return false;
        }
        self.record(PassEnd::Readback, false);
        // A game that reads a few words often reads their neighbours next; a wait costs more than
        // a megabyte does.
        let (first, span) = pages.span();
        let mut wanted = pages;
        (first.saturating_sub(16)..first + span + 16)
            .for_each(|page| wanted.set(page as usize, true));
        let wanted = wanted.and(&self.stale);
        self.runs.clear();
        for word in wanted.into_iter().map(|page| page as u32 * PAGE_WORDS) {
            match self.runs.last_mut() {
                Some(run) if run.host + run.words == word => run.words += PAGE_WORDS,
                _ => self.runs.push(Run { device: word, host: word, words: PAGE_WORDS }),
            }
        }
        if clut {
            self.runs.push(self.clut_run());
        }
        self.backend.download(&self.runs);
        self.stale = self.stale.without(&wanted);
        true
    }

    fn clut_run(&self) -> Run {
        Run { device: self.palette.home(), host: WORDS as u32, words: CLUT_WORDS }
    }

    /// Replaces local memory and the CLUT with the host's copy, and drops the extra samples.
    pub fn upload_host_copy(&mut self) {
        self.flush(PassEnd::Upload);
        self.palette = palette::Palette::default();
        self.pages.drop_samples();
        self.stale = PageSet::default();
        self.drawn = Drawn::default();
        let runs = [Run { device: 0, host: 0, words: WORDS as u32 }, self.clut_run()];
        self.backend.upload(&runs);
    }
}
