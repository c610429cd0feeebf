//! Finding and starting what the workspace has built.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A file that `cargo build` left beside this test's folder, such as `tessera`.
pub fn built(name: &str) -> PathBuf {
    // Under the rig `current_exe` is the dynamic loader, while the first argument is the test.
    let test = PathBuf::from(env::args_os().next().expect("the test's own path"));
    let profile = test.ancestors().nth(2).expect("the test runs from target/PROFILE/deps");
    let path = profile.join(name);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{} is missing: run `cargo build` first", path.display()))
}

/// The built shared library `name`, such as `tessera_libretro`.
pub fn built_library(name: &str) -> PathBuf {
    built(&format!("{}{name}{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX))
}

/// Starts `program` so that it can load the same Vulkan driver as this test.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    match env::var_os("TESSERA_RUNNER") {
        Some(runner) => {
            let mut command = Command::new(runner);
            command.arg(program);
            command
        }
        None => Command::new(program),
    }
}

/// The built `tessera` command.
pub fn tessera() -> Command {
    command(built(&format!("tessera{}", env::consts::EXE_SUFFIX)))
}

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ lies in the checkout")
}
