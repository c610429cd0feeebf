//! `tessera cut`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tessera_vulkan::Gs;

use crate::content::Content;
use crate::renderer::{DeviceArgs, native};
use crate::span::Span;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A dump, a raw stream or GL commands
    dump: PathBuf,
    /// The frames to keep: N, FIRST-LAST, FIRST- or -LAST [default: all]
    #[arg(long, value_name = "RANGE", visible_alias = "frame", allow_hyphen_values = true)]
    frames: Option<Span>,
    /// The .gs.zst file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let Span { first, last } = args.frames.unwrap_or(Span::ALL);
    let cannot_write = || format!("cannot write {:?}", args.out);
    super::ensure_distinct(&args.dump, &args.out)?;
    let is_named = args.out.to_string_lossy().to_lowercase().ends_with(".gs.zst");
    ensure!(is_named, "{}: PCSX2 needs the name to end in .gs.zst", cannot_write());
    let mut content = Content::open(&args.dump)?;
    let mut gs = Gs::new(args.device.open()?, &native())?;
    content.load(&mut gs)?;
    let progress = terminal::progress(&content.name(), "frames", last.checked_add(1));
    for frame in 0..=last {
        if frame == first {
            gs.start_recording(&args.out, None).with_context(cannot_write)?;
        }
        let Some(privileged) = content.next_frame(&mut gs, |_| {})? else {
            if frame <= first || last != u64::MAX {
                gs.cancel_recording();
                anyhow::bail!(
                    "there is no frame {}: the dump has {frame}",
                    if frame <= first { first } else { last }
                );
            }
            break;
        };
        gs.vsync(&privileged)?;
        progress.inc(1);
    }
    gs.stop_recording();
    gs.take_recording_result().transpose().with_context(cannot_write)?;
    Ok(())
}
