//! Turns points, lines and polygons into visible triangles: culling, polygon modes, flat shading.

use glam::{Vec2, Vec3A, Vec4Swizzles, vec2};

use super::clip::{self, CUT, INVALID, OUTSIDE};
use super::subdivide::{self, Spans};
use super::transform::Projection;
use super::vertex::Vertex;
use crate::command::{Capability, PolygonMode, ShadeModel, Winding};
use crate::state::State;

/// What takes the triangles.
pub trait Triangles {
    /// `side` selects the colours: 0 for the front's, 1 for the back's.
    fn triangle(&mut self, corners: [&Vertex; 3], side: usize);
}

pub struct Setup {
    pub projection: Projection,
    spans: Spans,
    flat: bool,
    two_side: bool,
    front_is_clockwise: bool,
    /// How the front and the back are drawn, unless culled.
    modes: [Option<PolygonMode>; 2],
    point_size: f32,
    line_width: f32,
}

impl Setup {
    pub fn new(state: &State, spans: Spans) -> Self {
        let culled = |side| {
            state.enabled.has(Capability::CullFace) && state.cull_face.sides().contains(&side)
        };
        let pixels = |size: f32| size.round().clamp(1.0, 255.0);
        Self {
            projection: Projection::new(state),
            spans,
            flat: state.shade_model == ShadeModel::Flat,
            two_side: state.lighting.two_side && state.enabled.has(Capability::Lighting),
            front_is_clockwise: state.front_face == Winding::Cw,
            modes: [0, 1].map(|side| (!culled(side)).then_some(state.polygon_modes[side])),
            point_size: pixels(state.point_size),
            line_width: pixels(state.line_width),
        }
    }

    /// How a polygon is drawn and which colours it has, from three of its corners, which are in
    /// the opposite order if `reversed`. `None` if it is culled.
    #[inline(always)]
    pub fn face(&self, corners: [&Vertex; 3], reversed: bool) -> Option<(PolygonMode, usize)> {
        // This determinant has the sign of the visible area, even with corners behind the eye.
        let point = |corner: usize| Vec3A::from_vec4(corners[corner].position.xywz());
        let area = (point(1) - point(0)).cross(point(2) - point(0)).dot(point(0));
        let back = (area < 0.0) ^ reversed ^ self.front_is_clockwise;
        Some((self.modes[usize::from(back)]?, usize::from(back && self.two_side)))
    }

