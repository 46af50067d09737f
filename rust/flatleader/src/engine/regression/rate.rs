//! Counts with exposure or trials and no covariates. The rate is the total count over the total
//! size, so the summary merges, and the past is worth that size in units of the new row's.

use super::carriers::carrier;
use super::counts::{Counts, Split};
use super::estimate::{Estimate, Member};
use super::learner::{Learner, Merging, Work};
use super::response::Row;
use crate::data::score::{Parameters, numbers};
use crate::error::Result;
use crate::family::NegativeBinomial;
use crate::family::univariate::contract::carriers;
use crate::math::lanes::Real;

pub(super) const LEN: usize = 5;

/// A summary.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals<T = f64> {
    pub hits: T,
    pub size: T,
    /// The total of the squared exposures, for the negative binomial.
    pub squares: T,
}

impl<T: Real> Totals<T> {
    /// The mean of a row of this size, and the weight N that stands behind it.
    #[inline(always)]
    pub fn forecast(self, family: Counts, size: T) -> (Split<T>, T) {
        let (smoothed, total) = family.smoothed(self.hits, self.size);
        let per_total = total.inverse();
        let mean = smoothed.scaled(size * per_total);
        let Counts::NegativeBinomial(r) = family else { return (mean, total / size) };
        // The variance of the log rate is 1/hits + squares/(r·size²).
        let spread = (self.squares * per_total).fma(mean.hits, size * r) * per_total;
        (mean, (mean.hits + r) / spread)
    }
}

impl Totals {
    pub fn load(summary: &[f64]) -> Self {
        Self { hits: summary[1], size: summary[2], squares: summary[3] }
    }

    /// The summary of this many rows, with this least loss.
    pub fn summary(self, rows: f64, hindsight: f64) -> [f64; LEN] {
        [rows, self.hits, self.size, self.squares, hindsight]
    }

    /// What these rows lose by taking the rate of `all`. For the negative binomial that is exact
    /// only if their exposures are equal.
    fn divergence(self, family: Counts, all: Self) -> f64 {
        let family = match family {
            Counts::NegativeBinomial(r) => {
                Counts::NegativeBinomial(r * self.size * (self.size / self.squares))
            }
            family => family,
        };
        let pooled = Split::of(all.hits, all.size).scaled(self.size / all.size);
        family.divergence(Split::of(self.hits, self.size), pooled)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rate(pub Counts);

impl Rate {
    pub fn square<T: Real>(self, size: T) -> T {
        if let Counts::NegativeBinomial(_) = self.0 { size.squared() } else { size.splat(0.0) }
    }
}

/// The learner of a rate.
pub(super) struct Pooled {
    family: Counts,
    /// It holds the table of its carriers.
    negative_binomial: Option<NegativeBinomial>,
}

impl Pooled {
    pub fn new(Rate(family): Rate) -> Result<Self> {
        let r = if let Counts::NegativeBinomial(r) = family { Some(r) } else { None };
        Ok(Self { family, negative_binomial: r.map(NegativeBinomial::new).transpose()? })
    }
}

impl Learner for Pooled {
    fn summary_lens(&self, _: usize) -> [usize; 2] {
        [LEN, LEN]
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        summary[..LEN - 1].iter().all(|&total| total >= 0.0)
    }

    fn slopes(&self, _: &[f64]) -> f64 {
        0.0
    }

    fn is_degenerate(&self, summary: &[f64]) -> bool {
        summary[0] == 0.0 && self.family != Counts::Binomial
    }

    fn estimate(&self, summary: &mut [f64], row: &Row<'_>, _: &mut Work) -> Option<Estimate> {
        let (mean, weight) = Totals::load(summary).forecast(self.family, row.size);
        (weight > 0.0).then_some(Estimate::plain(Member::Counts(self.family, mean), weight))
    }

    fn learn(
        &self,
        summary: &mut [f64],
        row: &Row<'_>,
        _: Option<&Estimate>,
        decay: f64,
        _: &mut Work,
    ) {
        let own =
            Totals { hits: row.y, size: row.size, squares: Rate(self.family).square(row.size) };
        self.merge(summary, &own.summary(1.0, carrier(self.family, row.outcome())), decay);
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        summary[LEN - 1]
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let Totals { hits, size, .. } = Totals::load(summary);
        match self.family {
            Counts::Poisson => numbers([("rate", hits / size)]),
            Counts::Binomial => numbers([("p", hits / size)]),
            Counts::NegativeBinomial(r) => numbers([("rate", hits / size), ("r", r)]),
        }
    }

    fn merging(&self) -> Option<&dyn Merging> {
        Some(self)
    }

    fn carriers(&self) -> &[f64] {
        self.negative_binomial.as_ref().and_then(carriers).unwrap_or_default()
    }
}

impl Merging for Pooled {
    fn merge(&self, summary: &mut [f64], later: &[f64], decay: f64) {
        let (own, other) = (Totals::load(summary), Totals::load(later));
        let all = Totals {
            hits: own.hits * decay + other.hits,
            size: own.size * decay + other.size,
            squares: own.squares * decay + other.squares,
        };
        let mut least = summary[LEN - 1] + later[LEN - 1];
        if own.size > 0.0 && other.size > 0.0 && decay == 1.0 {
            least += own.divergence(self.family, all) + other.divergence(self.family, all);
        }
        summary.copy_from_slice(&all.summary(summary[0] + later[0], least));
    }
}
