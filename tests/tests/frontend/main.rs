//! The libretro core, in a strict mock frontend and in real RetroArch.

mod content;
mod faults;
mod options;
mod retroarch;
mod scene;
mod sequences;
mod states;
