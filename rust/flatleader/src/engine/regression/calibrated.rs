//! Tails for alerts: those of the plain family, conditional on the total of the equivalent past
//! and the row together.

use std::f64::consts::LN_2;

use super::counts::{Counts, Split};
use super::dispersion;
use super::estimate::{Estimate, Form, Member, Prediction, trials};
use crate::math::lanes::Real;
use crate::math::log_space::log_add;
use crate::math::special::{Ratio, exp_rest};
use crate::math::tails::{Sample, Tails, calibrated, conditional};

/// The standard deviations of η at which its far tail is matched.
const FAR: f64 = 3.5;
/// No outcome is surprising.
const ANYTHING: Tails = Tails { lower: 0.0, upper: 0.0 };

/// The tails of a count after `weight` rows like it with this mean, fake half counts included.
/// The past must hold more than those.
#[inline(always)]
pub(super) fn counts<T: Real>(
    family: Counts,
    outcome: Split<T>,
    mean: Split<T>,
    weight: T,
) -> Tails<T> {
    let half = weight.splat(0.5);
    let real = |mean: T| {
        let count = mean.fma(weight, -half);
        // What rounding leaves of no count at all.
        T::select(count.below(half * 1e-12), half.splat(0.0), count)
    };
    let past = Split { hits: real(mean.hits), misses: real(mean.misses) };
    let size = outcome.hits + outcome.misses;
    let weight = if family == Counts::Binomial { (past.hits + past.misses) / size } else { weight };
    let mean = past.scaled(weight.inverse());
    let x = Ratio { excess: family.excess(outcome, mean), ..Ratio::of(outcome.hits, mean.hits) };
    match family {
        Counts::Poisson => conditional::poisson(x, weight),
        Counts::Binomial => conditional::binomial(size, x, mean.misses, weight),
        Counts::NegativeBinomial(r) => conditional::negative_binomial(half.splat(r), x, weight),
    }
}

impl Estimate {
    /// The tails of `y`. `grid` holds the losses of an unknown dispersion, if there is one.
    #[inline(never)]
    pub fn calibrated(&self, grid: &[f64], y: f64) -> Tails {
        let shift = (FAR * self.from_slopes.sqrt()).min(20.0);
        if shift < 1e-6 || matches!(self.member, Member::Gamma { .. }) {
            return self.conditional(grid, y);
        }
        // Conditional tails take the mean for gamma-distributed, but the slopes' doubt is about
        // normal in its logarithm, which reaches higher. This weight makes the two agree far out.
        let weight = self.weight * (0.5 * shift * shift / exp_rest(shift));
        Self { weight, ..*self }.conditional(grid, y)
    }

    fn conditional(&self, grid: &[f64], y: f64) -> Tails {
        let Self { member, weight, freedom, .. } = *self;
        let sample = Sample { size: weight, freedom: (freedom - 1.0).max(1e-6) };
        match member {
            _ if self.is_novel => ANYTHING,
            _ if !grid.is_empty() => {
                let mut sums = [f64::NEG_INFINITY; 3];
                for (value, loss) in dispersion::posterior(grid) {
                    let Tails { lower, upper } = self.at_dispersion(value, y);
                    sums.iter_mut()
                        .zip([lower, upper, 0.0])
                        .for_each(|(sum, tail)| *sum = log_add(*sum, tail - loss));
                }
                Tails { lower: (sums[0] - sums[2]).min(0.0), upper: (sums[1] - sums[2]).min(0.0) }
            }
            Member::BetaBinomial { concentration, .. } => self.at_dispersion(concentration, y),
            Member::Counts(Counts::Binomial, mean)
                if mean.hits.max(mean.misses) * weight < 0.5 + 1e-9 =>
            {
                ANYTHING
            }
            Member::Counts(family, mean) => {
                counts(family, Split::of(y, trials(mean)), mean, weight)
            }
            Member::Gamma { shape, mean } => match Ratio::of(y, mean) {
                x if freedom.is_finite() => calibrated::gamma(shape, x, sample),
                x => calibrated::scale(shape, x, weight),
            },
            Member::Normal { sd, mean, axis } => match (axis.place(y) - mean) / sd {
                z if freedom.is_finite() => calibrated::normal(z, freedom / weight, sample),
                z => calibrated::normal_mean(z, weight),
            },
        }
    }

    /// The tails of overdispersed counts, if their dispersion is `value`.
    fn at_dispersion(&self, value: f64, y: f64) -> Tails {
        let Member::BetaBinomial { mean, .. } = self.member else {
            let Member::Counts(_, mean) = self.member else { return ANYTHING };
            let member = Member::Counts(Counts::NegativeBinomial(value), mean);
            return Self { member, ..*self }.conditional(&[], y);
        };
        // As in the conditional tails, the fake half count goes to the side that is tested.
        let half = (0.5 / self.weight).copysign(y - mean.hits);
        let half = half.max(-0.99 * mean.hits).min(0.99 * mean.misses);
        let mean = Split { hits: mean.hits + half, misses: mean.misses - half };
        let member = Member::BetaBinomial { concentration: value, mean };
        let member = member.widened(self.weight).unwrap_or(member);
        let Tails { lower, upper } =
            Prediction { member, weight: self.weight, freedom: self.freedom, form: Form::Plugin }
                .tails_at(y);
        match half > 0.0 {
            true => Tails { lower: lower.max(-LN_2), upper },
            false => Tails { lower, upper: upper.max(-LN_2) },
        }
    }
}
