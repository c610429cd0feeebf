//! The core with modules, in the mock frontend and in RetroArch.

use std::fs;
use std::path::{Path, PathBuf};

use libretro_rs::sys::*;
use tessera_cli::image::Image;
use tessera_tests::mock::{Frontend, state};
use tessera_tests::programs::repository;
use tessera_tests::retroarch::RetroArch;

use crate::compile;

fn build(source: &str, system: &Path, file: &str, defines: &[String]) {
    fs::create_dir_all(system.join("tessera")).unwrap();
    let include = format!("-I{}", repository().join("gs/capi/include").display());
    let flags = ["-shared", "-fPIC", "-fvisibility=hidden", &include].map(String::from);
    compile(source, &system.join("tessera").join(file), [&flags, defines].concat());
}

fn build_cube(system: &Path) {
    build("examples/module.c", system, "cube.so", &[]);
}

fn build_probe(system: &Path, name: &str, extensions: &str, version: u32) {
    let defines = [
        format!("NAME=\"{name}\""),
        format!("EXTENSIONS=\"{extensions}\""),
        format!("VERSION={version}"),
    ];
    build(
        "tests/c/probe_module.cpp",
        system,
        &format!("{name}.so"),
        &defines.map(|d| format!("-D{d}")),
    );
}

fn content(path: PathBuf, bytes: &str) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Runs a frame with one RetroPad button held, or none, and returns the picture.
fn play(frontend: &mut Frontend, button: Option<u32>) -> Image {
    state().buttons = button.map_or(0, |id| 1 << id);
    frontend.run();
    let ([width, height], bytes) = frontend.picture().unwrap();
    let pixels = bytes.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
    Image { width, height, pixels }
}

/// The cube's lamps show that every FINISH interrupted, and that the readback saw the cube.
#[track_caller]
fn assert_lamps(picture: &Image) {
    assert_eq!((picture.width, picture.height), (640, 448));
    let at = |x: usize, y: usize| picture.pixels[640 * y + x];
    assert_eq!([at(32, 32), at(600, 32)], [[0, 255, 0], [0x10, 0x20, 0x40]]);
    // The lamp has the first sample of a pixel that may lie on the edge of a texel.
    let near_centre = (222..227).flat_map(|y| (318..323).map(move |x| (x, y)));
    assert!(near_centre.map(|(x, y)| at(x, y)).any(|pixel| pixel == at(80, 32)));
    assert_ne!(at(80, 32), at(600, 32));
}

#[track_caller]
fn assert_said(frontend: &mut Frontend, words: &str) {
    let messages = frontend.take_messages();
    assert!(messages.contains(words), "no {words:?} in {messages:?}");
}

fn loads_logged(name: &str) -> usize {
    let line = format!("{name} has loaded");
    state().log.iter().filter(|(_, text)| text.contains(&line)).count()
}

#[test]
fn the_example_answers_the_pad_with_picture_sound_and_rumble() {
    let mut frontend = Frontend::new(Default::default());
    build_cube(&frontend.path("system"));
    frontend.start(Some(&content(frontend.path("games/Cube.ELF"), "cube")));
    let rest = play(&mut frontend, None);
    assert_lamps(&rest);
    assert!(play(&mut frontend, None) == rest);
    let turned = play(&mut frontend, Some(RETRO_DEVICE_ID_JOYPAD_RIGHT));
    assert!(turned != rest);
    assert_lamps(&turned);

    state().buttons = 1 << RETRO_DEVICE_ID_JOYPAD_B;
    let sound: Vec<_> = (0..5).flat_map(|_| frontend.run().sound).collect();
    assert!(sound.len().abs_diff(4004) <= 1, "{} pairs in five NTSC fields", sound.len());
    assert_eq!([sound[0], sound[50], sound[4000]], [[3000; 2], [-3000; 2], [3000; 2]]);
    assert_eq!(state().rumble[0], [0xFFFF, 0]);

    // The texture is uploaded once, so local memory must outlive the context.
    frontend.toggle_fullscreen();
    assert!(play(&mut frontend, None) == turned);
    assert_eq!(state().rumble[0], [0, 0]);
    frontend.reset();
    assert!(play(&mut frontend, None) == rest);
}

#[test]
fn a_state_holds_the_module_and_the_gs_and_belongs_to_its_content() {
    let mut frontend = Frontend::new(Default::default());
    build_cube(&frontend.path("system"));
    let game = content(frontend.path("games/cube.elf"), "cube");
    frontend.start(Some(&game));
    let turned = play(&mut frontend, Some(RETRO_DEVICE_ID_JOYPAD_UP));
    let saved = frontend.save_state().unwrap();
    frontend.unload(true);

    frontend.start(Some(&game));
    // The reset that is owed to the GS must not fall on the loaded state.
    frontend.reset();
    assert!(frontend.load_state(&saved));
    assert!(play(&mut frontend, None) == turned);
    frontend.unload(true);

    frontend.start(Some(&content(game, "other")));
    assert!(!frontend.load_state(&saved));
    assert_said(&mut frontend, "other content");
}

