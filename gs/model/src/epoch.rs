//! When texture reads see what was drawn. Every rule here depends on the GIF stream alone.
//!
//! An epoch is a run of primitives that read texels as they were when it began. A change of drawing
//! state, a CLUT load, a transfer, TEXFLUSH and a vsync each end one. So do [`Epoch::is_full`] and
//! [`Epoch::is_ended_by`].

use wide::{i16x8, u16x8};

use crate::footprint::Footprint;
use crate::memory::Rect;
use crate::pipeline::Pipeline;
use crate::texture::{Range, Texture};
use crate::vertex::Vertex;
use crate::work::layout::{SHAPE_SPRITE, SHAPE_TRIANGLE, pair};

/// The most primitives in an epoch.
pub const MAX_PRIMITIVES: u32 = 4096;

/// An epoch is full at this load. A primitive adds its size in pixels, plus [`PRIMITIVE_LOAD`].
pub const FULL_LOAD: u32 = 1 << 24;
pub const PRIMITIVE_LOAD: u32 = FULL_LOAD / MAX_PRIMITIVES;

/// What a primitive reads from the texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    Nothing,
    /// Each pixel reads itself, as the previous primitive left it.
    OwnPixel,
    /// Texels within a range of coordinates, as they were when the epoch began.
    Texels(Range),
}

impl Reads {
    #[inline]
    pub fn of(pipeline: &Pipeline, vertices: &[Vertex; 3]) -> Self {
        let pixels = pipeline.pixels_of(vertices);
        match &pipeline.texture {
            Some(_) if pixels.is_empty() => Self::Nothing,
            Some(_) if reads_own_pixel(pipeline, vertices, pixels) => Self::OwnPixel,
            Some(texture) => Self::Texels(texture.mapping.range(vertices)),
            None => Self::Nothing,
        }
    }
}

/// The own-pixel test: the texture is the frame buffer, and every vertex maps to itself.
#[inline]
fn reads_own_pixel(pipeline: &Pipeline, vertices: &[Vertex; 3], pixels: Rect) -> bool {
    let Some(texture) = &pipeline.texture else { return false };
    let same_pixels = texture.extent.levels[0].has_elements_of(pipeline.attachments[0].buffer);
    let fills = matches!(pipeline.control.shape(), SHAPE_TRIANGLE | SHAPE_SPRITE);
    let affine = texture.mapping.fst || texture.mapping.sprite || {
        vertices.iter().all(|vertex| vertex.q >> 8 == vertices[0].q >> 8)
    };
    if !same_pixels || !fills || !affine || pipeline.control.aa1() || texture.extent.is_mipmapped()
    {
        return false;
    }
    let within = if texture.extent.linear { 8..9 } else { 0..16 };
    let coordinates = texture.mapping.at_vertices(vertices);
    let on_itself = |v: usize, i: usize| {
        within.contains(&(coordinates[v][i] - (vertices[v].position()[i] - pipeline.offset[i])))
    };
    (on_itself(0, 0) & on_itself(0, 1))
        && (on_itself(1, 0) & on_itself(1, 1) & on_itself(2, 0) & on_itself(2, 1))
        && texture.extent.is_identity_over(pixels)
}

/// What an epoch has drawn so far.
#[derive(Clone, Copy, Debug)]
pub struct Epoch {
    pub primitives: u32,
    pub load: u32,
    /// The least and greatest vertex position.
    pub min: [i32; 2],
    pub max: [i32; 2],
    /// The texture pages of the last primitive that read texels, and of all of them.
    last_pages: Rect,
    pages: Rect,
}

impl Default for Epoch {
    fn default() -> Self {
        Self {
            primitives: 0,
            load: 0,
            min: [0xFFFF; 2],
            max: [0; 2],
            last_pages: Rect::EMPTY,
            pages: Rect::EMPTY,
        }
    }
}

/// The texture pages under a range, and whether the range is smaller than a page.
fn pages_of(texture: &Texture, [u, v]: Range) -> (Rect, bool) {
    let extent = &texture.extent;
    let (width, height) = extent.levels[extent.sampled[0] as usize].psm.layout().page_shift();
    let (x, y) = (4 + width, 4 + height);
    let small = (u[1] - u[0]) >> x == 0 && (v[1] - v[0]) >> y == 0;
    (Rect::new(u[0] >> x, v[0] >> y, (u[1] >> x) + 1, (v[1] >> y) + 1), small)
}

