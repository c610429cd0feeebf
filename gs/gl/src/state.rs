//! The state that commands set, with OpenGL's first values.

use glam::{Vec2, Vec4};

use crate::command::*;
use crate::geometry::lighting::Lighting;
use crate::geometry::matrix::Matrices;
use crate::render::fragment::Fragment;
use crate::render::window::{Area, HEIGHT, WIDTH};

pub const UNITS: usize = Unit::ALL.len();

/// The capabilities that are on, but for `Texture2D`, which each unit has.
#[derive(Clone, Copy, Default)]
pub struct Enabled(u32);

impl Enabled {
    pub fn has(self, capability: Capability) -> bool {
        self.0 >> capability as u32 & 1 != 0
    }

    /// The numbers of the lights that are on, which are the first eight capabilities.
    #[inline(always)]
    pub fn lights(self) -> impl Iterator<Item = usize> {
        let rest =
            std::iter::successors(Some(self.0 as u8), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
    }

    pub fn set(&mut self, capability: Capability, on: bool) {
        self.0 = self.0 & !(1 << capability as u32) | u32::from(on) << capability as u32;
    }
}

#[derive(Clone, Copy)]
pub struct TextureUnit {
    pub enabled: bool,
    pub name: u32,
    pub function: TexEnv,
    pub color: Vec4,
}

#[derive(Clone, Copy)]
pub struct Fog {
    pub mode: FogMode,
    pub density: f32,
    pub start: f32,
    pub end: f32,
    pub color: Vec4,
}

impl Fog {
    /// How much of a fragment's own colour is left at a distance from the eye.
    #[inline]
    pub fn factor(&self, distance: f32) -> f32 {
        let distance = distance.abs();
        let factor = match self.mode {
            FogMode::Linear => (self.end - distance) / (self.end - self.start),
            FogMode::Exp => (-self.density * distance).exp(),
            FogMode::Exp2 => (-(self.density * distance).powi(2)).exp(),
        };
        if factor > 0.0 { factor.min(1.0) } else { 0.0 }
    }
}

pub struct State {
    pub enabled: Enabled,
    pub matrices: Matrices,
    pub lighting: Lighting,
    pub viewport: Area,
    pub depth_range: [f32; 2],
    pub shade_model: ShadeModel,
    pub cull_face: Face,
    pub front_face: Winding,
    pub polygon_modes: [PolygonMode; 2],
    pub point_size: f32,
    pub line_width: f32,
    pub active_unit: usize,
    pub units: [TextureUnit; UNITS],
    pub fog: Fog,
    pub fragment: Fragment,
    pub clear_color: Vec4,
    pub clear_depth: f32,
    pub clear_accum: Vec4,
    /// The window position and depth, and the distance for fog; `None` if it was clipped.
    pub raster_position: Option<Vec4>,
    pub pixel_zoom: Vec2,
    /// The four scales, then the four biases.
    pub pixel_transfer: [f32; 8],
}

impl Default for State {
    fn default() -> Self {
        let unit =
            TextureUnit { enabled: false, name: 0, function: TexEnv::Modulate, color: Vec4::ZERO };
        Self {
            enabled: Enabled::default(),
            matrices: Matrices::default(),
            lighting: Lighting::default(),
            viewport: Area { x: 0, y: 0, width: WIDTH, height: HEIGHT },
            depth_range: [0.0, 1.0],
            shade_model: ShadeModel::Smooth,
            cull_face: Face::Back,
            front_face: Winding::Ccw,
            polygon_modes: [PolygonMode::Fill; 2],
            point_size: 1.0,
            line_width: 1.0,
            active_unit: 0,
            units: [unit; UNITS],
            fog: Fog { mode: FogMode::Exp, density: 1.0, start: 0.0, end: 1.0, color: Vec4::ZERO },
            fragment: Fragment::default(),
            clear_color: Vec4::ZERO,
            clear_depth: 1.0,
            clear_accum: Vec4::ZERO,
            raster_position: Some(Vec4::ZERO),
            pixel_zoom: Vec2::ONE,
            pixel_transfer: [1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0],
        }
    }
}

impl State {
    pub fn fog(&self) -> Option<Fog> {
        self.enabled.has(Capability::Fog).then_some(self.fog)
    }

    pub fn unit(&mut self) -> &mut TextureUnit {
        &mut self.units[self.active_unit]
    }
}

/// A colour limited to 0 to 1. NaN becomes 0.
#[inline(always)]
pub fn saturate(color: Vec4) -> Vec4 {
    Vec4::select(color.cmpgt(Vec4::ZERO), color.min(Vec4::ONE), Vec4::ZERO)
}
