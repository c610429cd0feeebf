//! `tessera replay`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tessera_model::crtc::Circuit;
use tessera_model::privileged::Privileged;
use tessera_vulkan::Gs;

use crate::content::Content;
use crate::image::Image;
use crate::inspect::{Draw, Event, Inspector, Watcher, describe};
use crate::renderer::{ConfigArgs, DeviceArgs, OptionArgs};
use crate::{hex, terminal, view};

#[derive(clap::Args)]
pub struct Args {
    /// A dump (.gs, .gs.xz, .gs.zst), a raw stream (.gsstream or a FIFO) or GL commands (.glcmd)
    #[arg(value_name = "DUMP", required = true)]
    dumps: Vec<PathBuf>,
    /// Stop after this draw, and with --out write the buffer that it drew to as draw.png
    #[arg(long, value_name = "N")]
    until_draw: Option<u64>,
    /// At the end of a stream, wait for more and for the next writer
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    options: OptionArgs,
    #[command(flatten)]
    configs: ConfigArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(clap::Args)]
pub struct Outputs {
    /// Write each frame as DIR/NNNN.png, from 0000
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Add NNNN.c1.png and NNNN.c2.png: each read circuit's rectangle of local memory
    #[arg(long, requires = "out")]
    circuits: bool,
    /// Write the 4 MiB of local memory at the end
    #[arg(long, value_name = "FILE")]
    vram_out: Option<PathBuf>,
    /// Write all bytes that the dump reads back
    #[arg(long, value_name = "FILE")]
    fifo_out: Option<PathBuf>,
    /// Print the SHA-256 of local memory, of the bytes read back and of all frames
    #[arg(long)]
    hash: bool,
    /// Stop after this many frames
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
}

impl Outputs {
    fn writes_files(&self) -> bool {
        self.out.is_some() || self.vram_out.is_some() || self.fifo_out.is_some()
    }

    pub fn are_none(&self) -> bool {
        !self.writes_files() && !self.hash
    }

    /// Refuses to write over `input`.
    pub fn ensure_spares(&self, input: &Path) -> Result<()> {
        let mut files = self.vram_out.iter().chain(&self.fifo_out);
        files.try_for_each(|output| super::ensure_distinct(input, output))
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let configurations = args.configs.each(args.options.options()?)?;
    ensure!(
        !args.outputs.writes_files() || args.dumps.len() * configurations.len() == 1,
        "--out, --vram-out and --fifo-out take one dump in one configuration"
    );
    args.outputs.ensure_spares(&args.dumps[0])?;
    let open = if args.follow { Content::follow } else { Content::open };
    // A bad file is reported without the wait for a device.
    let mut first = Some(open(&args.dumps[0])?);
    let device = args.device.open()?;
    for options in &configurations {
        for path in &args.dumps {
            let content = first.take().map_or_else(|| open(path), Ok)?;
            play(content, Gs::new(device.clone(), options)?, args.until_draw, &args.outputs, out)?;
        }
    }
    Ok(())
}

/// Plays `content` to its end, or to the end of draw `until_draw`.
pub fn play(
    mut content: Content,
    mut gs: Gs,
    until_draw: Option<u64>,
    outputs: &Outputs,
    out: &mut impl Write,
) -> Result<()> {
    let mut results = Results::new(outputs, &content.name())?;
    match until_draw {
        None => {
            while results.wants_more()
                && let Some(privileged) =
                    content.next_frame(&mut gs, |bytes| results.read(bytes))?
            {
                results.show(&mut gs, &privileged)?;
            }
        }
        Some(last) => {
            let draw = play_until(&mut content, &mut gs, last, &mut results)?;
            terminal::print_line(out, &describe::draw(&draw))?;
            if let Some(folder) = &outputs.out {
                view::frame_buffer(gs.memory()?, &draw.registers).save(&folder.join("draw.png"))?;
            }
        }
    }
    if let Some(hashes) = results.finish(&mut gs)? {
        let (name, sampling) = (terminal::plain(&content.name()), gs.sampling());
        let (ssaa, scale) = (sampling.samples(), sampling.scale());
        terminal::print_line(out, &format!("{hashes} {ssaa}:{scale} {name}"))?;
    }
    Ok(())
}

/// Shows the frame of draw `last` as it is when that draw ends, and returns the draw.
fn play_until(
    content: &mut Content,
    gs: &mut Gs,
    last: u64,
    results: &mut Results,
) -> Result<Draw> {
    let mut inspector = Inspector::new(gs, results, Some(last));
    loop {
        let privileged = content.next_frame(&mut inspector, |_| {})?;
        let (gs, results) = inspector.end_frame();
        if let Some(privileged) = &privileged {
            results.show(gs, privileged)?;
        }
        let goes_on = privileged.is_some() && results.wants_more();
        match inspector.stopped_at() {
            Some(draw) => return Ok(draw.clone()),
            None => ensure!(goes_on, "there is no draw {last}: the dump has {}", inspector.draws()),
        }
    }
}

impl<T> Watcher<T> for &mut Results<'_> {
    fn see(&mut self, event: Event, _: u64, _: &mut T) {
        if let Event::Readback(bytes) = event {
            self.read(bytes);
        }
    }
}

