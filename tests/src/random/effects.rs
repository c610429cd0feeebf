//! Draws that sample what has been drawn: blits, feedback and shuffles.

use tessera_model::memory::Buffer;
use tessera_model::memory::Psm::{self, *};
use tessera_model::reg::Topology::*;
use tessera_model::reg::{self, Clamp, Prim, Test, wrap};

use super::Feature::Large;
use super::generator::{DEPTH, Generator, PICTURES};
use super::wire::Corner;

/// Texels a pixel, on each side of every threshold of the sampling policy.
const SCALES: [f32; 14] =
    [1.0, 1.0, 1.0, 1.0, -1.0, 0.25, 0.37, 0.5, 0.98, 1.01, 1.25, 1.5, 2.0, -2.0];

/// A rectangle of pixels and how it maps to texels, all in whole units.
#[derive(Clone, Copy)]
struct Patch {
    from: [f32; 2],
    size: [f32; 2],
    /// The texel at `from`, the texels a pixel, and how far U moves with y.
    texel: [f32; 2],
    scale: [f32; 2],
    shear: f32,
}

impl Patch {
    fn shifted(from: [f32; 2], size: [f32; 2], shift: [f32; 2]) -> Self {
        let texel = [from[0] + shift[0], from[1] + shift[1]];
        Self { from, size, texel, scale: [1.0; 2], shear: 0.0 }
    }
}

impl Generator {
    fn sample_from(&mut self, buffer: Buffer, linear: bool) {
        self.set_filters(linear);
        self.set_wrapping(15);
        let [tw, th] =
            [0; 2].map(|_| if self.has(Large) { 10 } else { self.pick(&[7, 7, 7, 6, 10]) });
        let tex0 = self.tex0(buffer.psm).with_tbp0(buffer.bp).with_tbw(buffer.bw);
        self.write_own(reg::TEX0_1, tex0.with_tw(tw).with_th(th));
    }

    fn place(&mut self, largest: i32) -> ([f32; 2], [f32; 2]) {
        let largest = if self.uses(Large, 50) { 4 * largest } else { largest };
        let fraction = self.pick(&[0.0, 0.0, 0.0, -0.5, 0.3125]);
        let from = self.size.map(|size| self.random.i32(0..size * 3 / 4) as f32 + fraction);
        (from, [0; 2].map(|_| self.random.i32(1..=largest) as f32))
    }

    /// Draws patches as sprites, or as pairs of triangles.
    fn draw_patches(&mut self, patches: &[Patch], may_be_triangles: bool) {
        let triangles = may_be_triangles && self.chance(40);
        let prim = Prim::new().with_prim(if triangles { Triangle } else { Sprite }).with_tme(true);
        let prim =
            prim.with_fst(self.chance(60)).with_abe(self.chance(50)).with_iip(self.chance(30));
        self.begin(prim);
        let (z, q) = (self.random.u32(..) | 0xE0_0000, self.pick(&[1.0, 1.0, 1.0, 0.5, 1.7]));
        let (slope, rgba) = (self.pick(&[0, 0, 0, 0, 9]), self.random.u32(..));
        let rgba = self.pick(&[0x8080_8080, rgba]);
        let steps: &[[u32; 2]] = match triangles {
            true => &[[0, 0], [1, 0], [0, 1], [1, 0], [0, 1], [1, 1]],
            false => self.pick(&[&[[0, 0], [1, 1]], &[[0, 0], [1, 1]], &[[1, 0], [0, 1]]]),
        };
        let corner = |(patch, step): (&Patch, &[u32; 2])| {
            let moved = [0, 1].map(|i| patch.size[i] * step[i] as f32);
            let position = [0, 1].map(|i| (16.0 * (patch.from[i] + moved[i])) as i32);
            let [u, v] = [0, 1].map(|i| patch.texel[i] + moved[i] * patch.scale[i]);
            let mut corner = Corner { position, z: z - slope * step[0], rgba, ..Corner::default() };
            self.map(&mut corner, [u + patch.shear * moved[1], v], q);
            corner
        };
        let all = patches.iter().flat_map(|patch| steps.iter().map(move |step| (patch, step)));
        let corners: Vec<_> = all.map(corner).collect();
        self.vertices(&corners);
    }

