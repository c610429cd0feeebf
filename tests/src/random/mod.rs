//! Seeded random streams, by feature and mixed, that hold the GPU to the reference renderer.

mod effects;
mod generator;
mod judge;
mod primitives;
mod state;
mod transfers;
mod wire;

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use tessera_dump::{Start, Writer};
use tessera_model::memory::WORDS;
use tessera_model::options::Options;
use tessera_model::privileged::Privileged;
use tessera_model::work::Limits;

use self::generator::Generator;
pub use self::judge::{Judge, Renderer, first_difference};

/// What a stream dwells on. Every stream also draws plain primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Gouraud colour, fog, Z slopes and sloping lines, at every size.
    Slopes,
    Aa1,
    /// Tests, blending, dither, masks and frame formats.
    Pixels,
    /// Texture formats, wrapping, filters and TFX.
    Textures,
    Perspective,
    /// Zero, negative, denormal, huge and NaN values of S, T and Q.
    StqExtremes,
    Mipmaps,
    Palettes,
    Uploads,
    Copies,
    Readback,
    /// Buffers that run past 4 MiB, and transfers that run past coordinate 2048.
    Wrapping,
    /// Frame and Z buffers that overlap each other or themselves.
    Aliasing,
    Shuffles,
    Feedback,
    RenderToTexture,
    /// Every GIF mode, on several paths, cut anywhere.
    Gif,
    /// Passes of very many primitives.
    Crowds,
    /// Options that change between frames.
    Options,
    /// Registers of random bits.
    Garbage,
    /// Buffers, textures and transfers of a game's size, and as wide or tall as any can be.
    Large,
}

impl Feature {
    pub const ALL: [Self; 21] = {
        use Feature::*;
        [
            Slopes,
            Aa1,
            Pixels,
            Textures,
            Perspective,
            StqExtremes,
            Mipmaps,
            Palettes,
            Uploads,
            Copies,
            Readback,
            Wrapping,
            Aliasing,
            Shuffles,
            Feedback,
            RenderToTexture,
            Gif,
            Crowds,
            Options,
            Garbage,
            Large,
        ]
    };
}

/// Seeds in a round: a stream for each feature and then mixed ones, all at one sample rate.
pub const ROUND: u64 = 32;

/// Samples and output scale, round by round.
pub const RATES: [(u32, u32); 9] =
    [(1, 1), (4, 1), (4, 2), (2, 1), (16, 4), (8, 1), (16, 2), (8, 2), (16, 1)];

/// The rate at which a seed's stream starts.
pub fn rate_of(seed: u64) -> (u32, u32) {
    RATES[(seed / ROUND) as usize % RATES.len()]
}

/// The options for a pair of [`RATES`].
pub fn options_at((samples, scale): (u32, u32)) -> Options {
    let options = Options::default().with("ssaa", &format!("{samples}x"));
    options.and_then(|options| options.with("scale", &format!("{scale}x"))).expect("a listed rate")
}

/// Local memory before every stream, so that any texture or Z buffer has something in it.
pub static NOISE: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut random = Rng::with_seed(0);
    // Black texels matter to AEM.
    let masks = [0xFF00_0000, 0xFFFF_0000, 0x8000_FFFF];
    (0..WORDS).map(|_| random.u32(..) & masks.get(random.usize(..32)).unwrap_or(&!0)).collect()
});

/// One thing that a host does.
#[derive(Clone, Debug)]
pub enum Step {
    Gif {
        path: usize,
        data: Vec<u8>,
    },
    /// Reads of these many bytes, which add up to whole quadwords.
    Read(Vec<usize>),
    Vsync,
    Options(Options),
}

impl Step {
    fn quadwords(&self) -> usize {
        if let Self::Gif { data, .. } = self { data.len() / 16 } else { 0 }
    }
}

#[derive(Clone, Debug)]
pub struct Stream {
    pub seed: u64,
    pub features: Vec<Feature>,
    pub options: Options,
    pub limits: Limits,
    pub steps: Vec<Step>,
}

fn limits(random: &mut Rng) -> Limits {
    let (small, large) = (Limits::SMALLEST, Limits::LARGEST);
    let mut between = |low: u32, high: u32| low.saturating_mul(1 << random.u32(..7)).min(high);
    let mixed = Limits {
        primitives: between(small.primitives, large.primitives),
        payload_words: between(small.payload_words, large.payload_words),
        records: between(small.records, large.records),
        bins: between(small.bins, large.bins),
        pool_words: between(small.pool_words, large.pool_words),
        fragments_per_page: between(small.fragments_per_page, large.fragments_per_page),
        ..if random.bool() { small } else { large }
    };
    [large, large, small, mixed][random.usize(..4)]
}

impl Stream {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let features = match Feature::ALL.get((seed % ROUND) as usize) {
            Some(&feature) => vec![feature],
            None => {
                let share = random.u32(20..80);
                let wanted = |feature: &Feature| match feature {
                    Feature::Crowds | Feature::Options | Feature::Garbage | Feature::Large => {
                        random.u32(..8) == 0
                    }
                    _ => random.u32(..100) < share,
                };
                Feature::ALL.into_iter().filter(wanted).collect()
            }
        };
        let mut options = options_at(rate_of(seed));
        if random.u32(..5) == 0 {
            options.set("shading", "every_sample").expect("a listed value");
        }
        let limits = limits(&mut random);
        let steps = Generator::new(random, features.clone()).run();
        Self { seed, features, options, limits, steps }
    }

    /// Quadwords of GIF data in all.
    pub fn quadwords(&self) -> usize {
        self.steps.iter().map(Step::quadwords).sum()
    }

    /// The steps before a quadword of GIF data, and those from it on.
    pub fn split(&self, mut quadword: usize) -> (Vec<Step>, Vec<Step>) {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for step in &self.steps {
            match step {
                _ if quadword == 0 => after.push(step.clone()),
                Step::Gif { path, data } if step.quadwords() > quadword => {
                    let (head, tail) = data.split_at(16 * quadword);
                    before.push(Step::Gif { path: *path, data: head.into() });
                    after.push(Step::Gif { path: *path, data: tail.into() });
                }
                _ => before.push(step.clone()),
            }
            quadword = quadword.saturating_sub(step.quadwords());
        }
        (before, after)
    }

    /// Writes the stream as a dump, which has no place for its options and limits.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let mut dump = Writer::create(path, &Start { memory: NOISE.clone(), ..Start::default() })?;
        for step in self.steps.iter().chain([&Step::Vsync]) {
            match step {
                Step::Gif { path, data } => dump.transfer_on(*path as u8, data)?,
                Step::Read(pieces) => dump.read_fifo(pieces.iter().sum::<usize>() as u32 / 16)?,
                Step::Vsync => dump.vsync(&Privileged::default())?,
                Step::Options(_) => {}
            }
        }
        dump.finish()
    }
}
