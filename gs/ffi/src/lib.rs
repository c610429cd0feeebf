//! The GS as C sees it.
//!
//! [`gs_functions!`] declares each function once. libtessera exports them, the core hands modules
//! the same ones as [`FUNCTIONS`], and the headers are generated from the declarations.

mod fault;
mod float_mode;
pub mod functions;
mod handle;
pub mod host;
pub mod pointers;
pub mod types;
mod unit;

pub use fault::{Fault, Result, guard, last_error, panic_message};
pub use functions::{FUNCTIONS, TesseraGsFunctions};
pub use handle::{TesseraGs, enter};
pub use unit::{Reset, Unit};
