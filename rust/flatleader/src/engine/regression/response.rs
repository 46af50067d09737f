//! The families that take exposure, trials or covariates, and one row of their data.

use super::carriers::Carriers;
use super::counts::{Counts, Split};
use super::estimate::{Member, trial_worth};
use crate::data::score::{Parameter, Parameters, numbers};
use crate::family::univariate::{Estimate, Likelihood, Point};
use crate::family::{Gamma, Shape};
use crate::math::special::{Ratio, Stirling};

/// How far η may lie from zero log odds, or from the average row's log mean.
const REACH: f64 = 60.0;
/// Gamma outcomes of a small shape span far more powers of e.
const GAMMA_REACH: f64 = 250.0;
/// A smaller gamma deviance is the rounding of an exact fit.
pub(super) const LEAST_DEVIANCE: f64 = 1e-26;

/// How an outcome varies about its mean. A parameter that is `None` is learnt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Response {
    /// The logarithm of the mean is linear in the covariates.
    Poisson,
    NegativeBinomial {
        r: Option<f64>,
    },
    Gamma {
        shape: Option<f64>,
    },
    /// The log odds are linear in the covariates.
    Binomial,
    BetaBinomial {
        concentration: Option<f64>,
    },
}

/// A row that is not missing.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub y: f64,
    /// Its exposure or trials.
    pub size: f64,
    pub covariates: &'a [f64],
}

impl Row<'_> {
    pub fn outcome(&self) -> Split {
        Split::of(self.y, self.size)
    }
}

/// Where a row stands on the logistic curve. Every family here has the score `up − down` in η. The
/// Poisson family is the limit p → 0, and the gamma family the limit p → 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Slope {
    pub p: f64,
    pub q: f64,
    pub up: f64,
    pub down: f64,
    /// Fisher's information about η.
    pub information: f64,
}

impl Slope {
    pub fn score(&self) -> f64 {
        self.up - self.down
    }

    /// Minus the derivative of the score.
    pub fn curvature(&self) -> f64 {
        self.up * self.p + self.down * self.q
    }
}

impl Response {
    pub fn is_proportion(self) -> bool {
        matches!(self, Self::Binomial | Self::BetaBinomial { .. })
    }

    pub fn is_gamma(self) -> bool {
        matches!(self, Self::Gamma { .. })
    }

    /// Whether it is an exponential family in its mean, whatever the dispersion turns out to be.
    pub fn is_conjugate(self) -> bool {
        !matches!(self, Self::NegativeBinomial { r: None } | Self::BetaBinomial { .. })
    }

    /// Whether a grid must learn its dispersion.
    pub fn has_grid(self) -> bool {
        matches!(
            self,
            Self::NegativeBinomial { r: None } | Self::BetaBinomial { concentration: None }
        )
    }

    /// The name of its dispersion, and the value if that is known.
    pub fn dispersion(self) -> Option<(&'static str, Option<f64>)> {
        match self {
            Self::Poisson | Self::Binomial => None,
            Self::NegativeBinomial { r } => Some(("r", r)),
            Self::Gamma { shape } => Some(("shape", shape)),
            Self::BetaBinomial { concentration } => Some(("concentration", concentration)),
        }
    }

    /// The family of counts with this dispersion, or the one that the beta-binomial mixes.
    pub fn counts(self, dispersion: f64) -> Counts {
        if self.is_proportion() { Counts::Binomial } else { Counts::with_r(dispersion) }
    }

    /// The bounds on η, given that of the average row.
    pub fn bounds(self, centre: f64) -> [f64; 2] {
        if self.is_gamma() {
            return [
                (centre - GAMMA_REACH).max(-700.0).min(centre),
                (centre + GAMMA_REACH).min(700.0).max(centre),
            ];
        }
        let centre = if self.is_proportion() { 0.0 } else { centre };
        [centre - REACH, centre + REACH]
    }

