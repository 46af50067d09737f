//! What the past says about one row.
//!
//! Let η = offset + xᵀθ, let A be the information about θ so far, and let h = xᵀA⁻¹x. If the row
//! itself carries the information W about η, then the past is worth N = 1/(h·W) rows just like it.
//! So the forecast is Definition 9 of the plain family, at the row's mean and with that weight.

use super::carriers::{Carriers, carrier};
use super::counts::{Counts, Split};
use super::mixing::mixing;
use crate::math::special::{LN_TAU, Ratio, Stirling};
use crate::math::tails::log_beta_binomial;
use crate::method::strategy::{Strategy, flattening};

/// Below this weight the flattening, which is a correction of order 1/N, cannot cover the doubt
/// about a row's mean. Such a row gets the conjugate predictive distribution instead.
const LEAST_FLATTENED: f64 = 4.0;

/// A member of a family.
#[derive(Clone, Copy, Debug)]
pub(super) enum Member {
    Counts(Counts, Split),
    BetaBinomial { concentration: f64, mean: Split },
    Gamma { shape: f64, mean: f64 },
    Normal { sd: f64, mean: f64, axis: Axis },
}

/// The scale on which outcomes are normal, measured from one of them to keep their digits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub origin: f64,
    pub is_log: bool,
}

impl Axis {
    pub fn place(self, y: f64) -> f64 {
        if self.is_log { Ratio::of(y, self.origin).ln() } else { y - self.origin }
    }

    /// The loss that the change of variable adds.
    pub fn carrier(self, y: f64) -> f64 {
        if self.is_log { y.ln() } else { 0.0 }
    }
}

/// The past, as seen from one row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub member: Member,
    /// N.
    pub weight: f64,
    /// The rows behind a fitted sd or shape, less one for each slope. Infinite if it is known.
    pub freedom: f64,
    /// Whether any covariate has varied. Until then this is the plain family.
    pub has_slopes: bool,
    /// Whether the covariates point in a direction that no earlier row took.
    pub is_novel: bool,
    /// In a generalised regression, the part of the variance of η that the slopes add.
    pub from_slopes: f64,
}

/// How an estimate becomes a forecast.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Plugin,
    Flattened,
    /// Student's t or the beta prime distribution. Counts become another [`Member`] instead.
    Conjugate,
}

/// The forecast of one row.
#[derive(Clone, Copy)]
pub(super) struct Prediction {
    pub member: Member,
    pub weight: f64,
    pub freedom: f64,
    pub form: Form,
}

impl Member {
    /// The counts whose mean is as uncertain as one from N rows.
    pub fn widened(self, weight: f64) -> Option<Self> {
        Some(match self {
            Self::Counts(Counts::Binomial, mean) => {
                Self::BetaBinomial { concentration: weight * (mean.hits + mean.misses), mean }
            }
            Self::Counts(family, mean) => {
                let per_r = if let Counts::NegativeBinomial(r) = family { r.recip() } else { 0.0 };
                let doubt = (mean.hits.recip() + per_r) / weight;
                Self::Counts(Counts::NegativeBinomial((per_r + doubt).recip()), mean)
            }
            Self::BetaBinomial { concentration, mean } => {
                let trials = mean.hits + mean.misses;
                let known = weight * trials * trial_worth(concentration, trials);
                let concentration = concentration * known / (concentration + known + 1.0);
                Self::BetaBinomial { concentration, mean }
            }
            _ => return None,
        })
    }

    /// The loss of `y`, and its squared distance from the mean in standard deviations.
    pub fn surprise(self, y: f64) -> (f64, f64) {
        self.surprise_with(y, &mut carrier)
    }

    #[inline]
    fn surprise_with(self, y: f64, carrier: &mut dyn FnMut(Counts, Split) -> f64) -> (f64, f64) {
        match self {
            Self::Counts(family, mean) => {
                let outcome = Split::of(y, trials(mean));
                let excess = family.excess(outcome, mean);
                let loss = family.deviance(outcome, mean, excess, false) + carrier(family, outcome);
                (loss, excess * family.precision(mean) * excess)
            }
            Self::BetaBinomial { concentration, mean } => {
                let trials = trials(mean);
                let (outcome, prior) = (Split::of(y, trials), mean.scaled(concentration / trials));
                let excess = Counts::Binomial.excess(outcome, mean);
                let (counts, prior) = ([y, outcome.misses], [prior.hits, prior.misses]);
                let precision =
                    Counts::Binomial.precision(mean) * trial_worth(concentration, trials);
                (
                    -log_beta_binomial(counts, prior, concentration * excess),
                    excess * precision * excess,
                )
            }
            Self::Gamma { shape, mean } => {
                let (loss, square, _) = gamma_surprise(shape, mean, y);
                (loss, square)
            }
            Self::Normal { sd, mean, axis } => {
                let square = ((axis.place(y) - mean) / sd).powi(2);
                (0.5 * (square + LN_TAU) + sd.ln() + axis.carrier(y), square)
            }
        }
    }
}

