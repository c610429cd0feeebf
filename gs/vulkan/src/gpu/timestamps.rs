//! GPU time by stage.

use std::ffi::CStr;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::Device;
use super::object::Object;
use crate::error::{Context, Result};

/// What GPU time is spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Transfer,
    Texture,
    Setup,
    Binning,
    Shading,
    Scanout,
}

impl Stage {
    pub const ALL: [Self; 6] =
        [Self::Transfer, Self::Texture, Self::Setup, Self::Binning, Self::Shading, Self::Scanout];

    pub const fn name(self) -> &'static CStr {
        [c"transfer", c"texture", c"setup", c"binning", c"shading", c"scanout"][self as usize]
    }
}

/// Changes of stage that a submission can time; what follows counts towards the last.
const SPANS: usize = 2047;

/// The timestamps of one command buffer.
pub(super) struct Timestamps {
    pool: Object<vk::QueryPool>,
    /// The stage that starts at each timestamp but the last.
    spans: Vec<Stage>,
}

impl Timestamps {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(SPANS as u32 + 1);
        // SAFETY: the description is complete.
        let pool = unsafe { device.raw().create_query_pool(&info, None) };
        Ok(Self {
            pool: Object::new(device, "timestamps", pool)?,
            spans: Vec::with_capacity(SPANS),
        })
    }

    /// Starts a span in the open command buffer.
    pub fn start(&mut self, commands: vk::CommandBuffer, stage: Stage) {
        if self.spans.is_empty() {
            let raw = self.pool.device.raw();
            // SAFETY: the buffer is open, and the pool's last submission has finished.
            unsafe { raw.cmd_reset_query_pool(commands, *self.pool, 0, SPANS as u32 + 1) };
        }
        if self.spans.len() < SPANS {
            self.write(commands);
            self.spans.push(stage);
        }
    }

    /// Ends the last span, if one was started.
    pub fn finish(&self, commands: vk::CommandBuffer) {
        if !self.spans.is_empty() {
            self.write(commands);
        }
    }

    fn write(&self, commands: vk::CommandBuffer) {
        let (stage, query) = (vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.spans.len() as u32);
        // SAFETY: the buffer is open, and the query has been reset and not yet written.
        unsafe { self.pool.device.raw().cmd_write_timestamp(commands, stage, *self.pool, query) };
    }

    /// Adds the spans of a finished submission to `totals`.
    pub fn collect(&mut self, totals: &mut [Duration; Stage::ALL.len()]) -> Result<()> {
        if self.spans.is_empty() {
            return Ok(());
        }
        let device = &self.pool.device;
        let ticks = &mut [0u64; SPANS + 1][..=self.spans.len()];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the submission wrote these queries.
        unsafe { device.raw().get_query_pool_results(*self.pool, 0, ticks, flags) }
            .context("timestamps")?;
        let (bits, period) = device.clock;
        for (stage, ends) in self.spans.drain(..).zip(ticks.windows(2)) {
            let elapsed = ends[1].wrapping_sub(ends[0]) & u64::MAX >> (64 - bits);
            totals[stage as usize] += Duration::from_nanos((elapsed as f64 * period as f64) as u64);
        }
        Ok(())
    }
}
