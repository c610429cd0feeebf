//! Programs built against an installed libtessera, with nothing but pkg-config.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tessera_cli::image::Image;
use tessera_tests::corpus;
use tessera_tests::programs::{built_library, command, repository, tessera};

use crate::{compile, run};

struct Installation(TempDir);

impl Installation {
    fn new() -> Self {
        let prefix = TempDir::new().unwrap();
        run(Command::new("make")
            .args(["--assume-old=all", "install-library", "DESTDIR="])
            .arg(format!("PREFIX={}", prefix.path().display()))
            .arg(format!("OUT={}", built_library("tessera").parent().unwrap().display()))
            .env_remove("MAKEFLAGS")
            .current_dir(repository()));
        Self(prefix)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Builds `source` with the flags that pkg-config gives for `query`.
    fn build(&self, source: &str, query: &[&str]) {
        let flags = run(Command::new("pkg-config")
            .args(["--cflags", "--libs"])
            .args(query)
            .env("PKG_CONFIG_PATH", self.path("lib/pkgconfig")));
        compile(source, &self.path("program"), str::from_utf8(&flags).unwrap().split_whitespace());
    }

    fn program(&self) -> Command {
        let mut program = command(self.path("program"));
        program.env("LD_LIBRARY_PATH", self.path("lib")).current_dir(self.0.path());
        program
    }

    /// Checks that examples/replay.c writes what has the hashes that the command prints.
    fn compare_with_the_command(&self, dump: &Path, option: &str) {
        let mut program = self.program();
        if std::env::var_os("TESSERA_VALIDATE").is_some_and(|value| value == "1") {
            program.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
            program.env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");
        }
        let complaints = run(program.args([option, "--out", "out"]).arg(dump));
        assert_eq!(String::from_utf8_lossy(&complaints), "");
        let hashes = ["memory", "fifo", "frames"].map(|part| {
            match fs::read(self.path(&format!("out.{part}"))).unwrap() {
                bytes if bytes.is_empty() && part == "fifo" => "-".to_owned(),
                bytes => Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect(),
            }
        });
        let line = run(tessera().args(["replay", "--hash", "--set", option]).arg(dump));
        let expected: Vec<_> = str::from_utf8(&line).unwrap().split(' ').take(3).collect();
        assert_eq!(hashes[..], expected, "{}", dump.display());
    }
}

#[test]
fn the_first_picture_comes_from_the_static_library() {
    let installed = Installation::new();
    fs::remove_file(installed.path("lib/libtessera.so")).unwrap();
    installed.build("examples/first_picture.c", &["--static", "tessera"]);
    let file = run(&mut installed.program());
    let pixels = file.strip_prefix(b"P6 640 448 255\n").unwrap().as_chunks::<3>().0;
    assert_eq!(pixels.len(), 640 * 448);
    assert_eq!([pixels[300 * 640 + 320], pixels[40 * 640 + 60]], [[0xFF, 0x80, 0x20], [0; 3]]);
}

#[test]
fn the_interface_keeps_its_promises_and_its_recording_replays_on_a_borrowed_device() {
    let installed = Installation::new();
    installed.build("tests/c/api.c", &["tessera"]);
    run(&mut installed.program());

    let recording = installed.path("recording.gs.zst");
    run(tessera().args(["replay", "--ssaa", "2", "--out"]).args([installed.0.path(), &recording]));
    let live = fs::read(installed.path("last.rgba")).unwrap();
    let live: Vec<_> = live.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
    assert!(Image::load(&installed.path("0002.png")).unwrap().pixels == live);
    assert!(!installed.path("0003.png").exists());

    installed.build("examples/replay.c", &["tessera", "vulkan"]);
    installed.compare_with_the_command(&recording, "scale=2x");
    let timed = run(installed.program().args(["ssaa=1x", "--seconds", "0.001"]).arg(&recording));
    let (milliseconds, _) = str::from_utf8(&timed).unwrap().split_once('\t').unwrap();
    assert!(milliseconds.parse::<f64>().unwrap() > 0.0);
}

#[test]
fn corpus_dumps_have_the_commands_hashes_on_a_borrowed_device() {
    let Some(corpus) = corpus::folder() else { return };
    let installed = Installation::new();
    installed.build("examples/replay.c", &["tessera", "vulkan"]);
    for (dump, option) in [
        ("dumps/boot-logo.gs.xz", "ssaa=1x"),
        ("dumps/channel-shuffle.gs.zst", "ssaa=4x"),
        ("conformance/readback.gs.zst", "ssaa=1x"),
    ] {
        installed.compare_with_the_command(&corpus.join(dump), option);
    }
}
