//! Colour, fog, Z and texture coordinates as planes over the screen.

use tessera_model::interpolation::{
    Quantised, STQ_FRACTION, UV_FRACTION, Z_FRACTION, falls_short, gradient, project, quantise,
    z_gradient,
};
use tessera_model::reg::{Prim, Tex0};
use tessera_model::vertex::Vertex;

use super::coverage::{Point, Segment, Shape, Triangle};

const COLOR_FRACTION: u32 = 22;
const COLOR_BIAS: i64 = 1 << 14;
const Z_BIAS: i64 = 1 << 17;

/// How an attribute's gradients are formed.
#[derive(Clone, Copy)]
pub enum Format {
    /// With this many fraction bits.
    Fixed(u32),
    Z,
}

impl Format {
    fn fraction(self) -> u32 {
        match self {
            Self::Fixed(fraction) => fraction,
            Self::Z => Z_FRACTION,
        }
    }

    fn gradient(self, numerator: i64, divisor: u32) -> i64 {
        match self {
            Self::Fixed(fraction) => gradient(numerator, divisor, fraction),
            Self::Z => z_gradient(numerator, divisor),
        }
    }
}

/// One attribute. Sums wrap, and each user keeps the bits of its own width.
#[derive(Clone, Copy, Default)]
pub struct Plane {
    anchor: Point,
    value: i64,
    pub gradients: [i64; 2],
    /// The bias that keeps a texture coordinate's shortfall on one side.
    shortfall: i64,
}

impl Plane {
    fn constant(value: i64, format: Format) -> Self {
        Self { value: value << format.fraction(), ..Self::default() }
    }

    /// Runs from `from` to `to` along one axis of a segment.
    fn along(segment: Segment, axis: usize, [from, to]: [i64; 2], format: Format) -> Self {
        let (mut gradients, extent) = ([0; 2], segment.delta(axis));
        let rise = (to - from) * i64::from(extent.signum());
        gradients[axis] = format.gradient(rise, extent.unsigned_abs().max(1));
        Self { anchor: segment.from, gradients, ..Self::constant(from, format) }
    }

    fn across_sprite(corners: Segment, axis: usize, [from, to]: [i64; 2], format: Format) -> Self {
        if corners.delta(axis) < 0 {
            let reversed = Segment { from: corners.to, to: corners.from };
            return Self::across_sprite(reversed, axis, [to, from], format);
        }
        let shortfall = if to > from { (-corners.from[axis]).rem_euclid(16).into() } else { 0 };
        Self { shortfall, ..Self::along(corners, axis, [from, to], format) }
    }

    pub fn over(triangle: &Triangle, values: [i64; 3], format: Format) -> Self {
        let (corners, divisor) = (triangle.corners, triangle.area.unsigned_abs() as u32);
        // Each value weighs by how the area under its opposite edge changes along an axis.
        let weighted = |axis: usize| -> i64 {
            let opposite = |corner: usize| i64::from(triangle.edge((corner + 1) % 3).delta(axis));
            (0..3).map(|corner| values[corner] * opposite(corner) * triangle.area.signum()).sum()
        };
        let numerators = [-weighted(1), weighted(0)];
        let top = (0..3).min_by_key(|&i| (corners[i][1], corners[i][0])).expect("three corners");
        let overhang = corners.iter().map(|corner| corners[top][0] - corner[0]).fold(0, i32::max);
        let shortfall = -numerators[0].signum() * i64::from(overhang);
        Self {
            anchor: corners[top],
            value: values[top] << format.fraction(),
            gradients: numerators.map(|numerator| format.gradient(numerator, divisor)),
            shortfall: if falls_short(numerators[0], divisor, format.fraction()) {
                shortfall
            } else {
                0
            },
        }
    }

    fn at(&self, p: Point) -> i64 {
        let term = |i: usize| self.gradients[i].wrapping_mul((p[i] - self.anchor[i]).into());
        self.value.wrapping_add(term(0)).wrapping_add(term(1))
    }
}

