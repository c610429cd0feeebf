//! The first page: an armillary sphere in a rotunda at dusk, over a polished mosaic.
//!
//! Thin rings, flutes and distant tiles are what super-sampling and scale improve most.

use glam::{Vec2, Vec3, vec2, vec3};

use super::View;
use super::shapes::{self, circle, color, rgb, turned, vertex};
use super::textures::{GLOW, MARBLE, MOSAIC, hash, step};
use crate::command::*;

const HAZE: u32 = 0xC9766A;
const COLUMNS: u32 = 14;
const COLONNADE: f32 = 9.5;
/// The height of the sphere's centre.
const CENTRE: f32 = 2.5;

pub fn draw(gl: &mut impl Gl, view: View) {
    let haze = rgb(HAZE);
    gl.clear_color(haze.x, haze.y, haze.z, 1.0);
    gl.clear(Buffers::COLOR | Buffers::DEPTH);
    gl.matrix_mode(MatrixMode::Projection);
    gl.perspective(52.0, 4.0 / 3.0, 0.5, 200.0);
    // The camera stays above the floor and within the columns.
    let view = View { pitch: view.pitch.max(-12.0), distance: view.distance.min(1.1), ..view };
    View { yaw: view.yaw + view.spin(1), ..view }.orbit(gl, 7.6, 3.0);
    gl.translate(0.0, 0.35 - CENTRE, 0.0);
    gl.fog_color(haze.x, haze.y, haze.z, 1.0);
    gl.fog_density(0.022);

    // The floor's polish is the world again, upside down, seen through it.
    gl.push_matrix();
    gl.scale(1.0, -1.0, 1.0);
    gl.front_face(Winding::Cw);
    world(gl, view);
    gl.front_face(Winding::Ccw);
    gl.pop_matrix();
    floor(gl);
    world(gl, view);
    halo(gl, view);
}

fn world(gl: &mut impl Gl, view: View) {
    gl.disable(Capability::DepthTest);
    gl.disable(Capability::Fog);
    sky(gl);
    let lit = [Capability::Lighting, Capability::CullFace, Capability::ColorMaterial];
    for capability in [Capability::DepthTest, Capability::Fog].into_iter().chain(lit) {
        gl.enable(capability);
    }
    lights(gl);
    rotunda(gl);
    armillary(gl, view);
    lit.into_iter().for_each(|capability| gl.disable(capability));
}

fn sky(gl: &mut impl Gl) {
    let heights = [0.0, 0.012, 0.03, 0.055, 0.09, 0.14, 0.25];
    let colors = [HAZE, 0xD9876A, 0xA45C78, 0x5C4078, 0x2C2C62, 0x161A42, 0x0A0D26].map(rgb);
    for band in 1..heights.len() {
        gl.begin(Primitive::TriangleStrip);
        for (step, ring) in (0..=32).flat_map(|step| [(step, band), (step, band - 1)]) {
            let direction = turned(circle(heights[ring]), step as f32 / 32.0);
            let sunset = direction.dot(vec3(-0.5, 0.0, -0.87)).max(0.0).powi(4);
            color(
                gl,
                colors[ring] + rgb(0x50481C) * sunset * [0.0, 1.0, 1.0, 0.6, 0.2, 0.0, 0.0][ring],
            );
            vertex(gl, direction * 150.0);
        }
        gl.end();
    }
    gl.begin(Primitive::Points);
    for star in 0..400 {
        let height = 0.05 + 0.2 * hash(star, 1).powi(2);
        color(gl, rgb(0x6A6298).lerp(Vec3::ONE, hash(star, 2).powi(3)));
        vertex(gl, turned(circle(height), hash(star, 3)) * 140.0);
    }
    gl.end();
    // Two ranges of hills, whose feet are lost in the haze.
    for (range, hex) in [(1.0, 0x8F5670), (2.0, 0x63416A)] {
        gl.begin(Primitive::TriangleStrip);
        for turns in (0..=160).map(|step| step as f32 / 160.0) {
            let wave = |count: f32| circle(turns * count + range * 0.37 * count).y / count.sqrt();
            let height =
                9.0 - 2.6 * range + 3.0 * [3.0, 7.0, 17.0, 37.0].map(wave).iter().sum::<f32>();
            for (hex, height) in [(hex, height.max(0.8)), (HAZE, 0.0)] {
                color(gl, rgb(hex));
                vertex(gl, turned(vec2(130.0, height), turns));
            }
        }
        gl.end();
    }
}

