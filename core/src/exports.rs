//! The libretro entry points. None lets a panic out.

use std::ffi::{c_char, c_uint, c_void};
use std::{ptr, slice};

use libretro_rs::sys;

use crate::frontend::{self, CALLBACKS, logger};
use crate::lifecycle::{self, guard};
use crate::{content, lock, settings};

#[unsafe(no_mangle)]
extern "C" fn retro_api_version() -> c_uint {
    sys::RETRO_API_VERSION
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retro_get_system_info(info: *mut sys::retro_system_info) {
    let value = sys::retro_system_info {
        library_name: c"Tessera".as_ptr(),
        library_version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        valid_extensions: content::EXTENSIONS.as_ptr(),
        need_fullpath: true,
        // Recent frontends take `.zst` for an archive, and the core streams it better itself.
        block_extract: true,
    };
    // SAFETY: the frontend passes a struct to fill in.
    unsafe { info.write(value) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retro_get_system_av_info(info: *mut sys::retro_system_av_info) {
    let value = guard(lifecycle::mode).av_info();
    // SAFETY: the frontend passes a struct to fill in.
    unsafe { info.write(value) };
}

#[unsafe(no_mangle)]
extern "C" fn retro_set_environment(callback: sys::retro_environment_t) {
    lock(&CALLBACKS).environment = callback;
    guard(|| {
        logger::connect();
        frontend::allow_no_content();
        settings::declare();
    });
}

#[unsafe(no_mangle)]
extern "C" fn retro_set_video_refresh(callback: sys::retro_video_refresh_t) {
    lock(&CALLBACKS).video = callback;
}

/// Sound always goes through the batch callback.
#[unsafe(no_mangle)]
extern "C" fn retro_set_audio_sample(_: sys::retro_audio_sample_t) {}

#[unsafe(no_mangle)]
extern "C" fn retro_set_audio_sample_batch(callback: sys::retro_audio_sample_batch_t) {
    lock(&CALLBACKS).audio = callback;
}

#[unsafe(no_mangle)]
extern "C" fn retro_set_input_poll(callback: sys::retro_input_poll_t) {
    lock(&CALLBACKS).input_poll = callback;
}

#[unsafe(no_mangle)]
extern "C" fn retro_set_input_state(callback: sys::retro_input_state_t) {
    lock(&CALLBACKS).input_state = callback;
}

#[unsafe(no_mangle)]
extern "C" fn retro_init() {
    guard(logger::connect);
}

#[unsafe(no_mangle)]
extern "C" fn retro_deinit() {
    guard(lifecycle::unload);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retro_load_game(game: *const sys::retro_game_info) -> bool {
    // SAFETY: the frontend passes null or a struct whose path is null or a C string.
    guard(|| lifecycle::load(unsafe { game.as_ref().and_then(|game| frontend::path(game.path)) }))
}

#[unsafe(no_mangle)]
extern "C" fn retro_load_game_special(_: c_uint, _: *const sys::retro_game_info, _: usize) -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn retro_unload_game() {
    guard(lifecycle::unload);
}

#[unsafe(no_mangle)]
extern "C" fn retro_run() {
    guard(lifecycle::run);
}

#[unsafe(no_mangle)]
extern "C" fn retro_reset() {
    guard(lifecycle::reset);
}

#[unsafe(no_mangle)]
extern "C" fn retro_serialize_size() -> usize {
    guard(lifecycle::state_bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retro_serialize(data: *mut c_void, size: usize) -> bool {
    // SAFETY: the frontend passes `size` writable bytes.
    !data.is_null()
        && guard(|| lifecycle::save_state(unsafe { slice::from_raw_parts_mut(data.cast(), size) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn retro_unserialize(data: *const c_void, size: usize) -> bool {
    // SAFETY: the frontend passes `size` readable bytes.
    !data.is_null()
        && guard(|| lifecycle::load_state(unsafe { slice::from_raw_parts(data.cast(), size) }))
}

#[unsafe(no_mangle)]
extern "C" fn retro_get_region() -> c_uint {
    if guard(lifecycle::mode).is_pal() { sys::RETRO_REGION_PAL } else { sys::RETRO_REGION_NTSC }
}

/// Both ports always hold a DualShock 2.
#[unsafe(no_mangle)]
extern "C" fn retro_set_controller_port_device(_: c_uint, _: c_uint) {}

#[unsafe(no_mangle)]
extern "C" fn retro_cheat_reset() {}

#[unsafe(no_mangle)]
extern "C" fn retro_cheat_set(_: c_uint, _: bool, _: *const c_char) {}

/// Local memory lives on the GPU, so there is no memory for the frontend to point at.
#[unsafe(no_mangle)]
extern "C" fn retro_get_memory_data(_: c_uint) -> *mut c_void {
    ptr::null_mut()
}

#[unsafe(no_mangle)]
extern "C" fn retro_get_memory_size(_: c_uint) -> usize {
    0
}
