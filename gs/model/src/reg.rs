//! The general-purpose registers, with the manual's names and bit positions.

use bitfield_struct::bitfield;

use crate::memory::Psm;

macro_rules! addresses {
    ($($name:ident = $address:literal),* $(,)?) => {
        $(pub const $name: u8 = $address;)*

        /// The manual's name for a register address.
        pub const fn name(address: u8) -> Option<&'static str> {
            match address {
                $($address => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

addresses! {
    PRIM = 0x00, RGBAQ = 0x01, ST = 0x02, UV = 0x03, XYZF2 = 0x04, XYZ2 = 0x05,
    TEX0_1 = 0x06, TEX0_2 = 0x07, CLAMP_1 = 0x08, CLAMP_2 = 0x09, FOG = 0x0A,
    XYZF3 = 0x0C, XYZ3 = 0x0D, RGBAQ_ALIAS = 0x11, TEX1_1 = 0x14, TEX1_2 = 0x15,
    TEX2_1 = 0x16, TEX2_2 = 0x17, XYOFFSET_1 = 0x18, XYOFFSET_2 = 0x19,
    PRMODECONT = 0x1A, PRMODE = 0x1B, TEXCLUT = 0x1C, SCANMSK = 0x22,
    MIPTBP1_1 = 0x34, MIPTBP1_2 = 0x35, MIPTBP2_1 = 0x36, MIPTBP2_2 = 0x37,
    TEXA = 0x3B, FOGCOL = 0x3D, TEXFLUSH = 0x3F, SCISSOR_1 = 0x40, SCISSOR_2 = 0x41,
    ALPHA_1 = 0x42, ALPHA_2 = 0x43, DIMX = 0x44, DTHE = 0x45, COLCLAMP = 0x46,
    TEST_1 = 0x47, TEST_2 = 0x48, PABE = 0x49, FBA_1 = 0x4A, FBA_2 = 0x4B,
    FRAME_1 = 0x4C, FRAME_2 = 0x4D, ZBUF_1 = 0x4E, ZBUF_2 = 0x4F,
    BITBLTBUF = 0x50, TRXPOS = 0x51, TRXREG = 0x52, TRXDIR = 0x53, HWREG = 0x54,
    SIGNAL = 0x60, FINISH = 0x61, LABEL = 0x62,
}

/// Declares 64-bit registers from their fields, least significant first.
#[macro_export]
macro_rules! registers {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $kind:tt = $bits:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[bitfield(u64)]
        #[derive(PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name {
            $(#[bits($bits)] pub $field: $kind,)*
        }
    )*};
}

/// PRIM.PRIM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    Point,
    Line,
    LineStrip,
    Triangle,
    TriangleStrip,
    TriangleFan,
    Sprite,
    /// Prohibited by the manual; draws nothing.
    Reserved,
}

impl Topology {
    pub const fn from_bits(bits: u8) -> Self {
        use Topology::*;
        [Point, Line, LineStrip, Triangle, TriangleStrip, TriangleFan, Sprite, Reserved]
            [bits as usize & 7]
    }

    pub const fn into_bits(self) -> u8 {
        self as u8
    }

    /// Vertices in one primitive.
    pub const fn vertices(self) -> usize {
        match self {
            Self::Point | Self::Reserved => 1,
            Self::Line | Self::LineStrip | Self::Sprite => 2,
            Self::Triangle | Self::TriangleStrip | Self::TriangleFan => 3,
        }
    }
}

registers! {
    /// PRIM, and PRMODE, which has no topology.
    Prim {
        prim: Topology = 3, iip: bool = 1, tme: bool = 1, fge: bool = 1, abe: bool = 1,
        aa1: bool = 1, fst: bool = 1, ctxt: usize = 1, fix: bool = 1, __: u64 = 53,
    }
    /// `q` holds the bits of a float.
    Rgbaq { r: u8 = 8, g: u8 = 8, b: u8 = 8, a: u8 = 8, q: u32 = 32 }
    /// The bits of two floats.
    St { s: u32 = 32, t: u32 = 32 }
    /// Texels in 10.4.
    Uv { u: u32 = 14, __: u8 = 2, v: u32 = 14, __: u64 = 34 }
    /// Positions in 12.4.
    Xyz { x: u16 = 16, y: u16 = 16, z: u32 = 32 }
    Xyzf { x: u16 = 16, y: u16 = 16, z: u32 = 24, f: u8 = 8 }
    Fog { __: u64 = 56, f: u8 = 8 }
    /// TEX0, and TEX2, which has only PSM and the CLUT fields.
    Tex0 {
        tbp0: u32 = 14, tbw: u32 = 6, psm: Psm = 6, tw: u32 = 4, th: u32 = 4, tcc: bool = 1,
        tfx: u32 = 2, cbp: u32 = 14, cpsm: u32 = 4, csm: u32 = 1, csa: u32 = 5, cld: u32 = 3,
    }
    /// `k` is in sixteenths.
    Tex1 {
        lcm: bool = 1, __: u8 = 1, mxl: u32 = 3, mmag: u32 = 1, mmin: u32 = 3, mtba: bool = 1,
        __: u16 = 9, l: u32 = 2, __: u16 = 11, k: i32 = 12, __: u32 = 20,
    }
    Clamp {
        wms: u32 = 2, wmt: u32 = 2, minu: u32 = 10, maxu: u32 = 10, minv: u32 = 10,
        maxv: u32 = 10, __: u32 = 20,
    }
    /// MIPTBP1 (levels 1 to 3) and MIPTBP2 (levels 4 to 6).
    Miptbp {
        tbp1: u32 = 14, tbw1: u32 = 6, tbp2: u32 = 14, tbw2: u32 = 6, tbp3: u32 = 14,
        tbw3: u32 = 6, __: u8 = 4,
    }
    Xyoffset { ofx: u16 = 16, __: u16 = 16, ofy: u16 = 16, __: u16 = 16 }
    Texclut { cbw: u32 = 6, cou: u32 = 6, cov: u32 = 10, __: u64 = 42 }
    Texa { ta0: u8 = 8, __: u8 = 7, aem: bool = 1, __: u16 = 16, ta1: u8 = 8, __: u32 = 24 }
    Fogcol { fcr: u8 = 8, fcg: u8 = 8, fcb: u8 = 8, __: u64 = 40 }
    /// Both bounds are inclusive.
    Scissor {
        scax0: u32 = 11, __: u8 = 5, scax1: u32 = 11, __: u8 = 5,
        scay0: u32 = 11, __: u8 = 5, scay1: u32 = 11, __: u8 = 5,
    }
    /// ((A - B) * C >> 7) + D. A, B, D: 0 Cs, 1 Cd, 2 zero. C: 0 As, 1 Ad, 2 FIX.
    Alpha { a: u32 = 2, b: u32 = 2, c: u32 = 2, d: u32 = 2, __: u32 = 24, fix: u8 = 8, __: u32 = 24 }
    Test {
        ate: bool = 1, atst: u32 = 3, aref: u8 = 8, afail: u32 = 2, date: bool = 1,
        datm: bool = 1, zte: bool = 1, ztst: u32 = 2, __: u64 = 45,
    }
    Frame {
        fbp: u32 = 9, __: u8 = 7, fbw: u32 = 6, __: u8 = 2, psm: Psm = 6, __: u8 = 2,
        fbmsk: u32 = 32,
    }
    /// `psm` holds the low four bits of a Z format.
    Zbuf { zbp: u32 = 9, __: u16 = 15, psm: u8 = 4, __: u8 = 4, zmsk: bool = 1, __: u32 = 31 }
    Bitbltbuf {
        sbp: u32 = 14, __: u8 = 2, sbw: u32 = 6, __: u8 = 2, spsm: Psm = 6, __: u8 = 2,
        dbp: u32 = 14, __: u8 = 2, dbw: u32 = 6, __: u8 = 2, dpsm: Psm = 6, __: u8 = 2,
    }
    /// `dir`: bit 0 reverses the rows of a local copy, bit 1 its columns.
    Trxpos {
        ssax: u32 = 11, __: u8 = 5, ssay: u32 = 11, __: u8 = 5,
        dsax: u32 = 11, __: u8 = 5, dsay: u32 = 11, dir: u32 = 2, __: u8 = 3,
    }
    Trxreg { rrw: u32 = 12, __: u32 = 20, rrh: u32 = 12, __: u32 = 20 }
}

/// Values of TEX0.TFX.
pub mod tfx {
    pub const MODULATE: u32 = 0;
    pub const DECAL: u32 = 1;
    pub const HIGHLIGHT: u32 = 2;
    pub const HIGHLIGHT2: u32 = 3;
}

/// Values of CLAMP.WMS and CLAMP.WMT.
pub mod wrap {
    pub const REPEAT: u32 = 0;
    pub const CLAMP: u32 = 1;
    pub const REGION_CLAMP: u32 = 2;
    pub const REGION_REPEAT: u32 = 3;
}

/// Values of TEX1.MMIN; MMAG takes the first two.
pub mod filter {
    pub const NEAREST: u32 = 0;
    pub const LINEAR: u32 = 1;
    pub const NEAREST_MIPMAP_NEAREST: u32 = 2;
    pub const NEAREST_MIPMAP_LINEAR: u32 = 3;
    pub const LINEAR_MIPMAP_NEAREST: u32 = 4;
    pub const LINEAR_MIPMAP_LINEAR: u32 = 5;
}

/// Values of TEST.ATST.
pub mod atst {
    pub const NEVER: u32 = 0;
    pub const ALWAYS: u32 = 1;
    pub const LESS: u32 = 2;
    pub const LEQUAL: u32 = 3;
    pub const EQUAL: u32 = 4;
    pub const GEQUAL: u32 = 5;
    pub const GREATER: u32 = 6;
    pub const NOTEQUAL: u32 = 7;
}

/// Values of TEST.AFAIL.
pub mod afail {
    pub const KEEP: u32 = 0;
    pub const FB_ONLY: u32 = 1;
    pub const ZB_ONLY: u32 = 2;
    pub const RGB_ONLY: u32 = 3;
}

/// Values of TEST.ZTST.
pub mod ztst {
    pub const NEVER: u32 = 0;
    pub const ALWAYS: u32 = 1;
    pub const GEQUAL: u32 = 2;
    pub const GREATER: u32 = 3;
}

/// Values of TRXDIR.
pub mod xdir {
    pub const HOST_TO_LOCAL: u64 = 0;
    pub const LOCAL_TO_HOST: u64 = 1;
    pub const LOCAL_TO_LOCAL: u64 = 2;
    pub const OFF: u64 = 3;
}
