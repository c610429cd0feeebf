//! The privileged registers, which set up the display.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};

use crate::memory::Buffer;
use crate::registers;

/// Size of the block that mirrors addresses 0x12000000 to 0x12001FFF.
pub const BLOCK_BYTES: usize = 8192;

registers! {
    Pmode {
        en1: bool = 1, en2: bool = 1, crtmd: u8 = 3, mmod: bool = 1, amod: bool = 1,
        slbg: bool = 1, alp: u8 = 8, __: u64 = 48,
    }
    /// `rest` holds the other clock and sync settings.
    Smode1 { rc: u32 = 3, lc: u32 = 7, t1248: u32 = 2, slck: bool = 1, cmod: u32 = 2, rest: u64 = 49 }
    Smode2 { int: bool = 1, ffmd: bool = 1, dpms: u8 = 2, __: u64 = 60 }
    /// Vertical timing; `vdp` is the displayed period.
    Syncv {
        vfp: u32 = 10, vfpe: u32 = 10, vbp: u32 = 12, vbpe: u32 = 10, vdp: u32 = 11, vs: u32 = 11,
    }
    Dispfb {
        fbp: u32 = 9, fbw: u32 = 6, psm: u8 = 5, __: u16 = 12,
        dbx: u32 = 11, dby: u32 = 11, __: u16 = 10,
    }
    /// `dx` and `dw` count video clocks. Magnifications and sizes are stored less one.
    Display {
        dx: u32 = 12, dy: u32 = 11, magh: u32 = 4, magv: u32 = 2, __: u8 = 3,
        dw: u32 = 12, dh: u32 = 11, __: u16 = 9,
    }
    Extbuf {
        exbp: u32 = 14, exbw: u32 = 6, fbin: u32 = 2, wffmd: bool = 1, emoda: u32 = 2,
        emodc: u32 = 2, __: u8 = 5, wdx: u32 = 11, wdy: u32 = 11, __: u16 = 10,
    }
    Extdata {
        sx: u32 = 12, sy: u32 = 11, smph: u32 = 4, smpv: u32 = 2, __: u8 = 3,
        ww: u32 = 12, wh: u32 = 11, __: u16 = 9,
    }
    Extwrite { write: bool = 1, __: u64 = 63 }
    Bgcolor { r: u8 = 8, g: u8 = 8, b: u8 = 8, __: u64 = 40 }
    Csr {
        signal: bool = 1, finish: bool = 1, hsint: bool = 1, vsint: bool = 1, edwint: bool = 1,
        __: u8 = 3, flush: bool = 1, reset: bool = 1, __: u8 = 2, nfield: bool = 1,
        field: bool = 1, fifo: u8 = 2, rev: u8 = 8, id: u8 = 8, __: u32 = 32,
    }
}

/// Every privileged register, in the order of their addresses. The default has the display off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Privileged {
    pub pmode: Pmode,
    pub smode1: Smode1,
    pub smode2: Smode2,
    pub srfsh: u64,
    pub synch1: u64,
    pub synch2: u64,
    pub syncv: Syncv,
    pub dispfb1: Dispfb,
    pub display1: Display,
    pub dispfb2: Dispfb,
    pub display2: Display,
    pub extbuf: Extbuf,
    pub extdata: Extdata,
    pub extwrite: Extwrite,
    pub bgcolor: Bgcolor,
    pub csr: Csr,
    pub imr: u64,
    pub busdir: u64,
    pub siglblid: u64,
}

/// A video standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VideoMode {
    Ntsc,
    Pal,
    Dtv480p,
    Dtv576p,
    Dtv720p,
    Dtv1080i,
    /// 640x480 at 60 Hz, or larger where the display area is.
    Vesa,
}

/// SMODE2's INT and FFMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    /// INT 0; in NTSC and PAL, 240p and 288p.
    Progressive,
    /// INT 1, FFMD 0: each field reads every other row of a full-height buffer.
    Field,
    /// INT 1, FFMD 1: each field reads every row of a half-height buffer.
    Frame,
}

/// Where a video mode's picture lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The DX and DY of the visible area's corner; DY doubles when interlaced.
    pub origin: [u32; 2],
    /// The visible pixels, and lines in a field.
    pub visible: [u32; 2],
    /// Video clocks in one of those pixels.
    pub clocks: u32,
}

