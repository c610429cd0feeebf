//! `tessera vram`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tessera_dump::Reader;
use tessera_model::memory::{self, Buffer, Psm, Rect};
use tessera_vulkan::Gs;

use crate::content::Content;
use crate::inspect::Inspector;
use crate::renderer::DeviceArgs;
use crate::view::View;

#[derive(clap::Args)]
pub struct Args {
    /// A dump, or the 4 MiB that `replay --vram-out` wrote
    dump: PathBuf,
    /// The PNG file to write
    #[arg(long, value_name = "FILE", default_value = "vram.png")]
    out: PathBuf,
    /// The base in blocks, as in TBP0; FBP and ZBP count 32 blocks
    #[arg(long, value_name = "BLOCK", default_value = "0", value_parser = block)]
    base: u32,
    /// The buffer width in units of 64 pixels, as in TBW and FBW
    #[arg(long, value_name = "N", default_value = "10", value_parser = clap::value_parser!(u32).range(..64))]
    width: u32,
    /// CT32, CT24, CT16, CT16S, T8, T4, T8H, T4HL, T4HH, Z32, Z24, Z16 or Z16S
    #[arg(long, value_name = "PSM", default_value = "CT32", value_parser = format)]
    format: Psm,
    /// The picture's size [default: the buffer width by 512]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// Look indices up in the CSM1 palette at this block, as in CBP [default: shades of grey]
    #[arg(long, value_name = "BLOCK", value_parser = block)]
    palette: Option<u32>,
    /// CT32, CT16 or CT16S
    #[arg(long, value_name = "PSM", default_value = "CT32", value_parser = format, requires = "palette")]
    palette_format: Psm,
    /// Show alpha as grey
    #[arg(long)]
    alpha: bool,
    /// Look at the end of this frame [default: the end of the dump]
    #[arg(long, value_name = "N", conflicts_with = "until_draw")]
    frame: Option<u64>,
    /// Look just after this draw
    #[arg(long, value_name = "N")]
    until_draw: Option<u64>,
    #[command(flatten)]
    device: DeviceArgs,
}

fn block(text: &str) -> Result<u32> {
    let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let block =
        hexadecimal.map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16))?;
    ensure!(block < memory::BLOCKS, "local memory has {} blocks", memory::BLOCKS);
    Ok(block)
}

fn format(text: &str) -> Result<Psm> {
    let name = text.to_uppercase();
    let found = Psm::ALL.into_iter().find(|psm| psm.name() == name.trim_start_matches("PSM"));
    found.with_context(|| format!("the formats are {}", Psm::ALL.map(Psm::name).join(", ")))
}

fn size(text: &str) -> Result<[u32; 2]> {
    let (width, height) = text.split_once(['x', 'X']).context("expected WxH")?;
    let size = [width.parse()?, height.parse()?];
    ensure!(size.iter().all(|side| (1..=8192).contains(side)), "each side is from 1 to 8192");
    Ok(size)
}

pub fn run(args: &Args) -> Result<()> {
    super::ensure_distinct(&args.dump, &args.out)?;
    ensure!(args.palette.is_none() || args.format.is_indexed(), "only T formats have a palette");
    let is_colour = matches!(args.palette_format, Psm::Ct32 | Psm::Ct16 | Psm::Ct16S);
    ensure!(is_colour, "a palette is CT32, CT16 or CT16S");
    let [width, height] = args.size.unwrap_or([64 * args.width.max(1), 512]);
    let view = View {
        buffer: Buffer::new(args.base, args.width, args.format),
        rect: Rect::sized(0, 0, width, height),
        palette: args.palette.map(|base| Buffer::new(base, 1, args.palette_format)),
        alpha: args.alpha,
    };
    view.image(&memory(args)?).save(&args.out)
}

fn memory(args: &Args) -> Result<Vec<u32>> {
    let is_image = args.dump.metadata().is_ok_and(|file| file.len() == memory::BYTES as u64)
        && matches!(Reader::open(&args.dump), Err(tessera_dump::Error::NotADump));
    if is_image {
        ensure!(args.frame.or(args.until_draw).is_none(), "a memory image has no frames or draws");
        return Ok(bytemuck::pod_collect_to_vec(&std::fs::read(&args.dump)?));
    }
    let mut content = Content::open(&args.dump)?;
    let mut gs = Gs::new(args.device.open()?, &crate::renderer::native())?;
    let mut inspector = Inspector::new(&mut gs, (), args.until_draw);
    for frame in 0.. {
        let privileged = content.next_frame(&mut inspector, |_| {})?;
        inspector.end_frame();
        if inspector.stopped_at().is_some() {
            break;
        }
        let Some(privileged) = privileged else {
            ensure!(args.frame.is_none(), "there is no such frame: the dump has {frame}");
            ensure!(
                args.until_draw.is_none(),
                "there is no such draw: the dump has {}",
                inspector.draws()
            );
            break;
        };
        inspector.parts().0.vsync(&privileged)?;
        if args.frame == Some(frame) {
            break;
        }
    }
    Ok(gs.memory()?.to_vec())
}
