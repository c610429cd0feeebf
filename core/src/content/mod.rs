//! What drives the GS. Each kind of content is a file here.

mod commands;
mod dump;
mod stream;
mod tour;

use std::error::Error;
use std::ffi::CStr;
use std::path::Path;

use tessera_dump::{Live, PlayError};
use tessera_model::privileged::Privileged;
use tessera_vulkan::Gs;

use crate::frontend::Folders;
use crate::frontend::input::{PADS, Pad};
use crate::module::{self, Module};

/// As in `tessera_libretro.info`. A frontend sees only the last suffix of `.gs.xz` and `.gs.zst`.
pub const EXTENSIONS: &CStr = c"gs|xz|zst|gsstream|glcmd|elf|iso|chd|cso|cue";

/// A [`tessera_vulkan::Error`] is the renderer's to recover from; anything else stops the content.
pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// What content exchanges with the player in a frame.
#[derive(Default)]
pub struct Io {
    pub pads: [Pad; PADS],
    /// The strength of each pad's large and small motor; it stays until it is changed.
    pub rumble: [[u16; 2]; PADS],
    /// Stereo frames at [`Content::sample_rate`]; empty when a frame begins.
    pub sound: Vec<[i16; 2]>,
}

/// Where [`Content::run_frame`] stopped.
pub enum Step {
    /// At a vertical sync, which is the caller's to scan out.
    Frame,
    /// No frame is ready yet.
    Waiting,
    /// After the last frame, or at a fault in the file. The caller loops.
    End(Option<String>),
}

pub trait Content: Send {
    /// Drives the GS up to the next vertical sync.
    fn run_frame(&mut self, gs: &mut Gs, io: &mut Io) -> Result<Step>;

    /// The display registers of the last frame; before the first, the best guess at them.
    fn privileged(&self) -> Privileged;

    /// Goes back to the start. The next frame resets as much of the GS as it needs to.
    fn restart(&mut self) -> Result<()>;

    /// Carries on after the GPU has failed and taken local memory with it.
    fn recover(&mut self) -> Result<()> {
        self.restart()
    }

    /// The rate of [`Io::sound`], unless the content is silent.
    fn sample_rate(&self) -> Option<f64> {
        None
    }

    /// Its part in save states, unless it cannot be saved.
    fn position(&mut self) -> Option<&mut dyn Position>;
}

/// The place that content has reached, between two frames.
pub trait Position {
    /// Tells this content's states from those of other content.
    fn identity(&self) -> u64;

    /// The size of a saved position; constant while the content is loaded.
    fn bytes(&self) -> usize;

    /// Writes all of `area`, which is [`Position::bytes`] long.
    fn save(&mut self, area: &mut [u8]) -> Result<()>;

    /// Moves to a saved position, or fails and stays where it is. The caller restores the GS.
    fn load(&mut self, area: &[u8]) -> Result<()>;
}

/// Opens the file at `path`, or the built-in tour.
pub fn open(path: Option<&Path>, folders: &Folders) -> Result<Box<dyn Content>> {
    let Some(path) = path else { return Ok(Box::new(tour::Tour::new())) };
    let suffix = path.extension().unwrap_or_default().to_ascii_lowercase();
    Ok(match suffix.to_str() {
        _ if Live::is_stream(path) => Box::new(stream::Stream::open(path)?),
        Some(end) if module::EXTENSIONS.contains(&end) => {
            Box::new(Module::open(path, end, folders)?)
        }
        Some("glcmd") => Box::new(commands::Commands::open(path)?),
        _ => Box::new(dump::Dump::open(path)?),
    })
}

/// Sets a fault of the file apart from one of the GPU.
fn file_fault<T>(
    played: std::result::Result<T, PlayError<tessera_vulkan::Error>>,
) -> Result<std::result::Result<T, tessera_dump::Error>> {
    match played {
        Ok(value) => Ok(Ok(value)),
        Err(PlayError::Dump(fault)) => Ok(Err(fault)),
        Err(PlayError::Target(error)) => Err(error.into()),
    }
}