    /// Draws part of one picture or Z buffer into another, at some scale.
    pub fn blit(&mut self) {
        let mut source = self.current().frame_buffer();
        if self.chance(15) {
            source = self.current().z_buffer();
        } else if self.chance(25) {
            let psm = self.pick(&[Ct32, Ct24, Ct16, T8H, T8, Z24]);
            source = Buffer::new(self.block(PICTURES.start..DEPTH.end), self.width, psm);
        }
        self.set_target();
        let linear = self.chance(50);
        self.sample_from(source, linear);
        let ((from, size), x) = (self.place(40), self.pick(&SCALES));
        let scale = [x, if self.chance(65) { x } else { self.pick(&SCALES) }];
        let texel = [0, 1].map(|i| {
            let start =
                self.random.i32(0..self.size[i] / 2) as f32 + self.pick(&[0.0, 0.5, 0.5, 0.8125]);
            start - (scale[i] * size[i]).min(0.0)
        });
        let shear = self.pick(&[0.0, 0.0, 0.0, 0.0, 0.01, 0.03, 0.6]);
        self.draw_patches(&[Patch { from, size, texel, scale, shear }], true);
    }

    /// Draws patches that sample their own pixels, their neighbours, or other pages of their buffer.
    pub fn feed_back(&mut self) {
        let context = self.current();
        let mut source = if self.chance(85) { context.frame_buffer() } else { context.z_buffer() };
        if self.chance(25) {
            source.psm = self.pick(&[Ct32, Ct24, T8H, T4Hl, T4Hh]);
        }
        let linear = self.chance(35);
        self.sample_from(source, linear);
        for _ in 0..self.random.u32(1..4) {
            let (own, count) = (self.pick(&[100, 100, 50, 0, 0]), self.random.usize(1..7));
            let patch = |_| {
                let ((from, size), reach) = (self.place(20), self.pick(&[2, 40]));
                let centre = if linear { 0.5 } else { self.pick(&[0.0, 0.5, 0.9375]) };
                let reach = if self.chance(own) { 0 } else { reach };
                Patch::shifted(
                    from,
                    size,
                    [0; 2].map(|_| centre + self.random.i32(-reach..=reach) as f32),
                )
            };
            let patches: Vec<_> = (0..count).map(patch).collect();
            self.draw_patches(&patches, true);
            if self.chance(40) {
                self.write(reg::TEXFLUSH, 0u64);
            }
        }
    }

    /// Moves channels by viewing a 32-bit picture as 16-bit pixels, or as 8-bit indices.
    pub fn shuffle(&mut self) {
        let before = self.current();
        let source = self.pick(&[before.frame_buffer(), before.frame_buffer(), before.z_buffer()]);
        let fbp = if self.chance(50) { before.frame.fbp() } else { self.page(PICTURES) };
        let as_halves = self.chance(50);
        let (psm, view): (Psm, _) = match as_halves {
            true => (Ct16, Buffer { psm: if source.psm.is_z() { Z16 } else { Ct16 }, ..source }),
            false => (Ct32, Buffer::new(source.bp, 2 * source.bw % 64, T8)),
        };
        let fbmsk = self.pick(&[0, 0x3FFF, 0x00FF_FFFF, 0xFFFF_00FF]);
        self.write_own(reg::FRAME_1, before.frame.with_fbp(fbp).with_psm(psm).with_fbmsk(fbmsk));
        self.write_own(reg::TEST_1, Test::new());
        self.sample_from(view, false);
        let (rows, half) = (self.random.i32(2..24), self.pick(&[0.0, 8.0]));
        let columns = (0..self.size[0].min(256) / 16).map(|column| 16.0 * column as f32);
        let patches: Vec<_> = if as_halves {
            let strip =
                |x| Patch::shifted([x + half, 0.0], [8.0, rows as f32], [8.5 - 2.0 * half, 0.5]);
            columns.map(strip).collect()
        } else {
            let clamp = Clamp::new().with_wms(wrap::REGION_REPEAT).with_wmt(wrap::REGION_REPEAT);
            let clamp = clamp.with_minu(0x3F7).with_maxu(half as u32).with_minv(0x3FD);
            self.write_own(reg::CLAMP_1, clamp);
            let cell =
                |x: f32, y: f32| Patch::shifted([x / 2.0, y], [8.0, 2.0], [x / 2.0 + 0.5, y + 0.5]);
            columns.flat_map(|x| (0..rows / 2).map(move |row| cell(x, 2.0 * row as f32))).collect()
        };
        self.draw_patches(&patches, false);
        self.write_own(reg::FRAME_1, before.frame);
        self.write_own(reg::TEST_1, before.test);
    }
}
