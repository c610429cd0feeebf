//! Meshes, with normals and texture coordinates.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec3};

use crate::command::{Gl, Primitive};

pub fn vertex(gl: &mut impl Gl, point: Vec3) {
    gl.vertex3(point.x, point.y, point.z);
}

/// A colour from 0xRRGGBB.
pub fn rgb(hex: u32) -> Vec3 {
    vec3((hex >> 16) as f32, (hex >> 8 & 255) as f32, (hex & 255) as f32) / 255.0
}

pub fn color(gl: &mut impl Gl, color: Vec3) {
    gl.color3(color.x, color.y, color.z);
}

/// A grid of strips. `point` gives the position and normal for two parameters from 0 to 1, and the
/// texture repeats `repeats` times along each.
pub fn surface(
    gl: &mut impl Gl,
    [columns, rows]: [u32; 2],
    repeats: [f32; 2],
    point: impl Fn(f32, f32) -> (Vec3, Vec3),
) {
    let row = |row: u32| {
        let v = row as f32 / rows as f32;
        let at = |column| column as f32 / columns as f32;
        (0..=columns).map(at).map(|u| (u, v, point(u, v))).collect::<Vec<_>>()
    };
    let mut lower = row(0);
    for upper in (1..=rows).map(row) {
        gl.begin(Primitive::TriangleStrip);
        for &(u, v, (position, normal)) in upper.iter().zip(&lower).flat_map(|(a, b)| [a, b]) {
            gl.normal(normal.x, normal.y, normal.z);
            gl.tex_coord2(u * repeats[0], v * repeats[1]);
            vertex(gl, position);
        }
        gl.end();
        lower = upper;
    }
}

/// A point of the unit circle. A whole turn gives exactly the start, so that seams close.
pub fn circle(turns: f32) -> Vec2 {
    Vec2::from_angle(turns.fract() * TAU)
}

/// A point of an outline, as radius and height, turned about Y.
pub fn turned(outline: Vec2, turns: f32) -> Vec3 {
    let around = circle(turns) * outline.x;
    vec3(around.x, outline.y, -around.y)
}

pub fn sphere(gl: &mut impl Gl, radius: f32, detail: u32) {
    surface(gl, [2 * detail, detail], [2.0, 1.0], |u, v| {
        let normal = turned(Vec2::from_angle((v - 0.5) * PI), u);
        (normal * radius, normal)
    });
}

/// A ring about Y.
pub fn torus(gl: &mut impl Gl, radius: f32, tube: f32, detail: [u32; 2]) {
    surface(gl, detail, [4.0, 1.0], |u, v| {
        (turned(circle(v) * tube + Vec2::X * radius, u), turned(circle(v), u))
    });
}

/// A cube from -1 to 1, each face a grid of `cells` by `cells`.
pub fn cube(gl: &mut impl Gl, cells: u32) {
    for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::Z };
        surface(gl, [cells; 2], [1.0; 2], |u, v| {
            (normal + up.cross(normal) * (2.0 * u - 1.0) + up * (2.0 * v - 1.0), normal)
        });
    }
}

/// A rectangle in the plane Z = 0, for use within `Quads`.
pub fn rectangle(gl: &mut impl Gl, [x0, y0, x1, y1]: [f32; 4]) {
    for (x, y) in [(x0, y0), (x1, y0), (x1, y1), (x0, y1)] {
        gl.vertex2(x, y);
    }
}
