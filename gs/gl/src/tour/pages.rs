//! The pages that each show one part of the pipeline.

use glam::{Vec2, Vec3, vec2, vec3};

use super::shapes::{self, circle, color, rectangle, rgb, turned, vertex};
use super::textures::{MARBLE, ROSETTE, noise, step};
use super::{View, text};
use crate::command::*;
use crate::render::window::bytes;
use crate::{HEIGHT, WIDTH};

/// Clears to a gradient, with identity matrices and the depth test off.
fn backdrop(gl: &mut impl Gl) {
    gl.clear(Buffers::DEPTH);
    gl.begin(Primitive::QuadStrip);
    for (hex, y) in [(0x2E3A5C, -1.0), (0x141A30, 1.0)] {
        color(gl, rgb(hex));
        gl.vertex2(-1.0, y);
        gl.vertex2(1.0, y);
    }
    gl.end();
}

/// The backdrop, then a camera with the depth test on.
fn stage(gl: &mut impl Gl, view: View, distance: f32, pitch: f32) {
    backdrop(gl);
    lens(gl, view, distance, pitch);
}

fn lens(gl: &mut impl Gl, view: View, distance: f32, pitch: f32) {
    gl.matrix_mode(MatrixMode::Projection);
    gl.perspective(35.0, 4.0 / 3.0, 1.0, 60.0);
    view.orbit(gl, distance, pitch);
    gl.enable(Capability::DepthTest);
}

pub fn wireframe(gl: &mut impl Gl, view: View) {
    stage(gl, view, 7.0, 22.0);
    gl.translate(0.0, 0.1, 0.0);
    gl.rotate(32.0 + view.spin(5), 0.0, 1.0, 0.0);
    // Far faces thin, near faces thick, and then the corners.
    gl.enable(Capability::CullFace);
    gl.disable(Capability::DepthTest);
    gl.point_size(7.0);
    for (culled, mode, width, brightness) in [
        (Face::Front, PolygonMode::Line, 1.0, 0.55),
        (Face::Back, PolygonMode::Line, 3.0, 0.9),
        (Face::Back, PolygonMode::Point, 1.0, 1.0),
    ] {
        gl.cull_face(culled);
        gl.polygon_mode(Face::FrontAndBack, mode);
        gl.line_width(width);
        gl.begin(Primitive::Quads);
        for face in
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]]
        {
            for bits in face {
                let corner = Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit != 0)));
                color(gl, (corner * 0.6 + 0.35) * brightness);
                vertex(gl, corner * 2.0 - 1.0);
            }
        }
        gl.end();
    }
}

fn key_light(gl: &mut impl Gl) {
    for capability in [Capability::Lighting, Capability::Light0, Capability::ColorMaterial] {
        gl.enable(capability);
    }
    gl.scene_ambient(0.3, 0.3, 0.36, 1.0);
    gl.light(Light::L0, LightVector::Position, -0.4, 0.7, 0.8, 0.0);
    gl.light(Light::L0, LightVector::Diffuse, 0.85, 0.8, 0.72, 1.0);
}

pub fn gasket(gl: &mut impl Gl, view: View) {
    fn divide(gl: &mut impl Gl, corners: [Vec3; 4], depth: u32) {
        if depth > 0 {
            for kept in corners {
                divide(gl, corners.map(|corner| corner.midpoint(kept)), depth - 1);
            }
            return;
        }
        for face in [[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]] {
            let [a, b, c] = face.map(|index| corners[index]);
            let normal = (b - a).cross(c - a).normalize();
            gl.normal(normal.x, normal.y, normal.z);
            color(gl, rgb(0x2F9FB0).lerp(rgb(0xE88C5A), step(-1.0, 1.2, a.y)) * 0.85);
            [a, b, c].into_iter().for_each(|corner| vertex(gl, corner));
        }
    }
    stage(gl, view, 6.3, 12.0);
    key_light(gl);
    gl.enable(Capability::CullFace);
    gl.shade_model(ShadeModel::Flat);
    gl.rotate(18.0 + view.spin(4), 0.0, 1.0, 0.0);
    let foot = |third: f32| turned(vec2(1.75, -0.9), third / 3.0);
    gl.begin(Primitive::Triangles);
    divide(gl, [Vec3::Y * 1.575, foot(0.0), foot(1.0), foot(2.0)], 4);
    gl.end();
}

