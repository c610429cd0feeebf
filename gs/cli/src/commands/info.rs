//! `tessera info`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use tessera_model::crtc::Circuit;
use tessera_model::memory::{Buffer, Psm, Rect};
use tessera_model::privileged::Privileged;
use tessera_model::reg::{xdir, ztst};
use tessera_model::trace::{PassEnd, Trace};
use tessera_model::work::Discard;
use tessera_model::{Machine, Settings};

use crate::content::Content;
use crate::inspect::{Event, Inspector, Watcher, describe};
use crate::span::Span;
use crate::terminal::plain;

#[derive(clap::Args)]
pub struct Args {
    dump: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// List only these frames: N, FIRST-LAST, FIRST- or -LAST. Totals are of all frames
    #[arg(long, value_name = "RANGE", visible_alias = "frame", allow_hyphen_values = true)]
    frames: Option<Span>,
}

/// What a frame holds, or the whole dump.
#[derive(Clone, Copy, Default)]
struct Counts {
    draws: u64,
    primitives: u64,
    /// By TRXDIR.
    transfers: [u64; 3],
    upload_bytes: u64,
}

impl Counts {
    fn add(&mut self, event: &Event) {
        match *event {
            Event::Draw(draw) => {
                self.draws += 1;
                self.primitives += draw.primitives;
            }
            Event::Transfer(transfer) => self.transfers[transfer.direction as usize] += 1,
            Event::Image { bytes } => self.upload_bytes += bytes as u64,
            _ => {}
        }
    }

    /// Adds the counts to a JSON object.
    fn insert_into(&self, object: &mut Value) {
        let [uploads, readbacks, copies] = self.transfers;
        let keys = ["draws", "primitives", "uploads", "upload_bytes", "copies", "readbacks"];
        let counts = [self.draws, self.primitives, uploads, self.upload_bytes, copies, readbacks];
        keys.into_iter().zip(counts).for_each(|(key, count)| object[key] = count.into());
    }

    fn text(&self) -> String {
        let Self { draws, primitives, transfers: [uploads, readbacks, copies], upload_bytes } =
            self;
        format!(
            "{draws} draws, {primitives} primitives, {uploads} uploads of {} KiB, {copies} copies, \
             {readbacks} readbacks",
            upload_bytes.div_ceil(1024)
        )
    }
}

#[derive(Default)]
struct Census {
    frame: Counts,
    total: Counts,
    primitives: BTreeMap<&'static str, u64>,
    formats: BTreeMap<&'static str, BTreeSet<Psm>>,
}

impl<T> Watcher<T> for Census {
    fn see(&mut self, event: Event, _: u64, _: &mut T) {
        self.frame.add(&event);
        self.total.add(&event);
        let mut note = |role, used: bool, buffer: Buffer| {
            self.formats.entry(role).or_default().extend(used.then_some(buffer.psm));
        };
        match event {
            Event::Draw(draw) => {
                let (prim, context) = (draw.registers.prim, draw.registers.context());
                *self.primitives.entry(describe::topology(prim.prim())).or_default() +=
                    draw.primitives;
                let touches_z = context.test.ztst() > ztst::ALWAYS || !context.zbuf.zmsk();
                note("frame", true, context.frame_buffer());
                note("z", context.test.zte() && touches_z, context.z_buffer());
                note("texture", prim.tme(), context.texture_buffer(0));
            }
            Event::Transfer(transfer) => {
                note("transfer", transfer.direction != xdir::HOST_TO_LOCAL, transfer.source());
                note("transfer", transfer.direction != xdir::LOCAL_TO_HOST, transfer.destination());
            }
            _ => {}
        }
    }
}

struct Pass {
    frame: Buffer,
    z: Option<Buffer>,
    pixels: Rect,
    primitives: u32,
    level: u32,
    end: PassEnd,
}

struct Frame {
    number: u64,
    first_draw: u64,
    counts: Counts,
    passes: Vec<Pass>,
    /// `None` for what follows the last Vsync.
    privileged: Option<Privileged>,
}

impl Frame {
    fn json(&self) -> Value {
        let buffer = |b: Buffer| json!({"base": b.bp, "width": b.bw, "format": b.psm.name()});
        let area =
            |r: Rect| json!({"x": r.x0, "y": r.y0, "width": r.x1 - r.x0, "height": r.y1 - r.y0});
        let pass = |pass: &Pass| {
            json!({
                "frame": buffer(pass.frame), "z": pass.z.map(buffer), "area": area(pass.pixels),
                "primitives": pass.primitives, "level": pass.level, "end": pass.end.describe(),
            })
        };
        let circuit = |index: usize| {
            let (source, rect) = Circuit::both(self.privileged.as_ref()?)[index]?.footprint();
            Some(json!({"circuit": index + 1, "buffer": buffer(source), "area": area(rect)}))
        };
        let vsync = self.privileged.is_some();
        let mut frame =
            json!({"frame": self.number, "vsync": vsync, "first_draw": self.first_draw});
        self.counts.insert_into(&mut frame);
        frame["circuits"] = (0..2).filter_map(circuit).collect();
        frame["passes"] = self.passes.iter().map(pass).collect();
        frame
    }

