//! Draws one primitive, and keeps track of the epoch whose texels it reads.

use tessera_model::epoch::{Epoch, Reads};
use tessera_model::footprint::Footprint;
use tessera_model::memory::Rect;
use tessera_model::pipeline::Pipeline;
use tessera_model::reg::Topology;
use tessera_model::texture::EVERYWHERE;
use tessera_model::vertex::Vertex;

use super::Reference;
use super::attributes::Attributes;
use super::coverage::{Point, Segment, Shape, Triangle};
use super::pixel::{Fragment, PixelUnit};
use super::policy::Policy;
use super::texture::TextureUnit;

/// The pixels that are read together before any of them is written.
const CELL: Point = [16, 8];

/// How far beyond its vertices a primitive is looked for, in pixels.
const MARGIN: i32 = 3;

pub struct OpenEpoch {
    pipeline: Pipeline,
    epoch: Epoch,
    /// The texture was drawn, so the extra samples may read their own planes.
    drawn: bool,
    scratch: Footprint,
}

/// A primitive's interior or one of its fringes, with all that drawing it needs.
pub struct Part<'a> {
    pub shape: Shape,
    pub vertices: &'a [Vertex; 3],
    pub attributes: Attributes,
    pub aa1: bool,
    pub pipeline: &'a Pipeline,
    pub reads: Reads,
    pub drawn: bool,
}

fn shapes(topology: Topology, corners: [Point; 3], aa1: bool) -> Vec<Shape> {
    let segment = Segment { from: corners[0], to: corners[1] };
    match (topology, Triangle::new(corners)) {
        (Topology::Point, _) => vec![Shape::Point(corners[0])],
        (Topology::Line | Topology::LineStrip, _) => vec![Shape::Line { segment, aa1 }],
        (Topology::Sprite, _) => vec![Shape::Sprite(segment)],
        (_, Some(triangle)) => {
            let fringes = (0..3).filter(|_| aa1).map(|edge| Shape::Fringe { triangle, edge });
            [Shape::Triangle(triangle)].into_iter().chain(fringes).collect()
        }
        (_, None) => Vec::new(),
    }
}

/// The parts of `area` in each cell, in raster order.
fn cells(area: Rect) -> impl Iterator<Item = Rect> {
    let starts = |from: i32, to: i32, step: i32| (from / step * step..to).step_by(step as usize);
    starts(area.y0, area.y1, CELL[1]).flat_map(move |y| {
        let cell = move |x| Rect::new(x, y, x + CELL[0], y + CELL[1]).intersect(area);
        starts(area.x0, area.x1, CELL[0]).map(cell)
    })
}

impl Reference {
    pub(super) fn end_epoch(&mut self) {
        if let Some(OpenEpoch { pipeline, epoch, .. }) = self.epoch.take() {
            self.drawn.note_epoch(&pipeline, epoch.pixels(&pipeline));
            self.memory.end_epoch();
        }
    }

    fn open_epoch(&mut self) -> &mut OpenEpoch {
        self.epoch.get_or_insert_with(|| {
            let pipeline = Pipeline::new(&self.state.registers, &self.settings);
            let mut scratch = Footprint::default();
            let drawn = pipeline.texture.as_ref().is_some_and(|texture| {
                texture.extent.reach(EVERYWHERE, &mut scratch);
                self.drawn.holds(texture, &scratch)
            });
            OpenEpoch { pipeline, epoch: Epoch::default(), drawn, scratch }
        })
    }

