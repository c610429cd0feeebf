//! The exports of a loaded core.

use std::ffi::{CStr, CString, c_uint, c_void};
use std::path::Path;
use std::{mem, ptr};

use libloading::Library;
use libretro_rs::sys;

use super::{audio, context, environment, input, poll};

/// Every function that a frontend looks up.
const EXPORTS: &str = "api_version init deinit get_system_info get_system_av_info set_environment
    set_video_refresh set_audio_sample set_audio_sample_batch set_input_poll set_input_state
    set_controller_port_device reset run serialize_size serialize unserialize cheat_reset cheat_set
    load_game load_game_special unload_game get_region get_memory_data get_memory_size";

pub struct Core(Library);

/// Calls `retro_NAME`, whose signature follows from the arguments and the use of the result.
macro_rules! call {
    ($core:expr, $name:ident($($argument:ident),*)) => {{
        let (library, name) = (&$core.0, concat!("retro_", stringify!($name)));
        // SAFETY: each use in this file has the types that `libretro.h` gives.
        unsafe {
            library.get::<unsafe extern "C" fn($(call!(@ $argument)),*) -> _>(name).unwrap()(
                $($argument),*
            )
        }
    }};
    (@ $argument:ident) => { _ };
}

pub fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap()
}

impl Core {
    pub fn open(path: &Path) -> Self {
        // SAFETY: the core runs no code when it is loaded.
        let core = Self(unsafe { Library::new(path) }.unwrap());
        for name in EXPORTS.split_whitespace() {
            // SAFETY: the symbol is not used.
            unsafe { core.0.get::<*const c_void>(&format!("retro_{name}")) }.unwrap();
        }
        let version: c_uint = call!(core, api_version());
        assert_eq!(version, sys::RETRO_API_VERSION);
        core.set_environment();
        let () = call!(core, init());
        let [video, audio, poll, input]: [*const (); 4] =
            [context::video as _, audio as _, poll as _, input as _];
        let () = call!(core, set_video_refresh(video));
        let () = call!(core, set_audio_sample_batch(audio));
        let () = call!(core, set_input_poll(poll));
        let () = call!(core, set_input_state(input));
        core
    }

    pub fn set_environment(&self) {
        let callback: sys::retro_environment_t = Some(environment::environment);
        call!(self, set_environment(callback))
    }

    pub fn system_info(&self) -> [String; 2] {
        // SAFETY: zero is valid for pointers and bools.
        let mut info: sys::retro_system_info = unsafe { mem::zeroed() };
        let out = &raw mut info;
        let () = call!(self, get_system_info(out));
        // SAFETY: both are static C strings.
        [info.library_version, info.valid_extensions]
            .map(|text| unsafe { CStr::from_ptr(text) }.to_str().unwrap().to_owned())
    }

    pub fn av_info(&self) -> sys::retro_system_av_info {
        // SAFETY: zero is valid for numbers.
        let mut info = unsafe { mem::zeroed() };
        let out: *mut sys::retro_system_av_info = &raw mut info;
        let () = call!(self, get_system_av_info(out));
        info
    }

    pub fn load(&self, content: Option<&Path>) -> bool {
        let path = content.map(c_path);
        let game = path.as_ref().map(|path| sys::retro_game_info {
            path: path.as_ptr(),
            data: ptr::null(),
            size: 0,
            meta: ptr::null(),
        });
        let game = game.as_ref();
        call!(self, load_game(game))
    }

    pub fn unload(&self) {
        call!(self, unload_game())
    }

    pub fn deinit(&self) {
        call!(self, deinit())
    }

    pub fn run(&self) {
        call!(self, run())
    }

    pub fn reset(&self) {
        call!(self, reset())
    }

    pub fn state_bytes(&self) -> usize {
        call!(self, serialize_size())
    }

    pub fn save_state(&self, state: &mut [u8]) -> bool {
        let (size, data) = (state.len(), state.as_mut_ptr());
        call!(self, serialize(data, size))
    }

    pub fn load_state(&self, state: &[u8]) -> bool {
        let (size, data) = (state.len(), state.as_ptr());
        call!(self, unserialize(data, size))
    }
}
