//! The register file: two drawing contexts and the registers that they share.

use bytemuck::{Pod, Zeroable};

use crate::memory::{Buffer, Psm, Rect};
use crate::reg::*;

/// The registers that exist once for each drawing context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Context {
    pub xyoffset: Xyoffset,
    pub tex0: Tex0,
    pub tex1: Tex1,
    pub clamp: Clamp,
    pub miptbp1: Miptbp,
    pub miptbp2: Miptbp,
    pub scissor: Scissor,
    pub alpha: Alpha,
    pub test: Test,
    pub fba: u64,
    pub frame: Frame,
    pub zbuf: Zbuf,
}

impl Context {
    /// The frame buffer. T8 and T4, which cannot be drawn to, act as CT32.
    pub fn frame_buffer(&self) -> Buffer {
        let psm = match self.frame.psm() {
            Psm::T8 | Psm::T4 => Psm::Ct32,
            psm => psm,
        };
        Buffer::new(self.frame.fbp() * 32, self.frame.fbw(), psm)
    }

    /// The Z buffer, which takes the colour swizzle when FRAME has a Z format.
    pub fn z_buffer(&self) -> Buffer {
        let size = match self.zbuf.psm() {
            size @ (0x1 | 0x2 | 0xA) => size,
            _ => 0,
        };
        let swizzle = if self.frame.psm().is_z() { 0 } else { 0x30 };
        Buffer::new(self.zbuf.zbp() * 32, self.frame.fbw(), Psm::from_bits(size | swizzle))
    }

    /// Mipmap level 0 to 6 of the texture.
    pub fn texture_buffer(&self, level: u32) -> Buffer {
        let fields = match level {
            0 => self.tex0.into_bits(),
            1..=3 => self.miptbp1.into_bits() >> (20 * (level - 1)),
            _ => self.miptbp2.into_bits() >> (20 * (level - 4)),
        } as u32;
        Buffer::new(fields & 0x3FFF, fields >> 14 & 63, self.tex0.psm())
    }

    pub fn scissor_rect(&self) -> Rect {
        let s = self.scissor;
        Rect::new(s.scax0() as i32, s.scay0() as i32, s.scax1() as i32 + 1, s.scay1() as i32 + 1)
    }
}

/// Every general-purpose register that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Registers {
    /// The topology, with the attributes in force, whether PRIM or PRMODE supplied them.
    pub prim: Prim,
    pub prmodecont: u64,
    pub texclut: Texclut,
    pub scanmsk: u64,
    pub texa: Texa,
    pub fogcol: Fogcol,
    pub dimx: u64,
    pub dthe: u64,
    pub colclamp: u64,
    pub pabe: u64,
    pub bitbltbuf: Bitbltbuf,
    pub trxpos: Trxpos,
    pub trxreg: Trxreg,
    pub contexts: [Context; 2],
    pub rgbaq: Rgbaq,
    pub st: St,
    pub uv: Uv,
    pub fog: Fog,
}

impl Default for Registers {
    /// The values after a reset.
    fn default() -> Self {
        Self { prmodecont: 1, rgbaq: Rgbaq::new().with_q(1f32.to_bits()), ..Self::zeroed() }
    }
}

impl Registers {
    /// The context that PRIM selects.
    pub fn context(&self) -> &Context {
        &self.contexts[self.prim.ctxt()]
    }
}
