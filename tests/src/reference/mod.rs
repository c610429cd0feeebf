//! The reference renderer: one primitive at a time, straight from the registers.
//!
//! It shares with the model only what is a definition: the GIF parser, the register file, the
//! address formulas, the number formats, the epoch rules and the sampling policy's tables.

mod attributes;
mod clut;
mod coverage;
mod draw;
mod memory;
mod pixel;
mod policy;
mod queue;
mod texture;
mod transfer;

use std::convert::Infallible;

use tessera_dump::Target;
use tessera_model::Settings;
use tessera_model::clut::Load;
use tessera_model::gif::{Path, Sink};
use tessera_model::policy::Drawn;
use tessera_model::reg::{self, Xyz, Xyzf};
use tessera_model::snapshot::Snapshot;
use tessera_model::vertex::Vertex;

use self::clut::Clut;
use self::draw::OpenEpoch;
use self::memory::Memory;
use self::queue::Queue;

/// A Graphics Synthesizer without a display, with one whole local memory for each sample.
#[derive(Default)]
pub struct Reference {
    settings: Settings,
    state: Snapshot,
    queue: Queue,
    clut: Clut,
    memory: Memory,
    drawn: Drawn,
    epoch: Option<OpenEpoch>,
    pixels_drawn: u64,
}

impl Reference {
    /// A GS just switched on.
    pub fn new(settings: Settings) -> Self {
        let mut reference = Self::default();
        reference.configure(settings);
        reference
    }

    /// Takes new settings. If the samples move, each starts again from sample 0.
    pub fn configure(&mut self, settings: Settings) {
        if settings == self.settings {
            return;
        }
        self.end_epoch();
        if settings.sampling.offsets() != self.settings.sampling.offsets() {
            self.memory.set_samples(settings.sampling.samples() as usize);
            self.drawn = Drawn::default();
        }
        self.settings = settings;
    }

    pub fn vsync(&mut self) {
        self.end_epoch();
    }

    /// Local memory as each sample sees it. The first is the game's.
    pub fn planes(&self) -> &[Vec<u32>] {
        self.memory.planes()
    }

    /// How often drawing has stored a native colour or Z since the last load.
    pub fn pixels_drawn(&self) -> u64 {
        self.pixels_drawn
    }

    fn kick(&mut self, xy: u32, z: u32, draws: bool) {
        let registers = &self.state.registers;
        let primitive = self.queue.push(registers.prim.prim(), Vertex::new(registers, xy, z));
        if let Some(vertices) = primitive.filter(|_| draws) {
            self.draw(&vertices);
        }
    }

    fn load_clut(&mut self, context: usize) {
        let registers = &self.state.registers;
        let tex0 = registers.contexts[context].tex0;
        if let Some(load) = Load::new(tex0, registers.texclut, &mut self.clut.bases) {
            self.end_epoch();
            self.clut.load(&load, &self.memory.planes()[0]);
        }
    }
}

impl Sink for Reference {
    fn write(&mut self, address: u8, value: u64) {
        if self.state.registers.changes_drawing(address, value) {
            self.end_epoch();
        }
        self.state.registers.write(address, value);
        match address {
            reg::PRIM => self.queue.clear(),
            reg::XYZ2 | reg::XYZ3 => {
                self.kick(value as u32, Xyz::from_bits(value).z(), address == reg::XYZ2);
            }
            reg::XYZF2 | reg::XYZF3 => {
                self.kick(value as u32, Xyzf::from_bits(value).z(), address == reg::XYZF2);
            }
            reg::TEX0_1 | reg::TEX2_1 => self.load_clut(0),
            reg::TEX0_2 | reg::TEX2_2 => self.load_clut(1),
            reg::TEXFLUSH => self.end_epoch(),
            reg::TRXDIR => self.begin_transfer(value & 3),
            reg::HWREG => self.image(&value.to_le_bytes()),
            _ => {}
        }
    }

    fn image(&mut self, data: &[u8]) {
        data.iter().for_each(|&byte| self.upload_byte(byte));
    }

    fn q_latch(&mut self) -> &mut u32 {
        &mut self.state.q_latch
    }
}

impl Target for Reference {
    type Error = Infallible;

    fn load(&mut self, snapshot: &Snapshot, memory: Option<&[u32]>) -> Result<(), Infallible> {
        self.end_epoch();
        (self.state, self.clut, self.pixels_drawn) = (*snapshot, Clut::default(), 0);
        self.queue.clear();
        if let Some(words) = memory {
            self.memory.replace(words);
            self.drawn = Drawn::default();
        }
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        self.state
    }

    fn transfer(&mut self, path: usize, data: &[u8]) {
        let mut parser = self.state.paths[path];
        parser.feed(data.as_chunks().0, self);
        self.state.paths[path] = parser;
    }

    fn abandon_tag(&mut self, path: usize) {
        self.state.paths[path] = Path::default();
    }

    fn write_register(&mut self, address: u8, value: u64) {
        self.write(address & 0x7F, value);
    }

    fn read_fifo(&mut self, data: &mut [u8]) -> Result<(), Infallible> {
        data.fill_with(|| self.read_byte());
        Ok(())
    }
}
