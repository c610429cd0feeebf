//! The Vulkan layer under the renderer; hosts need only what the crate's root exports.
//!
//! - **Memory.** There are a few large buffers and images, each with an allocation of its own.
//! - **Lifetimes.** Every object is destroyed when dropped and keeps its [`Device`] alive. Whoever
//!   drops one first waits for the submissions that use it; dropping [`Commands`] waits for all, so
//!   it is declared before the objects that it records.
//! - **Fences.** Submissions are numbered, and [`RING`] of them can be in flight.

mod buffer;
mod cache;
mod commands;
mod device;
mod image;
mod instance;
mod memory;
mod object;
mod pipeline;
mod requirements;
mod timestamps;

pub use buffer::{Buffer, BufferKind};
pub use commands::{Access, Commands, RING, Stats};
pub use device::{Borrowed, Device, DeviceRequest, QueueLock};
pub use image::Image;
pub use instance::validation_messages;
pub use pipeline::{DescriptorSet, Layout, Pipeline, Shader};
pub use requirements::{Capabilities, Requirements};
pub use timestamps::Stage;
