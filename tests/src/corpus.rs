//! The corpus, which lies outside the checkout.

use std::path::PathBuf;

use crate::programs::repository;

/// `../shared/corpus`. Where there is no `../shared`, this says so and the test skips.
pub fn folder() -> Option<PathBuf> {
    let shared = repository().join("../shared");
    if !shared.is_dir() {
        eprintln!("skipped: there is no corpus in {}", shared.display());
        return None;
    }
    Some(shared.join("corpus"))
}
