//! The calls that only set state.

use glam::{Mat4, vec2, vec3, vec4};

use super::Server;
use crate::command::{Call, Capability};
use crate::error::ErrorCode::InvalidValue;
use crate::error::Result;
use crate::geometry::{matrix, transform};
use crate::render::window::Area;
use crate::state::saturate;

const MAX_VIEWPORT: u32 = 16384;

impl Server {
    /// The calls that leave the GS's registers as they are; `None` for any other.
    pub(super) fn set_vertex_state(&mut self, call: Call) -> Option<Result> {
        let state = &mut self.state;
        let (model_view, lighting) = (state.matrices.model_view.top, &mut state.lighting);
        let stack = state.matrices.current(state.active_unit);
        let mut multiply = |matrix: Result<Mat4>| Some(matrix.map(|matrix| stack.top *= matrix));
        match call {
            Call::Translate(x, y, z) => return multiply(Ok(Mat4::from_translation(vec3(x, y, z)))),
            Call::Scale(x, y, z) => return multiply(Ok(Mat4::from_scale(vec3(x, y, z)))),
            Call::Rotate(angle, x, y, z) => {
                return multiply(Ok(matrix::rotation(angle, vec3(x, y, z))));
            }
            Call::Shear(axis, a, b) => return multiply(Ok(matrix::shear(axis, a, b))),
            Call::MultMatrix() => return multiply(Ok(Mat4::from_cols_array(&self.operands))),
            Call::Frustum() => return multiply(matrix::frustum(&self.operands)),
            Call::Ortho() => return multiply(matrix::ortho(&self.operands)),
            Call::LookAt() => return multiply(matrix::look_at(&self.operands)),
            Call::Perspective(fovy, aspect, near, far) => {
                return multiply(matrix::perspective(fovy, aspect, near, far));
            }
            Call::LoadIdentity() => stack.top = Mat4::IDENTITY,
            Call::LoadMatrix() => stack.top = Mat4::from_cols_array(&self.operands),
            Call::PushMatrix() => return Some(stack.push()),
            Call::PopMatrix() => return Some(stack.pop()),
            Call::MatrixMode(mode) => state.matrices.mode = mode,
            Call::ActiveTexture(unit) => state.active_unit = unit as usize,

            Call::Light(light, which, x, y, z, w) => {
                lighting.sources[light as usize].set_vector(which, vec4(x, y, z, w), &model_view);
            }
            Call::LightScalar(light, which, value) => {
                return Some(lighting.sources[light as usize].set_scalar(which, value));
            }
            Call::Material(face, which, r, g, b, a) => {
                lighting.set_material(face, which, vec4(r, g, b, a));
            }
            Call::Shininess(face, value) => return Some(lighting.set_shininess(face, value)),
            Call::SceneAmbient(r, g, b, _) => lighting.ambient = vec3(r, g, b),
            Call::LocalViewer(on) => lighting.local_viewer = on,
            Call::ColorMaterial(face, which) => {
                self.keep_tracked_color();
                self.state.lighting.tracked = (face, which);
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    /// A material keeps the last colour that it followed.
    fn keep_tracked_color(&mut self) {
        if self.state.enabled.has(Capability::ColorMaterial) {
            let (face, which) = self.state.lighting.tracked;
            self.state.lighting.set_material(face, which, self.current.colors[0][0]);
        }
    }

    fn enable(&mut self, capability: Capability, on: bool) {
        match capability {
            Capability::Texture2D => return self.state.unit().enabled = on,
            Capability::ColorMaterial => self.keep_tracked_color(),
            _ => {}
        }
        self.state.enabled.set(capability, on);
    }

    pub(super) fn set_raster_state(&mut self, call: Call) -> Result {
        let state = &mut self.state;
        let positive =
            |size: f32| InvalidValue.unless(size > 0.0, "a size must be positive").map(|()| size);
        match call {
            Call::Enable(capability) => self.enable(capability, true),
            Call::Disable(capability) => self.enable(capability, false),
            Call::ClearColor(r, g, b, a) => state.clear_color = vec4(r, g, b, a),
            Call::ClearDepth(depth) => state.clear_depth = depth,
            Call::ClearAccum(r, g, b, a) => state.clear_accum = vec4(r, g, b, a),

            Call::ShadeModel(model) => state.shade_model = model,
            Call::TwoSide(on) => state.lighting.two_side = on,
            Call::ColorControl(control) => state.lighting.color_control = control,
            Call::Viewport(x, y, width, height) => {
                let [width, height] = [width, height].map(|side| side.min(MAX_VIEWPORT));
                state.viewport = Area { x, y, width, height };
            }
            Call::DepthRange(near, far) => {
                state.depth_range = [near, far].map(|d| d.clamp(0.0, 1.0))
            }
            Call::CullFace(face) => state.cull_face = face,
            Call::FrontFace(winding) => state.front_face = winding,
            Call::PolygonMode(face, mode) => state.polygon_modes[face.sides()].fill(mode),
            Call::PointSize(size) => state.point_size = positive(size)?,
            Call::LineWidth(width) => state.line_width = positive(width)?,

            Call::TexEnv(function) => state.unit().function = function,
            Call::TexEnvColor(r, g, b, a) => state.unit().color = saturate(vec4(r, g, b, a)),

            Call::DepthMask(write) => state.fragment.depth_mask = write,
            Call::ColorMask(r, g, b, _) => {
                let bytes = [r, g, b, true].map(|write| if write { 0 } else { 0xFF });
                state.fragment.color_mask = u32::from_le_bytes(bytes);
            }
            Call::AlphaFunc(compare, reference) => state.fragment.alpha_func = (compare, reference),
            Call::BlendFunc(source, destination) => {
                state.fragment.set_factors([source, destination])?
            }
            Call::BlendEquation(equation) => state.fragment.equation = equation,
            Call::BlendColor(.., alpha) => state.fragment.constant_alpha = alpha,
            Call::Scissor(x, y, width, height) => {
                state.fragment.scissor = Area { x, y, width, height }
            }
            Call::FogMode(mode) => state.fog.mode = mode,
            Call::FogDensity(density) => {
                InvalidValue.unless(density >= 0.0, "fog's density cannot be negative")?;
                state.fog.density = density;
            }
            Call::FogStart(distance) => state.fog.start = distance,
            Call::FogEnd(distance) => state.fog.end = distance,
            Call::FogColor(r, g, b, a) => state.fog.color = vec4(r, g, b, a),

            Call::RasterPos(x, y, z, w) => {
                state.raster_position = transform::raster_position(state, vec4(x, y, z, w));
            }
            Call::WindowPos(x, y, z) => {
                let [near, far] = state.depth_range;
                state.raster_position =
                    Some(vec4(x, y, near + (far - near) * z.clamp(0.0, 1.0), 0.0));
            }
            Call::PixelZoom(x, y) => state.pixel_zoom = vec2(x, y),
            Call::PixelTransfer(term, value) => state.pixel_transfer[term as usize] = value,
            _ => debug_assert!(false, "{call:?} has no handler"),
        }
        Ok(())
    }
}
