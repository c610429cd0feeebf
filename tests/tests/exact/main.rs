//! Drawing and transfers, bit for bit: against the reference renderer, and against worked values.
//!
//! A test that starts with a game's name covers a quirk that the game is known to depend on.

mod bench;
mod coverage;
mod feedback;
mod palettes;
mod pixels;
mod sampling;
mod streams;
mod textures;
mod transfers;
