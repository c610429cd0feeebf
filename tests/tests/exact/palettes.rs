//! When the CLUT buffer is loaded, and which of its entries a texture sees.

use tessera_model::memory::{Buffer, Psm};
use tessera_model::reg::*;

use crate::bench::*;

const PALETTE: Buffer = Buffer::new(96 * 32, 1, Psm::Ct32);
const INDICES: Buffer = viewed_as(TEXTURE, Psm::T8);

/// Uploads a palette whose entry `i` is `first + i`.
fn upload_palette(bench: &mut Bench, first: u32) -> &mut Bench {
    bench
        .upload(PALETTE, [16, 16], |x, y| first + 32 * (y / 2) + 16 * (x / 8) + 8 * (y % 2) + x % 8)
}

fn indexed(cld: u32) -> Tex0 {
    decal(INDICES).with_cbp(PALETTE.bp).with_cld(cld)
}

/// A bench with 1000 + `i` loaded in entry `i`, and a texture whose texel (x, y) is 16y + x.
fn loaded() -> Bench {
    let mut bench = Bench::new();
    bench.upload(INDICES, [16, 16], |x, y| 16 * y + x);
    upload_palette(&mut bench, 1000).write(TEX0_1, indexed(1));
    bench
}

#[test]
fn final_fantasy_x_2_cld_6_and_7_load_nothing() {
    let mut bench = loaded();
    upload_palette(&mut bench, 2000);
    let entries = [6, 7, 1].map(|cld| bench.write(TEX0_1, indexed(cld)).texel(5, 1));
    assert_eq!(entries, [1021, 1021, 2021]);
}

#[test]
fn corvette_a_direct_format_leaves_cbp0_alone() {
    let mut bench = loaded();
    upload_palette(&mut bench, 2000).write(TEX0_1, indexed(2).with_psm(Psm::Ct32));
    assert_eq!(bench.write(TEX0_1, indexed(4)).texel(5, 0), 2005);
    assert_eq!(upload_palette(&mut bench, 3000).write(TEX0_1, indexed(4)).texel(5, 0), 2005);
}

#[test]
fn san_andreas_csa_does_not_wrap_an_eight_bit_palette() {
    let mut bench = loaded();
    upload_palette(&mut bench, 2000).write(TEX0_1, indexed(1).with_csa(4));
    assert_eq!([0, 4, 15].map(|group| bench.texel(1, group)), [2065, 2065, 2241]);
    // The groups before CSA were not loaded.
    bench.write(TEX0_1, indexed(0));
    assert_eq!([3, 4].map(|group| bench.texel(1, group)), [1049, 2065]);
}

#[test]
fn tales_of_destiny_slices_of_a_large_palette_stay_loaded() {
    let mut bench = loaded();
    upload_palette(&mut bench, 2000).upload(TEXTURE, [1, 1], |_, _| 3 << 24);
    let slice = |csa| indexed(0).with_psm(Psm::T4Hl).with_csa(csa);
    assert_eq!([0, 9].map(|csa| bench.write(TEX0_1, slice(csa)).texel(0, 0)), [1003, 1147]);
}

#[test]
fn virtua_fighter_2_a_palette_drawn_with_lines_is_loaded_after_them() {
    let mut bench = loaded();
    for color in [70, 80] {
        bench.write(FRAME_1, frame(PALETTE)).color(color).draw(LINE, &[[0.0; 2], [4.0, 0.0]]);
        bench.write(FRAME_1, frame(FRAME)).write(TEX0_1, indexed(1));
        bench.blit(SPRITE, [3.0, 0.0], [color as f32, 0.0], [2.0, 1.0]);
    }
    assert_eq!([70, 80].map(|x| bench.row(FRAME, x..x + 2, 0)), [[70, 1004], [80, 1004]]);
}
