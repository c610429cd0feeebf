//! The tour's textures, computed from formulas.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4, vec2};

use super::shapes::rgb;
use crate::command::{Filter, Format, Gl, Wrap};
use crate::render::window::bytes;

pub const MOSAIC: u32 = 1;
pub const MARBLE: u32 = 2;
pub const ROSETTE: u32 = 3;
pub const GLOW: u32 = 4;

pub fn define(gl: &mut impl Gl) {
    texture(gl, MOSAIC, Format::Rgb, 256, |at| mosaic(at).extend(1.0));
    texture(gl, MARBLE, Format::Rgb, 128, |at| marble(at).extend(1.0));
    texture(gl, ROSETTE, Format::Rgba, 128, rosette);
    texture(gl, GLOW, Format::Alpha, 64, |at| {
        Vec4::splat((1.0 - (at - 0.5).length() * 2.05).max(0.0).powi(2))
    });
    gl.wrap_s(Wrap::ClampToEdge);
    gl.wrap_t(Wrap::ClampToEdge);
}

fn texture(gl: &mut impl Gl, name: u32, format: Format, size: u32, paint: impl Fn(Vec2) -> Vec4) {
    let at = |index| (vec2((index % size) as f32, (index / size) as f32) + 0.5) / size as f32;
    gl.bind_texture(name);
    gl.tex_image(0, format, size, size);
    gl.image(&(0..size * size).map(|index| bytes(paint(at(index)))).collect::<Vec<_>>());
    gl.generate_mipmap();
    gl.min_filter(Filter::LinearMipmapLinear);
}

/// A number from 0 to 1 that looks random.
pub fn hash(x: u32, y: u32) -> f32 {
    let mixed =
        (x.wrapping_mul(0x9E37_79B1) ^ y.wrapping_mul(0x85EB_CA77)).wrapping_add(0x1656_67B1);
    ((mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D) >> 16) as f32 / 65535.0
}

/// 0 below `from`, 1 above `to`, and smooth between.
pub fn step(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// Smooth noise from 0 to 1 that tiles the unit square.
pub fn noise(at: Vec2) -> f32 {
    let octave = |cells: u32| {
        let at = at * cells as f32;
        let corner = |x, y| hash((at.x as u32 + x) % cells, (at.y as u32 + y) % cells + cells);
        let [u, v] = at.fract().to_array().map(|t| step(0.0, 1.0, t));
        let row = |y| corner(0, y) * (1.0 - u) + corner(1, y) * u;
        (row(0) * (1.0 - v) + row(1) * v) * 2.0 / cells as f32
    };
    [4, 8, 16, 32].map(octave).iter().sum::<f32>() / 0.9375
}

/// Sixteen by sixteen tiles in nested diamonds.
fn mosaic(at: Vec2) -> Vec3 {
    const RINGS: [u32; 8] =
        [0xE9B44C, 0xB5482F, 0xE6DCC4, 0x2A8C96, 0x1F6680, 0x1B3A63, 0x1B3A63, 0xCFC6B0];
    let tile = (at * 16.0).floor();
    let ring = (tile - 7.5).abs().element_sum() as usize - 1;
    let shade = 0.84 + 0.2 * hash(tile.x as u32, tile.y as u32);
    let edge = ((at * 16.0).fract() - 0.5).abs().max_element();
    (rgb(RINGS[ring.min(14 - ring)]) * shade).lerp(rgb(0x2A2834), 0.75 * step(0.36, 0.5, edge))
}

fn marble(at: Vec2) -> Vec3 {
    let vein = ((at.x + at.y + 1.6 * noise(at)) * TAU).sin().abs();
    rgb(0xA59CA0).lerp(rgb(0xF6EFE2), vein.powf(0.45))
}

/// A flower on a translucent check.
fn rosette(at: Vec2) -> Vec4 {
    let (radius, angle) = ((at - 0.5).length(), (at - 0.5).to_angle());
    let outline = 0.33 + 0.1 * (angle * 8.0).cos();
    let petal = rgb(0xFFD166).lerp(rgb(0xE4405F), step(0.1, 0.36, radius));
    let flower = rgb(0x3A1F4D).lerp(petal, step(0.07, 0.1, radius)).extend(1.0);
    let check = (at * 4.0).floor().element_sum() % 2.0;
    let ground = rgb(0x16324F).lerp(rgb(0x4F7CAC), check).extend(0.25);
    flower.lerp(ground, step(-0.012, 0.012, radius - outline))
}
