//! What a forecast is made from, and how the options decide that.

use crate::math::lanes::Real;
use crate::math::tails::Sample;
use crate::method::strategy::Strategy;

/// What a forecast is made from: the outcomes so far, and the fake outcome.
#[derive(Clone, Copy, Debug)]
pub struct Past<'a> {
    /// The summary of the outcomes.
    pub summary: &'a [f64],
    /// The summary of the fake outcome.
    pub start: &'a [f64],
    /// The factor that `start` counts with: 0 where there is no fake outcome.
    pub share: f64,
}

impl<'a> Past<'a> {
    /// The outcomes alone.
    pub fn of(summary: &'a [f64]) -> Self {
        Self { summary, start: summary, share: 0.0 }
    }

    /// One entry of the pooled summary, for a family whose summaries are plain sums.
    #[inline]
    pub fn sum(&self, index: usize) -> f64 {
        self.summary[index] + self.share * self.start[index]
    }

    /// The weight of the estimate, N = n₀ + n.
    #[inline]
    pub fn weight(&self) -> f64 {
        self.sum(0)
    }
}

/// How the weight of an estimate is made up.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// The factor by which each outcome discounts the earlier ones.
    pub(crate) decay: f64,
    /// The weight of an explicit start, which counts as that many outcomes. A default start only
    /// smooths, and counts as none.
    pub(crate) start: f64,
}

impl Memory {
    /// How much an estimate of this weight knows. Its size is Kish's, (Σw)²/Σw².
    #[inline(always)]
    pub fn sample<T: Real>(self, weight: T) -> Sample<T> {
        let (Self { decay, start }, mut size) = (self, weight);
        if decay < 1.0 {
            let own = weight - start;
            size = weight.squared() / (own * (own * (decay - 1.0) + 2.0) / (1.0 + decay) + start);
        }
        Sample { size, freedom: (size - 1.0).at_least(size.splat(start.clamp(1e-6, 1.0))) }
    }
}

/// With a half-life, a constant stretch would shrink a variance to zero. So where there is no
/// fake outcome, the estimate from all outcomes stands in for one, with this weight.
pub(crate) const FLOOR: f64 = 1e-100;

/// Options, checked against a family and with the defaults filled in.
#[derive(Clone)]
pub(crate) struct Settings {
    pub strategy: Strategy,
    /// The summary of the fake outcome.
    pub start: Option<Vec<f64>>,
    pub warmup: f64,
    /// The factor by which each new outcome discounts the earlier ones. A heavy start sets it to
    /// 1, which forgets nothing, so that [losses are summed](Self::sums_losses).
    pub decay: Option<f64>,
    /// Where this is given, tails allow for the error in the estimate. Otherwise they are the
    /// strategy's own.
    pub calibration: Option<Memory>,
    /// Whether only tails are found, so that the totals mean nothing.
    pub skips_losses: bool,
    /// Whether only the losses are found, so that the totals mean nothing either.
    pub skips_totals: bool,
}

impl Settings {
    /// Whether the running sum is of the losses themselves. Otherwise it is of the regret's increments,
    /// which hold only for an estimate that forgets nothing.
    #[inline]
    pub fn sums_losses(&self) -> bool {
        self.decay.is_some()
    }

    /// `summary` together with the fake outcome.
    #[inline]
    pub fn with_start<'a>(&'a self, summary: &'a [f64]) -> Past<'a> {
        self.start.as_deref().map_or(Past::of(summary), |start| Past { summary, start, share: 1.0 })
    }

    /// What the next forecast is made from, given a state's one or two summaries.
    #[inline]
    pub fn past<'a>(&'a self, summaries: &'a [f64]) -> Past<'a> {
        if self.decay.is_none() {
            return self.with_start(summaries);
        }
        let (seen, recent) = summaries.split_at(summaries.len() / 2);
        match self.start {
            Some(_) => self.with_start(recent),
            None => Past { summary: recent, start: seen, share: FLOOR / seen[0].max(1.0) },
        }
    }
}
