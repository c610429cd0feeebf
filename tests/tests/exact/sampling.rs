//! What super-sampling must not do to a picture, at every rate and scale.

use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::*;
use tessera_tests::random::{RATES, options_at};

use crate::bench::*;

const SIZE: [u32; 2] = [64, 48];
const WHOLE: [f32; 2] = [SIZE[0] as f32, SIZE[1] as f32];

/// The pixels of a buffer in raster order, for each sample.
fn planes(bench: &mut Bench, buffer: Buffer) -> Vec<Vec<u32>> {
    let gs = bench.gs();
    let samples = gs.sampling().samples() as usize;
    let plane = |sample| {
        let memory = gs.sample_memory(sample).unwrap();
        (0..SIZE[0] * SIZE[1]).map(|i| buffer.read(&memory, i % SIZE[0], i / SIZE[0])).collect()
    };
    (0..samples).map(plane).collect()
}

fn filters(linear: bool) -> Tex1 {
    Tex1::new().with_mmag(linear.into()).with_mmin(linear.into())
}

fn abutting_sprites_leave_no_seams(bench: &mut Bench) {
    const MAGENTA: u32 = 0xFF_00FF;
    // The art has a magenta border too, which bleeds in if a sample reads beyond its tile.
    let inside = |x: u32, y: u32| (1..9).contains(&x) && (1..9).contains(&y);
    bench.upload(TEXTURE, [16, 16], |x, y| if inside(x, y) { 0x8000 } else { MAGENTA });
    bench.color(MAGENTA).cover(WHOLE);
    for tile in 0..48 {
        let corner = [tile % 8, tile / 8].map(|n| 8.0 * n as f32 - 0.5);
        bench.blit(SPRITE, [0.5; 2], corner, [8.0; 2]);
    }
    assert!(planes(bench, FRAME).iter().flatten().all(|&pixel| pixel == 0x8000));
}

fn strips_and_blits_of_art_are_native(bench: &mut Bench) {
    let art = Vec::from_iter((0..SIZE[0] * SIZE[1]).map(|i| i.wrapping_mul(0x9E37_79B9)));
    // A film is uploaded in strips over whatever was drawn there before.
    bench.write(FRAME_1, frame(TEXTURE)).draw(LINE, &[[0.0; 2], WHOLE]);
    for x in (0..SIZE[0]).step_by(16) {
        let rows = art.chunks(SIZE[0] as usize).flat_map(|row| &row[x as usize..][..16]);
        let strip: Vec<u8> = rows.flat_map(|pixel| pixel.to_le_bytes()).collect();
        bench.packet.upload(TEXTURE, [x, 0], [16, SIZE[1]], &strip);
    }
    for (linear, from, to) in
        [(true, TEXTURE, FRAME), (false, FRAME, TEXTURE), (true, TEXTURE, FRAME)]
    {
        bench.write(FRAME_1, frame(to)).write(TEX0_1, decal(from)).write(TEX1_1, filters(linear));
        for x in (0..SIZE[0]).step_by(32).map(|x| x as f32) {
            bench.blit(SPRITE, [x, 0.0], [x, 0.0], [32.0, WHOLE[1]]);
        }
    }
    assert!(planes(bench, FRAME).iter().all(|plane| *plane == art));
}

fn a_blit_keeps_each_samples_picture(bench: &mut Bench) {
    bench.write(PRIM, TRIANGLE);
    for (z, position) in [[3.3, 2.1], [60.0, 11.0], [20.0, 45.0]].into_iter().enumerate() {
        bench.z = z as u32;
        bench.vertex(position);
    }
    let drawn = planes(bench, FRAME);
    assert!(drawn[1..].iter().all(|plane| *plane != drawn[0]));
    bench.write(FRAME_1, frame(TEXTURE)).write(TEX0_1, decal(FRAME)).write(TEX1_1, filters(true));
    assert!(planes(bench.blit(SPRITE, [0.0; 2], [0.0; 2], WHOLE), TEXTURE) == drawn);
}

/// The centre of the red in a picture, over all its samples, in pixels.
fn centre(bench: &mut Bench, buffer: Buffer) -> [f64; 2] {
    let (offsets, mut sums) = (bench.gs().sampling().offsets(), [0.0; 3]);
    for (plane, offset) in planes(bench, buffer).iter().zip(offsets) {
        for (i, pixel) in (0..).zip(plane) {
            let at = |axis: usize| {
                f64::from([i % SIZE[0], i / SIZE[0]][axis]) + f64::from(offset[axis]) / 16.0
            };
            let red = f64::from(pixel & 255);
            sums = [sums[0] + red * at(0), sums[1] + red * at(1), sums[2] + red];
        }
    }
    [sums[0] / sums[2], sums[1] / sums[2]]
}

