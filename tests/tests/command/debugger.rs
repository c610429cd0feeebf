//! `info`, `trace`, `replay --until-draw`, `vram` and `pixel`, which must agree on what a draw is.

use serde_json::{Value, json};

use crate::scene::{GREY, RED, TEXEL};
use crate::{Folder, pixel};

const DRAW_4: &str = "draw 4: 2 sprites, 14,8 to 18,44 in CT32 base 0 width 3";

#[test]
fn info_counts_and_explains_each_pass() {
    let folder = Folder::new();
    let info: Value = serde_json::from_str(&folder.run("info scene.gs.zst --json")).unwrap();
    let keys = ["version", "frames", "draws", "primitives", "uploads", "readbacks"];
    assert_eq!(keys.map(|key| info[key].as_u64().unwrap()), [9, 3, 9, 12, 3, 3]);
    assert_eq!(info["serial"], "SLUS\x1B[2J\"");
    assert_eq!(info["formats"]["texture"], json!(["T4"]));
    let frame = &info["frame_list"][1];
    assert_eq!([&frame["first_draw"], &frame["passes"][0]["primitives"]], [3, 4]);
    assert_eq!(frame["passes"][0]["end"], "the host reads memory");
    let text = folder.run("info scene.gs.zst --frames 1");
    assert!(text.contains("ended by: the host reads memory") && !text.contains("frame 0"));
    assert!(!text.contains('\x1B'), "the serial must stay text");
}

#[test]
fn trace_shows_a_range_by_name() {
    let folder = Folder::new();
    let trace = folder.run("trace scene.gs.zst --draws 4");
    let lines: Vec<_> = trace.lines().map(str::trim).collect();
    assert_eq!([lines[0], lines[1], lines[3]], ["frame 1", "TEXFLUSH    0000000000000000", DRAW_4]);
    assert!(lines.len() == 4 && lines[2].contains("PRIM=SPRITE IIP=0 TME=0"), "{trace}");
    let trace = folder.run("trace scene.gs.zst --frames 2- --vertices");
    assert!(trace.starts_with("frame 2\n") && trace.contains(" X=22 Y=44 Z=0\n"), "{trace}");
    assert!(trace.contains("readback of 2x2 from 16,8 in CT32 base 0 width 3\n"));
    folder.refuses("trace scene.gs.zst --draws 10", "3 frames and 9 draws");
}

#[test]
fn replay_and_vram_stop_after_the_same_draw() {
    let folder = Folder::new();
    let line = folder.run("replay scene.gs.zst --until-draw 4 --out out --vram-out memory");
    assert_eq!(line.trim_end(), DRAW_4);
    let image = folder.image("out/0001.png");
    assert_eq!([13, 16].map(|x| pixel(&image, x, 8)), [GREY, RED]);
    assert!(image == folder.image("out/draw.png"));
    for source in ["scene.gs.zst --until-draw 4", "memory"] {
        folder.run(&format!("vram {source} --width 3 --size 160x224 --out view.png"));
        assert!(image == folder.image("view.png"), "{source}");
    }
    // The palette was overwritten; the frame buffer's corner is one of sixteen greys.
    for (palette, colour) in
        [("", [0x11; 3]), (" --palette 3000", [0xEE; 3]), (" --palette 0x0", GREY)]
    {
        folder.run(&format!("vram memory --base 2000 --width 2 --format t4 --size 8x4{palette}"));
        assert_eq!(folder.image("vram.png").pixels, [colour; 32]);
    }
}

#[test]
fn pixel_lists_what_changed_it_with_each_value() {
    let history = Folder::new().run("pixel scene.gs.zst 16 8 --frame 1");
    let entry = |[r, g, b]: [u8; 3], a: u8, cause: &str| {
        format!("c1 R={r:<3} G={g:<3} B={b:<3} A={a:<3} frame {cause}")
    };
    let expected = [
        "in frame 1, circuit 1 reads 16,8 in CT32 base 0 width 3".into(),
        entry([0; 3], 0, "0, initial state"),
        entry(GREY, 128, "0, draw 0:"),
        entry(TEXEL, 128, "0, draw 2:"),
        entry(GREY, 128, "1, draw 3:"),
        entry(RED, 128, &format!("1, {DRAW_4}")),
        entry(TEXEL, 128, "1, draw 5:"),
    ];
    assert_eq!(history.lines().count(), expected.len(), "{history}");
    assert!(
        history.lines().zip(&expected).all(|(line, start)| line.starts_with(start)),
        "{history}"
    );
}
