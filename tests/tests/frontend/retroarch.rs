//! The core in real RetroArch, with the validation layer on. Every run must exit cleanly.

use std::fs;
use std::path::{Path, PathBuf};

use tessera_tests::programs::tessera;
use tessera_tests::retroarch::{RetroArch, Run};

use crate::scene::{LONG, NATIVE, Picture, Rate};

/// A whole PNG file, as opaque RGBA.
fn read_png(path: &Path) -> Option<Picture> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(fs::read(path).ok()?));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info().ok()?;
    let mut rgba = vec![0; reader.output_buffer_size()?];
    let info = reader.next_frame(&mut rgba).ok()?;
    Some(([info.width, info.height], rgba))
}

fn install(rate: Rate) -> (RetroArch, PathBuf) {
    let retroarch = RetroArch::install();
    choose(&retroarch, rate);
    let dump = LONG.write(&retroarch.path("scene.gs.zst"));
    (retroarch, dump)
}

fn choose(retroarch: &RetroArch, rate: Rate) {
    retroarch.set_options(&rate.options().each_ref().map(|(key, value)| (*key, &**value)));
}

/// Starts the scene, and pauses it.
fn paused(retroarch: &RetroArch, dump: &Path, settings: &[(&str, &str)]) -> Run {
    let settings = [settings, &[("video_gpu_screenshot", "true")]].concat();
    let mut run = retroarch.start(Some(dump), &settings, &[]);
    run.until_logged("rendering on", 1);
    (0..3).for_each(|_| run.send(""));
    run.send("PAUSE_TOGGLE");
    assert!(run.is_paused());
    run
}

/// The frame of the scene that is on screen.
fn frame(retroarch: &RetroArch, run: &mut Run, rate: Rate) -> usize {
    run.send("SCREENSHOT");
    let (path, picture) = run.until("screenshot", |_| {
        let path = fs::read_dir(retroarch.path("screenshots")).unwrap().next()?.unwrap().path();
        Some((path.clone(), read_png(&path)?))
    });
    fs::remove_file(path).unwrap();
    LONG.find(rate, &picture).unwrap_or_else(|| panic!("not a frame at {rate:?}:\n{}", run.log()))
}

#[test]
fn a_game_looks_exactly_as_the_command_replays_it() {
    let Some(corpus) = tessera_tests::corpus::folder() else { return };
    let (retroarch, dump) = (RetroArch::install(), corpus.join("dumps/twisted-metal-black.gs.zst"));
    let [native, sampled] = [1, 8].map(|samples| {
        let out = retroarch.path(&format!("replay-{samples}"));
        let mut replay = tessera();
        replay.arg("replay").arg(&dump).args(["--ssaa", &samples.to_string(), "--out"]).arg(&out);
        assert!(replay.status().unwrap().success());
        let frames = fs::read_dir(&out).unwrap().count();
        let expected = read_png(&out.join(format!("{:04}.png", frames - 1))).unwrap();
        choose(&retroarch, Rate { samples, scale: 1 });
        let shown = read_png(&retroarch.screenshot(Some(&dump), &[], frames as u32)).unwrap();
        assert_eq!(shown.0, expected.0);
        assert!(shown == expected, "the pictures differ at {samples}x");
        shown
    });
    assert!(native != sampled);
}

#[test]
fn ten_fullscreen_toggles_lose_nothing_paused_or_not() {
    let (retroarch, dump) = install(NATIVE);
    let mut run = paused(&retroarch, &dump, &[]);
    let before = frame(&retroarch, &mut run, NATIVE);
    for toggle in 1..=10 {
        run.send("FULLSCREEN_TOGGLE");
        run.until_logged("rendering on", toggle + 1);
        if toggle == 6 {
            run.send("FRAMEADVANCE");
            assert_eq!(frame(&retroarch, &mut run, NATIVE), (before + 1) % LONG.frames);
            run.send("PAUSE_TOGGLE");
        }
    }
    run.send("PAUSE_TOGGLE");
    frame(&retroarch, &mut run, NATIVE);
    assert!(!run.quit().contains("[libretro WARN]"));
}

#[test]
fn two_thousand_frames_of_fast_forward_end_on_the_right_frame() {
    let (retroarch, dump) = install(NATIVE);
    let arguments = ["--max-frames=2000", "--max-frames-ss", "--max-frames-ss-path=last.png"];
    let mut run = retroarch.start(Some(&dump), &[("fastforward_frameskip", "true")], &arguments);
    run.send("FAST_FORWARD");
    run.wait();
    let last = read_png(&retroarch.path("last.png")).unwrap();
    assert_eq!(LONG.find(NATIVE, &last), Some(1999 % LONG.frames));
}

#[test]
fn a_state_loads_in_a_new_process_at_another_rate() {
    let (retroarch, dump) = install(NATIVE);
    retroarch.screenshot(Some(&dump), &[("savestate_auto_save", "true")], 20);
    let rate = Rate { samples: 8, scale: 1 };
    choose(&retroarch, rate);
    fs::rename(
        retroarch.path("states/scene.gs.state.auto"),
        retroarch.path("states/scene.gs.state"),
    )
    .unwrap();
    let mut run = paused(&retroarch, &dump, &[]);
    run.send("LOAD_STATE");
    run.until_logged("[State]: Loading state", 1);
    run.send("FRAMEADVANCE");
    assert_eq!(frame(&retroarch, &mut run, rate), 20);
    run.quit();
}

#[test]
fn rewind_goes_back_to_the_start_and_play_goes_on_from_there() {
    let (retroarch, dump) = install(NATIVE);
    let mut run = paused(&retroarch, &dump, &[("rewind_enable", "true")]);
    while frame(&retroarch, &mut run, NATIVE) < 8 {
        (0..4).for_each(|_| run.send("FRAMEADVANCE"));
    }
    run.send("PAUSE_TOGGLE");
    let mut seen = Vec::new();
    retroarch.hold_key("r", || {
        // The picture comes to a stand at the oldest state.
        while !matches!(seen[..], [.., a, b, c] if a == b && b == c && c <= 2) {
            assert!(seen.len() < 100, "no rewind to the start: {seen:?}");
            seen.push(frame(&retroarch, &mut run, NATIVE));
        }
    });
    run.until("frame after the rewind", |run| (frame(&retroarch, run, NATIVE) > 2).then_some(()));
    run.quit();
}

#[test]
fn an_option_changed_in_the_menu_applies_while_running() {
    let (retroarch, dump) = install(NATIVE);
    let mut run = paused(&retroarch, &dump, &[]);
    let before = frame(&retroarch, &mut run, NATIVE);
    // Core Options, its first category, and one step along the first option.
    let keys = "TOGGLE DOWN DOWN DOWN DOWN A DOWN A RIGHT TOGGLE";
    keys.split(' ').for_each(|key| run.send(&format!("MENU_{key}")));
    run.send("FRAMEADVANCE");
    let rate = Rate { samples: 2, scale: 1 };
    assert_eq!(frame(&retroarch, &mut run, rate), (before + 1) % LONG.frames);
    assert_eq!(run.quit().matches("rendering on").count(), 1, "the context must survive");
}
