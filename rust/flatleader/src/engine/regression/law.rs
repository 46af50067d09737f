//! The forecast of one row as a distribution: its own tails, and its mean.

use super::carriers::Carriers;
use super::counts::{Counts, Split};
use super::estimate::{Form, Member, Prediction, trial_worth, trials};
use crate::math::log_space::log_add;
use crate::math::special::Ratio;
use crate::math::tails::{self, Tails};

/// A count over its mean.
pub(super) fn count_ratio(family: Counts, y: f64, mean: Split) -> Ratio<f64> {
    Ratio { excess: family.excess(Split::of(y, trials(mean)), mean), ..Ratio::of(y, mean.hits) }
}

impl Member {
    /// The least and the greatest outcome, or the limits of the outcomes.
    pub fn range(self) -> [f64; 2] {
        match self {
            Self::Counts(Counts::Binomial, mean) | Self::BetaBinomial { mean, .. } => {
                [0.0, trials(mean)]
            }
            Self::Normal { axis, .. } if !axis.is_log => [f64::NEG_INFINITY, f64::INFINITY],
            _ => [0.0, f64::INFINITY],
        }
    }

    pub fn supports(self, y: f64) -> bool {
        let [least, greatest] = self.range();
        match self {
            Self::Gamma { .. } | Self::Normal { .. } => least < y && y < greatest,
            _ => (least..=greatest.min(1e150)).contains(&y) && y.fract() == 0.0,
        }
    }
}

impl Prediction {
    /// The forecast is the plug-in's times 1 + Σ f·(Q − 1), over the mean and any fitted spread.
    /// These are the two f.
    fn flattenings(&self) -> [f64; 2] {
        let share = self.spread_share();
        let first = if self.form == Form::Flattened {
            (2.0 * self.weight + 1.0 + share).recip()
        } else {
            0.0
        };
        [first, first * share]
    }

    /// A flattening of mean and spread mixes that of both alike with that of the mean alone.
    fn mixed(&self, alike: impl Fn(f64) -> Tails, mean_alone: impl Fn(f64) -> Tails) -> Tails {
        let [first, second] = self.flattenings();
        if second == 0.0 {
            return mean_alone(first);
        }
        let share = first - second;
        let (most, rest) = (alike(second / (1.0 - share)), mean_alone(1.0));
        let mix = |most: f64, rest: f64| log_add((-share).ln_1p() + most, share.ln() + rest);
        let (lower, upper) = (mix(most.lower, rest.lower), mix(most.upper, rest.upper));
        Tails::from_far(upper < lower, lower.min(upper))
    }

    /// The tails at `y`, which lies in the support.
    pub fn tails_at(&self, y: f64) -> Tails {
        let (Self { weight, freedom, form, .. }, [flattening, _]) = (*self, self.flattenings());
        match self.member {
            Member::Counts(family, mean) => {
                let x = count_ratio(family, y, mean);
                match family {
                    Counts::Poisson => tails::poisson(x, flattening),
                    Counts::Binomial => tails::binomial(trials(mean), x, mean.misses, flattening),
                    Counts::NegativeBinomial(r) => tails::negative_binomial(r, x, flattening),
                }
            }
            Member::BetaBinomial { mean, .. } => {
                let excess = count_ratio(Counts::Binomial, y, mean).excess;
                if let Some(tails) = self.by_recurrence(y, excess) {
                    return tails;
                }
                Tails::by_summing(
                    |_, [y, _]| -self.loss(y, &mut Carriers::default()),
                    excess >= 0.0,
                    [y, trials(mean) - y],
                )
            }
            Member::Gamma { shape, mean } => match Ratio::of(y, mean) {
                x if form == Form::Conjugate => tails::gamma_bayes(shape, x, weight),
                x => self.mixed(
                    |f| tails::gamma(shape, x, f),
                    |f| tails::gamma_known_shape(shape, x, f),
                ),
            },
            Member::Normal { sd, mean, axis } => {
                let z = (axis.place(y) - mean) / sd;
                if form != Form::Conjugate {
                    return self.mixed(|f| tails::normal(z, f), |f| tails::normal_known_sd(z, f));
                }
                match z / (1.0 + weight.recip()).sqrt() {
                    t if freedom.is_finite() => tails::student(freedom, t / freedom.sqrt()),
                    z => tails::normal_known_sd(z, 0.0),
                }
            }
        }
    }

    /// The beta-binomial's tails, if few enough masses on the far side matter. Each is the one
    /// before times a ratio of quadratics.
    fn by_recurrence(&self, y: f64, excess: f64) -> Option<Tails> {
        const MOST_TERMS: usize = 20_000;
        let Member::BetaBinomial { concentration, mean } = self.member else { return None };
        let (size, is_upper, [flattening, _]) = (trials(mean), excess >= 0.0, self.flattenings());
        let precision = Counts::Binomial.precision(mean) * trial_worth(concentration, size);
        let factor = |distance: f64| 1.0 + flattening * (distance * precision * distance - 1.0);
        let (outcome, prior) = (Split::of(y, size), mean.scaled(concentration / size));
        let sides = [(outcome.hits, prior.hits), (outcome.misses, prior.misses)];
        let [(mut own, a), (mut left, b)] = if is_upper { sides } else { [sides[1], sides[0]] };
        let (mut mass, mut beyond) = (1.0, 0.0);
        for step in 1..MOST_TERMS {
            if left == 0.0 || mass < 1e-20 * beyond {
                let unit = -self.member.surprise(y).0;
                return Some(Tails::from_masses(is_upper, unit, factor(excess), beyond));
            }
            mass *= left * (own + a) / ((own + 1.0) * (left - 1.0 + b));
            (own, left) = (own + 1.0, left - 1.0);
            beyond += mass * factor(excess.abs() + step as f64);
        }
        None
    }

    /// The flattening moves the mean by f times the third central moment over the variance.
    pub fn expected(&self) -> f64 {
        let ([first, second], is_conjugate) = (self.flattenings(), self.form == Form::Conjugate);
        let tilt = |mean: Split| (mean.misses - mean.hits) / trials(mean);
        match self.member {
            Member::Counts(Counts::Poisson, mean) => mean.hits + first,
            Member::Counts(Counts::Binomial, mean) => mean.hits + first * tilt(mean),
            Member::Counts(Counts::NegativeBinomial(r), mean) => {
                mean.hits + first * (1.0 + 2.0 * mean.hits / r)
            }
            Member::BetaBinomial { concentration, mean } => {
                mean.hits
                    + first * tilt(mean) * (concentration + 2.0 * trials(mean))
                        / (concentration + 2.0)
            }
            Member::Gamma { shape, mean } if is_conjugate => {
                mean / (1.0 - (shape * self.weight).recip()).max(0.0)
            }
            Member::Gamma { shape, mean } => mean * (1.0 + 2.0 * first / shape),
            Member::Normal { mean, axis, .. } if !axis.is_log => axis.origin + mean,
            Member::Normal { .. } if is_conjugate => f64::INFINITY,
            Member::Normal { sd, mean, axis } => {
                let variance = sd * sd;
                let lift = 1.0 + variance * (first + second * (2.0 + variance / 2.0));
                axis.origin * (mean + variance / 2.0).exp() * lift
            }
        }
    }
}