pub struct Attributes {
    /// R, G, B, A and fog.
    pub colors: [Plane; 5],
    z: Plane,
    /// U and V, or S and T.
    pub coordinates: [Plane; 2],
    q: Plane,
    /// Each vertex's quantised Q, and the largest biased exponent among them.
    pub vertex_q: [i32; 3],
    pub exponent: u32,
    /// TW and TH, for STQ.
    pub size: Option<[u32; 2]>,
    /// The line or edge that the attributes do not go beyond.
    segment: Option<Segment>,
}

impl Attributes {
    pub fn new(shape: &Shape, vertices: &[Vertex; 3], prim: Prim, tex0: Tex0) -> Self {
        let segment = match *shape {
            Shape::Line { segment, .. } => Some((segment, 0)),
            Shape::Fringe { triangle, edge } => Some((triangle.edge(edge), edge)),
            _ => None,
        };
        let plane = |values: [i64; 3], format: Format| match (shape, segment) {
            (Shape::Triangle(triangle), _) => Plane::over(triangle, values, format),
            (_, Some((segment, first))) => {
                let ends = [values[first], values[(first + 1) % 3]];
                Plane::along(segment, segment.major(), ends, format)
            }
            _ => Plane::constant(values[2], format),
        };
        let colors = [0, 1, 2, 3, 4].map(|channel| {
            let value = |vertex: Vertex| match channel {
                4 => vertex.fog.into(),
                _ if prim.iip() => vertex.rgba.to_le_bytes()[channel].into(),
                _ => vertices[2].rgba.to_le_bytes()[channel].into(),
            };
            plane(vertices.map(value), Format::Fixed(COLOR_FRACTION))
        });

        let is_sprite = matches!(shape, Shape::Sprite(_));
        let floats = vertices.map(|v| [v.s, v.t, if is_sprite { vertices[2].q } else { v.q }]);
        let Quantised { values: stq, exponent, sizes } = quantise(floats, [tex0.tw(), tex0.th()]);
        let coordinates = [0, 1].map(|axis| {
            let (values, format) = match prim.fst() {
                true => (
                    vertices.map(|v| (v.uv >> (16 * axis) & 0xFFFF).into()),
                    Format::Fixed(UV_FRACTION),
                ),
                false => (stq.map(|v| v[axis].into()), Format::Fixed(STQ_FRACTION)),
            };
            match *shape {
                Shape::Sprite(corners) => {
                    Plane::across_sprite(corners, axis, [values[0], values[1]], format)
                }
                _ => plane(values, format),
            }
        });
        let vertex_q = stq.map(|v| v[2]);
        Self {
            colors,
            z: plane(vertices.map(|v| v.z.into()), Format::Z),
            coordinates,
            q: plane(vertex_q.map(i64::from), Format::Fixed(STQ_FRACTION)),
            vertex_q,
            exponent,
            size: (!prim.fst()).then_some(sizes),
            segment: segment.map(|(segment, _)| segment),
        }
    }

    fn evaluate(&self, plane: &Plane, mut p: Point, bias: i64) -> i64 {
        if let Some(segment) = self.segment {
            let (least, greatest) = segment.ends();
            p[segment.major()] = p[segment.major()].clamp(least, greatest);
        }
        plane.at(p).wrapping_add(bias)
    }

    /// R, G, B, A and fog.
    pub fn colors_at(&self, p: Point) -> [i32; 5] {
        let sum = |plane| self.evaluate(plane, p, COLOR_BIAS) as i32;
        self.colors.each_ref().map(|plane| (sum(plane) >> COLOR_FRACTION).clamp(0, 255))
    }

    pub fn z_at(&self, p: Point) -> u32 {
        (self.evaluate(&self.z, p, Z_BIAS) >> Z_FRACTION) as u32
    }

    /// Q in quarter units.
    pub fn q_at(&self, p: Point) -> i32 {
        self.evaluate(&self.q, p, 0) as i32 >> (STQ_FRACTION - 2)
    }

    /// One texture coordinate, in sixteenths of a texel.
    pub fn coordinate_at(&self, axis: usize, p: Point) -> i32 {
        let plane = &self.coordinates[axis];
        let sum = self.evaluate(plane, p, plane.shortfall) as i32;
        match self.size {
            Some(size) => project(sum >> (STQ_FRACTION - 2), self.q_at(p), size[axis]),
            None => sum >> UV_FRACTION,
        }
    }
}
