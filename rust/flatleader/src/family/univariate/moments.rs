//! The summary of a univariate family, and how two of them merge.

use super::estimate::scaled;
use super::{Estimate, Gap, Likelihood, Point, Statistic, Univariate};
use crate::family::{Memory, Past};
use crate::math::lanes::Real;
use crate::math::special::Ratio;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    pub weight: f64,
    /// The mean of carrier(x). As a sum it would drift, by rounding equal terms alike. A block of
    /// small counts adds its mean deviance here, since only the total matters.
    pub carrier: f64,
    /// A float near the mean of y.
    pub anchor: [f64; 2],
    /// Σ (y − anchor).
    pub excess: [f64; 2],
    /// Σ deviance(y, mean).
    pub spread: [f64; 2],
    /// For a logarithmic statistic, y is log(x / pivot). Zero for any other.
    pub pivot: f64,
}

impl Moments {
    pub const fn len<U: Univariate>() -> usize {
        let has_pivot = matches!(U::STATISTIC, Statistic::Logarithm);
        2 + 2 * U::Likelihood::MEANS + U::Likelihood::SPREADS + has_pivot as usize
    }

    /// One outcome with this statistic.
    #[inline(always)]
    pub fn of(anchor: [f64; 2], carrier: f64, pivot: f64) -> Self {
        // Adding −0 changes nothing, so the compiler drops it.
        Self { weight: 1.0, carrier, anchor, excess: [-0.0; 2], spread: [-0.0; 2], pivot }
    }

    /// Visits the fields that `U` uses, in the order of a stored summary.
    #[inline(always)]
    fn visit<U: Univariate>(&mut self, mut visit: impl FnMut(usize, &mut f64)) {
        let (means, spreads) = (U::Likelihood::MEANS, U::Likelihood::SPREADS);
        visit(0, &mut self.weight);
        visit(1, &mut self.carrier);
        for axis in 0..means {
            visit(2 + 2 * axis, &mut self.anchor[axis]);
            visit(3 + 2 * axis, &mut self.excess[axis]);
        }
        for axis in 0..spreads {
            visit(2 + 2 * means + axis, &mut self.spread[axis]);
        }
        if U::STATISTIC == Statistic::Logarithm {
            visit(2 + 2 * means + spreads, &mut self.pivot);
        }
    }

    #[inline(always)]
    pub fn load<U: Univariate>(summary: &[f64]) -> Self {
        let (mut moments, summary) = (Self::default(), &summary[..Self::len::<U>()]);
        moments.visit::<U>(|index, field| *field = summary[index]);
        moments
    }

    /// Stores them, unless they have overflowed.
    #[inline(always)]
    pub fn store_if_finite<U: Univariate>(self, summary: &mut [f64]) -> bool {
        let is_finite = self.is_finite();
        if is_finite {
            self.store::<U>(summary);
        }
        is_finite
    }

    #[inline(always)]
    pub fn store<U: Univariate>(mut self, summary: &mut [f64]) {
        let summary = &mut summary[..Self::len::<U>()];
        self.visit::<U>(|index, field| summary[index] = *field);
    }

    /// The outcomes together with the fake outcome. One parameter needs no spread to forecast.
    #[inline(always)]
    pub fn pooled<U: Univariate>(family: &U, past: Past<'_>) -> Self {
        let own = Self::load::<U>(past.summary);
        if past.share == 0.0 {
            return own;
        }
        let start = Self::load::<U>(past.start).discounted(past.share);
        match U::Likelihood::PARAMETERS {
            1 => own.with_mean_of(start),
            _ => own.merged(&family.likelihood(), start),
        }
    }

