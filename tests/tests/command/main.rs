//! The `tessera` command as a user runs it, recording, and garbage on the GPU.

mod debugger;
mod garbage;
mod recording;
mod replay;
mod scene;

use std::path::Path;
use std::process::{Command, Output};

use tessera_cli::image::Image;
use tessera_tests::programs::tessera;

/// A scratch folder that holds `scene.gs.zst`, and in which commands run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("two words ж").tempdir().unwrap();
        scene::save(folder.path());
        Self(folder)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = tessera();
        command.args(arguments.split(' ')).current_dir(self.path());
        command.env("XDG_CACHE_HOME", self.path());
        command
    }

    /// The output of a command that must succeed without a word on standard error.
    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success() && stderr.is_empty(), "{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        assert_refusal(&mut self.command(arguments), cause);
    }

    #[track_caller]
    fn image(&self, name: &str) -> Image {
        Image::load(&self.path().join(name)).unwrap()
    }
}

/// Checks that a command fails with one line that names `cause`.
#[track_caller]
fn assert_refusal(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
    assert_eq!(output.status.code(), Some(1));
}

fn pixel(image: &Image, x: u32, y: u32) -> [u8; 3] {
    image.pixels[(y * image.width + x) as usize]
}
