//! On-screen messages. They wait in a queue, since the frontend cannot show one while it is making
//! a context and must not be called under the session's lock.

use std::fmt::Display;
use std::sync::Mutex;

use libretro_rs::sys;
use log::Level;

use super::logger::{one_line, retro_level};
use super::{c_string, environment, query};
use crate::lock;

/// How long a message stays, in frames at 60 Hz.
pub const FRAMES: u32 = 360;

static WAITING: Mutex<Vec<(Level, String)>> = Mutex::new(Vec::new());

/// Logs `text` now and shows it soon.
pub fn tell(level: Level, text: impl Display) {
    log::log!(level, "{text}");
    show(level, text);
}

/// Shows `text` soon, without logging it.
pub fn show(level: Level, text: impl Display) {
    let message = (level, format!("Tessera: {}", one_line(&text.to_string())));
    let mut waiting = lock(&WAITING);
    if !waiting.contains(&message) {
        waiting.push(message);
    }
}

pub fn flush() {
    let waiting = std::mem::take(&mut *lock(&WAITING));
    for (level, text) in waiting {
        let text = c_string(&text);
        // SAFETY: each command gets the type that `libretro.h` names; the frontend copies the text.
        unsafe {
            if query(sys::RETRO_ENVIRONMENT_GET_MESSAGE_INTERFACE_VERSION, 0u32) >= Some(1) {
                let mut message = sys::retro_message_ext {
                    msg: text.as_ptr(),
                    duration: FRAMES * 1000 / 60,
                    priority: if level <= Level::Warn { 3 } else { 1 },
                    level: retro_level(level),
                    target: sys::retro_message_target_RETRO_MESSAGE_TARGET_OSD,
                    type_: sys::retro_message_type_RETRO_MESSAGE_TYPE_NOTIFICATION,
                    progress: -1,
                };
                environment(sys::RETRO_ENVIRONMENT_SET_MESSAGE_EXT, &raw mut message);
            } else {
                let mut message = sys::retro_message { msg: text.as_ptr(), frames: FRAMES };
                environment(sys::RETRO_ENVIRONMENT_SET_MESSAGE, &raw mut message);
            }
        }
    }
}
