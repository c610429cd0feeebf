//! Phong's model at vertices, four vertices at a time.

use std::ops::{Add, Mul, Sub};

use bytemuck::cast;
use glam::{Mat4, Vec3, Vec4, vec4};
use wide::f32x4;

use super::vertex::Vertex;
use crate::command::{Capability, ColorControl, Face, LightScalar, LightVector, MaterialColor};
use crate::error::ErrorCode::InvalidValue;
use crate::error::Result;
use crate::state::{Enabled, saturate};

/// A light, in eye coordinates.
#[derive(Clone, Copy)]
pub struct Source {
    ambient: Vec3,
    diffuse: Vec3,
    specular: Vec3,
    /// A unit vector with W 0, or a point with W 1.
    position: Vec4,
    spot_direction: Vec3,
    spot_exponent: f32,
    /// The cosine of the cut-off angle.
    spot_cutoff: Option<f32>,
    attenuation: [f32; 3],
}

impl Source {
    pub fn set_vector(&mut self, which: LightVector, value: Vec4, model_view: &Mat4) {
        match which {
            LightVector::Ambient => self.ambient = value.truncate(),
            LightVector::Diffuse => self.diffuse = value.truncate(),
            LightVector::Specular => self.specular = value.truncate(),
            LightVector::Position => {
                let eye = *model_view * value;
                self.position = if eye.w == 0.0 { eye.normalize_or_zero() } else { eye / eye.w };
            }
            LightVector::SpotDirection => {
                let eye = *model_view * value.with_w(0.0);
                self.spot_direction = eye.truncate().normalize_or_zero();
            }
        }
    }

    pub fn set_scalar(&mut self, which: LightScalar, value: f32) -> Result {
        InvalidValue.unless(value >= 0.0, "a light's parameter cannot be negative")?;
        match which {
            LightScalar::SpotExponent => self.spot_exponent = exponent(value)?,
            LightScalar::SpotCutoff => {
                InvalidValue
                    .unless(value <= 90.0 || value == 180.0, "a cut-off is 0 to 90, or 180")?;
                self.spot_cutoff = (value <= 90.0).then(|| value.to_radians().cos());
            }
            LightScalar::ConstantAttenuation => self.attenuation[0] = value,
            LightScalar::LinearAttenuation => self.attenuation[1] = value,
            LightScalar::QuadraticAttenuation => self.attenuation[2] = value,
        }
        Ok(())
    }

    /// The direction to the light from each point, and the share of it that arrives.
    #[inline(always)]
    fn reach(&self, points: Lanes) -> (Lanes, f32x4) {
        let mut direction = Lanes::splat(self.position.truncate());
        let mut share = f32x4::ONE;
        if self.position.w != 0.0 {
            let offset = direction - points;
            let square = offset.dot(offset);
            let distance = square.sqrt();
            let [constant, linear, quadratic] = self.attenuation;
            direction = offset * (1.0 / distance);
            share = 1.0 / (constant + linear * distance + quadratic * square);
        }
        if let Some(cutoff) = self.spot_cutoff {
            let cosine = -direction.dot(Lanes::splat(self.spot_direction));
            share *= power(cosine, self.spot_exponent, cosine.simd_ge(f32x4::splat(cutoff)));
        }
        (direction, share)
    }
}

fn exponent(value: f32) -> Result<f32> {
    InvalidValue.unless((0.0..=128.0).contains(&value), "an exponent is 0 to 128").map(|()| value)
}

#[derive(Clone, Copy)]
struct Material {
    ambient: Vec4,
    diffuse: Vec4,
    specular: Vec4,
    emission: Vec4,
    shininess: f32,
}

impl Material {
    #[inline(always)]
    fn set(&mut self, which: MaterialColor, color: Vec4) {
        match which {
            MaterialColor::Ambient => self.ambient = color,
            MaterialColor::Diffuse => self.diffuse = color,
            MaterialColor::Specular => self.specular = color,
            MaterialColor::Emission => self.emission = color,
            MaterialColor::AmbientAndDiffuse => (self.ambient, self.diffuse) = (color, color),
        }
    }
}

pub struct Lighting {
    pub sources: [Source; 8],
    materials: [Material; 2],
    pub ambient: Vec3,
    pub local_viewer: bool,
    pub two_side: bool,
    pub color_control: ColorControl,
    /// What follows the current colour while `ColorMaterial` is on.
    pub tracked: (Face, MaterialColor),
}

impl Default for Lighting {
    fn default() -> Self {
        let source = |index| Source {
            ambient: Vec3::ZERO,
            diffuse: Vec3::splat(f32::from(index == 0)),
            specular: Vec3::splat(f32::from(index == 0)),
            position: Vec4::Z,
            spot_direction: Vec3::NEG_Z,
            spot_exponent: 0.0,
            spot_cutoff: None,
            attenuation: [1.0, 0.0, 0.0],
        };
        let [ambient, diffuse, black] = [0.2, 0.8, 0.0].map(|grey| vec4(grey, grey, grey, 1.0));
        Self {
            sources: std::array::from_fn(source),
            materials: [Material {
                ambient,
                diffuse,
                specular: black,
                emission: black,
                shininess: 0.0,
            }; 2],
            ambient: Vec3::splat(0.2),
            local_viewer: false,
            two_side: false,
            color_control: ColorControl::SingleColor,
            tracked: (Face::FrontAndBack, MaterialColor::AmbientAndDiffuse),
        }
    }
}

