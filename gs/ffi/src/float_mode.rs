//! The floating-point mode of the calling thread.
//!
//! A PS2 emulator's thread rounds towards zero and flushes denormals, as the EE does. Rust and
//! Vulkan drivers assume the default mode, and threads that they start inherit it.

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    /// MXCSR's exception masks, rounding, flush-to-zero and denormals-are-zero.
    pub const MASK: u64 = 0xFFC0;
    pub const DEFAULT: u64 = 0x1F80;

    #[inline]
    pub fn get() -> u64 {
        let mut value = 0u32;
        // SAFETY: stores four bytes to `value`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack, preserves_flags)) };
        value.into()
    }

    pub fn set(value: u64) {
        // SAFETY: the value is the default or one that was read, so no reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(value as u32), options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    pub const MASK: u64 = u64::MAX;
    pub const DEFAULT: u64 = 0;

    #[inline]
    pub fn get() -> u64 {
        let value;
        // SAFETY: reads FPCR.
        unsafe { asm!("mrs {}, fpcr", out(reg) value, options(nostack, preserves_flags)) };
        value
    }

    pub fn set(value: u64) {
        // SAFETY: the value is the default or one that was read, so no reserved bit is set.
        unsafe { asm!("msr fpcr, {}", in(reg) value, options(nostack)) };
    }
}

/// Elsewhere the mode is the host's to set.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub const MASK: u64 = 0;
    pub const DEFAULT: u64 = 0;

    pub fn get() -> u64 {
        DEFAULT
    }

    pub fn set(_: u64) {}
}

/// Holds the thread in the default mode, and gives the caller's back when dropped.
pub struct DefaultFloatMode(Option<u64>);

impl DefaultFloatMode {
    #[inline]
    pub fn enter() -> Self {
        let callers = Some(control::get()).filter(|mode| mode & control::MASK != control::DEFAULT);
        Self(callers.inspect(|_| control::set(control::DEFAULT)))
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(callers) = self.0 {
            control::set(callers);
        }
    }
}