fn lights(gl: &mut impl Gl) {
    gl.scene_ambient(0.2, 0.18, 0.3, 1.0);
    gl.local_viewer(true);
    for (light, switch, hex, [x, y, z, w]) in [
        (Light::L0, Capability::Light0, 0xFFB380, [-0.75, 0.3, -0.6, 0.0]),
        (Light::L1, Capability::Light1, 0x56629E, [0.5, 0.6, 0.7, 0.0]),
        (Light::L2, Capability::Light2, 0xFFD9A0, [0.0, CENTRE, 0.0, 1.0]),
    ] {
        let tint = rgb(hex);
        gl.enable(switch);
        gl.light(light, LightVector::Position, x, y, z, w);
        gl.light(light, LightVector::Diffuse, tint.x, tint.y, tint.z, 1.0);
        gl.light(light, LightVector::Specular, tint.x * 1.3, tint.y * 1.3, tint.z * 1.3, 1.0);
    }
    gl.light_scalar(Light::L2, LightScalar::QuadraticAttenuation, 0.012);
}

/// Turns an outline of radii and heights about Y, with a crease at each of its points.
fn lathe(gl: &mut impl Gl, outline: &[[f32; 2]], segments: u32, repeats: f32) {
    for pair in outline.windows(2) {
        let (low, high) = (Vec2::from(pair[0]), Vec2::from(pair[1]));
        let normal = -(high - low).perp().normalize();
        shapes::surface(gl, [segments, 1], [repeats, low.distance(high) / 2.0], |u, v| {
            (turned(if v == 0.0 { low } else { high }, u), turned(normal, u))
        });
    }
}

fn rotunda(gl: &mut impl Gl) {
    gl.enable(Capability::Texture2D);
    gl.bind_texture(MARBLE);
    gl.material(Face::Front, MaterialColor::Specular, 0.0, 0.0, 0.0, 1.0);
    color(gl, Vec3::ONE);
    for column in 0..COLUMNS {
        gl.push_matrix();
        gl.rotate((column as f32 + 0.5) * 360.0 / COLUMNS as f32, 0.0, 1.0, 0.0);
        gl.translate(0.0, 0.0, COLONNADE);
        lathe(gl, &[[0.56, 0.0], [0.56, 0.16], [0.46, 0.2], [0.46, 0.3], [0.33, 0.38]], 14, 1.0);
        shapes::surface(gl, [32, 2], [1.0, 2.0], |u, v| {
            // Normals that lean to alternate sides shade the shaft as if it were fluted.
            let lean = 0.07 * circle(u * 16.0).x;
            (turned(vec2(0.36 - 0.07 * v * v, 0.3 + 5.0 * v), u), turned(Vec2::X, u + 1.0 + lean))
        });
        lathe(gl, &[[0.28, 5.2], [0.36, 5.28], [0.5, 5.48], [0.5, 5.6]], 14, 1.0);
        gl.pop_matrix();
    }
    let [inner, outer] = [COLONNADE - 0.5, COLONNADE + 0.5];
    let lintel = [
        [inner, 5.6],
        [outer, 5.6],
        [outer, 6.4],
        [inner - 0.2, 6.4],
        [inner - 0.2, 6.25],
        [inner, 6.15],
        [inner, 5.6],
    ];
    lathe(gl, &lintel, 70, 20.0);
    color(gl, rgb(0xB8B0C0));
    let pedestal = [
        [1.35, 0.0],
        [1.35, 0.12],
        [1.0, 0.12],
        [1.0, 0.24],
        [0.5, 0.3],
        [0.24, 0.48],
        [0.2, 0.72],
        [0.0, 0.72],
    ];
    lathe(gl, &pedestal, 40, 2.0);
    gl.disable(Capability::Texture2D);
}

