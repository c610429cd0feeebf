//! Super-sampling, output scale and the upscaler, as seen in the picture.

use tessera_model::memory::{Buffer, Psm};
use tessera_model::privileged::{Dispfb, Privileged, Scan};
use tessera_model::reg::{self, Alpha, Prim, Topology};
use tessera_vulkan::Picture;

use crate::rig::*;

const SIZE: [u32; 2] = [160, 120];
const WHOLE: [[f32; 2]; 2] = [[0.0; 2], [160.0, 120.0]];

/// Every pattern of samples, with its output scale.
const RATES: [(&str, u32); 9] = [
    ("ssaa=1x", 1),
    ("ssaa=2x", 1),
    ("ssaa=4x", 1),
    ("ssaa=8x", 1),
    ("ssaa=16x", 1),
    ("ssaa=4x scale=2x", 2),
    ("ssaa=8x scale=2x", 2),
    ("ssaa=16x scale=2x", 2),
    ("scale=4x", 4),
];

/// Shows `SIZE` pixels of `FRONT`, a row to a line.
fn registers() -> Privileged {
    let mut registers = ntsc(Scan::Progressive, SIZE[0], SIZE[1]);
    registers.display1 = registers.display1.with_magv(0).with_dh(SIZE[1] - 1);
    registers
}

/// The picture of a scene at each of `RATES`, with its name and scale.
fn at_every_rate(scene: impl Fn(&mut Rig)) -> [(Picture, &'static str, u32); RATES.len()] {
    let mut rig = Rig::new("");
    RATES.map(|(changes, scale)| {
        rig.set(changes);
        rig.reset(true);
        scene(rig.target(FRONT));
        (rig.show(&registers()), changes, scale)
    })
}

#[track_caller]
fn assert_only_enlarged(scene: impl Fn(&mut Rig)) -> Picture {
    let [(native, ..), others @ ..] = at_every_rate(scene);
    for (picture, changes, scale) in others {
        println!("{changes}");
        assert_picture(&picture, SIZE.map(|n| n * scale), |x, y| {
            rgb(&native, x / scale, y / scale)
        });
    }
    native
}

/// The total of the red channel in native pixels, and its centre.
fn weight(picture: &Picture, scale: u32) -> (f64, [f64; 2]) {
    let scale = f64::from(scale);
    let (mut total, mut moment) = (0.0, [0.0; 2]);
    for (x, y) in points(picture.width, picture.height) {
        let value = f64::from(picture.pixel(x, y)[0]) / 255.0 / (scale * scale);
        total += value;
        moment[0] += value * (f64::from(x) + 0.5) / scale;
        moment[1] += value * (f64::from(y) + 0.5) / scale;
    }
    (total, moment.map(|m| m / total))
}

/// Thin wedges in a fan, on the GS's grid of sixteenths.
fn spokes() -> Vec<[f32; 2]> {
    let at = |angle: f32, radius: f32| {
        let (sin, cos) = angle.sin_cos();
        [80.0 + radius * cos, 60.0 + radius * sin].map(|n| (16.0 * n).round() / 16.0)
    };
    let angles = (0..37).map(|n| 0.03 + n as f32 * std::f32::consts::TAU / 37.0);
    angles.flat_map(|a| [at(a, 8.0), at(a - 0.012, 56.0), at(a + 0.012, 56.0)]).collect()
}

/// The area of a convex polygon within a square, by clipping it to each side in turn.
fn area_within(polygon: &[[f32; 2]], centre: [f32; 2], half: f32) -> f64 {
    let relative = |p: &[f32; 2]| [0, 1].map(|n| f64::from((p[n] - centre[n]) / half));
    let mut polygon: Vec<_> = polygon.iter().map(relative).collect();
    let sides =
        |p: &[[f64; 2]]| (0..p.len()).map(|n| (p[n], p[(n + 1) % p.len()])).collect::<Vec<_>>();
    for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
        let edges = sides(&polygon);
        polygon.clear();
        for (a, b) in edges {
            let [da, db] = [a, b].map(|p| 1.0 - sign * p[axis]);
            polygon.extend((da >= 0.0).then_some(a));
            let crossing = [0, 1].map(|n| a[n] + (b[n] - a[n]) * da / (da - db));
            polygon.extend(((da >= 0.0) != (db >= 0.0)).then_some(crossing));
        }
    }
    sides(&polygon).iter().map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>().abs() / 8.0
}

/// The RMS difference in levels from white triangles on black, anti-aliased analytically.
fn error(picture: &Picture, scale: u32, triangles: &[[f32; 2]]) -> f64 {
    let squares = points(picture.width, picture.height).map(|(x, y)| {
        let centre = [x, y].map(|n| (n as f32 + 0.5) / scale as f32 - 0.5);
        let cover = triangles.chunks(3).map(|t| area_within(t, centre, 0.5 / scale as f32));
        (255.0 * cover.sum::<f64>() - f64::from(picture.pixel(x, y)[0])).powi(2)
    });
    (squares.sum::<f64>() / f64::from(picture.width * picture.height)).sqrt()
}

