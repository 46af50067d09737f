//! The single step: forecast an outcome, score it, and learn it.

use super::Leader;
use crate::engine::Forecaster;
use crate::engine::forecast::tails_at;
use crate::engine::state::{self, COUNT, MISSING, TOTALS, WARMUP};
use crate::error::{Error, Result};
use crate::family::{Family, Past};
use crate::math::tails::Tails;
use crate::method::regret::{Exact, Surprise, View, gain_between};

/// The latest fit, and whether it is that of the current estimate.
pub(super) struct Latest<Fit> {
    fit: Option<Fit>,
    is_current: bool,
    /// The summary that the last refit was solved from.
    refitted: Vec<f64>,
}

impl<Fit> Latest<Fit> {
    pub fn new() -> Self {
        Self { fit: None, is_current: false, refitted: Vec::new() }
    }
}

impl<F: Family> Leader<F> {
    /// One outcome of any kind, under any options.
    #[inline(never)]
    pub(super) fn general_step(&self, state: &mut [f64], x: &[f64]) -> Result<f64> {
        if x.len() != self.about.width {
            return Err(self.about.wrong_width(x.len()));
        }
        if x.iter().any(|value| value.is_nan()) {
            state[MISSING] += 1.0;
            return Ok(f64::NAN);
        }
        self.check(x)?;
        // Nothing is summed until the warm-up ends, so a running sum spares the test for degeneracy.
        if state::sum(state) != 0.0 || self.is_ready(state) {
            return self.predict(state, &mut Latest::new(), x, None);
        }
        let mut later = state.to_vec();
        self.warm_up(&mut later, x)?;
        state.copy_from_slice(&later);
        Ok(f64::NAN)
    }

    /// Forecasts, scores and learns `x`, and returns its loss. An error changes no state.
    #[inline]
    pub(super) fn predict(
        &self,
        state: &mut [f64],
        latest: &mut Latest<F::Fit>,
        x: &[f64],
        tails: Option<&mut [f64; 2]>,
    ) -> Result<f64> {
        let past = self.settings.past(&state[TOTALS..]);
        if !latest.is_current {
            latest.fit = self.family.fit(past, latest.fit.as_ref());
        }
        if let (Some(tails), Some(fit)) = (tails, &latest.fit) {
            *tails = self.tails_at(past, fit, x)?;
            if self.settings.skips_losses {
                return self.observe(state, x).map(|()| f64::NAN);
            }
        }
        let Some(Exact { loss, regret }) = self.assess(past, latest, x) else {
            return Err(self.out_of_range(x));
        };
        let loss = loss + self.family.carrier(x);
        let entry = if self.settings.sums_losses() { loss } else { regret };
        if !(loss + entry + state::sum(state)).is_finite() {
            return Err(self.out_of_range(x));
        }
        if latest.is_current {
            state[TOTALS..].copy_from_slice(&latest.refitted);
            state[COUNT] += 1.0;
        } else {
            self.observe(state, x)?;
        }
        state::add(state, entry);
        Ok(loss)
    }

    /// The loss of `x` and the regret that it adds. `None` if `f64` cannot carry them.
    #[inline]
    fn assess(&self, past: Past<'_>, latest: &mut Latest<F::Fit>, x: &[f64]) -> Option<Exact> {
        let strategy = self.settings.strategy;
        let fit = latest.fit.as_ref()?;
        latest.is_current = false;
        if strategy.is_exact() {
            return self.family.exact(strategy, past, fit, x);
        }
        let surprise = self.family.surprise(past, fit, x);
        let flattened =
            strategy.log_factor(surprise.quadratic, past.weight(), self.about.parameters);
        let closed_form = if self.settings.sums_losses() || self.settings.skips_totals {
            Some(0.0)
        } else {
            self.family.gain(past, fit, x, surprise)
        };
        let gain = match closed_form {
            Some(gain) => gain,
            None => {
                let (gain, refit) = self.refit(past, fit, x, surprise, &mut latest.refitted)?;
                (latest.fit, latest.is_current) = (Some(refit), true);
                gain
            }
        };
        Some(Exact { loss: surprise.loss - flattened, regret: gain - flattened })
    }

    /// The gain of a family that has no closed form for it, and the fit after `x`.
    fn refit(
        &self,
        past: Past<'_>,
        fit: &F::Fit,
        x: &[f64],
        surprise: Surprise,
        summary: &mut Vec<f64>,
    ) -> Option<(f64, F::Fit)> {
        past.summary.clone_into(summary);
        self.family.observe(summary, x).then_some(())?;
        let later = Past { summary, ..past };
        let refit = self.family.fit(later, Some(fit))?;
        let before = View { surprise, entropy: self.family.entropy(past, fit) };
        let surprise = self.family.surprise(later, &refit, x);
        let after = View { surprise, entropy: self.family.entropy(later, &refit) };
        Some((gain_between(before, after, past.weight()), refit))
    }

    /// The lower and upper log tails of the forecast at `x`.
    fn tails_at(&self, past: Past<'_>, fit: &F::Fit, x: &[f64]) -> Result<[f64; 2]> {
        let found = tails_at(&*self.family, &self.about, &self.settings, past, fit, x[0]);
        let Tails { lower, upper } = found.ok_or_else(|| self.about.unordered())?;
        if (lower + upper).is_nan() {
            return Err(self.out_of_range(x));
        }
        Ok([lower, upper])
    }

    #[inline]
    pub(super) fn check(&self, x: &[f64]) -> Result<()> {
        if self.family.supports(x) { Ok(()) } else { Err(self.about.outside_support(x)) }
    }

    #[inline]
    pub(super) fn observe(&self, state: &mut [f64], x: &[f64]) -> Result<()> {
        let (seen, recent) = state[TOTALS..].split_at_mut(self.summary_len);
        if !self.family.observe(seen, x) {
            return Err(self.out_of_range(x));
        }
        if let Some(decay) = self.settings.decay {
            self.family.discount(recent, decay);
            // Its weights are no larger than those of `seen`, so it cannot overflow either.
            self.family.observe(recent, x);
        }
        state[COUNT] += 1.0;
        Ok(())
    }

    /// Learns an outcome of the warm-up, and adds the two-part code if that is the last one.
    pub(super) fn warm_up(&self, state: &mut [f64], x: &[f64]) -> Result<()> {
        self.observe(state, x)?;
        state[WARMUP] += 1.0;
        if self.is_ready(state) && !self.charge_warm_up(state) {
            return Err(self.out_of_range(x));
        }
        Ok(())
    }

    #[cold]
    fn out_of_range(&self, x: &[f64]) -> Error {
        let name = self.about.name;
        let reason =
            format!("cannot be scored by {name} in 64-bit floats, at the scale of these data");
        Error::value(x, reason, false)
    }
}
