//! The pixel pipeline after texturing: fog, tests, blending, dither and masks.

use tessera_model::context::Registers;
use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::{afail, atst, ztst};

use super::coverage::Point;

/// R, G, B and A.
pub type Color = [i32; 4];

pub fn channels(word: u32) -> Color {
    word.to_le_bytes().map(i32::from)
}

/// A 16-bit colour in 32-bit positions.
pub fn widen(half: u32) -> u32 {
    (half & 0x1F) << 3 | (half & 0x3E0) << 6 | (half & 0x7C00) << 9 | (half & 0x8000) << 16
}

fn narrow(word: u32) -> u32 {
    word >> 3 & 0x1F | word >> 6 & 0x3E0 | word >> 9 & 0x7C00 | word >> 16 & 0x8000
}

/// What arrives at a pixel.
pub struct Fragment {
    pub pixel: Point,
    pub color: Color,
    pub fog: i32,
    pub z: u32,
    /// Present under AA1.
    pub coverage: Option<i32>,
}

/// What a fragment stores, in the buffers' own formats.
#[derive(Default)]
pub struct Output {
    pub color: u32,
    /// The bits of `color` that are stored.
    pub mask: u32,
    pub z: Option<u32>,
}

pub struct PixelUnit<'a> {
    registers: &'a Registers,
    dithers: bool,
    pub frame: Buffer,
    pub depth: Buffer,
    /// The bits of a colour that the frame's format and FBMSK let through.
    mask: u32,
}

impl<'a> PixelUnit<'a> {
    pub fn new(registers: &'a Registers, no_dither: bool) -> Self {
        let context = registers.context();
        let mut frame = context.frame_buffer();
        let held = match frame.psm {
            Psm::T8H => 0xFF00_0000,
            Psm::T4Hl => 0x0F00_0000,
            Psm::T4Hh => 0xF000_0000,
            Psm::Ct24 | Psm::Z24 => 0x00FF_FFFF,
            _ => u32::MAX,
        };
        if frame.psm.is_indexed() {
            frame.psm = Psm::Ct32;
        }
        let (dithers, mask) =
            (registers.dthe & 1 != 0 && !no_dither, held & !context.frame.fbmsk());
        Self { registers, dithers, frame, depth: context.z_buffer(), mask }
    }

    /// Runs a fragment against the stored colour and Z.
    pub fn run(&self, fragment: &Fragment, stored_color: u32, stored_z: u32) -> Output {
        let (context, bits) = (self.registers.context(), self.frame.psm.bits());
        let (test, source) = (context.test, self.source(fragment));
        let destination = channels(match bits {
            16 => widen(stored_color),
            24 => stored_color | 0x8000_0000,
            _ => stored_color,
        });
        let z = fragment.z.min(self.depth.psm.max());
        let passes_date = !test.date() || bits != 24 && (destination[3] >= 128) == test.datm();
        let passes_depth = match test.ztst() {
            _ if !test.zte() => true,
            ztst::NEVER => false,
            ztst::ALWAYS => true,
            ztst::GEQUAL => z >= stored_z,
            _ => z > stored_z,
        };
        if !passes_date || !passes_depth {
            return Output::default();
        }
        let (mask, writes_z) = match test.afail() {
            _ if self.passes_alpha_test(source[3]) => (self.mask, true),
            afail::KEEP => (0, false),
            afail::ZB_ONLY => (0, true),
            afail::RGB_ONLY if bits == 32 => (self.mask & 0xFF_FFFF, false),
            _ => (self.mask, false),
        };
        let color = self.color(fragment, source, destination);
        let [color, mask] = [color, mask].map(|word| if bits == 16 { narrow(word) } else { word });
        Output { color, mask, z: (writes_z && test.zte() && !context.zbuf.zmsk()).then_some(z) }
    }

    /// The colour after fog and AA1.
    fn source(&self, fragment: &Fragment) -> Color {
        let (prim, mut color) = (self.registers.prim, fragment.color);
        if prim.fge() {
            let fog = channels(self.registers.fogcol.into_bits() as u32);
            (0..3).for_each(|i| color[i] = fog[i] + (((color[i] - fog[i]) * fragment.fog) >> 8));
        }
        if let Some(coverage) = fragment.coverage.filter(|_| !prim.abe() || color[3] == 128) {
            color[3] = coverage;
        }
        color
    }

    fn passes_alpha_test(&self, alpha: i32) -> bool {
        let test = self.registers.context().test;
        let reference = i32::from(test.aref());
        match test.atst() {
            _ if !test.ate() => true,
            atst::NEVER => false,
            atst::ALWAYS => true,
            atst::LESS => alpha < reference,
            atst::LEQUAL => alpha <= reference,
            atst::EQUAL => alpha == reference,
            atst::GEQUAL => alpha >= reference,
            atst::GREATER => alpha > reference,
            _ => alpha != reference,
        }
    }

    /// The colour after blending, dither, COLCLAMP and FBA.
    fn color(&self, fragment: &Fragment, source: Color, destination: Color) -> u32 {
        let (registers, alpha) = (self.registers, self.registers.context().alpha);
        let blends = (registers.prim.abe() || fragment.coverage.is_some())
            && (registers.pabe & 1 == 0 || source[3] >= 128);
        let [x, y] = fragment.pixel.map(|coordinate| coordinate % 4);
        let entry = (registers.dimx >> (16 * y + 4 * x)) as i32;
        let dither = if self.dithers { (entry & 3) - (entry & 4) } else { 0 };
        let channel = |i: usize| {
            let pick = |selector: u32| [source[i], destination[i], 0, 0][selector as usize];
            let fix = alpha.fix().into();
            let weight = [source[3], destination[3], fix, fix][alpha.c() as usize];
            let blended = (((pick(alpha.a()) - pick(alpha.b())) * weight) >> 7) + pick(alpha.d());
            let value = dither + if blends { blended } else { source[i] };
            (if registers.colclamp & 1 != 0 { value.clamp(0, 255) } else { value }) as u8
        };
        let forced = (registers.context().fba as u8 & 1) << 7;
        u32::from_le_bytes([channel(0), channel(1), channel(2), source[3] as u8 | forced])
    }
}
