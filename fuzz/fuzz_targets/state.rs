//! The state loader, and the machine that it leaves.

#![no_main]

use tessera_fuzz::{Input, drive, machine};
use tessera_model::{STATE_BYTES, check_state};

/// The checksum is the header's last field, and covers all that follows it.
const CHECKSUM: std::ops::Range<usize> = 16..24;
/// The header, the registers, the CLUT, the queue and the first primitives of the epoch.
const FIELDS_BYTES: usize = 2560;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    assert!(check_state(data).is_err());
    let mut input = Input(data);
    let mut machine = machine(&mut input);
    let mut state = vec![0; STATE_BYTES];
    machine.save_state(&mut state).unwrap();
    for _ in 0..input.number(1) {
        let at = input.number(2) as usize % FIELDS_BYTES / 4 * 4;
        let patch = input.bytes(8);
        state[at..][..patch.len()].copy_from_slice(patch);
    }
    // Whoever edits a state can mend its checksum too.
    let checksum = xxhash_rust::xxh3::xxh3_64(&state[CHECKSUM.end..]);
    state[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());

    let before = machine.snapshot();
    if machine.load_state(&state).is_err() {
        assert_eq!(machine.snapshot(), before);
    }
    drive(&mut machine, &mut input);
    machine.save_state(&mut state).unwrap();
    machine.load_state(&state).unwrap();
});
