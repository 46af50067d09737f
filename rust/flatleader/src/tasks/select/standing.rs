//! How a candidate has done.

use super::criterion::Costs;
use crate::data::score::{Parameters, Score};
use crate::fit::Fitted;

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
    /// The best member, if it was fitted from the sketch.
    pub(super) fitted: Option<Fitted>,
}

impl Standing {
    /// Nothing was forecast, so the score is that of a series that is all warm-up.
    pub(super) fn two_part(
        codelength: f64,
        costs: &Costs,
        hindsight: f64,
        parameters: Parameters,
    ) -> Self {
        let n = costs.n.round() as u64;
        let regret = Costs { fitted: costs.fitted - hindsight, ..*costs }.two_part();
        let score =
            Score { n, missing: 0, warmup: n, codelength: hindsight + regret, hindsight, regret };
        Self { codelength, score, parameters, is_renormalised: false, p_value: None, fitted: None }
    }
}
