//! Records what a running GS receives as a dump.

mod prologue;

use std::io;
use std::path::{Path, PathBuf};

use tessera_model::clut::Clut;
use tessera_model::gif::{self, Sink, Tag, flg};
use tessera_model::packet::Packet;
use tessera_model::privileged::Privileged;
use tessera_model::reg;
use tessera_model::snapshot::PATHS;
use tessera_model::vertex::Vertex;

use crate::{DumpFile, Error, Start, Writer};

/// GIF data is written out once there is this much.
const PENDING_BYTES: usize = 256 << 10;

/// A recording in progress. Dropping it before [`Recorder::finish`] leaves no file.
///
/// PCSX2 plays every path through one parser, so the paths are parsed here and written as one
/// stream of complete packets. The first failure to write is kept for [`Recorder::finish`].
pub struct Recorder {
    path: PathBuf,
    writer: io::Result<Writer<DumpFile>>,
    paths: [gif::Path; PATHS],
    merged: Merged,
    frames: u64,
}

impl Recorder {
    /// Begins a `.gs.zst` file of a GS that is in the state of `start`, with that CLUT and those
    /// queued vertices.
    pub fn create(
        path: &Path,
        mut start: Start,
        clut: &Clut,
        queue: &[Vertex],
    ) -> Result<Self, Error> {
        let snapshot = start.snapshot;
        // The recording's own tags are whole, and its prologue begins the transfer again.
        (start.snapshot.paths, start.snapshot.transfer) = Default::default();
        let mut recorder = Self {
            path: path.to_owned(),
            writer: Ok(Writer::create(path, &start)?),
            paths: Default::default(),
            merged: Merged { packet: Packet::new(), q_latch: 0 },
            frames: 0,
        };
        recorder.resume(&Start { snapshot, ..start }, clut, queue);
        Ok(recorder)
    }

    /// Records that the GS has been put in another state, as the packets that lead to it.
    pub fn jump(&mut self, start: Start, clut: &Clut, queue: &[Vertex]) {
        prologue::assign(&mut self.merged.packet, &start);
        self.resume(&start, clut, queue);
    }

    /// Adds what a dump's state lacks.
    fn resume(&mut self, start: &Start, clut: &Clut, queue: &[Vertex]) {
        (self.paths, self.merged.q_latch) = (start.snapshot.paths, start.snapshot.q_latch);
        let bytes_read = prologue::complete(&mut self.merged.packet, start, clut, queue);
        self.read_fifo(bytes_read);
    }

    /// Vsyncs recorded.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    pub fn has_failed(&self) -> bool {
        self.writer.is_err()
    }

    pub fn transfer(&mut self, path: usize, data: &[u8]) {
        for part in data.as_chunks().0.chunks(PENDING_BYTES / 16) {
            self.paths[path % PATHS].feed(part, &mut self.merged);
            self.flush_when_full();
        }
    }

    pub fn abandon_tag(&mut self, path: usize) {
        self.paths[path % PATHS] = gif::Path::default();
    }

    pub fn write_register(&mut self, address: u8, value: u64) {
        self.merged.write(address, value);
        self.flush_when_full();
    }

    pub fn write_image(&mut self, data: &[u8]) {
        write_image(&mut self.merged.packet, data);
        self.flush_when_full();
    }

    pub fn read_fifo(&mut self, bytes: usize) {
        if bytes != 0 {
            let quadwords = bytes.div_ceil(16).try_into().unwrap_or(u32::MAX);
            self.flush_then(|writer| writer.read_fifo(quadwords));
        }
    }

    pub fn vsync(&mut self, privileged: &Privileged) {
        self.flush_then(|writer| writer.vsync(privileged));
        self.frames += 1;
    }

    /// Completes the file and returns its path.
    pub fn finish(mut self) -> Result<PathBuf, Error> {
        self.flush_then(|_| Ok(()));
        self.writer?.finish()?;
        Ok(self.path)
    }

    fn flush_when_full(&mut self) {
        if self.merged.packet.bytes().len() >= PENDING_BYTES {
            self.flush_then(|_| Ok(()));
        }
    }

    fn flush_then(&mut self, then: impl FnOnce(&mut Writer<DumpFile>) -> io::Result<()>) {
        if let Ok(writer) = &mut self.writer
            && let Err(error) =
                writer.transfer(self.merged.packet.bytes()).and_then(|()| then(writer))
        {
            self.writer = Err(error);
        }
        self.merged.packet.clear();
    }
}

/// Appends upload data. The GIF carries it in pieces of 64 bits, so a last shorter one is padded.
fn write_image(packet: &mut Packet, data: &[u8]) {
    let (quadwords, rest) = data.split_at(data.len() / 16 * 16);
    packet.image(quadwords);
    for piece in rest.chunks(8) {
        let mut value = [0; 8];
        value[..piece.len()].copy_from_slice(piece);
        packet.write(reg::HWREG, u64::from_le_bytes(value));
    }
}

/// All paths as one.
struct Merged {
    packet: Packet,
    q_latch: u32,
}

impl Sink for Merged {
    fn write(&mut self, address: u8, value: u64) {
        self.packet.write(address, value);
    }

    fn image(&mut self, data: &[u8]) {
        self.packet.image(data);
    }

    fn q_latch(&mut self) -> &mut u32 {
        &mut self.q_latch
    }

    /// Keeps whole loops in their own layout, so that a recording is as fast as what it records.
    fn loops(&mut self, tag: Tag, descriptors: u64, data: &[u8]) -> bool {
        let (count, packed) = (tag.descriptors() as usize, tag.flg() == flg::PACKED);
        // The new tag sets the latch to 1, which these loops may not expect.
        if packed && self.q_latch != 1f32.to_bits() {
            return false;
        }
        let loop_bytes = count * if packed { 16 } else { 8 };
        let tag = tag.with_pre(false).with_nloop((data.len() / loop_bytes) as u32);
        self.packet.tag(tag, descriptors, data);
        let is_st = |n: &usize| packed && (descriptors >> (4 * n)) as u8 & 15 == reg::ST;
        if let Some(last_st) = (0..count).rfind(is_st) {
            let last_loop = data[data.len() - loop_bytes..].as_chunks().0;
            self.q_latch = gif::halves(&last_loop[last_st]).1 as u32;
        }
        true
    }
}
