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

/// All that a draw takes from the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawingState {
    pub prim: Prim,
    pub context: Context,
    shared: [u64; 7],
}

impl Registers {
    #[inline]
    pub fn drawing_state(&self) -> DrawingState {
        let Self { prim, scanmsk, texa, fogcol, dimx, dthe, colclamp, pabe, .. } = *self;
        let shared = [scanmsk, texa.into(), fogcol.into(), dimx, dthe, colclamp, pabe];
        DrawingState { prim, context: *self.context(), shared }
    }
}

/// The bits of TEX0 that TEX2 replaces: PSM and the CLUT fields.
const TEX2_BITS: u64 = 0xFFFF_FFE0_03F0_0000;
const TOPOLOGY_BITS: u64 = 7;
const ATTRIBUTE_BITS: u64 = 0x7F8;

/// Whom a register's value concerns.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Context(usize),
    Drawing,
    Other,
}

impl Registers {
    /// The register that a write changes, and its new value.
    #[inline]
    fn slot(&mut self, address: u8, value: u64) -> Option<(&mut u64, u64, Scope)> {
        use bytemuck::cast_mut as bits;
        let merge = |old: u64, taken: u64| old & !taken | value & taken;
        let from_prim = self.prmodecont & 1 != 0;
        // TEST is the one pair that starts at an odd address.
        let index = usize::from(address & 1 != u8::from(matches!(address, TEST_1 | TEST_2)));
        let (context, own) = (&mut self.contexts[index], Scope::Context(index));
        let (slot, scope): (&mut u64, Scope) = match address {
            PRIM | PRMODE => {
                let attributes = if from_prim == (address == PRIM) { ATTRIBUTE_BITS } else { 0 };
                let topology = if address == PRIM { TOPOLOGY_BITS } else { 0 };
                let value = merge(self.prim.into_bits(), attributes | topology);
                return Some((bits(&mut self.prim), value, Scope::Drawing));
            }
            TEX2_1 | TEX2_2 => {
                let value = merge(context.tex0.into_bits(), TEX2_BITS);
                return Some((bits(&mut context.tex0), value, own));
            }
            TEX0_1 | TEX0_2 => (bits(&mut context.tex0), own),
            CLAMP_1 | CLAMP_2 => (bits(&mut context.clamp), own),
            TEX1_1 | TEX1_2 => (bits(&mut context.tex1), own),
            XYOFFSET_1 | XYOFFSET_2 => (bits(&mut context.xyoffset), own),
            MIPTBP1_1 | MIPTBP1_2 => (bits(&mut context.miptbp1), own),
            MIPTBP2_1 | MIPTBP2_2 => (bits(&mut context.miptbp2), own),
            SCISSOR_1 | SCISSOR_2 => (bits(&mut context.scissor), own),
            ALPHA_1 | ALPHA_2 => (bits(&mut context.alpha), own),
            TEST_1 | TEST_2 => (bits(&mut context.test), own),
            FBA_1 | FBA_2 => (&mut context.fba, own),
            FRAME_1 | FRAME_2 => (bits(&mut context.frame), own),
            ZBUF_1 | ZBUF_2 => (bits(&mut context.zbuf), own),
            SCANMSK => (&mut self.scanmsk, Scope::Drawing),
            TEXA => (bits(&mut self.texa), Scope::Drawing),
            FOGCOL => (bits(&mut self.fogcol), Scope::Drawing),
            DIMX => (&mut self.dimx, Scope::Drawing),
            DTHE => (&mut self.dthe, Scope::Drawing),
            COLCLAMP => (&mut self.colclamp, Scope::Drawing),
            PABE => (&mut self.pabe, Scope::Drawing),
            RGBAQ | RGBAQ_ALIAS => (bits(&mut self.rgbaq), Scope::Other),
            ST => (bits(&mut self.st), Scope::Other),
            UV => (bits(&mut self.uv), Scope::Other),
            FOG | XYZF2 | XYZF3 => {
                return Some((bits(&mut self.fog), value & 0xFF << 56, Scope::Other));
            }
            PRMODECONT => (&mut self.prmodecont, Scope::Other),
            TEXCLUT => (bits(&mut self.texclut), Scope::Other),
            BITBLTBUF => (bits(&mut self.bitbltbuf), Scope::Other),
            TRXPOS => (bits(&mut self.trxpos), Scope::Other),
            TRXREG => (bits(&mut self.trxreg), Scope::Other),
            _ => return None,
        };
        Some((slot, value, scope))
    }

    /// Whether a write would change the drawing state: PRIM, the selected context, or a drawing
    /// register that the contexts share. It changes nothing itself.
    #[inline]
    pub fn changes_drawing(&mut self, address: u8, value: u64) -> bool {
        let selected = Scope::Context(self.prim.ctxt());
        let mipmaps =
            self.automatic_mipmaps(address, value).filter(|&new| new != self.context().miptbp1);
        self.slot(address, value).is_some_and(|(old, new, scope)| {
            (scope == selected || scope == Scope::Drawing) && (*old != new || mipmaps.is_some())
        })
    }

    /// Stores a write. Vertex kicks, CLUT loads and transfers are the caller's.
    #[inline]
    pub fn write(&mut self, address: u8, value: u64) {
        if let Some(miptbp1) = self.automatic_mipmaps(address, value) {
            self.contexts[usize::from(address & 1)].miptbp1 = miptbp1;
        }
        if let Some((slot, value, _)) = self.slot(address, value) {
            *slot = value;
        }
    }

    /// [`Self::write`] for RGBAQ, ST, UV or FOG, which are too frequent for its generality.
    #[inline(always)]
    pub fn write_attribute(&mut self, address: u8, value: u64) {
        match address {
            RGBAQ => self.rgbaq = value.into(),
            ST => self.st = value.into(),
            UV => self.uv = (value & 0x3FFF_3FFF).into(),
            _ => self.fog = (value & 0xFF << 56).into(),
        }
    }

    /// What MTBA puts in MIPTBP1 when TEX0 is written.
    #[inline]
    fn automatic_mipmaps(&self, address: u8, value: u64) -> Option<Miptbp> {
        if address & !1 != TEX0_1 || !self.contexts[usize::from(address & 1)].tex1.mtba() {
            return None;
        }
        let tex0 = Tex0::from_bits(value);
        let element_bits = 32 >> tex0.psm().layout().word_shift();
        let widest = if element_bits == 32 { 9 } else { 10 };
        if tex0.psm().is_z() || !(5..=widest).contains(&tex0.tw()) {
            return None;
        }
        let width = 1u64 << tex0.tw();
        let (mut base, mut blocks) = (u64::from(tex0.tbp0()), width * width * element_bits / 2048);
        Some(Miptbp::from_bits((1..=3).fold(0, |fields, level| {
            base += blocks.max(1);
            blocks /= 4;
            fields | (base & 0x3FFF | (width >> (6 + level)).max(1) << 14) << (20 * (level - 1))
        })))
    }
}