fn armillary(gl: &mut impl Gl, view: View) {
    gl.push_matrix();
    gl.translate(0.0, CENTRE, 0.0);
    gl.material(Face::Front, MaterialColor::Specular, 1.0, 0.9, 0.7, 1.0);
    gl.shininess(Face::Front, 24.0);
    gl.push_matrix();
    gl.rotate(90.0, 1.0, 0.0, 0.0);
    gl.rotate(-20.0, 0.0, 0.0, 1.0);
    // Each ring pivots in the one outside it, and carries a planet.
    for (ring, planet) in [0xD8DEE9, 0x2FA6B8, 0xD1495B, 0x6FBF73, 0x8C7AE6].into_iter().enumerate()
    {
        let radius = 1.8 - 0.26 * ring as f32;
        color(gl, rgb(if ring % 2 == 0 { 0xE0A838 } else { 0xC9793C }));
        shapes::torus(gl, radius, if ring == 0 { 0.06 } else { 0.032 }, [72, 8]);
        if ring > 0 {
            let place =
                turned(Vec2::X * radius, view.phase * (3 + ring) as f32 + 0.29 * ring as f32);
            gl.push_matrix();
            gl.translate(place.x, place.y, place.z);
            color(gl, rgb(planet));
            shapes::sphere(gl, 0.125, 8);
            gl.pop_matrix();
        }
        gl.rotate(90.0, 0.0, 1.0, 0.0);
        gl.rotate(58.0 + view.spin(2 + ring as u32 % 3), 1.0, 0.0, 0.0);
    }
    gl.pop_matrix();
    color(gl, rgb(0x604830));
    gl.material(Face::Front, MaterialColor::Specular, 0.0, 0.0, 0.0, 1.0);
    gl.material(Face::Front, MaterialColor::Emission, 1.0, 0.8, 0.45, 1.0);
    shapes::sphere(gl, 0.34, 14);
    gl.material(Face::Front, MaterialColor::Emission, 0.0, 0.0, 0.0, 1.0);
    gl.pop_matrix();
}

fn floor(gl: &mut impl Gl) {
    gl.enable(Capability::Blend);
    gl.enable(Capability::Texture2D);
    gl.bind_texture(MOSAIC);
    gl.blend_func(Factor::SrcAlpha, Factor::OneMinusSrcAlpha);
    // Beyond the rotunda the tiles fade into still water.
    let radii = [0.0, 1.3, 2.0, 3.0, 4.5, 6.5, 8.5, 10.5, 13.0, 17.0, 24.0];
    for pair in radii.windows(2) {
        gl.begin(Primitive::TriangleStrip);
        for (turns, &radius) in
            (0..=48).flat_map(|n| pair.iter().map(move |r| (n as f32 / 48.0, r)))
        {
            let point = turned(Vec2::X * radius, turns);
            let glow = rgb(0xFFE2B0).lerp(rgb(0x6C6690), step(1.0, 9.0, radius));
            let glow = glow * (0.55 + 0.45 * step(1.3, 2.0, radius));
            gl.color4(glow.x, glow.y, glow.z, 0.7 * (1.0 - step(9.0, 24.0, radius)));
            gl.tex_coord2(point.x / 2.8 + 0.5, point.z / 2.8 + 0.5);
            vertex(gl, point);
        }
        gl.end();
    }
    gl.disable(Capability::Texture2D);
    gl.disable(Capability::Blend);
}

/// The light around the sun, on a square that faces the camera.
fn halo(gl: &mut impl Gl, view: View) {
    gl.translate(0.0, CENTRE, 0.0);
    gl.rotate(view.yaw + view.spin(1), 0.0, 1.0, 0.0);
    gl.rotate(-view.pitch, 1.0, 0.0, 0.0);
    gl.disable(Capability::Fog);
    gl.disable(Capability::DepthTest);
    gl.enable(Capability::Blend);
    gl.blend_func(Factor::SrcAlpha, Factor::One);
    gl.enable(Capability::Texture2D);
    gl.bind_texture(GLOW);
    gl.color4(1.0, 0.7, 0.32, 0.9);
    shapes::surface(gl, [1, 1], [1.0; 2], |u, v| (vec3(u - 0.5, v - 0.5, 0.0) * 3.4, Vec3::Z));
}
