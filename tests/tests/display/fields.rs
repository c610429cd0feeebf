//! Interlaced pictures and the deinterlacers.

use tessera_model::privileged::{Dispfb, Privileged, Scan};
use tessera_model::reg::{self, Xyoffset};
use tessera_vulkan::Picture;

use crate::rig::*;

const WIDTH: u32 = 160;

/// Shows fields of one colour each, starting with the top one, and returns the last picture.
fn show_fields(rig: &mut Rig, scan: Scan, colors: &[u32]) -> Picture {
    let rows = if scan == Scan::Frame { 224 } else { 448 };
    for &color in colors {
        rig.upload(FRONT, [0, 0], [WIDTH, rows], |_, _| color);
        rig.step(&ntsc(scan, WIDTH, rows));
    }
    rig.read_frame().unwrap()
}

#[test]
fn red_and_blue_fields_give_each_mode_its_own_picture() {
    let mut rig = Rig::new("");
    for scan in [Scan::Field, Scan::Frame] {
        for (mode, lines) in [
            ("off", [BLUE, BLUE]),
            ("weave", [RED, BLUE]),
            ("bob", [BLUE, BLUE]),
            ("blend", [0x80_0080, 0x80_0080]),
            // Neither field ever changes, so this is a still picture of stripes.
            ("adaptive", [RED, BLUE]),
            ("auto", [if scan == Scan::Frame { RED } else { BLUE }, BLUE]),
        ] {
            rig.set(&format!("deinterlace={mode}"));
            let picture = show_fields(&mut rig, scan, &[RED, BLUE].repeat(3));
            assert_picture(&picture, [WIDTH, 448], |_, y| lines[y as usize % 2]);
        }
    }
}

#[test]
fn what_moves_is_not_woven() {
    for (mode, scan) in
        [("adaptive", Scan::Field), ("adaptive", Scan::Frame), ("auto", Scan::Frame)]
    {
        let mut rig = Rig::new(&format!("deinterlace={mode}"));
        // A cut, and then a flash that lasts one field.
        for colors in [&[RED, RED, RED, RED, GREEN][..], &[GREEN, GREEN, GREEN, BLUE, GREEN]] {
            assert_picture(&show_fields(&mut rig, scan, colors), [WIDTH, 448], |_, _| GREEN);
        }
    }
}

#[test]
fn bob_shows_only_the_lines_of_the_field() {
    let mut rig = Rig::new("deinterlace=bob");
    rig.upload(FRONT, [0, 0], [WIDTH, 448], |_, y| [RED, BLUE][y as usize % 2]);
    for color in [RED, BLUE] {
        assert_picture(&rig.show(&ntsc(Scan::Field, WIDTH, 448)), [WIDTH, 448], |_, _| color);
    }
}

#[test]
fn a_host_that_never_flips_the_field_sees_no_stale_lines() {
    let mut rig = Rig::new("deinterlace=weave");
    show_fields(&mut rig, Scan::Frame, &[RED, RED]);
    rig.upload(FRONT, [0, 0], [WIDTH, 224], |_, _| GREEN);
    rig.vsync(&ntsc(Scan::Frame, WIDTH, 224).with_field(false)).unwrap();
    assert_picture(&rig.read_frame().unwrap(), [WIDTH, 448], |_, _| GREEN);
}

#[test]
fn alpine_racer_3_draws_one_field_at_a_time_with_scanmsk() {
    let mut rig = Rig::new("");
    let registers = ntsc(Scan::Field, WIDTH, 448);
    let draw_field = |rig: &mut Rig, color: u32| {
        let mask = if rig.at_bottom_field() { 2u64 } else { 3 };
        rig.target(FRONT).write(reg::SCANMSK, mask).clear(color, [WIDTH, 448]);
        rig.write(reg::SCANMSK, 0u64);
    };
    for color in [RED, GREEN, BLUE] {
        draw_field(&mut rig, color);
        assert_picture(&rig.show(&registers), [WIDTH, 448], |_, _| color);
    }
    // A game that merges the rows itself is left alone.
    let pmode = registers.pmode.with_en2(true).with_alp(128);
    let (dispfb2, display2) = (Dispfb::of(FRONT).with_dby(1), registers.display1);
    draw_field(&mut rig, RED);
    let picture = rig.show(&Privileged { pmode, dispfb2, display2, ..registers });
    assert_picture(&picture, [WIDTH, 448], |_, y| [BLUE, RED][y as usize % 2]);
}

/// Draws a shallow wedge as a game that renders fields does, half a row higher in the bottom one.
fn draw_wedge(rig: &mut Rig, squash: f32, half_row: bool) {
    let offset = Xyoffset::new().with_ofx(1024).with_ofy(1024 + 8 * u16::from(half_row));
    let wedge = [[0.0, 100.0], [160.0, 108.0], [0.0, 131.0]].map(|[x, y]| [x, y * squash]);
    rig.target(FRONT)
        .clear(0, [WIDTH, 140])
        .write(reg::XYOFFSET_1, offset)
        .triangles(WHITE, &wedge);
}

fn mean_error(a: &Picture, b: &Picture) -> f64 {
    let sum: u32 = a.pixels.iter().zip(&b.pixels).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
    f64::from(sum) / f64::from(3 * a.width)
}

#[test]
fn half_height_fields_become_a_stable_full_height_picture() {
    let mut rig = Rig::new("ssaa=16x");
    draw_wedge(&mut rig, 1.0, false);
    let full_height = rig.show(&ntsc(Scan::Field, WIDTH, 448));
    let fields = ["ssaa=1x", "ssaa=16x", "scale=2x", "scale=4x"].map(|changes| {
        let mut rig = Rig::new(changes);
        [0; 6].map(|_| {
            let half_row = rig.at_bottom_field();
            draw_wedge(&mut rig, 0.5, half_row);
            rig.show(&ntsc(Scan::Frame, WIDTH, 224))
        })
    });
    for pictures in &fields {
        assert!(pictures[4] == pictures[5], "a still scene shimmers");
    }
    // The first fields have no still past to weave, like anything that moves. Errors are summed
    // down a column, so an edge that is a line out of place costs 255.
    for field in [0, 1] {
        let [native, sampled] = [0, 1].map(|n| mean_error(&fields[n][field], &full_height));
        assert!(sampled < 48.0 && sampled < native / 3.0, "field {field}: {sampled} and {native}");
    }
}

#[test]
fn fields_drawn_half_a_row_apart_are_put_in_order_whatever_csr_says() {
    let [right, swapped] = [false, true].map(|swapped| {
        let mut rig = Rig::new("ssaa=1x");
        for bottom in [false, true].repeat(3) {
            draw_wedge(&mut rig, 0.5, bottom);
            rig.vsync(&ntsc(Scan::Frame, WIDTH, 224).with_field(bottom == swapped)).unwrap();
        }
        rig.read_frame().unwrap()
    });
    let mut rig = Rig::new("ssaa=1x");
    draw_wedge(&mut rig, 1.0, false);
    let full_height = rig.show(&ntsc(Scan::Field, WIDTH, 448));
    assert!(right == full_height && swapped == full_height);
}
