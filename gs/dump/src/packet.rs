//! The four kinds of packet.

use tessera_model::privileged::BLOCK_BYTES;
use tessera_model::snapshot::PATHS;

use crate::{Error, limits};

pub(crate) const TRANSFER: u8 = 0;
pub(crate) const VSYNC: u8 = 1;
pub(crate) const READ_FIFO: u8 = 2;
pub(crate) const REGISTERS: u8 = 3;

/// One thing that the GS received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packet<'a> {
    /// Whole quadwords of GIF data for a path from 0 to 3.
    Transfer { path: u8, data: &'a [u8] },
    /// The end of a frame. Its field byte is unreliable, so CSR.FIELD stands for it.
    Vsync,
    /// A read of the local-to-host transfer. The unit of `count` depends on the state version.
    ReadFifo { count: u32 },
    /// New values for all privileged registers.
    Registers(&'a [u8; BLOCK_BYTES]),
}

impl<'a> Packet<'a> {
    /// The size of the packet that `bytes` start with, as far as they show it.
    ///
    /// The packet is whole once the answer is at most `bytes.len()`.
    pub(crate) fn size(bytes: &[u8]) -> Result<usize, Error> {
        Ok(match *bytes {
            [] => 1,
            [TRANSFER, path, a, b, c, d, ..] => {
                let size = u32::from_le_bytes([a, b, c, d]);
                if usize::from(path) >= PATHS {
                    return Err(Error::Path(path));
                }
                Error::check_limit("a transfer", size.into(), limits::TRANSFER_BYTES)?;
                if !size.is_multiple_of(16) {
                    return Err(Error::TransferSize(size));
                }
                6 + size as usize
            }
            [TRANSFER, ..] => 6,
            [VSYNC, ..] => 2,
            [READ_FIFO, ..] => 5,
            [REGISTERS, ..] => 1 + BLOCK_BYTES,
            [kind, ..] => return Err(Error::PacketType(kind)),
        })
    }

    /// Decodes exactly the bytes that [`Packet::size`] asked for.
    pub(crate) fn decode(bytes: &'a [u8]) -> Self {
        match *bytes {
            [TRANSFER, path, _, _, _, _, ref data @ ..] => Self::Transfer { path, data },
            [VSYNC, _] => Self::Vsync,
            [READ_FIFO, a, b, c, d] => Self::ReadFifo { count: u32::from_le_bytes([a, b, c, d]) },
            _ => Self::Registers(bytes[1..].try_into().expect("the size was checked")),
        }
    }
}
