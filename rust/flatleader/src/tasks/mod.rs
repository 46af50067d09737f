//! The questions that users ask.

pub mod changes;
pub mod compare;
pub mod nml;
pub mod select;
