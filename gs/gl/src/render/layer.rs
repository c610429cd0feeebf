//! Triangles that do not overlap. Each pass can draw them all before the next begins, with the
//! result of finishing one triangle at a time.

use tessera_model::memory::Rect;

use super::strip::round;
use super::window::ORIGIN;
use crate::geometry::vertex::Vertex;

/// Each new triangle is compared with all the others.
const MAX_TRIANGLES: usize = 128;

/// A triangle on the GS's grid, with its corners in the order that gives a positive area.
struct Shape {
    corners: [[i32; 2]; 3],
    bounds: Rect,
}

/// Positive if `point` is on the inner side of the edge.
fn side_of([x0, y0]: [i32; 2], [x1, y1]: [i32; 2], [x, y]: [i32; 2]) -> i64 {
    i64::from(x1 - x0) * i64::from(y - y0) - i64::from(y1 - y0) * i64::from(x - x0)
}

impl Shape {
    /// `None` if the triangle has no area.
    fn new(vertices: [&Vertex; 3]) -> Option<Self> {
        let [a, b, c] = vertices.map(|vertex| {
            let [x, y, ..] = round(vertex.window).to_array();
            [(x & 0xFFFF) - ORIGIN[0] * 16, (y & 0xFFFF) - ORIGIN[1] * 16]
        });
        let low = |axis: usize| a[axis].min(b[axis]).min(c[axis]);
        let high = |axis: usize| a[axis].max(b[axis]).max(c[axis]);
        let (bounds, area) = (Rect::new(low(0), low(1), high(0), high(1)), side_of(a, b, c));
        (area != 0)
            .then_some(Self { corners: if area > 0 { [a, b, c] } else { [a, c, b] }, bounds })
    }

    /// Whether one of the edges has all of `other` on or outside it.
    fn fences_off(&self, other: &Self) -> bool {
        let [a, b, c] = self.corners;
        let outside = |(from, to)| other.corners.iter().all(|&point| side_of(from, to, point) <= 0);
        [(a, b), (b, c), (c, a)].into_iter().any(outside)
    }

    fn overlaps(&self, other: &Self) -> bool {
        !self.bounds.intersect(other.bounds).is_empty()
            && !self.fences_off(other)
            && !other.fences_off(self)
    }

    /// The pixels that any sample of the triangle can belong to.
    fn pixels(&self) -> Rect {
        let Rect { x0, y0, x1, y1 } = self.bounds;
        Rect::new(x0 >> 4, y0 >> 4, (x1 >> 4) + 2, (y1 >> 4) + 2)
    }
}

#[derive(Default)]
pub struct Layer {
    shapes: Vec<Shape>,
    triangles: Vec<([Vertex; 3], usize)>,
}

impl Layer {
    /// Takes a triangle, unless the layer must be drawn and cleared first.
    pub fn add(&mut self, corners: [&Vertex; 3], side: usize) -> bool {
        let Some(shape) = Shape::new(corners) else { return true };
        let fits = self.shapes.len() < MAX_TRIANGLES
            && !self.shapes.iter().rev().any(|other| other.overlaps(&shape));
        if fits {
            self.shapes.push(shape);
            self.triangles.push((corners.map(|corner| *corner), side));
        }
        fits
    }

    pub fn clear(&mut self) {
        self.shapes.clear();
        self.triangles.clear();
    }

    pub fn pixels(&self) -> Rect {
        self.shapes.iter().fold(Rect::EMPTY, |all, shape| all.union(shape.pixels()))
    }

    /// The triangles that may touch a rectangle, each with its side.
    pub fn within(&self, rect: Rect) -> impl Iterator<Item = &([Vertex; 3], usize)> {
        let touches = move |shape: &Shape| !shape.pixels().intersect(rect).is_empty();
        self.triangles
            .iter()
            .zip(&self.shapes)
            .filter(move |(_, shape)| touches(shape))
            .map(|(t, _)| t)
    }
}
