//! The families that take exposure, trials or covariates, and one row of their data.

use super::counts::{Counts, Split};
use super::estimate::{Member, trial_worth};
use crate::data::score::{Parameter, Parameters, numbers};

/// How far η may lie from zero log odds, or from the average row's log mean.
const REACH: f64 = 60.0;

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
        if let Self::Gamma { .. } = self {
            return Slope { p: 1.0, q: 0.0, up: row.y / mean.hits, down: 1.0, information: 1.0 };
        }
        let odds = mean.hits / dispersion;
        let q = (1.0 + odds).recip();
        Slope { p: odds * q, q, up: row.y * q, down: mean.hits * q, information: mean.hits * q }
    }
}
