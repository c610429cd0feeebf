//! The texture unit: level of detail, wrapping, filters, TEXA and TFX.

use tessera_model::context::Registers;
use tessera_model::memory::Psm;
use tessera_model::reg::{filter, tfx, wrap};

use super::clut::Clut;
use super::memory::Memory;
use super::pixel::{Color, channels, widen};

pub struct TextureUnit<'a> {
    pub registers: &'a Registers,
    pub clut: &'a Clut,
    pub memory: &'a Memory,
    pub no_mipmaps: bool,
}

/// `a` moved `weight` sixteenths of the way to `b`.
fn mix(a: Color, b: Color, weight: i32) -> Color {
    [0, 1, 2, 3].map(|i| a[i] + (((b[i] - a[i]) * weight) >> 4))
}

/// Sixteen times the LOD. `q` is in quarter units under the biased `exponent`.
pub fn lod_from_q(k: i32, l: u32, q: i32, exponent: u32) -> i32 {
    let q = if q <= 0 { 2 } else { q as u64 };
    let mantissa = (q << 7 >> q.ilog2()) as f64 / 128.0;
    let fraction = (mantissa.log2() * 128.0).round() as i32;
    let whole = q.ilog2() as i32 + exponent as i32 - 143;
    k - (whole << (4 + l)) - (((fraction << l) + 4) >> 3)
}

impl TextureUnit<'_> {
    /// Sixteen times the LOD.
    pub fn lod(&self, q: i32, exponent: u32) -> i32 {
        let tex1 = self.registers.context().tex1;
        if tex1.lcm() || self.registers.prim.fst() {
            return tex1.k();
        }
        lod_from_q(tex1.k(), tex1.l(), q, exponent)
    }

    /// The filtered texel of one sample's memory, at coordinates in sixteenths.
    pub fn sample(&self, plane: usize, at: [i32; 2], lod: i32) -> Color {
        let tex1 = self.registers.context().tex1;
        let chosen = if lod <= 0 || tex1.mxl() == 0 { tex1.mmag() } else { tex1.mmin() };
        let linear = chosen == filter::LINEAR || chosen >= filter::LINEAR_MIPMAP_NEAREST;
        let level = |level: i32| self.filter(plane, level as u32, at, linear);
        let last = if self.no_mipmaps { 0 } else { tex1.mxl().min(6) };
        let lod = lod.clamp(0, 16 * last as i32);
        match chosen {
            filter::NEAREST_MIPMAP_NEAREST | filter::LINEAR_MIPMAP_NEAREST => level((lod + 8) / 16),
            filter::NEAREST_MIPMAP_LINEAR | filter::LINEAR_MIPMAP_LINEAR => {
                mix(level(lod / 16), level((lod + 15) / 16), lod % 16)
            }
            _ => level(0),
        }
    }

    fn filter(&self, plane: usize, level: u32, at: [i32; 2], linear: bool) -> Color {
        let buffer = self.registers.context().texture_buffer(level);
        let [u, v] = at.map(|coordinate| (coordinate >> level) - if linear { 8 } else { 0 });
        let tap = |right: i32, down: i32| {
            let texel =
                [self.wrap(0, level, (u >> 4) + right), self.wrap(1, level, (v >> 4) + down)];
            self.decode(self.memory.read_earlier(plane, buffer, texel))
        };
        if !linear {
            return tap(0, 0);
        }
        let row = |down: i32| mix(tap(0, down), tap(1, down), u & 15);
        mix(row(0), row(1), v & 15)
    }

    fn wrap(&self, axis: usize, level: u32, texel: i32) -> i32 {
        let (tex0, clamp) = (self.registers.context().tex0, self.registers.context().clamp);
        let (mode, size, min, max) = match axis {
            0 => (clamp.wms(), tex0.tw(), clamp.minu(), clamp.maxu()),
            _ => (clamp.wmt(), tex0.th(), clamp.minv(), clamp.maxv()),
        };
        let [last, min, max] = [(1 << size) - 1, min, max].map(|value| (value >> level) as i32);
        match mode {
            wrap::REPEAT | wrap::CLAMP if size > 10 => 0,
            wrap::REPEAT => texel & last,
            wrap::CLAMP => texel.clamp(0, last),
            wrap::REGION_CLAMP => texel.max(min).min(max),
            _ => texel & min & last | max,
        }
    }

    /// The colour of a stored texel.
    pub fn decode(&self, texel: u32) -> Color {
        let (tex0, texa) = (self.registers.context().tex0, self.registers.texa);
        let (value, bits) = match tex0.psm() {
            Psm::T8 | Psm::T8H | Psm::T4 | Psm::T4Hl | Psm::T4Hh => self.clut.look_up(tex0, texel),
            direct => (texel, direct.bits()),
        };
        let [r, g, b, a] = channels(if bits == 16 { widen(value) } else { value });
        let alpha = match bits {
            32 => a,
            16 if a != 0 => texa.ta1().into(),
            _ if value == 0 && texa.aem() => 0,
            _ => texa.ta0().into(),
        };
        [r, g, b, alpha]
    }

    /// The texture function.
    pub fn combine(&self, texel: Color, vertex: Color) -> Color {
        let tex0 = self.registers.context().tex0;
        let modulated = |i: usize| (texel[i] * vertex[i]) >> 7;
        let color = |i: usize| match tex0.tfx() {
            tfx::MODULATE => modulated(i),
            tfx::DECAL => texel[i],
            _ => modulated(i) + vertex[3],
        };
        let alpha = match tex0.tfx() {
            _ if !tex0.tcc() => vertex[3],
            tfx::MODULATE => modulated(3),
            tfx::HIGHLIGHT => texel[3] + vertex[3],
            _ => texel[3],
        };
        [color(0), color(1), color(2), alpha].map(|channel| channel.min(255))
    }
}
