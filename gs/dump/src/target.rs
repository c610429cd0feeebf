//! What a dump is played to.

use tessera_model::snapshot::Snapshot;

/// A Graphics Synthesizer, less its display: whoever runs a [`Player`](crate::Player) scans out.
pub trait Target {
    type Error;

    /// Starts again from `snapshot`, with an empty CLUT and vertex queue. Local memory becomes
    /// `memory`, or stays as it is.
    fn load(&mut self, snapshot: &Snapshot, memory: Option<&[u32]>) -> Result<(), Self::Error>;

    /// The registers, parsers and transfer as they are now.
    fn snapshot(&self) -> Snapshot;

    /// Whole quadwords for the parser of `path`, from 0 to 3.
    fn transfer(&mut self, path: usize, data: &[u8]);

    /// Makes the parser of `path` expect a tag.
    fn abandon_tag(&mut self, path: usize);

    fn write_register(&mut self, address: u8, value: u64);

    /// The next bytes of the local-to-host transfer, and zeros beyond its end.
    fn read_fifo(&mut self, data: &mut [u8]) -> Result<(), Self::Error>;
}
