//! `tessera diff`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::image::{Difference, Image};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "A.png")]
    a: PathBuf,
    #[arg(value_name = "B.png")]
    b: PathBuf,
    /// Write a heat map: black where equal, then from blue (1 level) to white (128 or more)
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Fail if the PSNR is below this
    #[arg(long, value_name = "DB")]
    min_psnr: Option<f64>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let (a, b) = (Image::load(&args.a)?, Image::load(&args.b)?);
    let difference = Difference::of(&a, &b)?;
    let Difference { psnr, differing_pixels, worst, .. } = difference;
    if let Some(path) = &args.out {
        difference.heat_map().save(path)?;
    }
    if differing_pixels == 0 {
        writeln!(out, "PSNR: inf (identical)")?;
    } else {
        writeln!(out, "PSNR: {psnr:.2} dB")?;
        writeln!(out, "differing pixels: {differing_pixels} of {}", a.pixels.len())?;
        let (x, y) = (worst as u32 % a.width, worst as u32 / a.width);
        writeln!(out, "worst pixel: {x},{y} is {:?} and {:?}", a.pixels[worst], b.pixels[worst])?;
    }
    let least = args.min_psnr.unwrap_or(0.0);
    ensure!(psnr >= least, "the PSNR is below {least} dB");
    Ok(())
}
