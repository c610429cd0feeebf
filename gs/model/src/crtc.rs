//! The CRTC: two read circuits, the merge circuit and EXTWRITE.
//!
//! This file and `extwrite` hold what the hardware does. How that becomes a picture of some size
//! and shape is policy, in `screen`. Horizontal positions count video clocks; vertical ones count
//! the lines of a whole frame, so both fields' when interlaced.

mod cells;
mod extwrite;
mod hints;
pub mod parameters;
mod screen;

pub use extwrite::ExternalWrite;
pub use hints::FieldHints;
pub(crate) use hints::FieldWatch;
pub use screen::{Geometry, MAX_SIZE, Screen};

use crate::memory::{Buffer, Psm, Rect};
use crate::privileged::{Dispfb, Display, Privileged, Scan};

/// DISPFB.PSM for packed 24-bit RGB in the 16-bit layout.
const PSM_GPU24: u8 = 0x12;

/// Opaque RGBA8 pixels, top row first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<u8>,
}

impl Picture {
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        assert!(x < self.width);
        self.pixels.as_chunks().0[(y * self.width + x) as usize]
    }
}

/// How the lines of a frame come from a buffer.
pub(crate) fn scan(registers: &Privileged) -> Scan {
    let fields_alternate = registers.smode1.cmod() != 0 && registers.syncv.vfp() % 2 == 1;
    match registers.scan() {
        // Every row is read in each field, whatever INT says, and the fields still interleave.
        Scan::Progressive if fields_alternate => Scan::Frame,
        scan => scan,
    }
}

/// A read circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Circuit {
    buffer: Buffer,
    packed_rgb: bool,
    /// DBX and DBY.
    origin: [i32; 2],
    /// The columns and rows that it reads.
    size: [i32; 2],
    /// Where the first of them appears.
    position: [i32; 2],
    /// The clocks and lines that each takes.
    pitch: [i32; 2],
}

impl Circuit {
    /// Circuits 1 and 2, where they are enabled and have something to read.
    pub fn both(registers: &Privileged) -> [Option<Self>; 2] {
        let Privileged { pmode, dispfb1, display1, dispfb2, display2, .. } = *registers;
        [(pmode.en1(), dispfb1, display1), (pmode.en2(), dispfb2, display2)]
            .map(|(on, dispfb, display)| Self::new(registers, dispfb, display).filter(|_| on))
    }

    fn new(registers: &Privileged, dispfb: Dispfb, display: Display) -> Option<Self> {
        let (magh, magv) = (display.magh() + 1, display.magv() + 1);
        let (columns, rows) = ((display.dw() + 1) / magh, (display.dh() + 1) / magv);
        let (rows, top, lines) = match (registers.scan(), scan(registers)) {
            (Scan::Frame, _) => (rows.div_ceil(2), display.dy(), 2 * magv),
            (_, Scan::Frame) => (rows, 2 * display.dy(), 2 * magv),
            _ => (rows, display.dy(), magv),
        };
        let psm = match Psm::from_bits(dispfb.psm()) {
            _ if dispfb.psm() == PSM_GPU24 => Psm::Ct16,
            psm if psm.is_indexed() => Psm::Ct32,
            psm => psm,
        };
        let configured = display.dw() != 0 && display.dh() != 0 && columns != 0 && rows != 0;
        configured.then_some(Self {
            buffer: Buffer::new(dispfb.fbp() * 32, dispfb.fbw(), psm),
            packed_rgb: dispfb.psm() == PSM_GPU24,
            origin: [dispfb.dbx() as i32, dispfb.dby() as i32],
            size: [columns as i32, rows as i32],
            position: [display.dx() as i32, top as i32],
            pitch: [magh as i32, lines as i32],
        })
    }

    /// Where it appears.
    fn area(&self) -> Rect {
        let [x, y] = self.position;
        Rect::new(x, y, x + self.size[0] * self.pitch[0], y + self.size[1] * self.pitch[1])
    }

    /// The part of local memory that it reads, in coordinates that wrap at 2048.
    pub fn footprint(&self) -> (Buffer, Rect) {
        let ([x, y], [width, height]) = (self.origin, self.size);
        // Three halfwords hold two packed pixels.
        let (x0, x1) =
            if self.packed_rgb { (x * 3 / 2, ((x + width) * 3 + 1) / 2) } else { (x, x + width) };
        (self.buffer, Rect::new(x0, y, x1, y + height))
    }

    /// The rectangle straight from local memory: unblended, unscaled and uncropped.
    pub fn picture(&self, memory: &[u32]) -> Picture {
        let [width, height] = self.size.map(|n| n as u32);
        let read = |x: u32, y: u32| self.buffer.read(memory, x % 2048, y % 2048);
        let color = |x: u32, y: u32| {
            if self.packed_rgb {
                return [0, 1, 2].map(|c| (read((3 * x + c) / 2, y) >> ((x + c) % 2 * 8)) as u8);
            }
            let value = read(x, y);
            let wide = self.buffer.psm.bits() > 16;
            [0, 1, 2].map(|c| if wide { value >> (8 * c) } else { value >> (5 * c) << 3 } as u8)
        };
        let [x0, y0] = self.origin.map(|n| n as u32);
        let mut pixels = Vec::with_capacity((4 * width * height) as usize);
        for (x, y) in (y0..y0 + height).flat_map(|y| (x0..x0 + width).map(move |x| (x, y))) {
            let [r, g, b] = color(x, y);
            pixels.extend([r, g, b, 0xFF]);
        }
        Picture { width, height, pixels }
    }
}

/// The merge circuit: circuit 1 blended over circuit 2, or over BGCOLOR where that is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Merge {
    circuits: [Option<Circuit>; 2],
    /// Circuit 1's weight out of 255; without it, twice its alpha.
    weight: Option<u8>,
    background: u32,
}

impl Merge {
    fn new(registers: &Privileged) -> Self {
        let ([first, second], pmode) = (Circuit::both(registers), registers.pmode);
        Self {
            circuits: [first, second.filter(|_| !pmode.slbg())],
            weight: pmode.mmod().then_some(pmode.alp()),
            background: registers.bgcolor.into_bits() as u32 & 0xFF_FFFF,
        }
    }

    /// Shows one circuit as it is.
    fn only(self, circuit: Circuit) -> Self {
        Self { circuits: [None, Some(circuit)], ..self }
    }

    /// The smallest rectangle around the circuits.
    fn area(&self) -> Rect {
        self.circuits.iter().flatten().fold(Rect::EMPTY, |all, circuit| all.union(circuit.area()))
    }
}
