//! A raw stream that another program is writing.

use std::path::Path;

use log::Level;
use tessera_dump::Live;
use tessera_model::privileged::Privileged;
use tessera_vulkan::Gs;

use super::{Content, Io, Position, Result, Step, file_fault};
use crate::frontend::messages;

/// Runs without a writer after which the player is told why nothing moves.
const PATIENCE: u32 = 60;

pub struct Stream {
    live: Live,
    runs_alone: u32,
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { live: Live::open(path)?, runs_alone: 0 })
    }
}

impl Content for Stream {
    fn run_frame(&mut self, gs: &mut Gs, _: &mut Io) -> Result<Step> {
        let played = file_fault(self.live.next_frame(gs, |_| {}))?;
        self.runs_alone =
            if self.live.is_connected() { 0 } else { self.runs_alone.saturating_add(1) };
        if self.runs_alone == PATIENCE {
            messages::tell(Level::Info, "waiting for a program to write the stream");
        }
        match played {
            Ok(true) => return Ok(Step::Frame),
            Ok(false) => {}
            // The fault is one writer's, and the next is picked up.
            Err(fault) => messages::tell(Level::Warn, fault),
        }
        Ok(Step::Waiting)
    }

    fn privileged(&self) -> Privileged {
        *self.live.privileged()
    }

    /// Only the writer can start again.
    fn restart(&mut self) -> Result<()> {
        Ok(())
    }

    /// Nor can the writer be taken back.
    fn position(&mut self) -> Option<&mut dyn Position> {
        None
    }
}
