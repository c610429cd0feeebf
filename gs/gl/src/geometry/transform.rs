//! Object coordinates to clip coordinates, and those to the GS's.

use glam::{Mat3A, Mat4, Vec2, Vec3A, Vec4, vec2, vec4};

use super::clip::Volume;
use super::vertex::Vertex;
use crate::command::Capability;
use crate::render::window::{self, MAX_Z};
use crate::state::{Fog, State, saturate};

/// Transforms and lights vertices as they were given.
pub fn shade(state: &State, projection: &Projection, vertices: &mut [Vertex]) {
    let matrices = &state.matrices;
    let model_view = matrices.model_view.top;
    if state.enabled.has(Capability::Lighting) {
        let normals = Mat3A::from_mat4(model_view);
        let normals = if normals.determinant() == 0.0 { normals } else { normals.inverse() };
        let normals = normals.transpose();
        for vertex in &mut *vertices {
            vertex.position = model_view * vertex.position;
            vertex.normal = (normals * Vec3A::from_vec4(vertex.normal)).extend(0.0);
        }
        state.lighting.light(state.enabled, vertices);
    } else {
        for vertex in &mut *vertices {
            vertex.position = model_view * vertex.position;
            vertex.colors = [vertex.colors[0].map(saturate); 2];
        }
    }
    for (index, (unit, stack)) in state.units.iter().zip(&matrices.texture).enumerate() {
        if unit.enabled && stack.top != Mat4::IDENTITY {
            for vertex in &mut *vertices {
                vertex.coordinates[index] = stack.top * vertex.coordinates[index];
            }
        }
    }
    for vertex in vertices {
        vertex.distance = vertex.position.z;
        vertex.position = matrices.projection.top * vertex.position;
        projection.place(vertex);
    }
}

/// The viewport transformation, with fog.
pub struct Projection {
    pub volume: Volume,
    pub fog: Option<Fog>,
    /// A pixel's size in normalised device coordinates.
    pub pixel: Vec2,
    scale: Vec4,
    offset: Vec4,
}

impl Projection {
    pub fn new(state: &State) -> Self {
        let area = state.viewport;
        let half = vec2(area.width as f32, area.height as f32) / 2.0;
        let centre = window::to_gs(vec2(area.x as f32, area.y as f32) + half);
        let [near, far] = state.depth_range.map(|depth| state.fragment.z(depth) * 16.0);
        let scale = vec4(half.x * 16.0, -half.y * 16.0, (far - near) / 2.0, 0.0);
        let offset = vec4(centre.x, centre.y, (far + near) / 2.0, 0.0);
        let volume = Volume::new(scale, offset);
        Self { volume, fog: state.fog(), pixel: half.recip(), scale, offset }
    }

    /// Gives a vertex in clip coordinates its code and its place in the window.
    #[inline(always)]
    pub fn place(&self, vertex: &mut Vertex) {
        const LARGEST: Vec4 = vec4(65535.0, 65535.0, MAX_Z as f32 * 16.0, 255.0 * 16.0);
        vertex.code = self.volume.code(vertex.position);
        let mut window = vertex.position / vertex.position.w * self.scale + self.offset;
        if let Some(fog) = &self.fog {
            // The GS weighs the fragment by F / 256, and drops the four bits below F.
            window += Vec4::W * (fog.factor(vertex.distance) * 4096.0 + 8.0);
        }
        vertex.window = window.max(Vec4::ZERO).min(LARGEST);
    }

    /// The vertex at `t` of the way from `a` to `b`.
    pub fn between(&self, a: &Vertex, b: &Vertex, t: f32) -> Vertex {
        let mut vertex = a.lerp(b, t);
        self.place(&mut vertex);
        vertex
    }
}

/// The window position and depth of a point, and its eye Z; `None` if it is clipped.
pub fn raster_position(state: &State, point: Vec4) -> Option<Vec4> {
    let eye = state.matrices.model_view.top * point;
    let clip = state.matrices.projection.top * eye;
    let unit = (clip / clip.w + 1.0) / 2.0;
    let (area, [near, far]) = (state.viewport, state.depth_range);
    let low = vec4(area.x as f32, area.y as f32, near, eye.z);
    let size = vec4(area.width as f32, area.height as f32, far - near, 0.0);
    (clip.w > 0.0 && unit == saturate(unit)).then(|| low + size * unit)
}
