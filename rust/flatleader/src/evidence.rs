//! Tests and confidence bounds that stay valid however often you look.
//!
//! Let qₜ be any forecast of outcome t from the earlier ones. The *e-value* against a family is
//!
//! ```text
//! Eₙ = Π qₜ(xₜ) / sup_θ Π p_θ(xₜ)
//! ```
//!
//! with both products over the predicted outcomes. If the data are independent draws from a member
//! θ, then Eₙ is at most Π qₜ(xₜ)/p_θ(xₜ), a non-negative supermartingale that starts at 1. By
//! Ville's inequality it ever reaches 1/α with probability at most α. [`Evidence`] is that test,
//! and [`ConfidenceSequence`] collects the members whose own ratio is still below 1/α.
//!
//! Both are also [`Model`]s, made by [`Model::evidence`] and [`Model::confidence_sequence`], so
//! they take keys and checkpoints as any other model does.

use std::ops::RangeInclusive;

use crate::combine::evidence::p_value;
use crate::data::column::Column;
use crate::data::outputs::Outputs;
use crate::data::run::Run;
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::store::Predictor;

/// A running test of whether a series comes from a family. Stop whenever you like.
///
/// NaN is a missing outcome. A finite outcome outside the family's support refutes it outright.
///
/// ```
/// use flatleader::{Evidence, Model, family::Poisson};
///
/// let mut evidence = Evidence::against(&Model::new(Poisson))?;
/// evidence.extend(&[3, 1, 4, 1, 5, 2, 2, 6, 5, 3, 4, 2])?;
/// assert!(evidence.p_value() > 0.05);
/// evidence.extend(&[19, 0, 25, 1, 0, 31])?;
/// assert!(evidence.p_value() < 1e-6);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence(Predictor);

impl Evidence {
    /// The test of `family` by the default rivals: other shapes, heavier tails, and drift.
    pub fn against(family: &Model) -> Result<Self> {
        Ok(Self(family.evidence(None)?.predictor()))
    }

    /// The test of `family` by the forecasts of `using`.
    pub fn new(family: &Model, using: &Model) -> Result<Self> {
        Ok(Self(family.evidence(Some(using))?.predictor()))
    }

    /// Learns `x` and returns the log e-value, or NaN if `x` is missing.
    pub fn update(&mut self, x: f64) -> Result<f64> {
        Ok(self.extend(&[x])?[0])
    }

    /// Learns a chunk and returns the log e-value after each outcome. It is 0 in the warm-up.
    pub fn extend(&mut self, values: &(impl Column + ?Sized)) -> Result<Vec<f64>> {
        let mut log_e = vec![0.0; self.0.model().rows(values.size())?];
        self.0.feed(&values, Outputs::default().with("log_e", &mut log_e), Run::default())?;
        Ok(log_e)
    }

    /// One over the greatest e-value so far, and at most 1. If the family is right, this ever
    /// falls to α with probability at most α.
    pub fn p_value(&self) -> f64 {
        p_value(&self.0.state)
    }

    /// The predictor that holds the state, for a checkpoint. `try_from` takes it back.
    pub fn predictor(&self) -> &Predictor {
        &self.0
    }
}

impl TryFrom<Predictor> for Evidence {
    type Error = Error;

    fn try_from(predictor: Predictor) -> Result<Self> {
        predictor.of_kind("evidence").map(Self)
    }
}

/// Bounds on a mean that hold at all times at once: that of a one-parameter family's statistic, of a
/// normal with unknown spread, or of any outcomes within known limits.
///
/// ```
/// use flatleader::{ConfidenceSequence, Model, family::Bernoulli};
///
/// let mut sequence = ConfidenceSequence::new(&Model::new(Bernoulli), 0.95)?;
/// let outcomes: Vec<bool> = (0..2000).map(|t| t % 5 == 0).collect();
/// let [lower, upper] = sequence.extend(&outcomes)?;
/// assert!(0.16 < lower[1999] && lower[1999] < 0.2 && 0.2 < upper[1999] && upper[1999] < 0.24);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ConfidenceSequence(Predictor);

impl ConfidenceSequence {
    /// The sequence that inverts the forecasts of `model`, at a `level` such as 0.95.
    pub fn new(model: &Model, level: f64) -> Result<Self> {
        Ok(Self(model.confidence_sequence(level)?.predictor()))
    }

    /// The sequence for any outcomes within `bounds`, which needs no family.
    pub fn within(bounds: RangeInclusive<f64>, level: f64) -> Result<Self> {
        Ok(Self(Model::confidence_sequence_within(bounds, level)?.predictor()))
    }

    /// Learns `x` and returns the lower and upper bound, or NaN if `x` is missing.
    pub fn update(&mut self, x: f64) -> Result<[f64; 2]> {
        Ok(self.extend(&[x])?.map(|bounds| bounds[0]))
    }

    /// Learns a chunk and returns the lower and the upper bounds after each outcome. In the
    /// warm-up they are the ends of the range of the mean.
    pub fn extend(&mut self, values: &(impl Column + ?Sized)) -> Result<[Vec<f64>; 2]> {
        let mut bounds = [(); 2].map(|()| vec![0.0; values.size()]);
        let [lower, upper] = &mut bounds;
        let outputs = Outputs::default().with("lower", lower).with("upper", upper);
        self.0.feed(&values, outputs, Run::default())?;
        Ok(bounds)
    }

    /// The predictor that holds the state, for a checkpoint. `try_from` takes it back.
    pub fn predictor(&self) -> &Predictor {
        &self.0
    }
}

impl TryFrom<Predictor> for ConfidenceSequence {
    type Error = Error;

    fn try_from(predictor: Predictor) -> Result<Self> {
        predictor.of_kind("confidence_sequence").map(Self)
    }
}