    /// What calibrated tails are found from: counts need no default start to smooth them.
    #[inline(always)]
    pub fn unsmoothed<U: Univariate>(past: Past<'_>, memory: Memory) -> Option<Self> {
        let is_smoothed = past.share == 1.0 && memory.start == 0.0;
        (U::STATISTIC == Statistic::Count && is_smoothed).then(|| Self::load::<U>(past.summary))
    }

    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        let sum = self.carrier * 0.0 + self.anchor[0] * 0.0 + self.excess[0] * 0.0;
        (sum + self.spread[0] * 0.0 + self.spread[1] * 0.0).is_finite()
    }

    #[inline(always)]
    pub fn discounted(self, factor: f64) -> Self {
        let (excess, spread) = (scaled(self.excess, factor), scaled(self.spread, factor));
        Self { weight: self.weight * factor, excess, spread, ..self }
    }

    /// Clears up after a past that has all but faded.
    #[inline(always)]
    pub fn tidied<U: Univariate>(mut self) -> Self {
        match U::STATISTIC {
            // A subnormal distance from the boundary has no reciprocal, and counts for nothing.
            Statistic::Count => {
                for trace in [&mut self.anchor[0], &mut self.excess[0]] {
                    *trace = if trace.abs() < 1e-250 { 0.0 } else { *trace };
                }
                self
            }
            // Logarithms that are taken far from the outcomes round away their differences.
            Statistic::Logarithm if self.anchor[0].powi(2) * self.weight > 1e4 * self.spread[0] => {
                let pivot = self.pivot * self.anchor[0].exp();
                if pivot.is_normal() { self.pivoted(pivot).recentred() } else { self }
            }
            _ => self,
        }
    }

    /// Σ carrier(x).
    #[inline(always)]
    pub fn carriers(&self) -> f64 {
        self.weight * self.carrier
    }

    #[inline(always)]
    pub fn mean(&self) -> Point<f64> {
        Point { anchor: self.anchor, offset: scaled(self.excess, self.weight.inverse()) }
    }

    #[inline(always)]
    pub fn estimate(&self) -> Estimate<f64> {
        let spread = scaled(self.spread, self.weight.inverse());
        Estimate { weight: self.weight, mean: self.mean(), spread }
    }

    /// The same outcomes, with a logarithmic statistic taken relative to `pivot`.
    #[inline(always)]
    pub fn pivoted(mut self, pivot: f64) -> Self {
        if pivot != self.pivot {
            let shift = Ratio::of(self.pivot, pivot).ln();
            let anchor = self.anchor[0] + shift;
            self.excess[0] += ((self.anchor[0] - anchor) + shift) * self.weight;
            (self.anchor[0], self.pivot) = (anchor, pivot);
        }
        self
    }

    /// Σ (y − anchor) about another anchor.
    #[inline(always)]
    pub fn excess_about(&self, anchor: [f64; 2]) -> [f64; 2] {
        // The single step inlines all of this, so it has no closure that might stay a call.
        [
            self.excess[0] + self.weight * (self.anchor[0] - anchor[0]),
            self.excess[1] + self.weight * (self.anchor[1] - anchor[1]),
        ]
    }

    /// Moves the anchor to the float nearest the mean.
    #[inline(always)]
    pub fn recentred(self) -> Self {
        let mean = self.mean();
        let anchor = [mean.value(), mean.second()];
        Self { anchor, excess: self.excess_about(anchor), ..self }
    }

    /// Adds the weights and the means. The anchor is the heavier side's, from which the mean
    /// moves at most halfway, so that a mean close to a boundary keeps its distance from it.
    #[inline(always)]
    fn with_mean_of(self, other: Self) -> Self {
        match self.weight >= other.weight {
            true => self.with_mean_of_lighter(other),
            false => other.with_mean_of_lighter(self),
        }
    }

    #[inline(always)]
    pub fn with_mean_of_lighter(self, light: Self) -> Self {
        let added = light.excess_about(self.anchor);
        let excess = [self.excess[0] + added[0], self.excess[1] + added[1]];
        Self { weight: self.weight + light.weight, excess, ..self }
    }

    pub fn merged<L: Likelihood>(self, likelihood: &L, other: Self) -> Self {
        let (heavy, light) =
            if self.weight >= other.weight { (self, other) } else { (other, self) };
        if light.weight == 0.0 {
            return heavy;
        }
        heavy.joined(likelihood, light.pivoted(heavy.pivot), None)
    }

    /// Merges with lighter moments that have the same pivot. If they are one outcome, its
    /// deviance from some nearby centre may be `known`, which saves a logarithm.
    #[inline(always)]
    pub fn joined<L: Likelihood>(
        self,
        likelihood: &L,
        light: Self,
        known: Option<(Point<f64>, f64)>,
    ) -> Self {
        let mut merged = self.with_mean_of_lighter(light);
        let (share, apart) = (merged.weight.inverse(), light.mean().from(self.mean()));
        merged.carrier += (light.carrier - self.carrier) * (light.weight * share);
        let [old, new] = apart.split(merged.mean(), self.weight * share, light.weight * share);
        if let Some(known) = known
            && let Some(growth) = self.growth(likelihood, &merged, known)
        {
            merged.spread[0] += growth;
        } else if L::SPREADS > 0 {
            merged.spread[0] += light.spread[0]
                + self.weight * likelihood.deviance(old)
                + light.weight * likelihood.deviance(new);
        }
        if L::SPREADS > 1 {
            merged.spread[1] += light.spread[1]
                + self.weight * likelihood.second_deviance(old)
                + light.weight * likelihood.second_deviance(new);
        }
        // A spread that underflows must not pass for a tie.
        if L::PARAMETERS == 2 && merged.spread[0] == 0.0 && apart.delta != [0.0; 2] {
            merged.spread[0] = f64::MIN_POSITIVE;
        }
        merged.recentred()
    }

    /// What one outcome adds to the spread. The deviances from any centre add up to the spread
    /// plus the weight times the deviance of the mean. `None` where that would cancel digits.
    #[inline(always)]
    fn growth<L: Likelihood>(
        &self,
        likelihood: &L,
        later: &Self,
        (centre, deviance): (Point<f64>, f64),
    ) -> Option<f64> {
        let before = Gap { is_step: true, ..self.mean().from(centre) };
        let after = Gap { is_step: true, ..later.mean().from(centre) };
        let before = self.weight * likelihood.deviance(before);
        let after = later.weight * likelihood.deviance(after);
        ((before + after) * self.weight < self.spread[0]).then_some(deviance + (before - after))
    }

    #[inline(always)]
    pub fn is_degenerate<L: Likelihood>(&self, likelihood: &L) -> bool {
        !likelihood.has_mean(self.mean()) || (L::PARAMETERS == 2 && self.spread[0] <= 0.0)
    }
}

