//! C and C++ programs that use libtessera, and modules that the core hosts.

mod library;
mod module;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use tessera_tests::programs::repository;

/// Runs a command that must succeed without a word on standard error, and returns its output.
#[track_caller]
fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success() && err.is_empty(),
        "{command:?}: {}\n{out}{err}",
        output.status
    );
    output.stdout
}

/// Compiles a file of the checkout, as strict C99 or C++11, in the folder of `output`.
fn compile(source: &str, output: &Path, flags: impl IntoIterator<Item: AsRef<OsStr>>) {
    let (compiler, standard) =
        if source.ends_with(".c") { ("cc", "-std=c99") } else { ("c++", "-std=c++11") };
    run(Command::new(compiler)
        .args([standard, "-pedantic", "-Wall", "-Wextra", "-Werror", "-o"])
        .args([output, &repository().join(source)])
        .args(flags)
        .args(["-lm", "-pthread"])
        .current_dir(output.parent().unwrap()));
}
