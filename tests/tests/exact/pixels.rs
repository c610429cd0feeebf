//! Registers, the pixel pipeline, and frame and Z buffers that share memory.

use tessera_model::Event;
use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::*;

use crate::bench::*;

fn zbuf(zbp: u32, psm: Psm) -> Zbuf {
    Zbuf::new().with_zbp(zbp).with_psm(psm.into_bits() & 15)
}

#[test]
fn signal_finish_and_label_reach_the_host_in_order() {
    let mut bench = Bench::new();
    bench.write(LABEL, 7u64).cover([4.0; 2]).write(FINISH, 0u64).write(SIGNAL, 0xFF_0000_0012u64);
    let events: Vec<_> = bench.gs().take_events().collect();
    assert_eq!(events, [Event::Label(7), Event::Finish(0), Event::Signal(0xFF_0000_0012)]);
    assert_eq!(bench.gs().take_events().count(), 0);
    assert_eq!(bench.pixel(FRAME, 3, 3), 1);
}

#[test]
fn ridge_racer_v_register_0x11_is_rgbaq() {
    assert_eq!(Bench::new().write(0x11, 0x1234u64).cover([1.0; 2]).pixel(FRAME, 0, 0), 0x1234);
}

#[test]
fn dragon_quest_viii_prim_keeps_the_attributes_of_prmode() {
    let mut bench = Bench::new();
    bench.write(FOGCOL, 77u64).write(PRMODECONT, 0u64).write(PRMODE, Prim::new().with_fge(true));
    assert_eq!(bench.cover([1.0; 2]).pixel(FRAME, 0, 0), 77);
    assert_eq!(bench.write(PRMODECONT, 1u64).cover([1.0; 2]).pixel(FRAME, 0, 0), 1);
}

#[test]
fn steambot_chronicles_the_fog_colour_weighs_256_less_f() {
    let mut bench = Bench::new();
    bench.write(FOGCOL, 0xFF00u64).color(0x40FF_00FF);
    let fogged = [255, 128, 0].map(|f| {
        bench.write(FOG, Fog::new().with_f(f));
        bench.draw(SPRITE.with_fge(true), &[[0.0; 2], [1.0; 2]]).pixel(FRAME, 0, 0)
    });
    assert_eq!(fogged, [0x40FE_00FE, 0x407F_7F7F, 0x4000_FF00]);
}

#[test]
fn powerdrome_a_z_format_frame_gives_z_the_colour_swizzle() {
    let mut bench = Bench::new();
    bench.z = 5;
    bench.write(FRAME_1, frame(viewed_as(FRAME, Psm::Z32))).write(ZBUF_1, zbuf(0, Psm::Z32));
    // Half a page of each clears the whole of it.
    bench.write(TEST_1, Z_ALWAYS).color(5).cover([32.0; 2]);
    assert!((0..32).all(|y| bench.row(FRAME, 0..64, y) == [5; 64]));
}

#[test]
fn call_of_duty_3_overlapping_frame_and_z_are_written_in_raster_order() {
    let mut bench = Bench::new();
    bench.z = 5;
    bench.write(ZBUF_1, zbuf(0, Psm::Z32)).write(TEST_1, Z_ALWAYS).color(9).cover([64.0, 32.0]);
    // The lower half comes later, and its Z lies in the upper half.
    assert_eq!(
        [0, 15, 16, 31].map(|y| bench.row(FRAME, 0..64, y)),
        [[5; 64], [5; 64], [9; 64], [9; 64]]
    );
}

#[test]
fn z24_and_a_frame_that_writes_only_alpha_share_their_words() {
    let mut bench = Bench::new();
    bench.z = 0x12_3456;
    bench.write(FRAME_1, frame(FRAME).with_fbmsk(0xFF_FFFF)).write(ZBUF_1, zbuf(0, Psm::Z24));
    bench.write(TEST_1, Z_ALWAYS).color(0xAB00_00FF).cover([64.0, 32.0]);
    assert!((0..32).all(|y| bench.row(FRAME, 0..64, y) == [0xAB12_3456; 64]));
}

#[test]
fn hot_wheels_an_illegal_pair_addresses_each_buffer_by_its_own_format() {
    let mut bench = Bench::new();
    bench.z = 0x1234;
    bench.write(ZBUF_1, zbuf(32, Psm::Z16)).write(TEST_1, Z_ALWAYS).cover([20.0, 50.0]);
    assert_eq!(bench.row(FRAME, 19..21, 49), [1, 0]);
    assert_eq!(bench.row(viewed_as(DEPTH, Psm::Z16), 19..21, 49), [0x1234, 0]);
}

#[test]
fn star_ocean_3_an_unused_z_format_may_be_invalid() {
    let mut bench = Bench::new();
    bench.write(ZBUF_1, Zbuf::new().with_psm(7).with_zmsk(true)).write(TEST_1, Z_ALWAYS);
    assert_eq!(bench.cover([1.0; 2]).pixel(FRAME, 0, 0), 1);
}

#[test]
fn barnyard_date_fails_every_pixel_of_a_24_bit_frame() {
    let mut bench = Bench::new();
    bench.z = 5;
    bench.write(FRAME_1, frame(viewed_as(FRAME, Psm::Ct24)));
    for datm in [false, true] {
        bench.write(TEST_1, Z_ALWAYS.with_date(true).with_datm(datm)).cover([1.0; 2]);
    }
    assert_eq!([FRAME, DEPTH].map(|buffer| bench.pixel(buffer, 0, 0)), [0, 0]);
    bench.write(TEST_1, Z_ALWAYS).cover([1.0; 2]);
    assert_eq!([FRAME, DEPTH].map(|buffer| bench.pixel(buffer, 0, 0)), [1, 5]);
}

#[test]
fn itadaki_street_z_saturates_before_it_is_tested_and_written() {
    for (psm, most) in [(Psm::Z24, 0xFF_FFFF), (Psm::Z16, 0xFFFF)] {
        let mut bench = Bench::new();
        bench.write(ZBUF_1, zbuf(32, psm)).write(TEST_1, Z_ALWAYS.with_ztst(ztst::GREATER));
        for color in [1, 2] {
            bench.z = most + color;
            bench.color(color).cover([1.0; 2]);
        }
        assert_eq!([FRAME, viewed_as(DEPTH, psm)].map(|at| bench.pixel(at, 0, 0)), [1, most]);
    }
}

#[test]
fn berserk_a_t8h_frame_takes_only_alpha() {
    let mut bench = Bench::new();
    bench.color(0x1122_3344).cover([1.0; 2]).write(FRAME_1, frame(viewed_as(FRAME, Psm::T8H)));
    assert_eq!(bench.color(0xAABB_CCDD).cover([1.0; 2]).pixel(FRAME, 0, 0), 0xAA22_3344);
}

#[test]
fn a_frame_of_width_0_draws_every_row_of_pages_to_the_first() {
    let mut bench = Bench::new();
    bench.write(FRAME_1, frame(Buffer { bw: 0, ..FRAME }));
    bench.write(ALPHA_1, Alpha::new().with_b(2).with_c(2).with_fix(128).with_d(1));
    bench.draw(SPRITE.with_abe(true), &[[0.0; 2], [1.0, 70.0]]);
    assert_eq!([5, 6, 32].map(|y| bench.pixel(FRAME, 0, y)), [3, 2, 0]);
}
