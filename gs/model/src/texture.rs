//! The texture unit's state: wrapping, filters, mipmaps, and the texels that they can reach.

use crate::context::Registers;
use crate::footprint::{Footprint, Lanes};
use crate::interpolation::Mapping;
use crate::memory::{Buffer, Rect};
use crate::reg::{Topology, filter, wrap};
use crate::work::layout::{self, Lod, Sampler, Wrap};

/// Mipmap levels, with the base.
pub const LEVELS: usize = 7;

/// Texture coordinates in sixteenths of a texel: the least and greatest U, then V.
pub type Range = [[i32; 2]; 2];

/// A range that holds every coordinate.
pub const EVERYWHERE: Range = [[-0x8000, 0x7FFF]; 2];

/// What decides the blocks that a texture reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// The levels that can be sampled; the others are default.
    pub levels: [Buffer; LEVELS],
    /// The first and last of those.
    pub sampled: [u32; 2],
    pub wrap: [u32; 2],
    pub linear: bool,
}

/// The texture of a draw.
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub extent: Extent,
    /// The lanes that reach the pixel pipeline.
    pub lanes: Lanes,
    pub mapping: Mapping,
    pub sampler: Sampler,
    pub lod: Lod,
}

fn wrap_axis(mode: u32, size: u32, min: u32, max: u32) -> u32 {
    // Above 1024 texels, REPEAT and CLAMP collapse to one.
    let last = if size > 10 { 0 } else { (1 << size) - 1 };
    let axis = Wrap::new();
    match mode {
        wrap::REPEAT => axis.with_a(last),
        wrap::CLAMP => axis.with_clamp(true).with_b(last),
        wrap::REGION_CLAMP => axis.with_clamp(true).with_a(min).with_b(max),
        _ => axis.with_region_repeat(true).with_a(min & ((1 << size) - 1)).with_b(max),
    }
    .into_bits()
}

impl Texture {
    pub fn new(registers: &Registers, no_mipmaps: bool) -> Self {
        let context = registers.context();
        let (tex0, tex1, clamp) = (context.tex0, context.tex1, context.clamp);
        let (psm, fst) = (tex0.psm(), registers.prim.fst());

        let mag_linear = tex1.mmag() == filter::LINEAR;
        let mmin = tex1.mmin();
        let min_linear = mmin == filter::LINEAR || mmin >= filter::LINEAR_MIPMAP_NEAREST;
        let mipmapped = (2..=filter::LINEAR_MIPMAP_LINEAR).contains(&mmin) && !no_mipmaps;
        let mxl = if mipmapped { tex1.mxl().min(6) } else { 0 };
        let min_linear = if tex1.mxl() == 0 { mag_linear } else { min_linear };
        let from_q = !tex1.lcm() && !fst && (mxl != 0 || min_linear != mag_linear);
        let trilinear = mxl != 0 && mmin % 2 == 1;
        let fixed = tex1.k().clamp(0, 16 * mxl as i32) as u32;
        let sampled = match (from_q, trilinear) {
            (true, _) => [0, mxl],
            (false, true) => [fixed / 16, fixed.div_ceil(16)],
            (false, false) => [(fixed + 8) / 16; 2],
        };
        let fixed_linear = if tex1.k() <= 0 { mag_linear } else { min_linear };
        let [mag_linear, min_linear] =
            if from_q { [mag_linear, min_linear] } else { [fixed_linear; 2] };

        let mut levels = [Buffer::default(); LEVELS];
        for level in sampled[0]..=sampled[1] {
            levels[level as usize] = context.texture_buffer(level);
        }
        let color = match psm.bits() {
            32 => layout::COLOR_32,
            24 => layout::COLOR_24,
            16 => layout::COLOR_16,
            _ if tex0.cpsm() & 2 != 0 => layout::COLOR_16,
            _ => layout::COLOR_32,
        };
        let used = if psm.bits() == 32 && !tex0.tcc() { 0xFF_FFFF } else { u32::MAX };
        Self {
            extent: Extent {
                levels,
                sampled,
                wrap: [
                    wrap_axis(clamp.wms(), tex0.tw(), clamp.minu(), clamp.maxu()),
                    wrap_axis(clamp.wmt(), tex0.th(), clamp.minv(), clamp.maxv()),
                ],
                linear: mag_linear || min_linear,
            },
            lanes: Lanes::of_bits(psm, used),
            mapping: Mapping {
                fst,
                sprite: registers.prim.prim() == Topology::Sprite,
                size: [tex0.tw(), tex0.th()],
                offset: [context.xyoffset.ofx().into(), context.xyoffset.ofy().into()],
            },
            sampler: Sampler::new()
                .with_swizzle(psm.layout() as u32)
                .with_z_swizzle(psm.is_z())
                .with_shift(psm.shift())
                .with_unused_bits(32 - psm.bits())
                .with_indexed(psm.is_indexed())
                .with_color(color)
                .with_aem(registers.texa.aem())
                .with_tcc(tex0.tcc())
                .with_tfx(tex0.tfx())
                .with_fst(fst)
                .with_tw(tex0.tw())
                .with_th(tex0.th()),
            lod: Lod::new()
                .with_k(tex1.k())
                .with_l(tex1.l())
                .with_mxl(mxl)
                .with_from_q(from_q)
                .with_mag_linear(mag_linear)
                .with_min_linear(min_linear)
                .with_trilinear(trilinear),
        }
    }
}

