//! A small dump whose every pixel is known.
//!
//! Frame 0 loads a palette and then overwrites it in memory. Each frame has three draws: a grey
//! clear, two red squares that move right, and a textured square at 16,8. It then reads back the
//! four pixels at 16,8.

use std::io::Write;
use std::path::{Path, PathBuf};

use tessera_dump::{Player, Start, Step, Writer};
use tessera_model::memory::{Buffer, Psm};
use tessera_model::packet::Packet;
use tessera_model::privileged::{Privileged, Scan, VideoMode};
use tessera_model::reg::{self, *};
use tessera_vulkan::{Gs, Picture};

pub const FRAMES: u32 = 3;
pub const GREY: [u8; 3] = [0x40; 3];
pub const RED: [u8; 3] = [0xFF, 0, 0];
/// The palette's entry 1, which is the whole texture.
pub const TEXEL: [u8; 3] = [0x10, 0x20, 0x30];

const SCREEN: Buffer = Buffer::new(0, 3, Psm::Ct32);

pub fn display() -> Privileged {
    Privileged::standard(VideoMode::Ntsc, Scan::Progressive, SCREEN, 160, 224)
}

pub fn setup() -> Packet {
    let mut packet = Packet::new();
    packet.write(reg::FRAME_1, Frame::new().with_fbw(3));
    packet.write(reg::SCISSOR_1, Scissor::new().with_scax1(159).with_scay1(223));
    packet
}

fn sprite(packet: &mut Packet, prim: Prim, [r, g, b]: [u8; 3], [x, y, size]: [u32; 3]) {
    packet.write(reg::PRIM, prim.with_prim(Topology::Sprite).with_fst(true));
    packet.write(reg::RGBAQ, u32::from_le_bytes([r, g, b, 0x80]));
    for offset in [0, size] {
        packet.write(reg::XYZ2, (16 * (x + offset)) | (16 * (y + offset)) << 16);
    }
}

pub fn write(writer: &mut Writer<impl Write>) {
    let (texture, palette) = (Buffer::new(2000, 2, Psm::T4), Buffer::new(3000, 1, Psm::Ct32));
    let mut packet = setup();
    packet.upload(texture, [0, 0], [8, 4], &[0x11; 16]);
    packet.upload(palette, [0, 0], [2, 1], &[0, 0, 0, 0, 0x10, 0x20, 0x30, 0x80]);
    let tex0 = Tex0::new().with_tbp0(texture.bp).with_tbw(2).with_psm(Psm::T4).with_tfx(tfx::DECAL);
    packet.write(reg::TEX0_1, tex0.with_cbp(palette.bp).with_cld(1));
    packet.upload(palette, [0, 0], [2, 1], &[0xEE; 8]);
    for frame in 0..FRAMES {
        sprite(&mut packet, Prim::new(), GREY, [0, 0, 224]);
        packet.write(reg::TEXFLUSH, 0u64);
        sprite(&mut packet, Prim::new(), RED, [10 + 4 * frame, 8, 4]);
        sprite(&mut packet, Prim::new(), RED, [10 + 4 * frame, 40, 4]);
        sprite(&mut packet, Prim::new().with_tme(true), GREY, [16, 8, 2]);
        let corner = (SCREEN, [16, 8]);
        packet.begin_transfer(corner, corner, [2, 2], 0, xdir::LOCAL_TO_HOST);
        writer.transfer(packet.bytes()).unwrap();
        writer.read_fifo(1).unwrap();
        writer.vsync(&display()).unwrap();
        packet.clear();
    }
}

/// Writes `scene.gs.zst`.
pub fn save(folder: &Path) -> PathBuf {
    let path = folder.join("scene.gs.zst");
    let start = Start { serial: "SLUS\x1B[2J\"".into(), ..Start::default() };
    let mut writer = Writer::create(&path, &start).unwrap();
    write(&mut writer);
    writer.finish().unwrap();
    path
}

pub fn next_picture(player: &mut Player, gs: &mut Gs) -> Option<Picture> {
    (player.next_frame(gs).unwrap() == Step::Frame).then(|| {
        gs.vsync(player.privileged()).unwrap();
        gs.read_frame().unwrap()
    })
}
