//! What is minimised.

use std::f64::consts::LN_2;

use super::Exclusion;

/// What a selection minimises, in nats. Below, k is the number of parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Criterion {
    /// The even mixture of the [`Forecasts`](Self::Forecasts) and [`Bic`](Self::Bic) codes. It is
    /// within log 2 of the shorter, so one wild outlier or a sorted column cannot upset it.
    #[default]
    Mdl,
    /// The codelength of each model's own forecasts: flattened, plug-in or Bayes, as it was made.
    Forecasts,
    /// The hindsight loss alone, which favours the family with more parameters.
    Ml,
    /// Hindsight + k: half of the usual AIC.
    Aic,
    /// The two-part code, hindsight + (k/2)·log n: half of the usual BIC.
    Bic,
}

/// What a criterion needs to know of one candidate.
pub(super) struct Evidence {
    pub n: u64,
    pub parameters: usize,
    /// The loss of the fitted distribution, with the cost of any alphabet taken from the data.
    pub fitted: f64,
    /// The codelength of the forecasts. Where there is none, the two-part code stands in.
    pub forecasts: Option<f64>,
}

impl Evidence {
    pub fn two_part(&self) -> f64 {
        self.fitted + 0.5 * self.parameters as f64 * (self.n as f64).ln()
    }
}

impl Criterion {
    pub(super) fn codelength(self, evidence: &Evidence) -> Result<f64, Exclusion> {
        let two_part = evidence.two_part();
        let forecasts = evidence.forecasts.unwrap_or(two_part);
        Ok(match self {
            Self::Mdl => {
                forecasts.min(two_part) + (LN_2 - (-(forecasts - two_part).abs()).exp().ln_1p())
            }
            Self::Forecasts => forecasts,
            Self::Ml => evidence.fitted,
            Self::Aic => evidence.fitted + evidence.parameters as f64,
            Self::Bic => two_part,
        })
    }
}
