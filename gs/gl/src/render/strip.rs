//! Writes a pass's triangles as one GS triangle strip, sharing vertices where it can.

use bytemuck::cast;
use glam::{Vec2, Vec4, Vec4Swizzles, vec2, vec4};
use wide::{f32x4, i32x4};

use super::combine::{Paint, Pass, Sampler, Texels};
use super::stream::{BUFFER_TEXELS, Gif};
use super::window::{MAX_Z, ORIGIN};
use crate::geometry::vertex::Vertex;

/// Set on a vertex that draws no triangle.
const ADC: i32x4 = i32x4::from_array([0, 0, 0, 1 << 15]);
const NEAREST_Z: i32x4 = i32x4::from_array([0, 0, (MAX_Z << 4) as i32, 0]);
/// A strip goes on while its level of detail is within an eighth of what a triangle needs.
const LEVEL_RATIO: f32 = 1.09;

#[derive(Default)]
pub struct Strip {
    /// The serial numbers of the two vertices in the GS's queue, then the side and the stream's strip.
    queue: [u64; 4],
    /// The row of the window at which the scratch buffer starts.
    top: i32,
    /// Whole repeats that are taken off S and T.
    origin: Vec4,
    /// The strip may go as far as `reach` from `middle`.
    middle: Vec4,
    reach: Vec4,
    /// Multiplies S, T and Q. That leaves the texel alone, and sets the level of detail.
    scale: f32,
}

/// Rounds each lane to the nearest whole number.
#[inline(always)]
pub fn round(vector: Vec4) -> i32x4 {
    cast::<_, f32x4>(vector).fast_round_int()
}

/// S, T and Q, which are linear in the window.
#[inline(always)]
fn stq(vertex: &Vertex, unit: usize) -> Vec4 {
    vertex.coordinates[unit].xyww() / vertex.position.w
}

impl Strip {
    pub fn new(top: i32) -> Self {
        Self { top, ..Self::default() }
    }

    #[inline(always)]
    pub fn triangle(&mut self, gif: &mut Gif, pass: &Pass, [a, b, c]: [&Vertex; 3], side: usize) {
        gif.make_room();
        let mut goes_on = a.serial != 0
            && b.serial != 0
            && (a.serial == self.queue[0]) & (b.serial == self.queue[1])
            && (side as u64 == self.queue[2]) & (gif.strip == self.queue[3]);
        if let Texels::Unit(sampler) = &pass.texels {
            let scale = if sampler.has_levels { level_scale(sampler, [a, b, c]) } else { 1.0 };
            let last = c.coordinates[sampler.unit];
            goes_on &= scale < self.scale * LEVEL_RATIO
                && self.scale < scale * LEVEL_RATIO
                && (last - self.middle * last.w).abs().cmple(self.reach * last.w).bitmask() & 3
                    == 3;
            if !goes_on {
                self.centre(sampler, [a, b, c]);
                self.scale = scale;
            }
        }
        if !goes_on {
            self.vertex(gif, pass, a, side, ADC);
            self.vertex(gif, pass, b, side, ADC);
        }
        self.vertex(gif, pass, c, side, i32x4::ZERO);
        self.queue = [b.serial, c.serial, side as u64, gif.strip];
    }

    /// Moves the origin as near to a triangle as the wrap modes allow.
    fn centre(&mut self, sampler: &Sampler, corners: [&Vertex; 3]) {
        let point = |corner: usize| {
            let coordinates = corners[corner].coordinates[sampler.unit];
            coordinates / coordinates.w
        };
        let (a, b, c) = (point(0), point(1), point(2));
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let whole = |vector| cast::<_, Vec4>(round(vector).round_float()).xy();
        // Beyond a clamped edge, any place that is still beyond it will do.
        let clamped = whole(low - 1.5).max(Vec2::ZERO) + whole(high + 0.5).min(Vec2::ZERO);
        let repeated = whole(if sampler.positive { low - 0.5 } else { (low + high) / 2.0 });
        let origin = Vec2::select(sampler.repeats, repeated, clamped);
        let middle = if sampler.positive { origin + sampler.reach } else { origin };
        let reach =
            Vec2::select(sampler.repeats | origin.cmpeq(Vec2::ZERO), sampler.reach, Vec2::NEG_ONE);
        self.origin = vec4(origin.x, origin.y, 0.0, 0.0);
        self.middle = vec4(middle.x, middle.y, 0.0, 0.0);
        self.reach = vec4(reach.x, reach.y, 0.0, 0.0);
    }

    #[inline(always)]
    fn vertex(&self, gif: &mut Gif, pass: &Pass, vertex: &Vertex, side: usize, flags: i32x4) {
        let [primary, secondary] = &vertex.colors[side & 1];
        let paint = match pass.paint {
            Paint::Primary => *primary,
            Paint::Secondary => *secondary,
            Paint::Alpha => primary.wwww(),
            Paint::Fog => vertex.window.wwww(),
        };
        let color = round(paint * pass.scale + pass.bias);
        let position = round(vertex.window) | if pass.in_front { flags | NEAREST_Z } else { flags };
        let coordinates = match &pass.texels {
            Texels::None => return gif.vertex(&[color, position]),
            Texels::Unit(sampler) => {
                let stq = stq(vertex, sampler.unit);
                (stq - self.origin * stq.w) * self.scale
            }
            Texels::Scratch => {
                let [x, y, ..] = position.to_array();
                let sixteenths = [x - ORIGIN[0] * 16, y - (ORIGIN[1] + self.top) * 16];
                let [s, t] = sixteenths.map(|at| (at + 8) as f32 / (16 * BUFFER_TEXELS) as f32);
                vec4(s, t, 1.0, 1.0)
            }
        };
        gif.vertex(&[cast(coordinates), color, position]);
    }
}

/// The GS takes -log2 Q as the level of detail. Returns the factor that makes that OpenGL's, the
/// logarithm of the texels in a pixel, at a triangle's centre.
#[inline(always)]
fn level_scale(sampler: &Sampler, [a, b, c]: [&Vertex; 3]) -> f32 {
    let (first, second, third) = (stq(a, sampler.unit), stq(b, sampler.unit), stq(c, sampler.unit));
    let (ab, ac) = (second - first, third - first);
    let (to_b, to_c) = (b.window - a.window, c.window - a.window);
    let area = vec2(to_b.x, to_b.y).perp_dot(vec2(to_c.x, to_c.y));
    // Lanes: S and T along X, then along Y. Each is still to be divided by the area.
    let (by_b, by_c) = (to_b.yyxx(), to_c.yyxx());
    let (st, q) = (ab.xyxy() * by_c - ac.xyxy() * by_b, ab.wwww() * by_c - ac.wwww() * by_b);
    let sum = first + second + third;
    let size = vec4(sampler.size.x, sampler.size.y, sampler.size.x, sampler.size.y);
    let slopes = (st - sum.xyxy() / sum.wwww() * q) * size;
    let squares = slopes * slopes;
    let steepest = (squares.x + squares.y).max(squares.z + squares.w).sqrt();
    // Texels a pixel are 16 * steepest / (area * Q); so Q cancels, except in the limits.
    let q = sum.w.abs() / 3.0;
    (area.abs() / (16.0 * steepest)).min(1024.0 / q).max(1.0 / (1024.0 * q))
}
