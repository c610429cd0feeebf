//! Uploads, local copies and readback.

use tessera_model::gif::Tag;
use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::*;

use crate::bench::*;

fn begin(bench: &mut Bench, buffer: Buffer, size: [u32; 2], direction: u64) -> &mut Bench {
    bench.packet.begin_transfer((buffer, [0; 2]), (buffer, [0; 2]), size, 0, direction);
    bench
}

#[test]
fn final_fantasy_x_the_z_swizzle_follows_an_unaligned_base() {
    let mut bench = Bench::new();
    bench.packet.upload(Buffer::new(5, 10, Psm::Z32), [40, 20], [1, 1], &[7]);
    assert_eq!(bench.gs().memory().unwrap().iter().position(|&word| word == 7), Some(416));
}

#[test]
fn wallace_and_gromit_flg_3_is_image() {
    let mut bench = Bench::new();
    let tag = Tag::new().with_flg(3).with_nloop(1).with_nreg(5);
    begin(&mut bench, FRAME, [4, 1], xdir::HOST_TO_LOCAL).packet.tag(tag, 0, &[3; 16]);
    assert_eq!(bench.row(FRAME, 3..5, 0), [0x0303_0303, 0]);
}

#[test]
fn haunting_ground_hwreg_takes_64_bits_at_a_time() {
    let mut bench = Bench::new();
    begin(&mut bench, viewed_as(FRAME, Psm::Ct24), [4, 1], xdir::HOST_TO_LOCAL);
    assert_eq!(bench.write(HWREG, 0x0807_0605_0403_0201u64).row(FRAME, 1..3, 0), [0x06_0504, 0]);
    assert_eq!(bench.write(HWREG, 0x0C0B_0A09u64).row(FRAME, 2..4, 0), [0x09_0807, 0x0C_0B0A]);
}

#[test]
fn silent_hill_2_an_abandoned_upload_keeps_its_pixels() {
    let mut bench = Bench::new();
    bench.packet.upload(FRAME, [0; 2], [3, 8], &[1; 16]).write(TRXDIR, xdir::OFF).image(&[2; 16]);
    assert_eq!(bench.row(FRAME, 0..2, 1), [0x0101_0101, 0]);
}

#[test]
fn gregory_horror_show_an_upload_can_end_within_a_quadword() {
    let (mut bench, bytes) = (Bench::new(), viewed_as(FRAME, Psm::T8));
    bench.packet.upload(bytes, [0; 2], [19, 1], &Vec::from_iter(1..=32));
    assert_eq!(bench.row(bytes, 16..20, 0), [17, 18, 19, 0]);
}

#[test]
fn assault_suits_valken_an_upload_follows_the_draws_that_used_its_memory() {
    let mut bench = Bench::new();
    // Texel (8, 0) lies in the texture's second block, which is also reached from another base.
    let second_block = Buffer { bp: TEXTURE.bp + 1, ..TEXTURE };
    for (x, to) in [(0, TEXTURE), (1, TEXTURE), (2, second_block), (3, second_block)] {
        bench.upload(to, [16, 8], |_, _| 10 + x).blit(
            SPRITE,
            [8.0, 0.0],
            [x as f32, 0.0],
            [1.0; 2],
        );
    }
    assert_eq!(bench.row(FRAME, 0..4, 0), [10, 11, 12, 13]);
}

#[test]
fn gitaroo_man_an_overlapping_copy_moves_128_pixels_at_a_time() {
    let mut bench = Bench::new();
    bench.upload_ramp(FRAME);
    bench.packet.begin_transfer((FRAME, [0, 0]), (FRAME, [0, 1]), [64, 4], 0, xdir::LOCAL_TO_LOCAL);
    // The second burst starts with a row that the first has replaced.
    assert_eq!([0, 1, 2, 3, 4].map(|y| bench.pixel(FRAME, 9, y) >> 8), [0, 0, 1, 1, 3]);
}

#[test]
fn elemental_gelade_drawn_colour_can_be_copied_as_z24() {
    let mut bench = Bench::new();
    bench.upload(TEXTURE, [64, 32], |_, _| 0xEE00_0000).color(0x1122_3344).cover([8.0; 2]);
    let [from, to] = [FRAME, TEXTURE].map(|buffer| (viewed_as(buffer, Psm::Z24), [0; 2]));
    bench.packet.begin_transfer(from, to, [64, 32], 0, xdir::LOCAL_TO_LOCAL);
    assert_eq!(bench.row(TEXTURE, 7..9, 7), [0xEE22_3344, 0xEE00_0000]);
}

#[test]
fn castlevania_buffers_wrap_at_4_mib() {
    let (mut bench, last_page) = (Bench::new(), Buffer::new(511 * 32, 1, Psm::Ct32));
    bench.write(FRAME_1, frame(last_page)).color(7).cover([8.0, 40.0]);
    // Its rows from 32 on are the first page, by whichever base they are drawn or read.
    bench.write(FRAME_1, frame(TEXTURE)).write(TEX0_1, decal(FRAME));
    bench.blit(SPRITE, [0.0; 2], [0.0; 2], [1.0; 2]);
    bench.write(FRAME_1, frame(FRAME)).color(8).cover([8.0; 2]);
    bench.write(FRAME_1, frame(TEXTURE)).write(TEX0_1, decal(last_page));
    bench.blit(SPRITE, [0.0, 32.0], [1.0, 0.0], [1.0; 2]).upload(last_page, [1, 33], |_, y| y);
    assert_eq!(bench.row(TEXTURE, 0..2, 0), [7, 8]);
    assert_eq!(bench.row(FRAME, 0..2, 0), [32, 8]);
}

#[test]
fn god_of_war_textures_survive_a_reset() {
    let mut bench = Bench::new();
    bench.upload_ramp(TEXTURE).gs().reset(false);
    assert_eq!(bench.set_up().texel(5, 6), 0x0605);
}

#[test]
fn t4_is_read_back_low_nibble_first_across_odd_rows() {
    let (mut bench, nibbles) = (Bench::new(), viewed_as(FRAME, Psm::T4));
    // The first nibble of words 0, 1 and 4 starts row 0, and that of words 2, 3 and 6 row 1.
    bench.gs().set_memory(&[1, 2, 4, 5, 3, 0, 6]);
    let mut bytes = [0xEE; 4];
    let (first, rest) = bytes.split_at_mut(1);
    begin(&mut bench, nibbles, [3, 2], xdir::LOCAL_TO_HOST).gs().read_fifo(first).unwrap();
    bench.gs().read_fifo(rest).unwrap();
    assert_eq!(bytes, [0x21, 0x43, 0x65, 0]);
}
