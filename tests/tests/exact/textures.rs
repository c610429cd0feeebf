//! Texture coordinates, sizes, wrapping and mipmaps.

use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::*;

use crate::bench::*;

const MAPPED: Prim = SPRITE.with_tme(true).with_fst(true);

fn ramp() -> Bench {
    let mut bench = Bench::new();
    bench.upload_ramp(TEXTURE);
    bench
}

/// The texel that a sprite with one S, T and Q shows.
fn projected(bench: &mut Bench, stq: [f32; 3]) -> u32 {
    let [s, t, q] = stq.map(f32::to_bits);
    bench.write(ST, St::new().with_s(s).with_t(t)).write(RGBAQ, Rgbaq::new().with_q(q));
    bench.draw(SPRITE.with_tme(true), &[[0.0; 2], [1.0; 2]]).pixel(FRAME, 0, 0)
}

fn region(mode: u32, min: u32, max: u32) -> Clamp {
    Clamp::new().with_wms(mode).with_minu(min).with_maxu(max)
}

#[test]
fn shadow_of_the_colossus_coordinates_on_texel_boundaries_are_exact() {
    let mut bench = ramp();
    bench.write(PRIM, MAPPED).mapped(&[([0.0; 2], [0.0; 2]), ([100.0, 1.0], [100.0, 0.0])]);
    assert_eq!(bench.row(FRAME, 0..100, 0), Vec::from_iter(0..100));
    bench.mapped(&[([0.0; 2], [100.0, 0.0]), ([100.0, 1.0], [0.0; 2])]);
    assert_eq!(bench.row(FRAME, 0..100, 0), Vec::from_iter((1..=100).rev()));
    // A sixteenth short of the boundary is still the texel before.
    bench.mapped(&[([0.0; 2], [0.9375, 0.0]), ([100.0, 1.0], [100.9375, 0.0])]);
    assert_eq!(bench.row(FRAME, 0..100, 0), Vec::from_iter(0..100));
}

#[test]
fn armored_core_increasing_coordinates_fall_short_after_the_first_pixel() {
    let mut bench = ramp();
    bench.write(PRIM, MAPPED).mapped(&[([0.0; 2], [4.0, 0.0]), ([9.0, 1.0], [7.0, 0.0])]);
    assert_eq!(bench.row(FRAME, 0..9, 0), [4, 4, 4, 4, 5, 5, 5, 6, 6]);
    bench.mapped(&[([0.0; 2], [7.0, 0.0]), ([9.0, 1.0], [4.0, 0.0])]);
    assert_eq!(bench.row(FRAME, 0..9, 0), [7, 6, 6, 6, 5, 5, 5, 4, 4]);
}

#[test]
fn jak_3_gradients_hold_across_a_huge_triangle() {
    let mut bench = ramp();
    // U is (x + 1000) / 3 + 1/16, so no pixel is nearer a boundary than a sixteenth.
    let vertex = |x: f32, y: f32| ([x, y], [(x + 1000.0) / 3.0 + 0.0625, 0.0]);
    let vertices = [vertex(-1000.0, -900.0), vertex(2000.0, 0.0), vertex(-1000.0, 2000.0)];
    bench.write(PRIM, TRIANGLE.with_tme(true).with_fst(true)).mapped(&vertices);
    let expected = Vec::from_iter((1000..1128).map(|x| x / 3 % 128));
    assert_eq!(bench.row(FRAME, 0..128, 100), expected);
}

#[test]
fn manhunt_s_is_floored_under_its_largest_exponent() {
    let mut bench = ramp();
    // An S of 2^9 at the far corner makes the unit 2^-5, which is four texels.
    let first_texels = [1.0f32, 512.0].map(|far| {
        bench.write(PRIM, SPRITE.with_tme(true));
        for (s, position) in [(7.9 / 128.0, [0.0; 2]), (far, [1.0; 2])] {
            bench.write(ST, St::new().with_s(s.to_bits())).vertex(position);
        }
        bench.pixel(FRAME, 0, 0)
    });
    assert_eq!(first_texels, [7, 4]);
}

#[test]
fn vexx_a_q_of_zero_saturates() {
    let mut bench = ramp();
    bench.write(CLAMP_1, region(wrap::REGION_CLAMP, 3, 90));
    assert_eq!([1.0, 0.0, -1.0].map(|s| projected(&mut bench, [s, 0.0, 0.0])), [90, 3, 3]);
}

#[test]
fn suikoden_iv_nan_is_an_ordinary_large_number() {
    let stq = [0x7F40_0000, 0, 0x7FC0_0000].map(f32::from_bits);
    assert_eq!(projected(&mut ramp(), stq), 64);
}

