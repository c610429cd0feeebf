//! Draws that sample the buffer that they draw to.

use tessera_dump::{Player, Step};
use tessera_model::reg::*;
use tessera_model::trace::Trace;
use tessera_model::work::Discard;
use tessera_model::{Machine, Settings};
use tessera_tests::corpus;

use crate::bench::*;

/// A frame whose pixels are their coordinates, and which is its own texture.
fn mirror() -> Bench {
    let mut bench = Bench::new();
    bench.upload_ramp(FRAME).write(TEX0_1, decal(FRAME));
    bench
}

/// Copies one pixel of the first row to another.
fn pass_on(bench: &mut Bench, from: u32, to: u32) -> &mut Bench {
    bench.blit(SPRITE, [from as f32, 0.0], [to as f32, 0.0], [1.0; 2])
}

#[test]
fn metal_gear_solid_3_neighbouring_sprites_sample_a_snapshot() {
    let mut bench = mirror();
    (0..4).for_each(|x| _ = pass_on(&mut bench, x, x + 1));
    assert_eq!(bench.row(FRAME, 0..6, 0), [0, 0, 1, 2, 3, 5]);
}

#[test]
fn god_of_war_ii_texflush_exposes_earlier_primitives() {
    let mut bench = mirror();
    (1..4).for_each(|x| _ = pass_on(&mut bench, x, x + 1).write(TEXFLUSH, 0u64));
    assert_eq!(bench.row(FRAME, 0..6, 0), [0, 1, 1, 1, 1, 5]);
}

#[test]
fn jak_3_a_change_of_texture_page_exposes_earlier_primitives() {
    let mut bench = mirror();
    for (from, to) in [(3, 70), (70, 10), (10, 80)] {
        pass_on(&mut bench, from, to);
    }
    assert_eq!(bench.pixel(FRAME, 80, 0), 3);
}

#[test]
fn a_primitive_that_reads_its_own_pixel_sees_the_one_before() {
    let mut bench = mirror();
    bench.write(ALPHA_1, Alpha::new().with_b(2).with_c(2).with_fix(128).with_d(1));
    (0..3).for_each(|_| _ = bench.blit(SPRITE.with_abe(true), [0.0; 2], [0.0; 2], [4.0, 1.0]));
    assert_eq!(bench.row(FRAME, 0..5, 0), [0, 8, 16, 24, 4]);
}

#[test]
fn tales_of_the_abyss_only_the_clamped_region_is_a_hazard() {
    let mut bench = mirror();
    let region = Clamp::new().with_wms(wrap::REGION_CLAMP).with_maxu(7);
    bench.write(CLAMP_1, region).gs().machine_mut().set_tracing(true);
    // Unclamped, these would read the columns that they draw.
    for y in 0..20 {
        let y = y as f32;
        bench.blit(SPRITE, [6.0, y], [32.0, y], [64.0, 1.0]).write(TEXFLUSH, 0u64);
    }
    assert_eq!(bench.row(FRAME, 32..35, 19), [0x1306, 0x1307, 0x1307]);
    let machine = bench.gs().machine_mut();
    assert_eq!(passes(machine.take_trace()), 1);
    machine.set_tracing(false);
}

#[test]
fn a_long_chain_of_feedback_keeps_every_link() {
    let mut bench = mirror();
    bench.write(TEX0_1, decal(FRAME).with_tfx(tfx::HIGHLIGHT2).with_tcc(false));
    // Each link but every eighth copies the last; that one adds 1.
    for link in 0..2000 {
        let added = u32::from(link % 8 == 0);
        pass_on(bench.color(added << 24 | 0x80_8080), link % 2, 1 - link % 2).write(TEXFLUSH, 0u64);
    }
    assert_eq!(bench.pixel(FRAME, 0, 0), 250 * 0x01_0101);
}

fn passes(trace: Vec<Trace>) -> usize {
    trace.iter().filter(|entry| matches!(entry, Trace::Pass { .. })).count()
}

#[test]
fn the_feedback_scene_takes_at_most_20_passes_a_frame() {
    let Some(folder) = corpus::folder() else { return };
    let mut player = Player::open(&folder.join("dumps/feedback.gs.zst")).unwrap();
    let mut machine = Machine::new(Discard::default(), Settings::default());
    machine.set_tracing(true);
    let mut counts = Vec::new();
    while player.next_frame(&mut machine).unwrap() == Step::Frame {
        machine.flush();
        counts.push(passes(machine.take_trace()));
    }
    println!("passes in each frame: {counts:?}");
    assert!(matches!(counts.iter().max(), Some(1..=20)), "{counts:?}");
}
