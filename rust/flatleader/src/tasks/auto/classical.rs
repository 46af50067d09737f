//! The classical families that the member for independent outcomes chooses among.

use crate::math::special::{LN_TAU, Ratio, Stirling};
use crate::math::tails;

/// A family with its parameters.
#[derive(Clone, Copy, Debug)]
pub(super) enum Classical {
    Normal { mean: f64, sd: f64 },
    LogNormal { mean: f64, sd: f64 },
    Gamma { mean: f64, shape: f64 },
    Beta { a: f64, b: f64 },
    Pareto { least: f64, shape: f64 },
    Uniform { least: f64, greatest: f64 },
    NegativeBinomial { mean: f64, r: f64 },
}

pub(super) fn log_beta(a: f64, b: f64) -> f64 {
    libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b)
}

impl Classical {
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal { .. } => "normal",
            Self::LogNormal { .. } => "lognormal",
            Self::Gamma { .. } => "gamma",
            Self::Beta { .. } => "beta",
            Self::Pareto { .. } => "Pareto",
            Self::Uniform { .. } => "uniform",
            Self::NegativeBinomial { .. } => "negative binomial",
        }
    }

    /// The density, or the probability of a count.
    pub fn likelihood(self, x: f64) -> f64 {
        let normal = |z: f64| (-0.5 * (z * z + LN_TAU)).exp();
        match self {
            Self::Normal { mean, sd } => normal((x - mean) / sd) / sd,
            Self::Uniform { least, greatest } if least <= x && x <= greatest => {
                (greatest - least).recip()
            }
            Self::LogNormal { mean, sd } if x > 0.0 => normal((x.ln() - mean) / sd) / (sd * x),
            Self::Gamma { mean, shape } if x > 0.0 => {
                (-shape * Ratio::of(x, mean).gamma_deviance() - Stirling::at(shape).value).exp() / x
            }
            Self::Beta { a, b } if 0.0 < x && x < 1.0 => {
                ((a - 1.0) * x.ln() + (b - 1.0) * (-x).ln_1p() - log_beta(a, b)).exp()
            }
            Self::Pareto { least, shape } if x >= least => shape / x * (least / x).powf(shape),
            Self::NegativeBinomial { mean, r } if x >= 0.0 => {
                tails::log_negative_binomial_mass(r, Ratio::of(x, mean)).exp()
            }
            _ => 0.0,
        }
    }

    /// P(X ≤ x) and P(X ≥ x).
    pub fn tails(self, x: f64) -> [f64; 2] {
        let logs = match self {
            Self::Normal { mean, sd } => tails::normal_known_sd((x - mean) / sd, 0.0),
            Self::Uniform { least, greatest } => {
                return [x - least, greatest - x]
                    .map(|part| (part / (greatest - least)).clamp(0.0, 1.0));
            }
            Self::LogNormal { mean, sd } if x > 0.0 => {
                tails::normal_known_sd((x.ln() - mean) / sd, 0.0)
            }
            Self::Gamma { mean, shape } if x > 0.0 => {
                tails::gamma_known_shape(shape, Ratio::of(x, mean), 0.0)
            }
            Self::Beta { .. } if x >= 1.0 => return [1.0, 0.0],
            Self::Beta { a, b } if x > 0.0 => tails::beta(a, b, x, x - a / (a + b), 0.0),
            Self::Pareto { least, shape } if x > least => {
                tails::Tails::from_far(true, shape * (least / x).ln())
            }
            Self::NegativeBinomial { mean, r } if x >= 0.0 => {
                tails::negative_binomial(r, Ratio::of(x, mean), 0.0)
            }
            _ => return [0.0, 1.0],
        };
        [logs.lower.exp(), logs.upper.exp()]
    }
}
