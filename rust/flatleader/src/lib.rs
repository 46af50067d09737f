//! Forecast each value before seeing it, and say which distribution explains the data.

pub mod lanes;
pub mod special;
pub mod tails;
