//! Families with one parameter, confined to a range of means.
//!
//! The normaliser has three parts. Sequences whose average is below the range are best explained
//! by its low end, so together they add a tail probability of that member; likewise above. Inside
//! the range, each total adds its probability under the member whose mean it is.

use super::argument;
use crate::error::Result;
use crate::family::{
    Binomial, Description, Exponential, GammaScale, NegativeBinomial, NormalMean, Poisson,
};
use crate::special::{LN_TAU, Ratio, Stirling};
use crate::tails::{self, Tails, log_sum};
use crate::univariate::{Likelihood, Point, Univariate, mean_of};

/// The families that can be confined, with their known arguments.
#[derive(Clone, Copy, Debug)]
pub(super) enum Ranged {
    Binomial { trials: f64 },
    Poisson,
    NegativeBinomial { r: f64 },
    Exponential,
    Gamma { shape: f64 },
    Normal { sd: f64 },
}

/// The outcomes' average, as a number or within a predictor's summary, which has more digits.
#[derive(Clone, Copy)]
pub(super) enum Average<'a> {
    Number(f64),
    Summary(&'a [f64]),
}

impl Ranged {
    pub fn of(about: &Description) -> Option<Self> {
        Some(match about.name {
            "bernoulli" => Self::Binomial { trials: 1.0 },
            "binomial" => Self::Binomial { trials: argument(about, "trials")? },
            "poisson" => Self::Poisson,
            "geometric" => Self::NegativeBinomial { r: 1.0 },
            "negative_binomial" => Self::NegativeBinomial { r: argument(about, "r")? },
            "exponential" => Self::Exponential,
            "gamma" => Self::Gamma { shape: argument(about, "shape")? },
            "normal" => Self::Normal { sd: argument(about, "sd")? },
            _ => return None,
        })
    }

    /// Whether the ends of a range keep to the family's means, and that rule in words.
    pub fn allows(self, low: f64, high: f64) -> (bool, String) {
        match self {
            Self::Binomial { trials } => {
                (low >= 0.0 && high <= trials, format!("0 <= low < high <= {trials}"))
            }
            Self::Poisson | Self::NegativeBinomial { .. } => (low >= 0.0, "0 <= low < high".into()),
            Self::Exponential | Self::Gamma { .. } => (low > 0.0, "0 < low < high".into()),
            Self::Normal { .. } => (true, "low < high".into()),
        }
    }

    /// The sum of the confined maximum likelihood over all sequences of `n` outcomes.
    pub fn normaliser(self, n: f64, low: f64, high: f64) -> Result<f64> {
        // The total of n outcomes belongs to the same kind of family as one of them.
        let totals = Totals { low: n * low, high: n * high };
        Ok(match self {
            Self::Binomial { trials } => {
                let (all, total) = (n * trials, Binomial::new((n * trials) as u64)?);
                // The terms fall from either end towards the middle, and are symmetric about it.
                let middle = (all / 2.0).floor();
                let (first, last) = (totals.first(), totals.last());
                inside(&total, first, last.min(middle))
                    + inside(&total, all - last, all - first.max(middle + 1.0))
                    + totals.outside(all, |x| tails::binomial(all, x, all - x.bottom, 0.0))
            }
            Self::Poisson => {
                inside(&Poisson, totals.first(), totals.last())
                    + totals.outside(f64::INFINITY, |x| tails::poisson(x, 0.0))
            }
            Self::NegativeBinomial { r } => {
                inside(&NegativeBinomial::new(n * r)?, totals.first(), totals.last())
                    + totals.outside(f64::INFINITY, |x| tails::negative_binomial(n * r, x, 0.0))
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

    /// D(average ‖ the nearest mean in the range): what confinement adds to each outcome's loss.
    pub fn divergence(self, average: Average<'_>, low: f64, high: f64) -> Result<f64> {
        let range = [low, high];
        Ok(match self {
            Self::Binomial { trials } => beyond(&Binomial::new(trials as u64)?, average, range),
            Self::Poisson => beyond(&Poisson, average, range),
            Self::NegativeBinomial { r } => beyond(&NegativeBinomial::new(r)?, average, range),
            Self::Exponential => beyond(&Exponential, average, range),
            Self::Gamma { shape } => beyond(&GammaScale::new(shape)?, average, range),
            Self::Normal { sd } => beyond(&NormalMean::new(sd)?, average, range),
        })
    }
}

fn beyond<U: Univariate>(family: &U, average: Average<'_>, range: [f64; 2]) -> f64 {
    let mean = match average {
        Average::Number(mean) => Point::at([mean, 0.0]),
        Average::Summary(summary) => mean_of::<U>(summary),
    };
    let [from_low, from_high] = range.map(|end| mean.from(Point::at([end, 0.0])));
    if from_low.delta[0] < 0.0 {
        family.likelihood().deviance(from_low)
    } else if from_high.delta[0] <= 0.0 {
        0.0
    } else {
        family.likelihood().deviance(from_high)
    }
}

/// The range, as means of the total of all the counts.
struct Totals {
    low: f64,
    high: f64,
}

impl Totals {
    fn first(&self) -> f64 {
        self.low.ceil()
    }

    fn last(&self) -> f64 {
        self.high.floor()
    }

    /// The chance of a total below the range at its low end, plus that of one above at its high.
    fn outside(&self, largest: f64, tails: impl Fn(Ratio<f64>) -> Tails) -> f64 {
        let (below, above) = (self.first() - 1.0, self.last() + 1.0);
        let lower = if below < 0.0 { 0.0 } else { tails(Ratio::of(below, self.low)).lower.exp() };
        let upper =
            if above > largest { 0.0 } else { tails(Ratio::of(above, self.high)).upper.exp() };
        lower + upper
    }
}

/// Σ P_s(s) over the counts s from `first` to `last`. The carrier of a count is −log P_s(s).
fn inside(total: &impl Univariate, first: f64, last: f64) -> f64 {
    log_sum(|step| -total.carrier_of(first + step), last - first + 1.0).exp()
}
