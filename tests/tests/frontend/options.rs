//! Core options, geometry and pacing.

use std::collections::HashMap;
use std::fs;

use tessera_model::options::TABLE;
use tessera_tests::mock::{Capabilities, Frontend, state};
use tessera_tests::programs::repository;

use crate::scene::{NATIVE, Rate, SHORT};

#[test]
fn every_form_of_options_holds_the_whole_table() {
    let forms = [0, 1, 2].map(|options| {
        let _frontend = Frontend::new(Capabilities { options, ..Capabilities::default() });
        state().options.clone()
    });
    let newest = &forms[2];
    assert_eq!((&*newest[0].key, &*newest[0].default), ("tessera_ssaa", "4x"));
    assert_eq!(newest[0].values, ["1x", "2x", "4x", "8x", "16x"]);
    assert!(TABLE.iter().all(|row| newest.iter().any(|option| option.key == row.key)));
    assert!(newest.iter().all(|option| !option.help.is_empty()));
    let essentials = forms.clone().map(|form| {
        let essentials = form.into_iter().map(|mut option| {
            option.values.sort();
            (option.key, option.default, option.values)
        });
        essentials.collect::<Vec<_>>()
    });
    assert!(essentials[0] == essentials[2] && essentials[1] == essentials[2]);
}

#[test]
fn an_option_is_hidden_in_the_menu_as_soon_as_it_cannot_apply() {
    let mut frontend = Frontend::new(Capabilities::default());
    assert!(frontend.load(None));
    let sharpness_shows = || state().option("tessera_sharpness").unwrap().visible;
    assert!(!sharpness_shows());
    let upscalers = state().option("tessera_upscaler").unwrap().values.clone();
    frontend.set_option("tessera_upscaler", &upscalers[1]);
    assert!(sharpness_shows());
    frontend.set_option("tessera_upscaler", &upscalers[0]);
    assert!(!sharpness_shows());
}

fn geometry() -> (u32, u32, f32, f64) {
    let av = state().av.unwrap();
    (av.geometry.base_width, av.geometry.base_height, av.geometry.aspect_ratio, av.timing.fps)
}

#[test]
fn geometry_after_a_cold_start_equals_that_after_toggling_each_option_twice() {
    let mut frontend = SHORT.start(Capabilities::default(), NATIVE);
    let cold = geometry();
    assert_eq!((cold.0, cold.1, cold.2), (640, 224, 4.0 / 3.0));
    let options = state().options.clone();
    for option in options.iter().filter(|option| option.key != "tessera_ssaa") {
        let other = option.values.iter().find(|&value| *value != option.default).unwrap();
        for value in [other, &option.default] {
            frontend.set_option(&option.key, value);
            frontend.reset();
            frontend.run();
        }
        assert_eq!(geometry(), cold, "{}", option.key);
        assert_eq!(SHORT.find(NATIVE, &frontend.picture().unwrap()), Some(0), "{}", option.key);
    }
}

#[test]
fn size_and_rate_follow_the_video_mode_and_sound_follows_the_rate() {
    let rate = Rate { samples: 4, scale: 2 };
    let mut frontend = SHORT.start(Capabilities { options: 0, ..Capabilities::default() }, rate);
    let (mut seconds, mut samples) = (0.0, 0);
    for frame in 0..SHORT.frames {
        let sound = frontend.run().sound;
        let (width, height, _, fps) = geometry();
        let pal = SHORT.pal.contains(&frame);
        assert_eq!((width, height), (1280, if pal { 512 } else { 448 }));
        assert_eq!(fps.round(), if pal { 50.0 } else { 60.0 });
        assert!(sound.iter().all(|&frame| frame == [0; 2]));
        (seconds, samples) = (seconds + 1.0 / fps, samples + sound.len());
        assert!((seconds * 48000.0 - samples as f64).abs() <= 1.0);
    }
    assert_eq!(state().av_changes, 2);
}

#[test]
fn the_info_file_agrees_with_the_core() {
    let text = fs::read_to_string(repository().join("info/tessera_libretro.info")).unwrap();
    let info: HashMap<_, _> = text.lines().filter_map(|line| line.split_once(" = ")).collect();
    let stated = ["display_version", "supported_extensions"].map(|key| info[key].trim_matches('"'));
    assert_eq!(Frontend::new(Capabilities::default()).system_info(), stated);
}
