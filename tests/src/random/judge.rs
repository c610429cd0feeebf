//! Plays a stream on both renderers and says where they part.

use std::fmt::Debug;

use tessera_dump::Target;
use tessera_model::Settings;
use tessera_model::memory::{Buffer, PAGE_WORDS, Psm};
use tessera_model::options::Options;
use tessera_model::snapshot::Snapshot;
use tessera_vulkan::Gs;

use super::{NOISE, Step, Stream};
use crate::reference::Reference;

/// A renderer that takes [`Step`]s.
pub trait Renderer: Target<Error: Debug> {
    fn configure(&mut self, options: &Options);

    fn end_frame(&mut self);

    /// Powers on with [`NOISE`] in local memory.
    fn start(&mut self, options: &Options) {
        self.configure(options);
        self.load(&Snapshot::default(), Some(&NOISE)).unwrap();
    }

    /// Takes steps, and returns the bytes that they read back.
    fn play(&mut self, steps: &[Step]) -> Vec<u8> {
        let mut fifo = Vec::new();
        for step in steps {
            match step {
                Step::Gif { path, data } => self.transfer(*path, data),
                Step::Read(pieces) => {
                    for &bytes in pieces {
                        let start = fifo.len();
                        fifo.resize(start + bytes, 0xEE);
                        self.read_fifo(&mut fifo[start..]).unwrap();
                    }
                }
                Step::Vsync => self.end_frame(),
                Step::Options(options) => self.configure(options),
            }
        }
        fifo
    }
}

impl Renderer for Reference {
    fn configure(&mut self, options: &Options) {
        let (no_mipmaps, no_dither) = (options.no_mipmaps(), options.no_dither());
        self.configure(Settings { sampling: options.sampling(), no_mipmaps, no_dither });
    }

    fn end_frame(&mut self) {
        self.vsync();
    }
}

impl Renderer for Gs {
    fn configure(&mut self, options: &Options) {
        self.set_options(options).unwrap();
        assert_eq!(self.sampling(), options.sampling(), "the GPU is short of memory");
    }

    /// Stops short of scanout, which has tests of its own and would take most of the time here.
    fn end_frame(&mut self) {
        let shown = *self.snapshot().registers.context();
        self.machine_mut().prepare_display(shown.frame_buffer(), shown.scissor_rect());
        self.machine_mut().flush();
    }
}

/// Where two local memories first differ, and how widely.
pub fn first_difference(actual: &[u32], expected: &[u32]) -> Result<(), String> {
    if actual == expected {
        return Ok(());
    }
    let mut differing = (0..expected.len()).filter(|&word| actual[word] != expected[word]);
    let word = differing.next().expect("memories of one size");
    let page = word as u32 / PAGE_WORDS;
    let buffer = Buffer::new(32 * page, 1, Psm::Ct32);
    let mut pixels = (0..32).flat_map(|y| (0..64).map(move |x| (x, y)));
    let (x, y) = pixels.find(|&(x, y)| buffer.locate(x, y).0 == word).expect("a page's word");
    Err(format!(
        "byte {:06X} (page {page}, CT32 pixel {x},{y}) is {:08X}, not {:08X}; {} more words differ",
        4 * word,
        actual[word],
        expected[word],
        differing.count(),
    ))
}

/// The two renderers, kept from stream to stream.
pub struct Judge {
    pub gs: Gs,
    pub reference: Reference,
}

impl Judge {
    pub fn new(gs: Gs) -> Self {
        Self { gs, reference: Reference::default() }
    }

    /// Compares local memory as every sample sees it.
    pub fn compare_planes(&mut self) -> Result<(), String> {
        let planes = self.reference.planes();
        let at = |sample: usize| move |difference| format!("sample {sample}: {difference}");
        first_difference(self.gs.memory().unwrap(), &planes[0]).map_err(at(0))?;
        (1..planes.len()).try_for_each(|sample| {
            first_difference(&self.gs.sample_memory(sample).unwrap(), &planes[sample])
                .map_err(at(sample))
        })
    }

    /// Plays a stream from power-on, and compares all that it reads back and leaves behind.
    pub fn compare(&mut self, stream: &Stream) -> Result<(), String> {
        self.reference.start(&stream.options);
        self.gs.start(&stream.options);
        self.gs.machine_mut().set_limits(stream.limits);
        let (actual, expected) = (self.gs.play(&stream.steps), self.reference.play(&stream.steps));
        if let Some(i) = (0..expected.len()).find(|&i| actual[i] != expected[i]) {
            return Err(format!("readback byte {i} is {:02X}, not {:02X}", actual[i], expected[i]));
        }
        self.compare_planes()
    }

    /// Cuts a failing stream off at a quadword after which the renderers differ, and before which
    /// they agree.
    fn shorten(&mut self, stream: &Stream) -> Stream {
        let until = |quadword: usize| Stream { steps: stream.split(quadword).0, ..stream.clone() };
        let quadwords: Vec<_> = (0..=stream.quadwords()).collect();
        until(quadwords.partition_point(|&quadword| self.compare(&until(quadword)).is_ok()))
    }

    /// As [`Self::compare`]. A stream must also draw, and one that fails is saved as a dump that
    /// ends where it goes wrong.
    pub fn check(&mut self, stream: &Stream) -> Result<(), String> {
        let Stream { seed, features, options, limits, .. } = stream;
        let Err(difference) = self.compare(stream) else {
            let draws = self.reference.pixels_drawn() != 0;
            return if draws { Ok(()) } else { Err(format!("seed {seed} draws nothing")) };
        };
        let short = self.shorten(stream);
        let difference = self.compare(&short).err().unwrap_or(difference);
        let path = std::env::temp_dir().join(format!("tessera-seed-{seed}.gs.zst"));
        short.save(&path).unwrap();
        let (sampling, prim) = (options.sampling(), self.reference.snapshot().registers.prim);
        Err(format!(
            "seed {seed}: {difference}\n    {features:?}\n    {sampling:?}\n    {limits:?}\n    \
             {prim:?}\n    saved as {}",
            path.display()
        ))
    }
}
