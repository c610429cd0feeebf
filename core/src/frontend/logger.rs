//! Sends what every crate logs to the frontend's log.

use std::sync::Mutex;

use libretro_rs::sys;
use log::{Level, LevelFilter, Log, Metadata, Record};

use super::{c_string, query};
use crate::lock;

static PRINT: Mutex<sys::retro_log_printf_t> = Mutex::new(None);

/// A frontend that refuses keeps the log that it gave before: RetroArch asks again mid-game.
pub fn connect() {
    let empty = sys::retro_log_callback { log: None };
    // SAFETY: the argument is a `retro_log_callback`.
    if let Some(callback) = unsafe { query(sys::RETRO_ENVIRONMENT_GET_LOG_INTERFACE, empty) } {
        *lock(&PRINT) = callback.log;
    }
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

pub fn retro_level(level: Level) -> sys::retro_log_level {
    match level {
        Level::Error => sys::retro_log_level_RETRO_LOG_ERROR,
        Level::Warn => sys::retro_log_level_RETRO_LOG_WARN,
        Level::Info => sys::retro_log_level_RETRO_LOG_INFO,
        Level::Debug | Level::Trace => sys::retro_log_level_RETRO_LOG_DEBUG,
    }
}

/// `text` on one line, so that a file name cannot forge a log entry or steer a terminal.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

struct Logger;

impl Log for Logger {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        let text = one_line(&record.args().to_string());
        let print = *lock(&PRINT);
        match print {
            // SAFETY: the format takes exactly one C string.
            Some(print) => unsafe {
                let level = retro_level(record.level());
                print(level, c"[Tessera] %s\n".as_ptr(), c_string(&text).as_ptr());
            },
            None => eprintln!("[Tessera] {text}"),
        }
    }

    fn flush(&self) {}
}
