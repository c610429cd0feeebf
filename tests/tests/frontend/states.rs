//! Save states and rewind.

use std::fs::File;

use libretro_rs::sys;
use tessera_model::memory;
use tessera_tests::mock::{self, Capabilities, Frontend};
use tessera_tests::programs::repository;

use crate::scene::{LONG, NATIVE, Rate, SHORT};

#[test]
fn a_state_has_one_size_and_loads_at_another_rate_before_there_is_a_context() {
    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    let size = frontend.state_bytes();
    (0..3).for_each(|frame| SHORT.expect(&mut frontend, NATIVE, frame));
    let state = frontend.save_state().unwrap();
    frontend.destroy_context();
    assert!(frontend.save_state().unwrap() == state);
    assert!(!frontend.save_state_into(&mut vec![0; size - 1]));
    frontend.unload(true);

    let rate = Rate { samples: 4, scale: 2 };
    rate.choose(&mut frontend);
    assert!(frontend.load(Some(&frontend.path("scene.gs.zst"))));
    assert_eq!((frontend.state_bytes(), state.len()), (size, size));
    let power_on = frontend.save_state().unwrap();
    assert!(frontend.load_state(&state));
    // A second instance for run-ahead never gets a context.
    assert_eq!(frontend.run().new_frames, 0);
    frontend.create_context();
    SHORT.expect(&mut frontend, rate, 3);
    assert!(frontend.load_state(&power_on));
    SHORT.expect(&mut frontend, rate, 0);
}

#[test]
fn a_bad_state_is_refused_by_name_and_changes_nothing() {
    let mut frontend = Frontend::new(Capabilities::default());
    assert!(frontend.load(None));
    let of_the_tour = frontend.save_state().unwrap();
    drop(frontend);

    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    SHORT.expect(&mut frontend, NATIVE, 0);
    let good = frontend.save_state().unwrap();
    SHORT.expect(&mut frontend, NATIVE, 1);
    let before = frontend.save_state().unwrap();
    let flipped = |at: usize, bits: u8| {
        let mut state = good.clone();
        state[at] ^= bits;
        state
    };
    for (state, cause) in [
        (vec![], "not a Tessera state"),
        (vec![0; good.len()], "not a Tessera state"),
        (of_the_tour, "other content"),
        (flipped(8, 2), "newer release"),
        (flipped(40, 1), "damaged"),
        (flipped(good.len() / 2, 1), "damaged"),
        (good[..20].to_vec(), "cut short"),
        (good[..good.len() - 1].to_vec(), "cut short"),
    ] {
        assert!(!frontend.load_state(&state));
        let messages = frontend.take_messages();
        assert!(messages.contains(cause), "{cause}: {messages}");
    }
    (0..128).for_each(|at| assert!(!frontend.load_state(&flipped(at, 0x80)), "byte {at}"));
    assert!(frontend.save_state().unwrap() == before);
    SHORT.expect(&mut frontend, NATIVE, 2);
}

#[test]
fn rewinding_sixty_frames_and_running_ahead_show_the_same_pictures() {
    let mut frontend = LONG.start(Capabilities::default(), NATIVE);
    let mut states = Vec::new();
    for frame in 0..60 {
        states.push(frontend.save_state().unwrap());
        LONG.expect(&mut frontend, NATIVE, frame);
    }
    for (frame, state) in states.iter().enumerate().rev() {
        assert!(frontend.load_state(state));
        LONG.expect(&mut frontend, NATIVE, frame);
    }
    for frame in 1..10 {
        frontend.run();
        let state = frontend.save_state().unwrap();
        assert!(state == states[frame + 1]);
        LONG.expect(&mut frontend, NATIVE, frame + 1);
        assert!(frontend.load_state(&state));
    }
}

/// The fixture was saved by the first release, and is never made again.
#[test]
fn the_version_1_fixture_still_loads() {
    let mut frontend = Frontend::new(Capabilities::default());
    NATIVE.choose(&mut frontend);
    frontend.start(None);
    for buttons in [1 << sys::RETRO_DEVICE_ID_JOYPAD_R, 1 << sys::RETRO_DEVICE_ID_JOYPAD_LEFT, 0] {
        mock::state().buttons = buttons;
        frontend.run();
    }
    let path = repository().join("tests/fixtures/tour-v1.state.zst");
    frontend.run();
    let expected = frontend.picture().unwrap();

    let fixture = zstd::decode_all(File::open(path).unwrap()).unwrap();
    frontend.reset();
    assert!(frontend.load_state(&fixture), "{}", frontend.take_messages());
    // Version 1 ends with local memory.
    let memory = &fixture[fixture.len() - memory::BYTES..];
    assert!(memory.iter().any(|&byte| byte != 0));
    assert!(frontend.save_state().unwrap().ends_with(memory));
    frontend.run();
    assert!(frontend.picture().unwrap() == expected);
}
