//! Everything that a univariate family's file needs.

pub use super::{
    CarrierTable, Conjugate, Estimate, Gain, Gap, Likelihood, Order, Point, Predictive, Shift,
    Statistic, Step, Support, Univariate, bayes,
};
pub use crate::data::score::{Parameters, numbers};
pub use crate::error::{Error, Result};
pub use crate::family::{Description, NmlForm, Outcomes, Space};
pub use crate::math::lanes::Real;
pub use crate::math::tails::{self, Sample, Tails, calibrated, conditional};
pub use crate::method::regret::{Exact, Surprise};
pub use crate::method::strategy::Strategy;
