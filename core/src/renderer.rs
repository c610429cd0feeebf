//! A GS that outlives the frontend's contexts, and recovers from what the GPU does to it.

use std::mem;
use std::path::PathBuf;

use log::Level;
use tessera_model::options::Options;
use tessera_model::privileged::Privileged;
use tessera_model::snapshot::Snapshot;
use tessera_vulkan::{Error, Geometry, Gs};

use crate::frontend::messages;
use crate::vulkan::Context;
use crate::{content, recording, self_test};

/// What the GS holds while it is not on a GPU.
enum Parked {
    PowerOn,
    /// The GPU failed before local memory could be read back.
    Registers(Box<Snapshot>),
    State(Box<[u8]>),
}

pub struct Renderer {
    gs: Option<Gs>,
    parked: Parked,
    context: Option<Context>,
    /// What the player chose. The GS runs at a lower rate if memory is short.
    wanted: Options,
    pipeline_cache: Option<PathBuf>,
    /// Why there is a context but no GS.
    failure: Option<Error>,
    memory_lost: bool,
    /// Whether the test draw has been made.
    tested: bool,
}

/// The next options down in memory: half the samples, and at the last no upscaler.
fn lower(gs: &Gs) -> Option<Options> {
    let options = *gs.options();
    match gs.sampling().halved() {
        Some(rate) => options
            .with("ssaa", &format!("{}x", rate.samples()))
            .and_then(|options| options.with("scale", &format!("{}x", rate.scale())))
            .ok(),
        None => options.with("upscaler", "off").ok().filter(|&lower| lower != options),
    }
}

impl Renderer {
    pub fn new(wanted: Options, pipeline_cache: Option<PathBuf>) -> Self {
        Self {
            gs: None,
            parked: Parked::PowerOn,
            context: None,
            wanted,
            pipeline_cache,
            failure: None,
            memory_lost: false,
            tested: false,
        }
    }

    pub fn gs(&mut self) -> Option<&mut Gs> {
        self.gs.as_mut()
    }

    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    pub fn has_image(&self) -> bool {
        self.context.as_ref().is_some_and(Context::has_image)
    }

    /// Whether local memory has been lost since the last call.
    pub fn take_memory_lost(&mut self) -> bool {
        mem::take(&mut self.memory_lost)
    }

    pub fn attach(&mut self, context: Option<Context>) {
        if self.context.as_ref().zip(context.as_ref()).is_some_and(|(old, new)| old.is_same(new)) {
            return;
        }
        self.abandon();
        self.context = context;
        match self.context {
            Some(_) => self.build(self.wanted),
            None => self.fail(Error::NoVulkan("the frontend gave no Vulkan interface".into())),
        }
    }

    /// Moves the GS off the GPU, and lets go of the context.
    pub fn detach(&mut self) {
        self.park();
        (self.context, self.failure) = (None, None);
    }

    /// Frees everything, keeping nothing.
    pub fn close(&mut self) {
        self.release();
        self.context = None;
    }

    /// Lets go of a context that the frontend destroyed unannounced. Its objects went with it.
    pub fn abandon(&mut self) {
        if let Some(gs) = self.gs.take() {
            self.lose_memory(&gs);
            mem::forget(gs);
        }
        (self.context, self.failure) = (None, None);
    }

    fn lose_memory(&mut self, gs: &Gs) {
        (self.parked, self.memory_lost) = (Parked::Registers(Box::new(gs.snapshot())), true);
    }

    /// Takes the GS out of use; dropping the result frees it.
    fn release(&mut self) -> Option<Gs> {
        let mut gs = self.gs.take()?;
        recording::stop(&mut gs);
        self.context.iter_mut().for_each(Context::withdraw);
        // The frontend may still be reading the last frame. On a lost device nothing is running.
        gs.device().wait_idle().ok();
        Some(gs)
    }

    fn park(&mut self) {
        let Some(mut gs) = self.release() else { return };
        let mut state = vec![0; Gs::STATE_BYTES].into_boxed_slice();
        match gs.save_state(&mut state) {
            Ok(()) => self.parked = Parked::State(state),
            Err(error) => {
                log::warn!("cannot read local memory back: {error}");
                self.lose_memory(&gs);
            }
        }
    }

    fn fail(&mut self, error: Error) {
        messages::tell(Level::Error, &error);
        self.failure = Some(error);
    }

