//! One family under one strategy, an outcome at a time. This is the reference that the vector
//! kernels must agree with, and the path for whatever they leave.

use std::cell::OnceCell;

use super::scan::{self, Stepwise};
use super::state::{self, COUNT, MISSING, TOTALS, WARMUP};
use super::{Coder, LogDensity, Pass, Settings};
use crate::error::{Error, Result};
use crate::family::{Description, Family, Past};
use crate::forecast::{Fitted, Laws, listed_tails};
use crate::options::Options;
use crate::outputs::{Outputs, put};
use crate::regret::{Exact, Surprise, View, gain_between};
use crate::score::{Parameters, Score};
use crate::strategy::{Strategy, flattening};
use crate::tails::Tails;
use crate::univariate::Blocks;

pub(crate) struct Leader<F> {
    family: F,
    about: Description,
    settings: Settings,
    summary_len: usize,
    /// The least total loss before any outcome, if the first outcome is predicted.
    opening: f64,
}

/// The latest fit, and whether it is that of the current estimate.
struct Latest<Fit> {
    fit: Option<Fit>,
    is_current: bool,
    /// The summary that the last refit was solved from.
    refitted: Vec<f64>,
}

impl<Fit> Latest<Fit> {
    fn new() -> Self {
        Self { fit: None, is_current: false, refitted: Vec::new() }
    }
}

/// The least total loss on the outcomes, and on them together with the fake outcome.
struct Least {
    hindsight: f64,
    pooled: f64,
    /// `pooled − hindsight`.
    start_cost: f64,
}

impl<F: Family> Leader<F> {
    pub fn new(mut family: F, options: &Options) -> Result<Self> {
        family.prepare(options)?;
        let about = family.describe();
        let settings = Settings::new(&family, &about, options)?;
        Ok(Self::from_parts(family, about, settings))
    }

    pub fn with_defaults(family: F) -> Self {
        let about = family.describe();
        let settings = Settings::by_default(&family, &about, Strategy::default());
        Self::from_parts(family, about, settings)
    }

    fn from_parts(family: F, about: Description, settings: Settings) -> Self {
        let summary_len = family.summary_len();
        let mut leader = Self { family, about, settings, summary_len, opening: 0.0 };
        let fresh = vec![0.0; leader.state_len()];
        if leader.settings.decay.is_none() && leader.is_ready(&fresh) {
            leader.opening = leader.least(&fresh).pooled;
        }
        leader
    }

