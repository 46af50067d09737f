//! What is minimised.

use std::f64::consts::LN_2;

use super::Exclusion;
use crate::data::score::Parameter;
use crate::engine::model::Model;
use crate::math::log_space::log_add;
use crate::store::Predictor;
use crate::tasks::nml::Nml;

/// What a selection minimises, in nats. Below, k is the number of parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Criterion {
    /// The even mixture of the [`Forecasts`](Self::Forecasts) and [`Bic`](Self::Bic) codes. It is
    /// within log 2 of the shorter, so one wild outlier or a sorted column cannot upset it.
    #[default]
    Mdl,
    /// The codelength of each model's own forecasts: flattened, plug-in or Bayes, as it was made.
    /// For a renormalised density, or a family fitted to counts, the two-part code stands in.
    Forecasts,
    /// The [normalised maximum likelihood](crate::nml), for the families that have one.
    Nml {
        /// The least and greatest mean, for the families that need a range. Without it, families
        /// of counts take the range from 0 to the next power of two above the data's mean, and
        /// pay for stating that.
        means: Option<(f64, f64)>,
    },
    /// The hindsight loss alone, which favours the family with more parameters.
    Ml,
    /// Hindsight + k: half of the usual AIC.
    Aic,
    /// The two-part code, hindsight + (k/2)·log n: half of the usual BIC.
    Bic,
}

/// What a criterion needs to know of one candidate.
pub(super) struct Costs {
    pub n: f64,
    pub parameters: usize,
    /// The loss of the fitted distribution, with the cost of any alphabet taken from the data.
    pub fitted: f64,
    /// The codelength of the forecasts. There is none for a renormalised density.
    pub forecasts: Option<f64>,
}

impl Costs {
    pub fn two_part(&self) -> f64 {
        self.fitted + 0.5 * self.parameters as f64 * self.n.ln()
    }
}

impl Criterion {
    /// `nml` gives that code's length over a range of means, and is called only if it is needed.
    pub(super) fn codelength(
        self,
        costs: &Costs,
        nml: impl FnOnce(Option<(f64, f64)>) -> Result<f64, Exclusion>,
    ) -> Result<f64, Exclusion> {
        let two_part = costs.two_part();
        Ok(match self {
            Self::Mdl => {
                // With no forecasts, their half of the mixture is lost. Otherwise such a candidate
                // would gain up to log 2 on those that have them.
                let forecasts = costs.forecasts.unwrap_or(f64::INFINITY);
                LN_2 - log_add(-forecasts, -two_part)
            }
            Self::Forecasts => costs.forecasts.unwrap_or(two_part),
            Self::Nml { means } => nml(means)?,
            Self::Ml => costs.fitted,
            Self::Aic => costs.fitted + costs.parameters as f64,
            Self::Bic => two_part,
        })
    }
}

/// The cost of stating j = 1, 2, …, by the code that gives it probability 1/(j·(j + 1)).
pub(super) fn cost_of_stating(j: f64) -> f64 {
    j.ln() + j.ln_1p()
}

/// The NML codelength of a state of `model`.
pub(super) fn nml(model: &Model, state: &[f64], means: Option<(f64, f64)>) -> crate::Result<f64> {
    let predictor = Predictor { model: model.clone(), state: state.to_vec() };
    let (code, cost) = match (Nml::new(model, None), means, predictor.parameters().first()) {
        (Ok(code), ..) => (code, 0.0),
        (_, Some((low, high)), _) => (Nml::new(model, Some(low..=high))?, 0.0),
        (_, None, Some(&("mean", Parameter::Number(mean))))
            if !model.description().is_density() =>
        {
            let doublings = mean.max(1.0).log2().ceil();
            (Nml::new(model, Some(0.0..=doublings.exp2()))?, cost_of_stating(doublings + 1.0))
        }
        (Err(error), ..) => return Err(error),
    };
    Ok(code.codelength(&predictor)? + cost)
}
