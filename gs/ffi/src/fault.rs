//! Failures as C gets them: a code now, and a message on request.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_char;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use tessera_model::StateError;
use tessera_model::options::OptionError;
use tessera_vulkan::Error;

use crate::float_mode::DefaultFloatMode;
use crate::types::TesseraResult::{self, *};

pub type Result<T = ()> = std::result::Result<T, Fault>;

/// Boxed, so that success is a null pointer in a register.
#[derive(Debug)]
pub struct Fault(Box<(TesseraResult, String)>);

impl Fault {
    #[cold]
    pub fn new(code: TesseraResult, message: impl Display) -> Self {
        Self(Box::new((code, message.to_string())))
    }

    pub fn argument(message: impl Display) -> Self {
        Self::new(TESSERA_ERROR_ARGUMENT, message)
    }

    pub fn misuse(message: impl Display) -> Self {
        Self::new(TESSERA_ERROR_MISUSE, message)
    }

    /// Keeps the message for [`last_error`].
    #[cold]
    fn report(self, function: &str) -> TesseraResult {
        let text = format!("{function}: {self}").replace(char::is_control, " ");
        let text = &text[..text.floor_char_boundary(MESSAGE_BYTES - 1)];
        let mut message = [0; MESSAGE_BYTES];
        message[..text.len()].copy_from_slice(text.as_bytes());
        MESSAGE.set(message);
        self.0.0
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Fault {}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::NoVulkan(_)
            | Error::NoSuchDevice { .. }
            | Error::Unsuitable { .. }
            | Error::NoValidationLayer => TESSERA_ERROR_NO_DEVICE,
            Error::OutOfMemory(_) => TESSERA_ERROR_OUT_OF_MEMORY,
            Error::NoFrame => TESSERA_ERROR_MISUSE,
            Error::State(_) => TESSERA_ERROR_STATE,
            _ => TESSERA_ERROR_DEVICE,
        };
        Self::new(code, error)
    }
}

impl From<StateError> for Fault {
    fn from(error: StateError) -> Self {
        Self::new(TESSERA_ERROR_STATE, error)
    }
}

impl From<OptionError> for Fault {
    fn from(error: OptionError) -> Self {
        Self::argument(error)
    }
}

impl From<tessera_dump::Error> for Fault {
    fn from(error: tessera_dump::Error) -> Self {
        Self::new(TESSERA_ERROR_FILE, error)
    }
}

const MESSAGE_BYTES: usize = 1024;

thread_local! {
    /// An array, because a value with a destructor would keep the library from being unloaded.
    static MESSAGE: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
}

/// The message of this thread's last failure, as a C string.
pub extern "C" fn last_error() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast_const().cast())
}

pub fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    format!("internal error: {}", text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("?"))
}

/// Runs the body of the C function named `function`.
#[inline]
pub fn guard(function: &str, body: impl FnOnce() -> Result) -> TesseraResult {
    let _mode = DefaultFloatMode::enter();
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => TESSERA_OK,
        Ok(Err(fault)) => fault.report(function),
        Err(panic) => Fault::new(TESSERA_ERROR_INTERNAL, panic_message(&*panic)).report(function),
    }
}