pub fn flag(gl: &mut impl Gl, view: View) {
    stage(gl, view, 7.5, 4.0);
    key_light(gl);
    gl.two_side(true);
    gl.rotate(-14.0, 0.0, 1.0, 0.0);
    gl.push_matrix();
    gl.translate(-2.05, 1.45, 0.0);
    color(gl, rgb(0xD9B45A));
    shapes::sphere(gl, 0.1, 10);
    shapes::surface(gl, [12, 1], [1.0; 2], |u, v| {
        (turned(vec2(0.045, 9.0 * v - 9.0), u), turned(Vec2::X, u))
    });
    gl.pop_matrix();

    let cloth = |at: Vec2| {
        let place = |at: Vec2| {
            let wave = circle(2.0 + at.x * 0.55 + at.y * 0.12 - view.spin(30) / 360.0).y;
            vec3(at.x, at.y + 0.1 - 0.012 * (at.x + 2.0).powi(2), wave * 0.085 * (at.x + 2.0))
        };
        let slope = |along: Vec2| place(at + along * 0.01) - place(at - along * 0.01);
        (place(at), slope(Vec2::X).cross(slope(Vec2::Y)).normalize())
    };
    for (hex, bottom, top, rows) in
        [(0xC8453B, -1.2, -0.95, 1), (0xE8E0CC, -0.95, -0.85, 1), (0x23509A, -0.85, 1.2, 8)]
    {
        color(gl, rgb(hex));
        let at = |u: f32, v: f32| vec2(4.0 * u - 2.0, bottom * (1.0 - v) + top * v);
        shapes::surface(gl, [48, rows], [1.0; 2], |u, v| cloth(at(u, v)));
    }

    // The small stars are outlines of ten points. The large one crosses itself, and so is hollow.
    gl.disable(Capability::DepthTest);
    let mut star = |centre: Vec2, radii: [f32; 2], points: u32, stride: u32| {
        color(gl, rgb(0xF5C84C));
        gl.begin(Primitive::ConcavePolygon);
        for point in 0..points {
            let direction = circle(0.25 + (point * stride) as f32 / points as f32);
            let (position, normal) = cloth(centre + direction * radii[point as usize % 2]);
            gl.normal(normal.x, normal.y, normal.z);
            vertex(gl, position);
        }
        gl.end();
    };
    let centre = vec2(-0.7, 0.18);
    star(centre, [0.46; 2], 5, 2);
    for index in 0..10 {
        star(centre + circle(0.05 + index as f32 / 10.0) * 0.76, [0.16, 0.064], 10, 1);
    }
}

pub fn texture_functions(gl: &mut impl Gl, view: View) {
    const CELLS: [(&str, Option<TexEnv>); 6] = [
        ("no texture", None),
        ("REPLACE", Some(TexEnv::Replace)),
        ("MODULATE", Some(TexEnv::Modulate)),
        ("DECAL", Some(TexEnv::Decal)),
        ("ADD", Some(TexEnv::Add)),
        ("BLEND", Some(TexEnv::Blend)),
    ];
    let corner = |cell: usize| [20 + 200 * (cell as i32 % 3), 274 - 210 * (cell as i32 / 3)];
    backdrop(gl);
    gl.matrix_mode(MatrixMode::Projection);
    gl.perspective(30.0, 1.0, 1.0, 30.0);
    gl.matrix_mode(MatrixMode::ModelView);
    key_light(gl);
    gl.scene_ambient(0.5, 0.5, 0.55, 1.0);
    view.orbit(gl, 6.8, 24.0);
    gl.rotate(28.0 + view.spin(5), 0.0, 1.0, 0.0);
    gl.enable(Capability::CullFace);
    gl.bind_texture(ROSETTE);
    gl.tex_env_color(0.55, 0.0, 0.2, 1.0);
    color(gl, rgb(0xB0A890));
    for (cell, (_, function)) in CELLS.into_iter().enumerate() {
        let [x, y] = corner(cell);
        gl.viewport(x, y, 200, 200);
        if let Some(function) = function {
            gl.enable(Capability::Texture2D);
            gl.tex_env(function);
        }
        shapes::cube(gl, 1);
    }
    text::flat(gl);
    for (cell, (name, _)) in CELLS.into_iter().enumerate() {
        let [x, y] = corner(cell);
        text::label(gl, name, [x as f32 + 100.0, y as f32 - 12.0]);
    }
}

