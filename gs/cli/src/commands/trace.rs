//! `tessera trace`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use tessera_model::Machine;
use tessera_model::reg;
use tessera_model::work::Discard;

use crate::content::Content;
use crate::inspect::{Event, Inspector, Watcher, describe};
use crate::span::Span;

#[derive(clap::Args)]
pub struct Args {
    dump: PathBuf,
    /// Only these frames: N, FIRST-LAST, FIRST- or -LAST
    #[arg(long, value_name = "RANGE", visible_alias = "frame", allow_hyphen_values = true)]
    frames: Option<Span>,
    /// Only these draws, each with the writes since the draw before it
    #[arg(long, value_name = "RANGE", visible_alias = "draw", allow_hyphen_values = true)]
    draws: Option<Span>,
    /// Show the writes to vertex registers too
    #[arg(long)]
    vertices: bool,
}

struct Printer<'a, W> {
    out: &'a mut W,
    result: io::Result<()>,
    frames: Span,
    draws: Span,
    vertices: bool,
    frame: u64,
    /// The last frame whose heading was printed.
    headed: Option<u64>,
    /// The last PRIM written for this draw.
    prim: Option<u64>,
}

impl<W: Write> Printer<'_, W> {
    fn print(&mut self, draw: u64, line: impl FnOnce() -> String) {
        if self.result.is_ok() && self.frames.contains(self.frame) && self.draws.contains(draw) {
            let is_new = self.headed.replace(self.frame) != Some(self.frame);
            let heading = if is_new { format!("frame {}\n", self.frame) } else { String::new() };
            self.result = writeln!(self.out, "{heading}  {}", line());
        }
    }
}

fn is_vertex_register(address: u8) -> bool {
    use reg::*;
    matches!(address, RGBAQ | RGBAQ_ALIAS | ST | UV | FOG | XYZF2 | XYZ2 | XYZF3 | XYZ3)
}

impl<T, W: Write> Watcher<T> for Printer<'_, W> {
    fn see(&mut self, event: Event, draw: u64, _: &mut T) {
        match event {
            Event::Write { address, value } => {
                // Each strip of a draw writes the same PRIM again.
                let restart = address == reg::PRIM && self.prim.replace(value) == Some(value);
                if self.vertices || !restart && !is_vertex_register(address) {
                    self.print(draw, || format!("  {}", describe::write(address, value)));
                }
            }
            Event::Transfer(transfer) => self.print(draw, || describe::transfer(transfer)),
            Event::Image { bytes } => self.print(draw, || format!("  IMAGE       {bytes} bytes")),
            Event::Readback(data) => {
                self.print(draw, || format!("  ReadFIFO    {} bytes", data.len()))
            }
            Event::Draw(ended) => {
                self.prim = None;
                self.print(draw, || describe::draw(ended));
            }
        }
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let mut content = Content::open(&args.dump)?;
    let (frames, draws) = (args.frames.unwrap_or(Span::ALL), args.draws.unwrap_or(Span::ALL));
    let printer = Printer {
        out,
        result: Ok(()),
        frames,
        draws,
        vertices: args.vertices,
        frame: 0,
        headed: None,
        prim: None,
    };
    let mut machine = Machine::new(Discard::default(), Default::default());
    let mut inspector = Inspector::new(&mut machine, printer, Some(draws.last));
    loop {
        let privileged = content.next_frame(&mut inspector, |_| {})?;
        inspector.end_frame();
        let draw = inspector.draws();
        let (_, printer) = inspector.parts();
        if let Some(privileged) = &privileged {
            printer.print(draw, || describe::vsync(privileged));
            printer.frame += 1;
        }
        std::mem::replace(&mut printer.result, Ok(()))?;
        if privileged.is_none() || printer.frame > frames.last || draw > draws.last {
            let frames = printer.frame;
            anyhow::ensure!(
                printer.headed.is_some() || args.frames.or(args.draws).is_none(),
                "nothing lies in that range; {frames} frames and {draw} draws were read"
            );
            return Ok(());
        }
    }
}
