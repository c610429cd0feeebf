//! Scanout, the display options and upscaling.

mod corpus;
mod crtc;
mod fields;
mod geometry;
mod manual;
mod resources;
mod rig;
mod upscaling;
