//! `tessera bench`.

mod loaded;
mod measure;
mod report;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use self::loaded::Loaded;
use self::report::{Rival, Row};
use crate::content::{self, cannot_play};
use crate::renderer::{ConfigArgs, DeviceArgs, OptionArgs};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "DUMP", required = true)]
    dumps: Vec<PathBuf>,
    /// Print a line of JSON for each dump and configuration
    #[arg(long)]
    json: bool,
    /// Time each dump and configuration for this long; GPU stages take a third as long again
    #[arg(long, value_name = "S", default_value = "0.4", value_parser = seconds)]
    seconds: Duration,
    /// Add another renderer's times over ours, from JSON lines or tab-separated values
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Loop for this many frames instead, and compare time and memory early and late
    #[arg(long, value_name = "N", conflicts_with_all = ["seconds", "against"])]
    frames: Option<u64>,
    #[command(flatten)]
    options: OptionArgs,
    #[command(flatten)]
    configs: ConfigArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    // The method's scanout is progressive.
    let progressive = tessera_model::options::Options::default().with("deinterlace", "off")?;
    let configurations = args.configs.each(args.options.over(progressive)?)?;
    let rival = args.against.as_deref().map(Rival::read).transpose()?;
    for path in &args.dumps {
        path.metadata().with_context(|| cannot_play(path))?;
    }
    let device = args.device.open()?;
    let runs = args.dumps.len() * configurations.len();
    let progress = terminal::progress("bench", "runs", Some(runs as u64));
    let mut rows = Vec::new();
    for path in &args.dumps {
        let mut dump = Loaded::read(path).with_context(|| cannot_play(path))?;
        for options in &configurations {
            let figures = match args.frames {
                Some(frames) => measure::soak(&device, options, &mut dump, frames),
                None => measure::speed(&device, options, &mut dump, args.seconds),
            };
            let mut row = Row::new();
            row.insert("dump".into(), content::name(path).into());
            row.insert("device".into(), device.name().into());
            row.insert("ssaa".into(), options.sampling().samples().into());
            row.insert("scale".into(), options.scale().into());
            for (key, figure) in figures.with_context(|| cannot_play(path))? {
                row.insert(key, report::rounded(figure));
            }
            rival.iter().for_each(|rival| rival.compare(&mut row));
            if args.json {
                terminal::print_line(out, &serde_json::to_string(&row)?)?;
            }
            rows.push(row);
            progress.inc(1);
        }
    }
    drop(progress);
    if rival.is_some() && !rows.iter().any(|row| row.contains_key("wall_ratio")) {
        log::warn!("the other results have none of these dumps at these settings");
    }
    if !args.json {
        write!(out, "{}", report::tables(&rows))?;
    }
    Ok(())
}
