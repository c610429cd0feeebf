//! Random drawing state: targets, the pixel pipeline, textures and palettes.

use tessera_model::memory::Psm::{self, *};
use tessera_model::reg::{self, *};

use super::Feature::*;
use super::generator::{ANY, ART, DEPTH, Generator, PICTURES};

const INDEXED: [Psm; 7] = [T8, T8, T4, T4, T8H, T4Hl, T4Hh];

impl Generator {
    pub fn set_target(&mut self) {
        let psm = match self.has(Pixels) || self.has(Aliasing) {
            true if self.chance(60) => self.pick(&Psm::ALL),
            _ => self.pick(&[Ct32, Ct32, Ct32, Ct32, Ct24, Ct16]),
        };
        let fbw = if self.uses(Aliasing, 40) { self.random.u32(..3) } else { self.width };
        let fbp = self.page(PICTURES);
        let fbmsk = match self.has(Pixels) || self.has(Aliasing) {
            true if self.chance(15) => self.random.u32(..),
            true if self.chance(25) => self.pick(&[0xFF_FFFF, 0xFF00_0000, 0xF0FF_FFFF, !0]),
            _ => 0,
        };
        let frame = Frame::new().with_fbp(fbp).with_fbw(fbw).with_psm(psm).with_fbmsk(fbmsk);
        self.write_own(FRAME_1, frame);

        let near = (fbp + self.pick(&[0, 0, 0, 1, 2, 511])) % 512;
        let zbp = if self.uses(Aliasing, 60) { near } else { self.page(DEPTH) };
        let format =
            if self.chance(3) { self.random.u8(..16) } else { self.pick(&[0, 1, 1, 2, 10]) };
        let zbuf = Zbuf::new().with_zbp(zbp).with_psm(format).with_zmsk(self.chance(20));
        self.write_own(ZBUF_1, zbuf);

        let [[x0, x1], [y0, y1]] =
            self.size.map(|size| size as u32).map(|size| match self.chance(75) {
                true => [0, size - 1],
                false => [
                    self.random.u32(..size / 2),
                    self.random.u32(size / 2 - 2..size + 20).min(2047),
                ],
            });
        self.write_own(
            SCISSOR_1,
            Scissor::new().with_scax0(x0).with_scax1(x1).with_scay0(y0).with_scay1(y1),
        );
        let [x, y] = [0; 2].map(|_| self.pick(&[0, 0x6C00, 0x7208, 0x8000, 0x1235]));
        self.write_own(XYOFFSET_1, Xyoffset::new().with_ofx(x).with_ofy(y));
    }

    pub fn set_pixel_state(&mut self) {
        let depth = self.pick(&[ztst::ALWAYS, ztst::GEQUAL, ztst::GEQUAL, ztst::GREATER]);
        let mut test = Test::new().with_zte(!self.chance(15)).with_ztst(depth);
        if self.uses(Pixels, 50) || self.chance(10) {
            let noise = Test::from_bits(self.random.u64(..));
            let aref = self.pick(&[0, 128, noise.aref(), noise.aref()]);
            test = test
                .with_ate(true)
                .with_atst(noise.atst())
                .with_afail(noise.afail())
                .with_aref(aref);
        }
        if self.uses(Pixels, 25) || self.uses(Aliasing, 15) {
            test = test.with_date(true).with_datm(self.chance(50));
        }
        let never = self.uses(Pixels, 2);
        self.write_own(TEST_1, if never { test.with_ztst(ztst::NEVER) } else { test });
        let over = Alpha::new().with_b(1).with_d(1).into_bits();
        let alpha = if self.has(Pixels) || self.chance(30) { self.random.u64(..) } else { over };
        self.write_own(ALPHA_1, alpha);
        let fogcol = self.random.u64(..);
        self.write(FOGCOL, fogcol);
        let clamps = !self.uses(Pixels, 30);
        self.write(COLCLAMP, clamps);
        if self.has(Pixels) {
            for (address, percent) in [(DTHE, 40), (PABE, 25), (FBA_1 + self.context, 25)] {
                let on = self.chance(percent);
                self.write(address, on);
            }
            let (dimx, scanmsk) = (self.random.u64(..), self.pick(&[0u64, 0, 0, 0, 0, 1, 2, 3]));
            self.write(DIMX, dimx);
            self.write(SCANMSK, scanmsk);
        }
    }

    /// A TEX0 with random TCC, TFX and palette fields.
    pub fn tex0(&mut self, psm: Psm) -> Tex0 {
        let palettes = self.palettes;
        let mut tex0 = Tex0::new().with_psm(psm).with_cld(1).with_cbp(self.pick(&palettes));
        let noise = Tex0::from_bits(self.random.u64(..));
        if self.has(Palettes) {
            tex0 = tex0.with_cpsm(self.pick(&[0, 0, 0, 2, 10, noise.cpsm()]));
            tex0 = tex0.with_csa(self.pick(&[0, noise.csa()])).with_csm(self.chance(25).into());
            tex0 = tex0.with_cld(self.pick(&[0, 1, noise.cld(), noise.cld()]));
        }
        if self.uses(Palettes, 25) || self.uses(Feedback, 20) {
            tex0 = tex0.with_cbp(self.block(ANY));
        }
        tex0.with_tcc(noise.tcc()).with_tfx(self.pick(&[tfx::MODULATE, tfx::DECAL, noise.tfx()]))
    }

