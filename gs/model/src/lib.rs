//! The PlayStation 2 Graphics Synthesizer as a machine that turns GIF packets into work lists.

#![forbid(unsafe_code)]
#![expect(clippy::result_unit_err, reason = "bitfield-struct generates such setters")]

pub mod bus;
pub mod clut;
pub mod context;
pub mod crtc;
pub mod epoch;
pub mod footprint;
pub mod gif;
pub mod interpolation;
mod machine;
pub mod memory;
pub mod options;
pub mod packet;
pub mod pipeline;
pub mod policy;
pub mod privileged;
pub mod reg;
pub mod sampling;
mod schedule;
pub mod snapshot;
pub mod texture;
pub mod trace;
pub mod vertex;
pub mod work;

pub use machine::{Event, MAX_EVENTS, Machine, STATE_BYTES, StateError, check_state};
pub use pipeline::Settings;