pub fn lighting(gl: &mut impl Gl, view: View, accumulate: bool) {
    // In pixels: a grid turned so that each pass has a row and a column of its own.
    const JITTER: [[f32; 2]; 5] = [[0.0, 0.0], [-0.2, -0.4], [0.2, 0.4], [0.4, -0.2], [-0.4, 0.2]];
    for (pass, [x, y]) in JITTER.into_iter().enumerate().take(if accumulate { 5 } else { 1 }) {
        for mode in [MatrixMode::ModelView, MatrixMode::Projection] {
            gl.matrix_mode(mode);
            gl.load_identity();
        }
        backdrop(gl);
        gl.translate(x * 2.0 / WIDTH as f32, y * 2.0 / HEIGHT as f32, 0.0);
        lens(gl, view, 10.0, 18.0);
        gl.translate(0.0, 0.5, 0.0);
        still_life(gl, view);
        if accumulate {
            gl.accum(if pass == 0 { AccumOp::Load } else { AccumOp::Accum }, 0.2);
        }
    }
    if accumulate {
        gl.accum(AccumOp::Return, 1.0);
    }
}

/// A cube, a sphere and a torus under a directional light, a lamp that circles them and a spot.
fn still_life(gl: &mut impl Gl, view: View) {
    use Capability::*;
    key_light(gl);
    let capabilities = [Light1, Light2, CullFace, Normalize, Lighting, DepthTest];
    capabilities.into_iter().for_each(|capability| gl.enable(capability));
    gl.scene_ambient(0.16, 0.16, 0.22, 1.0);
    gl.light(Light::L0, LightVector::Diffuse, 0.55, 0.52, 0.48, 1.0);
    let lamp = turned(vec2(4.2, 0.6), 0.9 + view.phase * 8.0);
    gl.light(Light::L1, LightVector::Position, lamp.x, lamp.y, lamp.z, 1.0);
    gl.light(Light::L1, LightVector::Diffuse, 0.3, 0.5, 0.9, 1.0);
    gl.light(Light::L1, LightVector::Specular, 0.5, 0.7, 1.0, 1.0);
    gl.light_scalar(Light::L1, LightScalar::QuadraticAttenuation, 0.03);
    gl.light(Light::L2, LightVector::Position, 0.0, 6.0, 1.5, 1.0);
    gl.light(Light::L2, LightVector::SpotDirection, 0.0, -1.0, -0.2, 0.0);
    gl.light(Light::L2, LightVector::Diffuse, 0.9, 0.7, 0.4, 1.0);
    gl.light_scalar(Light::L2, LightScalar::SpotCutoff, 45.0);
    gl.light_scalar(Light::L2, LightScalar::SpotExponent, 18.0);

    gl.material(Face::Front, MaterialColor::Specular, 0.0, 0.0, 0.0, 1.0);
    color(gl, rgb(0x7C849C));
    shapes::surface(gl, [64, 10], [1.0; 2], |u, v| {
        (turned(vec2(3.8 * (1.0 - v), -1.2), u), Vec3::Y)
    });
    gl.material(Face::Front, MaterialColor::Specular, 0.8, 0.8, 0.8, 1.0);
    gl.shininess(Face::Front, 40.0);
    for (index, hex) in [0xD1495B, 0x4FC3C7, 0xEDAE49].into_iter().enumerate() {
        gl.push_matrix();
        gl.translate(2.35 * (index as f32 - 1.0), 0.0, 0.0);
        gl.rotate(50.0 + view.spin(6), 0.8, 0.6, 0.2);
        color(gl, rgb(hex));
        match index {
            0 => {
                gl.scale(0.66, 0.66, 0.66);
                shapes::cube(gl, 6);
            }
            1 => {
                // The highlight is added after the texture, so the veins do not dim it.
                gl.enable(Texture2D);
                gl.bind_texture(MARBLE);
                gl.color_control(ColorControl::SeparateSpecular);
                shapes::sphere(gl, 1.0, 24);
                gl.color_control(ColorControl::SingleColor);
                gl.disable(Texture2D);
            }
            _ => shapes::torus(gl, 0.72, 0.3, [48, 24]),
        }
        gl.pop_matrix();
    }
    capabilities.into_iter().for_each(|capability| gl.disable(capability));
}

