//! `tessera gl`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tessera_vulkan::Gs;

use super::replay::{self, Outputs};
use crate::content::Content;
use crate::renderer::{DeviceArgs, OptionArgs};

#[derive(clap::Args)]
pub struct Args {
    /// A text file of GL commands, or a .glcmd file
    script: PathBuf,
    /// Write the script as a .glcmd file, which the core plays
    #[arg(long, value_name = "FILE")]
    compile: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    options: OptionArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let options = args.options.options()?;
    args.outputs.ensure_spares(&args.script)?;
    if let Some(path) = &args.compile {
        super::ensure_distinct(&args.script, path)?;
        let failed = || format!("cannot compile {:?} to {path:?}", args.script);
        compile(&args.script, path).with_context(failed)?;
        if args.outputs.are_none() {
            return Ok(());
        }
    }
    let content = Content::script(&args.script)?;
    replay::play(content, Gs::new(args.device.open()?, &options)?, None, &args.outputs, out)
}

/// A mistake in the script leaves whatever was at `path`.
fn compile(script: &Path, path: &Path) -> Result<()> {
    let (script, path) = (File::open(script)?, std::path::absolute(path)?);
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    tessera_gl::file::compile(script, std::io::BufWriter::new(&mut file))?;
    file.persist(&path)?;
    Ok(())
}
