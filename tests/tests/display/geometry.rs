//! The picture's size, shape and place.

use tessera_model::crtc::{Geometry, MAX_SIZE};
use tessera_model::options::{Options, TABLE};
use tessera_model::privileged::{Dispfb, Privileged, Scan, VideoMode};
use tessera_vulkan::Picture;

use crate::rig::*;

#[test]
fn every_mode_has_its_size_aspect_and_rate() {
    use {Scan::*, VideoMode::*};
    let (tv, wide, ntsc) = (4.0 / 3.0, 16.0 / 9.0, 60.0 / 1.001);
    let mut rig = Rig::new("ssaa=1x");
    for (mode, scan, [width, rows], lines, aspect, rate) in [
        (Ntsc, Field, [640, 448], 448, tv, ntsc),
        (Ntsc, Field, [512, 448], 448, tv, ntsc),
        (Ntsc, Field, [640, 480], 480, tv, ntsc),
        (Ntsc, Frame, [640, 224], 448, tv, ntsc),
        (Ntsc, Progressive, [320, 240], 240, tv, ntsc),
        (Ntsc, Field, [640, 336], 336, wide, ntsc),
        (Pal, Field, [640, 512], 512, tv, 50.0),
        (Pal, Progressive, [320, 288], 288, tv, 50.0),
        (Dtv480p, Progressive, [720, 480], 480, tv, ntsc),
        (Dtv480p, Progressive, [640, 448], 448, tv, ntsc),
        (Dtv576p, Progressive, [720, 576], 576, tv, 50.0),
        (Dtv720p, Progressive, [1280, 720], 720, wide, 60.0),
        (Dtv1080i, Frame, [1920, 540], 1080, wide, 60.0),
        (Vesa, Progressive, [640, 480], 480, tv, ntsc),
        (Vesa, Progressive, [1024, 768], 768, tv, ntsc),
    ] {
        let registers = Privileged::standard(mode, scan, FRONT, width, rows);
        let geometry = rig.vsync(&registers).unwrap().geometry;
        let right = [geometry.width, geometry.height] == [width, lines]
            && (geometry.aspect - aspect).abs() < 1e-4
            && (geometry.frame_rate - rate).abs() < 1e-4;
        assert!(right, "{mode:?} {scan:?} {width}x{rows}: {geometry:?}");
    }
}

#[test]
fn the_aspect_option_decides_the_aspect() {
    for (value, aspect) in [("4:3", 4.0 / 3.0), ("16:9", 16.0 / 9.0), ("square", 512.0 / 448.0)] {
        let options = options(&format!("aspect={value} scale=2x"));
        assert_eq!(Geometry::new(&ntsc(Scan::Field, 512, 448), &options).aspect, aspect);
    }
}

#[test]
fn a_240_line_mode_is_output_as_240_lines_between_interlaced_ones() {
    let mut rig = Rig::new("");
    rig.upload(FRONT, [0, 0], [320, 448], noise);
    for (scan, lines) in [(Scan::Progressive, 240), (Scan::Field, 448)].repeat(2) {
        assert_picture(&rig.show(&ntsc(scan, 320, lines)), [320, lines], noise);
    }
}

#[test]
fn toggling_each_option_twice_gives_the_geometry_of_a_cold_start() {
    let (mut rig, registers) = (Rig::new(""), ntsc(Scan::Frame, 160, 224));
    let cold = rig.vsync(&registers).unwrap().geometry;
    assert_eq!(cold, Geometry::new(&registers, &Options::default()));
    for option in TABLE {
        let other = option.values.iter().find(|value| value.name != option.default).unwrap();
        let changed = options(&format!("{}={}", option.key, other.name));
        for (options, expected) in
            [(changed, Geometry::new(&registers, &changed)), (Options::default(), cold)]
        {
            rig.set_options(&options).unwrap();
            assert_eq!(rig.vsync(&registers).unwrap().geometry, expected, "{}", option.key);
        }
    }
}

#[test]
fn any_registers_and_options_give_a_picture_that_a_gpu_can_hold() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let sparse = rng.bool();
        let word = |_| rng.u64(..) & if sparse { rng.u64(..) & rng.u64(..) } else { !0 };
        let registers: Privileged = bytemuck::cast([0; 19].map(word));
        let mut options = Options::default();
        for option in TABLE {
            options.set(option.key, rng.choice(option.values).unwrap().name).unwrap();
        }
        let Geometry { width, height, aspect, .. } = Geometry::new(&registers, &options);
        let fits = (1..=MAX_SIZE[0]).contains(&width) && (1..=MAX_SIZE[1]).contains(&height);
        assert!(fits && aspect.is_normal(), "{registers:?} {options:?}");
    }
}

