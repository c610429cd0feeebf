//! Scripts, `.glcmd` files and the player.

use std::io::Cursor;

use tessera_gl::*;
use tessera_model::privileged::Privileged;

use crate::run;

const MANUAL: &str = include_str!("../../../../docs/gl.md");
const TRIANGLE: &str = "Begin TRIANGLES; Vertex 0 0; Vertex 1 0; Vertex 0 1; End\n";

fn calls(script: &str) -> Vec<Command> {
    let mut commands = Vec::new();
    run(&mut commands, script);
    commands
}

fn compiled(script: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    file::compile(script.as_bytes(), &mut bytes).unwrap();
    bytes
}

/// The number of frames, or the error.
fn play(player: Result<Player, PlayError>) -> Result<u64, String> {
    let mut player = player.map_err(|error| error.to_string())?;
    while player.play_frame(&mut Discard::default()).map_err(|error| error.to_string())? {}
    Ok(player.frame())
}

fn play_script(script: impl Into<Vec<u8>>) -> Result<u64, String> {
    play(Player::script(Cursor::new(script.into())))
}

#[test]
fn version_1_has_these_bytes() {
    let mut expected = b"TSGLCMD\0\x01\0\0\0".to_vec();
    expected.extend([
        0x31,
        2 | 3 << 3,
        0,
        0,
        0x80,
        0x3F,
        0,
        0,
        0,
        0x40,
        0,
        0,
        0,
        0,
        0,
        0,
        0x80,
        0x3F,
    ]);
    expected.extend([0x70, 2, 1, 2, 3, 4, 5, 6, 7, 0xFF, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(
        compiled("glLightfv(GL_LIGHT2, GL_POSITION, 1, 2, 0)\nglPixels(0x01020304, 0x050607)"),
        expected
    );
}

#[test]
fn text_gives_the_commands_of_the_typed_calls() {
    let mut gl = Vec::new();
    Gl::clear(&mut gl, Buffers::COLOR | Buffers::DEPTH);
    gl.ortho([0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    gl.color3(1.0, 0.0, 0.2);
    gl.shininess(Face::Back, 8.0);
    gl.light_scalar(Light::L7, LightScalar::SpotCutoff, 45.0);
    gl.wrap_t(Wrap::ClampToEdge);
    gl.color_mask(true, false, true, false);
    gl.vertex2(-1.0, 0.5);
    let c = "glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT); // both
        glOrtho(0, 1, 2., 3.0f, 4e0, +5);
        glColor3ub(255, 0, 51); glMaterialf(GL_BACK, GL_SHININESS, 8);
        glLightf(GL_LIGHT7, GL_SPOT_CUTOFF, 45)  # degrees; (not radians)
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
        glColorMask(GL_TRUE, GL_FALSE, 1, 0);
        glVertex2fv({-1, .5});";
    for text in [
        c.into(),
        c.to_uppercase(),
        c.replace("GL_", "").replace("gl", "").replace([',', '(', ')'], "\t"),
    ] {
        assert_eq!(calls(&text), gl);
    }
    for text in [c.replace('\n', "\r\n"), c.replace('\n', "\r"), format!("\u{FEFF}{c}\n\n")] {
        assert_eq!(compiled(&text), compiled(c));
    }
}

#[test]
fn a_script_error_gives_the_line_and_the_cause() {
    for (script, message) in [
        ("\n\nglFrob(1)", "line 3: unknown call \"glFrob\""),
        ("glVertex3f(1, 2)", "line 1: glVertex3f: expected 3 numbers, found nothing"),
        ("glColor3f(0,5, 1, 1)", "line 1: glColor3f: expected 3 numbers"),
        ("glScale(1, x, 1)", "line 1: glScale: expected y (a number), found \"x\""),
        ("glEnd(1)", "expected no more arguments"),
        ("glFrontFace(GL_UP)", "expected winding (GL_CW, GL_CCW), found \"GL_UP\""),
        ("glFogf(GL_FOG, 1)", "GL_FOG_MODE or GL_FOG_DENSITY or"),
        ("# stack\nglPopMatrix()", "line 2: GL_STACK_UNDERFLOW: no matrix was pushed"),
        ("\nglBlendFunc(GL_DST_COLOR, GL_ZERO)", "line 2: GL_INVALID_ENUM: the GS blends only as"),
        (
            "glBegin(GL_LINES)\nglVertex2f(0, 0)",
            "line 2: GL_INVALID_OPERATION: the input ends before glEnd",
        ),
        ("g\0l\0", "line 1: this is not UTF-8 text"),
        (&" ".repeat(script::MAX_LINE_BYTES + 1), "line 1: the line is longer"),
    ] {
        let error = play_script(script).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn drawing_that_is_never_swapped_is_a_last_frame() {
    assert_eq!(play_script("# nothing"), Ok(0));
    assert_eq!(play_script(TRIANGLE), Ok(1));
    assert_eq!(play_script(format!("{TRIANGLE}SwapBuffers\nLoadIdentity")), Ok(1));
    assert_eq!(play_script(format!("{TRIANGLE}SwapBuffers\n{TRIANGLE}")), Ok(2));
}

#[test]
fn a_damaged_file_is_named_as_such() {
    let good = compiled(TRIANGLE);
    let error = |bytes: &[u8]| play(Player::commands(Cursor::new(bytes.to_vec()))).unwrap_err();
    assert!(error(b"").contains("not a .glcmd file"));
    assert!(error(TRIANGLE.as_bytes()).contains("not a .glcmd file"));
    assert!(error(&[&file::MAGIC[..], &[2, 0, 0, 0]].concat()).contains("version 2"));
    assert_eq!(error(&good[..good.len() - 1]), "command 5: the file ends in the middle of it");
}

#[test]
fn a_file_plays_on_after_a_gl_error() {
    let mut player =
        Player::commands(Cursor::new(compiled("PopMatrix; End; SwapBuffers"))).unwrap();
    assert!(player.play_frame(&mut Discard::default()).unwrap());
    assert_eq!(player.errors(), 2);
}

/// The packets of a frame.
#[derive(Default, PartialEq)]
struct Recording(Vec<u8>);

impl Output for Recording {
    fn gif(&mut self, packets: &[u8]) -> OutputResult {
        self.0.extend(packets);
        Ok(())
    }

    fn read(&mut self, _: &mut [u8]) -> OutputResult {
        Err("no readback".into())
    }

    fn vsync(&mut self, _: &Privileged) -> OutputResult {
        Ok(())
    }
}

#[test]
fn a_frame_is_the_same_after_skipping_as_after_playing() {
    let script = "Enable TEXTURE_2D; TexImage2D TEXTURE_2D 0 RGB 1 1; Pixels 0x123456\n".to_owned()
        + &format!("Rotate 7 0 0 1; {TRIANGLE}SwapBuffers\n").repeat(100);
    let [mut played, mut skipped] =
        [0; 2].map(|_| Player::script(Cursor::new(script.clone())).unwrap());
    let next = |player: &mut Player| {
        let mut recording = Recording::default();
        assert!(player.play_frame(&mut recording).unwrap());
        recording
    };
    let frames: Vec<_> = (0..51).map(|_| next(&mut played)).collect();
    skipped.skip(50).unwrap();
    assert!(next(&mut skipped) == frames[50] && frames[50] != frames[49]);
    assert_eq!(skipped.frame(), 51);
}

#[test]
fn an_output_failure_ends_play() {
    let mut player = Player::script("ReadPixels 0 0 4 4; SwapBuffers".as_bytes()).unwrap();
    assert_eq!(
        player.play_frame(&mut Recording::default()).unwrap_err().to_string(),
        "no readback"
    );
    assert!(!player.play_frame(&mut Recording::default()).unwrap());
}

#[test]
fn the_manuals_script_plays() {
    let script = MANUAL.split("```c\n").nth(1).and_then(|rest| rest.split("```").next());
    assert_eq!(play_script(script.unwrap()), Ok(1));
}

/// This also keeps the encoding from changing by accident.
#[test]
fn the_manual_lists_every_command_and_name_as_encoded() {
    let mut rows = Vec::new();
    for spec in TABLE {
        let list = |fields: &[Field], note: &dyn Fn(&Field) -> String| {
            fields
                .iter()
                .map(|field| format!("{}{}", field.name, note(field)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let control = list(spec.control, &|field| format!(":{}", field.kind.bits()));
        let mut data = list(spec.data, &|field| match (field.kind, field.default) {
            (Kind::Float, default) => default.map_or(String::new(), |value| format!("={value}")),
            (Kind::Integer, _) => ":i32".into(),
            _ => ":u32".into(),
        });
        if spec.operands > 0 {
            data = format!("{} operands", spec.operands);
        }
        rows.push(format!("| {:02X} | `{}` | {control} | {data} |", spec.opcode as u8, spec.text));
        for field in spec.control.iter().chain(spec.data) {
            if let Kind::Name(names) | Kind::Mask(names) = field.kind {
                rows.push(format!("| {} | {} |", field.name, names.join(", ")));
            }
        }
    }
    rows.retain(|row| !MANUAL.contains(row));
    assert!(rows.is_empty(), "docs/gl.md lacks:\n{}", rows.join("\n"));
}
