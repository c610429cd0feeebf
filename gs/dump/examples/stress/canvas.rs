//! A 640x448 screen with a Z buffer, textures and palettes, and ways to draw on it.

use std::io;

use tessera_dump::{DumpFile, Start, Writer};
use tessera_model::memory::{Buffer, Psm};
use tessera_model::packet::Packet;
use tessera_model::privileged::{Privileged, Scan, VideoMode};
use tessera_model::reg::{self, *};

pub const WIDTH: u32 = 640;
pub const HEIGHT: u32 = 448;
pub const SCREEN: Buffer = Buffer::new(0, 10, Psm::Ct32);
pub const DEPTH: Buffer = Buffer::new(4480, 10, Psm::Z24);
/// 256x256 texels.
pub const TEXTURE: Buffer = Buffer::new(8960, 4, Psm::Ct32);
/// 256x256 indices.
pub const INDICES: Buffer = Buffer::new(9984, 4, Psm::T8);
/// The first of 64 palettes of four blocks.
pub const PALETTES: u32 = 10240;
/// The first of the 5888 blocks that nothing else uses.
pub const FREE: u32 = 10496;

fn display() -> Privileged {
    Privileged::standard(VideoMode::Ntsc, Scan::Field, SCREEN, WIDTH, HEIGHT)
}

/// Local memory with the textures and palettes in it.
pub fn start() -> Start {
    let mut start = Start { privileged: display(), ..Start::default() };
    for (x, y) in (0..256).flat_map(|y| (0..256).map(move |x| (x, y))) {
        TEXTURE.write(&mut start.memory, x, y, x | y << 8 | (x ^ y) << 16 | 0x60 << 24);
        INDICES.write(&mut start.memory, x, y, x ^ y);
    }
    for (n, entry) in (0..).zip(&mut start.memory[PALETTES as usize * 64..FREE as usize * 64]) {
        *entry = 0x70 << 24 | (n * 0x01_0305u32 + n / 256 * 0x0B00) & 0xFF_FFFF;
    }
    start
}

/// A position in sixteenths of a pixel.
pub fn xyz(x: u32, y: u32, z: u32) -> u64 {
    Xyz::new().with_x(x as u16).with_y(y as u16).with_z(z).into()
}

/// A texel position in sixteenths.
pub fn uv(u: u32, v: u32) -> u64 {
    Uv::new().with_u(u).with_v(v).into()
}

pub fn rgbaq(rgba: u32) -> u64 {
    u64::from(rgba) | u64::from(1f32.to_bits()) << 32
}

pub fn prim(topology: Topology) -> Prim {
    Prim::new().with_prim(topology).with_fst(true)
}

/// `buffer` as a modulated texture `1 << log_size` texels square.
pub fn tex0(buffer: Buffer, log_size: u32) -> Tex0 {
    let tex0 = Tex0::new().with_tbp0(buffer.bp).with_tbw(buffer.bw).with_psm(buffer.psm);
    tex0.with_tw(log_size).with_th(log_size).with_tcc(true)
}

pub fn frame(buffer: Buffer) -> Frame {
    Frame::new().with_fbp(buffer.bp / 32).with_fbw(buffer.bw).with_psm(buffer.psm)
}

pub fn zbuf(buffer: Buffer) -> Zbuf {
    Zbuf::new().with_zbp(buffer.bp / 32).with_psm(buffer.psm.into_bits() & 15)
}

pub fn depth_test(test: u32) -> Test {
    Test::new().with_zte(true).with_ztst(test)
}

pub struct Canvas {
    pub writer: Writer<DumpFile>,
    pub packet: Packet,
    /// Starts again with each frame, so that frames compress to little.
    pub rng: fastrand::Rng,
    /// Grows through the dump, for data that must never repeat.
    stamp: u32,
}

impl Canvas {
    pub fn new(writer: Writer<DumpFile>) -> Self {
        Self { writer, packet: Packet::new(), rng: fastrand::Rng::with_seed(0), stamp: 0 }
    }

    pub fn write(&mut self, address: u8, value: impl Into<u64>) -> &mut Self {
        self.packet.write(address, value);
        self
    }

    /// Clears the screen and leaves bilinear texturing and alpha blending ready, without Z.
    pub fn begin_frame(&mut self) {
        self.rng.seed(0);
        self.write(reg::PRMODECONT, 1u64).write(reg::COLCLAMP, 1u64).write(reg::XYOFFSET_1, 0u64);
        self.write(reg::SCISSOR_1, Scissor::new().with_scax1(WIDTH - 1).with_scay1(HEIGHT - 1));
        self.write(reg::FRAME_1, frame(SCREEN)).write(reg::ZBUF_1, zbuf(DEPTH));
        self.write(reg::TEST_1, depth_test(ztst::ALWAYS)).write(reg::CLAMP_1, 0u64);
        self.write(reg::ALPHA_1, Alpha::new().with_b(1).with_d(1));
        self.write(reg::TEX0_1, tex0(TEXTURE, 8));
        self.write(reg::TEX1_1, Tex1::new().with_mmag(filter::LINEAR).with_mmin(filter::LINEAR));
        self.write(reg::PRIM, prim(Topology::Sprite)).write(reg::RGBAQ, rgbaq(0x8040_2010));
        self.sprite([0, 0], [0, 0], [WIDTH, HEIGHT]);
        self.write(reg::ZBUF_1, zbuf(DEPTH).with_zmsk(true)).write(reg::RGBAQ, rgbaq(0x8080_8080));
    }

    pub fn end_frame(&mut self) -> io::Result<()> {
        self.send()?;
        self.writer.vsync(&display())
    }

    /// Ends a Transfer packet.
    pub fn send(&mut self) -> io::Result<()> {
        self.writer.transfer(self.packet.bytes())?;
        self.packet.clear();
        Ok(())
    }

    /// Draws `size` pixels at `to` with the texels at `from`.
    pub fn sprite(&mut self, from: [u32; 2], to: [u32; 2], size: [u32; 2]) {
        for [x, y] in [[0, 0], size] {
            self.write(reg::UV, uv((from[0] + x) * 16 + 8, (from[1] + y) * 16 + 8));
            self.write(reg::XYZ2, xyz((to[0] + x) * 16, (to[1] + y) * 16, 0));
        }
    }

    /// A random place on the screen with room for a square of `size`.
    pub fn place(&mut self, size: u32) -> [u32; 2] {
        [self.rng.u32(..=WIDTH - size), self.rng.u32(..=HEIGHT - size)]
    }

    /// Draws a blended, textured square somewhere, and returns where.
    pub fn scatter(&mut self, size: u32) -> [u32; 2] {
        let to = self.place(size);
        self.write(reg::PRIM, prim(Topology::Sprite).with_tme(true).with_abe(true));
        self.sprite([0, 0], to, [size; 2]);
        to
    }

    /// Uploads a square of texels unlike any before.
    pub fn upload(&mut self, buffer: Buffer, at: [u32; 2], size: u32) {
        let words = 0..size * size * buffer.psm.bits() / 32;
        let mut data: Vec<u32> = words.map(|n| (n % 251 * 0x01_0101) | 0x60 << 24).collect();
        self.stamp += 1;
        data[0] = self.stamp;
        self.packet.upload(buffer, at, [size; 2], bytemuck::cast_slice(&data));
    }
}
