//! The questions that users ask.

pub(crate) mod auto;
pub mod changes;
pub mod compare;
pub(crate) mod forecast;
pub(crate) mod horizon;
pub mod monitor;
pub mod nml;
pub(crate) mod regressions;
pub mod select;
