//! The built-in demonstration: pages drawn with the API, stepped and orbited with a pad.

mod pages;
mod scene;
mod shapes;
mod text;
mod textures;

use bytemuck::{Pod, Zeroable};

use crate::command::{Gl, MatrixMode};
use crate::output::{Output, OutputResult};
use crate::server::{Context, Server};

/// The buttons that are held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pad {
    pub previous: bool,
    pub next: bool,
    pub left: bool,
    pub right: bool,
    pub up: bool,
    pub down: bool,
    pub zoom_in: bool,
    pub zoom_out: bool,
    pub pause: bool,
}

/// Every animation repeats after this many frames.
const PERIOD: u32 = 3600;

/// All that a frame depends on. Save states hold it, so its layout is fixed; any bytes are valid.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Position {
    frame: u32,
    /// In 65536ths of a turn.
    yaw: u16,
    /// In degrees.
    pitch: i8,
    zoom: i8,
    page: u8,
    paused: u8,
    /// The buttons that act once a press, as they were in the last frame.
    held: u8,
    reserved: [u8; 5],
}

impl Position {
    fn step(&mut self, pad: Pad) {
        let held = u8::from(pad.previous) | u8::from(pad.next) << 1 | u8::from(pad.pause) << 2;
        let pressed = held & !std::mem::replace(&mut self.held, held);
        if pressed & 3 != 0 {
            let step = if pressed & 1 != 0 { Tour::PAGES.len() - 1 } else { 1 };
            let page = ((usize::from(self.page) + step) % Tour::PAGES.len()) as u8;
            *self = Self { page, held, paused: self.paused, ..Self::default() };
        }
        self.paused ^= pressed >> 2;
        let axis = |plus: bool, minus: bool| i8::from(plus) - i8::from(minus);
        self.yaw = self.yaw.wrapping_add_signed(i16::from(axis(pad.right, pad.left)) * 300);
        self.pitch = self.pitch.saturating_add(axis(pad.up, pad.down)).clamp(-60, 60);
        self.zoom = self.zoom.saturating_add(axis(pad.zoom_in, pad.zoom_out)).clamp(-40, 40);
    }
}

/// What a page is drawn from.
#[derive(Clone, Copy)]
struct View {
    /// From 0 to 1 over the period.
    phase: f32,
    /// In degrees.
    yaw: f32,
    pitch: f32,
    /// Multiplies the camera's distance.
    distance: f32,
}

impl View {
    /// An angle in degrees that makes this many turns in a period.
    fn spin(self, turns: u32) -> f32 {
        (self.phase * turns as f32).fract() * 360.0
    }

    /// Loads a camera that looks at the origin from a distance and from `pitch` degrees above.
    fn orbit(self, gl: &mut impl Gl, distance: f32, pitch: f32) {
        gl.matrix_mode(MatrixMode::ModelView);
        gl.load_identity();
        gl.translate(0.0, 0.0, -distance * self.distance);
        gl.rotate(pitch + self.pitch, 1.0, 0.0, 0.0);
        gl.rotate(-self.yaw, 0.0, 1.0, 0.0);
    }
}

/// Draws the tour a frame at a time.
#[derive(Default)]
pub struct Tour {
    position: Position,
    /// Holds the textures from one frame to the next.
    server: Option<Box<Server>>,
}

impl Tour {
    pub const POSITION_BYTES: usize = size_of::<Position>();
    pub const PAGES: [&str; 8] = [
        "Tessera",
        "Wireframe cube",
        "Sierpinski gasket",
        "Concave polygons",
        "Texture functions",
        "Lighting",
        "Lighting, five passes accumulated",
        "Pixel scale and bias",
    ];

    pub fn new() -> Self {
        Self::default()
    }

    pub fn position(&self) -> [u8; Self::POSITION_BYTES] {
        bytemuck::cast(self.position)
    }

    pub fn set_position(&mut self, position: [u8; Self::POSITION_BYTES]) {
        self.position = bytemuck::cast(position);
    }

    /// Goes to the start of one of [`Tour::PAGES`].
    pub fn set_page(&mut self, index: usize) {
        self.position = Position { page: (index % Self::PAGES.len()) as u8, ..Position::default() };
    }

    /// Follows the pad, then draws and shows one frame.
    pub fn draw_frame(&mut self, pad: Pad, output: &mut dyn Output) -> OutputResult {
        self.position.step(pad);
        let server = self.server.take();
        let first = server.is_none();
        let mut gl = Context::resume(server.unwrap_or_default(), output);
        if first {
            Self::define_textures(&mut gl);
        }
        self.draw(&mut gl);
        gl.swap_buffers();
        let result =
            gl.check_output().and(gl.get_error().map_or(Ok(()), |error| Err(error.into())));
        self.server = Some(gl.server);
        self.position.frame =
            (self.position.frame % PERIOD) + u32::from(self.position.paused & 1 == 0);
        result
    }

    /// Makes the calls that [`Tour::draw`] needs to have been made once.
    pub fn define_textures(gl: &mut impl Gl) {
        textures::define(gl);
    }

    /// Makes the calls of the present frame, from `Reset` to just before `SwapBuffers`.
    pub fn draw(&self, gl: &mut impl Gl) {
        let position = self.position;
        let view = View {
            phase: (position.frame % PERIOD) as f32 / PERIOD as f32,
            yaw: f32::from(position.yaw) * (360.0 / 65536.0),
            pitch: position.pitch.into(),
            distance: (f32::from(position.zoom) / -64.0).exp2(),
        };
        let page = usize::from(position.page) % Self::PAGES.len();
        gl.reset();
        match page {
            0 => scene::draw(gl, view),
            1 => pages::wireframe(gl, view),
            2 => pages::gasket(gl, view),
            3 => pages::flag(gl, view),
            4 => pages::texture_functions(gl, view),
            5 => pages::lighting(gl, view, false),
            6 => pages::lighting(gl, view, true),
            _ => pages::pixels(gl, view),
        }
        text::caption(gl, Self::PAGES[page], page, Self::PAGES.len());
    }
}
