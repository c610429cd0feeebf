//! Draws: each epoch's primitives, their state, and the texels that they need.
//!
//! Most draws stream straight into staging memory, with hazards checked once at their end. A draw
//! that may read what it writes, or whose pixels may share addresses, is held on the host until
//! its epoch ends and examined primitive by primitive.

use super::Scheduler;
use super::list::put;
use super::pass::{Aliasing, Attachments, Batch, Coverage, whole_tiles};
use super::source::{Binding, Request};
use crate::context::Registers;
use crate::epoch::{self, Epoch, PRIMITIVE_LOAD, Reads, scissor_size};
use crate::footprint::{Footprint, Lanes};
use crate::memory::{Buffer, Rect};
use crate::pipeline::Pipeline;
use crate::reg::{Prim, Tex0};
use crate::texture::{EVERYWHERE, Extent, Range};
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
    prim: Prim,
    tex0: Tex0,
    mode: Mode,
    /// Its texture overlaps what its scissor lets it write.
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
    epoch: Epoch,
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
    pub fn is_drawing(&self) -> bool {
        self.drawing.open.is_some()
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
                    self.draw_one(
                        registers,
                        &[0, 1, 2].map(|i| queue.vertices[indices[i] as usize]),
                    );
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
    pub fn draw_one(&mut self, registers: &Registers, vertices: &[Vertex; 3]) {
        if self.open(registers) == Mode::Ignored {
            return;
        }
        let mut scratch = self.spare_footprints.pop().unwrap_or_default();
        let Drawing { open: Some(open), epoch, .. } = &mut self.drawing else { return };
        open.mode = Mode::Held;
        let reads = Reads::of(&open.pipeline, vertices);
        let ends = epoch.is_full()
            || open.may_feed_back && epoch.is_ended_by(&open.pipeline, reads, &mut scratch);
        self.spare_footprints.push(scratch);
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
            Some(open) => open.mode,
            None => self.begin(registers),
        }
    }

    fn begin(&mut self, registers: &Registers) -> Mode {
        self.commit_upload();
        let new = Open {
            pipeline: Pipeline::new(registers, &self.settings),
            prim: registers.prim,
            tex0: registers.context().tex0,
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
                drawing.scissor_coverage.overwrites(attachments, everywhere, lanes);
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
        let (fst, parts, size) = (open.prim.fst(), open.parts(), scissor_size(&open.pipeline));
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
            for &[a, b, c, _] in primitives {
                out.apart([a, b, c].map(|i| &vertices[usize::from(i)]), fst, tag, parts);
            }
        }
        self.list.vertices = open.first_vertex + out.vertices_used as u32;
        self.list.primitives += taken as u32 * parts;
        taken
    }

    /// Schedules the draw in progress, if any.
    pub fn end_epoch(&mut self) {
        let Some(open) = self.drawing.open.take() else { return };
        let epoch = std::mem::take(&mut self.drawing.epoch);
        let pixels = epoch.pixels(&open.pipeline);
        match (open.mode, pixels.is_empty()) {
            (Mode::Streamed, true) => {
                (self.list.primitives, self.list.vertices) =
                    (open.first_primitive, open.first_vertex);
            }
            (Mode::Streamed, false) => self.end_streamed(&open, whole_tiles(pixels)),
            (Mode::Held, false) => self.end_held(&open, whole_tiles(pixels)),
            _ => {}
        }
        self.drawing.held.clear();
        if !pixels.is_empty() {
            let load = epoch.load - epoch.primitives * PRIMITIVE_LOAD;
            self.list.samples += u64::from(load) * u64::from(self.samples());
            let (coverage, attachments) =
                (&self.drawing.scissor_coverage, open.pipeline.attachments);
            let known =
                |i: usize| self.drawn.all(coverage.blocks[i].pages(), attachments[i].written);
            if self.samples() > 1 && !(known(0) && known(1)) {
                self.drawn.note_epoch(&open.pipeline, pixels);
            }
        }
        let texture =
            open.pipeline.texture.as_ref().map(|t| t.extent.levels[t.extent.sampled[0] as usize]);
        let (prim, primitives) = (open.prim, epoch.primitives);
        let frame = open.pipeline.attachments[0].buffer;
        self.note(|| Trace::Draw { prim, primitives, pixels, frame, texture });
        self.drawing.closed = Some(open);
    }

    /// Completes a draw's record with its palette, and with where `binding` has its texels.
    fn bind<'a>(&mut self, open: &Open, binding: Binding, blocks: &'a Footprint) -> Bound<'a> {
        let mut record = open.pipeline.record;
        let Some(texture) = &open.pipeline.texture else {
            return Bound { record, reads: None, after: 0 };
        };
        let mut after = binding.after;
        if texture.sampler.indexed() {
            let (address, ready) = self.bind_palette(open.tex0);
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

    /// Writes held primitives as the next draw, and returns its first primitive and vertex.
    fn write_held(&mut self, open: &Open, held: std::ops::Range<usize>) -> (u32, u32) {
        let first = (self.list.primitives, self.list.vertices);
        let tag = Primitive::new().with_draw(self.list.draws);
        let mut out = Output::new(self.backend.staging(), first.0, first.1);
        for (vertices, reads) in &self.drawing.held[held.clone()] {
            let tag = tag.with_own_pixel(*reads == Reads::OwnPixel);
            out.apart(vertices.each_ref(), open.prim.fst(), tag.into_bits(), open.parts());
        }
        self.list.primitives += held.len() as u32 * open.parts();
        self.list.vertices += out.vertices_used as u32;
        first
    }

    fn end_held(&mut self, open: &Open, area: Rect) {
        let mut attachments = open.pipeline.attachments;
        let mut range: Option<Range> = None;
        for (_, reads) in &self.drawing.held {
            match (*reads, &open.pipeline.texture) {
                (Reads::Texels(new), _) => {
                    let old = range.unwrap_or(new);
                    range =
                        Some([0, 1].map(|i| [old[i][0].min(new[i][0]), old[i][1].max(new[i][1])]));
                }
                (Reads::OwnPixel, Some(texture)) => attachments[0].touched |= texture.lanes,
                _ => {}
            }
        }
        let count = self.drawing.held.len();
        self.drawing.coverage.set(&attachments, area);
        let ordered = self.drawing.coverage.aliasing(&attachments) == Aliasing::Ordered;
        self.with_footprint(|this, blocks| {
            let texture = open.pipeline.texture.as_ref().zip(range);
            if let Some((texture, range)) = texture {
                texture.extent.reach(range, blocks);
            }
            this.reserve_draw(count as u32 * open.parts(), this.snapshot_words(blocks, open.drawn));
            let binding = texture.map_or_else(Binding::default, |(texture, _)| {
                this.bind_source(Request {
                    blocks,
                    lanes: texture.lanes,
                    planes: open.drawn,
                    overwritten: this.drawing.coverage.overwrites(
                        &attachments,
                        blocks,
                        texture.lanes,
                    ),
                    extent: None,
                    end: PassEnd::TextureRead,
                })
            });
            let mut bound = this.bind(open, binding, blocks);
            if ordered {
                (0..count)
                    .for_each(|index| this.place_in_order(open, &mut bound, attachments, index));
            } else {
                let first = this.write_held(open, 0..count);
                this.place_draw(open, &bound, (attachments, area), first);
            }
        });
    }

    /// Places one held primitive of a draw whose pixels share addresses. If its own do, it is cut
    /// into passes that do not, or else into single tiles, in raster order.
    fn place_in_order(
        &mut self,
        open: &Open,
        bound: &mut Bound,
        attachments: Attachments,
        index: usize,
    ) {
        let pixels = open.pipeline.pixels_of(&self.drawing.held[index].0);
        if pixels.is_empty() {
            return;
        }
        let whole = whole_tiles(pixels);
        let mut written = None;
        for part in 0..open.parts() {
            let mut areas = smallvec::SmallVec::<[Rect; 20]>::from_elem(whole, 1);
            while let Some(area) = areas.pop() {
                self.drawing.coverage.set(&attachments, area);
                let ordered = self.drawing.coverage.aliasing(&attachments) == Aliasing::Ordered;
                if let Some([first, second]) = halves(area).filter(|_| ordered) {
                    areas.extend([second, first]);
                    continue;
                }
                if self.reserve_keeping_pool() {
                    (bound.after, written) = (0, None);
                }
                if area == whole && !ordered {
                    let first = self.write_held(open, index..index + 1);
                    return self.place_draw(open, bound, (attachments, area), first);
                }
                self.close_pass(PassEnd::Aliasing);
                let first = part
                    + *written.get_or_insert_with(|| {
                        let first = self.write_held(open, index..index + 1);
                        self.write_draw(bound.record, first.1, 0);
                        first.0
                    });
                let batch = self.batch(open, bound, (attachments, area), first);
                self.place(&Batch { primitives: first..first + 1, ..batch });
                self.close_pass(PassEnd::Aliasing);
            }
        }
    }
}

