//! The questions that users ask.

pub mod compare;
pub mod nml;
pub mod select;
