//! The tour's controls.

use tessera_gl::*;

use crate::for_seeds;

fn calls(tour: &Tour) -> Vec<Command> {
    let mut commands = Vec::new();
    tour.draw(&mut commands);
    commands
}

#[test]
fn a_press_turns_one_page_and_pause_holds_the_picture() {
    let (mut tour, mut last, mut output) = (Tour::new(), Tour::new(), Discard::default());
    for _ in 0..3 {
        tour.draw_frame(Pad { previous: true, pause: true, ..Pad::default() }, &mut output)
            .unwrap();
    }
    last.set_page(Tour::PAGES.len() - 1);
    assert!(calls(&tour) == calls(&last));
    tour.draw_frame(Pad { left: true, ..Pad::default() }, &mut output).unwrap();
    assert!(calls(&tour) != calls(&last));
    assert_eq!(output.frames, 4);
}

#[test]
fn any_bytes_are_a_position() {
    for_seeds(3, |rng, _| {
        let (mut tour, mut output) = (Tour::new(), Discard::default());
        for _ in 0..16 {
            tour.set_position(std::array::from_fn(|_| rng.u8(..)));
            tour.draw_frame(Pad::default(), &mut output).unwrap();
        }
        assert_eq!(output.frames, 16);
    });
}
