//! Save states: the privileged side's, then the renderer's. Each has a version and a checksum.

use std::ffi::c_void;

use tessera_ffi::types::TesseraResult::{self, TESSERA_ERROR_STATE};
use tessera_ffi::{Fault, TesseraGs, enter, pointers};
use tessera_model::bus::Bus;
use tessera_vulkan::Gs;

/// The size of every state. It depends on neither the GPU nor the options.
#[unsafe(no_mangle)]
pub extern "C" fn tessera_state_size() -> usize {
    Bus::STATE_BYTES + Gs::STATE_BYTES
}

fn too_short(bytes: usize) -> String {
    format!("a state takes {} bytes, but there are only {bytes}", tessera_state_size())
}

/// Writes tessera_state_size() bytes that hold the whole GS, even in the middle of a packet: local
/// memory, the CLUT, queued vertices and all registers. `bytes` is the room at `data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_save_state(
    gs: *mut TesseraGs,
    data: *mut c_void,
    bytes: usize,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_save_state", gs, |unit| {
            let state = pointers::bytes_mut("data", data, bytes)?.get_mut(..tessera_state_size());
            let state = state.ok_or_else(|| Fault::argument(too_short(bytes)))?;
            let (bus, renderer) = state.split_at_mut(Bus::STATE_BYTES);
            bus.copy_from_slice(&unit.bus.save_state());
            Ok(unit.renderer()?.save_state(renderer)?)
        })
    }
}

/// Continues from a state that this release or an earlier one saved, on any GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_load_state(
    gs: *mut TesseraGs,
    data: *const c_void,
    bytes: usize,
) -> TesseraResult {
    // SAFETY: the caller's promise.
    unsafe {
        enter("tessera_load_state", gs, |unit| {
            let parts = pointers::bytes("data", data, bytes)?.split_first_chunk();
            let short = || Fault::new(TESSERA_ERROR_STATE, too_short(bytes));
            let (bus, renderer) = parts.ok_or_else(short)?;
            let bus = Bus::from_state(bus)?;
            unit.renderer()?.load_state(renderer)?;
            (unit.bus, unit.shown) = (bus, None);
            Ok(())
        })
    }
}