    fn seen<'a>(&self, state: &'a [f64]) -> &'a [f64] {
        &state[TOTALS..TOTALS + self.summary_len]
    }

    fn least(&self, state: &[f64]) -> Least {
        let past = self.settings.with_start(self.seen(state));
        let hindsight = if state[COUNT] > 0.0 { self.family.hindsight(past.summary) } else { 0.0 };
        match if past.share == 0.0 { Some(0.0) } else { self.family.start_cost(past) } {
            Some(start_cost) => Least { hindsight, pooled: hindsight + start_cost, start_cost },
            None => {
                let pooled = self.family.hindsight(&past.pooled(&self.family));
                Least { hindsight, pooled, start_cost: pooled - hindsight }
            }
        }
    }

    /// (k/2)·log m: the cost of stating the parameters of a warm-up of m outcomes.
    fn parameter_cost(&self, state: &[f64]) -> f64 {
        0.5 * self.about.parameters as f64 * state[COUNT].max(1.0).ln()
    }

    #[cold]
    fn out_of_range(&self, x: &[f64]) -> Error {
        let name = self.about.name;
        let reason =
            format!("cannot be scored by {name} in 64-bit floats, at the scale of these data");
        Error::value(x, reason, false)
    }

    #[inline]
    fn check(&self, x: &[f64]) -> Result<()> {
        if self.family.supports(x) { Ok(()) } else { Err(self.about.outside_support(x)) }
    }

    #[inline]
    fn observe(&self, state: &mut [f64], x: &[f64]) -> Result<()> {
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

    /// Learns an outcome of the warm-up, and books the two-part code if that is the last one.
    fn warm_up(&self, state: &mut [f64], x: &[f64]) -> Result<()> {
        self.observe(state, x)?;
        state[WARMUP] += 1.0;
        if self.is_ready(state) {
            let least = self.least(state);
            let forgets = self.settings.decay.is_some();
            let charge = self.parameter_cost(state)
                + if forgets { least.hindsight } else { -least.start_cost };
            if !charge.is_finite() {
                return Err(self.out_of_range(x));
            }
            state::book(state, charge);
        }
        Ok(())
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
        let flattened = match strategy {
            Strategy::Plugin => 0.0,
            _ => flattening(surprise.quadratic, past.weight(), self.about.parameters as f64),
        };
        let closed_form = if self.settings.decay.is_some() {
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

    /// Forecasts, scores and learns `x`, and returns its loss. An error changes no state.
    #[inline]
    fn predict(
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
            let (family, strategy) = (&self.family, self.settings.strategy);
            let found = family.tails(strategy, past, fit, x).or_else(|| {
                let listed = listed_tails(family, &self.about, strategy, past, fit)?;
                listed.get((x[0] - family.range(fit)?[0]) as usize).copied()
            });
            let Tails { lower, upper } = found.ok_or_else(|| self.about.unordered())?;
            if (lower + upper).is_nan() {
                return Err(self.out_of_range(x));
            }
            *tails = [lower, upper];
        }
        let Some(Exact { loss, regret }) = self.assess(past, latest, x) else {
            return Err(self.out_of_range(x));
        };
        let loss = loss + self.family.carrier(x);
        let entry = if self.settings.decay.is_some() { loss } else { regret };
        if !(loss + entry + state::ledger(state)).is_finite() {
            return Err(self.out_of_range(x));
        }
        if latest.is_current {
            state[TOTALS..].copy_from_slice(&latest.refitted);
            state[COUNT] += 1.0;
        } else {
            self.observe(state, x)?;
        }
        state::book(state, entry);
        Ok(loss)
    }
}

impl<F: Family> Coder for Leader<F> {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        TOTALS + self.summary_len * if self.settings.decay.is_some() { 2 } else { 1 }
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let is_summary = |summary: &[f64]| {
            (summary[0] > 0.0) == (state[COUNT] > 0.0) && self.family.is_summary(summary)
        };
        state::is_finite(state)
            && state::has_valid_counts(state)
            && state[TOTALS] == state[COUNT]
            && state[TOTALS..].chunks(self.summary_len).all(is_summary)
    }

    fn rows(&self, state: &[f64]) -> u64 {
        (state[COUNT] + state[MISSING]) as u64
    }

    #[inline]
    fn is_ready(&self, state: &[f64]) -> bool {
        let past = self.settings.with_start(self.seen(state));
        state[COUNT] >= self.settings.warmup
            && past.weight() > 0.0
            && !self.family.is_degenerate(past)
    }

    fn step(&self, state: &mut [f64], x: &[f64]) -> Result<f64> {
        if x.len() != self.about.width {
            return Err(self.about.wrong_width(x.len()));
        }
        if x.iter().any(|value| value.is_nan()) {
            state[MISSING] += 1.0;
            return Ok(f64::NAN);
        }
        self.check(x)?;
        // Nothing is booked until the warm-up ends, so a ledger spares the test for degeneracy.
        if state::ledger(state) != 0.0 || self.is_ready(state) {
            return self.predict(state, &mut Latest::new(), x, None);
        }
        let mut later = state.to_vec();
        self.warm_up(&mut later, x)?;
        state.copy_from_slice(&later);
        Ok(f64::NAN)
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        scan::feed(self, state, pass)
    }

    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        let (seen, recent) = state[TOTALS..].split_at_mut(self.summary_len);
        let (later_seen, later_recent) = later[TOTALS..].split_at(self.summary_len);
        self.family.merge(seen, later_seen);
        if let Some(decay) = self.settings.decay {
            self.family.discount(recent, decay.powf(later[COUNT]));
            self.family.merge(recent, later_recent);
        }
        state[COUNT] += later[COUNT];
        state[MISSING] += later[MISSING];
        if state::is_finite(state) { Ok(()) } else { Err(Error::Range(self.about.name.into())) }
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        state::append(state, later);
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        let (family, about) = (&self.family, &self.about);
        let (strategy, past) = (self.settings.strategy, self.settings.past(&state[TOTALS..]));
        let fit = family.fit(past, None).ok_or_else(|| Error::Range(about.name.into()))?;
        Ok(vec![(
            0.0,
            Box::new(Fitted { family, about, strategy, past, fit, listed: OnceCell::new() }),
        )])
    }

    fn supports(&self, x: &[f64]) -> bool {
        self.family.supports(x)
    }

    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>> {
        let (family, past) = (&self.family, Past::of(self.seen(state)));
        (past.weight() > 0.0 && !family.is_degenerate(past)).then_some(())?;
        let fit = family.fit(past, None)?;
        let loss = move |x: &[f64]| family.surprise(past, &fit, x).loss + family.carrier(x);
        Some(Box::new(move |x| if family.supports(x) { -loss(x) } else { f64::NEG_INFINITY }))
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let Least { hindsight, pooled, start_cost } = self.least(state);
        let ledger = state::ledger(state) - self.opening;
        let (codelength, regret) = if state[COUNT] == 0.0 {
            (0.0, 0.0)
        } else if !self.is_ready(state) {
            (hindsight + self.parameter_cost(state), self.parameter_cost(state))
        } else if self.settings.decay.is_some() {
            (ledger, ledger - hindsight)
        } else {
            (ledger + pooled, ledger + start_cost)
        };
        if hindsight.is_nan() || codelength.is_nan() || codelength == f64::INFINITY {
            return Err(Error::Range(self.about.name.into()));
        }
        let [n, missing, warmup] = [COUNT, MISSING, WARMUP].map(|index| state[index] as u64);
        Ok(Score { n, missing, warmup, codelength, hindsight, regret })
    }

    fn likely_means(&self, state: &[f64], slack: f64) -> Option<[f64; 2]> {
        self.family.likely_means(self.seen(state), slack)
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        if state[COUNT] > 0.0 { self.family.parameters(self.seen(state)) } else { Vec::new() }
    }
}

