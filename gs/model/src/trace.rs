//! What the model reports to a debugger.

use crate::memory::{Buffer, Rect};
use crate::reg::Prim;

/// Why a pass could take no more draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassEnd {
    NewTarget,
    TextureRead,
    TextureOverwritten,
    PaletteRead,
    Upload,
    Copy,
    Aliasing,
    Readback,
    ListFull,
    Vsync,
}

impl PassEnd {
    pub const fn describe(self) -> &'static str {
        match self {
            Self::NewTarget => "another frame or Z buffer",
            Self::TextureRead => "a texture reads what it drew",
            Self::TextureOverwritten => "a draw overwrites a texture that it read",
            Self::PaletteRead => "a palette load reads what it drew",
            Self::Upload => "an upload over memory that it used",
            Self::Copy => "a local copy touches memory that it used",
            Self::Aliasing => "pixels share addresses",
            Self::Readback => "the host reads memory",
            Self::ListFull => "the work list is full",
            Self::Vsync => "vsync",
        }
    }
}

/// One step of scheduling, reported when it ends.
#[derive(Clone, Copy, Debug)]
pub enum Trace {
    /// An epoch.
    Draw { prim: Prim, primitives: u32, pixels: Rect, frame: Buffer, texture: Option<Buffer> },
    /// Draws that keep colour and Z on chip. Passes of one level run together.
    Pass {
        frame: Buffer,
        z: Option<Buffer>,
        pixels: Rect,
        primitives: u32,
        level: u32,
        end: PassEnd,
    },
    /// A submission.
    List { levels: u32, operations: u32, primitives: u32 },
}
