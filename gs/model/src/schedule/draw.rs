//! Draws: each epoch's primitives, their state, and the texels that they need.
//!
//! Most draws stream straight into staging memory, with hazards checked once at their end. A draw
//! that may read what it writes, or whose pixels may share addresses, is held on the host until
//! its epoch ends and examined primitive by primitive.

mod held;
mod output;

use output::Output;

use super::Scheduler;
use super::list::put;
use super::pass::{Aliasing, Attachments, Batch, Coverage, whole_tiles};
use super::source::{Binding, Request};
use crate::context::{DrawingState, Registers};
use crate::epoch::{self, Epoch, PRIMITIVE_LOAD, Reads, scissor_size};
use crate::footprint::{Footprint, Lanes, PageSet};
use crate::memory::{Buffer, Rect};
use crate::pipeline::Pipeline;
use crate::texture::{EVERYWHERE, Extent};
use crate::trace::{PassEnd, Trace};
use crate::vertex::{BATCH, Queue, Vertex};
use crate::work::Backend;
use crate::work::layout::*;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// No pixel can change.
    Ignored,
    Streamed,
    Held,
}

/// The draw in progress.
#[derive(Clone, Copy)]
struct Open {
    pipeline: Pipeline,
    state: DrawingState,
    /// What its epochs may have drawn.
    pixels: Rect,
    mode: Mode,
    /// Its texture overlaps what its scissor lets it write, or may pass the own-pixel test.
    may_feed_back: bool,
    /// Its extra samples read their own planes.
    drawn: bool,
    first_primitive: u32,
    first_vertex: u32,
}

#[derive(Default)]
pub struct Drawing {
    /// Boxed so that it moves cheaply; the box waits in `closed` between draws.
    open: Option<Box<Open>>,
    closed: Option<Box<Open>>,
    /// The open draw is between epochs.
    paused: bool,
    epoch: Epoch,
    /// The epoch's first primitive and vertex in the list.
    epoch_start: (u32, u32),
    scratch: Footprint,
    held: Vec<([Vertex; 3], Reads)>,
    /// All that the latest texture can reach.
    extent: Option<Extent>,
    everywhere: Footprint,
    /// That texture's binding, with its lanes and planes, while the generation stays the same.
    bound: Option<((u64, Lanes, bool), Binding)>,
    /// All that the latest scissor can cover.
    scissored: Option<(Rect, [Option<Buffer>; 2])>,
    scissor_coverage: Coverage,
    coverage: Coverage,
}

impl Open {
    /// Each primitive is its interior and, for a triangle under AA1, three fringes.
    fn parts(&self) -> u32 {
        let control = self.pipeline.control;
        if control.aa1() && control.shape() == SHAPE_TRIANGLE { 4 } else { 1 }
    }
}

/// A draw's record, and what its pass must know of its texture.
struct Bound<'a> {
    record: Draw,
    reads: Option<(&'a Footprint, Lanes)>,
    after: u32,
}

impl<B: Backend> Scheduler<B> {
    /// Whether a draw has yet to be scheduled.
    #[inline]
    pub fn has_draw(&self) -> bool {
        self.drawing.open.is_some()
    }

    #[inline]
    pub fn has_epoch(&self) -> bool {
        self.has_draw() && !self.drawing.paused
    }

    /// The primitives of an epoch whose texels are not yet fixed. Any other epoch ends.
    pub fn suspend_epoch(&mut self) -> impl Iterator<Item = &[Vertex; 3]> {
        if self.drawing.open.as_ref().is_some_and(|open| !open.may_feed_back) {
            self.end_epoch();
        }
        self.drawing.held.iter().map(|(vertices, _)| vertices)
    }

    /// Draws the queue's primitives with the state in `registers`.
    pub fn draw(&mut self, registers: &Registers, queue: &Queue) {
        let mut primitives = queue.primitives();
        while let Some(indices) = primitives.first() {
            let taken = match self.open(registers) {
                Mode::Ignored => return,
                Mode::Streamed => self.stream(&queue.vertices, primitives),
                Mode::Held => {
                    let vertex = |i: usize| queue.vertices[usize::from(indices[i])];
                    self.draw_one(registers, &[vertex(0), vertex(1), vertex(2)]);
                    1
                }
            };
            primitives = &primitives[taken..];
            if self.drawing.epoch.is_full() {
                self.end_epoch();
            }
        }
    }