#[test]
fn a_missing_or_unfit_module_is_explained_and_none_comes_from_beside_the_content() {
    let mut frontend = Frontend::new(Default::default());
    let (system, disc) = (frontend.path("system"), content(frontend.path("games/a.iso"), "disc"));
    build_probe(&frontend.path("games"), "beside", "iso", 1);
    assert!(!frontend.load(Some(&disc)));
    let missing = format!("needs an EE/IOP module (.so) in {}", system.join("tessera").display());
    assert_said(&mut frontend, &missing);

    build_cube(&system);
    build_probe(&system, "future", "iso", 2);
    content(system.join("tessera/junk.SO"), "junk");
    for cause in
        ["cube.so: it runs only elf", "future.so: it needs interface version 2", "junk.SO: "]
    {
        assert!(!frontend.load(Some(&disc)));
        assert_said(&mut frontend, cause);
    }

    build_probe(&system, "probe", "ISO|chd", 1);
    assert!(!frontend.load(Some(&content(frontend.path("games/b.chd"), "!"))));
    assert_said(&mut frontend, "probe: this is no disc");
    // This is what RetroArch reports when it has no system folder.
    assert!(!frontend.load(Some(&content(system.join("c.iso"), "disc"))));
    assert_said(&mut frontend, "never loaded from beside the content");
    assert!(frontend.load(Some(&disc)));
    assert_eq!([loads_logged("probe"), loads_logged("beside")], [1, 0]);
}

#[test]
fn a_module_gets_the_consoles_pad_and_its_failures_stop_it_until_a_reset() {
    let mut frontend = Frontend::new(Default::default());
    build_probe(&frontend.path("system"), "probe", "cue", 1);
    frontend.start(Some(&content(frontend.path("games/a.cue"), "disc")));
    assert_eq!(frontend.state_bytes(), 0);
    assert_eq!(state().av.unwrap().geometry.base_height, 448, "the window before any video mode");
    state().sticks = [[i16::MIN, 0], [0, i16::MAX]];
    assert_eq!(play(&mut frontend, Some(RETRO_DEVICE_ID_JOYPAD_X)).pixels[0], [0, 0x10, 0]);
    assert_eq!(state().rumble, [[0, 0], [0, 0xFFFF]]);
    state().sticks = Default::default();
    assert_eq!(play(&mut frontend, Some(RETRO_DEVICE_ID_JOYPAD_LEFT)).pixels[0], [0x80, 0, 128]);

    for (button, cause) in [
        (RETRO_DEVICE_ID_JOYPAD_START, "probe: the EE has hung"),
        (RETRO_DEVICE_ID_JOYPAD_SELECT, "sound that is NULL"),
    ] {
        play(&mut frontend, Some(button));
        assert_said(&mut frontend, cause);
        state().buttons = 0;
        assert_eq!(frontend.run().new_frames, 0);
        frontend.reset();
        assert_eq!(frontend.run().new_frames, 1);
    }
    assert_eq!(loads_logged("probe"), 3);
}

#[test]
fn an_option_chooses_among_modules_in_retroarch() {
    let retroarch = RetroArch::install();
    build_cube(&retroarch.path("system"));
    build_probe(&retroarch.path("system"), "probe", "elf", 1);
    retroarch.set_options(&[("tessera_module", "probe.so")]);
    let game = content(retroarch.path("games/a.elf"), "game");
    let log = retroarch.start(Some(&game), &[], &["--max-frames=2"]).wait();
    assert!(log.contains("running on the module probe"), "{log}");
}

#[test]
fn the_example_is_turned_by_a_key_in_retroarch_and_a_state_keeps_it_so() {
    let retroarch = RetroArch::install();
    build_cube(&retroarch.path("system"));
    let game = content(retroarch.path("games/cube.elf"), "cube");
    let picture = |settings| Image::load(&retroarch.screenshot(Some(&game), settings, 4)).unwrap();
    let rest = picture(&[]);
    assert_lamps(&rest);

    let mut run = retroarch.start(Some(&game), &[("savestate_auto_save", "true")], &[]);
    run.until_logged("the first FINISH has come", 1);
    retroarch.hold_key("Right", || run.send(""));
    run.quit();
    let turned = picture(&[("savestate_auto_load", "true")]);
    assert_lamps(&turned);
    assert!(turned != rest);
}
