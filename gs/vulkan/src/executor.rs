//! Runs the model's work lists on the GPU.

mod pipelines;

use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;
use tessera_model::memory::{BYTES, PAGE_WORDS, WORDS};
use tessera_model::sampling::Sampling;
use tessera_model::work::layout::{
    JOB_SHARED_WORDS, MAX_PRIMITIVES, SCRATCH_WORDS, SETUP_QUADWORDS, STAGING_WORDS, TileJob,
};
use tessera_model::work::{Backend, HOST_WORDS, Level, Limits, Run, Tiles, WorkList, device_words};

use crate::gpu::{Access, Buffer, BufferKind, Commands, DescriptorSet, Device, RING, Stage};
use crate::{Error, Result};
use pipelines::Pipelines;

/// Threads in a workgroup of transfer.comp and unbin.comp, and of setup.comp.
const WORKGROUP: u32 = 128;
const SETUP_WORKGROUP: u32 = 64;

/// The model's backend: local memory, the arenas, and the command buffers that use them.
pub struct Executor {
    commands: Commands,
    pipelines: Pipelines,
    sampling: Sampling,
    memory: Buffer,
    primitives: Buffer,
    scratch: Buffer,
    host: Buffer,
    /// Made when a plane is first read.
    plane: Option<Buffer>,
    /// One for each submission in flight.
    staging: Vec<(Buffer, DescriptorSet)>,
    /// Where lists are copied to be read, when staging memory is across a bus.
    resident: Option<Buffer>,
    /// The staging memory being written, and the last submission to read each.
    current: usize,
    last_use: [u64; RING],
    /// Whether the open submission has a list in the current staging memory.
    recorded: bool,
    regions: Vec<vk::BufferCopy>,
    error: Option<Error>,
}

fn bytes(words: u32) -> usize {
    4 * words as usize
}

fn region(from: u32, to: u32, words: u32) -> vk::BufferCopy {
    let [src_offset, dst_offset, size] = [from, to, words].map(|words| bytes(words) as u64);
    vk::BufferCopy { src_offset, dst_offset, size }
}

fn local_memory(device: &Arc<Device>, sampling: Sampling) -> Result<Buffer> {
    Buffer::new(device, "local memory", BufferKind::Device, bytes(device_words(sampling.samples())))
}

impl Executor {
    pub fn new(device: &Arc<Device>, sampling: Sampling) -> Result<Self> {
        let pipelines = Pipelines::new(device, sampling.samples())?;
        let buffer = |name, kind, words| Buffer::new(device, name, kind, bytes(words));
        let list = |_| {
            let staging = buffer("a work list", BufferKind::Upload, STAGING_WORDS)?;
            Ok((staging, DescriptorSet::new(&pipelines.layout)?))
        };
        let staging: Vec<_> = (0..RING).map(list).collect::<Result<_>>()?;
        let remote = staging.iter().any(|(buffer, _)| !buffer.is_device_local());
        let resident = remote.then(|| buffer("the work list", BufferKind::Device, STAGING_WORDS));
        let mut executor = Self {
            commands: Commands::new(device)?,
            sampling,
            memory: local_memory(device, sampling)?,
            primitives: buffer(
                "primitives",
                BufferKind::Device,
                4 * SETUP_QUADWORDS * MAX_PRIMITIVES,
            )?,
            scratch: buffer("palettes and bins", BufferKind::Device, SCRATCH_WORDS)?,
            host: buffer("the host's copy", BufferKind::Download, HOST_WORDS as u32)?,
            plane: None,
            resident: resident.transpose()?,
            staging,
            pipelines,
            current: 0,
            last_use: [0; RING],
            recorded: false,
            regions: Vec::new(),
            error: None,
        };
        executor.write_descriptors();
        executor.commands.begin()?;
        executor.commands.fill(&executor.scratch, 0..executor.scratch.size(), 0);
        executor.commands.barrier_between(Access::TRANSFER, Access::COMPUTE | Access::TRANSFER);
        Ok(executor)
    }

