//! Drawing and reading rectangles of pixels.

use tessera_model::memory::Rect;

use super::fragment;
use super::stream::{Gif, Sprites};
use super::texture::halve;
use super::window::{self, Area, COLOR, HEIGHT, SCRATCH, WIDTH};
use crate::command::Pixel;
use crate::error::ErrorCode::InvalidValue;
use crate::error::Result;
use crate::state::State;

const MAX_SIDE: u32 = 2048;

pub fn check(size: [u32; 2]) -> Result {
    let fits = size.iter().all(|&side| side <= MAX_SIDE);
    InvalidValue.unless(fits, "a rectangle of pixels has sides of at most 2048")
}

/// Applies each channel's scale and bias.
pub fn transfer(state: &State, pixels: &mut [Pixel]) {
    for channel in 0..4 {
        let (scale, bias) = (state.pixel_transfer[channel], state.pixel_transfer[4 + channel]);
        if (scale, bias) != (1.0, 0.0) {
            let table: [u8; 256] =
                std::array::from_fn(|n| (n as f32 * scale + bias * 255.0 + 0.5) as u8);
            pixels.iter_mut().for_each(|pixel| pixel[channel] = table[usize::from(pixel[channel])]);
        }
    }
}

/// An area of the colour buffer after scale and bias, bottom row first. Beyond the window is black.
pub fn read(gif: &mut Gif, state: &State, area: Area) -> Result<Vec<Pixel>> {
    check([area.width, area.height])?;
    let mut pixels = vec![[0, 0, 0, 255]; (area.width * area.height) as usize];
    let rect = area.rect();
    if !rect.is_empty() {
        // Rows of whole quadwords.
        let wide = Rect { x0: rect.x0 & !3, x1: (rect.x1 + 3) & !3, ..rect };
        let rows = gif.download(COLOR, wide);
        for (y, row) in (rect.y0..).zip(rows.chunks((wide.x1 - wide.x0) as usize)) {
            let start = (HEIGHT as i32 - 1 - y - area.y) * area.width as i32 + rect.x0 - area.x;
            let row = &row[(rect.x0 - wide.x0) as usize..(rect.x1 - wide.x0) as usize];
            for (pixel, read) in pixels[start as usize..].iter_mut().zip(row) {
                pixel[..3].copy_from_slice(&read[..3]);
            }
        }
    }
    transfer(state, &mut pixels);
    Ok(pixels)
}

/// Draws pixels, bottom row first, at the raster position.
pub fn draw(gif: &mut Gif, state: &State, size: [u32; 2], pixels: &[Pixel]) -> Result {
    let target = fragment::target(state)?;
    let Some(position) = state.raster_position else { return Ok(()) };
    // Each column or row of the window that is covered, with the image's that covers it.
    let [columns, rows] = [(0, WIDTH), (1, HEIGHT)].map(|(axis, count)| {
        let source = |at: u32| {
            let index = (at as f32 + 0.5 - position[axis]) / state.pixel_zoom[axis];
            (0.0..size[axis] as f32).contains(&index).then_some((at as i32, index as usize))
        };
        (0..count).filter_map(source).collect::<Vec<_>>()
    });
    let (Some(&(x, _)), Some(&(y, _))) = (columns.first(), rows.first()) else { return Ok(()) };
    let area = Area { x, y, width: columns.len() as u32, height: rows.len() as u32 };
    let z = state.fragment.z(position.z) as u32;
    let fog = (state.fog.factor(position.w) * 256.0 + 0.5) as u8;
    let mut texels = Vec::new();
    for (_, band) in window::bands(area.rect().intersect(state.fragment.scissor(state.enabled))) {
        texels.clear();
        for line in band.y0..band.y1 {
            let row = &pixels[rows[(HEIGHT as i32 - 1 - line - y) as usize].1 * size[0] as usize..];
            let columns = &columns[(band.x0 - x) as usize..(band.x1 - x) as usize];
            let texel = |[r, g, b, a]: Pixel| [r, g, b, halve(a)];
            texels.extend(columns.iter().map(|&(_, column)| texel(row[column])));
        }
        let size = [band.x1 - band.x0, band.y1 - band.y0].map(|side| side as u32);
        gif.upload(SCRATCH, size, texels.as_flattened());
        Sprites { z, fog, ..Sprites::copy(target, SCRATCH, [-band.x0, -band.y0]) }.draw(gif, band);
    }
    Ok(())
}
