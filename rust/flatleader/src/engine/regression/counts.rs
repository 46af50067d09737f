//! The likelihoods of counts whose exposure or number of trials changes from row to row.

use crate::family::Failures;
use crate::family::univariate::{Gap, Likelihood, Point};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, ln};

/// A one-parameter family of counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Counts {
    Poisson,
    Binomial,
    /// With this r, whatever the exposure.
    NegativeBinomial(f64),
}

/// A count or its mean. Only the binomial reads `misses`, the rest of the trials.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Split<T = f64> {
    pub hits: T,
    pub misses: T,
}

impl<T: Real> Split<T> {
    #[inline(always)]
    pub fn of(hits: T, trials: T) -> Self {
        Self { hits, misses: trials - hits }
    }

    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        Self { hits: self.hits * factor, misses: self.misses * factor }
    }

    /// The mean after `outcome` has joined this one, which has weight N.
    #[inline(always)]
    pub fn joined(self, weight: T, outcome: Self) -> Self {
        let hits = weight.fma(self.hits, outcome.hits);
        Self { hits, misses: weight.fma(self.misses, outcome.misses) }
            .scaled((weight + 1.0).inverse())
    }
}

impl Counts {
    /// The negative binomial with this r, which is the Poisson family at infinity.
    pub fn with_r(r: f64) -> Self {
        if r == f64::INFINITY { Self::Poisson } else { Self::NegativeBinomial(r) }
    }

    /// The hits of `point` less those of `centre`, from the side that has more digits.
    #[inline(always)]
    pub fn excess<T: Real>(self, point: Split<T>, centre: Split<T>) -> T {
        let hits = point.hits - centre.hits;
        match self {
            Self::Binomial => {
                T::select(centre.misses.below(centre.hits), centre.misses - point.misses, hits)
            }
            _ => hits,
        }
    }

    /// The divergence D(`point` ‖ `centre`). With `is_step` the two are usually close.
    #[inline(always)]
    pub fn deviance<T: Real>(
        self,
        point: Split<T>,
        centre: Split<T>,
        excess: T,
        is_step: bool,
    ) -> T {
        let hits = Ratio { top: point.hits, bottom: centre.hits, excess, likely_one: is_step };
        if let Self::NegativeBinomial(r) = self {
            let zero = excess.splat(0.0);
            let (point, centre) = (Point::at([point.hits, zero]), Point::at([centre.hits, zero]));
            return Failures { r }.deviance(Gap { point, centre, delta: [excess, zero], is_step });
        }
        let deviance = hits.poisson_deviance();
        if self == Self::Poisson {
            return deviance;
        }
        let misses = Ratio { top: point.misses, bottom: centre.misses, excess: -excess, ..hits };
        deviance + misses.poisson_deviance()
    }

    /// D(`point` ‖ `centre`).
    pub fn divergence(self, point: Split, centre: Split) -> f64 {
        self.deviance(point, centre, self.excess(point, centre), true)
    }

    /// One over the variance of an outcome with this mean.
    #[inline(always)]
    pub fn precision<T: Real>(self, mean: Split<T>) -> T {
        match self {
            Self::Poisson => mean.hits.inverse(),
            Self::Binomial => (mean.hits + mean.misses) / (mean.hits * mean.misses),
            Self::NegativeBinomial(r) => (mean.hits * (mean.hits * r.recip() + 1.0)).inverse(),
        }
    }

    /// The rate after these totals and the default fake outcome: half a count on each side.
    #[inline(always)]
    pub fn smoothed<T: Real>(self, hits: T, size: T) -> (Split<T>, T) {
        let totals = Split { hits: hits + 0.5, misses: (size - hits) + 0.5 };
        (totals, if self == Self::Binomial { size + 1.0 } else { size })
    }

    /// How much the fake outcome adds to the least loss of `rows` rows with these totals. A fake
    /// count of no weight has a loss only up to a constant, which every call shares.
    pub fn start_cost(self, hits: f64, size: f64, rows: f64) -> f64 {
        let (totals, weight) = self.smoothed(hits, size);
        let rate = totals.scaled(weight.recip());
        let (seen, fitted) = (Split::of(hits, size), rate.scaled(size));
        match self {
            Self::Poisson => self.divergence(seen, fitted) - 0.5 * ln(rate.hits),
            Self::Binomial => {
                self.divergence(seen, fitted) + self.divergence(Split::of(0.5, 1.0), rate)
            }
            Self::NegativeBinomial(r) => {
                let pooled = Self::NegativeBinomial(r * rows).divergence(seen, fitted);
                pooled - 0.5 * (ln(rate.hits) - (fitted.hits / (r * rows)).ln_1p())
            }
        }
    }
}
