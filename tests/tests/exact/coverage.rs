//! Points, lines and AA1, worked by hand.

use tessera_model::reg::*;

use crate::bench::*;

/// The pixels of the frame's corner that hold anything, in raster order.
fn drawn(bench: &mut Bench) -> Vec<(u32, u32)> {
    let mut pixels = Vec::new();
    for y in 0..16 {
        let row = bench.row(FRAME, 0..16, y);
        pixels.extend((0..16).filter(|&x| row[x as usize] != 0).map(|x| (x, y)));
    }
    pixels
}

fn line(from: [f32; 2], to: [f32; 2]) -> Vec<(u32, u32)> {
    drawn(Bench::new().draw(LINE, &[from, to]))
}

/// The alpha of a column's first rows.
fn alphas(bench: &mut Bench, x: u32) -> [u32; 6] {
    std::array::from_fn(|y| bench.pixel(FRAME, x, y as u32) >> 24)
}

#[test]
fn a_point_lands_on_the_nearest_pixel_with_halves_rounding_up() {
    let points = [[2.4375, 1.5], [4.5, 3.4375]];
    assert_eq!(drawn(Bench::new().draw(Prim::new(), &points)), [(2, 2), (5, 3)]);
}

#[test]
fn largo_winch_line_ends_depend_on_direction() {
    assert_eq!(line([2.0, 1.0], [5.0, 1.0]), [(2, 1), (3, 1), (4, 1)]);
    assert_eq!(line([5.0, 1.0], [2.0, 1.0]), [(3, 1), (4, 1), (5, 1)]);
    assert_eq!(line([1.0, 4.0], [1.0, 2.0]), [(1, 3), (1, 4)]);
}

#[test]
fn a_sloping_line_takes_the_nearest_minor_pixel_with_halves_rounding_up() {
    assert_eq!(line([0.0, 0.0], [4.0, 2.0]), [(0, 0), (1, 1), (2, 1), (3, 2)]);
    assert_eq!(line([2.0, 0.0], [0.0, 4.0]), [(2, 0), (2, 1), (1, 2), (1, 3)]);
}

#[test]
fn line_ends_follow_the_diamond_exit_rule() {
    let columns = |from: f32, to: f32, y: f32| -> Vec<u32> {
        line([from, y], [to, y]).into_iter().map(|(x, _)| x).collect()
    };
    // Within the diamond, on its lower and upper border, and beyond it.
    assert_eq!(columns(1.25, 3.25, 1.125), [1, 2]);
    assert_eq!(columns(1.25, 3.25, 1.25), [2, 3]);
    assert_eq!(columns(1.25, 3.25, 0.75), [1, 2]);
    assert_eq!(columns(1.375, 3.375, 0.75), [2, 3]);
    // An end that lies before its pixel's centre has not left it.
    assert_eq!(columns(0.625, 2.625, 1.25), [1, 2]);
    assert_eq!(columns(1.0, 1.25, 1.0), [0; 0]);
}

#[test]
fn a_line_takes_its_colour_at_each_pixel_and_holds_it_beyond_its_ends() {
    let mut bench = Bench::new();
    bench.write(PRIM, LINE.with_iip(true)).color(100).vertex([0.25, 0.0]);
    bench.color(180).vertex([4.25, 0.0]);
    assert_eq!(bench.row(FRAME, 0..5, 0), [100, 115, 135, 155, 0]);
}

#[test]
fn an_aa1_line_shares_its_coverage_between_two_pixels_and_writes_no_z() {
    let mut bench = Bench::new();
    bench.z = 9;
    bench.write(TEST_1, Z_ALWAYS).draw(LINE.with_aa1(true), &[[0.0, 2.25], [4.0, 2.25]]);
    assert_eq!(alphas(&mut bench, 1), [0, 0, 96, 32, 0, 0]);
    assert_eq!(bench.pixel(DEPTH, 1, 2), 0);
    // Through a sample, the neighbour is drawn with no coverage.
    bench.draw(LINE.with_aa1(true), &[[8.0, 2.0], [12.0, 2.0]]);
    assert_eq!([1, 2, 3].map(|y| bench.pixel(FRAME, 9, y)), [0, 0x7F00_0001, 1]);
}

#[test]
fn an_aa1_triangle_has_a_fringe_that_writes_no_z() {
    let mut bench = Bench::new();
    bench.z = 9;
    bench.write(TEST_1, Z_ALWAYS);
    // At x = 2 the edges lie at y = 1.25 and y = 3.75.
    bench.draw(TRIANGLE.with_aa1(true), &[[0.0, 1.25], [12.0, 1.25], [0.0, 4.25]]);
    assert_eq!(alphas(&mut bench, 2), [0, 96, 128, 128, 96, 0]);
    assert_eq!([1, 2, 3, 4].map(|y| bench.pixel(DEPTH, 2, y)), [0, 9, 9, 0]);
}

#[test]
fn an_aa1_edge_on_the_samples_fades_outside_if_it_is_a_top_one_and_on_itself_if_not() {
    let mut bench = Bench::new();
    bench.draw(TRIANGLE.with_aa1(true), &[[0.0, 2.0], [12.0, 2.0], [6.0, 12.0]]);
    assert_eq!([0, 1, 2].map(|y| bench.pixel(FRAME, 6, y)), [0, 1, 0x8000_0001]);
    bench.draw(TRIANGLE.with_aa1(true), &[[20.0, 12.0], [32.0, 12.0], [26.0, 2.0]]);
    assert_eq!([11, 12, 13].map(|y| bench.pixel(FRAME, 26, y)), [0x8000_0001, 0x7F00_0001, 0]);
}

#[test]
fn final_fantasy_x_aa1_blends_and_tests_by_coverage_without_abe() {
    let mut bench = Bench::new();
    let test = Test::new().with_ate(true).with_atst(atst::GREATER).with_aref(64);
    bench.write(ALPHA_1, Alpha::new().with_b(1).with_d(1)).write(TEST_1, test).color(200);
    bench.draw(LINE.with_aa1(true), &[[0.0, 2.25], [4.0, 2.25]]);
    assert_eq!([2, 3].map(|y| bench.pixel(FRAME, 1, y)), [96 << 24 | 150, 0]);
}

#[test]
fn with_abe_coverage_replaces_only_an_alpha_of_128() {
    let mut bench = Bench::new();
    for (x, alpha) in [(0.0, 128), (8.0, 127)] {
        let ends = [[x, 2.25], [x + 4.0, 2.25]];
        bench.color(alpha << 24).draw(LINE.with_aa1(true).with_abe(true), &ends);
    }
    assert_eq!(alphas(&mut bench, 1), [0, 0, 96, 32, 0, 0]);
    assert_eq!(alphas(&mut bench, 9), [0, 0, 127, 127, 0, 0]);
}
