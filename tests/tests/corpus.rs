//! The renderer against the corpus: conformance hashes, console blends and whole scenes.
//!
//! `TESSERA_CASES=clut,fog` keeps the cases whose names contain one of the words.

use std::collections::HashMap;
use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tessera_cli::image::{Difference, Image};
use tessera_dump::{Player, Step, Target};
use tessera_model::crtc::Circuit;
use tessera_model::memory::{self, Buffer, Psm};
use tessera_model::packet::Packet;
use tessera_model::reg::{self, *};
use tessera_tests::corpus;
use tessera_tests::gpu::{assert_valid, gs};
use tessera_tests::random::{Judge, Renderer, first_difference, options_at};
use tessera_tests::reference::Reference;
use tessera_vulkan::Gs;

type Row = HashMap<String, String>;

/// The rows of a tab-separated file in the corpus, or `None` where there is no corpus.
fn table(name: &str) -> Option<(PathBuf, Vec<Row>)> {
    let path = corpus::folder()?.join(name);
    let text = fs::read_to_string(&path).unwrap();
    let mut lines = text.lines().filter(|line| !line.starts_with('#'));
    let cells = |line: &str| line.split('\t').map(String::from).collect::<Vec<_>>();
    let keys = cells(lines.next().unwrap());
    let rows = lines.map(|line| keys.iter().cloned().zip(cells(line)).collect()).collect();
    Some((path.parent().unwrap().into(), rows))
}

/// Runs `check` on each wanted row, and then fails with everything that it reported.
fn check_each(rows: &[Row], mut check: impl FnMut(&Row) -> Result<(), String>) {
    let words = std::env::var("TESSERA_CASES").unwrap_or_default();
    let wanted = |row: &&Row| words.split(',').any(|word| row["name"].contains(word));
    let failure = |row: &Row| check(row).err().map(|error| format!("{}: {error}", row["name"]));
    let failures: Vec<_> = rows.iter().filter(wanted).filter_map(failure).collect();
    let (failed, run) = (failures.len(), rows.iter().filter(wanted).count());
    assert!(failed == 0, "{}\n{failed} of {run} cases failed", failures.join("\n"));
    assert_valid();
}

fn hex_sha256(bytes: &[u8]) -> String {
    tessera_cli::hex(&Sha256::digest(bytes))
}

/// Plays a dump without scanout, and returns the bytes that it read back.
fn play(gs: &mut impl Target<Error: Debug>, path: &Path) -> Vec<u8> {
    Player::open(path).unwrap().play_to_end(gs).unwrap()
}

/// Checks every case. `run` plays a dump, and returns what it read back and local memory.
fn conformance_of(mut run: impl FnMut(&Path) -> (Vec<u8>, Vec<u32>)) {
    let Some((folder, rows)) = table("conformance/index.tsv") else { return };
    assert_eq!(rows.len(), 92);
    check_each(&rows, |row| {
        let (fifo, ours) = run(&folder.join(format!("{}.gs.zst", row["name"])));
        if hex_sha256(bytemuck::cast_slice(&ours)) != row["vram_sha256"] {
            let file = fs::File::open(folder.join(format!("{}.vram.zst", row["name"]))).unwrap();
            let expected = bytemuck::pod_collect_to_vec(&zstd::decode_all(file).unwrap());
            return first_difference(&ours, &expected).and(Err("the hash differs".into()));
        }
        let read = if fifo.is_empty() { "-".into() } else { hex_sha256(&fifo) };
        if read == row["readback_sha256"] { Ok(()) } else { Err("the readback differs".into()) }
    });
}

fn conformance(ssaa: u32) {
    let mut gs = gs(ssaa);
    conformance_of(|path| (play(&mut gs, path), gs.memory().unwrap().to_vec()));
}

#[test]
fn conformance_of_the_reference() {
    let mut reference = Reference::default();
    conformance_of(|path| (play(&mut reference, path), reference.planes()[0].clone()));
}

#[test]
fn conformance_at_1x() {
    conformance(1);
}

#[test]
fn conformance_at_4x() {
    conformance(4);
}