    fn write_descriptors(&mut self) {
        for (staging, set) in &mut self.staging {
            let list = self.resident.as_ref().unwrap_or(staging);
            for (buffer, binding) in
                [&self.memory, list, &self.primitives, &self.scratch].into_iter().zip(0..)
            {
                set.set_buffer(binding, buffer);
            }
        }
    }

    pub fn commands(&self) -> &Commands {
        &self.commands
    }

    /// The command buffers, and the planes of local memory, for scanout.
    pub fn parts(&mut self) -> (&mut Commands, &Buffer) {
        (&mut self.commands, &self.memory)
    }

    /// The first failure, after which nothing more runs.
    pub fn status(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    /// Gets ready for other samples. If their number changes, local memory is lost. A failure
    /// changes nothing.
    pub fn resize(&mut self, sampling: Sampling) -> Result<()> {
        if sampling.samples() != self.sampling.samples() {
            self.commands.wait_all()?;
            self.pipelines.prepare(sampling.samples())?;
            self.memory = local_memory(self.commands.device(), sampling)?;
            self.write_descriptors();
        }
        self.sampling = sampling;
        Ok(())
    }

    /// One sample's plane, as the submissions so far leave it.
    pub fn read_plane(&mut self, sample: usize) -> Result<Vec<u32>> {
        let new = || Buffer::new(self.commands.device(), "a plane", BufferKind::Download, BYTES);
        let plane = self.plane.take().map_or_else(new, Ok)?;
        let plane = self.plane.insert(plane);
        let first = (sample as u32).min(self.sampling.samples() - 1) * WORDS as u32;
        self.commands.begin()?;
        self.commands.barrier_between(Access::COMPUTE | Access::TRANSFER, Access::TRANSFER);
        self.commands.copy(&self.memory, plane, &[region(first, 0, WORDS as u32)]);
        self.commands.barrier_between(Access::TRANSFER, Access::HOST);
        self.commands.wait_all()?;
        Ok(plane.mapped().to_vec())
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        if self.error.is_none() {
            self.error = step(self).err();
        }
    }

    fn record_list(&mut self, list: &WorkList) -> Result<()> {
        self.commands.begin()?;
        (self.recorded, self.last_use[self.current]) = (true, self.commands.number());
        let (staging, set) = &self.staging[self.current];
        self.commands.stage(Stage::Transfer);
        let any = Access::COMPUTE | Access::TRANSFER;
        if let Some(resident) = &self.resident {
            let written = list.written.iter().filter(|range| !range.is_empty());
            let regions: SmallVec<[_; 8]> =
                written.map(|range| region(range.start, range.start, range.len() as u32)).collect();
            self.commands.barrier_between(any, Access::TRANSFER);
            self.commands.copy(staging, resident, &regions);
        }
        self.commands.barrier_between(any, Access::COMPUTE);
        self.commands.bind_set(set, &[]);
        self.set_up(list);
        for level in &list.levels {
            self.run_level(list, level);
            self.commands.barrier();
        }
        if list.bins != 0 {
            // Nothing waits for this until the next list begins.
            self.commands.stage(Stage::Binning);
            self.commands.bind_pipeline(&self.pipelines.unbin);
            self.commands.push(&self.pipelines.layout, &list.bins);
            self.commands.dispatch([list.bins.div_ceil(WORKGROUP), 1, 1]);
        }
        Ok(())
    }

    fn set_up(&mut self, &WorkList { primitives, sampling, .. }: &WorkList) {
        if primitives == 0 {
            return;
        }
        // Few primitives are likely to be large ones, whose bins take more threads each.
        let fewest = if self.pipelines.software { SETUP_WORKGROUP } else { 2 };
        let each = (primitives / 512).next_power_of_two().clamp(fewest, SETUP_WORKGROUP);
        let constants = [
            primitives,
            each,
            sampling.samples(),
            sampling.scale(),
            sampling.shade_every_sample.into(),
        ];
        self.commands.stage(Stage::Setup);
        self.commands.bind_pipeline(&self.pipelines.setup);
        self.commands.push(&self.pipelines.layout, &constants);
        self.commands.dispatch([primitives.div_ceil(each), 1, 1]);
    }

    fn run_level(&mut self, list: &WorkList, level: &Level) {
        let (commands, layout, samples) =
            (&mut self.commands, &self.pipelines.layout, self.sampling.samples());
        if !level.operations.is_empty() {
            commands.stage(Stage::Transfer);
            commands.bind_pipeline(&self.pipelines.transfer);
            commands.push(layout, &[level.operations.start, samples]);
            commands.dispatch([PAGE_WORDS / WORKGROUP, level.operations.len() as u32, 1]);
        }
        let mut bound = 0;
        for tiles in &list.tiles[level.tiles.start as usize..level.tiles.end as usize] {
            let Tiles { job, size: [columns, rows], .. } = *tiles;
            let each = if job.flags & JOB_SHARED_WORDS != 0 {
                1
            } else {
                self.pipelines.samples_each(tiles, samples)
            };
            commands.stage(Stage::Shading);
            if std::mem::replace(&mut bound, each) != each {
                commands.bind_pipeline(self.pipelines.tile(each));
            }
            let mut constants = [0; TileJob::WORDS as usize + 2];
            let (record, rest) = constants.split_at_mut(TileJob::WORDS as usize);
            record.copy_from_slice(bytemuck::cast_slice(&[job]));
            rest.copy_from_slice(&[device_words(samples) - 1, (samples / each).ilog2()]);
            commands.push(layout, &constants);
            commands.dispatch([columns * samples / each, rows, 1]);
        }
    }

    /// Copies between the device and the host's copy, and waits.
    fn exchange(&mut self, runs: &[Run], to_host: bool) -> Result<()> {
        self.commands.begin()?;
        self.commands.stage(Stage::Transfer);
        self.commands.barrier_between(Access::COMPUTE | Access::TRANSFER, Access::TRANSFER);
        for (buffer, clut) in [(&self.memory, false), (&self.scratch, true)] {
            let own = runs.iter().filter(|run| (run.host >= WORDS as u32) == clut);
            self.regions.clear();
            self.regions.extend(own.map(|run| match to_host {
                true => region(run.device, run.host, run.words),
                false => region(run.host, run.device, run.words),
            }));
            let (from, to) = if to_host { (buffer, &self.host) } else { (&self.host, buffer) };
            if !self.regions.is_empty() {
                self.commands.copy(from, to, &self.regions);
            }
        }
        self.commands.barrier_between(Access::TRANSFER, Access::HOST | Access::COMPUTE);
        self.submit();
        self.commands.wait_all()
    }
}

impl Backend for Executor {
    #[inline]
    fn staging(&mut self) -> &mut [u32] {
        self.staging[self.current].0.mapped_mut()
    }

    fn record(&mut self, list: &WorkList) {
        self.attempt(|this| this.record_list(list));
    }

    fn submit(&mut self) {
        self.attempt(|this| {
            this.commands.submit()?;
            if std::mem::take(&mut this.recorded) {
                this.current = (this.current + 1) % RING;
            }
            this.commands.wait(this.last_use[this.current])
        });
    }

    fn host(&mut self) -> &mut [u32] {
        self.host.mapped_mut()
    }

    fn download(&mut self, runs: &[Run]) {
        self.attempt(|this| this.exchange(runs, true));
    }

    fn upload(&mut self, runs: &[Run]) {
        self.attempt(|this| this.exchange(runs, false));
    }

    fn limits(&self) -> Limits {
        match self.pipelines.software {
            // lavapipe leaves a shader's loops after 65,535 iterations in all. A primitive takes up
            // to ten for each sample of a thread.
            true if self.sampling.samples() == 1 => {
                Limits { job_kiloprimitives: 4, ..Limits::LARGEST }
            }
            true => Limits { job_kiloprimitives: 1, ..Limits::LARGEST },
            false => Limits::LARGEST,
        }
    }
}
