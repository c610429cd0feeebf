//! What the library says of itself: its version, its errors and its log.

use std::ffi::{CString, c_char, c_void};
use std::sync::{Mutex, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};
use tessera_ffi::types::TesseraLogLevel::{self, *};
use tessera_ffi::types::TesseraResult;
use tessera_ffi::{Fault, guard};

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn tessera_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why the calling thread's last failed call failed, in one line of UTF-8. It is never NULL, and
/// lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn tessera_last_error() -> *const c_char {
    tessera_ffi::last_error()
}

/// Takes one line of the log. It may be called from any thread, one at a time, and must not call
/// Tessera.
pub type TesseraLog =
    Option<unsafe extern "C" fn(user: *mut c_void, level: TesseraLogLevel, text: *const c_char)>;

/// The host's function and its argument.
struct Logger(Mutex<(TesseraLog, usize)>);

static LOGGER: Logger = Logger(Mutex::new((None, 0)));

impl Log for Logger {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        let level = match record.level() {
            Level::Error => TESSERA_LOG_ERROR,
            Level::Warn => TESSERA_LOG_WARNING,
            Level::Info => TESSERA_LOG_INFO,
            Level::Debug | Level::Trace => TESSERA_LOG_DEBUG,
        };
        let text = record.args().to_string().replace(char::is_control, " ");
        let text = CString::new(text).unwrap_or_default();
        // The lock is held over the call, so that a function that has been replaced is not running.
        let host = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some(log), user) = *host {
            // SAFETY: the host supplied the function and its argument.
            unsafe { log(user as *mut c_void, level, text.as_ptr()) };
        }
    }

    fn flush(&self) {}
}

/// Sends the whole process's log to `log`, down to the TesseraLogLevel `level`. With NULL, as at
/// the start, nothing is logged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tessera_set_log(
    log: TesseraLog,
    user: *mut c_void,
    level: u32,
) -> TesseraResult {
    guard("tessera_set_log", || {
        let unknown = || Fault::argument(format_args!("there is no log level {level}"));
        let filter = LevelFilter::iter().take(5).nth(level as usize).ok_or_else(unknown)?;
        *LOGGER.0.lock().unwrap_or_else(PoisonError::into_inner) = (log, user as usize);
        // It fails only when this logger has been set before.
        let _ = log::set_logger(&LOGGER);
        log::set_max_level(filter);
        Ok(())
    })
}
