//! Messages and progress on standard error.

use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

/// Draws nothing unless standard error is a terminal.
static PROGRESS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

struct Logger;

impl Log for Logger {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        let prefix = if record.level() == Level::Warn { "warning: " } else { "" };
        let message = plain(&record.args().to_string());
        PROGRESS.suspend(|| _ = writeln!(io::stderr(), "tessera: {prefix}{message}"));
    }

    fn flush(&self) {}
}

pub fn start_logging(verbose: bool) {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(if verbose { LevelFilter::Debug } else { LevelFilter::Warn });
    }
}

/// `text` on one line, with nothing in it that a terminal would obey.
pub fn plain(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

/// A count of `unit`, with a bar if the `total` is known. It vanishes when dropped.
pub fn progress(name: &str, unit: &str, total: Option<u64>) -> ProgressBar {
    let count = if total.is_some() { "{bar:30} {pos}/{len}" } else { "{spinner} {human_pos}" };
    let style = ProgressStyle::with_template(&format!("{{msg}} {count} {unit} {{elapsed}}"));
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar.with_style(style.expect("the template is valid")).with_message(plain(name));
    PROGRESS.add(bar.with_finish(ProgressFinish::AndClear))
}

/// Prints a line of results at once, clear of any progress display.
pub fn print_line(out: &mut impl Write, line: &str) -> io::Result<()> {
    PROGRESS.suspend(|| writeln!(out, "{line}").and_then(|()| out.flush()))
}