#[test]
fn the_error_on_thin_sloping_geometry_falls_with_each_rate() {
    let spokes = spokes();
    let pictures = at_every_rate(|rig| _ = rig.triangles(WHITE, &spokes));
    let errors: Vec<_> =
        pictures[..5].iter().map(|(picture, ..)| error(picture, 1, &spokes)).collect();
    println!("RMS error from 1x to 16x: {errors:.2?}");
    assert!(errors.windows(2).all(|pair| pair[1] < 0.9 * pair[0]), "{errors:?}");
}

#[test]
fn strips_of_video_and_their_blits_look_as_they_do_natively() {
    let native = assert_only_enlarged(|rig| {
        // The strips land on samples that differ, and must replace them all.
        rig.triangles(WHITE, &spokes()).target(BACK).triangles(WHITE, &spokes());
        for x in (0..160).step_by(16) {
            rig.upload(if x < 80 { FRONT } else { BACK }, [x, 0], [16, 120], noise);
        }
        rig.target(FRONT);
        for (x, bilinear) in
            [(80.0, false), (96.0, true), (112.0, false), (128.0, true), (144.0, true)]
        {
            let texels = [[x + 0.5, 0.5], [x + 16.5, 120.5]];
            rig.texture(BACK, bilinear).blit(texels, [[x, 0.0], [x + 16.0, 120.0]], false);
        }
    });
    assert_picture(&native, SIZE, |x, y| if x < 80 { noise(x, y) } else { rgb(&native, x, y) });
}

#[test]
fn abutting_sprites_with_half_pixel_edges_leave_no_seams() {
    const MAGENTA: u32 = RED | BLUE;
    let native = assert_only_enlarged(|rig| {
        // An atlas whose 8x8 tile is surrounded by magenta too.
        let inside = |n| (8..16).contains(&n);
        let atlas = |x, y| if inside(x) && inside(y) { noise(x, y) & GREEN } else { MAGENTA };
        rig.upload(BACK, [0, 0], [24, 24], atlas);
        rig.clear(MAGENTA, SIZE).texture(BACK, false);
        for (x, y) in points(20, 15) {
            let [x, y] = [x, y].map(|n| 8.0 * n as f32 - 0.5);
            // Half a pixel short, as games draw them: natively that still covers every pixel.
            rig.blit([[8.0; 2], [15.5; 2]], [[x, y], [x + 7.5625, y + 7.5625]], false);
        }
    });
    assert!(points(SIZE[0], SIZE[1]).all(|(x, y)| rgb(&native, x, y) != MAGENTA));
}

#[test]
fn bloom_stays_centred_on_its_source() {
    let small = Buffer::new(320 * 32, 10, Psm::Ct32);
    let dot = [[70.0, 50.0], [82.0, 52.0], [75.0, 61.0]];
    let pictures = at_every_rate(|rig| {
        let quarter = |[x, y]: [f32; 2]| [[x, y], [x + 40.0, y + 30.0]];
        rig.triangles(0x60, &dot);
        rig.target(BACK).texture(FRONT, true).blit(WHOLE, quarter([0.0; 2]), false);
        // Add a quarter of each of four shifted copies, and then all of that to the scene.
        let add = |fix| Alpha::new().with_b(2).with_c(2).with_d(1).with_fix(fix);
        rig.target(small).texture(BACK, true).write(reg::ALPHA_1, add(32));
        for shift in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]] {
            rig.blit(quarter(shift), quarter([0.0; 2]), true);
        }
        rig.target(FRONT).clear(0, SIZE).texture(small, true).write(reg::ALPHA_1, add(128));
        rig.blit(quarter([0.0; 2]), WHOLE, true);
    });
    let (total, centre) = weight(&pictures[0].0, 1);
    assert!(total > 10.0);
    for (picture, changes, scale) in &pictures {
        let (_, [x, y]) = weight(picture, *scale);
        let moved = (x - centre[0]).hypot(y - centre[1]);
        assert!(moved < 0.5, "{changes}: the glow moved {moved:.2} pixels");
    }
}

#[test]
fn samples_survive_a_scaled_final_copy() {
    let spokes = spokes();
    let squashed: Vec<_> = spokes.iter().map(|&[x, y]| [0.8 * x, 2.0 * y]).collect();
    let pictures = at_every_rate(|rig| {
        rig.target(BACK).triangles(WHITE, &squashed).target(FRONT).texture(BACK, true);
        rig.blit([[0.5, 0.5], [128.5, 240.5]], WHOLE, false);
    });
    let [native, sampled] = [0, 4].map(|rate| error(&pictures[rate].0, 1, &spokes));
    assert!(sampled < 0.7 * native, "{sampled:.2} at 16x, {native:.2} at 1x");
}

