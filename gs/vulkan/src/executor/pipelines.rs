//! The fixed set of pipelines that drawing and transfers use.

use std::sync::Arc;

use ash::vk;
use tessera_model::work::Tiles;

use crate::gpu::{Device, Layout, Pipeline};
use crate::{Result, shader};

pub struct Pipelines {
    pub layout: Arc<Layout>,
    pub transfer: Pipeline,
    pub setup: Pipeline,
    pub unbin: Pipeline,
    /// Tiles with a thread for each sample.
    narrow: Pipeline,
    /// Tiles with a thread for several samples of a pixel, and how many.
    wide: Option<(Pipeline, u32)>,
    /// The driver runs shaders on the CPU.
    pub software: bool,
}

/// Jobs of fewer tiles cannot fill a GPU, so their time is that of their slowest thread.
const FEW_TILES: u32 = 256;

/// The most samples that a thread takes. More share more shading, but leave fewer threads to hide
/// the time of the busiest pixel.
fn widest(software: bool, samples: u32) -> u32 {
    samples.min(if software { 4 } else { 2 })
}

impl Pipelines {
    pub fn new(device: &Arc<Device>, samples: u32) -> Result<Self> {
        let layout = Layout::new(device, "drawing", &[vk::DescriptorType::STORAGE_BUFFER; 4])?;
        let software = device.is_software();
        let (wide, fixed) = std::thread::scope(|scope| {
            let wide = scope.spawn(|| Self::build_wide(&layout, widest(software, samples)));
            let fixed = Pipeline::many([
                (&layout, shader!("transfer"), &[]),
                (&layout, shader!("setup"), &[]),
                (&layout, shader!("unbin"), &[]),
                (&layout, shader!("tile"), &[1]),
            ]);
            (wide.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), fixed)
        });
        let [transfer, setup, unbin, narrow] = fixed?;
        Ok(Self { layout, transfer, setup, unbin, narrow, wide: wide?, software })
    }

    fn build_wide(layout: &Layout, each: u32) -> Result<Option<(Pipeline, u32)>> {
        (each > 1).then(|| Ok((Pipeline::new(layout, shader!("tile"), &[each])?, each))).transpose()
    }

    /// Builds what another sample rate needs. No submission may be in flight.
    pub fn prepare(&mut self, samples: u32) -> Result<()> {
        let each = widest(self.software, samples);
        if each > 1 && self.wide.as_ref().is_none_or(|wide| wide.1 != each) {
            self.wide = Self::build_wide(&self.layout, each)?;
        }
        Ok(())
    }

    /// How many samples each thread of a job should take.
    pub fn samples_each(&self, tiles: &Tiles, samples: u32) -> u32 {
        let few = tiles.size[0] * tiles.size[1] < FEW_TILES;
        let latency_bound = !self.software && (few || tiles.has_fringes);
        match &self.wide {
            Some((_, each)) if *each <= samples && !latency_bound => *each,
            _ => 1,
        }
    }

    pub fn tile(&self, samples_each: u32) -> &Pipeline {
        self.wide.as_ref().filter(|_| samples_each > 1).map_or(&self.narrow, |wide| &wide.0)
    }
}