/// The files and hashes that a replay has been asked for.
struct Results<'a> {
    outputs: &'a Outputs,
    progress: indicatif::ProgressBar,
    frames: u64,
    frame_hash: Sha256,
    fifo_hash: Option<Sha256>,
    /// The first failure to write is kept for the end.
    fifo_file: Option<io::Result<BufWriter<File>>>,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {path:?}")
}

impl<'a> Results<'a> {
    fn new(outputs: &'a Outputs, name: &str) -> Result<Self> {
        if let Some(folder) = &outputs.out {
            fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
        }
        let create = |path: &PathBuf| File::create(path).with_context(|| cannot_write(path));
        let fifo_file = outputs.fifo_out.as_ref().map(create).transpose()?;
        Ok(Self {
            outputs,
            progress: terminal::progress(name, "frames", outputs.frames),
            frames: 0,
            frame_hash: Sha256::new(),
            fifo_hash: None,
            fifo_file: fifo_file.map(|file| Ok(BufWriter::new(file))),
        })
    }

    fn wants_more(&self) -> bool {
        self.outputs.frames.is_none_or(|most| self.frames < most)
    }

    fn read(&mut self, bytes: &[u8]) {
        if self.outputs.hash {
            self.fifo_hash.get_or_insert_default().update(bytes);
        }
        if let Some(Ok(file)) = &mut self.fifo_file
            && let Err(error) = file.write_all(bytes)
        {
            self.fifo_file = Some(Err(error));
        }
    }

    fn show(&mut self, gs: &mut Gs, privileged: &Privileged) -> Result<()> {
        let Outputs { out: folder, circuits, hash, .. } = self.outputs;
        let path =
            |folder: &Path, suffix: &str| folder.join(format!("{:04}{suffix}.png", self.frames));
        // Before scanout, whose EXTWRITE may change what the circuits read.
        if let Some(folder) = folder.as_ref().filter(|_| *circuits) {
            let memory = gs.memory()?;
            for (circuit, suffix) in Circuit::both(privileged).into_iter().zip([".c1", ".c2"]) {
                if let Some(circuit) = circuit {
                    Image::from(circuit.picture(memory)).save(&path(folder, suffix))?;
                }
            }
        }
        gs.vsync(privileged)?;
        if folder.is_some() || *hash {
            let image = Image::from(gs.read_frame()?);
            if let Some(folder) = folder {
                image.save(&path(folder, ""))?;
            }
            if *hash {
                self.frame_hash
                    .update([image.width, image.height].map(u32::to_le_bytes).as_flattened());
                self.frame_hash.update(image.pixels.as_flattened());
            }
        }
        self.frames += 1;
        self.progress.inc(1);
        Ok(())
    }

    /// Completes the files, and returns the hashes if they were asked for.
    fn finish(self, gs: &mut Gs) -> Result<Option<String>> {
        if let (Some(file), Some(path)) = (self.fifo_file, &self.outputs.fifo_out) {
            file.and_then(|mut file| file.flush()).with_context(|| cannot_write(path))?;
        }
        let memory: &[u8] = bytemuck::cast_slice(gs.memory()?);
        if let Some(path) = &self.outputs.vram_out {
            fs::write(path, memory).with_context(|| cannot_write(path))?;
        }
        Ok(self.outputs.hash.then(|| {
            let fifo = self.fifo_hash.map_or("-".into(), |hash| hex(&hash.finalize()));
            format!("{} {fifo} {}", hex(&Sha256::digest(memory)), hex(&self.frame_hash.finalize()))
        }))
    }
}
