//! The PlayStation 2 Graphics Synthesizer as a machine that turns GIF packets into work lists.

#![forbid(unsafe_code)]

pub mod context;
pub mod crtc;
pub mod gif;
pub mod memory;
pub mod options;
pub mod packet;
pub mod privileged;
pub mod reg;
pub mod sampling;
pub mod snapshot;
