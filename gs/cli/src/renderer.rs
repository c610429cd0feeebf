//! The arguments that choose a device and options.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result};
use etcetera::{BaseStrategy, choose_base_strategy};
use tessera_model::options::Options;
use tessera_vulkan::{Device, DeviceRequest};

#[derive(clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// Use the GPU whose name contains this
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Use nothing above Vulkan 1.1 and its guaranteed limits
    #[arg(long)]
    floor: bool,
    /// Keep compiled pipelines here [default: tessera/pipelines.bin in the user's cache folder]
    #[arg(long, value_name = "FILE")]
    pipeline_cache: Option<PathBuf>,
    /// Neither read nor write a pipeline cache
    #[arg(long, conflicts_with = "pipeline_cache")]
    no_pipeline_cache: bool,
}

impl DeviceArgs {
    pub fn open(&self) -> Result<Arc<Device>> {
        let usual = || Some(choose_base_strategy().ok()?.cache_dir().join("tessera/pipelines.bin"));
        let pipeline_cache =
            if self.no_pipeline_cache { None } else { self.pipeline_cache.clone().or_else(usual) };
        let request =
            DeviceRequest { name: self.device.clone(), floor: self.floor, pipeline_cache };
        Ok(Device::headless(&request)?)
    }
}

/// The default options at one sample a pixel, for commands that look only at local memory.
pub fn native() -> Options {
    Options::default().with("ssaa", "1x").expect("the table has this value")
}

/// A sample rate and an output scale, as `SSAA` or `SSAA:SCALE`.
#[derive(Clone, Copy)]
pub struct Config {
    ssaa: u32,
    scale: u32,
}

/// A number that may be followed by an `x`, as the core's options are.
fn factor(text: &str) -> Result<u32, std::num::ParseIntError> {
    text.strip_suffix(['x', 'X']).unwrap_or(text).parse()
}

impl FromStr for Config {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (ssaa, scale) = text.split_once(':').unwrap_or((text, "1"));
        Ok(Self { ssaa: factor(ssaa)?, scale: factor(scale)? })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of the renderer")]
pub struct OptionArgs {
    /// Samples a pixel: 1, 2, 4, 8 or 16
    #[arg(long, value_name = "N", value_parser = factor)]
    ssaa: Option<u32>,
    /// Output pixels across a native pixel: 1, 2 or 4
    #[arg(long, value_name = "N", value_parser = factor)]
    scale: Option<u32>,
    /// Set any option; `tessera options` lists them
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl OptionArgs {
    /// The defaults, changed by the arguments.
    pub fn options(&self) -> Result<Options> {
        self.over(Options::default())
    }

    pub fn over(&self, mut options: Options) -> Result<Options> {
        for setting in &self.set {
            let pair = setting.split_once('=');
            let (key, value) = pair.with_context(|| format!("{setting:?} is not KEY=VALUE"))?;
            options.set(key, value)?;
        }
        with_rates(options, self.ssaa, self.scale)
    }
}

fn with_rates(mut options: Options, ssaa: Option<u32>, scale: Option<u32>) -> Result<Options> {
    for (key, factor) in [("tessera_ssaa", ssaa), ("tessera_scale", scale)] {
        if let Some(factor) = factor {
            options.set(key, &format!("{factor}x"))?;
        }
    }
    Ok(options)
}

#[derive(clap::Args)]
pub struct ConfigArgs {
    /// Several settings in one process, such as 1:1,4:1,8:1,16:2
    #[arg(long, value_name = "SSAA:SCALE,...", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["ssaa", "scale"])]
    configs: Vec<Config>,
}

impl ConfigArgs {
    /// `options` in each configuration, or as they are if none is given.
    pub fn each(&self, options: Options) -> Result<Vec<Options>> {
        if self.configs.is_empty() {
            return Ok(vec![options]);
        }
        let with = |config: &Config| with_rates(options, Some(config.ssaa), Some(config.scale));
        self.configs.iter().map(with).collect()
    }
}