    /// Puts the parked GS on the GPU, at the highest rate up to that of `options` that fits.
    fn build(&mut self, options: Options) {
        let Some(context) = &self.context else { return };
        let create = || {
            let mut gs = Gs::new(context.device(self.pipeline_cache.clone())?, &options)?;
            if !self.tested && !self_test::passes(&mut gs)? {
                let name = gs.device().name();
                let advice = "expect a wrong picture, and try another driver";
                messages::tell(Level::Error, format!("{name} failed a test draw; {advice}"));
            }
            match &self.parked {
                Parked::PowerOn => {}
                Parked::Registers(snapshot) => gs.restore(snapshot),
                Parked::State(state) => gs.load_state(state)?,
            }
            Ok(gs)
        };
        match create() {
            Ok(gs) => {
                log::info!("rendering on {}", gs.device().name());
                // Now, in case the frontend never exits cleanly.
                gs.device().save_pipeline_cache();
                (self.gs, self.parked, self.failure) = (Some(gs), Parked::PowerOn, None);
                self.tested = true;
                self.report_rate();
            }
            Err(error) => self.fail(error),
        }
    }

    fn report_rate(&self) {
        let Some(gs) = &self.gs else { return };
        let (samples, scale) = (gs.sampling().samples(), gs.sampling().scale());
        let rate = format!("{samples}x super-sampling at scale {scale}x");
        if (*gs.options(), gs.sampling()) == (self.wanted, self.wanted.sampling()) {
            log::info!("using {rate}");
        } else {
            messages::tell(Level::Warn, format!("out of GPU memory; falling back to {rate}"));
        }
    }

    /// Tries again if the GS failed for want of memory, which other programs may have freed.
    pub fn retry(&mut self) {
        if matches!(self.failure, Some(Error::OutOfMemory(_))) {
            self.build(self.wanted);
        }
    }

    /// Replaces a GS that has failed with one at a lower rate, if that can help.
    pub fn recover(&mut self, error: Error) {
        let lower = self.gs.as_ref().and_then(lower);
        self.park();
        self.fall_back(error, lower);
    }

    /// [`Renderer::recover`] from a failure inside a frame, the rest of which was never drawn.
    pub fn recover_midway(&mut self, error: Error) {
        self.recover(error);
        self.memory_lost = true;
    }

    fn fall_back(&mut self, error: Error, lower: Option<Options>) {
        match (error, lower) {
            (Error::OutOfMemory(_), Some(lower)) => self.build(lower),
            (error, _) => self.fail(error),
        }
    }

    pub fn set_options(&mut self, options: Options) {
        if mem::replace(&mut self.wanted, options) == options {
            return;
        }
        match self.gs.as_mut().map(|gs| gs.set_options(&options)) {
            None => self.retry(),
            Some(Ok(())) => self.report_rate(),
            // The new rate may fit once the old one's memory is free.
            Some(Err(Error::OutOfMemory(_))) => {
                self.park();
                self.build(options);
            }
            Some(Err(error)) => self.recover(error),
        }
    }

    /// Hands the frontend a frame, unless the GPU fails for good.
    pub fn scan_out(&mut self, privileged: &Privileged) -> Option<Geometry> {
        while !self.memory_lost {
            match self.gs.as_mut()?.vsync(privileged) {
                Ok(frame) => {
                    self.context.as_mut()?.hand_over(&frame);
                    return Some(frame.geometry);
                }
                Err(error) => self.recover(error),
            }
        }
        None
    }

    /// Writes the GS's state, and returns whether it has one; if not, it is as after power-on.
    pub fn save_state(&mut self, area: &mut [u8]) -> content::Result<bool> {
        match (&mut self.gs, &self.parked) {
            (Some(gs), _) => gs.save_state(area).inspect_err(|e| self.recover(e.clone()))?,
            (None, Parked::State(state)) => area.copy_from_slice(state),
            (None, _) => return Ok(false),
        }
        Ok(true)
    }

    /// Takes a state that has been checked, or none for power-on. If the GPU fails, the state waits
    /// for the next one.
    pub fn load_state(&mut self, state: Option<&[u8]>) {
        let loaded = self.gs.as_mut().map(|gs| match state {
            Some(state) => gs.load_state(state),
            None => {
                gs.reset(true);
                Ok(())
            }
        });
        self.memory_lost = false;
        if loaded == Some(Ok(())) {
            return;
        }
        let lower = self.release().as_ref().and_then(lower);
        self.parked = state.map_or(Parked::PowerOn, |state| Parked::State(state.into()));
        if let Some(Err(error)) = loaded {
            self.fall_back(error, lower);
        }
    }
}
