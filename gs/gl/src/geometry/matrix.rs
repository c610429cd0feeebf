//! The matrix stacks.

use glam::{Mat4, Vec3, Vec4, vec3, vec4};

use crate::command::{Axis, MatrixMode};
use crate::error::ErrorCode::{InvalidValue, StackOverflow, StackUnderflow};
use crate::error::Result;
use crate::state::UNITS;

/// Matrices in each stack, the current one included.
const STACK_DEPTH: usize = 32;

#[derive(Default)]
pub struct Stack {
    pub top: Mat4,
    saved: Vec<Mat4>,
}

impl Stack {
    pub fn push(&mut self) -> Result {
        StackOverflow.unless(self.saved.len() + 1 < STACK_DEPTH, "a stack holds 32 matrices")?;
        self.saved.push(self.top);
        Ok(())
    }

    pub fn pop(&mut self) -> Result {
        self.top = self.saved.pop().ok_or(StackUnderflow.because("no matrix was pushed"))?;
        Ok(())
    }
}

pub struct Matrices {
    pub mode: MatrixMode,
    pub model_view: Stack,
    pub projection: Stack,
    pub texture: [Stack; UNITS],
}

impl Default for Matrices {
    fn default() -> Self {
        let (model_view, projection, texture) = Default::default();
        Self { mode: MatrixMode::ModelView, model_view, projection, texture }
    }
}

impl Matrices {
    pub fn current(&mut self, unit: usize) -> &mut Stack {
        match self.mode {
            MatrixMode::ModelView => &mut self.model_view,
            MatrixMode::Projection => &mut self.projection,
            MatrixMode::Texture => &mut self.texture[unit],
        }
    }
}

pub fn rotation(degrees: f32, axis: Vec3) -> Mat4 {
    let about = |axis| Mat4::from_axis_angle(axis, degrees.to_radians());
    axis.try_normalize().map_or(Mat4::IDENTITY, about)
}

pub fn shear(axis: Axis, first: f32, second: f32) -> Mat4 {
    let mut rows = Mat4::IDENTITY;
    *rows.col_mut(axis as usize) = match axis {
        Axis::X => vec4(1.0, first, second, 0.0),
        Axis::Y => vec4(first, 1.0, second, 0.0),
        Axis::Z => vec4(first, second, 1.0, 0.0),
    };
    rows.transpose()
}

pub fn ortho(&[left, right, bottom, top, near, far, ..]: &[f32; 16]) -> Result<Mat4> {
    let (low, high) = (vec3(left, bottom, -near), vec3(right, top, -far));
    let size = high - low;
    InvalidValue.unless(size.cmpne(Vec3::ZERO).all(), "opposite planes must differ")?;
    Ok(Mat4::from_translation(-(high + low) / size) * Mat4::from_scale(2.0 / size))
}

pub fn frustum(planes: &[f32; 16]) -> Result<Mat4> {
    let [.., near, far] = *planes.first_chunk::<6>().unwrap_or(&[0.0; 6]);
    InvalidValue.unless(near > 0.0 && far > 0.0, "the near and far distances must be positive")?;
    // Squeezes the frustum into the box that has the same near face.
    let z = vec4(0.0, 0.0, near + far, -1.0);
    let squeeze = Mat4::from_cols(Vec4::X * near, Vec4::Y * near, z, Vec4::Z * near * far);
    Ok(ortho(planes)? * squeeze)
}

pub fn perspective(fovy: f32, aspect: f32, near: f32, far: f32) -> Result<Mat4> {
    let top = near * (fovy.to_radians() / 2.0).tan();
    let mut planes = [0.0; 16];
    planes[..6].copy_from_slice(&[-top * aspect, top * aspect, -top, top, near, far]);
    frustum(&planes)
}

pub fn look_at(operands: &[f32; 16]) -> Result<Mat4> {
    let [eye, centre, up] = [0, 3, 6].map(|start| Vec3::from_slice(&operands[start..]));
    let back = (eye - centre).normalize_or_zero();
    let right = up.cross(back).try_normalize();
    let right =
        right.ok_or(InvalidValue.because("the line of sight is empty or parallel to up"))?;
    let [x, y, z] = [right, back.cross(right), back].map(|axis| axis.extend(-axis.dot(eye)));
    Ok(Mat4::from_cols(x, y, z, Vec4::W).transpose())
}