    /// Draws one triangle of a polygon. `outline` is the edges of the polygon that it answers for,
    /// each as its first vertex, its second, and whether it is a boundary.
    #[inline(always)]
    pub fn polygon<'a, const N: usize>(
        &self,
        corners: [&Vertex; 3],
        reversed: bool,
        provoking: &Vertex,
        outline: impl FnOnce() -> [(&'a Vertex, &'a Vertex, bool); N],
        out: &mut impl Triangles,
    ) {
        match self.face(corners, reversed) {
            None => {}
            Some((PolygonMode::Fill, side)) => self.fill(corners, provoking, side, out),
            Some(face) => self.outline(face, outline(), provoking, out),
        }
    }

    pub fn outline<'a>(
        &self,
        (mode, side): (PolygonMode, usize),
        edges: impl IntoIterator<Item = (&'a Vertex, &'a Vertex, bool)>,
        provoking: &Vertex,
        out: &mut impl Triangles,
    ) {
        for (a, b, _) in edges.into_iter().filter(|&(.., boundary)| boundary) {
            match mode {
                PolygonMode::Point => self.point(&self.shaded(a, provoking), side, out),
                _ => self.line([a, b], provoking, side, out),
            }
        }
    }

    fn shaded(&self, vertex: &Vertex, provoking: &Vertex) -> Vertex {
        vertex.colored_as(if self.flat { provoking } else { vertex })
    }

    #[inline(always)]
    pub fn fill(
        &self,
        corners: [&Vertex; 3],
        provoking: &Vertex,
        side: usize,
        out: &mut impl Triangles,
    ) {
        if self.flat {
            let corners = corners.map(|corner| corner.colored_as(provoking));
            self.triangle(corners.each_ref(), side, out);
        } else {
            self.triangle(corners, side, out);
        }
    }

    pub fn point(&self, vertex: &Vertex, side: usize, out: &mut impl Triangles) {
        if vertex.code & (OUTSIDE | INVALID) == 0 {
            let half = self.point_size / 2.0;
            let ends = [-half, half].map(|x| (vertex, vec2(x, 0.0)));
            self.ribbon(ends, vec2(0.0, half), side, out);
        }
    }

    /// Draws a line as a parallelogram, which has a column or a row of pixels at each step.
    pub fn line(
        &self,
        ends: [&Vertex; 2],
        provoking: &Vertex,
        side: usize,
        out: &mut impl Triangles,
    ) {
        if (ends[0].code | ends[1].code) & INVALID != 0 {
            return;
        }
        let ends = ends.map(|end| self.shaded(end, provoking));
        let Some([a, b]) = clip::line(&self.projection, ends) else { return };
        let travel = (b.window - a.window).xy() * vec2(1.0, -1.0);
        let across = if travel.x.abs() >= travel.y.abs() { Vec2::Y } else { Vec2::X };
        // On average a line leaves a pixel's diamond a quarter of a pixel past the centre.
        let back = travel / travel.abs().max_element() * -0.25;
        self.ribbon([(&a, back), (&b, back)], across * self.line_width / 2.0, side, out);
    }

    /// Draws the band that reaches `half` pixels to both sides of two displaced vertices.
    fn ribbon(
        &self,
        ends: [(&Vertex, Vec2); 2],
        half: Vec2,
        side: usize,
        out: &mut impl Triangles,
    ) {
        let [a, b, c, d] = [(0, half), (0, -half), (1, half), (1, -half)].map(|(end, across)| {
            let (&(mut corner), along) = ends[end];
            let shift = (along + across) * self.projection.pixel * corner.position.w;
            corner.position += shift.extend(0.0).extend(0.0);
            corner.serial = 0;
            self.projection.place(&mut corner);
            corner
        });
        self.triangle([&a, &b, &c], side, out);
        self.triangle([&b, &c, &d], side, out);
    }

    #[inline(always)]
    fn triangle(&self, corners: [&Vertex; 3], side: usize, out: &mut impl Triangles) {
        let [a, b, c] = corners;
        let any = a.code | b.code | c.code;
        if any == 0 && subdivide::is_small(corners) {
            out.triangle(corners, side);
        } else if any & (CUT | INVALID) == 0 {
            self.refine(corners, side, 0, out);
        } else if any & INVALID == 0 && a.code & b.code & c.code & OUTSIDE == 0 {
            self.cut(corners, side, out);
        }
    }

    #[inline(never)]
    fn cut(&self, corners: [&Vertex; 3], side: usize, out: &mut impl Triangles) {
        let mut polygon = Vec::with_capacity(18);
        clip::triangle(&self.projection, corners, &mut polygon);
        if polygon.iter().all(|vertex| vertex.code & INVALID == 0 && vertex.position.w > 0.0) {
            for last in 2..polygon.len() {
                self.refine([&polygon[0], &polygon[last - 1], &polygon[last]], side, 0, out);
            }
        }
    }

    fn refine(&self, corners: [&Vertex; 3], side: usize, depth: u32, out: &mut impl Triangles) {
        if corners[0].code & corners[1].code & corners[2].code & OUTSIDE != 0 {
            return;
        }
        match subdivide::split(&self.projection, &self.spans, corners) {
            Some((start, middle)) if depth < subdivide::MAX_DEPTH => {
                let [a, b, c] = [0, 1, 2].map(|step| corners[(start + step) % 3]);
                self.refine([a, &middle, c], side, depth + 1, out);
                self.refine([&middle, b, c], side, depth + 1, out);
            }
            _ => out.triangle(corners, side),
        }
    }
}
