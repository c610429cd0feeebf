//! `.glcmd` files: a 12-byte header, then commands of 18 bytes each.

use std::io::{self, BufReader, BufWriter, Read, Write};

use crate::command::Command;
use crate::player::{PlayError, Source};
use crate::script::Script;

/// The first bytes of a file. The version follows, in 32 bits, little-endian.
pub const MAGIC: [u8; 8] = *b"TSGLCMD\0";
/// The version that is written. Every earlier one is read.
pub const VERSION: u32 = 1;

/// Writes commands as a file.
pub fn save(commands: &[Command], output: impl Write) -> io::Result<()> {
    let mut writer = Writer::new(output)?;
    writer.write(commands)?;
    writer.finish()
}

/// Writes a script's commands as a file.
pub fn compile(script: impl Read, output: impl Write) -> Result<(), PlayError> {
    let (mut script, mut writer) = (Script::new(script), Writer::new(output)?);
    let mut commands = Vec::new();
    while script.next(&mut commands)?.is_some() {
        writer.write(&commands)?;
        commands.clear();
    }
    Ok(writer.finish()?)
}

/// Writes a file a few commands at a time.
pub struct Writer<W: Write>(BufWriter<W>);

impl<W: Write> Writer<W> {
    pub fn new(output: W) -> io::Result<Self> {
        let mut output = BufWriter::new(output);
        output.write_all(&MAGIC)?;
        output.write_all(&VERSION.to_le_bytes())?;
        Ok(Self(output))
    }

    pub fn write(&mut self, commands: &[Command]) -> io::Result<()> {
        commands.iter().try_for_each(|command| self.0.write_all(&command.to_bytes()))
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) struct Reader<R> {
    input: BufReader<R>,
    count: u64,
}

impl<R: Read> Reader<R> {
    pub fn new(mut input: R) -> Result<Self, PlayError> {
        let mut header = Vec::new();
        (&mut input).take(12).read_to_end(&mut header)?;
        let version = header.strip_prefix(&MAGIC).and_then(|rest| rest.try_into().ok());
        match u32::from_le_bytes(version.ok_or(PlayError::NotCommands)?) {
            1..=VERSION => Ok(Self { input: BufReader::with_capacity(1 << 16, input), count: 0 }),
            version => Err(PlayError::Version(version)),
        }
    }
}

impl<R: Read> Source for Reader<R> {
    fn next(&mut self, commands: &mut Vec<Command>) -> Result<Option<u64>, PlayError> {
        if io::BufRead::fill_buf(&mut self.input)?.is_empty() {
            return Ok(None);
        }
        self.count += 1;
        let mut bytes = [0; Command::BYTES];
        self.input.read_exact(&mut bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => PlayError::Truncated(self.count),
            _ => error.into(),
        })?;
        commands.push(Command::from_bytes(&bytes));
        Ok(Some(self.count))
    }
}
