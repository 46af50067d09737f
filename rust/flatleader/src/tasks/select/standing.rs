//! How a candidate has done.

use crate::data::score::{Parameters, Score};

/// How a candidate has done.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// The criterion's value in nats. The least wins.
    pub codelength: f64,
    /// The candidate's own totals, as a density if it is one.
    pub score: Score,
    /// The maximum-likelihood parameters.
    pub parameters: Parameters,
    /// Whether a density competed as a distribution on the integers.
    pub is_renormalised: bool,
    /// The p-value of the claim that the data come from the family, if it was tested.
    pub p_value: Option<f64>,
}
