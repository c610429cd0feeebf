//! Everything that knows the GS: its memory, its registers and the packets that drive it.

pub mod accum;
pub mod combine;
pub mod draw;
pub mod fragment;
pub mod heap;
mod layer;
pub mod pixels;
pub mod stream;
mod strip;
pub mod texture;
pub mod window;
