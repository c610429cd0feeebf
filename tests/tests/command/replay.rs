//! `replay`, `bench`, `cut`, `gl` and `diff`.

use std::fs;

use serde_json::Value;
use sha2::{Digest, Sha256};
use tessera_cli::hex;
use tessera_dump::Writer;

use crate::scene::{self, GREY, RED, TEXEL};
use crate::{Folder, assert_refusal, pixel};

fn raw_scene() -> Vec<u8> {
    let mut writer = Writer::raw(Vec::new());
    scene::write(&mut writer);
    writer.into_inner()
}

#[test]
fn replay_writes_frames_circuits_memory_and_readback() {
    let folder = Folder::new();
    let outputs = "--out out --circuits --vram-out vram --fifo-out fifo --hash";
    let line = folder.run(&format!("replay scene.gs.zst --ssaa 2 --scale 1 {outputs}"));
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 6);
    let last = folder.image("out/0002.png");
    assert_eq!([15, 16, 18].map(|x| pixel(&last, x, 8)), [GREY, TEXEL, RED]);
    assert!(last == folder.image("out/0002.c1.png"));
    let [vram, fifo] = ["vram", "fifo"].map(|name| fs::read(folder.path().join(name)).unwrap());
    assert_eq!((vram.len(), &fifo), (4 << 20, &[0x10, 0x20, 0x30, 0x80].repeat(12)));
    let words: Vec<_> = line.split_whitespace().collect();
    assert_eq!(words[..2], [vram, fifo].map(|bytes| hex(&Sha256::digest(bytes))));
    assert_eq!(words[3..], ["2:1", "scene"]);

    assert_eq!(folder.run("diff out/0001.png out/0001.c1.png"), "PSNR: inf (identical)\n");
    let report = folder.run("diff out/0000.png out/0002.png --out heat.png");
    assert!(report.contains("pixels: 64 of 35840\nworst pixel: 10,8 is [255, 0, 0]"), "{report}");
    assert_eq!([9, 10].map(|x| pixel(&folder.image("heat.png"), x, 8)), [[0; 3], [255; 3]]);
    folder.refuses("diff out/0000.png out/0002.png --min-psnr 60", "below 60 dB");
}

#[test]
fn every_mistake_gets_one_line_that_names_it() {
    let folder = Folder::new();
    fs::write(folder.path().join("text.gs"), "this is no dump at all").unwrap();
    fs::write(folder.path().join("bad.gsstream"), [1, 0, 7]).unwrap();
    for (arguments, cause) in [
        ("replay new\nline.gs", r#"cannot play "new\nline.gs": No such file"#),
        ("replay text.gs", "not a GS dump"),
        ("info bad.gsstream", "no packet type 7"),
        ("replay scene.gs.zst --ssaa 3", "its values are 1x, 2x, 4x, 8x, 16x"),
        ("replay scene.gs.zst --set ssaa", "is not KEY=VALUE"),
        ("replay scene.gs.zst --device abacus", "no Vulkan device matches \"abacus\""),
        ("replay scene.gs.zst --vram-out ./scene.gs.zst", "is the input"),
        ("replay scene.gs.zst scene.gs.zst --out out", "take one dump"),
        ("bench scene.gs.zst --against text.gs", "cannot read the results"),
        ("diff text.gs text.gs", "cannot read the picture"),
    ] {
        folder.refuses(arguments, cause);
    }
    let mut command = folder.command("replay scene.gs.zst");
    let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "none.json"));
    assert_refusal(command.envs(drivers), "no Vulkan driver");
}

