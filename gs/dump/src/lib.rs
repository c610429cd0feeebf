//! PCSX2 GS dumps and raw streams, read and written.
//!
//! A [`Reader`] turns a file into a [`Start`] and [`Packet`]s, and a [`Writer`] does the reverse.
//! A [`Player`] feeds a file to a [`Target`] a frame at a time, and [`Live`] a stream that is
//! still being written. A [`Recorder`] makes a dump of a GS that is running.

#![forbid(unsafe_code)]

mod container;
mod error;
mod header;
pub mod limits;
mod live;
mod packet;
mod player;
mod reader;
mod recorder;
mod state;
mod target;
mod writer;

pub use error::{Error, PlayError};
pub use header::Start;
pub use live::Live;
pub use packet::Packet;
pub use player::{Dispatcher, Player, Step};
pub use reader::Reader;
pub use recorder::Recorder;
pub use target::Target;
pub use writer::{DumpFile, Writer};
