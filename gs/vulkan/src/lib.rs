//! The PlayStation 2 Graphics Synthesizer on Vulkan compute.
//!
//! A [`Gs`] takes GIF packets and, at each vsync, gives a Vulkan image. It runs on a [`Device`]
//! that is [its own](Device::headless) or [a host's](Device::borrow).
//!
//! ```no_run
#![doc = include_str!("../examples/triangle.rs")]
//! ```

mod error;
mod executor;
#[doc(hidden)]
pub mod gpu;
mod gs;
mod scanout;

pub use error::{Error, Result};
pub use gpu::{
    Borrowed, Device, DeviceRequest, QueueLock, Requirements, Stage, Stats, validation_messages,
};
pub use gs::{Frame, Gs};
pub use tessera_model::crtc::{Geometry, Picture};
pub use {ash, tessera_model as model};
