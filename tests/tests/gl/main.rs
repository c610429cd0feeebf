//! The fixed-function front end on the GS, beside Mesa's OpenGL.

mod compare;
mod scenes;

use compare::{Screen, check, draw, psnr};
use tessera_gl::*;

fn page(index: usize) -> Vec<Command> {
    let (mut tour, mut commands) = (Tour::new(), Vec::new());
    tour.set_page(index);
    Tour::define_textures(&mut commands);
    tour.draw(&mut commands);
    commands
}

macro_rules! pages {
    ($($name:ident = $index:literal),*) => {
        const _: () = assert!([$($index),*].len() == Tour::PAGES.len());
        $(#[test]
        fn $name() {
            check(stringify!($name), &page($index));
        })*
    };
}

pages! {
    tour_scene = 0, tour_wireframe = 1, tour_gasket = 2, tour_flag = 3, tour_textures = 4,
    tour_lighting = 5, tour_accumulation = 6, tour_pixels = 7
}

#[test]
fn a_saved_position_continues_exactly_on_a_blank_gs() {
    let (mut tour, mut screen) = (Tour::new(), Screen::new("1x"));
    let turn = Pad { right: true, up: true, ..Pad::default() };
    tour.set_page(6);
    for pad in [turn, Pad { previous: true, ..turn }] {
        tour.draw_frame(pad, &mut screen).unwrap();
    }
    let mut loaded = Tour::new();
    loaded.set_position(tour.position());
    tour.draw_frame(turn, &mut screen).unwrap();
    let expected = screen.picture().pixels;
    screen.0.reset(true);
    loaded.draw_frame(turn, &mut screen).unwrap();
    assert!(screen.picture().pixels == expected);
    assert_eq!(loaded.position(), tour.position());
}

/// Five jittered passes and four samples both approach the same smooth picture.
#[test]
fn super_sampling_smooths_edges_as_accumulation_does() {
    let picture = |index, samples| {
        let mut picture = draw(&page(index), samples).0;
        // The captions differ.
        picture.pixels[(WIDTH * (HEIGHT - 32)) as usize..].fill([0; 3]);
        picture
    };
    let accumulated = picture(6, "1x");
    let [plain, sampled] = ["1x", "4x"].map(|samples| psnr(&picture(5, samples), &accumulated));
    assert!(sampled > plain + 3.0, "{plain:.1} dB, then {sampled:.1} dB");
}

#[test]
fn a_file_plays_as_its_calls_draw() {
    let commands = page(7);
    let mut bytes = Vec::new();
    file::save(&commands, &mut bytes).unwrap();
    let expected = draw(&commands, "1x").0.pixels;
    let mut player = Player::commands(std::io::Cursor::new(bytes)).unwrap();
    let mut screen = Screen::new("1x");
    assert!(player.play_frame(&mut screen).unwrap());
    assert!(screen.picture().pixels == expected);
    assert!(!player.play_frame(&mut screen).unwrap());
}
