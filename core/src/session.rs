//! Loaded content and the renderer that it drives.

use std::path::Path;

use log::Level;

use crate::content::{Content, Io, Result, Step};
use crate::frontend::input::Input;
use crate::frontend::{Folders, messages};
use crate::mode::Mode;
use crate::recording::Recording;
use crate::renderer::Renderer;
use crate::settings::Settings;
use crate::state;

/// What a run has for the screen.
pub enum Shown {
    New,
    /// The frontend's image still stands.
    Again,
    Nothing,
}

pub struct Session {
    pub input: Input,
    pub io: Io,
    pub mode: Mode,
    pub renderer: Renderer,
    content: Box<dyn Content>,
    recording: Recording,
    /// Why the content has stopped; a reset or a state starts it again.
    stopped: Option<String>,
    /// Whether the player has been told why the content loops early.
    warned: bool,
    /// Runs since the player was last told why nothing moves.
    idle_runs: u32,
    /// The part of a sample that the silence so far has left over.
    silence_owed: f64,
}

impl Session {
    pub fn new(
        content: Box<dyn Content>,
        path: Option<&Path>,
        folders: &Folders,
        settings: &Settings,
        input: Input,
    ) -> Self {
        let pipeline_cache = folders.writable().map(|folder| folder.join("pipelines.bin"));
        Self {
            input,
            io: Io::default(),
            mode: Mode::expected(&content.privileged(), &settings.options, content.sample_rate()),
            renderer: Renderer::new(settings.options, pipeline_cache),
            content,
            recording: Recording::new(folders.writable(), path, settings.record),
            stopped: None,
            warned: false,
            idle_runs: 0,
            silence_owed: 0.0,
        }
    }

    pub fn apply(&mut self, settings: &Settings) {
        self.renderer.set_options(settings.options);
        self.recording.switch(settings.record);
    }

    pub fn stop(&mut self, cause: String) {
        messages::tell(Level::Error, &cause);
        self.stopped = Some(cause);
    }

    pub fn reset(&mut self) {
        self.stopped = None;
        self.content.restart().unwrap_or_else(|error| self.stop(error.to_string()));
    }

    /// Tells the content if the GS no longer holds what it drew.
    fn settle(&mut self) {
        if self.renderer.take_memory_lost() {
            messages::tell(Level::Warn, "what had been drawn was lost with the GPU");
            self.content.recover().unwrap_or_else(|error| self.stop(error.to_string()));
        }
    }

    /// Plays a frame and scans it out. `io` always comes back with the frame's worth of sound.
    pub fn run(&mut self, io: &mut Io) -> Shown {
        io.sound.clear();
        self.remind();
        self.settle();
        let played = self.play(io).unwrap_or_else(|error| {
            match error.downcast() {
                Ok(error) => self.renderer.recover_midway(*error),
                Err(error) => self.stop(error.to_string()),
            }
            false
        });
        let shown = played.then(|| self.renderer.scan_out(&self.content.privileged())).flatten();
        self.mode = Mode::new(shown.unwrap_or(self.mode.geometry), self.content.sample_rate());
        if !played {
            io.rumble = Default::default();
        }
        if !played || self.content.sample_rate().is_none() {
            // Sound is what paces most frontends.
            self.silence_owed += self.mode.sample_rate / self.mode.geometry.frame_rate;
            io.sound.resize(self.silence_owed as usize, [0; 2]);
            self.silence_owed = self.silence_owed.fract();
        }
        match shown {
            Some(_) => Shown::New,
            None if self.renderer.has_image() => Shown::Again,
            None => Shown::Nothing,
        }
    }

    /// Keeps the cause on screen for as long as nothing moves.
    fn remind(&mut self) {
        let troubled = self.stopped.is_some() || self.renderer.failure().is_some();
        self.idle_runs = if troubled { self.idle_runs + 1 } else { 0 };
        if self.idle_runs == messages::FRAMES {
            self.idle_runs = 0;
            self.renderer.retry();
            self.stopped.iter().for_each(|cause| messages::show(Level::Error, cause));
            self.renderer.failure().into_iter().for_each(|e| messages::show(Level::Error, e));
        }
    }

    /// Runs the content to its next frame, looping at its end. Returns whether there is one.
    fn play(&mut self, io: &mut Io) -> Result<bool> {
        let (Some(gs), None) = (self.renderer.gs(), &self.stopped) else { return Ok(false) };
        self.recording.update(gs);
        let mut step = self.content.run_frame(gs, io)?;
        if let Step::End(fault) = &step {
            if let Some(fault) = fault.as_ref().filter(|_| !self.warned) {
                messages::tell(Level::Warn, format!("{fault}; looping the frames before that"));
                self.warned = true;
            }
            self.content.restart()?;
            step = self.content.run_frame(gs, io)?;
        }
        match step {
            Step::Frame => Ok(true),
            Step::Waiting => Ok(false),
            Step::End(_) => Err("the file holds no whole frame".into()),
        }
    }

    pub fn state_bytes(&mut self) -> usize {
        self.content.position().map_or(0, |position| state::bytes(position))
    }

    pub fn save_state(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.settle();
        let position = self.content.position().ok_or(state::UNSUPPORTED)?;
        state::write(bytes, position, |area| self.renderer.save_state(area))
    }

    /// Changes nothing unless the whole state is good.
    pub fn load_state(&mut self, bytes: &[u8]) -> Result<()> {
        let position = self.content.position().ok_or(state::UNSUPPORTED)?;
        let state = state::read(bytes, position.identity())?;
        position.load(state.position)?;
        self.renderer.load_state(state.gs);
        self.stopped = None;
        Ok(())
    }
}
