//! What the CRTC does on the console, and the games that depend on it.

use tessera_model::crtc::{Circuit, MAX_SIZE};
use tessera_model::memory::{Buffer, Psm, WORDS};
use tessera_model::privileged::*;

use crate::rig::*;

/// Circuit 2 shows `BACK` as circuit 1 shows `FRONT`.
fn two_circuits(width: u32, height: u32) -> Privileged {
    let one = ntsc(Scan::Field, width, height);
    let pmode = one.pmode.with_en2(true);
    Privileged { pmode, dispfb2: Dispfb::of(BACK), display2: one.display1, ..one }
}

fn blend(first: u32, background: u32, weight: u32) -> u32 {
    let mix = |shift: u32| {
        let [a, b] = [first, background].map(|color| f64::from(color >> shift & 255));
        ((b + (a - b) * f64::from(weight) / 255.0).round() as u32) << shift
    };
    mix(0) | mix(8) | mix(16)
}

#[test]
fn every_format_is_read_from_its_offset_and_wraps_at_2048() {
    let mut rig = Rig::new("");
    let memory: Vec<_> = (0..WORDS as u32).map(|word| noise(word >> 10, word & 1023)).collect();
    rig.set_memory(&memory);
    for psm in [0x00, 0x01, 0x02, 0x0A, 0x12] {
        let mut registers = ntsc(Scan::Field, 160, 448);
        registers.dispfb1 =
            Dispfb::new().with_fbp(500).with_fbw(3).with_psm(psm).with_dbx(1999).with_dby(1900);
        let layout = if psm == 0x12 { Psm::Ct16 } else { Psm::from_bits(psm) };
        let read = |x, y| Buffer::new(500 * 32, 3, layout).read(&memory, x % 2048, y % 2048);
        let expected = |x, y| match (psm, x + 1999, y + 1900) {
            (0x00 | 0x01, x, y) => read(x, y),
            (0x12, x, y) => (read(3 * x / 2, y) | read(3 * x / 2 + 1, y) << 16) >> (x % 2 * 8),
            (_, x, y) => (0..3).map(|c| (read(x, y) >> (5 * c) & 31) << (8 * c + 3)).sum(),
        };
        assert_picture(&rig.show(&registers), [160, 448], expected);
        assert_picture(
            &Circuit::both(&registers)[0].unwrap().picture(&memory),
            [160, 448],
            expected,
        );
    }
}

#[test]
fn magnified_rows_repeat_and_magnified_columns_stay_single() {
    let mut rig = Rig::new("");
    rig.upload(FRONT, [0, 0], [256, 112], noise);
    let registers = ntsc(Scan::Field, 256, 112);
    assert_eq!((registers.display1.magh(), registers.display1.magv()), (9, 3));
    assert_picture(&rig.show(&registers), [256, 448], |x, y| noise(x, y / 4));
}

#[test]
fn circuit_1_blends_over_circuit_2_or_bgcolor() {
    let mut rig = Rig::new("");
    let back = |x, y| noise(y, x);
    rig.upload(FRONT, [0, 0], [160, 448], noise);
    rig.upload(BACK, [0, 0], [160, 448], back);
    let mut registers = two_circuits(160, 448);
    registers.bgcolor = Bgcolor::from(0x30_60_90);
    for bits in 0..16 {
        let [en1, en2, mmod, slbg] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        registers.pmode =
            Pmode::new().with_en1(en1).with_en2(en2).with_mmod(mmod).with_slbg(slbg).with_alp(77);
        let shows_second = en2 && !slbg;
        let width = if en1 || shows_second { 160 } else { 640 };
        assert_picture(&rig.show(&registers), [width, 448], |x, y| {
            let weight = if mmod { 77 } else { (noise(x, y) >> 24 << 1).min(255) };
            let background = if shows_second { back(x, y) } else { 0x30_60_90 };
            blend(noise(x, y), background, if en1 { weight } else { 0 })
        });
    }
}

