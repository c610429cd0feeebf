//! libtessera. The comments on public items are those of `tessera.h`, which is generated from them.
//!
//! Every function asks the same of its caller: a pointer is null or what its description says.

#![allow(clippy::missing_safety_doc, reason = "the contract is stated once, above")]

mod create;
mod dump;
mod frame;
mod options;
mod report;
mod state;

use std::ffi::c_void;

use tessera_ffi::TesseraGs;
use tessera_ffi::types::*;

macro_rules! export {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $kind:ty),*);)*) => {$(
        #[unsafe(export_name = concat!("tessera_", stringify!($name)))]
        unsafe extern "C" fn $name(gs: *mut TesseraGs $(, $argument: $kind)*) -> TesseraResult {
            // SAFETY: the caller's promise.
            unsafe { tessera_ffi::functions::$name(gs $(, $argument)*) }
        }
    )*};
}

tessera_ffi::gs_functions!(export);