    /// Holds one primitive, whatever the draw would choose for itself.
    #[inline]
    pub fn draw_one(&mut self, registers: &Registers, vertices: &[Vertex; 3]) {
        if self.open(registers) == Mode::Ignored {
            return;
        }
        let Drawing { open: Some(open), epoch, scratch, .. } = &mut self.drawing else { return };
        open.mode = Mode::Held;
        let reads = Reads::of(&open.pipeline, vertices);
        let ends = epoch.is_full()
            || open.may_feed_back && epoch.is_ended_by(&open.pipeline, reads, scratch);
        if ends {
            self.end_epoch();
            return self.draw_one(registers, vertices);
        }
        epoch.add(&open.pipeline, vertices, reads);
        self.drawing.held.push((*vertices, reads));
    }

    #[inline]
    fn open(&mut self, registers: &Registers) -> Mode {
        match &self.drawing.open {
            Some(open) if !self.drawing.paused => open.mode,
            _ => {
                let mode = self.resume(registers).unwrap_or_else(|| self.begin(registers));
                self.drawing.paused = false;
                self.drawing.epoch_start = (self.list.primitives, self.list.vertices);
                mode
            }
        }
    }

    /// Continues the paused draw, if the state is the same and another epoch fits in it.
    fn resume(&self, registers: &Registers) -> Option<Mode> {
        let open = self.drawing.open.as_ref()?;
        let fits = self.list.primitives + epoch::MAX_PRIMITIVES * open.parts() <= MAX_PRIMITIVES
            && self.list.vertices - open.first_vertex < 3 * epoch::MAX_PRIMITIVES;
        (open.state == registers.drawing_state() && fits && !self.is_full()).then_some(open.mode)
    }

    fn begin(&mut self, registers: &Registers) -> Mode {
        self.end_epoch();
        self.commit_upload();
        let new = Open {
            pipeline: Pipeline::new(registers, &self.settings),
            state: registers.drawing_state(),
            pixels: Rect::EMPTY,
            mode: Mode::Ignored,
            may_feed_back: false,
            drawn: false,
            first_primitive: 0,
            first_vertex: 0,
        };
        let mut open = self.drawing.closed.take().unwrap_or_else(|| Box::new(new));
        *open = new;
        if open.pipeline.draws() {
            self.choose_mode(&mut open);
        }
        if open.mode == Mode::Streamed {
            let pool_words = open.pipeline.texture.as_ref().map_or(0, |texture| {
                let (blocks, waiting) =
                    (&self.drawing.everywhere, self.pages.waiting(texture.lanes));
                let may_snapshot = !blocks.pages().and(&waiting).is_empty();
                if may_snapshot { self.snapshot_words(blocks, open.drawn) } else { 0 }
            });
            self.reserve_draw(epoch::MAX_PRIMITIVES * open.parts(), pool_words);
            (open.first_primitive, open.first_vertex) = (self.list.primitives, self.list.vertices);
        }
        self.drawing.open.insert(open).mode
    }

    fn reserve_draw(&mut self, primitives: u32, pool_words: u32) {
        if self.list.primitives + primitives > MAX_PRIMITIVES {
            self.flush(PassEnd::ListFull);
        }
        self.reserve(pool_words);
    }

    fn choose_mode(&mut self, open: &mut Open) {
        let (drawing, pipeline) = (&mut self.drawing, &open.pipeline);
        let attachments = &pipeline.attachments;
        let buffers = attachments.map(|a| (!a.touched.is_empty()).then_some(a.buffer));
        let scissored = (whole_tiles(pipeline.scissor), buffers);
        if drawing.scissored.replace(scissored) != Some(scissored) {
            drawing.scissor_coverage.set(attachments, scissored.0);
        }
        let mut held = drawing.scissor_coverage.aliasing(attachments) == Aliasing::Ordered;
        if let Some(texture) = &pipeline.texture {
            if drawing.extent.as_ref() != Some(&texture.extent) {
                (drawing.extent, drawing.bound) = (Some(texture.extent), None);
                drawing.everywhere.clear();
                texture.extent.reach(EVERYWHERE, &mut drawing.everywhere);
            }
            let (everywhere, lanes) = (&drawing.everywhere, texture.lanes);
            open.may_feed_back =
                drawing.scissor_coverage.overwrites(attachments, everywhere, lanes)
                    || texture.extent.levels[0].has_elements_of(attachments[0].buffer);
            open.drawn =
                self.settings.sampling.samples() > 1 && self.drawn.holds(texture, everywhere);
            // A texture often claims more than its picture. Finding the texels really used saves
            // ending the pass for the rest, or giving them planes.
            held = held
                || open.may_feed_back
                || open.drawn && !self.pages.all_spread(everywhere)
                || self.reads_open_pass(&self.drawing.everywhere, lanes);
        }
        open.mode = if held { Mode::Held } else { Mode::Streamed };
    }