#[test]
fn alpha_is_full_in_24_bits_and_the_top_bit_in_16() {
    let mut rig = Rig::new("");
    rig.upload(FRONT, [0, 0], [640, 448], |_, _| 0x001F_801F);
    let mut registers = ntsc(Scan::Field, 160, 448);
    (registers.pmode, registers.bgcolor) = (Pmode::new().with_en1(true), Bgcolor::new().with_b(9));
    registers.dispfb1.set_psm(0x01);
    assert_picture(&rig.show(&registers), [160, 448], |_, _| 0x1F_801F);
    registers.dispfb1.set_psm(0x02);
    assert_picture(&rig.show(&registers), [160, 448], |x, _| [0xF8, 9 << 16][x as usize / 8 % 2]);
}

#[test]
fn anti_blur_removes_the_flicker_filter_and_nothing_else() {
    let mut rig = Rig::new("anti_blur=off");
    rig.upload(FRONT, [0, 0], [640, 449], noise);
    let mut registers = two_circuits(160, 448);
    registers.pmode.set_alp(128);
    let apart = |rows| Privileged { dispfb2: Dispfb::of(FRONT).with_dby(rows), ..registers };
    let blurred = |rows| move |x, y| blend(noise(x, y), noise(x, y + rows), 128);
    assert_picture(&rig.show(&apart(1)), [160, 448], blurred(1));
    rig.set("");
    assert_picture(&rig.show(&apart(1)), [160, 448], noise);
    rig.upload(FRONT, [0, 448], [160, 8], noise);
    assert_picture(&rig.show(&apart(8)), [160, 448], blurred(8));
}

#[test]
fn q_ball_billiards_enables_an_unconfigured_circuit() {
    let mut rig = Rig::new("");
    rig.upload(BACK, [0, 0], [160, 448], noise);
    let unconfigured = Privileged { display1: Display::new(), ..two_circuits(160, 448) };
    assert_picture(&rig.show(&unconfigured), [160, 448], noise);
}

#[test]
fn q_ball_billiards_alternates_fields_without_int() {
    let mut rig = Rig::new("deinterlace=off");
    rig.upload(FRONT, [0, 0], [160, 224], noise);
    let mut registers = ntsc(Scan::Progressive, 160, 224);
    assert_picture(&rig.show(&registers), [160, 224], noise);
    registers.syncv.set_vfp(1);
    assert_picture(&rig.show(&registers), [160, 448], |x, y| noise(x, y / 2));
}

#[test]
fn devil_may_cry_places_its_circuits_apart() {
    let mut rig = Rig::new("");
    rig.upload(FRONT, [0, 0], [64, 100], noise);
    rig.upload(BACK, [0, 0], [640, 448], |x, y| noise(y, x));
    let mut registers = two_circuits(640, 448);
    // Circuit 1's pixels are twice as wide as circuit 2's.
    let base = registers.display2;
    let moved = base.with_dx(base.dx() + 4 * 30).with_dy(base.dy() + 21);
    registers.display1 = moved.with_magh(7).with_dw(8 * 64 - 1).with_dh(99);
    assert_picture(&rig.show(&registers), [640, 448], |x, y| {
        let inside = (30..158).contains(&x) && (21..121).contains(&y);
        if inside { noise((x - 30) / 2, y - 21) } else { noise(y, x) }
    });
}

#[test]
fn silent_hill_3_has_an_oversized_dh() {
    let mut rig = Rig::new("");
    rig.upload(FRONT, [0, 0], [160, 512], noise);
    for (scan, rows, lines) in [(Scan::Field, 448, 448), (Scan::Progressive, 224, 240)] {
        let mut registers = ntsc(scan, 160, rows);
        registers.display1.set_dh(2047);
        assert_picture(&rig.show(&registers), [160, lines], noise);
    }
}

/// Writes what the registers show, at their own pitch, to `to`.
fn writing(registers: Privileged, to: Buffer, [width, height]: [u32; 2]) -> Privileged {
    let display = registers.display1;
    let extdata = Extdata::new().with_sx(display.dx()).with_sy(display.dy());
    Privileged {
        extbuf: Extbuf::new().with_exbp(to.bp).with_exbw(to.bw).with_wffmd(true),
        extdata: extdata.with_smph(display.magh()).with_ww(width - 1).with_wh(height - 1),
        extwrite: Extwrite::new().with_write(true),
        ..registers
    }
}