impl Extent {
    pub fn is_mipmapped(&self) -> bool {
        self.sampled[1] != 0
    }

    /// The texels of one axis and level that coordinates from `low` to `high` can read with a
    /// weight, as two half-open intervals: REPEAT may wrap around.
    fn texels(&self, axis: usize, level: u32, [low, high]: [i32; 2]) -> [[i32; 2]; 2] {
        let (before, after) = if self.linear { (8, 7) } else { (0, 0) };
        let (low, high) = (((low >> level) - before) >> 4, ((high >> level) + after) >> 4);
        let wrap = Wrap::from_bits(self.wrap[axis]);
        let (a, b) = ((wrap.a() >> level) as i32, (wrap.b() >> level) as i32);
        if wrap.clamp() {
            return [[low.max(a).min(b), high.max(a).min(b) + 1], [0, 0]];
        }
        if wrap.region_repeat() {
            // The bits above the highest in which the ends differ are the same throughout.
            let varying = ((u64::from(u32::MAX) >> (low ^ high).leading_zeros()) & 0x3FF) as i32;
            return [[low & !varying & a | b, ((low | varying) & a | b) + 1], [0, 0]];
        }
        if high - low >= a {
            [[0, a + 1], [0, 0]]
        } else if low & a <= high & a {
            [[low & a, (high & a) + 1], [0, 0]]
        } else {
            [[low & a, a + 1], [0, (high & a) + 1]]
        }
    }

    /// Calls `visit` with rectangles that hold every texel that `range` can read.
    #[inline]
    pub fn visit(&self, range: Range, mut visit: impl FnMut(Buffer, Rect)) {
        for level in self.sampled[0]..=self.sampled[1] {
            let columns = self.texels(0, level, range[0]);
            for [y0, y1] in self.texels(1, level, range[1]) {
                for [x0, x1] in columns {
                    if x0 < x1 && y0 < y1 {
                        visit(self.levels[level as usize], Rect::new(x0, y0, x1, y1));
                    }
                }
            }
        }
    }

    /// Adds the blocks that `range` can read.
    pub fn reach(&self, range: Range, footprint: &mut Footprint) {
        self.visit(range, |buffer, rect| _ = footprint.add(buffer, rect));
    }

    /// Whether wrapping leaves every texel of `rect` where it is.
    #[inline]
    pub fn is_identity_over(&self, rect: Rect) -> bool {
        let keeps = |axis: usize, low: i32, high: i32| {
            let wrap = Wrap::from_bits(self.wrap[axis]);
            let (a, b) = (wrap.a() as i32, wrap.b() as i32);
            if wrap.clamp() {
                a <= low && high <= b
            } else {
                b == 0 && a & (a + 1) == 0 && high <= a
            }
        };
        keeps(0, rect.x0, rect.x1 - 1) && keeps(1, rect.y0, rect.y1 - 1)
    }
}
