//! The GS as the front end sees it.

use tessera_model::privileged::Privileged;

/// Why an [`Output`] failed.
pub type OutputError = Box<dyn std::error::Error + Send + Sync>;
pub type OutputResult = Result<(), OutputError>;

/// A GS, or something that records what one would be sent.
pub trait Output {
    /// Takes whole GIF packets.
    fn gif(&mut self, packets: &[u8]) -> OutputResult;

    /// Collects the local-to-host transfer that the last packet began.
    fn read(&mut self, bytes: &mut [u8]) -> OutputResult;

    /// Ends a frame and shows it.
    fn vsync(&mut self, privileged: &Privileged) -> OutputResult;
}

impl<O: Output + ?Sized> Output for &mut O {
    fn gif(&mut self, packets: &[u8]) -> OutputResult {
        (**self).gif(packets)
    }

    fn read(&mut self, bytes: &mut [u8]) -> OutputResult {
        (**self).read(bytes)
    }

    fn vsync(&mut self, privileged: &Privileged) -> OutputResult {
        (**self).vsync(privileged)
    }
}

/// An output that only counts, and reads back black.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Discard {
    pub bytes: u64,
    pub frames: u64,
}

impl Output for Discard {
    fn gif(&mut self, packets: &[u8]) -> OutputResult {
        self.bytes += packets.len() as u64;
        Ok(())
    }

    fn read(&mut self, bytes: &mut [u8]) -> OutputResult {
        bytes.fill(0);
        Ok(())
    }

    fn vsync(&mut self, _: &Privileged) -> OutputResult {
        self.frames += 1;
        Ok(())
    }
}
