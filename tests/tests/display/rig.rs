//! What the display tests share.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use tessera_model::memory::{Buffer, Psm};
use tessera_model::options::Options;
use tessera_model::packet::Packet;
use tessera_model::privileged::{Privileged, Scan, VideoMode};
use tessera_model::reg::{self, *};
use tessera_tests::gpu;
use tessera_vulkan::{Device, Gs, Picture};

pub const RED: u32 = 0x0000FF;
pub const GREEN: u32 = 0x00FF00;
pub const BLUE: u32 = 0xFF0000;
pub const WHITE: u32 = 0xFFFFFF;

/// Two buffers of up to 640 by 512 pixels.
pub const FRONT: Buffer = Buffer::new(0, 10, Psm::Ct32);
pub const BACK: Buffer = Buffer::new(160 * 32, 10, Psm::Ct32);

/// The defaults, changed by a list such as `"ssaa=1x scale=2x"`.
pub fn options(changes: &str) -> Options {
    let pairs = changes.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.fold(Options::default(), |options, (key, value)| options.with(key, value).unwrap())
}

pub fn ntsc(scan: Scan, width: u32, height: u32) -> Privileged {
    Privileged::standard(VideoMode::Ntsc, scan, FRONT, width, height)
}

pub fn points(width: u32, height: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}

/// A pixel's colour as local memory would hold it, without alpha.
pub fn rgb(picture: &Picture, x: u32, y: u32) -> u32 {
    u32::from_le_bytes(picture.pixel(x, y)) & WHITE
}

#[track_caller]
pub fn assert_picture(picture: &Picture, size: [u32; 2], expected: impl Fn(u32, u32) -> u32) {
    assert_eq!([picture.width, picture.height], size);
    for (x, y) in points(size[0], size[1]) {
        let (ours, expected) = (u32::from_le_bytes(picture.pixel(x, y)), expected(x, y) | !WHITE);
        assert!(ours == expected, "pixel {x},{y} is {ours:08X}, not {expected:08X}");
    }
}

/// A value that differs from pixel to pixel in every channel.
pub fn noise(x: u32, y: u32) -> u32 {
    let mixed = (x << 12 | y).wrapping_mul(0x9E37_79B1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B)
}

/// A renderer that must leave the validation layer silent.
pub struct Rig {
    gs: Gs,
    packet: Packet,
    field: bool,
}

impl Rig {
    pub fn new(changes: &str) -> Self {
        Self::on(gpu::device(), changes)
    }

    pub fn on(device: Arc<Device>, changes: &str) -> Self {
        Self {
            gs: Gs::new(device, &options(changes)).unwrap(),
            packet: Packet::new(),
            field: false,
        }
    }

    pub fn set(&mut self, changes: &str) {
        self.set_options(&options(changes)).unwrap();
    }

    pub fn write(&mut self, address: u8, value: impl Into<u64>) -> &mut Self {
        self.gs.write_register(address, value.into());
        self
    }

    /// Uploads a rectangle of a 32-bit buffer.
    pub fn upload(
        &mut self,
        to: Buffer,
        at: [u32; 2],
        size: [u32; 2],
        f: impl Fn(u32, u32) -> u32,
    ) {
        let words: Vec<_> =
            points(size[0], size[1]).map(|(x, y)| f(at[0] + x, at[1] + y)).collect();
        self.packet.clear();
        self.packet.upload(to, at, size, bytemuck::cast_slice(&words));
        self.gs.transfer(3, self.packet.bytes());
    }

    /// Draws into `buffer` from now on, with no Z buffer.
    pub fn target(&mut self, buffer: Buffer) -> &mut Self {
        let frame = Frame::new().with_fbp(buffer.bp / 32).with_fbw(buffer.bw).with_psm(buffer.psm);
        self.write(reg::PRMODECONT, 1u64)
            .write(reg::COLCLAMP, 1u64)
            .write(reg::FRAME_1, frame)
            .write(reg::ZBUF_1, Zbuf::new().with_zmsk(true))
            .write(reg::XYOFFSET_1, Xyoffset::new().with_ofx(1024).with_ofy(1024))
            .write(reg::SCISSOR_1, Scissor::new().with_scax1(639).with_scay1(511))
    }

    /// Positions are in pixels. Z differs at each vertex, as it does in a 3D scene.
    pub fn draw(&mut self, prim: Prim, color: u32, vertices: &[[f32; 2]]) -> &mut Self {
        self.write(reg::PRIM, prim).write(reg::RGBAQ, Rgbaq::from(u64::from(color)));
        for (&position, z) in vertices.iter().zip(1..) {
            self.vertex(position, 1000 * z);
        }
        self
    }

    fn vertex(&mut self, position: [f32; 2], z: u32) {
        let [x, y] = position.map(|n| (16.0 * n + 1024.0) as u16);
        self.write(reg::XYZ2, Xyz::new().with_x(x).with_y(y).with_z(z));
    }

    pub fn fill(&mut self, color: u32, corners: [[f32; 2]; 2]) -> &mut Self {
        self.draw(Prim::new().with_prim(Topology::Sprite), color, &corners)
    }

    pub fn clear(&mut self, color: u32, [width, height]: [u32; 2]) -> &mut Self {
        self.fill(color, [[0.0; 2], [width as f32, height as f32]])
    }

    pub fn triangles(&mut self, color: u32, vertices: &[[f32; 2]]) -> &mut Self {
        self.draw(Prim::new().with_prim(Topology::Triangle), color, vertices)
    }

    /// Reads `buffer` as a decal from now on.
    pub fn texture(&mut self, buffer: Buffer, bilinear: bool) -> &mut Self {
        let tex0 = Tex0::new().with_tbp0(buffer.bp).with_tbw(buffer.bw).with_psm(buffer.psm);
        self.write(reg::TEX0_1, tex0.with_tw(10).with_th(9).with_tfx(1))
            .write(reg::TEX1_1, Tex1::new().with_mmag(bilinear.into()).with_mmin(bilinear.into()))
            .write(reg::CLAMP_1, Clamp::new().with_wms(1).with_wmt(1))
    }

    /// A textured sprite; both rectangles are corners.
    pub fn blit(&mut self, texels: [[f32; 2]; 2], pixels: [[f32; 2]; 2], blend: bool) -> &mut Self {
        let prim = Prim::new().with_prim(Topology::Sprite).with_tme(true).with_fst(true);
        self.write(reg::PRIM, prim.with_abe(blend));
        for (texel, pixel) in texels.into_iter().zip(pixels) {
            let [u, v] = texel.map(|n| (16.0 * n) as u32);
            self.write(reg::UV, Uv::new().with_u(u).with_v(v)).vertex(pixel, 0);
        }
        self
    }

    /// Whether the next field is the bottom one. The first is the top one.
    pub fn at_bottom_field(&self) -> bool {
        self.field
    }

    /// Scans out the next field.
    pub fn step(&mut self, registers: &Privileged) {
        self.field = !self.field;
        self.gs.vsync(&registers.with_field(self.field)).unwrap();
    }

    /// The picture of the next field.
    pub fn show(&mut self, registers: &Privileged) -> Picture {
        self.step(registers);
        self.read_frame().unwrap()
    }
}

impl Deref for Rig {
    type Target = Gs;

    fn deref(&self) -> &Gs {
        &self.gs
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Gs {
        &mut self.gs
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            gpu::assert_valid();
        }
    }
}
