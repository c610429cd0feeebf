//! The number formats of interpolation, as `docs/number-formats.md` specifies them.
//!
//! The shaders do the drawing. These are the parts that the host needs to know exactly which
//! texels a primitive can reach.

use crate::vertex::Vertex;

/// Fraction bits of the planes of U and V, and of S, T and Q.
pub const UV_FRACTION: u32 = 17;
pub const STQ_FRACTION: u32 = 15;

/// Fraction bits of Z's plane.
pub const Z_FRACTION: u32 = 22;

fn divide(numerator: i64, divisor: u32, fraction: u32, round_up: bool) -> i64 {
    let exponent = divisor.ilog2();
    let reciprocal = (1 << 62) / (u64::from(divisor) << (31 - exponent)) + u64::from(round_up);
    let product = u128::from(numerator.unsigned_abs()) * u128::from(reciprocal);
    (product >> (exponent + 31 - fraction)) as i64 * numerator.signum()
}

/// `numerator / divisor` with `fraction` bits, truncated. A quotient that fits is exact.
pub fn gradient(numerator: i64, divisor: u32, fraction: u32) -> i64 {
    divide(numerator, divisor, fraction, !divisor.is_power_of_two())
}

/// The same for Z, through a truncated reciprocal, so that Z never passes its vertices' range.
pub fn z_gradient(numerator: i64, divisor: u32) -> i64 {
    divide(numerator, divisor, Z_FRACTION, false)
}

/// Whether [`gradient`] falls short of the quotient, going by the low 32 bits of the remainder.
pub fn falls_short(numerator: i64, divisor: u32, fraction: u32) -> bool {
    let step = gradient(numerator, divisor, fraction) as u32;
    step.wrapping_mul(divisor) != (numerator as u32) << fraction
}

/// The S, T and Q of each vertex as multiples of one unit, and the biased exponent 14 above it.
pub fn quantise(stq: [[u32; 3]; 3]) -> ([[i32; 3]; 3], u32) {
    let exponent = |bits: u32| bits >> 23 & 0xFF;
    let largest = stq.as_flattened().iter().fold(0, |most, &bits| exponent(bits).max(most));
    let vertex = |values: [u32; 3]| {
        values.map(|bits| {
            let magnitude =
                if exponent(bits) == 0 { 0 } else { (bits >> 8 & 0x7FFF | 0x8000) as i32 };
            let negative = (bits ^ values[2]) >> 31 != 0;
            (if negative { -magnitude } else { magnitude })
                >> (largest - exponent(bits) + 1).min(31)
        })
    };
    (stq.map(vertex), largest)
}

/// `s / q` in sixteenths of a texel, for a texture of 2^`size` texels. Both are in quarter units.
pub fn project(s: i32, q: i32, size: u32) -> i32 {
    let q = if q <= 0 { 2 } else { q };
    ((i64::from(s) << (size + 4)) / i64::from(q)).clamp(-0x8000, 0x7FFF) as i32
}

/// `round(128 log2(1 + m / 128))`, for the level of detail.
pub fn log2_table() -> [u8; 128] {
    std::array::from_fn(|m| ((1.0 + m as f64 / 128.0).log2() * 128.0).round() as u8)
}

/// How a primitive's vertices give texture coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    pub fst: bool,
    pub sprite: bool,
    /// TW and TH.
    pub size: [u32; 2],
    /// XYOFFSET.
    pub offset: [i32; 2],
}

impl Mapping {
    /// U and V, or quantised S, T and Q, of each vertex.
    fn attributes(&self, vertices: &[Vertex; 3]) -> [[i32; 3]; 3] {
        if self.fst {
            return vertices.map(|v| [(v.uv & 0xFFFF) as i32, (v.uv >> 16) as i32, 0]);
        }
        quantise(vertices.map(|v| [v.s, v.t, if self.sprite { vertices[2].q } else { v.q }])).0
    }

    /// Each vertex's texture coordinates, in sixteenths of a texel.
    pub fn at_vertices(&self, vertices: &[Vertex; 3]) -> [[i32; 2]; 3] {
        self.attributes(vertices).map(|a| {
            [0, 1].map(|i| if self.fst { a[i] } else { project(4 * a[i], 4 * a[2], self.size[i]) })
        })
    }

    /// The least and greatest coordinate on each axis: at a sprite's first and last pixels, and at
    /// the vertices of anything else.
    pub fn range(&self, vertices: &[Vertex; 3]) -> [[i32; 2]; 2] {
        if !self.sprite {
            let [a, b, c] = self.at_vertices(vertices);
            return [0, 1].map(|i| [a[i].min(b[i]).min(c[i]), a[i].max(b[i]).max(c[i])]);
        }
        let attributes = self.attributes(vertices);
        [0, 1].map(|i| {
            let end = |v: usize| (vertices[v].position()[i] - self.offset[i], attributes[v][i]);
            let (from, to) = if end(0).0 <= end(2).0 { (end(0), end(2)) } else { (end(2), end(0)) };
            let extent = (to.0 - from.0).max(1) as u32;
            let fraction = if self.fst { UV_FRACTION } else { STQ_FRACTION };
            let slope = gradient((to.1 - from.1).into(), extent, fraction) as i32;
            let first = -from.0 & 15;
            let bias = if to.1 > from.1 { first } else { 0 };
            let [a, b] = [first, ((to.0 - 1) & !15) - from.0].map(|distance| {
                let value =
                    ((from.1 << fraction) + bias).wrapping_add(slope.wrapping_mul(distance));
                match self.fst {
                    true => value >> fraction,
                    false => project(value >> (fraction - 2), 4 * attributes[2][2], self.size[i]),
                }
            });
            [a.min(b), a.max(b)]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_fall_short_unless_the_quotient_fits() {
        assert_eq!(gradient(640, 640, 17), 1 << 17);
        assert!(!falls_short(640, 640, 17));
        assert_eq!([gradient(16, 48, 17), gradient(-16, 48, 17)], [43690, -43690]);
        assert!(falls_short(16, 48, 17));
    }

    #[test]
    fn a_negative_q_moves_its_sign_and_the_largest_exponent_sets_the_unit() {
        let stq = [[0.5f32, -0.25, -1.0], [2.0, 0.0, 1.0], [1e-40, 1e-9, 1.0]];
        let (values, exponent) = quantise(stq.map(|vertex| vertex.map(f32::to_bits)));
        assert_eq!(values, [[-4096, 2048, 8192], [16384, 0, 8192], [0, 0, 8192]]);
        assert_eq!(exponent, 128);
    }
}