    /// Writes primitives to staging memory until the epoch is full, and returns how many.
    #[inline(never)]
    fn stream(&mut self, vertices: &[Vertex; BATCH], primitives: &[[u8; 4]]) -> usize {
        let Some(open) = &self.drawing.open else { return 0 };
        let (fst, parts, size) =
            (open.state.prim.fst(), open.parts(), scissor_size(&open.pipeline));
        let tag = Primitive::new().with_draw(self.list.draws).into_bits();
        let mut out = Output::new(self.backend.staging(), self.list.primitives, open.first_vertex);
        out.vertices_used = (self.list.vertices - open.first_vertex) as usize;
        let taken = self.drawing.epoch.add_all(vertices, primitives, size);
        let primitives = &primitives[..taken];
        let (first, last) = (usize::from(primitives[0][0]), usize::from(primitives[taken - 1][2]));
        if last - first < 3 * taken {
            // Dense enough to write every vertex, used or not, with no branches.
            let base = (out.vertices_used as u16).wrapping_sub(first as u16);
            out.vertices(&vertices[first..=last], fst);
            for &[a, b, c, _] in primitives {
                let number = |i: u8| base.wrapping_add(i.into());
                out.primitive([number(a), number(b), number(c)], tag, parts);
            }
        } else {
            let vertex = |i: u8| &vertices[usize::from(i)];
            for &[a, b, c, _] in primitives {
                out.apart([vertex(a), vertex(b), vertex(c)], fst, tag, parts);
            }
        }
        self.list.vertices = open.first_vertex + out.vertices_used as u32;
        self.list.primitives += taken as u32 * parts;
        taken
    }

    /// Counts the epoch into its draw. Returns false if that changed which pages are drawn.
    fn close_epoch(&mut self) -> bool {
        let (Some(open), false) = (&mut self.drawing.open, self.drawing.paused) else {
            return true;
        };
        let epoch = std::mem::take(&mut self.drawing.epoch);
        let (pipeline, samples) = (&open.pipeline, self.settings.sampling.samples());
        let pixels = epoch.pixels(pipeline);
        let mut known = true;
        if !pixels.is_empty() {
            open.pixels = open.pixels.union(pixels);
            let load = epoch.load - epoch.primitives * PRIMITIVE_LOAD;
            self.list.samples += u64::from(load) * u64::from(samples);
            let blocks = &self.drawing.scissor_coverage.blocks;
            let drawn =
                |i: usize| self.drawn.all(blocks[i].pages(), pipeline.attachments[i].written);
            known = samples == 1 || drawn(0) && drawn(1);
            if !known {
                self.drawn.note_epoch(pipeline, pixels);
            }
        } else if open.mode == Mode::Streamed {
            (self.list.primitives, self.list.vertices) = self.drawing.epoch_start;
        }
        if let Some(log) = &mut self.trace {
            let texture = pipeline.texture.map(|t| t.extent.levels[t.extent.sampled[0] as usize]);
            let (primitives, frame) = (epoch.primitives, pipeline.attachments[0].buffer);
            log.push(Trace::Draw { prim: open.state.prim, primitives, pixels, frame, texture });
        }
        self.drawing.paused = true;
        known
    }

    /// Ends the epoch. Games send the same state again and again, so a streamed draw, which cannot
    /// tell one epoch from the next, waits to see whether the next one continues it.
    pub fn pause(&mut self) {
        let streamed = self.drawing.open.as_ref().is_some_and(|open| open.mode == Mode::Streamed);
        if !self.close_epoch() || !streamed {
            self.end_epoch();
        }
    }