/// The first and last pixels that are not black, along the middle row and the middle column.
fn edges(picture: &Picture) -> [(u32, u32); 4] {
    let (x, y) = (picture.width / 2, picture.height / 2);
    let row = (0..picture.width).map(|x| (x, y)).filter(|&(x, y)| rgb(picture, x, y) != 0);
    let column = (0..picture.height).map(|y| (x, y)).filter(|&(x, y)| rgb(picture, x, y) != 0);
    [row.clone().next(), row.max(), column.clone().next(), column.max()].map(Option::unwrap)
}

#[test]
fn screen_offsets_move_the_picture_and_nothing_else_does() {
    let mut rig = Rig::new("");
    rig.upload(FRONT, [0, 0], [640, 448], |_, _| WHITE);
    let still = ntsc(Scan::Field, 640, 448);
    let display1 = still.display1.with_dx(still.display1.dx() + 20).with_dy(47);
    for (changes, expected) in [
        ("", (0, 0)),
        ("overscan=on", (0, 0)),
        ("screen_offsets=on", (5, -3)),
        ("screen_offsets=on overscan=on", (5, -3)),
    ] {
        rig.set(changes);
        let [a, b] = [still, Privileged { display1, ..still }].map(|r| edges(&rig.show(&r)));
        assert_eq!((b[0].0 as i32 - a[0].0 as i32, b[2].1 as i32 - a[2].1 as i32), expected);
    }
}

#[test]
fn a_border_keeps_its_four_edges_under_every_mix_of_display_options() {
    const WIDTH: u32 = 160;
    // Left, right, top and bottom, each known by which of its channels are lit.
    const COLORS: [u32; 4] = [RED, GREEN, BLUE, RED | GREEN];
    let lit = |color: u32| {
        (0..3).map(|c| u32::from(color >> (8 * c) & 255 > 48) * (255 << (8 * c))).sum()
    };
    let mut rig = Rig::new("");
    for (scan, rows) in [(Scan::Progressive, 240), (Scan::Field, 448), (Scan::Frame, 224)] {
        // The thinnest border that is in every field.
        let thick = if scan == Scan::Field { 2 } else { 1 };
        rig.upload(FRONT, [0, 0], [WIDTH, rows + 1], |x, y| {
            let on = [x == 0, x == WIDTH - 1, y < thick, y >= rows - thick];
            on.iter().position(|&on| on).map_or(0x10_1010, |edge| COLORS[edge])
        });
        // A flicker filter, placed where Sony's library puts it.
        let mut registers = ntsc(scan, WIDTH, rows);
        registers.display1.set_dx(636);
        registers.pmode = registers.pmode.with_en2(true).with_alp(160);
        (registers.dispfb2, registers.display2) =
            (Dispfb::of(FRONT).with_dby(1), registers.display1);
        let lines = if scan == Scan::Frame { 2 * rows } else { rows };
        let modes = ["auto", "off", "weave", "bob", "blend", "adaptive"];
        let modes = &modes[..if scan == Scan::Progressive { 1 } else { modes.len() }];
        let sizes = [(1, "off", 1), (1, "2x", 2), (2, "off", 2), (2, "2x", 4), (4, "off", 4)];
        for (scale, upscaler, factor) in sizes {
            for (mode, bits) in modes.iter().flat_map(|mode| (0..8).map(move |bits| (mode, bits))) {
                let [blur, overscan, offsets] = [0, 1, 2].map(|n| ["off", "on"][bits >> n & 1]);
                let changes = format!(
                    "scale={scale}x upscaler={upscaler} deinterlace={mode} anti_blur={blur} \
                     overscan={overscan} screen_offsets={offsets}"
                );
                rig.set(&changes);
                let picture = rig.show(&registers);
                let [left, right, top, bottom] = edges(&picture);
                let size = [right.0 - left.0 + 1, bottom.1 - top.1 + 1];
                let context = format!("{scan:?} {changes}");
                if bits < 2 {
                    assert_eq!([picture.width, picture.height], size, "{context}");
                }
                // Filters may spread the picture into its border by a line, and no further.
                let spread = [size[0] - WIDTH * factor, size[1] - lines * factor];
                assert!(spread.iter().all(|&n| n <= 2 * factor), "{context}: {size:?}");
                let inward = [(1, 0), (-1, 0), (0, 1), (0, -1)];
                for (edge, (x, y)) in [left, right, top, bottom].into_iter().enumerate() {
                    let at = |n: i32| {
                        let (dx, dy) = inward[edge];
                        lit(rgb(&picture, (x as i32 + n * dx) as u32, (y as i32 + n * dy) as u32))
                    };
                    let found = (0..2 * factor as i32).any(|n| COLORS[edge] == at(n));
                    assert!(found, "{context}: edge {edge} is lost");
                }
            }
        }
    }
}