impl VideoMode {
    pub const ALL: [Self; 7] = {
        use VideoMode::*;
        [Ntsc, Pal, Dtv480p, Dtv576p, Dtv720p, Dtv1080i, Vesa]
    };

    /// The mode that the BIOS call SetGsCrt knows by this number.
    pub const fn from_set_gs_crt(number: u32) -> Option<Self> {
        Some(match number {
            0 | 2 | 0x72 | 0x82 => Self::Ntsc,
            1 | 3 | 0x73 | 0x83 => Self::Pal,
            0x1A..=0x4B => Self::Vesa,
            0x50 => Self::Dtv480p,
            0x51 => Self::Dtv1080i,
            0x52 => Self::Dtv720p,
            0x53 => Self::Dtv576p,
            _ => return None,
        })
    }

    #[rustfmt::skip]
    pub const fn timing(self) -> Timing {
        let (origin, visible, clocks) = match self {
            Self::Ntsc =>     ([642, 25], [640, 224], 4),
            Self::Pal =>      ([676, 36], [640, 256], 4),
            Self::Dtv480p =>  ([232, 35], [720, 480], 2),
            Self::Dtv576p =>  ([255, 44], [720, 576], 2),
            Self::Dtv720p =>  ([302, 24], [1280, 720], 1),
            Self::Dtv1080i => ([238, 40], [1920, 540], 1),
            Self::Vesa =>     ([276, 34], [640, 480], 2),
        };
        Timing { origin, visible, clocks }
    }
}

impl Privileged {
    /// Each register's offset in the block.
    pub const OFFSETS: [usize; 19] = [
        0x00, 0x10, 0x20, 0x30, 0x40, 0x50, 0x60, 0x70, 0x80, 0x90, 0xA0, 0xB0, 0xC0, 0xD0, 0xE0,
        0x1000, 0x1010, 0x1040, 0x1080,
    ];

    pub fn from_block(block: &[u8; BLOCK_BYTES]) -> Self {
        let read = |at: usize| u64::from_le(bytemuck::pod_read_unaligned(&block[at..at + 8]));
        bytemuck::cast(Self::OFFSETS.map(read))
    }

    pub fn to_block(&self) -> [u8; BLOCK_BYTES] {
        let mut block = [0; BLOCK_BYTES];
        for (at, value) in Self::OFFSETS.into_iter().zip(bytemuck::cast::<_, [u64; 19]>(*self)) {
            block[at..at + 8].copy_from_slice(&value.to_le_bytes());
        }
        block
    }

    /// Shows the top left `width` by `height` pixels of a page-aligned buffer through circuit 1,
    /// centred in the mode and magnified as far as they fit.
    ///
    /// `height` counts the buffer's rows: in NTSC, 448 for [`Scan::Field`] and 224 otherwise.
    pub fn standard(mode: VideoMode, scan: Scan, buffer: Buffer, width: u32, height: u32) -> Self {
        let Timing { origin, visible, clocks } = mode.timing();
        let fields = if scan == Scan::Progressive { 1 } else { 2 };
        // The start, magnification and size of `count` pixels in `room` clocks or lines.
        let place = |origin: u32, room: u32, count: u32, most: u32, limit: u32| {
            let count = count.clamp(1, limit);
            let magnification = (room / count).clamp(1, most);
            let size = count * magnification;
            ((origin + room / 2).saturating_sub(size / 2), magnification - 1, size - 1)
        };
        let lines = if scan == Scan::Frame { height.saturating_mul(2) } else { height };
        let (dx, magh, dw) = place(origin[0], visible[0] * clocks, width, 16, 2048);
        let (dy, magv, dh) = place(origin[1] * fields, visible[1] * fields, lines, 4, 2048);
        let display =
            Display::new().with_dx(dx).with_dy(dy).with_magh(magh).with_magv(magv).with_dw(dw);
        let mut registers = Self {
            pmode: Pmode::new().with_en1(true).with_crtmd(1).with_mmod(true).with_alp(0xFF),
            dispfb1: Dispfb::of(buffer),
            display1: display.with_dh(dh),
            ..Self::default()
        };
        registers.set_video_mode(mode, scan);
        registers
    }

