//! Texture objects, kept on the host.

use std::collections::BTreeMap;

use glam::{Vec2, vec2};

use crate::command::{Filter, Format, Pixel, Wrap};
use crate::error::ErrorCode::{InvalidOperation, InvalidValue, OutOfMemory};
use crate::error::Result;

const MAX_SIZE: u32 = 512;
const LEVELS: usize = MAX_SIZE.ilog2() as usize + 1;
/// The GS samples no further levels.
const GS_LEVELS: usize = 7;
const MAX_OBJECTS: usize = 4096;
const MAX_TEXELS: usize = 64 << 20;

/// One level. Its texels are as the GS reads them: all four channels, with 128 as alpha one.
#[derive(Clone)]
pub struct Image {
    pub format: Format,
    pub size: [u32; 2],
    pub texels: Vec<Pixel>,
}

/// The GS's form of a pixel's alpha.
pub fn halve(alpha: u8) -> u8 {
    ((u32::from(alpha) * 128 + 127) / 255) as u8
}

impl Image {
    pub fn check(level: u32, size: [u32; 2]) -> Result {
        InvalidValue.unless((level as usize) < LEVELS, "a texture's levels are 0 to 9")?;
        let fits = |side: &u32| side.is_power_of_two() && *side <= MAX_SIZE >> level;
        InvalidValue.unless(size.iter().all(fits), "a texture's sides are powers of two up to 512")
    }

    pub fn new(format: Format, size: [u32; 2], mut texels: Vec<Pixel>) -> Self {
        for texel in &mut texels {
            let [r, g, b, a] = *texel;
            *texel = match format {
                Format::Alpha => [255, 255, 255, halve(a)],
                Format::Rgb => [r, g, b, 128],
                Format::Rgba => [r, g, b, halve(a)],
                Format::Luminance => [r, r, r, 128],
                Format::LuminanceAlpha => [r, r, r, halve(a)],
            };
        }
        Self { format, size, texels }
    }

    /// The next level, by a box filter.
    fn reduce(&self) -> Option<Self> {
        let [width, height] = self.size;
        let size = self.size.map(|side| side.div_ceil(2));
        let texel = |index: u32| {
            let (x, y) = (index % size[0] * 2, index / size[0] * 2);
            let taps = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]
                .map(|(x, y)| self.texels[(y % height * width + x % width) as usize]);
            [0, 1, 2, 3]
                .map(|c| ((taps.iter().map(|tap| u32::from(tap[c])).sum::<u32>() + 2) / 4) as u8)
        };
        let texels = || (0..size[0] * size[1]).map(texel).collect();
        (size != self.size).then(|| Self { format: self.format, size, texels: texels() })
    }
}

pub struct Texture {
    levels: [Option<Image>; LEVELS],
    pub min_filter: Filter,
    pub mag_filter: Filter,
    pub wrap: [Wrap; 2],
}

impl Default for Texture {
    fn default() -> Self {
        let (min_filter, mag_filter) = (Filter::NearestMipmapLinear, Filter::Linear);
        Self { levels: Default::default(), min_filter, mag_filter, wrap: [Wrap::Repeat; 2] }
    }
}

impl Texture {
    fn is_mipmapped(&self) -> bool {
        !matches!(self.min_filter, Filter::Nearest | Filter::Linear)
    }

    /// The first level, if every level that the filter needs is there and fits it.
    pub fn complete(&self) -> Option<&Image> {
        let base = self.levels[0].as_ref()?;
        let fits = |(level, image): (usize, &Option<Image>)| {
            let size = base.size.map(|side| (side >> level).max(1));
            image.as_ref().is_some_and(|image| image.size == size && image.format == base.format)
        };
        self.levels[..self.needed(base)].iter().enumerate().all(fits).then_some(base)
    }

    fn needed(&self, base: &Image) -> usize {
        if self.is_mipmapped() { base.size[0].max(base.size[1]).ilog2() as usize + 1 } else { 1 }
    }

    /// The levels of a complete texture that the GS samples.
    pub fn sampled(&self) -> impl Iterator<Item = &Image> {
        let count = self.levels[0].as_ref().map_or(0, |base| self.needed(base).min(GS_LEVELS));
        self.levels[..count].iter().flatten()
    }

    fn texels(&self) -> usize {
        self.levels.iter().flatten().map(|image| image.texels.len()).sum()
    }
}

/// How far S and T may be from zero for a texture of this size. S, T and Q share 15 bits, so the
/// error grows with the square of that; this keeps it near a tenth of a texel.
pub fn reach(size: [u32; 2]) -> Vec2 {
    Vec2::splat(40.0 / texels(size).max_element().sqrt())
}

pub fn texels(size: [u32; 2]) -> Vec2 {
    vec2(size[0] as f32, size[1] as f32)
}

#[derive(Default)]
pub struct Textures {
    objects: BTreeMap<u32, Texture>,
    texels: usize,
}

impl Textures {
    pub fn get(&self, name: u32) -> Option<&Texture> {
        self.objects.get(&name)
    }

    /// The object with a name, which is made at its first use.
    pub fn object(&mut self, name: u32) -> Result<&mut Texture> {
        let room = self.objects.len() < MAX_OBJECTS || self.objects.contains_key(&name);
        OutOfMemory.unless(room, "there are 4096 textures already")?;
        Ok(self.objects.entry(name).or_default())
    }

    pub fn delete(&mut self, name: u32) {
        self.texels -= self.objects.remove(&name).map_or(0, |texture| texture.texels());
    }

    pub fn define(&mut self, name: u32, level: usize, image: Image) -> Result {
        let total = self.texels + image.texels.len();
        let slot = &mut self.object(name)?.levels[level];
        let total = total - slot.as_ref().map_or(0, |old| old.texels.len());
        OutOfMemory.unless(total <= MAX_TEXELS, "textures would take more than 256 MiB")?;
        *slot = Some(image);
        self.texels = total;
        Ok(())
    }

    pub fn generate_mipmap(&mut self, name: u32) -> Result {
        for level in 1..LEVELS {
            let above = self.object(name)?.levels[level - 1].as_ref();
            let above = above.ok_or(InvalidOperation.because("the texture has no level 0"))?;
            let Some(image) = above.reduce() else { break };
            self.define(name, level, image)?;
        }
        Ok(())
    }
}
