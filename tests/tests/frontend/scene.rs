//! A cheap dump whose every frame depends on all that came before, and what it should look like.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;
use tessera_dump::{Player, Start, Step, Writer};
use tessera_model::memory::{Buffer, Psm};
use tessera_model::options::Options;
use tessera_model::packet::Packet;
use tessera_model::privileged::{Privileged, Scan, VideoMode};
use tessera_model::reg::{self, *};
use tessera_tests::mock::{Capabilities, Frontend};
use tessera_vulkan::Gs;

pub type Picture = ([u32; 2], Vec<u8>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rate {
    pub samples: u32,
    pub scale: u32,
}

pub const NATIVE: Rate = Rate { samples: 1, scale: 1 };
pub const RATES: [Rate; 4] = [
    NATIVE,
    Rate { samples: 2, scale: 1 },
    Rate { samples: 8, scale: 1 },
    Rate { samples: 4, scale: 2 },
];

impl Rate {
    /// This and every cheaper rate, the dearest first.
    pub fn and_below(self) -> impl Iterator<Item = Self> + Clone {
        let pairs =
            [16, 8, 4, 2, 1].into_iter().flat_map(|samples| [4, 2, 1].map(|s| (samples, s)));
        pairs.map(|(samples, scale)| Self { samples, scale }).filter(move |rate| {
            (rate.scale.pow(2)..=self.samples).contains(&rate.samples) && rate.scale <= self.scale
        })
    }

    pub fn options(self) -> [(&'static str, String); 2] {
        [
            ("tessera_ssaa", format!("{}x", self.samples)),
            ("tessera_scale", format!("{}x", self.scale)),
        ]
    }

    pub fn choose(self, frontend: &mut Frontend) {
        self.options().iter().for_each(|(key, value)| frontend.set_option(key, value));
    }
}

pub struct Scene {
    pub frames: usize,
    /// Shows only the part that is drawn to, which is cheaper to present.
    cropped: bool,
    /// The frames in 288p; the rest are in 240p.
    pub pal: Range<usize>,
}

pub const SHORT: Scene = Scene { frames: 7, cropped: false, pal: 4..6 };
pub const LONG: Scene = Scene { frames: 64, cropped: true, pal: 0..0 };

const TEXTURE: u32 = 0x2000;
const PALETTE: u32 = 0x2100;

/// Only the first frame sets registers and loads the palette, which it then wipes from memory.
fn set_up(packet: &mut Packet) {
    let palette = Buffer::new(PALETTE, 1, Psm::Ct32);
    let colours: Vec<u8> = (0..64u8).map(|i| i.wrapping_mul(83) | 0x40).collect();
    let indices: Vec<u8> = (0..128u8).map(|i| i.wrapping_mul(29)).collect();
    let texture =
        Tex0::new().with_tbp0(TEXTURE).with_tbw(2).with_psm(Psm::T4).with_tw(4).with_th(4);
    packet
        .write(PRMODECONT, 1u64)
        .write(FRAME_1, Frame::new().with_fbw(10))
        .write(ZBUF_1, Zbuf::new().with_zbp(128).with_zmsk(true))
        .write(TEST_1, Test::new().with_zte(true).with_ztst(1))
        .write(SCISSOR_1, Scissor::new().with_scax1(639).with_scay1(255))
        .upload(palette, [0; 2], [8, 2], &colours)
        .upload(Buffer::new(TEXTURE, 2, Psm::T4), [0; 2], [16; 2], &indices)
        .write(TEX0_1, texture.with_tfx(1).with_cbp(PALETTE).with_cld(1))
        .upload(palette, [0; 2], [8, 2], &[0; 64]);
}

/// A sloping triangle that shows the sample rate, and one more tile beside the earlier frames'.
fn draw(packet: &mut Packet, frame: u16) {
    let at = |x: u16, y: u16| Xyz::new().with_x(x * 16).with_y(y * 16);
    let prim = |topology| Prim::new().with_prim(topology);
    packet.write(PRIM, prim(Topology::Sprite)).write(RGBAQ, 0x40_2010u64);
    packet.write(XYZ2, at(0, 0)).write(XYZ2, at(64, 32));
    packet.write(PRIM, prim(Topology::Triangle).with_iip(true));
    for (corner, (x, y)) in (0..).zip([(3, 2), (61, 9), (9 + frame % 50, 30)]) {
        packet.write(RGBAQ, 0xFFu64 << (8 * corner)).write(XYZ2, at(x, y).with_z(corner));
    }
    let (x, y) = (64 + frame % 16 * 16, 8 + frame / 16 * 16);
    packet.write(PRIM, prim(Topology::Sprite).with_tme(true).with_fst(true));
    packet.write(UV, Uv::new()).write(XYZ2, at(x, y));
    packet.write(UV, Uv::new().with_u(256).with_v(256)).write(XYZ2, at(x + 16, y + 16));
}

impl Scene {
    fn display(&self, frame: usize) -> Privileged {
        let pal = self.pal.contains(&frame);
        let (mode, lines) = if pal { (VideoMode::Pal, 256) } else { (VideoMode::Ntsc, 224) };
        let (width, lines) = if self.cropped { (320, 80) } else { (640, lines) };
        Privileged::standard(mode, Scan::Progressive, Buffer::new(0, 10, Psm::Ct32), width, lines)
    }

    fn record<W: std::io::Write>(&self, writer: &mut Writer<W>) {
        for frame in 0..self.frames {
            let mut packet = Packet::new();
            if frame == 0 {
                set_up(&mut packet);
            }
            draw(&mut packet, frame as u16);
            // A readback makes the GPU run in the middle of a frame.
            let screen = (Buffer::new(0, 10, Psm::Ct32), [0; 2]);
            if frame % 4 == 2 {
                packet.begin_transfer(screen, screen, [8; 2], 0, reg::xdir::LOCAL_TO_HOST);
            }
            writer.transfer(packet.bytes()).unwrap();
            if frame % 4 == 2 {
                writer.read_fifo(16).unwrap();
            }
            writer.vsync(&self.display(frame)).unwrap();
        }
    }

    pub fn write(&self, path: &Path) -> PathBuf {
        let start = Start { privileged: self.display(0), ..Start::default() };
        let mut writer = Writer::create(path, &start).unwrap();
        self.record(&mut writer);
        writer.finish().unwrap();
        path.into()
    }

    /// The scene as a raw stream.
    pub fn stream(&self) -> Vec<u8> {
        let mut writer = Writer::raw(Vec::new());
        self.record(&mut writer);
        writer.into_inner()
    }

    /// A mock frontend that is about to play the first frame.
    pub fn start(&self, capabilities: Capabilities, rate: Rate) -> Frontend {
        let mut frontend = Frontend::new(capabilities);
        rate.choose(&mut frontend);
        frontend.start(Some(&self.write(&frontend.path("scene.gs.zst"))));
        frontend
    }

    /// Runs the core, and requires it to show `frame`.
    #[track_caller]
    pub fn expect(&self, frontend: &mut Frontend, rate: Rate, frame: usize) {
        assert_eq!(frontend.run().new_frames, 1, "{}", frontend.take_messages());
        let found = self.find(rate, &frontend.picture().unwrap());
        assert_eq!(found, Some(frame), "at {rate:?}");
    }

    /// Which frame of an undisturbed run at `rate` is `picture`.
    pub fn find(&self, rate: Rate, picture: &Picture) -> Option<usize> {
        static RUNS: Mutex<BTreeMap<(usize, Rate), Vec<Picture>>> = Mutex::new(BTreeMap::new());
        let mut runs = RUNS.lock().unwrap_or_else(PoisonError::into_inner);
        let pictures = runs.entry((self.frames, rate)).or_insert_with(|| self.render(rate));
        pictures.iter().position(|other| other == picture)
    }

    /// Plays the scene on a renderer of its own, with no core in between.
    fn render(&self, rate: Rate) -> Vec<Picture> {
        let mut options = Options::default();
        rate.options().iter().for_each(|(key, value)| options.set(key, value).unwrap());
        let mut gs = Gs::new(tessera_tests::gpu::device(), &options).unwrap();
        let folder = TempDir::new().unwrap();
        let mut player = Player::open(&self.write(&folder.path().join("scene.gs.zst"))).unwrap();
        let mut pictures = Vec::new();
        while player.next_frame(&mut gs).unwrap() == Step::Frame {
            gs.vsync(player.privileged()).unwrap();
            let picture = gs.read_frame().unwrap();
            let picture = ([picture.width, picture.height], picture.pixels);
            assert!(!pictures.contains(&picture), "frames must differ, to be told apart");
            pictures.push(picture);
        }
        pictures
    }
}
