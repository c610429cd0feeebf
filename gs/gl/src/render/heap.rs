//! Places textures in local memory, and evicts the least recently used.

use std::ops::Range;

use tessera_model::memory::{BLOCKS, Buffer, Psm};
use tessera_model::reg::{self, filter, tfx, wrap};

use super::stream::Gif;
use super::texture::{Image, Texture, halve};
use super::window::{ACCUM, TEXTURES};
use crate::command::{Filter, Wrap};

/// The palette that turns an index into that much alpha, with a colour that modulates to no change.
const RAMP: Buffer = Buffer::new(TEXTURES, 1, Psm::Ct32);
const START: u32 = TEXTURES + 4;

/// A texture as the GS is to read it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct View {
    pub name: u32,
    /// The one colour channel that is read, as alpha. The GS can multiply a pixel by nothing else.
    pub plane: Option<usize>,
}

impl View {
    /// Each level with its place, from block `start`; the last value is the block after it.
    fn layout(self, texture: &Texture, start: u32) -> impl Iterator<Item = (&Image, Buffer, u32)> {
        let (psm, narrowest) = if self.plane.is_some() { (Psm::T8, 2) } else { (Psm::Ct32, 1) };
        texture.sampled().scan(start, move |next, image| {
            let [width, height] = image.size;
            let buffer = Buffer::new(*next, (width / 64).max(narrowest), psm);
            *next += Buffer { bp: 0, ..buffer }.block(width - 1, height - 1) + 1;
            Some((image, buffer, *next))
        })
    }

    pub fn blocks(self, texture: &Texture) -> u32 {
        self.layout(texture, 0).last().map_or(0, |(.., end)| end)
    }
}

struct Resident {
    view: View,
    blocks: Range<u32>,
    used: u64,
}

#[derive(Default)]
pub struct Heap {
    /// In the order of their addresses.
    residents: Vec<Resident>,
    clock: u64,
    has_ramp: bool,
    has_accum: bool,
}

impl Heap {
    /// Stops relying on anything that was uploaded.
    pub fn forget(&mut self) {
        self.residents.clear();
        self.has_ramp = false;
    }

    /// Forgets a texture that has changed.
    pub fn evict(&mut self, name: u32) {
        self.residents.retain(|resident| resident.view.name != name);
    }

    /// Gives up the accumulation buffer's memory.
    pub fn reserve_accum(&mut self) {
        self.has_accum = true;
        self.residents.retain(|resident| resident.blocks.end <= ACCUM.bp);
    }

    /// In blocks.
    pub fn capacity(&self) -> u32 {
        (if self.has_accum { ACCUM.bp } else { BLOCKS }) - START
    }

    /// Makes a complete texture the GS's, uploading it if it is not resident.
    pub fn bind(&mut self, gif: &mut Gif, view: View, texture: &Texture, with_alpha: bool) {
        let start = self.place(gif, view, texture);
        let (mut tex0, mut miptbp, mut last) = (reg::Tex0::new(), [0u64; 2], 0);
        for (level, (image, buffer, _)) in view.layout(texture, start).enumerate() {
            if level == 0 {
                tex0 = tex0.with_tbp0(buffer.bp).with_tbw(buffer.bw).with_psm(buffer.psm);
                tex0 = tex0.with_tw(image.size[0].ilog2()).with_th(image.size[1].ilog2());
            } else {
                let place = reg::Miptbp::new().with_tbp1(buffer.bp).with_tbw1(buffer.bw);
                miptbp[(level - 1) / 3] |= place.into_bits() << ((level - 1) % 3 * 20);
            }
            last = level as u32;
        }
        if view.plane.is_some() {
            self.upload_ramp(gif);
            tex0 = tex0.with_cbp(RAMP.bp).with_cld(1);
        }
        gif.set(reg::TEX0_1, tex0.with_tcc(with_alpha).with_tfx(tfx::MODULATE));
        let [mut min, mag] = [texture.min_filter, texture.mag_filter].map(gs_filter);
        if last > 0 {
            gif.set(reg::MIPTBP1_1, miptbp[0]);
            gif.set(reg::MIPTBP2_1, miptbp[1]);
        } else if min > filter::LINEAR {
            min = u32::from(min >= filter::LINEAR_MIPMAP_NEAREST);
        }
        // With MXL 0 the GS would always magnify.
        let mxl = last.max(u32::from(min != mag));
        gif.set(reg::TEX1_1, reg::Tex1::new().with_mxl(mxl).with_mmin(min).with_mmag(mag));
        let [s, t] =
            texture.wrap.map(|w| if w == Wrap::Repeat { wrap::REPEAT } else { wrap::CLAMP });
        gif.set(reg::CLAMP_1, reg::Clamp::new().with_wms(s).with_wmt(t));
    }

    fn place(&mut self, gif: &mut Gif, view: View, texture: &Texture) -> u32 {
        self.clock += 1;
        if let Some(resident) = self.residents.iter_mut().find(|resident| resident.view == view) {
            resident.used = self.clock;
            return resident.blocks.start;
        }
        let size = view.blocks(texture);
        let (index, start) = self.make_room(size);
        self.residents
            .insert(index, Resident { view, blocks: start..start + size, used: self.clock });
        for (image, buffer, _) in view.layout(texture, start) {
            match view.plane {
                None => gif.upload(buffer, image.size, image.texels.as_flattened()),
                Some(channel) => {
                    let plane: Vec<_> = image.texels.iter().map(|texel| texel[channel]).collect();
                    gif.upload(buffer, image.size, &plane);
                }
            }
        }
        start
    }

    /// The first gap of a size, as its place among the residents and its address.
    fn make_room(&mut self, size: u32) -> (usize, u32) {
        loop {
            let blocks = || self.residents.iter().map(|resident| &resident.blocks);
            let starts = [START].into_iter().chain(blocks().map(|blocks| blocks.end));
            let ends = blocks().map(|blocks| blocks.start).chain([START + self.capacity()]);
            let gap = starts.zip(ends).enumerate().find(|(_, (start, end))| start + size <= *end);
            let oldest = (0..self.residents.len()).min_by_key(|&index| self.residents[index].used);
            match (gap, oldest) {
                (Some((index, (start, _))), _) => return (index, start),
                (None, Some(oldest)) => drop(self.residents.remove(oldest)),
                // `Begin` refuses a texture that would not fit alone.
                (None, None) => return (0, START),
            }
        }
    }

    fn upload_ramp(&mut self, gif: &mut Gif) {
        if !std::mem::replace(&mut self.has_ramp, true) {
            // CSM1 exchanges bits 3 and 4 of an entry's number.
            let entry =
                |at: usize| [128, 128, 128, halve((at & 0xE7 | at >> 1 & 8 | at << 1 & 16) as u8)];
            gif.upload(RAMP, [16, 16], std::array::from_fn::<_, 256, _>(entry).as_flattened());
        }
    }
}

fn gs_filter(filter: Filter) -> u32 {
    match filter {
        Filter::Nearest => filter::NEAREST,
        Filter::Linear => filter::LINEAR,
        Filter::NearestMipmapNearest => filter::NEAREST_MIPMAP_NEAREST,
        Filter::NearestMipmapLinear => filter::NEAREST_MIPMAP_LINEAR,
        Filter::LinearMipmapNearest => filter::LINEAR_MIPMAP_NEAREST,
        Filter::LinearMipmapLinear => filter::LINEAR_MIPMAP_LINEAR,
    }
}
