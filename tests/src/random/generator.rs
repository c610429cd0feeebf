//! Chooses what a stream does next.

use std::ops::Range;

use fastrand::Rng;
use tessera_model::context::{Context, Registers};
use tessera_model::memory::PAGES;
use tessera_model::packet::Packet;
use tessera_model::reg::{self, Prim};

use super::Feature::{self, *};
use super::{RATES, Step, options_at};

/// The slots that hold pictures, Z and uploaded art. Palettes follow the art.
pub const PICTURES: Range<u32> = 0..3;
pub const DEPTH: Range<u32> = 3..4;
pub const ART: Range<u32> = 4..6;
pub const ANY: Range<u32> = 0..6;

type Action = fn(&mut Generator);

pub struct Generator {
    pub random: Rng,
    features: Vec<Feature>,
    /// The registers as the stream has set them, unless paths interleave.
    pub registers: Registers,
    /// The context that the next draw uses.
    pub context: u8,
    /// The pixels that are drawn to, and the usual width of the buffers.
    pub size: [i32; 2],
    pub width: u32,
    first_page: u32,
    /// Pages from one of the stream's buffers to the next.
    slot_pages: u32,
    /// Blocks at which palettes lie.
    pub palettes: [u32; 3],
    pub packet: Packet,
    /// The rest of a packet that another path has interrupted.
    pub interrupted: Option<(usize, Vec<u8>)>,
    pub steps: Vec<Step>,
}

impl Generator {
    pub fn new(mut random: Rng, features: Vec<Feature>) -> Self {
        let mut size = [random.i32(24..=100), random.i32(16..=70)];
        if features.contains(&Large) {
            size = [[320, 224], [640, 100], [2048, 24], [24, 2048]][random.usize(..4)];
        }
        let width = (size[0] as u32).div_ceil(64).max(random.u32(1..=2));
        let slot_pages = (width * (size[1] as u32).div_ceil(32)).clamp(8, 64);
        let wraps = features.contains(&Wrapping);
        let first_page = if wraps { 511 - random.u32(..48) } else { random.u32(..440) };
        let palettes = [0; 3].map(|_| 32 * (first_page + ANY.end * slot_pages) + random.u32(..48));
        Self {
            width,
            slot_pages,
            random,
            features,
            registers: Registers::default(),
            context: 0,
            size,
            first_page,
            palettes: palettes.map(|block| block % (32 * PAGES as u32)),
            packet: Packet::new(),
            interrupted: None,
            steps: Vec::new(),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    /// A chance that only streams with `feature` have.
    pub fn uses(&mut self, feature: Feature, percent: u32) -> bool {
        self.has(feature) && self.chance(percent)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    /// The first page of one of `slots`.
    pub fn page(&mut self, slots: Range<u32>) -> u32 {
        let shift = if self.uses(Wrapping, 50) { self.random.u32(..self.slot_pages) } else { 0 };
        (self.first_page + self.slot_pages * self.random.u32(slots) + shift) % PAGES as u32
    }

    /// The first block of one of `slots`, or a block near it.
    pub fn block(&mut self, slots: Range<u32>) -> u32 {
        let shift = if self.chance(30) { self.random.u32(..70) } else { 0 };
        (32 * self.page(slots) + shift) % (32 * PAGES as u32)
    }

    pub fn current(&self) -> Context {
        self.registers.contexts[usize::from(self.context)]
    }

    pub fn write(&mut self, address: u8, value: impl Into<u64>) {
        let value = value.into();
        self.registers.write(address, value);
        self.encode(address, value);
    }

    /// Writes the current context's register of a pair.
    pub fn write_own(&mut self, first: u8, value: impl Into<u64>) {
        self.write(first + self.context, value);
    }

    /// Starts primitives in the current context, through PRIM alone or with PRMODE.
    pub fn begin(&mut self, prim: Prim) {
        let prim = prim.with_ctxt(self.context.into());
        if self.uses(Gif, 20) {
            let from_prim = self.random.u64(..2);
            self.write(reg::PRMODECONT, from_prim);
        }
        if self.registers.prmodecont & 1 == 0 {
            self.write(reg::PRMODE, prim);
        }
        self.write(reg::PRIM, prim);
    }

    pub fn step(&mut self, step: Step) {
        self.send();
        self.steps.push(step);
    }

    fn vsync(&mut self) {
        self.step(Step::Vsync);
        if self.uses(Options, 70) {
            let mut options = options_at(self.pick(&RATES));
            for (key, value) in
                [("shading", "every_sample"), ("no_mipmaps", "on"), ("no_dither", "on")]
            {
                if self.chance(25) {
                    options.set(key, value).expect("a listed value");
                }
            }
            self.step(Step::Options(options));
        }
    }

    fn switch_context(&mut self) {
        self.context ^= 1;
    }

    fn flush_texture(&mut self) {
        self.write(reg::TEXFLUSH, 0u64);
    }

    pub fn run(mut self) -> Vec<Step> {
        for _ in 0..2 {
            self.switch_context();
            self.set_target();
            self.set_pixel_state();
            self.set_texture();
        }
        // Now and then a frame is long enough to fill the arenas at their real sizes.
        let long = self.features.len() > 1 && !self.has(Large) && !self.has(Crowds);
        let long = long && self.chance(3);
        let weight = |feature: Feature, with: usize, without: usize| {
            if self.has(feature) { with } else { without }
        };
        let actions: [(usize, Action); 18] = [
            (12, Self::draw),
            (3, Self::draw_again),
            (weight(Aliasing, 4, 2), Self::set_target),
            (weight(Pixels, 8, 3), Self::set_pixel_state),
            (5, Self::set_texture),
            (weight(Palettes, 10, 0), Self::change_palette),
            (1, Self::switch_context),
            (1, Self::flush_texture),
            (if long { 0 } else { weight(Options, 3, 1) }, Self::vsync),
            (
                weight(Uploads, 12, 1)
                    + weight(Large, 2, 0)
                    + weight(Wrapping, 2, 0)
                    + weight(Gif, 2, 0),
                Self::upload,
            ),
            (weight(Uploads, 2, 0), Self::upload_more),
            (weight(Copies, 12, 0) + weight(Large, 3, 0) + weight(Wrapping, 2, 0), Self::copy),
            (
                if long { 0 } else { weight(Readback, 8, 0) + weight(Wrapping, 1, 0) },
                Self::read_back,
            ),
            (weight(RenderToTexture, 12, 0) + weight(Large, 3, 0), Self::blit),
            (weight(Feedback, 10, 0), Self::feed_back),
            (weight(Shuffles, 8, 0), Self::shuffle),
            (weight(Crowds, 2, 0), Self::crowd),
            (weight(Garbage, 12, 0), Self::scramble),
        ];
        let deck: Vec<_> = actions.iter().flat_map(|&(n, action)| vec![action; n]).collect();
        self.clear();
        for _ in 0..if long { 2000 } else { self.random.u32(25..60) } {
            self.pick(&deck)(&mut self);
            if self.chance(30) {
                self.send();
            }
        }
        self.draw();
        self.send();
        self.resume();
        self.steps
    }
}
