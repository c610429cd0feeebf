//! A ring of command buffers, recorded and submitted in turn.

use std::ops::BitOr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk::{self, AccessFlags as Does, PipelineStageFlags as At};
use bytemuck::Pod;

use super::object::Object;
use super::timestamps::{Stage, Timestamps};
use super::{Buffer, DescriptorSet, Device, Image, Layout, Pipeline};
use crate::error::{Context, Error, Result};

/// Submissions that can be open or in flight at once.
pub const RING: usize = 3;

/// One side of a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access(At, Does);

impl Access {
    pub const COMPUTE: Self = Self::of(At::COMPUTE_SHADER, Does::SHADER_READ, Does::SHADER_WRITE);
    pub const TRANSFER: Self = Self::of(At::TRANSFER, Does::TRANSFER_READ, Does::TRANSFER_WRITE);
    pub const INDIRECT: Self = Self(At::DRAW_INDIRECT, Does::INDIRECT_COMMAND_READ);
    /// Reads of mapped memory once the submission has finished.
    pub const HOST: Self = Self(At::HOST, Does::HOST_READ);
    /// Any command's, the host's included.
    pub const ANY: Self = Self::of(At::ALL_COMMANDS, Does::MEMORY_READ, Does::MEMORY_WRITE);

    const fn of(at: At, read: Does, write: Does) -> Self {
        Self(at, Does::from_raw(read.as_raw() | write.as_raw()))
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0, self.1 | other.1)
    }
}

/// Running totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub submissions: u64,
    pub dispatches: u64,
    pub barriers: u64,
    /// How long the host has waited for the GPU.
    pub waited: Duration,
    /// GPU time of finished submissions, by [`Stage`], while profiling is on.
    pub stages: [Duration; Stage::ALL.len()],
    /// [`Device::peak_bytes`].
    pub peak_device_bytes: u64,
}

struct Slot {
    buffer: vk::CommandBuffer,
    pool: Object<vk::CommandPool>,
    fence: Object<vk::Fence>,
    timestamps: Option<Timestamps>,
}

impl Slot {
    fn new(device: &Arc<Device>) -> Result<Self> {
        const NAME: &str = "a command buffer";
        let raw = device.raw();
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(device.family);
        // SAFETY: the descriptions are complete, and the family is the queue's.
        unsafe {
            let pool = Object::new(device, NAME, raw.create_command_pool(&info, None))?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(*pool)
                .command_buffer_count(1);
            let buffer = raw.allocate_command_buffers(&info).context(NAME)?[0];
            let fence = Object::new(device, NAME, raw.create_fence(&Default::default(), None))?;
            Ok(Self { buffer, pool, fence, timestamps: None })
        }
    }
}

/// Submissions are numbered from 1. Recording needs [`begin`](Self::begin) first.
///
/// A failure to begin, submit or wait has lost work, so every later call repeats the error.
pub struct Commands {
    device: Arc<Device>,
    slots: Vec<Slot>,
    stats: Stats,
    /// The last submission known to have finished.
    finished: u64,
    open: bool,
    stage: Option<Stage>,
    profiling: bool,
    failure: Option<Error>,
}

