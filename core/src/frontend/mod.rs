//! The frontend's callbacks, made safe.
//!
//! Some of them call back into the core, so the session's lock is never held across any but the
//! log.

pub mod input;
pub mod logger;
pub mod messages;
pub mod variables;

use std::ffi::{CString, c_uint};
use std::path::PathBuf;
use std::ptr;
use std::sync::Mutex;

use libretro_rs::sys;
pub use tessera_ffi::pointers::path;

use crate::lock;
use crate::vulkan::abi;

#[derive(Clone, Copy)]
pub struct Callbacks {
    pub environment: sys::retro_environment_t,
    pub video: sys::retro_video_refresh_t,
    pub audio: sys::retro_audio_sample_batch_t,
    pub input_poll: sys::retro_input_poll_t,
    pub input_state: sys::retro_input_state_t,
}

pub static CALLBACKS: Mutex<Callbacks> = Mutex::new(Callbacks {
    environment: None,
    video: None,
    audio: None,
    input_poll: None,
    input_state: None,
});

fn callbacks() -> Callbacks {
    *lock(&CALLBACKS)
}

/// Sends an environment command; false if the frontend refuses it.
///
/// # Safety
/// `data` must be what `libretro.h` gives as the argument of `command`.
pub unsafe fn environment<T>(command: c_uint, data: *mut T) -> bool {
    // SAFETY: the frontend supplied the callback, and the caller vouches for the argument.
    callbacks().environment.is_some_and(|callback| unsafe { callback(command, data.cast()) })
}

/// Sends a command that fills in `value`.
///
/// # Safety
/// The argument of `command` must be a pointer to `T`.
pub unsafe fn query<T>(command: c_uint, mut value: T) -> Option<T> {
    // SAFETY: the caller vouches for the type.
    unsafe { environment(command, &raw mut value) }.then_some(value)
}

/// `text` for C, where a NUL would end it early.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}

/// Where the frontend lets the core keep files.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    /// `tessera` in the system folder.
    pub system: Option<PathBuf>,
    /// `tessera` in the save folder.
    save: Option<PathBuf>,
}

impl Folders {
    pub fn ask() -> Self {
        // SAFETY: both commands yield a C string or null.
        let folder = |command| Some(unsafe { path(query(command, ptr::null())?) }?.join("tessera"));
        Self {
            system: folder(sys::RETRO_ENVIRONMENT_GET_SYSTEM_DIRECTORY),
            save: folder(sys::RETRO_ENVIRONMENT_GET_SAVE_DIRECTORY),
        }
    }

    /// Where the core's own files go.
    pub fn writable(&self) -> Option<PathBuf> {
        self.save.as_ref().or(self.system.as_ref()).cloned()
    }
}

pub fn allow_no_content() {
    // SAFETY: the argument is a bool.
    unsafe { environment(sys::RETRO_ENVIRONMENT_SET_SUPPORT_NO_GAME, &mut true) };
}

pub fn can_repeat_frames() -> bool {
    // SAFETY: the argument is a bool.
    unsafe { query(sys::RETRO_ENVIRONMENT_GET_CAN_DUPE, false) }.unwrap_or(false)
}

pub fn set_geometry(mut geometry: sys::retro_game_geometry) {
    // SAFETY: the argument is a `retro_game_geometry`.
    unsafe { environment(sys::RETRO_ENVIRONMENT_SET_GEOMETRY, &raw mut geometry) };
}

/// The frontend may destroy and reset the context inside this call.
pub fn set_av_info(mut info: sys::retro_system_av_info) {
    // SAFETY: the argument is a `retro_system_av_info`.
    unsafe { environment(sys::RETRO_ENVIRONMENT_SET_SYSTEM_AV_INFO, &raw mut info) };
}

/// Shows the image last given to `set_image`, or with `repeat` whatever was shown before.
pub fn show([width, height]: [u32; 2], repeat: bool) {
    let data = if repeat { ptr::null() } else { abi::HW_FRAME_BUFFER_VALID };
    if let Some(video) = callbacks().video {
        // SAFETY: neither pointer is dereferenced.
        unsafe { video(data, width, height, 0) };
    }
}

/// Plays stereo frames. The frontend may take them in several parts.
pub fn play(mut frames: &[[i16; 2]]) {
    let Some(audio) = callbacks().audio else { return };
    while !frames.is_empty() {
        // SAFETY: the slice holds that many interleaved pairs.
        let taken = unsafe { audio(frames.as_ptr().cast(), frames.len()) };
        if taken == 0 {
            return;
        }
        frames = frames.get(taken..).unwrap_or_default();
    }
}
