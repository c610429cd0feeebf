//! The window: its coordinates, its video mode and its buffers in local memory.

use glam::{Vec2, Vec4, vec2};
use tessera_model::memory::{BLOCKS, Buffer, Psm, Rect};
use tessera_model::privileged::{Privileged, Scan, VideoMode};
use tessera_model::reg::{self, ztst};

use super::stream::{Gif, Sprites, Target, blend};
use crate::command::Buffers;
use crate::state::State;

pub const WIDTH: u32 = 640;
pub const HEIGHT: u32 = 480;
pub const ALL: Rect = Rect::sized(0, 0, WIDTH, HEIGHT);
pub const MAX_Z: u32 = Psm::Z24.max();
/// XYOFFSET in pixels, which centres the window in the GS's 4096 by 4096.
pub const ORIGIN: [i32; 2] = [2048 - WIDTH as i32 / 2, 2048 - HEIGHT as i32 / 2];

const fn rows(count: u32) -> u32 {
    WIDTH * count / 64
}

const fn buffer(bp: u32, psm: Psm) -> Buffer {
    Buffer::new(bp, WIDTH / 64, psm)
}

pub const COLOR: Buffer = buffer(0, Psm::Ct32);
pub const DEPTH: Buffer = buffer(rows(HEIGHT), Psm::Z24);
/// A band as wide as the window, for pixel rectangles and for fragments that take several passes.
pub const SCRATCH: Buffer = buffer(2 * rows(HEIGHT), Psm::Ct32);
pub const SCRATCH_ROWS: u32 = 32;
/// Textures lie from here to the end of memory, or to `ACCUM` once that is used.
pub const TEXTURES: u32 = SCRATCH.bp + rows(SCRATCH_ROWS);
pub const ACCUM: Buffer = buffer(BLOCKS - rows(HEIGHT), Psm::Ct32);

/// The display registers with which every frame is shown.
pub fn privileged() -> Privileged {
    Privileged::standard(VideoMode::Vesa, Scan::Progressive, COLOR, WIDTH, HEIGHT)
}

/// A rectangle in GL's window coordinates, whose Y points up.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub x: i32,
    pub y: i32,
    pub width: u32,
    pub height: u32,
}

impl Area {
    /// The part within the window, in the GS's pixels.
    pub fn rect(self) -> Rect {
        let span = |start: i32, size, limit: u32| {
            [start, start.saturating_add_unsigned(size)].map(|end| end.clamp(0, limit as i32))
        };
        let ([x0, x1], [y0, y1]) =
            (span(self.x, self.width, WIDTH), span(self.y, self.height, HEIGHT));
        Rect::new(x0, HEIGHT as i32 - y1, x1, HEIGHT as i32 - y0)
    }
}

/// A point of the window in sixteenths of the GS's pixels, whose centres are at whole numbers.
pub fn to_gs(point: Vec2) -> Vec2 {
    (vec2(point.x + ORIGIN[0] as f32, HEIGHT as f32 - point.y + ORIGIN[1] as f32) - 0.5) * 16.0
}

/// The parts of a rectangle that fit in the scratch buffer, each with the row that its band starts on.
pub fn bands(rect: Rect) -> impl Iterator<Item = (i32, Rect)> {
    let band = move |top| (top as i32, rect.intersect(Rect::sized(0, top, WIDTH, SCRATCH_ROWS)));
    (0..HEIGHT).step_by(SCRATCH_ROWS as usize).map(band).filter(|(_, part)| !part.is_empty())
}

/// A colour as bytes, with 1 as 255.
pub fn bytes(color: Vec4) -> [u8; 4] {
    (color * 255.0 + 0.5).to_array().map(|channel| channel as u8)
}

/// Clears the colour and depth buffers, within the scissor and the write masks.
pub fn clear(gif: &mut Gif, state: &State, buffers: Buffers) {
    let fragment = &state.fragment;
    let target = Target {
        mask: if buffers.contains(Buffers::COLOR) { fragment.color_mask } else { u32::MAX },
        write_z: buffers.contains(Buffers::DEPTH) && fragment.depth_mask,
        test: reg::Test::new().with_zte(true).with_ztst(ztst::ALWAYS),
        ..Target::plain(COLOR)
    };
    let (color, z) = (bytes(state.clear_color), fragment.z(state.clear_depth) as u32);
    Sprites { z, ..Sprites::solid(target, color) }.draw(gif, fragment.scissor(state.enabled));
}

/// Replaces each Z by its distance from the largest.
pub fn invert_depth(gif: &mut Gif) {
    let target = Target { blend: Some(blend::SUBTRACT_DESTINATION), ..Target::plain(DEPTH) };
    Sprites::solid(target, [255; 4]).draw(gif, ALL);
}
