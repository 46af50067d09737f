//! Families with one parameter, confined to a range of means.
//!
//! The normaliser has three parts. Sequences whose average is below the range are best explained
//! by its low end, so together they add a tail probability of that member; likewise above. Inside
//! the range, each total adds its probability under the member whose mean it is.

use crate::error::{Error, Result};
use crate::family::univariate::{Likelihood, Point, Univariate, mean_of};
use crate::family::{
    Binomial, Exponential, GammaScale, NegativeBinomial, NmlForm, NormalMean, Poisson,
};
use crate::math::special::{LN_TAU, Ratio, Stirling};
use crate::math::tails::{self, Tails, log_sum};

/// Past this, neighbouring floats are too far apart to be the ends of a sum of counts.
const LARGEST_FIRST_TOTAL: f64 = 1e24;

impl NmlForm {
    /// Whether the ends of a range keep to the family's means, and that rule in words.
    pub(super) fn allows(self, low: f64, high: f64) -> (bool, String) {
        match self {
            Self::Binomial { trials } | Self::Symbols { trials } => {
                (low >= 0.0 && high <= trials, format!("0 <= low < high <= {trials}"))
            }
            Self::Poisson | Self::NegativeBinomial { .. } => (low >= 0.0, "0 <= low < high".into()),
            Self::Exponential | Self::Gamma { .. } => (low > 0.0, "0 < low < high".into()),
            Self::Normal { .. } => (true, "low < high".into()),
        }
    }

    /// The sum of the confined maximum likelihood over all sequences of `n` outcomes.
    pub(super) fn normaliser(self, n: f64, low: f64, high: f64) -> Result<f64> {
        // The total of n outcomes belongs to the same kind of family as one of them.
        let totals = Totals { n, low, high };
        Ok(match self {
            Self::Binomial { trials } | Self::Symbols { trials } => {
                let all = n * trials;
                let total = Binomial::new(all as u64).map_err(|_| {
                    Error::argument("NML over a range of means is limited to 2^53 trials in all")
                })?;
                // The terms fall from either end towards the middle, and are symmetric about it.
                let middle = (all / 2.0).floor();
                let (first, last) = (totals.first(), totals.last());
                inside(&total, first, last.min(middle))
                    + inside(&total, all - last, all - first.max(middle + 1.0))
                    + totals.outside(all, |x| tails::binomial(all, x, all - x.bottom, 0.0))?
            }
            Self::Poisson => {
                inside(&Poisson, totals.first(), totals.last())
                    + totals.outside(f64::INFINITY, |x| tails::poisson(x, 0.0))?
            }
            Self::NegativeBinomial { r } => {
                inside(&NegativeBinomial::new(n * r)?, totals.first(), totals.last())
                    + totals.outside(f64::INFINITY, |x| tails::negative_binomial(n * r, x, 0.0))?
            }
            // Every member of these families is as likely to fall below its own mean, so the two
            // tails add up to 1.
            Self::Exponential => Self::Gamma { shape: 1.0 }.normaliser(n, low, high)?,
            Self::Gamma { shape } => {
                1.0 + Ratio::of(high, low).ln() * (-Stirling::at(n * shape).value).exp()
            }
            Self::Normal { sd } => 1.0 + (high - low) / sd * (0.5 * (n.ln() - LN_TAU)).exp(),
        })
    }

    /// D(the summary's mean ‖ the nearest one in the range): what confinement adds to each loss.
    pub(super) fn divergence(self, summary: &[f64], range: [f64; 2]) -> Result<f64> {
        Ok(match self {
            Self::Binomial { trials } | Self::Symbols { trials } => {
                beyond(&Binomial::new(trials as u64)?, summary, range)
            }
            Self::Poisson => beyond(&Poisson, summary, range),
            Self::NegativeBinomial { r } => beyond(&NegativeBinomial::new(r)?, summary, range),
            Self::Exponential => beyond(&Exponential, summary, range),
            Self::Gamma { shape } => beyond(&GammaScale::new(shape)?, summary, range),
            Self::Normal { sd } => beyond(&NormalMean::new(sd)?, summary, range),
        })
    }
}

fn beyond<U: Univariate>(family: &U, summary: &[f64], range: [f64; 2]) -> f64 {
    let mean = mean_of::<U>(summary);
    let [from_low, from_high] = range.map(|end| mean.from(Point::at([end, 0.0])));
    if from_low.delta[0] < 0.0 {
        family.likelihood().deviance(from_low)
    } else if from_high.delta[0] <= 0.0 {
        0.0
    } else {
        family.likelihood().deviance(from_high)
    }
}

/// The totals of n counts whose average is from `low` to `high`.
struct Totals {
    n: f64,
    low: f64,
    high: f64,
}

impl Totals {
    fn first(&self) -> f64 {
        (self.n * self.low).ceil()
    }

    fn last(&self) -> f64 {
        (self.n * self.high).floor()
    }

    /// The chance of a total below the range at its low end, plus that of one above at its high.
    fn outside(&self, largest: f64, tails: impl Fn(Ratio<f64>) -> Tails) -> Result<f64> {
        if self.first() > LARGEST_FIRST_TOTAL {
            return Err(Error::argument("NML for counts is limited to n·low <= 1e24"));
        }
        // The excess is exact where the total and its mean are rounded.
        let past = |total: f64, step: f64, mean: f64| {
            let excess = self.n.mul_add(-mean, total) + step;
            tails(Ratio { excess, ..Ratio::of(total + step, self.n * mean) })
        };
        let (first, last) = (self.first(), self.last());
        let lower = if first > 0.0 { past(first, -1.0, self.low).lower.exp() } else { 0.0 };
        let upper = if last < largest { past(last, 1.0, self.high).upper.exp() } else { 0.0 };
        Ok(lower + upper)
    }
}

/// Σ P_s(s) over the counts s from `first` to `last`. The carrier of a count is −log P_s(s).
fn inside(total: &impl Univariate, first: f64, last: f64) -> f64 {
    log_sum(|step| -total.carrier_of(first + step), last - first + 1.0).exp()
}
