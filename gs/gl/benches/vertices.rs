//! Lit, textured strip vertices a second on one core: the front end beside Mesa's llvmpipe.
//!
//! Run with `LP_NUM_THREADS=0`, which keeps llvmpipe on the calling thread.

#[path = "../../../tests/src/mesa.rs"]
mod mesa;

use std::f32::consts::TAU;
use std::hint::black_box;
use std::time::Instant;

use mesa::Mesa;
use tessera_gl::*;

const STRIPS: usize = 128;
const STRIP_VERTICES: usize = 2 * 257;
const FRAMES: usize = 300;

/// A torus: position, normal and texture coordinates.
fn mesh() -> Vec<[f32; 8]> {
    let vertex = |index: usize| {
        let (strip, step) = (index / STRIP_VERTICES, index % STRIP_VERTICES);
        let (u, v) = ((step / 2) as f32 / 256.0, (strip + step % 2) as f32 / STRIPS as f32);
        let ((su, cu), (sv, cv)) = ((u * TAU).sin_cos(), (v * TAU).sin_cos());
        let radius = 1.0 + 0.4 * cv;
        [radius * cu, radius * su, 0.4 * sv, cv * cu, cv * su, sv, 4.0 * u, v]
    };
    (0..STRIPS * STRIP_VERTICES).map(vertex).collect()
}

/// A scissor box of one pixel, in a corner that the torus does not reach, leaves nothing to
/// rasterise. The front end does not look at it for a triangle, and writes them all.
fn prepare(gl: &mut impl Gl, more: &str) {
    gl.bind_texture(1);
    gl.tex_image(0, Format::Rgb, 64, 64);
    gl.image(&[[200; 4]; 64 * 64]);
    let script = "GenerateMipmap TEXTURE_2D; TexParameter TEXTURE_2D TEXTURE_MIN_FILTER LINEAR
        Enable TEXTURE_2D; Enable LIGHTING; Enable LIGHT0; Enable DEPTH_TEST
        Material FRONT SPECULAR 1 1 1; Material FRONT SHININESS 30; Light LIGHT0 POSITION 1 1 1 0
        Enable SCISSOR_TEST; Scissor 0 0 1 1
        MatrixMode PROJECTION; Perspective 45 1.3333 1 10
        MatrixMode MODELVIEW; Translate 0 0 -4; Rotate 50 1 0 0";
    script.lines().chain([more]).for_each(|line| script::parse(line, gl).unwrap());
}

/// Millions of vertices a second in the quickest frame.
fn measure<G: Gl>(gl: &mut G, more: &str, mesh: &[[f32; 8]]) -> f64 {
    prepare(gl, more);
    let mut frame = || {
        let start = Instant::now();
        for strip in black_box(mesh).chunks(STRIP_VERTICES) {
            gl.begin(Primitive::TriangleStrip);
            for &[x, y, z, nx, ny, nz, s, t] in strip {
                gl.normal(nx, ny, nz);
                gl.tex_coord2(s, t);
                gl.vertex3(x, y, z);
            }
            gl.end();
        }
        gl.swap_buffers();
        mesh.len() as f64 / start.elapsed().as_secs_f64() / 1e6
    };
    (0..FRAMES).map(|_| frame()).fold(0.0, f64::max)
}

fn main() {
    let mesh = mesh();
    println!(
        "{:<36} {:>10} {:>10} {:>14}",
        "Million vertices a second", "Tessera", "llvmpipe", "GIF bytes each"
    );
    for (name, more) in [
        ("One directional light", ""),
        ("With back faces culled", "Enable CULL_FACE"),
        ("With mipmaps", "TexParameter TEXTURE_2D TEXTURE_MIN_FILTER LINEAR_MIPMAP_LINEAR"),
        (
            "With a positional light and a spot",
            "Enable LIGHT1; Light LIGHT1 POSITION 0 0 2 1; Light LIGHT1 SPECULAR 1 0 0; \
             Enable LIGHT2; Light LIGHT2 POSITION 0 1 3 1; Light LIGHT2 SPOT_CUTOFF 40",
        ),
    ] {
        let (mut ours, mut mesa) = (Context::new(Discard::default()), Mesa::default());
        let rates = [measure(&mut ours, more, &mesh), measure(&mut mesa, more, &mesh)];
        assert_eq!(ours.get_error(), None);
        mesa.finish();
        let bytes = ours.output().bytes as usize / (FRAMES * mesh.len());
        println!("{name:<36} {:>10.1} {:>10.1} {bytes:>14}", rates[0], rates[1]);
    }
}