impl Epoch {
    /// Whether the epoch ends after the primitive just added, which bounds the work in one.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.load >= FULL_LOAD
    }

    /// The pixels that the epoch may have drawn.
    pub fn pixels(&self, pipeline: &Pipeline) -> Rect {
        if self.primitives == 0 { Rect::EMPTY } else { pipeline.pixels(self.min, self.max) }
    }

    /// Whether a primitive starts on another texture page than the previous one ended on. A mesh of
    /// small triangles wanders to and fro over page borders, so one of those changes page only by
    /// leaving all the pages that the epoch has read.
    fn changes_page(&self, pipeline: &Pipeline, texture: &Texture, range: Range) -> bool {
        let (pages, small) = pages_of(texture, range);
        if small && pipeline.control.shape() == SHAPE_TRIANGLE {
            return pages.intersect(self.pages).is_empty();
        }
        (pages.x0 + 1, pages.y0 + 1) != (self.last_pages.x1, self.last_pages.y1)
    }

    /// Whether the epoch ends before a primitive: when that changes texture page, and reaches a
    /// block and lane that the epoch may have drawn.
    #[inline]
    pub fn is_ended_by(&self, pipeline: &Pipeline, reads: Reads, scratch: &mut Footprint) -> bool {
        let (Reads::Texels(range), Some(texture)) = (reads, &pipeline.texture) else {
            return false;
        };
        if self.primitives == 0 || !self.changes_page(pipeline, texture, range) {
            return false;
        }
        scratch.clear();
        texture.extent.reach(range, scratch);
        pipeline.attachments.iter().any(|attachment| {
            attachment.written.meets(texture.lanes)
                && scratch.meets_rect(attachment.buffer, self.pixels(pipeline))
        })
    }

    /// Counts a primitive.
    #[inline]
    pub fn add(&mut self, pipeline: &Pipeline, vertices: &[Vertex; 3], reads: Reads) {
        if let (Reads::Texels(range), Some(texture)) = (reads, &pipeline.texture) {
            self.last_pages = pages_of(texture, range).0;
            self.pages = self.pages.union(self.last_pages);
        }
        self.add_all(vertices, &[[0, 1, 2, 0]], scissor_size(pipeline));
    }

    /// Counts primitives that cannot read what the epoch draws, given as indices of `vertices`,
    /// until it is full. Returns how many.
    #[inline(always)]
    pub fn add_all<const N: usize>(
        &mut self,
        vertices: &[Vertex; N],
        primitives: &[[u8; 4]],
        scissor_size: [i32; 2],
    ) -> usize {
        // X and Y side by side. Every CPU compares signed lanes, so positions are offset by half.
        const HALF: u32 = 0x8000_8000;
        let lanes = |xy: u32| bytemuck::cast::<_, i16x8>([xy, 0, 0, 0]);
        let word = |lanes: i16x8| bytemuck::cast::<_, [u32; 4]>(lanes)[0];
        let position = |index: u8| lanes(vertices[usize::from(index)].xy ^ HALF);
        let largest = lanes(pair(scissor_size[0], scissor_size[1]));
        let mut least = lanes(pair(self.min[0], self.min[1]) ^ HALF);
        let mut most = lanes(pair(self.max[0], self.max[1]) ^ HALF);
        let (mut load, mut taken) = (self.load, 0);
        for &[a, b, c, _] in primitives {
            let (a, b, c) = (position(a), position(b), position(c));
            let (min, max) = (a.min(b).min(c), a.max(b).max(c));
            (least, most) = (least.min(min), most.max(max));
            let pixels = bytemuck::cast::<_, u16x8>(max - min) >> 4_u32;
            let size = word(bytemuck::cast::<_, i16x8>(pixels).min(largest));
            load += (size & 0xFFFF) * (size >> 16) + PRIMITIVE_LOAD;
            taken += 1;
            if load >= FULL_LOAD {
                break;
            }
        }
        let split = |xy: u32| [(xy & 0xFFFF) as i32, (xy >> 16) as i32];
        (self.min, self.max) = (split(word(least) ^ HALF), split(word(most) ^ HALF));
        (self.load, self.primitives) = (load, self.primitives + taken as u32);
        taken
    }
}

pub fn scissor_size(pipeline: &Pipeline) -> [i32; 2] {
    let scissor = pipeline.scissor;
    [(scissor.x1 - scissor.x0).max(0), (scissor.y1 - scissor.y0).max(0)]
}