fn bloom_stays_centred(bench: &mut Bench) {
    let scaled = |bench: &mut Bench, (from, texels): (Buffer, f32), (to, pixels): (Buffer, f32)| {
        // Games move the sprite by half a pixel, so that pixel centres map to each other.
        let corner = |n: f32| (WHOLE.map(|p| n * pixels * p - 0.5), WHOLE.map(|t| n * texels * t));
        bench.write(FRAME_1, frame(to)).write(TEX0_1, decal(from));
        bench.write(PRIM, SPRITE.with_tme(true).with_fst(true)).mapped(&[0.0, 1.0].map(corner));
    };
    let [half, quarter, blurred, glow] = [2, 3, 4, 5].map(|n| Buffer { bp: n * 1024, ..FRAME });
    bench.color(255).draw(SPRITE, &[[27.0, 21.0], [34.0, 26.0]]).write(TEX1_1, filters(true));
    scaled(bench, (FRAME, 1.0), (half, 0.5));
    scaled(bench, (half, 0.5), (quarter, 0.25));
    bench.write(FRAME_1, frame(blurred)).write(TEX0_1, decal(quarter));
    bench.write(ALPHA_1, Alpha::new().with_b(2).with_c(2).with_fix(64).with_d(1));
    for tap in [0.5, 1.5] {
        bench.blit(SPRITE.with_abe(true), [tap; 2], [1.0; 2], [14.0, 10.0]);
    }
    scaled(bench, (blurred, 0.25), (glow, 1.0));
    let (dot, glow) = (centre(bench, FRAME), centre(bench, glow));
    assert!((0..2).all(|i| (dot[i] - glow[i]).abs() < 0.5), "{dot:?} became {glow:?}");
}

/// One test, since each change of rate takes new memory.
#[test]
fn art_and_effects_stay_in_place_at_every_rate() {
    for rate in RATES {
        println!("samples and scale: {rate:?}");
        abutting_sprites_leave_no_seams(&mut Bench::at(rate));
        strips_and_blits_of_art_are_native(&mut Bench::at(rate));
        a_blit_keeps_each_samples_picture(&mut Bench::at(rate));
        bloom_stays_centred(&mut Bench::at(rate));
    }
}

#[test]
fn sample_shading_can_be_switched_without_changing_the_rate() {
    let mut bench = Bench::at((4, 1));
    let shades_alike = ["adaptive", "every_sample", "adaptive"].map(|shading| {
        bench.gs().set_options(&options_at((4, 1)).with("shading", shading).unwrap()).unwrap();
        bench.write(PRIM, TRIANGLE.with_iip(true));
        for (red, position) in [(0, [0.0, 0.0]), (255, [32.0, 0.0]), (0, [0.0, 32.0])] {
            bench.z = red;
            bench.color(red).vertex(position);
        }
        let planes = planes(&mut bench, FRAME);
        planes.iter().all(|plane| plane[260] == planes[0][260])
    });
    assert_eq!(shades_alike, [true, false, true]);
}

#[test]
fn every_sample_reads_its_own_pixel_even_in_lanes_that_the_draw_leaves_alone() {
    let mut bench = Bench::at((4, 1));
    bench.upload(FRAME, SIZE, |x, _| x << 24).upload(TEXTURE, [8, 2], |x, y| 100 + 8 * y + x);
    let spare_bits = decal(viewed_as(FRAME, Psm::T4Hl)).with_cbp(TEXTURE.bp).with_cld(1);
    bench.write(FRAME_1, frame(viewed_as(FRAME, Psm::Ct24))).write(TEX0_1, spare_bits);
    bench.write(PRIM, TRIANGLE.with_tme(true).with_fst(true));
    for (z, position) in [(0, [0.0, 0.0]), (1, [32.0, 0.0]), (2, [0.0, 32.0])] {
        bench.z = z;
        bench.mapped(&[(position, position)]);
    }
    assert!(planes(&mut bench, FRAME).iter().all(|plane| plane[260] == 4 << 24 | 104));
}
