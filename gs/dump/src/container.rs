//! The compression around a dump, told by its first bytes.

use std::io::{self, BufReader, Cursor, ErrorKind, Read};

use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, Stream};

use crate::limits;

pub(crate) type Input = Box<dyn Read + Send>;

const XZ: &[u8] = b"\xFD7zXZ\0";
const ZSTD: &[u8] = b"\x28\xB5\x2F\xFD";

/// Up to `count` bytes from the start of `input`, and the whole of `input` again.
pub(crate) fn peek(mut input: Input, count: u64) -> io::Result<(Vec<u8>, Input)> {
    let mut first = Vec::new();
    input.by_ref().take(count).read_to_end(&mut first)?;
    Ok((first.clone(), Box::new(Cursor::new(first).chain(input))))
}

/// The plain bytes of `input`.
pub(crate) fn decompress(input: Input) -> io::Result<Input> {
    let (magic, input) = peek(input, XZ.len() as u64)?;
    Ok(if magic.starts_with(XZ) {
        let stream = Stream::new_stream_decoder(limits::XZ_MEMORY_BYTES, CONCATENATED)?;
        Box::new(Decoder("XZ", XzDecoder::new_stream(BufReader::new(input), stream)))
    } else if magic.starts_with(ZSTD) {
        let mut decoder = zstd::Decoder::new(input)?;
        decoder.window_log_max(limits::ZSTD_WINDOW_LOG)?;
        Box::new(Decoder("Zstandard", decoder))
    } else {
        input
    })
}

/// Names the container in a decoder's errors.
struct Decoder<R>(&'static str, R);

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::Interrupted => error,
            kind => io::Error::new(kind, format!("cannot decompress the {} data: {error}", self.0)),
        })
    }
}
