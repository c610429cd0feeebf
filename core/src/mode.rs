//! The picture and the pace, as the frontend is told of them.

use libretro_rs::sys;
use tessera_model::crtc::{Geometry, MAX_SIZE};
use tessera_model::options::Options;
use tessera_model::privileged::Privileged;

/// The SPU2's rate, and that of the silence which stands in for it.
const SAMPLE_RATE: f64 = 48000.0;

#[derive(Clone, Copy)]
pub struct Mode {
    pub geometry: Geometry,
    pub sample_rate: f64,
}

impl Default for Mode {
    fn default() -> Self {
        Self::expected(&Privileged::default(), &Options::default(), None)
    }
}

impl Mode {
    pub fn new(geometry: Geometry, sample_rate: Option<f64>) -> Self {
        Self { geometry, sample_rate: sample_rate.unwrap_or(SAMPLE_RATE) }
    }

    /// What the first frame should have. The frontend asks before there is a GPU.
    pub fn expected(registers: &Privileged, options: &Options, sample_rate: Option<f64>) -> Self {
        Self::new(Geometry::new(registers, options), sample_rate)
    }

    pub fn size(self) -> [u32; 2] {
        [self.geometry.width, self.geometry.height]
    }

    pub fn geometry_differs(self, other: Self) -> bool {
        (self.size(), self.geometry.aspect) != (other.size(), other.geometry.aspect)
    }

    pub fn timing_differs(self, other: Self) -> bool {
        let timing = |mode: Self| (mode.geometry.frame_rate, mode.sample_rate);
        timing(self) != timing(other)
    }

    pub fn is_pal(self) -> bool {
        self.geometry.frame_rate < 55.0
    }

    /// The largest size never changes, since RetroArch would make a new context for it.
    pub fn av_info(self) -> sys::retro_system_av_info {
        let Geometry { width, height, aspect, frame_rate, .. } = self.geometry;
        sys::retro_system_av_info {
            geometry: sys::retro_game_geometry {
                base_width: width,
                base_height: height,
                max_width: MAX_SIZE[0],
                max_height: MAX_SIZE[1],
                aspect_ratio: aspect,
            },
            timing: sys::retro_system_timing { fps: frame_rate, sample_rate: self.sample_rate },
        }
    }
}