/// One image drawn from the host, and five copies of it from the colour buffer.
pub fn pixels(gl: &mut impl Gl, view: View) {
    const SIZE: u32 = 88;
    let pulse = circle(view.phase * 12.0 + 0.2).y;
    let cells = [
        ("DrawPixels, zoom 2", Vec3::ONE, Vec3::ZERO),
        ("scale -1, bias 1", Vec3::NEG_ONE, Vec3::ONE),
        ("contrast", Vec3::splat(1.5 + 0.5 * pulse), Vec3::splat(-0.25 - 0.25 * pulse)),
        ("red alone", Vec3::X, Vec3::ZERO),
        ("blue bias", Vec3::splat(0.7), vec3(0.0, 0.1, 0.25 + 0.2 * pulse)),
        ("green inverted", vec3(1.0, -1.0, 1.0), Vec3::Y),
    ];
    let corner =
        |cell: usize| vec2(28.0 + 204.0 * (cell % 3) as f32, 280.0 - 208.0 * (cell / 3) as f32);
    backdrop(gl);
    text::flat(gl);
    let side = 2 * SIZE;
    for (cell, (name, scale, bias)) in cells.into_iter().enumerate() {
        let Vec2 { x, y } = corner(cell);
        text::label(gl, name, [x + SIZE as f32, y - 18.0]);
        gl.begin(Primitive::Quads);
        rectangle(gl, [x - 2.0, y - 2.0, x + side as f32 + 2.0, y + side as f32 + 2.0]);
        gl.end();
        for channel in 0..3 {
            gl.pixel_transfer(Transfer::ALL[channel], scale[channel]);
            gl.pixel_transfer(Transfer::ALL[4 + channel], bias[channel]);
        }
        gl.window_pos(x, y, 0.0);
        if cell == 0 {
            let at = |index| vec2((index % SIZE) as f32, (index / SIZE) as f32) / SIZE as f32;
            let pixel =
                |index| bytes(landscape(at(index), view.phase + view.yaw / 360.0).extend(1.0));
            gl.pixel_zoom(2.0, 2.0);
            gl.draw_pixels(SIZE, SIZE);
            gl.image(&(0..SIZE * SIZE).map(pixel).collect::<Vec<_>>());
            gl.pixel_zoom(1.0, 1.0);
        } else {
            gl.copy_pixels(corner(0).x as i32, corner(0).y as i32, side, side);
        }
    }
}

/// A sunset behind hills that drift past.
fn landscape(at: Vec2, drift: f32) -> Vec3 {
    let sky = rgb(0xFF9E5E).lerp(rgb(0x3B3A8C), step(0.35, 1.05, at.y));
    let mut color = rgb(0xFFF0B8).lerp(sky, step(0.13, 0.15, at.distance(vec2(0.62, 0.62))));
    for (range, hex) in [(1.0, 0xB0587A), (2.0, 0x4F6D8C), (3.0, 0x1F5A4C)] {
        let height = 0.5 - 0.16 * range
            + 0.35 * noise(vec2((at.x / 2.0 + drift * range).fract(), range / 4.0));
        color = rgb(hex).lerp(color, step(-0.006, 0.006, at.y - height));
    }
    color
}
