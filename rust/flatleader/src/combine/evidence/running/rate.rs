//! Bounds on one Poisson rate or one binomial chance, from counts that each have a size.
//!
//! The forecasts are Bayes' with Jeffreys' prior, so their total loss is a formula in the sums. A
//! rate stays in while its deviance is less than their regret plus log(1/α). Exposure has no natural
//! unit, so there the first row only completes the prior.

use super::tracked::Running;
use crate::data::design::Design;
use crate::data::rows::{Chunk, Input};
use crate::engine::model::Model;
use crate::error::{Error, Result, show};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, exp, exp_m1, ln_1p, log_beta_rest};
use crate::method::options::Options;

/// Newton's method takes three to six steps.
const MOST_STEPS: usize = 60;

pub(crate) struct Rate {
    /// The input that holds each row's trials or exposure.
    size: Input,
    /// log(1/α).
    threshold: f64,
}

impl Rate {
    /// The bounds for `family`, if its rows have inputs.
    pub fn of(family: &Model, threshold: f64) -> Result<Option<Self>> {
        let (about, design) = (family.description(), Design::of(&family.spec().arguments)?);
        let has_trials = family.forecaster.takes(Input::Trials);
        if design.is_empty() && !has_trials {
            return Ok(None);
        }
        let is_plain = design.covariates.is_none()
            && about.parameters == 1
            && family.spec().options == Options::default();
        let size = match about.name {
            "poisson" if is_plain => Input::Exposure,
            "binomial" | "bernoulli" if is_plain && has_trials => Input::Trials,
            _ => {
                return Err(Error::argument(
                    "a confidence sequence takes exposure for poisson, or trials for binomial, and \
                     then no covariates, half_life, strategy, start or warmup",
                ));
            }
        };
        Ok(Some(Self { size, threshold }))
    }

    /// The two rates whose deviance is `slack`. A chance must be at most ½.
    #[inline(always)]
    fn ends<T: Real>(&self, size: T, events: T, slack: T) -> [T; 2] {
        let (zero, has_trials) = (size.splat(0.0), self.size == Input::Trials);
        let has_events = zero.below(events);
        let events = T::select(has_events, events, size.splat(0.5));
        let (rate, share) = (events / size, slack / events);
        let spread = (share * 2.0).sqrt();
        // The deviance is convex in the shift of the log rate, or of the log odds.
        let mut ends = [-spread - share, ln_1p(spread + share)];
        for shift in &mut ends {
            for _ in 0..MOST_STEPS {
                let grown = exp_m1(*shift);
                let (cumulant, slope) = match has_trials {
                    true => {
                        (ln_1p(rate * grown) / rate, grown * (-rate + 1.0) / (rate * grown + 1.0))
                    }
                    false => (grown, grown),
                };
                let step = (cumulant - *shift - share) / slope;
                *shift = *shift - step;
                if T::all(step.abs().up_to(shift.abs() * 1e-7)) {
                    break;
                }
            }
            let moved = rate * exp(*shift);
            *shift = if has_trials { moved / (moved + (-rate + 1.0)) } else { moved };
        }
        let unseen = if has_trials { -exp_m1(-slack / size) } else { slack / size };
        [T::select(has_events, ends[0], zero), T::select(has_events, ends[1], unseen)]
    }
}

/// The trials or the exposure of a row, if its count is possible with that.
pub(super) fn size_at(input: Input, chunk: &Chunk<'_>, row: usize) -> Result<f64> {
    let sizes = chunk.inputs[input as usize];
    let size = sizes.ok_or_else(|| Error::argument(format!("each row needs its {input}")))?[row];
    let x = chunk.outcomes[row];
    let is_possible = match input {
        Input::Trials => x <= size && size.fract() == 0.0,
        _ => size.is_finite() && (size > 0.0 || (size, x) == (0.0, 0.0)),
    };
    if size.is_nan() || (is_possible && x >= 0.0 && x.fract() == 0.0) {
        return Ok(size);
    }
    Err(Error::value(&[x], format!("is no possible count with {input} {}", show(size)), true))
}

/// The log likelihood that the prior's events and the later ones lose at a common rate.
#[inline(always)]
fn pooled<T: Real>([span, first]: [T; 2], size: T, events: T) -> T {
    let rate = (first + events) / (span + size);
    Ratio::of(first, span * rate).poisson_deviance()
        + Ratio::of(events, size * rate).poisson_deviance()
}

/// The sums are the size and the events of the first row that has exposure, and those of the rest.
impl Running<4> for Rate {
    fn takes(&self, input: Input) -> bool {
        input == self.size
    }

    fn are_sums(&self, sums: &[f64; 4]) -> bool {
        sums.iter().all(|&sum| sum >= 0.0) && (self.size == Input::Exposure || sums[3] <= sums[2])
    }

    #[inline]
    fn learn(&self, sums: &mut [f64; 4], chunk: &Chunk<'_>, row: usize) -> Result<bool> {
        let size = size_at(self.size, chunk, row)?;
        if size.is_nan() {
            return Ok(false);
        }
        let place = if self.size == Input::Exposure && sums[0] == 0.0 { 0 } else { 2 };
        sums[place] += size;
        sums[place + 1] += chunk.outcomes[row];
        Ok(true)
    }

    #[inline(always)]
    fn figures<T: Real>(&self, [span, first, size, events]: [T; 4], _: bool) -> [T; 4] {
        let (zero, one, is_live) = (size.splat(0.0), size.splat(1.0), size.splat(0.0).below(size));
        let (size, span) = (T::select(is_live, size, one), T::select(zero.below(span), span, one));
        // The prior is worth this many events in `span`.
        let first = first + 0.5;
        let prior = [span, first];
        let ([lower, upper], widest) = if self.size == Input::Trials {
            let misses = size - events;
            let rest = log_beta_rest(first, first) - log_beta_rest(events + 0.5, misses + 0.5);
            let slack =
                pooled(prior, size, events) + pooled(prior, size, misses) + rest + self.threshold;
            let [low, high] = self.ends(size, events.at_most(misses), slack);
            let is_rare = events.up_to(misses);
            ([T::select(is_rare, low, one - high), T::select(is_rare, high, one - low)], one)
        } else {
            let rest = Stirling::at(first).value - Stirling::at(first + events).value;
            (
                self.ends(size, events, pooled(prior, size, events) + rest + self.threshold),
                one.splat(f64::INFINITY),
            )
        };
        [T::select(is_live, lower, zero), T::select(is_live, upper, widest), zero, zero]
    }
}
