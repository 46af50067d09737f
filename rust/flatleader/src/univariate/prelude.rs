//! Everything that a univariate family's file needs.

pub use super::{
    CarrierTable, Estimate, Gap, Likelihood, Order, Outlook, Point, Shift, Statistic, Step,
    Support, Univariate,
};
pub use crate::error::{Error, Result};
pub use crate::family::{Description, Outcomes};
pub use crate::lanes::Real;
pub use crate::regret::{Exact, Surprise};
pub use crate::score::{Parameters, numbers};
pub use crate::strategy::Strategy;
pub use crate::tails::{self, Tails};
