//! Random primitives.

use tessera_model::reg::Topology::{self, *};
use tessera_model::reg::{self, Prim, Test};

use super::Feature::{self, *};
use super::generator::Generator;
use super::wire::Corner;

#[rustfmt::skip]
const EXTREMES: [f32; 12] = [
    0.0, -0.0, -1.0, 1e-40, f32::MIN_POSITIVE, 1e-20, 3000.0, 1e20, f32::MAX, f32::MIN,
    f32::INFINITY, f32::NAN,
];

/// What the vertices of one draw have in common.
struct Style {
    /// In sixteenths of a pixel: how far vertices scatter, and the grid that they lie on.
    radius: i32,
    grid: i32,
    /// The chance that a vertex shares a coordinate with the one before.
    upright: u32,
    /// A value, and how far vertices stray from it.
    z: (u32, u32),
    color: (u32, i32),
    q: (f32, f32),
    /// Texels for each pixel along x and y, and at the origin.
    mapping: [[f32; 3]; 2],
}

impl Generator {
    fn style(&mut self, radii: &[i32]) -> Style {
        let slopes = self.has(Slopes) || self.chance(50);
        let z = self.random.u32(..) >> self.pick(&[0, 0, 8, 8, 16]);
        let z = self.pick(&[z, z, z, z, u32::MAX, 0xFF_FFFF]);
        let z_spread = if slopes { self.pick(&[0, 3, 5000, 1 << 23, u32::MAX]) } else { 0 };
        let alpha = self.pick(&[0x80, 0x80, 0x40, 0xFF, z & 0xFF]);
        let color = (self.random.u32(..) >> 8 | alpha << 24, self.pick(&[0, 4, 30, 255]));
        let perspective = [Perspective, Mipmaps, StqExtremes].iter().any(|&f| self.has(f));
        let q = match perspective && self.chance(80) {
            true => ((self.random.f32() * 9.0 - 6.0).exp2(), self.pick(&[0.0, 0.1, 1.0, 4.0])),
            false => (1.0, 0.0),
        };
        let scale = self.pick(&[1.0, 1.0, 0.5, 2.0, 0.03, 0.1, 0.2, 0.3, 0.7, 1.3, 5.0]);
        let angle = if self.chance(60) { 0.0 } else { self.random.f32() * 6.3 };
        let (sin, cos) = (scale * angle.sin(), scale * angle.cos());
        let [u, v] = [0; 2].map(|_| self.random.i32(-40..120) as f32 / 2.0);
        Style {
            radius: 16 * self.pick(radii),
            grid: self.pick(&[1, 1, 1, 8, 16]),
            upright: self.pick(&[0, 10, 50, 100]),
            z: (z, z_spread),
            color,
            q,
            mapping: [[cos, -sin, u], [sin, cos, v]],
        }
    }

    /// Gives a corner both kinds of coordinates for a place in the current texture, in texels.
    pub fn map(&self, corner: &mut Corner, texel: [f32; 2], q: f32) {
        let tex0 = self.current().tex0;
        let [s, t] =
            [(0, tex0.tw()), (1, tex0.th())].map(|(i, size)| texel[i] / (1 << size) as f32);
        (corner.stq, corner.uv) = ([s * q, t * q, q], texel.map(|c| (c * 16.0) as i32));
    }

    fn corner(&mut self, style: &Style, position: [i32; 2]) -> Corner {
        let (z, spread) = style.z;
        let [r, g, b, a] = style.color.0.to_le_bytes();
        let [r, g, b, a, fog] = [r, g, b, a, r ^ g].map(|level| {
            (i32::from(level) + self.random.i32(-style.color.1..=style.color.1)).clamp(0, 255) as u8
        });
        let mut corner = Corner {
            position,
            z: self.random.u32(z.saturating_sub(spread)..=z.saturating_add(spread)),
            rgba: u32::from_le_bytes([r, g, b, a]),
            fog,
            skip: self.uses(Gif, 5),
            ..Corner::default()
        };
        let [x, y] = position.map(|p| p as f32 / 16.0);
        let texel = style.mapping.map(|[a, b, c]| a * x + b * y + c);
        let q = style.q.0 * (style.q.1 * (self.random.f32() - 0.5)).exp2();
        let sign = if self.uses(StqExtremes, 20) { -1.0 } else { 1.0 };
        self.map(&mut corner, texel, q * sign);
        for value in &mut corner.stq {
            if self.uses(StqExtremes, 10) {
                let any = f32::from_bits(self.random.u32(..));
                *value = if self.chance(80) { self.pick(&EXTREMES) } else { any };
            }
        }
        corner
    }

