//! Pointers from C, checked as far as a pointer can be.
//!
//! Each function takes the argument's name, for its message.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::slice;

use crate::{Fault, Result};

#[cold]
pub fn null(name: &str) -> Fault {
    Fault::argument(format_args!("{name} is NULL"))
}

/// Where a slice of `length` bytes starts. An empty one may be null.
#[inline]
fn start(name: &str, data: *const c_void, length: usize) -> Result<*mut u8> {
    match length {
        0 => Ok(std::ptr::dangling_mut()),
        _ if data.is_null() => Err(null(name)),
        _ if length > isize::MAX as usize => {
            Err(Fault::argument(format_args!("the length of {name} is negative")))
        }
        _ => Ok(data.cast_mut().cast()),
    }
}

/// # Safety
/// `data` is null or points to `length` bytes that last for `'a`.
#[inline]
pub unsafe fn bytes<'a>(name: &str, data: *const c_void, length: usize) -> Result<&'a [u8]> {
    // SAFETY: the caller's promise, and the checks of `start`.
    Ok(unsafe { slice::from_raw_parts(start(name, data, length)?, length) })
}

/// # Safety
/// `data` is null or points to `length` bytes that nothing else uses during `'a`.
pub unsafe fn bytes_mut<'a>(name: &str, data: *mut c_void, length: usize) -> Result<&'a mut [u8]> {
    // SAFETY: the caller's promise, and the checks of `start`.
    Ok(unsafe { slice::from_raw_parts_mut(start(name, data, length)?, length) })
}

/// # Safety
/// `text` is null or a C string that lasts for `'a`.
pub unsafe fn c_str<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// Text, unless it is null. Bytes that are not UTF-8 are replaced.
///
/// # Safety
/// `text` is null or a C string.
pub unsafe fn text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    unsafe { c_str(text) }.map(|text| text.to_string_lossy().into_owned())
}

/// A path, unless it is null or empty: the system's bytes on Unix, UTF-8 elsewhere.
///
/// # Safety
/// `text` is null or a C string.
pub unsafe fn path(text: *const c_char) -> Option<PathBuf> {
    // SAFETY: the caller's promise.
    let text = unsafe { c_str(text) }.filter(|text| !text.is_empty())?;
    #[cfg(unix)]
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(text.to_bytes());
    #[cfg(not(unix))]
    let name = &*text.to_string_lossy();
    Some(name.into())
}

/// A C struct whose first field is its `size`.
///
/// A caller built with a later header passes a larger one, of which only the known part is used.
///
/// # Safety
/// The struct is `repr(C)`, starts with a `u32`, and any bits are valid for it.
pub unsafe trait Extensible: Copy {
    const SIZE: u32 = size_of::<Self>() as u32;
}

/// # Safety
/// `from` is null or points to at least a `u32`.
unsafe fn check_size<T: Extensible>(name: &str, from: *const T) -> Result {
    // SAFETY: the caller's promise.
    match (!from.is_null()).then(|| unsafe { from.cast::<u32>().read_unaligned() }) {
        None => Err(null(name)),
        Some(size) if size >= T::SIZE => Ok(()),
        Some(size) => Err(Fault::argument(format_args!(
            "{name}->size is {size}; set it to the size of the struct, {}",
            T::SIZE
        ))),
    }
}

/// # Safety
/// `from` is null or points to as many bytes as its `size` says.
pub unsafe fn read<T: Extensible>(name: &str, from: *const T) -> Result<T> {
    // SAFETY: the caller's promise, and a size that covers `T`.
    unsafe { check_size(name, from).map(|()| from.read_unaligned()) }
}

/// [`read`] for an argument that may be null.
///
/// # Safety
/// As for [`read`].
pub unsafe fn read_optional<T: Extensible>(name: &str, from: *const T) -> Result<Option<T>> {
    // SAFETY: the caller's promise.
    (!from.is_null()).then(|| unsafe { read(name, from) }).transpose()
}

/// A place for a result, checked before the call has any effect.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    /// # Safety
    /// `to` is null, or writable for as long as the result lasts.
    pub unsafe fn new(name: &str, to: *mut T) -> Result<Self> {
        if to.is_null() { Err(null(name)) } else { Ok(Self(to)) }
    }

    /// # Safety
    /// As for [`Out::new`], for as many bytes as its `size` says.
    pub unsafe fn sized(name: &str, to: *mut T) -> Result<Self>
    where
        T: Extensible,
    {
        // SAFETY: the caller's promise.
        unsafe { check_size(name, to) }.map(|()| Self(to))
    }

    pub fn set(&self, value: T) {
        // SAFETY: the promise made to the constructor.
        unsafe { self.0.write_unaligned(value) };
    }
}