    pub fn set_filters(&mut self, linear: bool) {
        self.write_own(TEX1_1, Tex1::new().with_mmag(linear.into()).with_mmin(linear.into()));
    }

    fn set_mipmaps(&mut self) {
        let noise = Tex1::from_bits(self.random.u64(..));
        let k = if self.chance(10) { noise.k() } else { self.random.i32(-60..100) };
        let mmin = if self.chance(70) { self.random.u32(2..6) } else { noise.mmin() };
        let (lcm, mtba) = (self.chance(25), self.chance(25));
        self.write_own(TEX1_1, noise.with_k(k).with_mmin(mmin).with_lcm(lcm).with_mtba(mtba));
        let slots = if self.has(Feedback) { ANY } else { ART };
        for address in [MIPTBP1_1, MIPTBP2_1] {
            let levels = [0; 3].map(|_| self.block(slots.clone()) | self.random.u32(..3) << 14);
            self.write_own(
                address,
                levels.iter().fold(0, |all, &next| all << 20 | u64::from(next)),
            );
        }
    }

    pub fn set_wrapping(&mut self, percent_regions: u32) {
        let [(wms, minu, maxu), (wmt, minv, maxv)] = [0; 2].map(|_| {
            let (low, high) = (self.random.u32(..40), self.random.u32(..64));
            match self.chance(percent_regions) {
                true if self.chance(10) => {
                    (self.random.u32(2..4), self.random.u32(..1024), self.random.u32(..1024))
                }
                true if self.chance(60) => (wrap::REGION_CLAMP, low, low + high),
                true => (
                    wrap::REGION_REPEAT,
                    self.pick(&[7, 15, 0x3F7, 0x3FF, high]),
                    self.pick(&[0, 8, low]),
                ),
                false => (self.random.u32(..2), low, high),
            }
        });
        let clamp = Clamp::new().with_wms(wms).with_minu(minu).with_maxu(maxu);
        self.write_own(CLAMP_1, clamp.with_wmt(wmt).with_minv(minv).with_maxv(maxv));
    }

    pub fn set_texture(&mut self) {
        if self.uses(Mipmaps, 85) || self.uses(StqExtremes, 30) {
            self.set_mipmaps();
        } else {
            let linear = self.chance(60);
            self.set_filters(linear);
        }
        self.set_wrapping(if self.has(Textures) { 50 } else { 10 });
        let texa = self.random.u64(..);
        self.write(TEXA, texa);
        let psm = match self.uses(Palettes, 85) {
            true => self.pick(&INDEXED),
            false if self.has(Textures) || self.chance(40) => self.pick(&Psm::ALL),
            false => Ct32,
        };
        let anywhere = self.uses(Feedback, 50) || self.uses(Aliasing, 20) || self.chance(15);
        let [tw, th] =
            [0; 2].map(|_| match self.uses(Textures, 15) || self.uses(StqExtremes, 15) {
                true => self.random.u32(..16),
                false => self.random.u32(3..if self.has(Large) { 11 } else { 8 }),
            });
        let tbw = if self.uses(Textures, 30) { self.random.u32(..8) } else { self.width };
        let tbp0 = self.block(if anywhere { ANY } else { ART });
        let tex0 = self.tex0(psm).with_tbp0(tbp0).with_tbw(tbw).with_tw(tw).with_th(th);
        self.write_own(TEX0_1, tex0);
    }

    pub fn change_palette(&mut self) {
        let (cbw, cou, cov) = (self.random.u32(..5), self.random.u32(..6), self.random.u32(..40));
        self.write(TEXCLUT, Texclut::new().with_cbw(cbw).with_cou(cou).with_cov(cov));
        if self.chance(30) {
            self.upload_palette();
        }
        let psm = if self.chance(90) { self.pick(&INDEXED) } else { Ct32 };
        let tex2 = self.tex0(psm);
        let context = self.context ^ u8::from(self.chance(15));
        self.write(TEX2_1 + context, tex2);
    }

    /// Fills a register with random bits, short of making a draw or transfer large.
    pub fn scramble(&mut self) {
        let (address, noise) = (self.random.u8(..0x64), self.random.u64(..));
        let kept = match address {
            SCISSOR_1 | SCISSOR_2 => 0xF83F_F81F_F87F_F81F,
            reg::TRXREG => 0xFFFF_F03F_FFFF_F07F,
            XYOFFSET_1 | XYOFFSET_2 => !0x8000_0000_8000,
            _ if name(address).is_none() && self.chance(90) => return self.scramble(),
            _ => !0,
        };
        self.write(address, noise & kept);
    }
}
