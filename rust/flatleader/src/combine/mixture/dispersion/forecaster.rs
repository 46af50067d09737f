//! The negative binomial with r unknown as a [`Forecaster`].

use std::sync::Arc;

use super::losses::add_divergence;
use super::members::{MEMBERS, ZEROS, add};
use super::series::{HINDSIGHTS, LAGS, LEN, charge, lags_of, learn, mean_of, put_mean, two_part};
use super::{Dispersion, scan};
use crate::combine::grid::DISPERSIONS;
use crate::combine::mixture::weights::Best;
use crate::data::missing;
use crate::data::rows::Chunk;
use crate::data::run::Run;
use crate::data::score::{Parameters, Score, numbers};
use crate::data::sketch::Extent;
use crate::engine::forecast::Laws;
use crate::engine::state::{self, COUNT, MISSING, WARMUP};
use crate::engine::{Forecaster, Hindsight, LogDensity, Merge, Pass, Predict, Watchable};
use crate::error::{Error, Result};
use crate::family::{Description, Family, Poisson};
use crate::math::lanes::Instructions;
use crate::math::tails::Tails;

/// The numbers that are read at once.
const CHUNK: usize = 1 << 19;

impl Dispersion {
    /// The state of the general mixture that has seen the same.
    fn expanded(&self, state: &[f64]) -> Result<Vec<f64>> {
        let mut all = vec![0.0; self.general.state_len()];
        for index in 0..MEMBERS {
            let (member, range) = self.general.ensemble.member(index);
            let own = &mut all[range];
            own[..=WARMUP].copy_from_slice(&state[..=WARMUP]);
            put_mean(own, mean_of(state), state[HINDSIGHTS + index]);
            if self.is_ready(state) {
                let rest = state::sum(state) - member.score(own)?.codelength;
                state::add(own, rest + state[LAGS + index]);
            }
        }
        Ok(all)
    }

    /// The reverse, to a fresh `state`.
    fn contract(&self, all: &[f64], state: &mut [f64]) -> Option<()> {
        let (scores, (_, first)) =
            (self.general.scores(all).ok()?, self.general.ensemble.get(0, all)?);
        let mean = mean_of(first);
        let (mut hindsights, mut codelengths) = (ZEROS, ZEROS);
        for (index, score) in scores.iter().enumerate() {
            (hindsights[index], codelengths[index]) = (score.hindsight, score.codelength);
        }
        state[..=WARMUP].copy_from_slice(&first[..=WARMUP]);
        learn(state, mean.about(mean.anchor.round()), &hindsights);
        // A summary has scored nothing.
        if self.is_ready(state) && state::sum(first) != 0.0 {
            charge(state, &codelengths, Instructions::Portable);
        }
        Some(())
    }

    fn watched(&self) -> Option<&dyn Watchable> {
        self.general.ensemble.member(0).0.watchable()
    }

    fn check(&self, values: &[f64], on: Instructions) -> Result<Extent> {
        let extent = Extent::of(values, on);
        let is_outside = |x: f64| !x.is_nan() && !self.supports(&[x]);
        let is_sound = extent.is_whole && !is_outside(extent.min) && !is_outside(extent.max);
        match (!is_sound).then(|| values.iter().position(|&x| is_outside(x))).flatten() {
            Some(row) => {
                Err(self.description().outside_support(&values[row..=row]).at_row(|_| row))
            }
            None => Ok(extent),
        }
    }
}

impl Forecaster for Dispersion {
    fn description(&self) -> &Description {
        self.general.description()
    }

    fn state_len(&self) -> usize {
        LEN
    }

    fn is_state(&self, state: &[f64]) -> bool {
        let (mean, (first, _)) = (mean_of(state), self.general.ensemble.member(0));
        let has_mean = match mean.count {
            0.0 => state[LAGS..].iter().all(|&value| value == 0.0),
            _ => self.supports(&[mean.anchor]) && mean.value() >= 0.0,
        };
        state::is_finite(state)
            && first.is_state(&state[..LAGS])
            && has_mean
            && mean.excess.abs() <= mean.count
            && lags_of(state).charge(&ZEROS, Instructions::default()).abs() < 1e-3
    }

    fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        let mut all = vec![0.0; self.general.state_len()];
        self.general.migrate(saved, &mut all)?;
        // A damaged state is refused by the reader, which says why.
        if !self.general.is_state(&all) || self.contract(&all, state).is_none() {
            state.fill(f64::NAN);
        }
        Some(())
    }

    fn rows(&self, state: &[f64]) -> u64 {
        state::rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        state[COUNT] >= self.warmup
    }

    fn feed(&self, state: &mut [f64], mut pass: Pass<'_>) -> Result<()> {
        let mut losses = pass.outputs.as_mut().and_then(|all| all.losses.take());
        if pass.outputs.as_ref().is_some_and(|others| !others.is_empty()) {
            self.general.feed(&mut self.expanded(state)?, pass.window(0..pass.rows.len()))?;
        }
        let (is_scoring, mut buffer) = (pass.outputs.take().is_some(), Vec::new());
        pass.in_chunks(CHUNK, |chunk, Pass { run, .. }| {
            let (all, present) =
                (chunk.outcomes, self.check(chunk.outcomes, run.instructions)?.count);
            let rows =
                if present < all.len() { missing::squeeze(all, 1, &mut buffer) } else { all };
            state[MISSING] += (all.len() - present) as f64;
            if !is_scoring {
                return scan::summarise(state, rows, run);
            }
            let mut own = losses.as_mut().and_then(|rest| rest.split_off_mut(..all.len()));
            scan::score(state, self.warmup, rows, own.as_deref_mut(), run)?;
            own.filter(|_| present < all.len())
                .into_iter()
                .for_each(|own| missing::spread(own, present, all, 1));
            Ok(())
        })
    }

    fn step(&self, state: &mut [f64], x: &[f64]) -> Result<f64> {
        match *x {
            [x] if x.is_nan() => state[MISSING] += 1.0,
            [_] if !self.supports(x) => return Err(self.description().outside_support(x)),
            [x] if self.is_ready(state) => {
                return Ok(scan::step(state, x, Instructions::default()));
            }
            [_] => scan::score(state, self.warmup, x, None, Run::on_threads(1))?,
            _ => return Err(self.description().wrong_width(x.len())),
        }
        Ok(f64::NAN)
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let best = Best::among(&state[HINDSIGHTS..], Some(DISPERSIONS));
        let codelength = match self.is_ready(state) {
            true => state::sum(state),
            false => lags_of(state).charge(&two_part(state), Instructions::default()),
        };
        let ([n, missing, warmup], least) = (state::counts(state), state[HINDSIGHTS + best.index]);
        let (hindsight, regret) = (least - best.fall, codelength - least + best.fall);
        if !regret.is_finite() {
            return Err(Error::Range(self.description().name.into()));
        }
        Ok(Score { n, missing, warmup, codelength, hindsight, regret })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        if state[COUNT] == 0.0 {
            return Vec::new();
        }
        let best = Best::among(&state[HINDSIGHTS..], Some(DISPERSIONS));
        numbers([("mean", mean_of(state).value()), ("r", DISPERSIONS.at(best.position))])
    }

    fn merging(&self) -> Option<&dyn Merge> {
        Some(self)
    }

    fn hindsight(&self) -> Option<&dyn Hindsight> {
        Some(self)
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        Some(self)
    }

    fn watchable(&self) -> Option<&dyn Watchable> {
        Some(self)
    }
}

impl Merge for Dispersion {
    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        let (parts, mut growth) = ([mean_of(state), mean_of(later)], ZEROS);
        let merged = parts[0].merged(parts[1]);
        for part in parts {
            add_divergence(part, merged, part.count, &mut growth, Instructions::default());
        }
        add(&mut growth, &later[HINDSIGHTS..]);
        learn(state, merged, &growth);
        state[MISSING] += later[MISSING];
        Ok(())
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        let lags = lags_of(state);
        state::append(state, later);
        let mut earlier = ZEROS;
        add(&mut earlier, &lags.0);
        charge(state, &earlier, Instructions::default());
    }

    fn needs_totals(&self) -> bool {
        true
    }
}

impl Hindsight for Dispersion {
    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>> {
        let best = Best::among(&state[HINDSIGHTS..], Some(DISPERSIONS)).index;
        self.general.ensemble.member(best).0.hindsight()?.best_member(&state[..LAGS])
    }
}

impl Predict for Dispersion {
    fn supports(&self, x: &[f64]) -> bool {
        Poisson.supports(x)
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        let log_weights = lags_of(state).0.map(|lag| -lag - (MEMBERS as f64).ln());
        self.general.weighed(&log_weights, |_| Some(&state[..LAGS]), &Chunk::NONE)
    }
}

impl Watchable for Dispersion {
    fn is_calibrated(&self) -> bool {
        self.general.is_calibrated()
    }

    fn judge(&self, with_losses: bool) -> Arc<dyn Forecaster> {
        match &self.general.moments {
            Some(moments) if !with_losses => moments.clone(),
            _ => Arc::new(Self { general: self.general.judged(), warmup: self.warmup }),
        }
    }

    fn brief(&self, state: &[f64], judged: &mut [f64]) {
        match self.general.moments.as_ref().and_then(|_| self.expanded(state).ok()) {
            Some(all) => self.general.brief(&all, judged),
            None => judged.copy_from_slice(state),
        }
    }

    fn warm_up_left(&self, state: &[f64]) -> u64 {
        self.watched().map_or(0, |member| member.warm_up_left(&state[..LAGS]))
    }

    fn break_tails(&self, state: &[f64], x: f64) -> Option<Tails> {
        self.watched()?.break_tails(&state[..LAGS], x)
    }
}
