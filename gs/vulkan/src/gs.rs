//! The Graphics Synthesizer as one type.

mod recording;

use std::sync::Arc;
use std::thread;

use ash::vk;
use tessera_model::crtc::{Circuit, ExternalWrite, Geometry, Picture, Screen};
use tessera_model::options::Options;
use tessera_model::privileged::Privileged;
use tessera_model::sampling::Sampling;
use tessera_model::snapshot::Snapshot;
use tessera_model::work::Backend;
use tessera_model::{Event, Machine, Settings};

use self::recording::Recording;
use crate::error::{Error, Result};
use crate::executor::Executor;
use crate::gpu::{Commands, Device, Image, Stats};
use crate::scanout::{Feedback, Scanout};

/// The picture of one vsync.
///
/// The image is exactly the picture's size, can be sampled and copied from, and is ready for any
/// later submission to the device's queue. Its content stays until the next successful vsync, and
/// the renderer keeps it alive for whatever was submitted before the one after that.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub image: vk::Image,
    pub view: vk::ImageView,
    pub format: vk::Format,
    /// The host must leave the image in this layout.
    pub layout: vk::ImageLayout,
    pub geometry: Geometry,
    /// The display is off, and the image is all BGCOLOR.
    pub blank: bool,
}

impl Frame {
    /// What `view` was created with.
    pub fn view_info(&self) -> vk::ImageViewCreateInfo<'static> {
        Image::view_info(self.image)
    }
}

/// A Graphics Synthesizer. One thread uses it at a time; see the [crate] for an example.
///
/// Input calls cannot fail: any bytes are a valid stream. A failure of the GPU is reported by the
/// next call that returns a [`Result`], and by all that follow.
pub struct Gs {
    // Dropping the machine waits for the GPU, so it comes first.
    machine: Machine<Executor>,
    scanout: Scanout,
    recording: Recording,
    options: Options,
    device: Arc<Device>,
}

/// Calls `allocate` at falling sample rates until there is memory for one.
fn highest_rate<T>(
    wanted: Sampling,
    mut allocate: impl FnMut(Sampling) -> Result<T>,
) -> Result<(Sampling, T)> {
    let mut sampling = wanted;
    loop {
        match (allocate(sampling), sampling.halved()) {
            (Err(Error::OutOfMemory(_)), Some(lower)) => sampling = lower,
            (result, _) => {
                if sampling != wanted && result.is_ok() {
                    let (wanted, got) = (wanted.samples(), sampling.samples());
                    log::warn!("not enough GPU memory for {wanted}x super-sampling; using {got}x");
                }
                return result.map(|allocated| (sampling, allocated));
            }
        }
    }
}

fn settings(options: &Options, sampling: Sampling) -> Settings {
    Settings { sampling, no_mipmaps: options.no_mipmaps(), no_dither: options.no_dither() }
}

impl Gs {
    /// The size of every save state.
    pub const STATE_BYTES: usize = tessera_model::STATE_BYTES;

