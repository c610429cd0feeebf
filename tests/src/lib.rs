//! The reference renderer and the tests that span crates.

pub mod programs;