#[test]
fn lines_points_and_aa1_keep_their_weight() {
    let lines =
        [[10.0, 10.0], [150.0, 33.0], [20.0, 110.0], [41.0, 40.0], [60.0, 70.0], [140.0, 70.0]];
    let aa1 = |topology| Prim::new().with_prim(topology).with_aa1(true);
    let scenes = [Topology::Line, Topology::Point].map(|topology| Prim::new().with_prim(topology));
    for prim in scenes.into_iter().chain([aa1(Topology::Line), aa1(Topology::Triangle)]) {
        let pictures = at_every_rate(|rig| {
            let over = Alpha::new().with_b(1).with_d(1);
            let vertices = if prim.prim() == Topology::Triangle { &spokes()[..] } else { &lines };
            rig.write(reg::ALPHA_1, over).draw(prim, 0x80 << 24 | WHITE, vertices);
        });
        let native = weight(&pictures[0].0, 1).0;
        for (picture, changes, scale) in &pictures {
            let ratio = weight(picture, *scale).0 / native;
            // Samples smooth a triangle's edges, so its fringe may be left out but not added twice.
            let least = if prim.prim() == Topology::Triangle { 0.3 } else { 0.95 };
            assert!((least..1.05).contains(&ratio), "{prim:?} {changes}: {ratio:.2}");
        }
    }
}

#[test]
fn dither_keeps_its_strength_unless_it_is_switched_off() {
    let buffer = Buffer::new(0, 10, Psm::Ct16);
    let registers = Privileged { dispfb1: Dispfb::of(buffer), ..registers() };
    let mut rig = Rig::new("");
    for (changes, scale) in RATES.into_iter().chain([("no_dither=on", 1)]) {
        rig.set(changes);
        // Odd columns get -4, even ones 3.
        rig.target(buffer).write(reg::DTHE, 1u64).write(reg::DIMX, 0x4343_4343_4343_4343u64);
        rig.triangles(0x82, &[[-9.0, -9.0], [500.0, -9.0], [-9.0, 400.0]]);
        let odd = if rig.options().no_dither() { 0x80 } else { 0x78 };
        let expected = |x, _| if x / scale % 2 == 1 { odd } else { 0x80 };
        assert_picture(&rig.show(&registers), SIZE.map(|n| n * scale), expected);
    }
}

/// The upscaler's picture of an anti-aliased triangle.
fn upscaled(rig: &mut Rig, triangle: &[[f32; 2]], changes: &str) -> Picture {
    let cover = |x, y| area_within(triangle, [x as f32, y as f32], 0.5);
    rig.upload(FRONT, [0, 0], SIZE, |x, y| (255.0 * cover(x, y)).round() as u32 * 0x01_0101);
    rig.set(changes);
    rig.show(&registers())
}

#[test]
fn the_upscaler_draws_sloping_edges_better_than_bilinear_filtering() {
    let triangle = [[10.0, 12.0], [150.0, 41.0], [83.0, 112.0]];
    let mut rig = Rig::new("");
    let native = upscaled(&mut rig, &triangle, "");
    for factor in [2, 3, 4] {
        let ours = upscaled(&mut rig, &triangle, &format!("upscaler={factor}x"));
        let filtered = points(ours.width, ours.height).flat_map(|(x, y)| {
            let [u, v] = [x, y].map(|n| ((n as f32 + 0.5) / factor as f32 - 0.5).max(0.0));
            let tap = |dx: u32, dy: u32| {
                f32::from(native.pixel((u as u32 + dx).min(159), (v as u32 + dy).min(119))[0])
            };
            let row = |dy| tap(0, dy) + (tap(1, dy) - tap(0, dy)) * u.fract();
            [(row(0) + (row(1) - row(0)) * v.fract()).round() as u8; 4]
        });
        let bilinear = Picture { pixels: filtered.collect(), ..ours };
        let [ours, bilinear] = [&ours, &bilinear].map(|picture| error(picture, factor, &triangle));
        println!("{factor}x: RMS error {ours:.2}, bilinear {bilinear:.2}");
        assert!(ours < 0.8 * bilinear);
    }
}

#[test]
fn sharpness_raises_local_contrast_and_leaves_flat_colour_alone() {
    let mut rig = Rig::new("");
    rig.upload(FRONT, [0, 0], SIZE, |x, _| if x < 80 { 0x50_6070 } else { 0x90_A0B0 });
    let overshoots = ["0", "25", "50", "75", "100"].map(|sharpness| {
        rig.set(&format!("upscaler=2x sharpness={sharpness}"));
        let picture = rig.show(&registers());
        assert_eq!([rgb(&picture, 0, 0), rgb(&picture, 319, 239)], [0x50_6070, 0x90_A0B0]);
        (0..320).map(|x| picture.pixel(x, 100)[0]).max().unwrap() - 0xB0
    });
    assert!(overshoots[0] == 0 && overshoots.is_sorted_by(|a, b| a < b), "{overshoots:?}");
}