/// The loss of `y`, and the terms of Q for the mean and for the shape.
#[inline(always)]
fn gamma_surprise(shape: f64, mean: f64, y: f64) -> (f64, f64, f64) {
    let (ratio, at) = (Ratio::of(y, mean), Stirling::at(shape));
    let deviance = ratio.gamma_deviance();
    let for_shape = (deviance - at.digamma_gap).powi(2) / at.trigamma_gap;
    (shape * deviance + at.value + y.ln(), shape * (ratio.excess / mean).powi(2), for_shape)
}

/// The trials that a binomial mean was made from.
pub(super) fn trials(mean: Split) -> f64 {
    crate::math::lanes::Real::nearest(mean.hits + mean.misses)
}

/// What one of these trials tells about p, as a share of what an independent one would.
pub(super) fn trial_worth(concentration: f64, trials: f64) -> f64 {
    1.0 / (1.0 + (trials - 1.0) / (concentration + 1.0))
}

impl Estimate {
    /// That of a plain family with no fitted spread.
    pub fn plain(member: Member, weight: f64) -> Self {
        Self {
            member,
            weight,
            freedom: f64::INFINITY,
            has_slopes: false,
            is_novel: false,
            from_slopes: 0.0,
        }
    }

    #[inline(always)]
    pub fn predict(self, strategy: Strategy) -> Prediction {
        let Self { member, weight, freedom, .. } = self;
        let made = |member, form| Prediction { member, weight, freedom, form };
        match strategy {
            Strategy::Plugin => made(member, Form::Plugin),
            Strategy::Flattened if weight >= LEAST_FLATTENED || !self.has_slopes => {
                made(member, Form::Flattened)
            }
            _ => member
                .widened(weight)
                .map_or(made(member, Form::Conjugate), |wide| made(wide, Form::Plugin)),
        }
    }
}

impl Prediction {
    /// The weight of the mean over that of the sd or shape, which is given no less.
    pub fn spread_share(&self) -> f64 {
        (self.weight / self.freedom).min(1.0)
    }

    /// The loss of `y`, which lies in the support.
    #[inline(always)]
    pub fn loss(&self, y: f64, carriers: &mut Carriers) -> f64 {
        if self.form == Form::Conjugate {
            return self.conjugate_loss(y);
        }
        let share = self.spread_share();
        let (loss, square, for_spread) = match self.member {
            Member::Gamma { shape, mean } => gamma_surprise(shape, mean, y),
            member => {
                let (loss, square) =
                    member.surprise_with(y, &mut |family, outcome| carriers.of(family, outcome));
                (loss, square, 0.5 * (square - 1.0).powi(2))
            }
        };
        if self.form == Form::Plugin {
            return loss;
        }
        let for_spread = if share == 0.0 { 0.0 } else { for_spread };
        loss - flattening(square + share * for_spread, self.weight, 1.0 + share)
    }

    fn conjugate_loss(&self, y: f64) -> f64 {
        let Self { weight, freedom, .. } = *self;
        match self.member {
            Member::Gamma { shape, mean } => {
                let after = (weight * mean + y) / (weight + 1.0);
                let moved = shape * weight * Ratio::of(mean, after).gamma_deviance();
                let evidence = |weight: f64| Stirling::at(weight * shape).value;
                let own = Member::Gamma { shape, mean: after }.surprise(y).0;
                own + moved + evidence(weight) - evidence(weight + 1.0)
            }
            Member::Normal { sd, mean, axis } => {
                let sd = sd * (1.0 + weight.recip()).sqrt();
                if freedom == f64::INFINITY {
                    return Member::Normal { sd, mean, axis }.surprise(y).0;
                }
                let fall = (freedom + 1.0)
                    * ((axis.place(y) - mean) / sd / freedom.sqrt()).hypot(1.0).ln();
                fall + sd.ln() + 0.5 * LN_TAU - mixing(0.5 * freedom, 0.5, 0.0) + axis.carrier(y)
            }
            member => member.surprise(y).0,
        }
    }
}
