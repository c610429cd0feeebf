//! What a dump is played to.

use std::convert::Infallible;

use tessera_model::snapshot::Snapshot;
use tessera_model::work::Backend;
use tessera_model::{Machine, reg};

/// A Graphics Synthesizer, less its display: whoever runs a [`Player`](crate::Player) scans out.
pub trait Target {
    type Error;

    /// Starts again from `snapshot`, with an empty vertex queue. With `memory`, local memory
    /// becomes that and the CLUT is cleared; without, both stay as they are.
    fn load(&mut self, snapshot: &Snapshot, memory: Option<&[u32]>) -> Result<(), Self::Error>;

    /// The registers, parsers and transfer as they are now.
    fn snapshot(&self) -> Snapshot;

    /// Whole quadwords for the parser of `path`, from 0 to 3.
    fn transfer(&mut self, path: usize, data: &[u8]);

    /// Makes the parser of `path` expect a tag.
    fn abandon_tag(&mut self, path: usize);

    fn write_register(&mut self, address: u8, value: u64);

    /// Upload data in whole quadwords, as IMAGE mode carries it.
    fn write_image(&mut self, data: &[u8]) {
        for piece in data.as_chunks().0 {
            self.write_register(reg::HWREG, u64::from_le_bytes(*piece));
        }
    }

    /// The next bytes of the local-to-host transfer, and zeros beyond its end.
    fn read_fifo(&mut self, data: &mut [u8]) -> Result<(), Self::Error>;
}

impl<B: Backend> Target for Machine<B> {
    type Error = Infallible;

    fn load(&mut self, snapshot: &Snapshot, memory: Option<&[u32]>) -> Result<(), Infallible> {
        if let Some(memory) = memory {
            self.reset(true);
            self.set_memory(memory);
        }
        self.restore(snapshot);
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        self.snapshot()
    }

    fn transfer(&mut self, path: usize, data: &[u8]) {
        self.transfer(path, data);
    }

    fn abandon_tag(&mut self, path: usize) {
        self.abandon_tag(path);
    }

    fn write_register(&mut self, address: u8, value: u64) {
        self.write_register(address, value);
    }

    fn write_image(&mut self, data: &[u8]) {
        self.write_image(data);
    }

    fn read_fifo(&mut self, data: &mut [u8]) -> Result<(), Infallible> {
        self.read_fifo(data);
        Ok(())
    }
}