    /// Sends `count` vertices, which move on to another place every `together`.
    fn scatter(&mut self, style: &Style, count: usize, together: usize) {
        let (mut centre, mut corners) = ([0; 2], Vec::<Corner>::new());
        for i in 0..count {
            if i % together == 0 {
                centre = self.size.map(|size| self.random.i32(0..16 * size));
            }
            let mut position = centre.map(|c| c + self.random.i32(-style.radius..=style.radius));
            position = position.map(|p| p / style.grid * style.grid);
            let slides = self.registers.prim.prim() != Sprite && i % together != 0;
            if let Some(last) = corners.last().filter(|_| slides && self.chance(style.upright)) {
                position[i % 2] = last.position[i % 2];
            }
            corners.push(self.corner(style, position));
        }
        self.vertices(&corners);
    }

    fn prim(&mut self) -> Prim {
        let filled = [Triangle, Triangle, TriangleStrip, TriangleFan, Sprite, Sprite];
        let lines = if self.has(Slopes) || self.has(Aa1) { 35 } else { 12 };
        let topology: Topology = match self.chance(lines) {
            true if self.uses(Gif, 10) => Reserved,
            true => self.pick(&[Point, Line, Line, LineStrip]),
            false => self.pick(&filled),
        };
        let needing: [Feature; 5] = [Textures, Perspective, StqExtremes, Mipmaps, Palettes];
        let textured = if needing.iter().any(|&feature| self.has(feature)) { 90 } else { 45 };
        let uv = if needing[1..4].iter().any(|&feature| self.has(feature)) { 15 } else { 50 };
        let prim =
            Prim::new().with_prim(topology).with_iip(self.chance(70)).with_fge(self.chance(25));
        let prim = prim.with_tme(self.chance(textured)).with_fst(self.chance(uv));
        prim.with_abe(self.chance(45)).with_aa1(self.uses(Aa1, 70)).with_fix(self.chance(5))
    }

    /// Draws a few primitives, perhaps changing state among them.
    pub fn draw(&mut self) {
        let prim = self.prim();
        self.begin(prim);
        let huge = if self.has(Slopes) || self.has(Aa1) { 2500 } else { 50 };
        let huge = if self.has(Large) { 150 } else { huge };
        let style = self.style(&[1, 4, 4, 10, 10, 10, 10, 25, 25, huge]);
        let vertices = prim.prim().vertices();
        let count = vertices * self.random.usize(1..=if style.radius > 200 { 2 } else { 5 });
        let is_list = matches!(prim.prim(), Point | Line | Triangle | Sprite);
        self.scatter(&style, count, if is_list { vertices } else { count });
        if self.chance(15) {
            self.pick(&[Self::set_pixel_state, Self::set_texture, Self::upload])(self);
            let count = self.random.usize(1..5);
            self.scatter(&style, count, count);
        }
    }

    /// Draws with the last state a few times, sending parts of it again in between, as games do.
    pub fn draw_again(&mut self) {
        let (prim, style) = (self.registers.prim, self.style(&[4, 10]));
        for _ in 0..self.random.u32(1..5) {
            let context = self.current();
            match self.random.u32(..8) {
                0 => self.write(reg::TEXFLUSH, 0u64),
                1 => self.begin(prim.with_abe(!prim.abe())),
                2 => self.upload_palette(),
                _ => {}
            }
            self.write_own(reg::TEX0_1, context.tex0);
            self.begin(prim);
            self.scatter(&style, 2 * prim.prim().vertices(), prim.prim().vertices());
        }
    }

    /// Draws more small primitives than a tile takes at once, or than a bin or an epoch holds.
    pub fn crowd(&mut self) {
        let prim = self.prim();
        let topology = self.pick(&[Triangle, Triangle, Sprite, Line, Point]);
        self.begin(prim.with_prim(topology));
        let primitives = self.pick(&[33, 70, 70, 300, 300, 1100, 1100, 4200]);
        let style = self.style(if primitives > 300 { &[1] } else { &[2, 4] });
        self.scatter(&style, primitives * topology.vertices(), topology.vertices());
    }

    /// Fills the frame with a colour, and the Z buffer with a depth that most primitives pass.
    pub fn clear(&mut self) {
        let (before, rgba) = (self.current(), self.random.u32(..));
        self.write_own(reg::FRAME_1, before.frame.with_fbmsk(0));
        self.write_own(reg::TEST_1, Test::new().with_zte(true).with_ztst(reg::ztst::ALWAYS));
        self.begin(Prim::new().with_prim(Sprite));
        let far = self.size.map(|size| 16 * self.random.i32(size / 2..=size));
        self.vertices(&[[0; 2], far].map(|position| Corner {
            position,
            rgba,
            ..Corner::default()
        }));
        self.write_own(reg::FRAME_1, before.frame);
        self.write_own(reg::TEST_1, before.test);
    }
}