    /// Sets SMODE1, SMODE2 and SYNCV, as the BIOS call SetGsCrt does.
    #[rustfmt::skip]
    pub fn set_video_mode(&mut self, mode: VideoMode, scan: Scan) {
        let int = scan != Scan::Progressive;
        let (smode1, [vfp, vfpe, vbp, vbpe, vdp, vs]) = match mode {
            VideoMode::Ntsc =>     (0x07_4083_4504, [if int { 1 } else { 2 }, 6, 26, 6, 480, 6]),
            VideoMode::Pal =>      (0x07_4083_6504, [if int { 1 } else { 4 }, 5, 33, 5, 576, 5]),
            VideoMode::Dtv480p =>  (0x17_4049_0504, [6, 0, 30, 0, 483, 6]),
            VideoMode::Dtv576p =>  (0x17_4049_0504, [5, 0, 39, 0, 576, 5]),
            VideoMode::Dtv720p =>  (0x17_4029_00B2, [5, 0, 20, 0, 720, 5]),
            VideoMode::Dtv1080i => (0x03_4029_00B2, [4, 1, 29, 1, 1080, 10]),
            VideoMode::Vesa =>     (0x17_4049_047A, [10, 0, 33, 0, 480, 2]),
        };
        self.smode1 = Smode1::from_bits(smode1);
        self.smode2 = Smode2::new().with_int(int).with_ffmd(scan == Scan::Frame);
        self.syncv = Syncv::new()
            .with_vfp(vfp).with_vfpe(vfpe).with_vbp(vbp).with_vbpe(vbpe).with_vdp(vdp).with_vs(vs);
    }

    /// The mode that SMODE1 selects; NTSC if it was never written, as on a host without a BIOS.
    pub const fn video_mode(&self) -> VideoMode {
        match (self.smode1.cmod(), self.smode1.lc()) {
            (3, _) => VideoMode::Pal,
            (1.., _) | (0, 0) => VideoMode::Ntsc,
            (0, 32) if self.syncv.vdp() >= 576 => VideoMode::Dtv576p,
            (0, 32) => VideoMode::Dtv480p,
            (0, 22) if self.smode2.int() => VideoMode::Dtv1080i,
            (0, 22) => VideoMode::Dtv720p,
            (0, _) => VideoMode::Vesa,
        }
    }

    pub const fn scan(&self) -> Scan {
        match (self.smode2.int(), self.smode2.ffmd()) {
            (false, _) => Scan::Progressive,
            (true, false) => Scan::Field,
            (true, true) => Scan::Frame,
        }
    }

    /// The same registers with CSR.FIELD set or cleared.
    pub const fn with_field(mut self, field: bool) -> Self {
        self.csr = self.csr.with_field(field);
        self
    }
}

impl Dispfb {
    /// Reads a page-aligned colour buffer from its top left corner.
    pub const fn of(buffer: Buffer) -> Self {
        let psm = buffer.psm.into_bits() & 31;
        Self::new().with_fbp(buffer.bp / 32 % 512).with_fbw(buffer.bw % 64).with_psm(psm)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Psm;

    #[test]
    fn registers_keep_their_places_in_the_block() {
        let mut block = [0; BLOCK_BYTES];
        for (at, byte) in [(0x00, 2), (0x90, 70), (0xE1, 9), (0x1001, 0x20), (0x1080, 5)] {
            block[at] = byte;
        }
        let registers = Privileged::from_block(&block);
        assert!(registers.pmode.en2() && registers.csr.field());
        assert_eq!(
            (registers.dispfb2.fbp(), registers.bgcolor.g(), registers.siglblid),
            (70, 9, 5)
        );
        assert_eq!(registers.to_block(), block);
    }

    #[test]
    fn every_standard_mode_is_recognised() {
        for mode in VideoMode::ALL {
            let scan = if mode == VideoMode::Dtv1080i { Scan::Field } else { Scan::Progressive };
            let registers =
                Privileged::standard(mode, scan, Buffer::new(0, 10, Psm::Ct32), 640, 224);
            assert_eq!((registers.video_mode(), registers.scan()), (mode, scan));
        }
    }
}