#[test]
fn j_league_values_near_the_largest_float_do_not_overflow() {
    assert_eq!(projected(&mut ramp(), [3.0, 1.0, 4.0].map(|n| n * 2f32.powi(125))), 0x2060);
}

#[test]
fn outrun_a_negative_q_moves_its_sign_to_s_and_t() {
    assert_eq!(projected(&mut ramp(), [-0.5, -0.25, -2.0]), 0x1020);
}

#[test]
fn yakuza_a_texture_can_be_one_texel() {
    let mut bench = Bench::new();
    bench.upload(TEXTURE, [8, 8], |x, y| 5 + x + y);
    assert_eq!(bench.write(TEX0_1, decal(TEXTURE).with_tw(0).with_th(0)).texel(3, 2), 5);
}

#[test]
fn simple_2000_a_size_above_1024_scales_stq_but_does_not_repeat() {
    let mut bench = ramp();
    bench.write(TEX0_1, decal(TEXTURE).with_tw(12));
    assert_eq!(projected(&mut bench, [1.0 / 128.0, 0.25, 1.0]), 0x2000);
    bench.write(CLAMP_1, region(wrap::REGION_CLAMP, 0, 127));
    assert_eq!(projected(&mut bench, [1.0 / 128.0, 0.25, 1.0]), 0x2020);
}

#[test]
fn lupin_the_third_regions_reach_beyond_the_texture() {
    let mut bench = ramp();
    bench.write(TEX0_1, decal(TEXTURE).with_tw(3));
    assert_eq!(bench.write(CLAMP_1, region(wrap::REGION_CLAMP, 0, 40)).texel(21, 0), 21);
    assert_eq!(bench.write(CLAMP_1, region(wrap::REGION_REPEAT, 3, 64)).texel(21, 0), 65);
}

#[test]
fn skygunner_region_repeat_is_masked_by_the_size_too() {
    let mut bench = ramp();
    bench.write(TEX0_1, decal(TEXTURE).with_tw(3));
    assert_eq!(bench.write(CLAMP_1, region(wrap::REGION_REPEAT, 0x3FF, 0)).texel(21, 0), 5);
}

#[test]
fn galaxy_angel_an_odd_width_survives_an_indexed_format() {
    let (mut bench, wide) = (Bench::new(), Buffer { bw: 7, ..TEXTURE });
    bench.upload_ramp(wide).write(TEX0_1, decal(viewed_as(wide, Psm::T8)));
    assert_eq!(bench.write(TEX2_1, Tex0::new().with_psm(Psm::Ct32)).texel(3, 40), 0x2803);
}

#[test]
fn cartoon_network_racing_automatic_levels_are_at_least_a_block_apart() {
    let (mut bench, palette) = (Bench::new(), Buffer::new(3000, 1, Psm::Ct32));
    bench.upload(palette, [8, 2], |x, y| 100 + 8 * y + x);
    for block in 0..8 {
        let level = Buffer::new(TEXTURE.bp + block, 1, Psm::Ct32);
        bench.upload(level, [8, 8], |_, _| block * 0x1111_1111);
    }
    let tex1 = Tex1::new().with_lcm(true).with_mxl(3).with_mmin(filter::NEAREST_MIPMAP_NEAREST);
    let tex0 = decal(viewed_as(TEXTURE, Psm::T4)).with_tw(5).with_th(5).with_cbp(palette.bp);
    bench.write(TEX1_1, tex1.with_mtba(true)).write(TEX0_1, tex0.with_cld(1));
    let levels = [0, 1, 2, 3].map(|level| bench.write(TEX1_1, tex1.with_k(16 * level)).texel(0, 0));
    assert_eq!(levels, [100, 102, 103, 104]);
}

#[test]
fn trilinear_filtering_weighs_levels_by_the_logarithm_of_q() {
    let (mut bench, smaller) = (Bench::new(), Buffer::new(3000, 1, Psm::Ct32));
    bench.upload(smaller, [1, 1], |_, _| 160);
    bench.write(MIPTBP1_1, Miptbp::new().with_tbp1(smaller.bp).with_tbw1(1));
    bench.write(TEX1_1, Tex1::new().with_mxl(1).with_mmin(filter::NEAREST_MIPMAP_LINEAR));
    // -16 log2(0.75) is 6.64, and so 7 sixteenths.
    let texels = [2.0, 1.0, 0.75, 0.5, 0.1].map(|q| projected(&mut bench, [0.0, 0.0, q]));
    assert_eq!(texels, [0, 0, 70, 160, 160]);
}
