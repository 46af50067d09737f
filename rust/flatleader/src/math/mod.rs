//! Arithmetic that knows nothing of families or data.

pub mod lanes;
pub mod log_space;
pub mod roots;
pub mod special;
pub mod tails;
pub mod triangular;
