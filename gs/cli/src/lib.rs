//! The `tessera` command: replays, measures and debugs GS dumps without a window.

#![forbid(unsafe_code)]

mod commands;
mod content;
pub mod image;
mod inspect;
mod renderer;
mod span;
mod terminal;
mod view;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

/// Replays, measures and debugs PlayStation 2 Graphics Synthesizer dumps
#[derive(Parser)]
#[command(name = "tessera", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Log the renderer's messages, not only its warnings
    #[arg(short, long, global = true)]
    verbose: bool,
}

/// Runs the command that the process's arguments ask for.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    terminal::start_logging(arguments.verbose);
    let mut out = io::BufWriter::new(io::stdout());
    let result = arguments.command.run(&mut out).and(out.flush().map_err(Into::into));
    // A reader such as `head` has seen enough.
    let reader_left = |error: &anyhow::Error| {
        error.chain().len() == 1
            && error
                .downcast_ref::<io::Error>()
                .is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
    };
    match result {
        Err(error) if !reader_left(&error) => {
            log::error!("{error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Bytes in lower-case hexadecimal, as hashes are printed.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
