//! Rectangles of local memory as pictures.

use tessera_model::clut::Load;
use tessera_model::context::Registers;
use tessera_model::memory::{Buffer, Rect};
use tessera_model::reg::{Tex0, Texclut};

use crate::image::Image;

/// A way to look at local memory.
pub struct View {
    pub buffer: Buffer,
    pub rect: Rect,
    /// A CSM1 palette for an indexed format. Without it indices are shades of grey.
    pub palette: Option<Buffer>,
    /// Show alpha as grey, in place of the colour.
    pub alpha: bool,
}

/// A pixel of `bits` bits as R, G, B and A. Five-bit channels are shifted left by three.
pub fn colour(value: u32, bits: u32) -> [u8; 4] {
    match bits {
        32 => value,
        24 => value | 0x80 << 24,
        16 => {
            value << 3 & 0xF8 | value << 6 & 0xF800 | value << 9 & 0xF8_0000 | value << 16 & 1 << 31
        }
        8 => value * 0x0101_0101,
        _ => value * 0x1111_1111,
    }
    .to_le_bytes()
}

impl View {
    pub fn image(&self, memory: &[u32]) -> Image {
        let Self { buffer, rect, .. } = *self;
        let load = self.palette.and_then(|palette| {
            let tex0 = Tex0::new().with_psm(buffer.psm).with_cld(1).with_cbp(palette.bp);
            let tex0 = tex0.with_cpsm(palette.psm.into_bits().into());
            Load::new(tex0, Texclut::new(), &mut [0; 2])
        });
        Image::from_fn((rect.x1 - rect.x0) as u32, (rect.y1 - rect.y0) as u32, |x, y| {
            let (mut source, mut at) = (buffer, [rect.x0 as u32 + x, rect.y0 as u32 + y]);
            if let Some(load) = &load {
                (source, at) = (load.buffer, load.position(buffer.read(memory, at[0], at[1])));
            }
            let [r, g, b, a] = colour(source.read(memory, at[0], at[1]), source.psm.bits());
            if self.alpha { [a; 3] } else { [r, g, b] }
        })
    }
}

/// The frame buffer of the selected context, up to the end of its scissor.
pub fn frame_buffer(memory: &[u32], registers: &Registers) -> Image {
    let (buffer, scissor) =
        (registers.context().frame_buffer(), registers.context().scissor_rect());
    let width = scissor.x1.min(64 * buffer.bw.max(1) as i32);
    View { buffer, rect: Rect::new(0, 0, width, scissor.y1), palette: None, alpha: false }
        .image(memory)
}
