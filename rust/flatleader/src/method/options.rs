//! The choices that turn a family into a forecaster.

use serde::{Deserialize, Serialize};

use crate::method::strategy::Strategy;

/// The paper's fake outcome: the estimate starts at `x0` with weight `n0` (Definition 3).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// A mean of the family's statistic φ, such as `[mean, mean of squares]` for the normal.
    pub x0: Vec<f64>,
    /// How many outcomes it counts for.
    pub n0: f64,
}

impl Start {
    /// A fake outcome `x0` of weight `n0`.
    pub fn new(x0: impl Into<Vec<f64>>, n0: f64) -> Self {
        Self { x0: x0.into(), n0 }
    }
}

/// How a model forecasts. Each `None` is the family's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The strategy; flattened by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strategy: Option<Strategy>,
    /// An explicit fake outcome. Every outcome is then predicted, and there is no warm-up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    /// The least number of first outcomes that are learnt from but not predicted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warmup: Option<u64>,
    /// The number of outcomes after which an outcome's weight has halved. The fake outcome
    /// keeps its weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub half_life: Option<f64>,
}

impl Options {
    /// These options, with the unset ones taken from `defaults`.
    pub(crate) fn or(self, defaults: &Self) -> Self {
        Self {
            strategy: self.strategy.or(defaults.strategy),
            start: self.start.or_else(|| defaults.start.clone()),
            warmup: self.warmup.or(defaults.warmup),
            half_life: self.half_life.or(defaults.half_life),
        }
    }
}

impl From<Strategy> for Options {
    fn from(strategy: Strategy) -> Self {
        Self { strategy: Some(strategy), ..Self::default() }
    }
}

impl From<Start> for Options {
    fn from(start: Start) -> Self {
        Self { start: Some(start), ..Self::default() }
    }
}
