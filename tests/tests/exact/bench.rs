//! A renderer with a small frame set up, and short ways to draw to it and look at it.

use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tessera_model::memory::{Buffer, Psm};
use tessera_model::packet::Packet;
use tessera_model::reg::*;
use tessera_tests::gpu::{assert_valid, gs};
use tessera_tests::random::options_at;
use tessera_vulkan::Gs;

pub const FRAME: Buffer = Buffer::new(0, 2, Psm::Ct32);
pub const DEPTH: Buffer = Buffer::new(32 * 32, 2, Psm::Z32);
pub const TEXTURE: Buffer = Buffer::new(64 * 32, 2, Psm::Ct32);

pub const SPRITE: Prim = Prim::new().with_prim(Topology::Sprite);
pub const LINE: Prim = Prim::new().with_prim(Topology::Line);
pub const TRIANGLE: Prim = Prim::new().with_prim(Topology::Triangle);
pub const Z_ALWAYS: Test = Test::new().with_zte(true).with_ztst(ztst::ALWAYS);

/// XYOFFSET on both axes.
const OFFSET: u16 = 0x4000;

pub struct Bench {
    gs: MutexGuard<'static, Gs>,
    pub packet: Packet,
    /// The Z of the next vertices.
    pub z: u32,
}

/// A texture of 128 by 128 texels that replaces the vertex colour.
pub fn decal(buffer: Buffer) -> Tex0 {
    let tex0 = Tex0::new().with_tbp0(buffer.bp).with_tbw(buffer.bw).with_psm(buffer.psm);
    tex0.with_tw(7).with_th(7).with_tcc(true).with_tfx(tfx::DECAL)
}

pub fn frame(buffer: Buffer) -> Frame {
    Frame::new().with_fbp(buffer.bp / 32).with_fbw(buffer.bw).with_psm(buffer.psm)
}

pub const fn viewed_as(buffer: Buffer, psm: Psm) -> Buffer {
    Buffer { psm, ..buffer }
}

impl Bench {
    pub fn new() -> Self {
        Self::at((1, 1))
    }

    /// Cleared memory, at a number of samples and an output scale.
    pub fn at(rate: (u32, u32)) -> Self {
        static GS: LazyLock<Mutex<Gs>> = LazyLock::new(|| Mutex::new(gs(1)));
        let mut gs = GS.lock().unwrap_or_else(PoisonError::into_inner);
        gs.set_options(&options_at(rate)).unwrap();
        gs.reset(true);
        let mut bench = Self { gs, packet: Packet::new(), z: 0 };
        bench.set_up();
        bench
    }

    pub fn set_up(&mut self) -> &mut Self {
        self.write(FRAME_1, frame(FRAME)).write(ZBUF_1, Zbuf::new().with_zbp(DEPTH.bp / 32));
        self.write(SCISSOR_1, Scissor::new().with_scax1(127).with_scay1(127));
        self.write(XYOFFSET_1, Xyoffset::new().with_ofx(OFFSET).with_ofy(OFFSET));
        self.write(COLCLAMP, true).write(TEX0_1, decal(TEXTURE)).color(1)
    }

    /// The renderer, having been sent everything so far.
    pub fn gs(&mut self) -> &mut Gs {
        self.gs.transfer(3, self.packet.bytes());
        self.packet.clear();
        &mut self.gs
    }

    pub fn write(&mut self, address: u8, value: impl Into<u64>) -> &mut Self {
        self.packet.write(address, value);
        self
    }

    pub fn color(&mut self, rgba: u32) -> &mut Self {
        self.write(RGBAQ, Rgbaq::from_bits(rgba.into()).with_q(1f32.to_bits()))
    }

    /// A vertex at a position in pixels.
    pub fn vertex(&mut self, position: [f32; 2]) -> &mut Self {
        let [x, y] = position.map(|p| (f32::from(OFFSET) + 16.0 * p) as u16);
        self.write(XYZ2, Xyz::new().with_x(x).with_y(y).with_z(self.z))
    }

    /// Vertices, each with its position and its texel.
    pub fn mapped(&mut self, vertices: &[([f32; 2], [f32; 2])]) -> &mut Self {
        vertices.iter().fold(self, |bench, &(position, texel)| {
            let [u, v] = texel.map(|c| (16.0 * c) as u32);
            bench.write(UV, Uv::new().with_u(u).with_v(v)).vertex(position)
        })
    }

    pub fn draw(&mut self, prim: Prim, positions: &[[f32; 2]]) -> &mut Self {
        positions.iter().fold(self.write(PRIM, prim), |bench, &position| bench.vertex(position))
    }

    /// A plain sprite from the origin.
    pub fn cover(&mut self, size: [f32; 2]) -> &mut Self {
        self.draw(SPRITE, &[[0.0; 2], size])
    }

    /// A sprite that shows the texels from `from` on, one a pixel, with `prim`'s attributes.
    pub fn blit(&mut self, prim: Prim, from: [f32; 2], to: [f32; 2], size: [f32; 2]) -> &mut Self {
        let corner = |moved: [f32; 2]| {
            ([0, 1].map(|i| to[i] + moved[i]), [0, 1].map(|i| from[i] + moved[i] + 0.5))
        };
        self.write(PRIM, prim.with_tme(true).with_fst(true)).mapped(&[[0.0; 2], size].map(corner))
    }

    /// What the texture gives at one texel, drawn to the frame's first pixel.
    pub fn texel(&mut self, x: u32, y: u32) -> u32 {
        self.blit(SPRITE, [x as f32, y as f32], [0.0; 2], [1.0; 2]).pixel(FRAME, 0, 0)
    }

    /// Uploads a rectangle of pixels of 8 bits or more.
    pub fn upload(
        &mut self,
        to: Buffer,
        size: [u32; 2],
        pixel: impl Fn(u32, u32) -> u32,
    ) -> &mut Self {
        let pixels = (0..size[0] * size[1]).map(|i| pixel(i % size[0], i / size[0]));
        let bytes = |value: u32| value.to_le_bytes().into_iter().take(to.psm.bits() as usize / 8);
        self.packet.upload(to, [0; 2], size, &pixels.flat_map(bytes).collect::<Vec<_>>());
        self
    }

    /// Fills a buffer with pixels that are their own coordinates, as 0xYYXX.
    pub fn upload_ramp(&mut self, to: Buffer) -> &mut Self {
        self.upload(to, [128, 64], |x, y| y << 8 | x)
    }

    pub fn row(&mut self, buffer: Buffer, columns: Range<u32>, y: u32) -> Vec<u32> {
        let memory = self.gs().memory().unwrap();
        assert_valid();
        columns.map(|x| buffer.read(memory, x, y)).collect()
    }

    pub fn pixel(&mut self, buffer: Buffer, x: u32, y: u32) -> u32 {
        self.row(buffer, x..x + 1, y)[0]
    }
}
