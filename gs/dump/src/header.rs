//! Everything that comes before the first packet.

use std::io::{self, ErrorKind, Read, Write};

use tessera_model::memory;
use tessera_model::privileged::{BLOCK_BYTES, Privileged};
use tessera_model::snapshot::Snapshot;

use crate::{Error, limits, state};

const NEW_HEADER: u32 = u32::MAX;
/// Bytes of the new header between its size and the serial.
const FIELDS_BYTES: u32 = 36;
/// A serial has ten characters; more than this is not kept.
const SERIAL_BYTES: u64 = 64;
/// Bytes that [`is_header`] needs.
pub(crate) const SIGNATURE_BYTES: u64 = 12;

/// The GS as it was before the first packet.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    /// The state version, or `None` for a raw stream.
    pub version: Option<u32>,
    /// The game's serial, such as `SLUS-20312`; empty if unknown. It can hold any character.
    pub serial: String,
    /// The CRC of the game's executable; 0 if unknown.
    pub crc: u32,
    pub snapshot: Snapshot,
    /// The [`memory::WORDS`] words of local memory.
    pub memory: Vec<u32>,
    pub privileged: Privileged,
}

impl Default for Start {
    /// Power-on, where a raw stream starts.
    fn default() -> Self {
        Self {
            version: None,
            serial: String::new(),
            crc: 0,
            snapshot: Snapshot::default(),
            memory: vec![0; memory::WORDS],
            privileged: Privileged::default(),
        }
    }
}

/// Whether a file that starts with these bytes has either header.
pub(crate) fn is_header(first: &[u8]) -> bool {
    let word = |n: usize| first.as_chunks().0.get(n).copied().map(u32::from_le_bytes);
    // Every state is local memory and a few hundred bytes, and starts with a small version.
    let is_state = |size: u32| (size as usize).wrapping_sub(memory::BYTES) < 4096;
    word(0) == Some(NEW_HEADER)
        || word(1).is_some_and(is_state) && word(2).is_none_or(|version| version < 256)
}

/// A header's bytes, with the end of the file as an error that names the part.
struct Part<'a, R>(&'a mut R, &'static str);

impl<R: Read> Part<'_, R> {
    fn error(&self, error: io::Error) -> Error {
        if error.kind() == ErrorKind::UnexpectedEof {
            Error::CutShort(self.1)
        } else {
            error.into()
        }
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<(), Error> {
        self.0.read_exact(bytes).map_err(|error| self.error(error))
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N], Error> {
        let mut words = [[0; 4]; N];
        self.fill(words.as_flattened_mut())?;
        Ok(words.map(u32::from_le_bytes))
    }

    fn skip(&mut self, bytes: u64) -> Result<(), Error> {
        match io::copy(&mut self.0.take(bytes), &mut io::sink()) {
            Ok(skipped) if skipped == bytes => Ok(()),
            Ok(_) => Err(Error::CutShort(self.1)),
            Err(error) => Err(self.error(error)),
        }
    }
}

impl Start {
    pub(crate) fn read(input: &mut impl Read) -> Result<Self, Error> {
        let mut start = Self::default();
        let mut header = Part(&mut *input, "header");
        let [first, mut state_bytes] = header.words()?;
        start.crc = first;
        if first == NEW_HEADER {
            state_bytes = start.read_new_header(&mut header, state_bytes)?;
        }

        let mut part = Part(input, "initial state");
        let [version] = part.words()?;
        let mut blob = vec![0; state::check_size(version, state_bytes)?];
        part.fill(&mut blob[4..])?;
        start.version = Some(version);
        start.snapshot = state::decode(version, &blob, &mut start.memory);
        let mut block = [0; BLOCK_BYTES];
        part.fill(&mut block)?;
        start.privileged = Privileged::from_block(&block);
        Ok(start)
    }

    /// Reads the `size` bytes of a new header, and returns the size of the state.
    fn read_new_header(&mut self, header: &mut Part<impl Read>, size: u32) -> Result<u32, Error> {
        let extra = size.checked_sub(FIELDS_BYTES).ok_or(Error::Header("it is too short"))?;
        let mut extra = u64::from(extra);
        Error::check_limit("a header", extra, limits::HEADER_BYTES)?;
        let [version, state_bytes, serial_at, serial_bytes, crc, ..] = header.words::<9>()?;
        state::check_size(version, state_bytes)?;
        self.crc = crc;
        if serial_bytes != 0 {
            let gap = serial_at.checked_sub(FIELDS_BYTES).map(u64::from);
            let gap = gap
                .filter(|gap| gap + u64::from(serial_bytes) <= extra)
                .ok_or(Error::Header("the serial lies outside it"))?;
            let mut serial = vec![0; u64::from(serial_bytes).min(SERIAL_BYTES) as usize];
            header.skip(gap)?;
            header.fill(&mut serial)?;
            self.serial = String::from_utf8_lossy(&serial).into_owned();
            extra -= gap + serial.len() as u64;
        }
        header.skip(extra)?;
        Ok(state_bytes)
    }

    /// Writes the newest version, without a screenshot.
    pub(crate) fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let blob = state::encode(&self.snapshot, &self.memory);
        let serial = self.serial.len() as u32;
        let size = FIELDS_BYTES + serial;
        let (version, state) = (state::NEWEST, blob.len() as u32);
        let words =
            [NEW_HEADER, size, version, state, FIELDS_BYTES, serial, self.crc, 0, 0, size, 0];
        output.write_all(words.map(u32::to_le_bytes).as_flattened())?;
        output.write_all(self.serial.as_bytes())?;
        output.write_all(&blob)?;
        output.write_all(&self.privileged.to_block())
    }
}