    /// A GS just switched on, with every pipeline that it needs already built.
    ///
    /// If there is no memory for the options' samples it uses fewer; see [`Self::sampling`].
    pub fn new(device: Arc<Device>, options: &Options) -> Result<Self> {
        let (executor, scanout) = thread::scope(|scope| {
            let scanout = scope.spawn(|| Scanout::new(&device));
            let executor = highest_rate(options.sampling(), |rate| Executor::new(&device, rate));
            (executor, scanout.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let ((sampling, executor), scanout) = (executor?, scanout?);
        let machine = Machine::new(executor, settings(options, sampling));
        let gs =
            Self { machine, scanout, recording: Recording::default(), options: *options, device };
        gs.check().map(|()| gs)
    }

    fn check(&self) -> Result<()> {
        self.machine.backend().status()
    }

    fn commands(&mut self) -> &mut Commands {
        self.machine.backend_mut().parts().0
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// The machine inside, for tracing and for tests. What it is told is not recorded.
    pub fn machine_mut(&mut self) -> &mut Machine<impl Backend + use<>> {
        &mut self.machine
    }

    /// The options as they were asked for.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The sample rate and scale in use, which are lower than the options' if memory was short.
    pub fn sampling(&self) -> Sampling {
        self.machine.settings().sampling
    }

    /// Applies options from now on. A new sample rate keeps local memory and drops the samples.
    pub fn set_options(&mut self, options: &Options) -> Result<()> {
        self.options = *options;
        let (before, wanted) = (self.machine.settings(), options.sampling());
        let mut outcome = Ok(());
        self.machine.configure(settings(options, wanted), |executor| {
            let resized = highest_rate(wanted, |rate| executor.resize(rate));
            resized.map(|(rate, ())| settings(options, rate)).unwrap_or_else(|error| {
                outcome = Err(error);
                before
            })
        });
        outcome.and(self.check())
    }

    /// Takes GIF data on path 0 to 3, in whole quadwords. A packet may be split anywhere.
    pub fn transfer(&mut self, path: usize, data: &[u8]) {
        self.record(|recorder| recorder.transfer(path, data));
        self.machine.transfer(path, data);
    }

    /// Makes a path expect a tag next.
    pub fn abandon_tag(&mut self, path: usize) {
        self.record(|recorder| recorder.abandon_tag(path));
        self.machine.abandon_tag(path);
    }

    /// Writes a general-purpose register, as A+D does.
    pub fn write_register(&mut self, address: u8, value: u64) {
        self.record(|recorder| recorder.write_register(address, value));
        self.machine.write_register(address, value);
    }

    /// Gives the upload in progress more data, as IMAGE mode does.
    pub fn write_image(&mut self, data: &[u8]) {
        self.record(|recorder| recorder.write_image(data));
        self.machine.write_image(data);
    }

    /// The SIGNAL, FINISH and LABEL writes since the last call, oldest first.
    pub fn take_events(&mut self) -> impl Iterator<Item = Event> {
        self.machine.take_events()
    }

    /// Reads the next bytes of the local-to-host transfer, waiting for the GPU if it drew them.
    pub fn read_fifo(&mut self, out: &mut [u8]) -> Result<()> {
        self.record(|recorder| recorder.read_fifo(out.len()));
        self.machine.read_fifo(out);
        self.check()
    }

    /// Ends a frame and scans it out, in one submission that it does not wait for.
    ///
    /// The field is CSR.FIELD. After [`Error::OutOfMemory`] nothing has happened, and the call can
    /// be repeated with a smaller picture.
    pub fn vsync(&mut self, registers: &Privileged) -> Result<Frame> {
        self.check()?;
        let (sampling, hints) = (self.sampling(), self.machine.field_hints(registers));
        let screen = Screen::new(registers, &self.options, sampling, hints);
        let write = ExternalWrite::new(registers);
        self.scanout.reserve(&screen, write.is_some())?;
        self.record_vsync(registers);

        let machine = &mut self.machine;
        let mut prepare = |circuit: &Circuit| {
            let (buffer, rect) = circuit.footprint();
            machine.prepare_display(buffer, rect)
        };
        let parameters = screen.parameters(&mut prepare);
        let feedback = write.map(|write| (write.parameters(prepare), write.destination()));
        let feedback = feedback.map(|(parameters, (buffer, rect))| {
            let every_plane = machine.prepare_external_write(buffer, rect);
            Feedback { parameters, planes: if every_plane { sampling.samples() } else { 1 } }
        });
        machine.end_frame();

        let executor = machine.backend_mut();
        executor.status()?;
        let (commands, memory) = executor.parts();
        commands.begin()?;
        let image = self.scanout.record(commands, memory, &screen, parameters, feedback);
        let frame = Frame {
            image: image.raw(),
            view: image.view(),
            format: Image::FORMAT,
            layout: Image::LAYOUT,
            geometry: screen.geometry,
            blank: screen.is_blank(),
        };
        executor.submit();
        self.check().map(|()| frame)
    }

    /// Waits for the last vsync's picture and copies it to the host.
    pub fn read_frame(&mut self) -> Result<Picture> {
        self.check()?;
        self.scanout.read(self.machine.backend_mut().parts().0)
    }

    /// The words of local memory after all work so far. They are the same at every sample rate.
    pub fn memory(&mut self) -> Result<&[u32]> {
        // The first call does the work, which may fail; the second finds none left.
        self.machine.memory();
        self.check()?;
        Ok(self.machine.memory())
    }

    /// Replaces local memory from its start, and drops the extra samples.
    pub fn set_memory(&mut self, words: &[u32]) {
        self.machine.set_memory(words);
        self.recording.jumped = true;
    }

    /// Local memory as one sample sees it. Sample 0's is [`Self::memory`].
    ///
    /// # Panics
    /// If [`Self::sampling`] has no such sample.
    pub fn sample_memory(&mut self, sample: usize) -> Result<Vec<u32>> {
        assert!(sample < self.sampling().samples() as usize, "there is no sample {sample}");
        self.machine.spread_everything();
        self.machine.backend_mut().read_plane(sample)
    }

    /// The registers, GIF parsers and transfer in progress, for hosts with formats of their own.
    pub fn snapshot(&self) -> Snapshot {
        self.machine.snapshot()
    }

    /// Assigns a snapshot's values without their side effects. Local memory stays.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.machine.restore(snapshot);
        self.recording.jumped = true;
    }

    /// Resets the registers and parsers. Games expect local memory to survive, unless power is cut.
    pub fn reset(&mut self, clear_memory: bool) {
        self.machine.reset(clear_memory);
        self.recording.jumped = true;
        self.scanout.forget_fields();
    }

    /// Writes [`Self::STATE_BYTES`] to the start of `out`. Any GPU loads them, under any options.
    pub fn save_state(&mut self, out: &mut [u8]) -> Result<()> {
        self.machine.save_state(out)?;
        self.check()
    }

    /// Continues from a saved state. One that is refused changes nothing.
    pub fn load_state(&mut self, state: &[u8]) -> Result<()> {
        self.machine.load_state(state)?;
        self.recording.jumped = true;
        self.scanout.forget_fields();
        self.check()
    }

    /// Waits for everything that has been submitted, which includes every vsync so far.
    pub fn wait_idle(&mut self) -> Result<()> {
        self.check()?;
        let commands = self.commands();
        commands.wait(commands.number() - 1)
    }

    /// Totals since the renderer was created.
    pub fn stats(&self) -> Stats {
        self.machine.backend().commands().stats()
    }

    /// Starts or stops adding GPU time to [`Stats::stages`].
    pub fn set_profiling(&mut self, on: bool) -> Result<()> {
        self.commands().set_profiling(on)
    }
}