    fn print(&self, out: &mut impl Write) -> Result<()> {
        let (number, passes) = (self.number, self.passes.len());
        writeln!(out, "\nframe {number}: {passes} passes, {}", self.counts.text())?;
        if self.counts.draws != 0 {
            writeln!(
                out,
                "  draws {}-{}",
                self.first_draw,
                self.first_draw + self.counts.draws - 1
            )?;
        }
        for (index, pass) in self.passes.iter().enumerate() {
            let z = pass.z.map(|z| format!(" with {}", describe::buffer(z))).unwrap_or_default();
            writeln!(
                out,
                "  pass {index}: {} primitives, {} in {}{z}, level {}; ended by: {}",
                pass.primitives,
                describe::area(pass.pixels),
                describe::buffer(pass.frame),
                pass.level,
                pass.end.describe()
            )?;
        }
        let vsync = self.privileged.as_ref().map_or("no vsync follows".into(), describe::vsync);
        Ok(writeln!(out, "  {vsync}")?)
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let mut content = Content::open(&args.dump)?;
    let start = content.start().map(|start| (start.version, start.serial.clone(), start.crc));
    let (version, serial, crc) = start.unwrap_or_default();
    let mut machine = Machine::new(Discard::default(), Settings::default());
    machine.set_tracing(true);
    let mut inspector = Inspector::new(&mut machine, Census::default(), None);
    // Frames are printed as they pass, so that memory does not grow with their number.
    if args.json {
        write!(out, "{{\"frame_list\":[")?;
    } else {
        let version = version.map_or("no state".into(), |n| format!("state version {n}"));
        let serial = if serial.is_empty() { "unknown".into() } else { plain(&serial) };
        writeln!(out, "{}: {version}, serial {serial}, CRC {crc:08X}", plain(&content.name()))?;
    }
    let (mut frames, mut listed, mut passes, mut last) = (0, 0, 0, None);
    loop {
        let first_draw = inspector.draws();
        let privileged = content.next_frame(&mut inspector, |_| {})?;
        let (machine, census) = inspector.end_frame();
        machine.end_frame();
        let pass = |trace| match trace {
            Trace::Pass { frame, z, pixels, primitives, level, end } => {
                Some(Pass { frame, z, pixels, primitives, level, end })
            }
            _ => None,
        };
        let frame = Frame {
            number: frames,
            first_draw,
            counts: std::mem::take(&mut census.frame),
            passes: machine.take_trace().into_iter().filter_map(pass).collect(),
            privileged,
        };
        passes += frame.passes.len();
        let exists =
            privileged.is_some() || frame.counts.draws != 0 || frame.counts.transfers != [0; 3];
        if exists && args.frames.unwrap_or(Span::ALL).contains(frames) {
            match args.json {
                true => write!(out, "{}{}", if listed == 0 { "" } else { "," }, frame.json())?,
                false => frame.print(out)?,
            }
            listed += 1;
        }
        if privileged.is_none() {
            break;
        }
        (frames, last) = (frames + 1, privileged);
    }

    let census = inspector.parts().1;
    let names = |formats: &BTreeSet<Psm>| formats.iter().map(|psm| psm.name()).collect::<Vec<_>>();
    let formats: BTreeMap<_, _> =
        census.formats.iter().map(|(role, set)| (role, names(set))).collect();
    let video =
        last.map(|last| format!("{:?} {:?}", last.video_mode(), last.scan()).to_lowercase());
    if args.json {
        let mut summary = json!({
            "dump": content.name(), "version": version, "serial": serial, "crc": crc,
            "cut_short": content.player().is_some_and(|player| player.is_cut_short()),
            "video": video, "frames": frames, "passes": passes,
        });
        census.total.insert_into(&mut summary);
        summary["primitives_by_kind"] = json!(census.primitives);
        summary["formats"] = json!(formats);
        return Ok(writeln!(out, "],{}", &summary.to_string()[1..])?);
    }
    writeln!(out, "\n{frames} frames: {passes} passes, {}", census.total.text())?;
    video.iter().try_for_each(|video| writeln!(out, "  video: {video}"))?;
    for (kind, count) in &census.primitives {
        writeln!(out, "  {kind}: {count}")?;
    }
    for (role, names) in formats.iter().filter(|(_, names)| !names.is_empty()) {
        writeln!(out, "  {role} formats: {}", names.join(" "))?;
    }
    Ok(())
}