    /// Ends the epoch, and schedules its draw.
    pub fn end_epoch(&mut self) {
        self.close_epoch();
        let Some(open) = self.drawing.open.take() else { return };
        match open.mode {
            _ if open.pixels.is_empty() => {}
            Mode::Streamed => self.end_streamed(&open, whole_tiles(open.pixels)),
            Mode::Held => self.end_held(&open, whole_tiles(open.pixels)),
            Mode::Ignored => {}
        }
        self.drawing.held.clear();
        self.drawing.closed = Some(open);
    }

    /// The pages that the draw in progress might write.
    pub(super) fn drawing_pages(&self) -> PageSet {
        let [frame, z] = &self.drawing.scissor_coverage.blocks;
        if self.has_draw() { frame.pages().or(&z.pages()) } else { PageSet::default() }
    }

    /// Completes a draw's record with its palette, and with where `binding` has its texels.
    fn bind<'a>(&mut self, open: &Open, binding: Binding, blocks: &'a Footprint) -> Bound<'a> {
        let mut record = open.pipeline.record;
        let Some(texture) = &open.pipeline.texture else {
            return Bound { record, reads: None, after: 0 };
        };
        let mut after = binding.after;
        if texture.sampler.indexed() {
            let (address, ready) = self.bind_palette(open.state.context.tex0);
            (record.palette, after) = (address, after.max(ready));
        }
        record.sampling = texture.sampler.with_drawn(open.drawn).into_bits();
        [record.wrap_u, record.wrap_v] = texture.extent.wrap;
        record.lod = texture.lod.into_bits();
        (record.origin, record.plane_stride) = (binding.origin, binding.plane_stride);
        let words: &mut [u32; Draw::WORDS as usize] = bytemuck::cast_mut(&mut record);
        let [first, last] = texture.extent.sampled.map(|level| level as usize);
        for level in first..=last {
            words[std::mem::offset_of!(Draw, level0) / 4 + level] =
                binding.surface(texture.extent.levels[level]);
        }
        Bound { record, reads: binding.is_in_place().then_some((blocks, texture.lanes)), after }
    }

    fn end_streamed(&mut self, open: &Open, area: Rect) {
        self.with_footprint(|this, everywhere| {
            std::mem::swap(everywhere, &mut this.drawing.everywhere);
            let mut key = (this.generation, Lanes::NONE, open.drawn);
            let mut binding = Binding::default();
            if let Some(texture) = &open.pipeline.texture {
                key.1 = texture.lanes;
                binding = match this.drawing.bound {
                    Some((bound, binding)) if bound == key => binding,
                    _ => this.bind_source(Request {
                        blocks: everywhere,
                        lanes: texture.lanes,
                        planes: open.drawn,
                        overwritten: false,
                        extent: Some(&texture.extent),
                        end: PassEnd::TextureRead,
                    }),
                };
                this.drawing.bound = Some(((this.generation, key.1, key.2), binding));
            }
            let bound = this.bind(open, binding, everywhere);
            let attachments = open.pipeline.attachments;
            this.place_draw(
                open,
                &bound,
                (attachments, area),
                (open.first_primitive, open.first_vertex),
            );
            std::mem::swap(everywhere, &mut this.drawing.everywhere);
        });
    }

    fn batch<'a>(
        &self,
        open: &Open,
        bound: &Bound<'a>,
        at: (Attachments, Rect),
        first: u32,
    ) -> Batch<'a> {
        Batch {
            attachments: at.0,
            area: at.1,
            primitives: first..self.list.primitives,
            reads: bound.reads,
            after: bound.after,
            has_fringes: open.parts() != 1,
        }
    }

    /// Puts the primitives from `first` on in a pass, and writes their record.
    fn place_draw(
        &mut self,
        open: &Open,
        bound: &Bound,
        at: (Attachments, Rect),
        first: (u32, u32),
    ) {
        self.place(&self.batch(open, bound, at, first.0));
        let pass = self.pass_index();
        self.write_draw(bound.record, first.1, pass);
    }

    fn write_draw(&mut self, record: Draw, first_vertex: u32, pass: u32) {
        let placement =
            Placement::new().with_first_vertex(first_vertex).with_pass(pass).into_bits();
        let address = DRAWS_AT + self.list.draws * Draw::WORDS;
        put(self.backend.staging(), address, &Draw { placement, ..record });
        self.list.draws += 1;
    }
}