#[test]
fn console_blends() {
    let Some((_, rows)) = table("console-blend.tsv") else { return };
    assert_eq!(rows.len(), 486);
    let field = |row: &Row, key: &str| u32::from_str_radix(&row[key], 16).unwrap();
    let place = |index: usize| [index as u32 % 64, index as u32 / 64];
    let mut packet = Packet::new();
    packet.write(reg::FRAME_1, Frame::new().with_fbw(1)).write(reg::COLCLAMP, 1u64);
    packet.write(reg::ZBUF_1, Zbuf::new().with_zmsk(true));
    packet.write(reg::SCISSOR_1, Scissor::new().with_scax1(63).with_scay1(63));
    for (index, row) in rows.iter().enumerate() {
        let [a, b, c, d, fix] = ["A", "B", "C", "D", "fix"].map(|key| field(row, key));
        let alpha = Alpha::new().with_a(a).with_b(b).with_c(c).with_d(d).with_fix(fix as u8);
        packet.write(reg::ALPHA_1, alpha);
        for (colour, blend) in [("dst", false), ("src", true)] {
            packet.write(reg::PRIM, Prim::new().with_prim(Topology::Sprite).with_abe(blend));
            packet.write(reg::RGBAQ, field(row, colour));
            for corner in [0, 1] {
                let [x, y] = place(index).map(|n| (n + corner) as u16 * 16);
                packet.write(reg::XYZ2, Xyz::new().with_x(x).with_y(y));
            }
        }
    }
    let mut gs = gs(1);
    gs.set_memory(&vec![0; memory::WORDS]);
    gs.transfer(3, packet.bytes());
    let memory = gs.memory().unwrap();
    for (index, row) in rows.iter().enumerate() {
        let [x, y] = place(index);
        let ours = Buffer::new(0, 1, Psm::Ct32).read(memory, x, y);
        assert_eq!(format!("{ours:08x}"), row["result"], "{row:?}");
    }
}

/// The PSNR of the circuit and frame that `picture` names, as in `NAME.0003.c2.png`.
fn psnr(gs: &mut Gs, dump: &Path, picture: &Path) -> Result<f64, String> {
    let parts: Vec<_> = picture.file_name().unwrap().to_str().unwrap().split('.').collect();
    let frame: u64 = parts[1].parse().unwrap();
    let circuit = parts[2][1..].parse::<usize>().unwrap() - 1;
    let mut player = Player::open(dump).unwrap();
    let mut ours = None;
    while player.next_frame(gs).unwrap() == Step::Frame {
        gs.vsync(player.privileged()).unwrap();
        if player.frames() == frame + 1 {
            ours = Circuit::both(player.privileged())[circuit]
                .map(|circuit| circuit.picture(gs.memory().unwrap()));
        }
    }
    let ours = Image::from(ours.ok_or("the circuit is off")?);
    let difference = Difference::of(&ours, &Image::load(picture).unwrap());
    difference.map(|difference| difference.psnr).map_err(|error| error.to_string())
}

#[test]
fn scenes_reach_their_floors() {
    let Some((folder, rows)) = table("dumps/index.tsv") else { return };
    assert_eq!(rows.len(), 21);
    let mut gs = gs(1);
    println!("| Dump | Tessera (dB) | paraLLEl-GS (dB) | Floor (dB) |\n|---|---|---|---|");
    check_each(&rows, |row| {
        let psnr = psnr(&mut gs, &folder.join(&row["dump"]), &folder.join(&row["picture"]))?;
        let ours = if psnr.is_finite() { format!("{psnr:.1}") } else { "exact".into() };
        let floor = &row["floor_db"];
        println!("| {} | {ours} | {} | {floor} |", row["name"], row["parallel_gs_db"]);
        let least = if floor == "exact" { f64::INFINITY } else { floor.parse().unwrap() };
        if psnr >= least { Ok(()) } else { Err(format!("{psnr:.2} dB is below {floor}")) }
    });
}

#[test]
fn games_see_the_same_at_every_rate() {
    let Some((folder, mut rows)) = table("dumps/index.tsv") else { return };
    rows.retain(|row| row["kind"] == "game");
    assert_eq!(rows.len(), 4);
    check_each(&rows, |row| {
        let [native, others @ ..] = [1, 2, 4, 8, 16].map(|ssaa| {
            let mut gs = gs(ssaa);
            let fifo = play(&mut gs, &folder.join(&row["dump"]));
            (ssaa, gs.memory().unwrap().to_vec(), fifo)
        });
        others.iter().try_for_each(|(ssaa, memory, fifo)| {
            first_difference(memory, &native.1).map_err(|why| format!("at {ssaa}x {why}"))?;
            if *fifo == native.2 { Ok(()) } else { Err(format!("at {ssaa}x the readback differs")) }
        })
    });
}

#[test]
#[ignore = "the reference renderer takes minutes over whole scenes"]
fn scenes_match_the_reference() {
    let Some((folder, rows)) = table("dumps/index.tsv") else { return };
    let mut judge = Judge::new(gs(1));
    check_each(&rows, |row| {
        let path = folder.join(&row["dump"]);
        [(4, 1), (4, 2)].into_iter().try_for_each(|rate| {
            play_frames(&mut judge.gs, &path, rate);
            play_frames(&mut judge.reference, &path, rate);
            judge.compare_planes().map_err(|difference| format!("at {rate:?}, {difference}"))
        })
    });
}

fn play_frames(renderer: &mut impl Renderer, path: &Path, rate: (u32, u32)) {
    renderer.configure(&options_at(rate));
    let mut player = Player::open(path).unwrap();
    while player.next_frame(renderer).unwrap() == Step::Frame {
        renderer.end_frame();
    }
}
