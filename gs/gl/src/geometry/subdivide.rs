//! Splits triangles that the GS would interpolate badly.
//!
//! The GS has no perspective for colour and fog, takes the level of detail from Q alone, and keeps
//! 15 bits of S, T and Q. All of that is accurate over a short enough edge. Whether and where an
//! edge is split depends on its two ends alone, so neighbours agree and no cracks open.

use glam::{Vec2, Vec4Swizzles};

use super::transform::Projection;
use super::vertex::Vertex;
use crate::state::UNITS;

/// No shorter edge is split; in sixteenths of a pixel.
const SHORTEST: f32 = 16.0 * 16.0;
/// The ratio of W along an edge. Colour is then within 2.4% of the edge's change in it.
const W_RATIO: f32 = 1.1;
const FOG_ERROR: f32 = 1.0 / 128.0;
/// Bounds the work where splitting does not converge, as when Q changes sign.
pub const MAX_DEPTH: u32 = 24;

/// For each texture unit in use, the most that S and T may change along an edge.
pub type Spans = [Option<Vec2>; UNITS];

/// Whether a triangle is too small for any edge to be split.
#[inline(always)]
pub fn is_small([a, b, c]: [&Vertex; 3]) -> bool {
    let size = a.window.max(b.window).max(c.window) - a.window.min(b.window).min(c.window);
    size.x.max(size.y) <= SHORTEST
}

/// The longest edge that needs splitting, by the corner that it starts at, and the new vertex.
pub fn split(
    projection: &Projection,
    spans: &Spans,
    corners: [&Vertex; 3],
) -> Option<(usize, Vertex)> {
    let mut longest = (SHORTEST, None);
    for start in 0..3 {
        let (a, b) = (corners[start], corners[(start + 1) % 3]);
        let length = (a.window - b.window).xy().abs().max_element();
        if length > longest.0 && is_coarse(projection, spans, a, b) {
            longest = (length, Some((start, a, b)));
        }
    }
    let (start, a, b) = longest.1?;
    let (a, b) = if a.position.to_array() < b.position.to_array() { (a, b) } else { (b, a) };
    // At the geometric mean of W, both halves have the same ratio.
    let t = 1.0 / (1.0 + (b.position.w / a.position.w).sqrt());
    Some((start, projection.between(a, b, t)))
}

#[inline]
fn is_coarse(projection: &Projection, spans: &Spans, a: &Vertex, b: &Vertex) -> bool {
    let (near, far) = (a.position.w.min(b.position.w), a.position.w.max(b.position.w));
    let wide = |(unit, span): (usize, &Option<Vec2>)| {
        let point = |vertex: &Vertex| vertex.coordinates[unit].xy() / vertex.coordinates[unit].w;
        span.is_some_and(|span| (point(a) - point(b)).abs().cmpgt(span).any())
    };
    far > near * W_RATIO
        || spans.iter().enumerate().any(wide)
        || projection.fog.is_some_and(|fog| {
            let (low, high) = (a.distance.min(b.distance), a.distance.max(b.distance));
            let [first, last] = [low, high].map(|distance| fog.factor(distance));
            [0.25, 0.5, 0.75].into_iter().any(|t| {
                let straight = first + (last - first) * t;
                (fog.factor(low + (high - low) * t) - straight).abs() > FOG_ERROR
            })
        })
}