impl Commands {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            slots: (0..RING).map(|_| Slot::new(device)).collect::<Result<_>>()?,
            stats: Stats::default(),
            finished: 0,
            open: false,
            stage: None,
            profiling: false,
            failure: None,
        })
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn stats(&self) -> Stats {
        Stats { peak_device_bytes: self.device.peak_bytes(), ..self.stats }
    }

    /// The number that the open or next submission will have.
    pub fn number(&self) -> u64 {
        self.stats.submissions + 1
    }

    /// Its place in the ring. After `begin`, whatever the last submission there used is free.
    pub fn slot(&self) -> usize {
        self.number() as usize % RING
    }

    /// The last submission that has been waited for.
    pub fn finished(&self) -> u64 {
        self.finished
    }

    pub fn is_open(&self) -> bool {
        self.open
    }

    /// Times each [`stage`](Self::stage) from now on, if the queue has a clock.
    pub fn set_profiling(&mut self, on: bool) -> Result<()> {
        let on = on && self.device.clock.0 != 0;
        for slot in self.slots.iter_mut().filter(|slot| on && slot.timestamps.is_none()) {
            slot.timestamps = Some(Timestamps::new(&self.device)?);
        }
        self.profiling = on;
        Ok(())
    }

    fn fallible(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = step(self).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Opens a command buffer unless one is open, waiting for its last submission if need be.
    pub fn begin(&mut self) -> Result<()> {
        self.wait(self.number().saturating_sub(RING as u64))?;
        if self.open {
            return Ok(());
        }
        self.fallible(|this| {
            let (raw, slot) = (this.device.raw(), &this.slots[this.slot()]);
            let info = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            // SAFETY: the slot's last submission has finished.
            unsafe {
                raw.reset_command_pool(*slot.pool, Default::default())
                    .and_then(|()| raw.reset_fences(&[*slot.fence]))
                    .and_then(|()| raw.begin_command_buffer(slot.buffer, &info))
                    .context("a command buffer")?;
            }
            this.open = true;
            Ok(())
        })
    }

    /// Submits the open command buffer, if any, and returns the last submission's number.
    pub fn submit(&mut self) -> Result<u64> {
        self.fallible(|this| {
            if !this.open {
                return Ok(());
            }
            this.end_label();
            let (raw, slot) = (this.device.raw(), &this.slots[this.slot()]);
            slot.timestamps.iter().for_each(|timestamps| timestamps.finish(slot.buffer));
            this.open = false;
            // SAFETY: the buffer is open.
            unsafe { raw.end_command_buffer(slot.buffer) }.context("a command buffer")?;
            let buffers = [slot.buffer];
            let info = [vk::SubmitInfo::default().command_buffers(&buffers)];
            // SAFETY: the queue is locked, the buffer complete and the fence unsignalled.
            let submit = |queue| unsafe { raw.queue_submit(queue, &info, *slot.fence) };
            this.device.with_queue(submit).context("a submission")?;
            this.stats.submissions += 1;
            Ok(())
        })?;
        Ok(self.stats.submissions)
    }

    /// Waits until a submission and all before it have finished, submitting it if it is open.
    pub fn wait(&mut self, number: u64) -> Result<()> {
        if number >= self.number() {
            self.submit()?;
        }
        self.fallible(|this| this.retire(number))
    }

    /// Submits what is open and waits for everything.
    pub fn wait_all(&mut self) -> Result<()> {
        self.wait(u64::MAX)
    }

    fn retire(&mut self, number: u64) -> Result<()> {
        while self.finished < number.min(self.stats.submissions) {
            let slot = &mut self.slots[(self.finished + 1) as usize % RING];
            let start = Instant::now();
            // SAFETY: the fence has been submitted.
            unsafe { self.device.raw().wait_for_fences(&[*slot.fence], true, u64::MAX) }
                .context("a fence")?;
            self.stats.waited += start.elapsed();
            self.finished += 1;
            if let Some(timestamps) = &mut slot.timestamps {
                timestamps.collect(&mut self.stats.stages)?;
            }
        }
        Ok(())
    }

    /// The device and the open command buffer.
    pub fn raw(&self) -> (&ash::Device, vk::CommandBuffer) {
        assert!(self.open, "no command buffer is open");
        (self.device.raw(), self.slots[self.slot()].buffer)
    }

    /// Labels and times what is recorded from here to the next stage or the submission.
    pub fn stage(&mut self, stage: Stage) {
        if self.stage == Some(stage) {
            return;
        }
        self.end_label();
        self.stage = Some(stage);
        let (buffer, slot) = (self.raw().1, self.slot());
        if let Some(debug) = &self.device.debug {
            let label = vk::DebugUtilsLabelEXT::default().label_name(stage.name());
            // SAFETY: the buffer is open.
            unsafe { debug.cmd_begin_debug_utils_label(buffer, &label) };
        }
        if let (true, Some(timestamps)) = (self.profiling, &mut self.slots[slot].timestamps) {
            timestamps.start(buffer, stage);
        }
    }

    fn end_label(&mut self) {
        if let (Some(_), Some(debug)) = (self.stage.take(), &self.device.debug) {
            // SAFETY: the buffer is open and has a label begun.
            unsafe { debug.cmd_end_debug_utils_label(self.raw().1) };
        }
    }

    pub fn bind_pipeline(&mut self, pipeline: &Pipeline) {
        let (raw, buffer) = self.raw();
        // SAFETY: the buffer is open.
        unsafe { raw.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, *pipeline.object) };
    }

    /// Binds a set, with an offset for each of its dynamic bindings.
    pub fn bind_set(&mut self, set: &DescriptorSet, offsets: &[u32]) {
        let (raw, buffer) = self.raw();
        let (point, layout) = (vk::PipelineBindPoint::COMPUTE, *set.layout.pipeline);
        // SAFETY: the buffer is open, and the set has this layout.
        unsafe { raw.cmd_bind_descriptor_sets(buffer, point, layout, 0, &[set.raw], offsets) };
    }

    pub fn push<T: Pod>(&mut self, layout: &Layout, constants: &T) {
        const { assert!(size_of::<T>() <= Layout::PUSH_BYTES && size_of::<T>().is_multiple_of(4)) };
        let (raw, buffer) = self.raw();
        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::bytes_of(constants));
        // SAFETY: the buffer is open, and the constants fit every layout's range.
        unsafe { raw.cmd_push_constants(buffer, *layout.pipeline, stage, 0, bytes) };
    }

    /// Runs the bound pipeline, in at most 65,535 workgroups an axis.
    pub fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        assert!(x.max(y).max(z) <= 0xFFFF, "too many workgroups");
        self.stats.dispatches += 1;
        let (raw, buffer) = self.raw();
        // SAFETY: the buffer is open, and the shaders keep within their bindings.
        unsafe { raw.cmd_dispatch(buffer, x, y, z) };
    }

    /// Runs the bound pipeline, with the three workgroup counts at a byte offset in a buffer.
    pub fn dispatch_indirect(&mut self, counts: &Buffer, offset: usize) {
        assert!(offset + 12 <= counts.size());
        self.stats.dispatches += 1;
        let (raw, buffer) = self.raw();
        // SAFETY: as in `dispatch`.
        unsafe { raw.cmd_dispatch_indirect(buffer, counts.raw(), offset as u64) };
    }

    /// Copies regions, which lie within both buffers, given in bytes.
    pub fn copy(&mut self, from: &Buffer, to: &Buffer, regions: &[vk::BufferCopy]) {
        let within = |start, size, buffer: &Buffer| start + size <= buffer.size() as u64;
        assert!(
            regions
                .iter()
                .all(|r| within(r.src_offset, r.size, from) && within(r.dst_offset, r.size, to))
        );
        let (raw, buffer) = self.raw();
        // SAFETY: the buffer is open, and the regions were checked.
        unsafe { raw.cmd_copy_buffer(buffer, from.raw(), to.raw(), regions) };
    }

    /// Fills a range of bytes, which is of whole words, with a word.
    pub fn fill(&mut self, target: &Buffer, bytes: std::ops::Range<usize>, word: u32) {
        assert!(bytes.end <= target.size());
        let (raw, buffer) = self.raw();
        let (offset, size) = (bytes.start as u64, bytes.len() as u64);
        // SAFETY: the buffer is open, and the range was checked.
        unsafe { raw.cmd_fill_buffer(buffer, target.raw(), offset, size, word) };
    }

    /// Copies an image's rows, tightly packed, to the start of a buffer.
    pub fn copy_image(&mut self, from: &Image, to: &Buffer) {
        let [width, height] = from.size();
        assert!(4 * width as usize * height as usize <= to.size());
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(Image::RANGE.aspect_mask)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(vk::Extent3D { width, height, depth: 1 });
        let (raw, buffer) = self.raw();
        // SAFETY: the buffer is open, and the size was checked.
        unsafe {
            raw.cmd_copy_image_to_buffer(buffer, from.raw(), Image::LAYOUT, to.raw(), &[region]);
        }
    }

    /// Orders later dispatches after earlier ones, those of earlier submissions included.
    pub fn barrier(&mut self) {
        self.barrier_between(Access::COMPUTE, Access::COMPUTE);
    }

    pub fn barrier_between(&mut self, from: Access, to: Access) {
        let memory = vk::MemoryBarrier::default().src_access_mask(from.1).dst_access_mask(to.1);
        self.pipeline_barrier(from.0, to.0, &[memory], &[]);
    }

    /// Gives up an image's content, once all earlier commands are done, for dispatches to write it.
    pub fn discard(&mut self, image: &Image) {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(Does::MEMORY_WRITE)
            .dst_access_mask(Access::COMPUTE.1)
            .new_layout(Image::LAYOUT)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image.raw())
            .subresource_range(Image::RANGE);
        self.pipeline_barrier(At::ALL_COMMANDS, Access::COMPUTE.0, &[], &[barrier]);
    }

    fn pipeline_barrier(
        &mut self,
        from: At,
        to: At,
        memory: &[vk::MemoryBarrier],
        images: &[vk::ImageMemoryBarrier],
    ) {
        self.stats.barriers += 1;
        let (raw, buffer) = self.raw();
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the buffer is open, and each access is one that its stage performs.
        unsafe { raw.cmd_pipeline_barrier(buffer, from, to, flags, memory, &[], images) };
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // If even the queue cannot be waited for, the device is lost and runs nothing.
        if self.retire(u64::MAX).is_err() {
            let _ = self.device.wait_idle();
        }
    }
}
