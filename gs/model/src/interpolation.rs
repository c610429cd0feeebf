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
#[inline]
pub fn gradient(numerator: i64, divisor: u32, fraction: u32) -> i64 {
    if numerator == i64::from(divisor) {
        return 1 << fraction;
    }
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

/// A primitive's S, T and Q in fixed point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantised {
    /// Each vertex's three values, each a multiple of its own unit.
    pub values: [[i32; 3]; 3],
    /// The biased exponent that lies 14 above Q's unit.
    pub exponent: u32,
    /// What [`project`] takes for S and for T: TW or TH, plus how far their unit lies above Q's.
    pub sizes: [u32; 2],
}

/// `size` is TW and TH.
pub fn quantise(stq: [[u32; 3]; 3], size: [u32; 2]) -> Quantised {
    let exponent = |bits: u32| bits >> 23 & 0xFF;
    let largest = |i: usize| exponent(stq[0][i]).max(exponent(stq[1][i])).max(exponent(stq[2][i]));
    let largest = [largest(0).max(largest(2)), largest(1).max(largest(2)), largest(2)];
    let mut values = [[0; 3]; 3];
    for (values, vertex) in values.iter_mut().zip(stq) {
        for (i, bits) in vertex.into_iter().enumerate() {
            let magnitude =
                if exponent(bits) == 0 { 0 } else { (bits >> 8 & 0x7FFF | 0x8000) as i32 };
            let signed = if (bits ^ vertex[2]) >> 31 != 0 { -magnitude } else { magnitude };
            values[i] = signed >> (largest[i] - exponent(bits) + 1).min(31);
        }
    }
    let size = |i: usize| (size[i] + largest[i] - largest[2]).min(27);
    Quantised { values, exponent: largest[2], sizes: [size(0), size(1)] }
}

/// `s / q` in sixteenths of a texel. Both are in quarter units, and `size` is from [`Quantised`].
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
    /// The quantised S, T and Q of a primitive.
    fn quantised(&self, [a, b, c]: &[Vertex; 3]) -> Quantised {
        let stq = |v: &Vertex| [v.s, v.t, if self.sprite { c.q } else { v.q }];
        quantise([stq(a), stq(b), stq(c)], self.size)
    }

    /// Each vertex's texture coordinates, in sixteenths of a texel.
    #[inline]
    pub fn at_vertices(&self, vertices: &[Vertex; 3]) -> [[i32; 2]; 3] {
        if self.fst {
            return [vertices[0].texel(), vertices[1].texel(), vertices[2].texel()];
        }
        let Quantised { values, sizes, .. } = self.quantised(vertices);
        values.map(|[s, t, q]| [project(4 * s, 4 * q, sizes[0]), project(4 * t, 4 * q, sizes[1])])
    }

    /// The least and greatest coordinate on each axis: at a sprite's first and last pixels, and at
    /// the vertices of anything else.
    #[inline]
    pub fn range(&self, vertices: &[Vertex; 3]) -> [[i32; 2]; 2] {
        if self.sprite {
            return self.sprite_range(vertices);
        }
        let [a, b, c] = self.at_vertices(vertices);
        let axis = |i: usize| [a[i].min(b[i]).min(c[i]), a[i].max(b[i]).max(c[i])];
        [axis(0), axis(1)]
    }

    #[inline]
    fn sprite_range(&self, vertices: &[Vertex; 3]) -> [[i32; 2]; 2] {
        let (attributes, sizes) = if self.fst {
            let ([u0, v0], [u1, v1]) = (vertices[0].texel(), vertices[2].texel());
            ([[u0, v0, 0], [u1, v1, 0], [u1, v1, 0]], self.size)
        } else {
            let quantised = self.quantised(vertices);
            (quantised.values, quantised.sizes)
        };
        let mut range = [[0; 2]; 2];
        for (i, range) in range.iter_mut().enumerate() {
            let end = |v: usize| (vertices[v].position()[i] - self.offset[i], attributes[v][i]);
            let (from, to) = if end(0).0 <= end(2).0 { (end(0), end(2)) } else { (end(2), end(0)) };
            let extent = (to.0 - from.0).max(1) as u32;
            let fraction = if self.fst { UV_FRACTION } else { STQ_FRACTION };
            let slope = gradient((to.1 - from.1).into(), extent, fraction) as i32;
            let first = -from.0 & 15;
            let bias = if to.1 > from.1 { first } else { 0 };
            let at = |distance: i32| {
                let value =
                    ((from.1 << fraction) + bias).wrapping_add(slope.wrapping_mul(distance));
                match self.fst {
                    true => value >> fraction,
                    false => project(value >> (fraction - 2), 4 * attributes[2][2], sizes[i]),
                }
            };
            let (a, b) = (at(first), at(((to.0 - 1) & !15) - from.0));
            *range = [a.min(b), a.max(b)];
        }
        range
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
        let quantised = quantise(stq.map(|vertex| vertex.map(f32::to_bits)), [8, 8]);
        assert_eq!(quantised.values, [[-4096, 4096, 16384], [16384, 0, 16384], [0, 0, 16384]]);
        assert_eq!((quantised.exponent, quantised.sizes), (127, [9, 8]));
    }
}
