//! Captions, drawn as rectangles so that they stay sharp at any scale.

use font8x8::legacy::BASIC_LEGACY;

use super::shapes::{color, rectangle, rgb};
use crate::command::{Capability, Factor, Gl, MatrixMode, Primitive};
use crate::{HEIGHT, WIDTH};

/// Resets the state, and makes a unit one pixel.
pub fn flat(gl: &mut impl Gl) {
    gl.reset();
    gl.matrix_mode(MatrixMode::Projection);
    gl.ortho([0.0, WIDTH as f32, 0.0, HEIGHT as f32, -1.0, 1.0]);
    gl.matrix_mode(MatrixMode::ModelView);
}

/// Writes ASCII from its bottom left corner, with `dot` pixels to each of a glyph's eight.
pub fn write(gl: &mut impl Gl, text: &str, [x, y]: [f32; 2], dot: f32) {
    gl.begin(Primitive::Quads);
    for (index, letter) in text.bytes().enumerate() {
        for (row, &(mut bits)) in BASIC_LEGACY[usize::from(letter & 127)].iter().rev().enumerate() {
            while bits != 0 {
                let start = bits.trailing_zeros();
                let end = start + (bits >> start).trailing_ones();
                bits &= (0xFF_u32 << end) as u8;
                let [left, right] =
                    [start, end].map(|bit| x + (index as u32 * 8 + bit) as f32 * dot);
                rectangle(gl, [left, y + row as f32 * dot, right, y + (row + 1) as f32 * dot]);
            }
        }
    }
    gl.end();
}

/// Writes small text centred on `x`.
pub fn label(gl: &mut impl Gl, text: &str, [x, y]: [f32; 2]) {
    color(gl, rgb(0xC9D2E6));
    write(gl, text, [x - 4.0 * text.len() as f32, y], 1.0);
}

/// The bar at the bottom: the title, and a mark for each page.
pub fn caption(gl: &mut impl Gl, title: &str, page: usize, pages: usize) {
    flat(gl);
    gl.enable(Capability::Blend);
    gl.blend_func(Factor::SrcAlpha, Factor::OneMinusSrcAlpha);
    gl.begin(Primitive::Quads);
    gl.color4(0.02, 0.03, 0.07, 0.625);
    rectangle(gl, [0.0, 0.0, WIDTH as f32, 32.0]);
    for mark in 0..pages {
        let x = (WIDTH as usize - 6 - 10 * (pages - mark)) as f32;
        color(gl, rgb(if mark == page { 0xFFC857 } else { 0x566080 }));
        rectangle(gl, [x, 13.0, x + 6.0, 19.0]);
    }
    gl.end();
    gl.disable(Capability::Blend);
    color(gl, rgb(0xF2EEE4));
    write(gl, title, [12.0, 7.0], 2.0);
}
