//! A vertex, which each stage rewrites in place.

use glam::Vec4;

use crate::state::UNITS;

#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    /// In object coordinates, then eye, then clip.
    pub position: Vec4,
    pub normal: Vec4,
    /// The primary and the secondary colour, of the front and of the back.
    pub colors: [[Vec4; 2]; 2],
    pub coordinates: [Vec4; UNITS],
    /// X, Y, Z and F, each scaled to its place in a PACKED XYZF2.
    pub window: Vec4,
    /// Eye Z, for fog.
    pub distance: f32,
    /// The planes that the vertex lies beyond; see `clip`.
    pub code: u16,
    /// Whether the edge that starts here is on a polygon's boundary.
    pub boundary: bool,
    /// Tells a strip that it has this vertex already. Vertices made on the way have 0.
    pub serial: u64,
}

impl Default for Vertex {
    fn default() -> Self {
        Self {
            position: Vec4::W,
            normal: Vec4::Z,
            colors: [[Vec4::ONE, Vec4::ZERO]; 2],
            coordinates: [Vec4::W; UNITS],
            window: Vec4::ZERO,
            distance: 0.0,
            code: 0,
            boundary: true,
            serial: 0,
        }
    }
}

impl Vertex {
    /// The vertex at `t` of the way to `other` in clip coordinates, still to be projected.
    pub fn lerp(&self, other: &Self, t: f32) -> Self {
        let mix = |a: Vec4, b: Vec4| a + (b - a) * t;
        let side = |side: usize| [0, 1].map(|i| mix(self.colors[side][i], other.colors[side][i]));
        Self {
            position: mix(self.position, other.position),
            colors: [side(0), side(1)],
            coordinates: std::array::from_fn(|i| mix(self.coordinates[i], other.coordinates[i])),
            distance: self.distance + (other.distance - self.distance) * t,
            serial: 0,
            ..*self
        }
    }

    /// The vertex with the colours of another, for flat shading.
    pub fn colored_as(&self, provoking: &Self) -> Self {
        Self { colors: provoking.colors, serial: 0, ..*self }
    }
}