impl<F: Family> Stepwise for Leader<F> {
    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn opening(&self) -> f64 {
        self.opening
    }

    fn blocks(&self) -> Option<&dyn Blocks> {
        self.family.blocks()
    }

    fn learn_rows(&self, state: &mut [f64], rows: &[f64]) -> Result<()> {
        rows.chunks_exact(self.about.width).enumerate().try_for_each(|(row, x)| {
            self.check(x)
                .and_then(|()| self.observe(state, x))
                .map_err(|error| error.at_row(|_| row))
        })
    }

    fn score_rows(
        &self,
        state: &mut [f64],
        rows: &[f64],
        outputs: &mut Outputs<'_>,
        until_settled: bool,
    ) -> Result<usize> {
        let mut latest = Latest::new();
        let mut is_ready = self.is_ready(state);
        let mut totals: Option<Score> = None;
        for (row, x) in rows.chunks_exact(self.about.width).enumerate() {
            if until_settled && is_ready && state[COUNT] > 0.0 {
                return Ok(row);
            }
            let (mut loss, mut tails) = (f64::NAN, [f64::NAN; 2]);
            let at_row = |error: Error| error.at_row(|_| row);
            let growth = totals
                .filter(|_| is_ready)
                .and_then(|_| self.family.hindsight_growth(self.seen(state), x));
            if is_ready {
                let tails = outputs.wants_tails().then_some(&mut tails);
                loss = self.predict(state, &mut latest, x, tails).map_err(at_row)?;
            } else {
                self.warm_up(state, x).map_err(at_row)?;
                is_ready = self.is_ready(state);
            }
            put(&mut outputs.losses, row, loss);
            put(&mut outputs.lower_tails, row, tails[0]);
            put(&mut outputs.upper_tails, row, tails[1]);
            if outputs.wants_totals() {
                let score = match totals.zip(growth) {
                    Some((last, growth)) => Score {
                        hindsight: last.hindsight + growth,
                        regret: last.regret + (loss - growth),
                        ..last
                    },
                    None => self.score(state)?,
                };
                totals = Some(score);
                put(&mut outputs.regrets, row, score.regret);
                put(&mut outputs.hindsights, row, score.hindsight);
            }
        }
        Ok(rows.len() / self.about.width)
    }
}
