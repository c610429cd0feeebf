//! The reference renderer and the tests that span crates.

pub mod corpus;
pub mod gpu;
pub mod mesa;
pub mod mock;
pub mod programs;
pub mod random;
pub mod reference;
pub mod retroarch;