#[test]
fn xenosaga_feeds_the_merged_picture_back_into_the_displayed_buffer() {
    let mut registers = writing(two_circuits(160, 448), BACK, [2560, 448]);
    registers.pmode.set_alp(100);
    // Each pixel reads a word that another writes.
    registers.dispfb2.set_dby(1);
    let mut memories = ["ssaa=1x", "scale=4x overscan=on deinterlace=bob"].map(|changes| {
        let mut rig = Rig::new(changes);
        rig.upload(FRONT, [0, 0], [160, 448], noise);
        rig.target(BACK).triangles(GREEN, &[[3.0, 9.0], [150.0, 70.0], [60.0, 400.0]]);
        for _ in 0..2 {
            let before = rig.memory().unwrap().to_vec();
            rig.step(&registers);
            let after = rig.memory().unwrap();
            for (x, y) in points(161, 449) {
                let merged = blend(noise(x, y), BACK.read(&before, x, y + 1), 100);
                let written = merged | noise(x, y) & !WHITE;
                let expected = if x < 160 && y < 448 { written } else { 0 };
                assert_eq!(BACK.read(after, x, y), expected, "{x},{y}");
            }
        }
        let last = rig.sampling().samples() as usize - 1;
        (rig.memory().unwrap().to_vec(), rig.sample_memory(last).unwrap())
    });
    assert!(memories[0].0 == memories[1].0, "an option changed what the game sees");
    // The samples come through, and differ from the native picture only along the edges.
    let (native, sample) = &mut memories[1];
    let differing = native.iter().zip(sample).filter(|(a, b)| a != b).count();
    assert!((50..1000).contains(&differing), "{differing}");
}

#[test]
fn extwrite_converts_samples_and_places_its_source() {
    let mut rig = Rig::new("ssaa=1x");
    let to = Buffer::new(400 * 32, 2, Psm::Ct32);
    rig.upload(FRONT, [0, 0], [160, 448], |_, _| 0x40 << 24 | RED);
    rig.upload(BACK, [0, 0], [160, 448], noise);
    let mut registers = writing(two_circuits(160, 448), to, [8, 4]);
    // BT.601 red is Y 81, Cb 90, Cr 240.
    for (mode, expected) in (0..).zip([0x4000_00FF, 0x5151_5151, 0x28F0_5A51, 0x0040_4040]) {
        registers.extbuf = registers.extbuf.with_emodc(mode).with_emoda(mode);
        rig.step(&registers);
        assert_eq!(to.read(rig.memory().unwrap(), 7, 3), expected);
    }
    // Circuit 2 alone, every other pixel and line from 3,5, in twice the rows, at 64,9.
    let Privileged { extbuf, extdata, .. } = writing(registers, to, [8, 4]);
    registers.extbuf = extbuf.with_fbin(1).with_wffmd(false).with_wdx(64).with_wdy(9);
    let extdata = extdata.with_sx(extdata.sx() + 3 * 16).with_sy(extdata.sy() + 5);
    registers.extdata = extdata.with_smph(7).with_smpv(1);
    rig.step(&registers);
    let memory = rig.memory().unwrap();
    for (x, y) in points(9, 9) {
        let expected = if x < 8 && y < 8 { noise(3 + x / 2, 5 + 2 * y) } else { 0 };
        assert_eq!(to.read(memory, 64 + x, 9 + y), expected, "{x},{y}");
    }
}

#[test]
fn random_registers_show_a_picture_and_write_the_same_under_any_options() {
    let mut rigs = ["ssaa=1x", "ssaa=2x overscan=on screen_offsets=on anti_blur=off"].map(Rig::new);
    let mut rng = fastrand::Rng::with_seed(4);
    rigs.iter_mut().for_each(|rig| rig.upload(FRONT, [0, 0], [640, 1600], noise));
    for _ in 0..24 {
        let mut registers: Privileged = bytemuck::cast([0; 19].map(|_| rng.u64(..)));
        registers.set_video_mode(VideoMode::Ntsc, [Scan::Field, Scan::Frame][rng.usize(..2)]);
        registers.extdata = registers.extdata.with_sx(0).with_sy(0);
        for rig in &mut rigs {
            let picture = rig.show(&registers);
            assert!((1..=MAX_SIZE[0]).contains(&picture.width) && picture.height <= 480);
        }
    }
    let [a, b] = &mut rigs;
    assert!(a.memory().unwrap() == b.memory().unwrap());
}
