//! Writes dumps of state version 9, and raw streams.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tessera_model::privileged::Privileged;

use crate::packet::{READ_FIFO, REGISTERS, TRANSFER, VSYNC};
use crate::{Start, limits};

/// The only path that PCSX2's player handles correctly.
const PATH: u8 = 3;
/// The largest Transfer packet written, so that no reader needs a large buffer.
const TRANSFER_BYTES: usize = 1 << 20;

/// Writes packets to `W`.
pub struct Writer<W> {
    output: W,
}

impl<W: Write> Writer<W> {
    /// Begins a dump.
    pub fn new(mut output: W, start: &Start) -> io::Result<Self> {
        start.write(&mut output)?;
        Ok(Self { output })
    }

    /// Begins a raw stream, which has no header.
    pub fn raw(output: W) -> Self {
        Self { output }
    }

    /// Writes whole quadwords of GIF data.
    pub fn transfer(&mut self, data: &[u8]) -> io::Result<()> {
        self.transfer_on(PATH, data)
    }

    /// Writes to a chosen path, which only players with a parser for each path understand.
    pub fn transfer_on(&mut self, path: u8, data: &[u8]) -> io::Result<()> {
        for part in data.chunks(TRANSFER_BYTES) {
            let [a, b, c, d] = (part.len() as u32).to_le_bytes();
            self.output.write_all(&[TRANSFER, path, a, b, c, d])?;
            self.output.write_all(part)?;
        }
        Ok(())
    }

    /// Writes a read of the local-to-host transfer.
    pub fn read_fifo(&mut self, quadwords: u32) -> io::Result<()> {
        let [a, b, c, d] = quadwords.min((limits::READBACK_BYTES / 16) as u32).to_le_bytes();
        self.output.write_all(&[READ_FIFO, a, b, c, d])
    }

    /// Ends a frame.
    pub fn vsync(&mut self, privileged: &Privileged) -> io::Result<()> {
        self.output.write_all(&[REGISTERS])?;
        self.output.write_all(&privileged.to_block())?;
        self.output.write_all(&[VSYNC, u8::from(!privileged.csr.field())])
    }

    pub fn into_inner(self) -> W {
        self.output
    }
}

/// A Zstandard file that gets its name only when it is complete.
pub struct DumpFile {
    encoder: zstd::Encoder<'static, NamedTempFile>,
    path: PathBuf,
}

impl Write for DumpFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.encoder.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.encoder.flush()
    }
}

impl Writer<DumpFile> {
    /// Begins a `.gs.zst` file. Dropping the writer before [`Writer::finish`] leaves nothing.
    pub fn create(path: &Path, start: &Start) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        // Created as any other file is, not for its owner alone.
        let create = |path: &Path| std::fs::File::create_new(path);
        let file = tempfile::Builder::new().suffix(".part").make_in(folder, create)?;
        let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        // Frames resemble each other, and lie further apart than the default window.
        encoder.long_distance_matching(true)?;
        encoder.window_log(25)?;
        Self::new(DumpFile { encoder, path }, start)
    }

    /// Completes the file, replacing any of its name.
    pub fn finish(self) -> io::Result<()> {
        let file = self.output.encoder.finish()?;
        file.as_file().sync_all()?;
        file.persist(&self.output.path)?;
        Ok(())
    }
}