/// The mean of the statistic, in a summary of positive weight.
pub(crate) fn mean_of<U: Univariate>(summary: &[f64]) -> Point<f64> {
    Moments::load::<U>(summary).mean()
}

/// What shrinks to zero as an estimate becomes degenerate, if anything can without a start.
#[inline(always)]
pub(crate) fn size<L: Likelihood, T: Real>(estimate: &Estimate<T>) -> T {
    match (L::PARAMETERS, L::SPREADS) {
        (2, _) => estimate.spread[0],
        (_, 0) => estimate.mean.value(),
        _ => estimate.weight.splat(1.0),
    }
}

/// Whether the least total loss is the carrier plus the spread, on the boundary too.
pub(crate) const fn is_natural<L: Likelihood>() -> bool {
    L::PARAMETERS == 1 && L::SPREADS == 1
}

/// What `start` adds to the least total loss of data with this estimate, for a natural family.
#[inline(always)]
pub(crate) fn start_cost<L: Likelihood, T: Real>(
    likelihood: &L,
    data: &Estimate<T>,
    start: &Moments,
) -> T {
    let zero = data.weight.splat(0.0);
    let fake = Point::at([zero.splat(start.anchor[0]), zero]).from(data.mean);
    let pull = (fake.delta[0] * start.weight + start.excess[0]) / (data.weight + start.weight);
    let pooled = data.mean.moved([pull, zero]);
    let moved = Gap { point: data.mean, centre: pooled, delta: [-pull, zero], is_step: true };
    let fake_loss = if start.weight == 0.0 {
        likelihood.natural(pooled) * -start.excess[0]
    } else {
        likelihood.deviance(fake.point.from(pooled)) * start.weight
    };
    data.weight * likelihood.deviance(moved) + fake_loss
}
