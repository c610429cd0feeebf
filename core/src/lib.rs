//! The libretro core of Tessera.
//!
//! `exports` is the C surface, and `lifecycle` orders each call's steps around the one `session`.
//! A session joins `content` to a `renderer` that outlives the frontend's Vulkan contexts.

mod content;
mod exports;
mod frontend;
mod lifecycle;
mod mode;
mod module;
mod recording;
mod renderer;
mod self_test;
mod session;
mod settings;
mod state;
mod vulkan;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even after a panic, which `lifecycle` has already reported.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
