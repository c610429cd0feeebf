//! The PlayStation 2 Graphics Synthesizer on Vulkan compute.

mod error;
pub mod executor;
pub mod gpu;

pub use ash;
pub use error::{Error, Result};
pub use gpu::{Borrowed, Device, DeviceRequest, QueueLock, Requirements, validation_messages};
