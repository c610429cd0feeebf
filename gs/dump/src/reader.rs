//! Reads a dump or a raw stream a packet at a time.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::container::{self, Input};
use crate::header::{self, Start};
use crate::{Error, Packet};

/// The buffer's size until a larger packet comes.
const BUFFER_BYTES: usize = 2 << 20;
/// Bytes of packets that go into [`Reader::identity`].
const IDENTITY_BYTES: usize = 1 << 20;
/// Bytes asked of the input at once: few enough to be still in the cache when they are parsed.
const READ_BYTES: usize = 128 << 10;

/// A dump or raw stream in any container. Its memory does not depend on the length.
pub struct Reader {
    start: Start,
    input: Input,
    buffer: Vec<u8>,
    /// The unread bytes are `buffer[position..filled]`.
    position: usize,
    filled: usize,
    /// Whether `buffer` still begins with the first packet.
    holds_first: bool,
    ended: bool,
    cut_short: bool,
    /// An error met while reading ahead, held until the packets before it are used.
    failure: Option<io::Error>,
}

/// Whether a file without a header is a raw stream rather than a mistake.
pub(crate) fn may_be_raw(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split('.').skip(1).any(|suffix| suffix == "gsstream")
        || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

impl Reader {
    /// Opens a file or FIFO. One without a header must be a FIFO or be named `.gsstream`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(File::open(path)?, may_be_raw(path))
    }

    /// Reads up to the first packet. With `allow_raw`, input without a header is a raw stream.
    pub fn new(input: impl Read + Send + 'static, allow_raw: bool) -> Result<Self, Error> {
        let plain = container::decompress(Box::new(input))?;
        let (first, mut input) = match container::peek(plain, header::SIGNATURE_BYTES) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                return Err(Error::CutShort("header"));
            }
            peeked => peeked?,
        };
        let start = match (header::is_header(&first), allow_raw) {
            (true, _) => Start::read(&mut input)?,
            (false, true) => Start::default(),
            (false, false) if first.is_empty() => return Err(Error::Empty),
            (false, false) => return Err(Error::NotADump),
        };
        Ok(Self {
            start,
            input,
            buffer: vec![0; BUFFER_BYTES],
            position: 0,
            filled: 0,
            holds_first: true,
            ended: false,
            cut_short: false,
            failure: None,
        })
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    /// Whether the input has been seen to end inside a packet or inside its compression.
    pub fn is_cut_short(&self) -> bool {
        self.cut_short
    }

    /// Keeps up to `bytes` of packets in memory, for [`Reader::try_rewind`].
    pub(crate) fn keep(&mut self, bytes: usize) {
        // The system backs these zeros with memory only as they are used.
        let mut buffer = vec![0; bytes.max(self.filled)];
        buffer[..self.filled].copy_from_slice(&self.buffer[..self.filled]);
        self.buffer = buffer;
    }

    /// A hash of the initial state and the first packets, for a reader that is at its start.
    pub(crate) fn identity(&mut self) -> u64 {
        while self.filled < IDENTITY_BYTES && !self.ended {
            self.fill(IDENTITY_BYTES);
        }
        let seed = xxh3_64(bytemuck::cast_slice(&self.start.memory));
        xxh3_64_with_seed(&self.buffer[..self.filled.min(IDENTITY_BYTES)], seed)
    }

    /// Returns to the first packet if that is still in memory.
    pub(crate) fn try_rewind(&mut self) -> bool {
        if self.holds_first {
            self.position = 0;
        }
        self.holds_first
    }

    /// The next packet, or `None` after the last whole one.
    pub fn next_packet(&mut self) -> Result<Option<Packet<'_>>, Error> {
        Ok(self.next_bytes()?.map(Packet::decode))
    }

    /// The next packet as it is in the file.
    pub(crate) fn next_bytes(&mut self) -> Result<Option<&[u8]>, Error> {
        loop {
            let (from, unread) = (self.position, self.filled - self.position);
            let size = Packet::size(&self.buffer[from..self.filled])?;
            if size <= unread {
                self.position += size;
                return Ok(Some(&self.buffer[from..self.position]));
            }
            if self.ended {
                self.cut_short |= unread != 0;
                return self.failure.take().map_or(Ok(None), |error| Err(error.into()));
            }
            self.fill(size);
        }
    }

    /// Reads more of a packet of `size` bytes.
    fn fill(&mut self, size: usize) {
        if self.filled == self.buffer.len() {
            if self.position == 0 {
                // Grow as the data arrives, not as the packet claims.
                let length = size.min(2 * self.filled);
                self.buffer.reserve_exact(length - self.filled);
                self.buffer.resize(length, 0);
            } else {
                self.buffer.copy_within(self.position.., 0);
                (self.position, self.filled) = (0, self.filled - self.position);
                self.holds_first = false;
            }
        }
        let end = self.buffer.len().min(self.filled + READ_BYTES);
        match self.input.read(&mut self.buffer[self.filled..end]) {
            Ok(0) => self.ended = true,
            Ok(count) => self.filled += count,
            Err(error) => match error.kind() {
                ErrorKind::Interrupted => {}
                ErrorKind::UnexpectedEof => (self.ended, self.cut_short) = (true, true),
                _ => (self.ended, self.failure) = (true, Some(error)),
            },
        }
    }
}
