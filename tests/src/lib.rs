//! The reference renderer and the tests that span crates.