impl Lighting {
    pub fn set_material(&mut self, face: Face, which: MaterialColor, color: Vec4) {
        self.materials[face.sides()].iter_mut().for_each(|material| material.set(which, color));
    }

    pub fn set_shininess(&mut self, face: Face, value: f32) -> Result {
        let value = exponent(value)?;
        self.materials[face.sides()].iter_mut().for_each(|material| material.shininess = value);
        Ok(())
    }

    /// Replaces the colours of vertices whose positions and normals are in eye coordinates.
    pub fn light(&self, enabled: Enabled, vertices: &mut [Vertex]) {
        for group in vertices.chunks_mut(4) {
            let member = |lane: usize| &group[lane.min(group.len() - 1)];
            let [x, y, z, w] = transpose([0, 1, 2, 3].map(|lane| member(lane).position));
            let points = Lanes([x, y, z]) * (1.0 / w);
            let [x, y, z, _] = transpose([0, 1, 2, 3].map(|lane| member(lane).normal));
            let mut normals = Lanes([x, y, z]);
            if enabled.has(Capability::Normalize) {
                normals = normals.normalize();
            }
            // The front goes last, since it overwrites the colour that a material may follow.
            if self.two_side {
                self.light_side(1, enabled, points, normals * -f32x4::ONE, group);
            }
            self.light_side(0, enabled, points, normals, group);
        }
    }

    #[inline(always)]
    fn light_side(
        &self,
        side: usize,
        enabled: Enabled,
        points: Lanes,
        normals: Lanes,
        group: &mut [Vertex],
    ) {
        let mut material = self.materials[side];
        let tracked =
            enabled.has(Capability::ColorMaterial) && self.tracked.0.sides().contains(&side);
        let shiny = material.specular.truncate() != Vec3::ZERO
            || tracked && self.tracked.1 == MaterialColor::Specular;
        let away = if self.local_viewer { points.normalize() } else { Lanes::splat(Vec3::NEG_Z) };

        let mut ambient = Lanes::splat(self.ambient);
        let [mut diffuse, mut specular] = [Lanes::splat(Vec3::ZERO); 2];
        for source in enabled.lights().map(|light| &self.sources[light]) {
            let (direction, share) = source.reach(points);
            let cosine = normals.dot(direction);
            let facing = cosine.simd_gt(f32x4::ZERO);
            ambient = ambient + Lanes::splat(source.ambient) * share;
            diffuse = diffuse + Lanes::splat(source.diffuse) * (facing & (share * cosine));
            if shiny && source.specular != Vec3::ZERO && facing.any() {
                let glint =
                    power(normals.dot((direction - away).normalize()), material.shininess, facing);
                specular = specular + Lanes::splat(source.specular) * (facing & (share * glint));
            }
        }

        let (ambient, diffuse, specular) = (ambient.split(), diffuse.split(), specular.split());
        for (lane, vertex) in group.iter_mut().enumerate().take(4) {
            if tracked {
                material.set(self.tracked.1, vertex.colors[0][0]);
            }
            let matte = material.emission
                + material.ambient * ambient[lane]
                + material.diffuse * diffuse[lane];
            let matte = Vec4::select(Vec4::W.cmpeq(Vec4::ZERO), matte, material.diffuse);
            let gloss = material.specular * specular[lane];
            vertex.colors[side] = match self.color_control {
                ColorControl::SingleColor => [saturate(matte + gloss), Vec4::ZERO],
                ColorControl::SeparateSpecular => [saturate(matte), saturate(gloss)],
            };
        }
    }
}

/// A cosine to a power in the lanes of `wanted`, and 0 in the others. Below 0 it counts as 0.
#[inline(always)]
fn power(cosine: f32x4, exponent: f32, wanted: f32x4) -> f32x4 {
    // The result is at most exp(-exponent * (1 - cosine)), which is mostly too little to see.
    let wanted = wanted & ((1.0 - cosine) * exponent).simd_lt(f32x4::splat(9.0));
    if exponent == 0.0 || wanted.none() {
        return wanted & f32x4::ONE;
    }
    // The floors keep denormals out.
    let logarithm = cosine.fast_max(f32x4::splat(1e-30)).ln() * exponent;
    wanted & logarithm.fast_max(f32x4::splat(-30.0)).exp()
}

#[inline(always)]
fn transpose(rows: [Vec4; 4]) -> [f32x4; 4] {
    f32x4::transpose(cast(rows))
}

/// Four vectors, a component to a register.
#[derive(Clone, Copy)]
struct Lanes([f32x4; 3]);

impl Lanes {
    #[inline(always)]
    fn splat(vector: Vec3) -> Self {
        Self([f32x4::splat(vector.x), f32x4::splat(vector.y), f32x4::splat(vector.z)])
    }

    #[inline(always)]
    fn dot(self, Self([x, y, z]): Self) -> f32x4 {
        self.0[0] * x + self.0[1] * y + self.0[2] * z
    }

    #[inline(always)]
    fn normalize(self) -> Self {
        self * (1.0 / self.dot(self).fast_max(f32x4::splat(f32::MIN_POSITIVE)).sqrt())
    }

    /// The four vectors, with W 0.
    #[inline(always)]
    fn split(self) -> [Vec4; 4] {
        cast(f32x4::transpose([self.0[0], self.0[1], self.0[2], f32x4::ZERO]))
    }
}

impl Add for Lanes {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl Sub for Lanes {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl Mul<f32x4> for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32x4) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}
