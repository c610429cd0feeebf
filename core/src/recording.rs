//! The option that records what the GS receives as a dump.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use log::Level;
use tessera_vulkan::Gs;

use crate::content::Result;
use crate::frontend::messages;

pub struct Recording {
    folder: Option<PathBuf>,
    /// What each file's name begins with.
    stem: OsString,
    on: bool,
    /// A failure ends recording until the option is switched off and on.
    failed: bool,
}

impl Recording {
    pub fn new(folder: Option<PathBuf>, content: Option<&Path>, on: bool) -> Self {
        let stem = content.and_then(Path::file_prefix).unwrap_or("tour".as_ref()).into();
        Self { folder, stem, on, failed: false }
    }

    pub fn switch(&mut self, on: bool) {
        (self.on, self.failed) = (on, self.failed && on);
    }

    /// Starts or stops between two frames. A new GS starts a new file.
    pub fn update(&mut self, gs: &mut Gs) {
        if !self.on {
            return stop(gs);
        }
        let mut result = report(gs);
        if result.is_ok() && !self.failed && !gs.is_recording() {
            result = self.start(gs);
        }
        self.failed |= result.map_err(fail).is_err();
    }

    fn start(&self, gs: &mut Gs) -> Result<()> {
        let folder = self.folder.as_ref().ok_or("the frontend has no save folder")?;
        fs::create_dir_all(folder)?;
        let numbered = |number| {
            let mut name = self.stem.clone();
            name.push(format!("-{number:03}.gs.zst"));
            folder.join(name)
        };
        let path =
            (1..=u32::MAX).map(numbered).find(|path| !path.exists()).ok_or("no free name")?;
        gs.start_recording(&path, None)?;
        messages::tell(Level::Info, "recording; switch the option off to finish");
        Ok(())
    }
}

/// Finishes any recording.
pub fn stop(gs: &mut Gs) {
    gs.stop_recording();
    report(gs).unwrap_or_else(fail);
}

/// Names the file of a recording that has ended.
fn report(gs: &mut Gs) -> Result<()> {
    if let Some(path) = gs.take_recording_result().transpose()? {
        messages::tell(Level::Info, format!("recorded {}", path.display()));
    }
    Ok(())
}

fn fail(error: impl std::fmt::Display) {
    messages::tell(Level::Error, format!("cannot record: {error}"));
}
