//! Each kind of content, good and bad, and recording.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use libretro_rs::sys;
use tessera_tests::mock::{Capabilities, Frontend, state};

use crate::scene::{NATIVE, SHORT};

#[test]
fn a_file_that_cannot_be_opened_is_named_with_the_cause() {
    let mut frontend = Frontend::new(Capabilities::default());
    fs::write(frontend.path("%s%n\n.gs"), "not a dump").unwrap();
    fs::write(frontend.path("empty.GLCMD"), "").unwrap();
    for (name, expected) in [
        ("missing.gs", "cannot open missing.gs: "),
        ("%s%n\n.gs", "cannot open %s%n .gs: "),
        ("empty.GLCMD", "cannot open empty.GLCMD: not a .glcmd file"),
    ] {
        assert!(!frontend.load(Some(&frontend.path(name))));
        let messages = frontend.take_messages();
        assert!(messages.contains(expected), "{messages}");
    }
}

#[test]
fn a_dump_cut_short_loops_its_whole_frames_and_warns_once() {
    let mut frontend = Frontend::new(Capabilities::default());
    NATIVE.choose(&mut frontend);
    let whole = zstd::decode_all(File::open(SHORT.write(&frontend.path("a.gs.zst"))).unwrap());
    let whole = whole.unwrap();
    let path = frontend.path("ダンプ with spaces.GS");
    fs::write(&path, &whole[..whole.len() - 100]).unwrap();
    frontend.start(Some(&path));
    let frames = (0..SHORT.frames - 1).cycle().take(2 * SHORT.frames);
    frames.for_each(|frame| SHORT.expect(&mut frontend, NATIVE, frame));
    assert_eq!(frontend.take_messages().matches("cut short").count(), 1);
}

#[test]
fn a_stream_never_blocks_and_picks_up_each_writer() {
    let mut frontend = Frontend::new(Capabilities::default());
    NATIVE.choose(&mut frontend);
    let path = frontend.path("live");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    frontend.start(Some(&path));
    assert_eq!(frontend.state_bytes(), 0);
    let deadline = Instant::now() + Duration::from_secs(120);
    for _ in 0..2 {
        while !frontend.take_messages().contains("waiting for a program") {
            assert!(frontend.run().new_frames == 0 && Instant::now() < deadline);
        }
        let (bytes, mut writer) =
            (SHORT.stream(), File::options().write(true).open(&path).unwrap());
        // The writer vanishes inside its last frame.
        let writer = std::thread::spawn(move || writer.write_all(&bytes[..bytes.len() - 100]));
        for frame in 0..SHORT.frames - 1 {
            while frontend.run().new_frames == 0 {
                assert!(Instant::now() < deadline);
            }
            assert_eq!(SHORT.find(NATIVE, &frontend.picture().unwrap()), Some(frame));
        }
        writer.join().unwrap().unwrap();
        frontend.take_messages();
    }
}

#[test]
fn gl_commands_loop_and_keep_their_place_in_a_state() {
    let mut frontend = Frontend::new(Capabilities::default());
    NATIVE.choose(&mut frontend);
    let colours = [[255, 0, 0], [0, 255, 0], [0, 0, 255]];
    let frame = |[r, g, b]: [u8; 3]| {
        format!(
            "ClearColor {} {} {} 1\nClear COLOR_BUFFER_BIT\nSwapBuffers\n",
            r / 255,
            g / 255,
            b / 255
        )
    };
    let (script, path) = (colours.map(frame).concat(), frontend.path("colours.glcmd"));
    tessera_gl::file::compile(script.as_bytes(), File::create(&path).unwrap()).unwrap();
    frontend.start(Some(&path));
    let expect = |frontend: &mut Frontend, frame: usize| {
        frontend.run();
        let (size, pixels) = frontend.picture().unwrap();
        assert_eq!((size, &pixels[pixels.len() / 2..][..3]), ([640, 480], &colours[frame][..]));
    };
    expect(&mut frontend, 0);
    let state = frontend.save_state().unwrap();
    [1, 2, 0, 1].into_iter().for_each(|frame| expect(&mut frontend, frame));
    assert!(frontend.load_state(&state));
    expect(&mut frontend, 1);
}

#[test]
fn the_tour_answers_the_pad_and_its_recording_replays() {
    let mut frontend = Frontend::new(Capabilities { recent: false, ..Capabilities::default() });
    NATIVE.choose(&mut frontend);
    frontend.start(None);
    frontend.run();
    let start = frontend.save_state().unwrap();
    let play = |frontend: &mut Frontend, buttons, stick| {
        (state().buttons, state().sticks[0]) = (buttons, stick);
        [(); 2].map(|()| {
            frontend.run();
            frontend.picture().unwrap()
        })
    };
    let inputs = [
        (0, [0; 2]),
        (0, [i16::MAX, 0]),
        (0, [0; 2]),
        (1 << sys::RETRO_DEVICE_ID_JOYPAD_R, [0; 2]),
    ];
    let [still, orbited, again, stepped] = inputs.map(|(buttons, stick)| {
        assert!(frontend.load_state(&start));
        play(&mut frontend, buttons, stick)
    });
    assert!(still == again && still != orbited && still != stepped);

    frontend.set_option("tessera_record", "on");
    let recorded = play(&mut frontend, 0, [0; 2]);
    frontend.set_option("tessera_record", "off");
    frontend.run();
    assert!(frontend.take_messages().contains("tour-001.gs.zst"));
    frontend.unload(true);
    frontend.start(Some(&frontend.path("saves/tessera/tour-001.gs.zst")));
    assert!(play(&mut frontend, 0, [0; 2]) == recorded);

    // Closing the content finishes a recording, and no earlier one is overwritten.
    frontend.reset();
    frontend.set_option("tessera_record", "on");
    frontend.run();
    frontend.unload(true);
    assert_eq!(fs::read_dir(frontend.path("saves/tessera")).unwrap().count(), 3);
}
