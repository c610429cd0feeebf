//! The reference renderer and the tests that span crates.

pub mod mock;
pub mod programs;
pub mod retroarch;
