//! Gathers the vertices between `Begin` and `End` into primitives, a batch at a time.

use glam::Vec4;

use super::concave;
use super::setup::{Setup, Triangles};
use super::transform;
use super::vertex::Vertex;
use crate::command::Primitive;
use crate::error::Result;
use crate::state::State;

/// Vertices that are shaded together; they stay in the first-level cache.
const BATCH: usize = 64;
/// The first vertex and the last three outlast their batch.
const KEPT: usize = 4;

pub struct Assembly {
    primitive: Primitive,
    /// Room for a batch after the vertices that are kept; `len` are in use.
    vertices: Vec<Vertex>,
    len: usize,
    /// Whether a texture unit beyond the first is on.
    multitextured: bool,
    /// How many of `vertices` have been shaded and assembled.
    done: usize,
    /// Vertices assembled since `Begin`.
    count: usize,
    serial: u64,
    /// The object coordinates of a concave polygon.
    outline: Vec<Vec4>,
}

impl Default for Assembly {
    fn default() -> Self {
        Self {
            primitive: Primitive::Points,
            vertices: vec![Vertex::default(); concave::MAX_VERTICES + 1 + BATCH],
            len: 0,
            multitextured: false,
            done: 0,
            count: 0,
            serial: 0,
            outline: Vec::new(),
        }
    }
}

impl Assembly {
    pub fn begin(&mut self, primitive: Primitive, state: &State) {
        (self.primitive, self.len, self.done, self.count) = (primitive, 0, 0, 0);
        self.multitextured = state.units[1..].iter().any(|unit| unit.enabled);
        self.outline.clear();
    }

    /// Adds a vertex; true if it is time to `flush`.
    #[inline(always)]
    pub fn push(&mut self, attributes: &Vertex, position: Vec4) -> bool {
        self.serial += 1;
        // Only what the stages read: copying the whole vertex would take as long as lighting it.
        let vertex = &mut self.vertices[self.len];
        (vertex.position, vertex.serial) = (position, self.serial);
        (vertex.normal, vertex.boundary) = (attributes.normal, attributes.boundary);
        vertex.colors[0] = attributes.colors[0];
        vertex.coordinates[0] = attributes.coordinates[0];
        if self.multitextured {
            vertex.coordinates = attributes.coordinates;
        }
        self.len += 1;
        self.len - self.done >= BATCH
    }

    /// Shades the new vertices and draws the primitives that they complete.
    pub fn flush(&mut self, state: &State, setup: &Setup, out: &mut impl Triangles) {
        let new = &mut self.vertices[self.done..self.len];
        self.count += new.len();
        if self.primitive == Primitive::ConcavePolygon {
            self.outline.extend(new.iter().map(|vertex| vertex.position));
            transform::shade(state, &setup.projection, new);
            // One too many is enough for `End` to refuse the polygon.
            self.outline.truncate(concave::MAX_VERTICES + 1);
            self.len = self.outline.len();
        } else {
            transform::shade(state, &setup.projection, new);
            self.assemble(setup, out);
            if self.len > KEPT {
                self.vertices.copy_within(self.len + 1 - KEPT..self.len, 1);
                self.len = KEPT;
            }
        }
        self.done = self.len;
    }

    /// Draws what is left. Vertices that complete nothing are dropped.
    pub fn end(&mut self, state: &State, setup: &Setup, out: &mut impl Triangles) -> Result {
        self.flush(state, setup, out);
        match (self.primitive, &self.vertices[..self.len]) {
            (Primitive::LineLoop, [first, .., last]) => setup.line([last, first], first, 0, out),
            (Primitive::Polygon, [first, .., b, c]) => {
                polygon_part([first, b, c], [self.count == 3, true], setup, out);
            }
            (Primitive::ConcavePolygon, vertices) => {
                concave::draw(&self.outline, vertices, setup, out)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn assemble(&self, setup: &Setup, out: &mut impl Triangles) {
        use Primitive::*;
        let vertices = &self.vertices[..self.len];
        for index in self.done..vertices.len() {
            // The vertex's number since `Begin`, from 1.
            let number = self.count - (vertices.len() - 1 - index);
            let back = |steps: usize| &vertices[index - steps];
            let (first, last) = (&vertices[0], back(0));
            match self.primitive {
                TriangleStrip | TriangleFan if number >= 3 => {
                    let strip = self.primitive == TriangleStrip;
                    let (a, b) = (if strip { back(2) } else { first }, back(1));
                    let outline = || [(a, b, true), (b, last, true), (last, a, true)];
                    setup.polygon(
                        [a, b, last],
                        strip && number.is_multiple_of(2),
                        last,
                        outline,
                        out,
                    );
                }
                Points => setup.point(last, 0, out),
                Lines if !number.is_multiple_of(2) => {}
                Lines | LineStrip | LineLoop if number >= 2 => {
                    setup.line([back(1), last], last, 0, out);
                }
                Triangles if number.is_multiple_of(3) => {
                    let (a, b) = (back(2), back(1));
                    let outline = || [edge(a, b), edge(b, last), edge(last, a)];
                    setup.polygon([a, b, last], false, last, outline, out);
                }
                Quads if number.is_multiple_of(4) => {
                    quad([back(3), back(2), back(1), last], false, setup, out);
                }
                QuadStrip if number >= 4 && number.is_multiple_of(2) => {
                    quad([back(3), back(2), last, back(1)], true, setup, out);
                }
                // A vertex late, because only the last triangle closes the outline.
                Polygon if number >= 4 => {
                    polygon_part([first, back(2), back(1)], [number == 4, false], setup, out);
                }
                _ => {}
            }
        }
    }
}

fn edge<'a>(from: &'a Vertex, to: &'a Vertex) -> (&'a Vertex, &'a Vertex, bool) {
    (from, to, from.boundary)
}

/// The corner that came last provokes. Edge flags do not apply in a strip.
fn quad([a, b, c, d]: [&Vertex; 4], strip: bool, setup: &Setup, out: &mut impl Triangles) {
    let side = |from, to| {
        let (from, to, boundary) = edge(from, to);
        (from, to, boundary || strip)
    };
    let provoking = if strip { c } else { d };
    setup.polygon([b, a, c], true, provoking, || [side(a, b), side(b, c)], out);
    setup.polygon([a, c, d], false, provoking, || [side(c, d), side(d, a)], out);
}

/// One triangle of a convex polygon's fan, which may be its first and may be its last.
fn polygon_part(
    [a, b, c]: [&Vertex; 3],
    [first, last]: [bool; 2],
    setup: &Setup,
    out: &mut impl Triangles,
) {
    let outline = || [(a, b, first && a.boundary), edge(b, c), (c, a, last && c.boundary)];
    setup.polygon([a, b, c], false, a, outline, out);
}
