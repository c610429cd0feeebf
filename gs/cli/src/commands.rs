//! The subcommands.

mod bench;
mod cut;
mod diff;
mod gl;
mod info;
mod options;
mod pixel;
mod replay;
mod trace;
mod vram;

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play a dump, and write its pictures, its memory or their hashes
    Replay(replay::Args),
    /// Measure the time that a frame of each dump takes
    Bench(bench::Args),
    /// Summarise a dump, and list each frame's passes with the reason why each ended
    Info(info::Args),
    /// List register writes and draws by name
    Trace(trace::Args),
    /// Write any part of local memory as a PNG, in any format
    Vram(vram::Args),
    /// List the draws and transfers that changed a displayed pixel
    Pixel(pixel::Args),
    /// Write a range of frames as a dump of its own
    Cut(cut::Args),
    /// Draw a script of fixed-function GL commands
    Gl(gl::Args),
    /// Compare two pictures: PSNR, the worst pixel and a heat map
    Diff(diff::Args),
    /// List the keys and values that --set takes
    Options,
}

impl Command {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        match self {
            Self::Replay(args) => replay::run(args, out),
            Self::Bench(args) => bench::run(args, out),
            Self::Info(args) => info::run(args, out),
            Self::Trace(args) => trace::run(args, out),
            Self::Vram(args) => vram::run(args),
            Self::Pixel(args) => pixel::run(args, out),
            Self::Cut(args) => cut::run(args),
            Self::Gl(args) => gl::run(args, out),
            Self::Diff(args) => diff::run(args, out),
            Self::Options => options::run(out),
        }
    }
}

/// Refuses to write over the file that is being read.
fn ensure_distinct(input: &Path, output: &Path) -> Result<()> {
    let same = input.canonicalize().is_ok_and(|input| output.canonicalize().ok() == Some(input));
    ensure!(!same, "{output:?} is the input, which would be lost");
    Ok(())
}
