//! The calls for texture objects and rectangles of pixels.

use super::Server;
use crate::command::{Call, Filter, Format, Pixel};
use crate::error::ErrorCode::{InvalidEnum, InvalidOperation, InvalidValue};
use crate::error::Result;
use crate::render::pixels;
use crate::render::stream::Gif;
use crate::render::texture::{Image, Texture};
use crate::render::window::Area;

/// An image whose pixels are still arriving.
pub struct Incoming {
    /// The level and format, if the image is for the bound texture.
    texture: Option<(u32, Format)>,
    size: [u32; 2],
    pixels: Vec<Pixel>,
}

impl Server {
    /// `None` for any other call.
    pub(super) fn image_call(&mut self, gif: &mut Gif, call: Call) -> Option<Result> {
        let name = self.state.unit().name;
        Some(match call {
            Call::BindTexture(name) => {
                self.renderer.textures.object(name).map(|_| self.state.unit().name = name)
            }
            Call::DeleteTexture(name) => {
                self.delete_texture(name);
                Ok(())
            }
            Call::TexImage(level, format, width, height) => Image::check(level, [width, height])
                .map(|()| self.expect(Some((level, format)), [width, height])),
            Call::GenerateMipmap() => {
                self.renderer.heap.evict(name);
                self.renderer.textures.generate_mipmap(name)
            }
            Call::MinFilter(filter) => {
                self.texture().map(|texture| texture.min_filter = filter).map(|()| {
                    // The filter decides which levels are resident.
                    self.renderer.heap.evict(name);
                })
            }
            Call::MagFilter(filter @ (Filter::Nearest | Filter::Linear)) => {
                self.texture().map(|texture| texture.mag_filter = filter)
            }
            Call::MagFilter(_) => Err(InvalidEnum.because("magnification is NEAREST or LINEAR")),
            Call::WrapS(wrap) => self.texture().map(|texture| texture.wrap[0] = wrap),
            Call::WrapT(wrap) => self.texture().map(|texture| texture.wrap[1] = wrap),

            Call::DrawPixels(width, height) => {
                pixels::check([width, height]).map(|()| self.expect(None, [width, height]))
            }
            Call::ReadPixels(x, y, width, height) => {
                let read = pixels::read(gif, &self.state, Area { x, y, width, height });
                read.map(|pixels| self.pixels_read = pixels)
            }
            Call::CopyPixels(x, y, width, height) => {
                let read = pixels::read(gif, &self.state, Area { x, y, width, height });
                read.and_then(|pixels| self.draw_pixels(gif, [width, height], &pixels))
            }
            _ => return None,
        })
    }

    fn texture(&mut self) -> Result<&mut Texture> {
        self.renderer.textures.object(self.state.unit().name)
    }

    fn delete_texture(&mut self, name: u32) {
        if name != 0 {
            self.renderer.textures.delete(name);
            self.renderer.heap.evict(name);
            self.state
                .units
                .iter_mut()
                .filter(|unit| unit.name == name)
                .for_each(|unit| unit.name = 0);
        }
    }

    fn expect(&mut self, texture: Option<(u32, Format)>, size: [u32; 2]) {
        self.incoming =
            (!size.contains(&0)).then(|| Incoming { texture, size, pixels: Vec::new() });
    }

    pub(super) fn take_pixels(&mut self, gif: &mut Gif, count: u32, group: [Pixel; 4]) -> Result {
        let group = group.get(..count as usize);
        let group = group.ok_or(InvalidValue.because("a command holds at most four pixels"))?;
        let missing =
            |image: &Incoming| (image.size[0] * image.size[1]) as usize - image.pixels.len();
        let image = self.incoming.as_mut().filter(|image| group.len() <= missing(image));
        let image = image.ok_or(InvalidOperation.because("no image has room for these pixels"))?;
        image.pixels.extend_from_slice(group);

        let Some(mut image) = self.incoming.take_if(|image| missing(image) == 0) else {
            return Ok(());
        };
        pixels::transfer(&self.state, &mut image.pixels);
        let Some((level, format)) = image.texture else {
            return self.draw_pixels(gif, image.size, &image.pixels);
        };
        let name = self.state.unit().name;
        self.renderer.heap.evict(name);
        self.renderer.textures.define(
            name,
            level as usize,
            Image::new(format, image.size, image.pixels),
        )
    }

    fn draw_pixels(&mut self, gif: &mut Gif, size: [u32; 2], pixels: &[Pixel]) -> Result {
        self.drawn = true;
        pixels::draw(gif, &self.state, size, pixels)
    }
}
