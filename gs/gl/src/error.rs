//! GL-style errors: the command that causes one has no effect.

/// The kinds of error that `glGetError` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorCode {
    #[error("GL_INVALID_ENUM")]
    InvalidEnum,
    #[error("GL_INVALID_VALUE")]
    InvalidValue,
    #[error("GL_INVALID_OPERATION")]
    InvalidOperation,
    #[error("GL_STACK_OVERFLOW")]
    StackOverflow,
    #[error("GL_STACK_UNDERFLOW")]
    StackUnderflow,
    #[error("GL_OUT_OF_MEMORY")]
    OutOfMemory,
}

/// A refused command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {reason}")]
pub struct Error {
    pub code: ErrorCode,
    pub reason: &'static str,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl ErrorCode {
    pub(crate) const fn because(self, reason: &'static str) -> Error {
        Error { code: self, reason }
    }

    pub(crate) fn unless(self, condition: bool, reason: &'static str) -> Result {
        if condition { Ok(()) } else { Err(self.because(reason)) }
    }
}
