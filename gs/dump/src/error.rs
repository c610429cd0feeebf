//! What can go wrong with a dump.

use std::io;

/// A file that cannot be read or written. Messages leave the file's name to the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a GS dump: it has no PCSX2 header (a raw stream must be named .gsstream)")]
    NotADump,
    #[error("the file is empty")]
    Empty,
    #[error("the dump ends inside its {0}")]
    CutShort(&'static str),
    #[error("state version {0} is not supported; versions 5 to 9 are")]
    Version(u32),
    #[error("the state of version {version} should take {expected} bytes, not {size}")]
    StateSize { version: u32, expected: usize, size: u32 },
    #[error("the header is damaged: {0}")]
    Header(&'static str),
    #[error("{what} of {bytes} bytes is over the limit of {} MiB", limit >> 20)]
    TooLarge { what: &'static str, bytes: u64, limit: u64 },
    #[error("the packets are damaged: there is no packet type {0}")]
    PacketType(u8),
    #[error("the packets are damaged: there is no GIF path {0}")]
    Path(u8),
    #[error("the packets are damaged: a transfer of {0} bytes is not whole quadwords")]
    TransferSize(u32),
    #[error("there is no frame {frame}: the dump has {frames}")]
    NoSuchFrame { frame: u64, frames: u64 },
    #[error("a stream cannot be played again")]
    CannotRewind,
}

impl Error {
    pub(crate) fn check_limit(what: &'static str, bytes: u64, limit: u64) -> Result<(), Self> {
        if bytes > limit { Err(Self::TooLarge { what, bytes, limit }) } else { Ok(()) }
    }
}

/// A failure of the dump, or of the [`Target`](crate::Target) that it is played to.
#[derive(Debug, thiserror::Error)]
pub enum PlayError<E> {
    #[error(transparent)]
    Dump(#[from] Error),
    #[error(transparent)]
    Target(E),
}
