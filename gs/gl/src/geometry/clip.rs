//! Clipping. The near and far planes cut; the sides cut only where the GS's coordinates end, and
//! the scissor does the rest.

use glam::{Vec4, Vec4Swizzles, vec4};

use super::transform::Projection;
use super::vertex::Vertex;

/// The bits of a code for the frustum's planes. A primitive wholly beyond one is invisible.
pub const OUTSIDE: u16 = 0x0077;
/// The bits for the planes that cut.
pub const CUT: u16 = 0x7700;
/// The position is infinite or NaN.
pub const INVALID: u16 = 0x0008;

/// The coordinates that are used, in sixteenths of a pixel, of the GS's 0 to 65535.
const GUARD_BAND: [f32; 2] = [4096.0, 61440.0];

/// The box that cuts, in normalised device coordinates.
pub struct Volume {
    low: Vec4,
    high: Vec4,
}

impl Volume {
    /// For a viewport transformation.
    pub fn new(scale: Vec4, offset: Vec4) -> Self {
        let [a, b] = GUARD_BAND.map(|limit| ((limit - offset) / scale).xy());
        let (low, high) = (a.min(b), a.max(b));
        Self { low: vec4(low.x, low.y, -1.0, 0.0), high: vec4(high.x, high.y, 1.0, 0.0) }
    }

    #[inline(always)]
    pub fn code(&self, position: Vec4) -> u16 {
        let w = position.wwww();
        let beyond =
            |low, high| position.cmplt(low).bitmask() | position.cmpgt(high).bitmask() << 4;
        let planes = (beyond(-w, w) | beyond(self.low * w, self.high * w) << 8) as u16;
        planes & (OUTSIDE | CUT) | if position.is_finite() { 0 } else { INVALID }
    }

    /// The planes in a code that cut, each as the vector whose product with a point inside is not
    /// negative.
    fn planes(&self, code: u16) -> impl Iterator<Item = Vec4> {
        // Z comes first: it removes what lies behind the eye.
        [2, 6, 0, 4, 1, 5].into_iter().filter(move |bit| code >> (8 + bit) & 1 != 0).map(|bit| {
            let (axis, unit) = (bit % 4, Vec4::AXES[bit % 4]);
            if bit < 4 { unit.with_w(-self.low[axis]) } else { (-unit).with_w(self.high[axis]) }
        })
    }
}

/// Where an edge leaves the inside. Starting there makes neighbours agree on the point.
fn crossing(projection: &Projection, plane: Vec4, inside: &Vertex, outside: &Vertex) -> Vertex {
    let [from, to] = [inside, outside].map(|vertex| vertex.position.as_dvec4());
    let [a, b] = [from, to].map(|position| plane.as_dvec4().dot(position));
    let t = (a / (a - b)).clamp(0.0, 1.0);
    // Single precision would lose the point when both ends are far away.
    let mut vertex = inside.lerp(outside, t as f32);
    vertex.position = from.lerp(to, t).as_vec4();
    projection.place(&mut vertex);
    vertex
}

fn is_inside(plane: Vec4, vertex: &Vertex) -> bool {
    plane.as_dvec4().dot(vertex.position.as_dvec4()) >= 0.0
}

/// What is left of a line.
pub fn line(projection: &Projection, mut ends: [Vertex; 2]) -> Option<[Vertex; 2]> {
    for plane in projection.volume.planes(ends[0].code | ends[1].code) {
        match ends.each_ref().map(|end| is_inside(plane, end)) {
            [true, true] => {}
            [true, false] => ends[1] = crossing(projection, plane, &ends[0], &ends[1]),
            [false, true] => ends[0] = crossing(projection, plane, &ends[1], &ends[0]),
            [false, false] => return None,
        }
    }
    Some(ends)
}

/// Leaves in `polygon` what is left of a triangle.
pub fn triangle(projection: &Projection, corners: [&Vertex; 3], polygon: &mut Vec<Vertex>) {
    polygon.clear();
    polygon.extend(corners.map(|corner| *corner));
    for plane in projection.volume.planes(corners[0].code | corners[1].code | corners[2].code) {
        let count = polygon.len();
        for index in 0..count {
            let (a, b) = (polygon[index], polygon[(index + 1) % count]);
            match (is_inside(plane, &a), is_inside(plane, &b)) {
                (true, true) => polygon.push(a),
                (true, false) => polygon.extend([a, crossing(projection, plane, &a, &b)]),
                (false, true) => polygon.push(crossing(projection, plane, &b, &a)),
                (false, false) => {}
            }
        }
        polygon.drain(..count);
    }
}
