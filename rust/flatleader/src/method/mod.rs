//! The paper: how an estimate becomes a forecast, and what that costs.

pub mod options;
pub mod regret;
pub mod strategy;
