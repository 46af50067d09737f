//! The questions that users ask.

pub mod nml;
pub mod select;
