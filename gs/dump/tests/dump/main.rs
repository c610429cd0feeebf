//! The reader, writer and players, against a target that only takes notes.

mod files;
#[cfg(unix)]
mod live;
mod versions;

use std::convert::Infallible;
use std::io::Cursor;

use tessera_dump::{Error, PlayError, Player, Reader, Start, Step, Target, Writer};
use tessera_model::privileged::Privileged;
use tessera_model::snapshot::Snapshot;

#[derive(Clone, Debug, PartialEq)]
enum Call {
    Load { first_word: Option<u32> },
    Transfer(usize, Vec<u8>),
    Abandon(usize),
    Write(u8, u64),
    Read(usize),
    Vsync(Box<Privileged>),
}

#[derive(Default)]
struct Notes {
    calls: Vec<Call>,
    snapshot: Snapshot,
}

impl Target for Notes {
    type Error = Infallible;

    fn load(&mut self, snapshot: &Snapshot, memory: Option<&[u32]>) -> Result<(), Infallible> {
        self.snapshot = *snapshot;
        self.calls.push(Call::Load { first_word: memory.map(|memory| memory[0]) });
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        self.snapshot
    }

    fn transfer(&mut self, path: usize, data: &[u8]) {
        self.calls.push(Call::Transfer(path, data.to_vec()));
    }

    fn abandon_tag(&mut self, path: usize) {
        self.calls.push(Call::Abandon(path));
    }

    fn write_register(&mut self, address: u8, value: u64) {
        self.calls.push(Call::Write(address, value));
    }

    fn read_fifo(&mut self, data: &mut [u8]) -> Result<(), Infallible> {
        self.calls.push(Call::Read(data.len()));
        Ok(())
    }
}

/// Registers that differ from frame to frame.
fn privileged(frame: u64) -> Privileged {
    Privileged { bgcolor: frame.into(), ..Privileged::default() }
}

/// Appends `frames` frames, each of `bytes` random bytes and a readback.
fn write_frames(writer: &mut Writer<impl std::io::Write>, frames: u64, bytes: usize) {
    let mut rng = fastrand::Rng::with_seed(frames);
    let mut data = vec![0; bytes];
    for frame in 0..frames {
        rng.fill(&mut data);
        writer.transfer(&data).unwrap();
        writer.read_fifo(2).unwrap();
        writer.vsync(&privileged(frame)).unwrap();
    }
}

fn dump(frames: u64, bytes: usize) -> Vec<u8> {
    let mut start = Start::default();
    start.memory[0] = 0xC0FFEE;
    let mut writer = Writer::new(Vec::new(), &start).unwrap();
    write_frames(&mut writer, frames, bytes);
    writer.into_inner()
}

fn raw(frames: u64, bytes: usize) -> Vec<u8> {
    let mut writer = Writer::raw(Vec::new());
    write_frames(&mut writer, frames, bytes);
    writer.into_inner()
}

fn open(bytes: &[u8]) -> Result<Player, Error> {
    Reader::new(Cursor::new(bytes.to_vec()), true).map(Player::new)
}

/// Every call from the player's position to its end.
fn play(player: &mut Player) -> Result<Vec<Call>, PlayError<Infallible>> {
    let mut notes = Notes::default();
    while player.next_frame(&mut notes)? == Step::Frame {
        notes.calls.push(Call::Vsync(Box::new(*player.privileged())));
    }
    Ok(notes.calls)
}

fn calls(bytes: &[u8]) -> Vec<Call> {
    play(&mut open(bytes).unwrap()).unwrap()
}
