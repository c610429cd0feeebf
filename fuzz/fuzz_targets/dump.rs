//! The dump reader and the player.

#![no_main]

use std::io::{Cursor, Read, repeat};

use tessera_dump::{Player, Reader, Step};
use tessera_fuzz::{Input, machine};
use tessera_model::memory;
use tessera_model::privileged::BLOCK_BYTES;

/// Each version's state, as the bytes before and after local memory.
const STATES: [(u32, usize, usize); 5] =
    [(5, 388, 64), (6, 388, 84), (7, 364, 84), (8, 364, 84), (9, 425, 84)];

/// A fuzzer would not write 4 MiB, so most choices wrap its bytes around zeroed local memory.
fn file(input: &mut Input) -> Box<dyn Read + Send> {
    let part = |bytes: &[u8]| Cursor::new(bytes.to_vec());
    let zeros = |count: usize| repeat(0).take(count as u64);
    let choice = input.number(1) as usize;
    let Some(&(version, before, after)) = STATES.get(choice % 8) else {
        let magic: [&[u8]; 4] = [b"", b"\xFD7zXZ\0", b"\x28\xB5\x2F\xFD", b"\xFF\xFF\xFF\xFF"];
        return Box::new(part(magic[choice / 8 % 4]).chain(part(input.0)));
    };
    let size = (before + memory::BYTES + after) as u32;
    let new_header = [u32::MAX, 40, version, size, 36, 4, 0, 0, 0, 40, 0, 0, version];
    let header = if version < 8 { &[0, size, version][..] } else { &new_header };
    let header: Vec<_> = header.iter().flat_map(|word| word.to_le_bytes()).collect();
    let state =
        part(input.bytes(before - 4)).chain(zeros(memory::BYTES)).chain(part(input.bytes(after)));
    Box::new(part(&header).chain(state).chain(zeros(BLOCK_BYTES)).chain(part(input.0)))
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut input = Input(data);
    let Ok(reader) = Reader::new(file(&mut input), true) else { return };
    let mut machine = machine(&mut Input(&[]));
    let mut player = Player::new(reader);
    while let Ok(Step::Frame) = player.next_frame(&mut machine) {
        machine.end_frame();
    }
    let frame = player.frames() / 2;
    if player.seek(frame).is_ok() {
        assert_eq!(player.frames(), frame);
    }
});