/// Cuts whole tiles between rows, or else between columns.
fn halves(area: Rect) -> Option<[Rect; 2]> {
    let middle = |from: i32, to: i32, step: u32| {
        let steps = (to - from) as u32 / step;
        (steps > 1).then(|| from + (steps.next_power_of_two() / 2 * step) as i32)
    };
    if let Some(y) = middle(area.y0, area.y1, TILE_HEIGHT) {
        return Some([Rect { y1: y, ..area }, Rect { y0: y, ..area }]);
    }
    middle(area.x0, area.x1, TILE_WIDTH).map(|x| [Rect { x1: x, ..area }, Rect { x0: x, ..area }])
}

/// The free ends of the primitive and vertex arenas.
struct Output<'a> {
    primitives: &'a mut [[u32; 2]],
    primitives_used: usize,
    /// From the draw's first vertex on.
    vertices: &'a mut [[u32; VERTEX_WORDS as usize]],
    vertices_used: usize,
}

impl<'a> Output<'a> {
    #[inline]
    fn new(staging: &'a mut [u32], primitive: u32, first_vertex: u32) -> Self {
        let (primitives, vertices) =
            staging[..DRAWS_AT as usize].split_at_mut(VERTICES_AT as usize);
        Self {
            primitives: primitives[(PRIMITIVES_AT + 2 * primitive) as usize..].as_chunks_mut().0,
            primitives_used: 0,
            vertices: vertices[(VERTEX_WORDS * first_vertex) as usize..].as_chunks_mut().0,
            vertices_used: 0,
        }
    }

    #[inline(always)]
    fn vertices(&mut self, vertices: &[Vertex], fst: bool) {
        let slots = &mut self.vertices[self.vertices_used..][..vertices.len()];
        for (slot, vertex) in slots.iter_mut().zip(vertices) {
            *slot = vertex.words(fst);
        }
        self.vertices_used += vertices.len();
    }

    /// Writes a primitive with vertices of its own.
    #[inline(always)]
    fn apart(&mut self, vertices: [&Vertex; 3], fst: bool, tag: u32, parts: u32) {
        let first = self.vertices_used as u16;
        for vertex in vertices {
            self.vertices(std::slice::from_ref(vertex), fst);
        }
        self.primitive([first, first + 1, first + 2], tag, parts);
    }

    #[inline(always)]
    fn primitive(&mut self, [a, b, c]: [u16; 3], tag: u32, parts: u32) {
        let mut write = |part: u32| {
            let tag = tag | Primitive::new().with_last_vertex(c.into()).with_part(part).into_bits();
            self.primitives[self.primitives_used] = [u32::from(a) | u32::from(b) << 16, tag];
            self.primitives_used += 1;
        };
        write(0);
        if parts != 1 {
            (1..4).for_each(write);
        }
    }
}
