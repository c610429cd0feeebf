//! `tessera pixel`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tessera_model::crtc::{Geometry, Screen};
use tessera_model::memory::{BLOCK_WORDS, Buffer, Rect};
use tessera_model::privileged::Privileged;
use tessera_model::reg::{self, xdir};
use tessera_model::sampling::Sampling;
use tessera_model::snapshot::Transfer;
use tessera_model::work::Discard;
use tessera_model::{Machine, Settings};
use tessera_vulkan::Gs;

use crate::content::Content;
use crate::inspect::{Event, Inspector, Watcher, describe};
use crate::renderer::{DeviceArgs, native};
use crate::view;

#[derive(clap::Args)]
pub struct Args {
    dump: PathBuf,
    /// The column in the picture that `replay --out` writes at scale 1
    x: u32,
    /// The row in that picture
    y: u32,
    /// The frame that shows the pixel [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    #[command(flatten)]
    device: DeviceArgs,
}

/// A pixel of local memory that a read circuit shows.
struct Watched {
    /// Counted from 1.
    circuit: usize,
    buffer: Buffer,
    at: [u32; 2],
    value: Option<u32>,
}

impl Watched {
    /// Whether `rect` of `buffer` has a pixel in this one's block.
    fn is_near(&self, buffer: Buffer, rect: Rect) -> bool {
        let block = self.buffer.locate(self.at[0], self.at[1]).0 as u32 / BLOCK_WORDS;
        // No block is smaller than 8 by 8. Transfers wrap at 2048.
        let steps = |from: i32, to: i32| (from & !7..to).step_by(8).map(|n| n as u32 % 2048);
        steps(rect.y0, rect.y1)
            .any(|y| steps(rect.x0, rect.x1).any(|x| buffer.block(x, y) == block))
    }
}

struct History<'a, W> {
    out: &'a mut W,
    result: Result<()>,
    pixels: Vec<Watched>,
    frame: u64,
    /// The transfer in progress, if it may reach one of the pixels.
    transfer: Option<Transfer>,
}

impl<W: Write> History<'_, W> {
    fn is_near(&self, buffer: Buffer, rect: Rect) -> bool {
        self.pixels.iter().any(|pixel| pixel.is_near(buffer, rect))
    }

    /// Prints each pixel that has changed, with `cause`.
    fn look(&mut self, gs: &mut Gs, cause: &str) -> Result<()> {
        let memory = gs.memory()?;
        for pixel in &mut self.pixels {
            let value = pixel.buffer.read(memory, pixel.at[0], pixel.at[1]);
            if pixel.value.replace(value) != Some(value) {
                let [r, g, b, a] = view::colour(value, pixel.buffer.psm.bits());
                let colour = format!("R={r:<3} G={g:<3} B={b:<3} A={a:<3}");
                writeln!(self.out, "c{} {colour} frame {}, {cause}", pixel.circuit, self.frame)?;
            }
        }
        Ok(())
    }

    fn follow(&mut self, transfer: &Transfer) {
        let Transfer { trxpos, trxreg, direction, .. } = *transfer;
        let rect = Rect::sized(trxpos.dsax(), trxpos.dsay(), trxreg.rrw(), trxreg.rrh());
        let writes = matches!(direction, xdir::HOST_TO_LOCAL | xdir::LOCAL_TO_LOCAL);
        self.transfer = (writes && self.is_near(transfer.destination(), rect)).then_some(*transfer);
    }
}

impl<W: Write> Watcher<Gs> for History<'_, W> {
    fn see(&mut self, event: Event, _: u64, gs: &mut Gs) {
        if let Event::Transfer(transfer) = event {
            self.follow(transfer);
        }
        let cause = match event {
            Event::Draw(draw) => {
                let context = draw.registers.context();
                let buffers = [context.frame_buffer(), context.z_buffer()];
                let is_near = buffers.into_iter().any(|buffer| self.is_near(buffer, draw.bounds));
                is_near.then(|| describe::draw(draw))
            }
            Event::Transfer(_) | Event::Image { .. } | Event::Write { address: reg::HWREG, .. } => {
                self.transfer.as_ref().map(describe::transfer)
            }
            _ => None,
        };
        if let Some(cause) = cause.filter(|_| self.result.is_ok()) {
            self.result = self.look(gs, &cause);
        }
    }
}

/// The number and the privileged registers of the wanted frame.
fn find_frame(args: &Args) -> Result<(u64, Privileged)> {
    let mut content = Content::open(&args.dump)?;
    ensure!(args.dump.is_file(), "{:?} is read twice, so it cannot be a FIFO", args.dump);
    let mut machine = Machine::new(Discard::default(), Settings::default());
    let mut found: Option<(u64, Privileged)> = None;
    while let Some(privileged) = content.next_frame(&mut machine, |_| {})? {
        let frame = found.map_or(0, |(before, _)| before + 1);
        found = Some((frame, privileged));
        if args.frame == Some(frame) {
            return Ok((frame, privileged));
        }
    }
    let frames = found.map_or(0, |(last, _)| last + 1);
    let last = found.filter(|_| args.frame.is_none());
    last.with_context(|| format!("there is no such frame: the dump has {frames}"))
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let (shown, privileged) = find_frame(args)?;
    // With anti-blur, which does not move the picture, the circuits would lose their numbers.
    let options = native().with("anti_blur", "off")?;
    let screen = Screen::new(&privileged, &options, Sampling::default(), Default::default());
    let Geometry { width, height, .. } = screen.geometry;
    ensure!(args.x < width && args.y < height, "the picture of frame {shown} is {width}x{height}");
    let mut pixels = Vec::new();
    for (source, circuit) in screen.sources([args.x, args.y]).into_iter().zip(1..) {
        let Some((buffer, at @ [x, y])) = source else { continue };
        let place = describe::buffer(buffer);
        writeln!(out, "in frame {shown}, circuit {circuit} reads {x},{y} in {place}")?;
        pixels.push(Watched { circuit, buffer, at, value: None });
    }
    if pixels.is_empty() {
        return Ok(writeln!(out, "in frame {shown}, no circuit reads there: it is background")?);
    }

    let mut content = Content::open(&args.dump)?;
    let mut gs = Gs::new(args.device.open()?, &native())?;
    let history = History { out, result: Ok(()), pixels, frame: 0, transfer: None };
    let mut inspector = Inspector::new(&mut gs, history, None);
    content.load(&mut inspector)?;
    let (gs, history) = inspector.parts();
    history.follow(&gs.snapshot().transfer);
    history.look(gs, "initial state")?;
    while let Some(privileged) = content.next_frame(&mut inspector, |_| {})? {
        let (gs, history) = inspector.end_frame();
        std::mem::replace(&mut history.result, Ok(()))?;
        if history.frame == shown {
            break;
        }
        gs.vsync(&privileged)?;
        history.look(gs, "EXTWRITE")?;
        history.frame += 1;
    }
    Ok(())
}
