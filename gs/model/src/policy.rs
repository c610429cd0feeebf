//! Enhancement policy on the host: nothing here affects sample 0.

use crate::footprint::{Footprint, Lanes, PageSet, visit_blocks};
use crate::memory::{Buffer, Rect};
use crate::pipeline::Pipeline;
use crate::sampling::{MAX_SAMPLES, Sampling};
use crate::texture::Texture;

/// Which pages hold drawn pictures rather than uploaded art, by lane. Only textures from those are
/// read per sample. It follows from the GIF stream alone.
#[derive(Clone, Debug, Default)]
pub struct Drawn([PageSet; Lanes::COUNT]);

impl Drawn {
    fn mark(&mut self, pages: PageSet, lanes: Lanes, drawn: bool) {
        for lane in lanes.indices() {
            self.0[lane] =
                if drawn { self.0[lane].or(&pages) } else { self.0[lane].without(&pages) };
        }
    }

    fn any(&self, pages: PageSet, lanes: Lanes) -> bool {
        lanes.indices().any(|lane| !self.0[lane].and(&pages).is_empty())
    }

    /// Whether drawing to `lanes` of these pages would tell nothing new.
    #[inline]
    pub fn all(&self, pages: PageSet, lanes: Lanes) -> bool {
        lanes.indices().all(|lane| pages.without(&self.0[lane]).is_empty())
    }

    /// Notes the end of an epoch that may have drawn `pixels`.
    pub fn note_epoch(&mut self, pipeline: &Pipeline, pixels: Rect) {
        for attachment in pipeline.attachments.iter().filter(|a| !a.written.is_empty()) {
            self.mark(pages_of(attachment.buffer, pixels), attachment.written, true);
        }
    }

    /// Notes what EXTWRITE stores.
    pub fn note_scanout(&mut self, pages: PageSet) {
        self.mark(pages, Lanes::ALL, true);
    }

    /// Notes the start of an upload.
    pub fn note_upload(&mut self, buffer: Buffer, rect: Rect) {
        let lanes = Lanes::of(buffer.psm);
        visit_blocks(buffer, rect, |page, _| {
            lanes.indices().for_each(|i| self.0[i].set(page, false))
        });
    }

    /// Notes a local copy.
    pub fn note_copy(&mut self, source: (Buffer, Rect), destination: (Buffer, Rect)) {
        let drawn = self.any(pages_of(source.0, source.1), Lanes::of(source.0.psm));
        self.mark(pages_of(destination.0, destination.1), Lanes::of(destination.0.psm), drawn);
    }

    /// Whether the extra samples read their own planes of a texture, given all that it can reach.
    pub fn holds(&self, texture: &Texture, everywhere: &Footprint) -> bool {
        !texture.extent.is_mipmapped() && self.any(everywhere.pages(), texture.lanes)
    }
}

fn pages_of(buffer: Buffer, rect: Rect) -> PageSet {
    let mut pages = PageSet::default();
    visit_blocks(buffer, rect, |page, _| pages.set(page, true));
    pages
}

/// How many samples share one run of the texture, fog and alpha stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShadingRate {
    Sample,
    /// About four runs a pixel.
    Quarter,
    Pixel,
}

impl ShadingRate {
    pub const ALL: [Self; 3] = [Self::Sample, Self::Quarter, Self::Pixel];

    /// The samples that share a run with `sample`, as a mask, and the offset at which it is made.
    /// Sample 0's is always the native position.
    pub fn group(self, sampling: Sampling, sample: usize) -> (u32, [i32; 2]) {
        let offsets = sampling.offsets();
        let quadrant = |s: usize| offsets[s].map(|offset| offset < 0);
        let mask = (0..offsets.len())
            .filter(|&other| match self {
                Self::Pixel => true,
                Self::Quarter if sample != 0 && other != 0 => quadrant(other) == quadrant(sample),
                _ => other == sample,
            })
            .fold(0u32, |mask, other| mask | 1 << other);
        let members = mask.count_ones() as i32;
        let sum = |axis: usize| -> i32 {
            (0..MAX_SAMPLES).filter(|s| mask >> s & 1 != 0).map(|s| offsets[s][axis]).sum()
        };
        let centre = [0, 1].map(|axis| (2 * sum(axis) + members).div_euclid(2 * members));
        (mask, if mask & 1 != 0 { [0, 0] } else { centre })
    }
}

/// The sample nearest to an offset from the native position; the first on a tie.
pub fn nearest_sample(sampling: Sampling, [x, y]: [i32; 2]) -> usize {
    let offsets = sampling.offsets();
    let distance = |&s: &usize| (offsets[s][0] - x).pow(2) + (offsets[s][1] - y).pow(2);
    (0..offsets.len()).min_by_key(distance).unwrap_or(0)
}