#[test]
fn a_dump_cut_short_plays_its_whole_frames_and_warns() {
    let folder = Folder::new();
    let stream = raw_scene();
    fs::write(folder.path().join("short.GSSTREAM"), &stream[..stream.len() - 100]).unwrap();
    let output = folder.command("replay short.GSSTREAM --out out").output().unwrap();
    let warning = "tessera: warning: the dump is cut short; whole frames in it: 2\n";
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), warning.as_bytes()));
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_fifo_gives_the_pictures_of_the_file_after_a_writer_died_mid_packet() {
    use std::io::Write;
    use std::process::Command;
    use std::time::Duration;

    let folder = Folder::new();
    let fifo = folder.path().join("live");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    folder.run("replay scene.gs.zst --out file");
    let mut replay = folder.command("replay live --follow --frames 4 --out fifo").spawn().unwrap();
    let (stream, mut rng) = (raw_scene(), fastrand::Rng::with_seed(4));
    let mut send = |mut bytes: &[u8]| {
        let mut writer = fs::File::options().write(true).open(&fifo).unwrap();
        while !bytes.is_empty() {
            let piece = bytes.split_off(..rng.usize(1..=bytes.len().min(700))).unwrap();
            writer.write_all(piece).unwrap();
        }
    };
    send(&stream[..stream.len() / 2]);
    while !folder.path().join("fifo/0000.png").exists() {
        assert!(replay.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(50));
    }
    std::thread::sleep(Duration::from_millis(200));
    send(&stream);
    assert!(replay.wait().unwrap().success());
    for (live, file) in [(0, 0), (1, 0), (2, 1), (3, 2)] {
        let [live, file] = [format!("fifo/000{live}.png"), format!("file/000{file}.png")];
        assert!(folder.image(&live) == folder.image(&file), "{live}");
    }
}

#[test]
fn a_cut_replays_to_the_same_pictures_without_the_palette_in_memory() {
    let folder = Folder::new();
    folder.refuses("cut scene.gs.zst --frames 1-3 --out cut.gs.zst", "no frame 3: the dump has 3");
    assert!(!folder.path().join("cut.gs.zst").exists());
    folder.run("cut scene.gs.zst --frames 2 --out cut.gs.zst");
    folder.run("replay cut.gs.zst --out cut");
    assert_eq!(fs::read_dir(folder.path().join("cut")).unwrap().count(), 1);
    assert_eq!(
        [15, 16, 18].map(|x| pixel(&folder.image("cut/0000.png"), x, 8)),
        [GREY, TEXEL, RED]
    );
}

#[test]
fn bench_prints_every_key_for_each_configuration() {
    let folder = Folder::new();
    fs::write(folder.path().join("rival.tsv"), "name\tssaa\twall_ms\nscene\t1\t1000\n").unwrap();
    let lines =
        folder.run("bench scene.gs.zst --configs 1,4:2 --seconds 0 --json --against rival.tsv");
    let rows: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let rates = |row: &Value| ["ssaa", "scale"].map(|key| row[key].as_u64().unwrap());
    assert_eq!(rows.iter().map(rates).collect::<Vec<_>>(), [[1, 1], [4, 2]]);
    let keys = "wall_ms cpu_ms gpu_ms shading_ms dispatches barriers device_mib first_frame_ms";
    for row in &rows {
        assert!(row["dump"] == "scene" && row["device"].is_string());
        assert!(keys.split(' ').all(|key| row[key].as_f64().unwrap() > 0.0), "{row}");
    }
    assert!(rows[0]["wall_ratio"].is_number() && rows[1]["wall_ratio"].is_null());
    assert!(folder.run("bench scene.gs.zst --ssaa 1 --frames 10").contains("late_resident_mib"));
}

#[test]
fn a_gl_script_and_its_command_file_give_one_picture() {
    let folder = Folder::new();
    let script = "glClearColor(1, 0, 0, 1)\nglClear(GL_COLOR_BUFFER_BIT)\nSwapBuffers()\n";
    fs::write(folder.path().join("red.gl"), script).unwrap();
    folder.run("gl red.gl --out script --compile red.glcmd");
    folder.run("replay red.glcmd --out file");
    let image = folder.image("script/0000.png");
    assert!(image == folder.image("file/0000.png") && image.pixels == [RED; 640 * 480]);
    fs::write(folder.path().join("red.gl"), format!("{script}glNonsense()\n")).unwrap();
    folder.refuses("gl red.gl --compile bad.glcmd", "line 4");
    assert!(!folder.path().join("bad.glcmd").exists());
}