    pub(super) fn draw(&mut self, vertices: &[Vertex; 3]) {
        let open = self.open_epoch();
        let reads = Reads::of(&open.pipeline, vertices);
        if open.epoch.is_full() || open.epoch.is_ended_by(&open.pipeline, reads, &mut open.scratch)
        {
            self.end_epoch();
        }
        let open = self.open_epoch();
        open.epoch.add(&open.pipeline, vertices, reads);
        let (pipeline, drawn) = (open.pipeline, open.drawn);

        let (prim, context) = (self.state.registers.prim, *self.state.registers.context());
        let offset = [context.xyoffset.ofx(), context.xyoffset.ofy()].map(i32::from);
        let corners = vertices.map(|vertex| [0, 1].map(|i| vertex.position()[i] - offset[i]));
        let around = corners.map(|corner| {
            let [x, y] = corner.map(|position| position >> 4);
            Rect::new(x - MARGIN, y - MARGIN, x + 1 + MARGIN, y + 1 + MARGIN)
        });
        let area = around[0].union(around[1]).union(around[2]).intersect(context.scissor_rect());
        let aa1 = prim.aa1() && !matches!(prim.prim(), Topology::Point | Topology::Sprite);
        for shape in shapes(prim.prim(), corners, aa1) {
            let attributes = Attributes::new(&shape, vertices, prim, context.tex0);
            let part = Part { shape, vertices, attributes, aa1, pipeline: &pipeline, reads, drawn };
            let policy = Policy::new(&part, self.settings.sampling);
            for cell in cells(area).filter(|cell| !cell.is_empty()) {
                for sample in 0..self.settings.sampling.samples() as usize {
                    self.draw_cell(&part, &policy, cell, sample);
                }
            }
        }
    }

    fn draw_cell(&mut self, part: &Part, policy: &Policy, cell: Rect, sample: usize) {
        let unit = PixelUnit::new(&self.state.registers, self.settings.no_dither);
        let masked = |y: i32| self.state.registers.scanmsk & 3 == 2 + y as u64 % 2;
        let mut outputs = Vec::new();
        for y in (cell.y0..cell.y1).filter(|&y| !masked(y)) {
            for pixel in (cell.x0..cell.x1).map(|x| [x, y]) {
                if let Some(fragment) = self.fragment(part, policy, pixel, sample) {
                    let stored = |buffer| self.memory.read(sample, buffer, pixel);
                    outputs
                        .push((pixel, unit.run(&fragment, stored(unit.frame), stored(unit.depth))));
                }
            }
        }
        for (pixel, output) in &outputs {
            if let Some(z) = output.z.filter(|_| part.shape.writes_z()) {
                self.memory.draw(sample, unit.depth, *pixel, z, u32::MAX);
                self.pixels_drawn += u64::from(sample == 0);
            }
        }
        for (pixel, output) in outputs.iter().filter(|(_, output)| output.mask != 0) {
            self.memory.draw(sample, unit.frame, *pixel, output.color, output.mask);
            self.pixels_drawn += u64::from(sample == 0);
        }
    }

    fn fragment(
        &self,
        part: &Part,
        policy: &Policy,
        pixel: Point,
        sample: usize,
    ) -> Option<Fragment> {
        let offset = policy.coverage_offset(pixel, sample)?;
        let coverage = part.shape.coverage(pixel, offset)?;
        let at = |offset: Point| [16 * pixel[0] + offset[0], 16 * pixel[1] + offset[1]];
        let (attributes, shaded_at) = (&part.attributes, at(policy.shading_offset(sample)));
        let [r, g, b, a, fog] = attributes.colors_at(shaded_at);
        let (registers, mut color) = (&self.state.registers, [r, g, b, a]);
        if registers.prim.tme() {
            let (clut, memory, no_mipmaps) = (&self.clut, &self.memory, self.settings.no_mipmaps);
            let unit = TextureUnit { registers, clut, memory, no_mipmaps };
            let texel = if part.reads == Reads::OwnPixel {
                unit.decode(memory.read(sample, registers.context().texture_buffer(0), pixel))
            } else {
                let (plane, coordinates) = policy.texel(pixel, sample);
                let lod = unit.lod(attributes.q_at(shaded_at), attributes.exponent);
                unit.sample(plane, coordinates, lod)
            };
            color = unit.combine(texel, color);
        }
        let (z, coverage) = (attributes.z_at(at(offset)), part.aa1.then_some(coverage));
        Some(Fragment { pixel, color, fog, z, coverage })
    }
}
