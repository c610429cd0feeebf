//! Recording to a dump, and being the target of one.

use std::path::{Path, PathBuf};

use tessera_dump::{Recorder, Start, Target};
use tessera_model::privileged::Privileged;
use tessera_model::snapshot::Snapshot;

use super::Gs;
use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct Recording {
    recorder: Option<Box<Recorder>>,
    /// The frames after which it ends by itself.
    frames: Option<u64>,
    /// Whether the state has changed by other means than input since the recorder last saw it.
    pub jumped: bool,
    result: Option<Result<PathBuf, tessera_dump::Error>>,
    /// The registers of the last vsync, which a dump starts with.
    privileged: Privileged,
}

impl Gs {
    /// Starts writing all input to a `.gs.zst` file in PCSX2's format, for `frames` vsyncs or
    /// until [`Self::stop_recording`]. Resets and loaded states are recorded too.
    ///
    /// The file appears only when it is complete. A recording in progress is first completed.
    pub fn start_recording(
        &mut self,
        path: &Path,
        frames: Option<u64>,
    ) -> Result<(), tessera_dump::Error> {
        self.stop_recording();
        let (start, clut, queue) =
            (self.start(), self.machine.clut(), self.machine.queued_vertices());
        let recorder = Recorder::create(path, start, &clut, &Vec::from_iter(queue))?;
        let recording = &mut self.recording;
        (recording.recorder, recording.frames, recording.jumped) =
            (Some(Box::new(recorder)), frames, false);
        Ok(())
    }

    pub fn is_recording(&self) -> bool {
        self.recording.recorder.is_some()
    }

    /// Completes the recording, if there is one. Dropping the renderer does the same.
    pub fn stop_recording(&mut self) {
        self.recording.finish();
    }

    /// Ends the recording without leaving a file.
    pub fn cancel_recording(&mut self) {
        self.recording.recorder = None;
    }

    /// How the last recording ended: its file, or why there is none. Each is reported once.
    pub fn take_recording_result(&mut self) -> Option<Result<PathBuf, tessera_dump::Error>> {
        self.recording.result.take()
    }

    fn start(&mut self) -> Start {
        let (snapshot, privileged) = (self.snapshot(), self.recording.privileged);
        Start { snapshot, privileged, memory: self.machine.memory().to_vec(), ..Start::default() }
    }

    /// Tells the recorder, if there is one, what the machine is about to be told.
    #[inline]
    pub(super) fn record(&mut self, input: impl FnOnce(&mut Recorder)) {
        if self.is_recording()
            && let Some(recorder) = self.recorder()
        {
            input(recorder);
        }
    }

    /// The recorder, brought up to date with the machine.
    #[cold]
    fn recorder(&mut self) -> Option<&mut Recorder> {
        if std::mem::take(&mut self.recording.jumped) {
            let (start, clut, queue) =
                (self.start(), self.machine.clut(), self.machine.queued_vertices());
            self.recording.recorder.as_mut()?.jump(start, &clut, &Vec::from_iter(queue));
        }
        self.recording.recorder.as_deref_mut()
    }

    pub(super) fn record_vsync(&mut self, privileged: &Privileged) {
        self.recording.privileged = *privileged;
        self.record(|recorder| recorder.vsync(privileged));
        let Recording { recorder: Some(recorder), frames, .. } = &self.recording else { return };
        if recorder.has_failed() || frames.is_some_and(|frames| recorder.frames() >= frames) {
            self.stop_recording();
        }
    }
}

impl Recording {
    fn finish(&mut self) {
        if let Some(recorder) = self.recorder.take() {
            self.result = Some(recorder.finish());
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.finish();
        if let Some(Err(error)) = &self.result {
            log::error!("the recording is lost: {error}");
        }
    }
}

impl Target for Gs {
    type Error = Error;

    fn load(&mut self, snapshot: &Snapshot, memory: Option<&[u32]>) -> Result<()> {
        self.recording.jumped = true;
        let Ok(()) = Target::load(&mut self.machine, snapshot, memory);
        self.check()
    }

    fn snapshot(&self) -> Snapshot {
        self.snapshot()
    }

    #[inline]
    fn transfer(&mut self, path: usize, data: &[u8]) {
        self.transfer(path, data);
    }

    fn abandon_tag(&mut self, path: usize) {
        self.abandon_tag(path);
    }

    fn write_register(&mut self, address: u8, value: u64) {
        self.write_register(address, value);
    }

    fn write_image(&mut self, data: &[u8]) {
        self.write_image(data);
    }

    fn read_fifo(&mut self, data: &mut [u8]) -> Result<()> {
        self.read_fifo(data)
    }
}
