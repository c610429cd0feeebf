//! Bad commands give errors or are dropped.

use tessera_gl::ErrorCode::*;
use tessera_gl::*;

use crate::{for_seeds, run};

#[test]
fn each_misuse_has_its_error() {
    let large =
        format!("TexImage2D TEXTURE_2D 0 RGB 512 512; Pixels{}", " 0x000000".repeat(512 * 512));
    let large = large + "; TexParameter TEXTURE_2D TEXTURE_MIN_FILTER LINEAR; Enable TEXTURE_2D";
    for (before, call, code) in [
        ("PushMatrix;".repeat(31).as_str(), "PushMatrix", StackOverflow),
        ("PushMatrix; MatrixMode TEXTURE", "PopMatrix", StackUnderflow),
        ("", "End", InvalidOperation),
        ("", "Vertex 0 0", InvalidOperation),
        ("Begin LINES", "Begin LINES", InvalidOperation),
        ("Begin LINES", "Translate 1 0 0", InvalidOperation),
        ("Begin LINES", "SwapBuffers", InvalidOperation),
        ("", "Rotate NaN 0 0 1", InvalidValue),
        ("", "Ortho 0 1 0 inf 0 1", InvalidValue),
        ("", "Frustum -1 1 -1 1 0 5", InvalidValue),
        ("", "Ortho 1 1 0 1 0 1", InvalidValue),
        ("", "LookAt 0 0 0 0 1 0 0 1 0", InvalidValue),
        ("", "Light LIGHT0 SPOT_CUTOFF 100", InvalidValue),
        ("", "Material FRONT SHININESS 129", InvalidValue),
        ("", "LineWidth 0", InvalidValue),
        ("", "DepthFunc EQUAL", InvalidEnum),
        ("", "BlendFunc DST_COLOR ZERO", InvalidEnum),
        ("", "BlendFunc ONE ONE_MINUS_SRC_ALPHA", InvalidEnum),
        ("Enable BLEND; BlendFunc SRC_ALPHA SRC_ALPHA", "Begin LINES", InvalidOperation),
        ("", "TexImage2D TEXTURE_2D 0 RGB 3 4", InvalidValue),
        ("", "TexImage2D TEXTURE_2D 0 RGB 1024 4", InvalidValue),
        ("", "GenerateMipmap TEXTURE_2D", InvalidOperation),
        ("", "DrawPixels 4000000000 4000000000", InvalidValue),
        ("DrawPixels 1 1", "Pixels 0x000000 0x000000", InvalidOperation),
        ("DrawPixels 2 1; Pixels 0x000000", "SwapBuffers", InvalidOperation),
        (&(large + "; Begin LINES; End; Accum LOAD 1"), "Begin LINES", OutOfMemory),
        (&("Begin CONCAVE_POLYGON;".to_owned() + &"Vertex 0 0;".repeat(513)), "End", OutOfMemory),
    ] {
        let mut gl = Context::new(Discard::default());
        run(&mut gl, before);
        assert_eq!(gl.get_error(), None, "before {call}");
        run(&mut gl, call);
        assert_eq!(gl.get_error().map(|error| error.code), Some(code), "{call}");
        assert_eq!(gl.get_error(), None);
    }
}

#[test]
fn unknown_opcodes_and_names_are_invalid() {
    for (opcode, control) in
        [(0, 0), (0xFF, 0), (Opcode::Begin as u8, 11), (Opcode::Color as u8, 1)]
    {
        let mut gl = Context::new(Discard::default());
        gl.submit(Command { opcode, control, data: [0; 4] });
        assert_eq!(gl.get_error().map(|error| error.code), Some(InvalidEnum));
    }
}

/// A command that mostly decodes, with extreme arguments.
fn wild_command(rng: &mut fastrand::Rng, spec: &Spec) -> Command {
    const FLOATS: [f32; 12] =
        [0.0, -0.0, 1.0, -1.0, 0.5, 1e-40, 1e-20, 1e9, -1e20, f32::MAX, f32::INFINITY, f32::NAN];
    let mut data = [0; 4];
    for (word, field) in data.iter_mut().zip(spec.data) {
        *word = match (field.kind, rng.u8(..8)) {
            (Kind::Float, 0) => FLOATS[rng.usize(..FLOATS.len())].to_bits(),
            (Kind::Float, _) => (rng.f32() * 3.0 - 1.0).to_bits(),
            (_, 0) => {
                [rng.u32(..), u32::MAX, 1 << 31, u32::MAX >> 1, rng.u32(..700)][rng.usize(..5)]
            }
            _ => rng.u32(..5),
        };
    }
    let bits: u32 = spec.control.iter().map(|field| field.kind.bits()).sum();
    Command { opcode: spec.opcode as u8, control: rng.u32(..1 << bits) as u8, data }
}

#[test]
fn no_stream_of_commands_panics_or_spoils_the_context() {
    let scene = |gl: &mut Context<Discard>| {
        run(gl, "End; Reset; SwapBuffers");
        let before = gl.output().bytes;
        run(gl, "Clear COLOR_BUFFER_BIT; Begin TRIANGLES; Vertex 0 0; Vertex 1 0; Vertex 0 1; End");
        gl.output().bytes - before
    };
    let expected = scene(&mut Context::new(Discard::default()));
    let attributes: Vec<_> =
        TABLE.iter().filter(|spec| (0x12..0x19).contains(&(spec.opcode as u8))).collect();
    for_seeds(150, |rng, seed| {
        let mut gl = Context::new(Discard::default());
        for _ in 0..400 {
            let spec = &TABLE[rng.usize(..TABLE.len())];
            let command = wild_command(rng, spec);
            gl.submit(command);
            if let Ok(Call::TexImage(.., width, height) | Call::DrawPixels(width, height)) =
                command.decode()
            {
                gl.image(&vec![[rng.u8(..); 4]; (width.min(8) * height.min(8)) as usize]);
            }
            if rng.u8(..10) == 0 {
                gl.enable(Capability::ALL[rng.usize(..Capability::ALL.len())]);
                run(&mut gl, "TexImage2D TEXTURE_2D 0 RGBA 1 1; Pixels 0x11223344");
                gl.begin(Primitive::ALL[rng.usize(..Primitive::ALL.len())]);
                for index in 0..rng.usize(..24) {
                    let spec = attributes[index % 2 * rng.usize(..attributes.len())];
                    gl.submit(wild_command(rng, spec));
                }
            }
            gl.end();
        }
        assert_eq!(scene(&mut gl), expected, "seed {seed}");
    });
}