    pub fn member(self, mean: Split, dispersion: f64) -> Member {
        match self {
            Self::Gamma { .. } => Member::Gamma { shape: dispersion, mean: mean.hits },
            Self::BetaBinomial { .. } if dispersion.is_finite() => {
                Member::BetaBinomial { concentration: dispersion, mean }
            }
            response => Member::Counts(response.counts(dispersion), mean),
        }
    }

    /// The loss of a row at this mean, or for the gamma family its deviance.
    #[inline]
    pub fn loss(self, row: &Row<'_>, mean: Split, dispersion: f64, carriers: &mut Carriers) -> f64 {
        match self.member(mean, dispersion) {
            Member::Gamma { mean, .. } => Ratio::of(row.y, mean).gamma_deviance(),
            Member::Counts(family, mean) => {
                let outcome = row.outcome();
                family.deviance(outcome, mean, family.excess(outcome, mean), false)
                    + carriers.of(family, outcome)
            }
            member => member.surprise(row.y).0,
        }
    }

    /// `coefficients` and the dispersion. Without slopes, the intercept is put as a rate.
    pub fn named(
        self,
        mut coefficients: Parameters,
        dispersion: f64,
        has_slopes: bool,
    ) -> Parameters {
        if let Some((_, Parameter::Vector(all))) = coefficients.first().filter(|_| !has_slopes) {
            coefficients = numbers([(
                if self.is_proportion() { "p" } else { "rate" },
                self.mean(all[0], 1.0).hits,
            )]);
        }
        coefficients
            .extend(self.dispersion().map(|(name, _)| (name, Parameter::Number(dispersion))));
        coefficients
    }

    /// The mean of a row of this size.
    pub fn mean(self, eta: f64, size: f64) -> Split {
        let odds = eta.exp();
        let misses = size / (1.0 + odds);
        Split { hits: odds * if self.is_proportion() { misses } else { size }, misses }
    }

    /// The slope at this mean. A gamma outcome counts as one of shape 1, since the shape moves no
    /// coefficient, and overdispersed trials as fewer independent ones.
    pub fn slope(self, row: &Row<'_>, mean: Split, dispersion: f64) -> Slope {
        if self.is_proportion() {
            let (p, q) = (mean.hits / row.size, mean.misses / row.size);
            let worth = trial_worth(dispersion, row.size);
            let Split { hits, misses } = row.outcome().scaled(worth);
            return Slope {
                p,
                q,
                up: hits * q,
                down: misses * p,
                information: worth * mean.hits * q,
            };
        }
        if self.is_gamma() {
            return Slope { p: 1.0, q: 0.0, up: row.y / mean.hits, down: 1.0, information: 1.0 };
        }
        let odds = mean.hits / dispersion;
        let q = (1.0 + odds).recip();
        Slope { p: odds * q, q, up: row.y * q, down: mean.hits * q, information: mean.hits * q }
    }
}

/// The gamma shape whose mean deviance is `spread`. It starts from `near`, and is left there.
pub(super) fn gamma_shape(spread: f64, near: &mut Option<Shape<f64>>) -> f64 {
    let estimate = Estimate { weight: 1.0, mean: Point::at([1.0, 0.0]), spread: [spread, 0.0] };
    let start = near.filter(|near| (near.shape * spread - 0.75).abs() < 0.3);
    near.insert(Gamma.fit(&estimate, start.as_ref())).shape
}

/// The best gamma shape, unless it is `known`, and the least loss of rows with this total deviance
/// and total logarithm.
pub(super) fn gamma_hindsight(
    known: Option<f64>,
    deviance: f64,
    rows: f64,
    logarithms: f64,
) -> (f64, f64) {
    if known.is_none() && deviance == 0.0 {
        return (f64::INFINITY, f64::NEG_INFINITY);
    }
    let shape = known.unwrap_or_else(|| gamma_shape(deviance / rows, &mut None));
    (shape, shape * deviance + rows * Stirling::at(shape).value + logarithms)
}
