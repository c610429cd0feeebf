//! A fixed-function front end: GL-style commands in, GIF packets out.
//!
//! ```
//! use tessera_gl::{Buffers, Context, Discard, Gl, Primitive};
//!
//! let mut gl = Context::new(Discard::default());
//! gl.clear(Buffers::COLOR | Buffers::DEPTH);
//! gl.begin(Primitive::Triangles);
//! gl.vertex2(-1.0, -1.0);
//! gl.vertex2(1.0, -1.0);
//! gl.vertex2(0.0, 1.0);
//! gl.end();
//! gl.swap_buffers();
//! assert_eq!(gl.get_error(), None);
//! assert_eq!(gl.output().frames, 1);
//! ```

#![forbid(unsafe_code)]

mod command;
mod error;
pub mod file;
mod geometry;
mod output;
mod player;
mod render;
pub mod script;
mod server;
mod state;
mod tour;

pub use command::*;
pub use error::{Error, ErrorCode};
pub use output::{Discard, Output, OutputError, OutputResult};
pub use player::{MAX_FRAME_COMMANDS, Place, PlayError, Player};
pub use render::window::{HEIGHT, WIDTH, privileged};
pub use server::Context;
pub use tour::{Pad, Tour};
