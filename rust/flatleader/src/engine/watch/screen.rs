//! Tails from an estimate that takes wild outcomes as missing.
//!
//! On data from the family hardly any outcome is wild. So a window of rows is scored as if none
//! were, by the kernels and on every thread, and is redone from the first that is. Windows grow
//! while all goes well. They depend on the data alone, so the number of threads changes no bit.

use std::ops::Range;
use std::sync::Arc;

use super::held::Held;
use super::patience::{Patience, may_be_wild, wildness};
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Chunk, Rows};
use crate::engine::{Forecaster, Pass, Watchable};
use crate::error::Result;
use crate::math::tails::Tails;

const SHORTEST_WINDOW: usize = 16;
const FIRST_WINDOW: usize = 1 << 13;
const LONGEST_WINDOW: usize = 1 << 19;
/// The first outcomes are reviewed when the warm-up ends, but no sooner or later than these.
const FIRST_REVIEW: [u64; 2] = [8, 1024];
/// They are reviewed again when there are this many, which shows what eight cannot.
pub(super) const SECOND_REVIEW: usize = 32;

/// After the judge's state come the [`Patience`], the number of outcomes held, and those outcomes.
const PATIENCE: usize = 0;
pub(super) const HOLDS: usize = 1;
pub(super) const HELD: usize = 2;

#[derive(Clone)]
pub(super) struct Screen {
    pub judge: Arc<dyn Forecaster>,
    /// The numbers of outcomes at which the first ones are reviewed.
    pub reviews: [usize; 2],
    pub held: Held,
    /// False learns every outcome as it is.
    pub is_robust: bool,
}

impl Screen {
    pub fn new(judge: Arc<dyn Forecaster>, is_robust: bool) -> Self {
        let fresh = vec![0.0; judge.state_len()];
        let warm_up = judge.watchable().map_or(0, |own| own.warm_up_left(&fresh));
        let first = warm_up.clamp(FIRST_REVIEW[0], FIRST_REVIEW[1]) as usize;
        let held = Held::new(&*judge, first.max(SECOND_REVIEW));
        Self { judge, reviews: [first, held.most], held, is_robust }
    }

    pub fn state_len(&self) -> usize {
        self.judge.state_len() + HELD + self.held.len()
    }

    pub fn is_state(&self, state: &[f64]) -> bool {
        let (judged, own) = state.split_at(self.judge.state_len());
        self.judge.is_state(judged)
            && own.iter().all(|value| value.is_finite())
            && Patience(own[PATIENCE]).is_valid()
            && (0.0..=self.reviews[1] as f64).contains(&own[HOLDS])
    }

    /// Ends the reviews, which would undo what the judge has learnt unseen.
    pub fn close(&self, state: &mut [f64]) {
        let (judged, own) = state.split_at_mut(self.judge.state_len());
        let is_over = own[HOLDS] as usize == self.reviews[1];
        if is_over || self.judge.score(judged).is_ok_and(|score| score.n == 0) {
            return;
        }
        own[HELD..].fill(0.0);
        own[HOLDS] = self.reviews[1] as f64;
    }

    /// Learns the rows as they are, with no tails.
    pub fn learn(&self, state: &mut [f64], mut pass: Pass<'_>) -> Result<()> {
        let rows = pass.rows;
        self.teach(&mut state[..self.judge.state_len()], rows, &mut pass)?;
        self.close(state);
        Ok(())
    }

    /// Learns a valid outcome as it is. If it is too far out for the judge to score, it is missing.
    pub fn step(&self, state: &mut [f64], x: &[f64]) -> Result<()> {
        let judged = &mut state[..self.judge.state_len()];
        self.judge.step(judged, x).or_else(|_| self.judge.step(judged, &[f64::NAN]))?;
        self.close(state);
        Ok(())
    }

    /// Writes the tails that `pass` asks for, which is all that it may ask for.
    pub fn feed(&self, state: &mut [f64], mut pass: Pass<'_>) -> Result<()> {
        let Some(watchable) = self.judge.watchable() else { return self.judge.feed(state, pass) };
        let (judged, own) = state.split_at_mut(self.judge.state_len());
        let mut outputs = pass.outputs.take().unwrap_or_default();
        let (mut first, mut window, mut spare) = (0, FIRST_WINDOW, [Vec::new(), Vec::new()]);
        while first < pass.rows.len() {
            let holds = own[HOLDS] as usize;
            let review = self.reviews.into_iter().find(|&review| holds < review);
            let left = Some(watchable.warm_up_left(judged) as usize).filter(|&left| left > 0);
            let limits = review.map(|review| review - holds).into_iter().chain(left);
            let rows = first..first + limits.fold(window.min(pass.rows.len() - first), usize::min);

            let mut wanted = outputs.rows(rows.clone());
            let [lowers, uppers] = &mut spare;
            let tails = [(&mut wanted.lower_tails, lowers), (&mut wanted.upper_tails, uppers)].map(
                |(column, spare)| {
                    column.take().unwrap_or_else(|| {
                        spare.resize(rows.len().max(spare.len()), 0.0);
                        &mut spare[..rows.len()]
                    })
                },
            );
            let (mut part, mut patience) = (pass.window(rows.clone()), Patience(own[PATIENCE]));
            let was_ready = review.is_none() || self.judge.is_ready(judged);
            let found = self.window(watchable, judged, &mut patience, &mut part, tails);
            let (learnt, is_cut) = found.map_err(|error| error.at_row(|row| first + row))?;
            own[PATIENCE] = patience.0;
            if review.is_some() {
                self.hold(judged, own, &mut part, (learnt, was_ready))?;
            }
            first += learnt + usize::from(is_cut);
            window = match is_cut {
                true => learnt.clamp(SHORTEST_WINDOW, FIRST_WINDOW),
                false if rows.len() == window => (2 * window).min(LONGEST_WINDOW),
                false => window,
            };
        }
        Ok(())
    }

    /// Scores rows up to the first that is set aside. Returns how many were learnt, and whether
    /// one was set aside after those.
    fn window(
        &self,
        watchable: &dyn Watchable,
        judged: &mut [f64],
        patience: &mut Patience,
        pass: &mut Pass<'_>,
        [lowers, uppers]: [&mut [f64]; 2],
    ) -> Result<(usize, bool)> {
        let rows = pass.rows;
        let is_flat = !self.judge.is_ready(judged) && watchable.warm_up_left(judged) == 0;
        if is_flat
            && (self.is_robust || watchable.is_calibrated())
            && let Some((row, tails)) = first_break(watchable, judged, rows)?
        {
            lowers[..row].fill(f64::NAN);
            uppers[..row].fill(f64::NAN);
            (lowers[row], uppers[row]) = (tails.lower, tails.upper);
            if !self.is_robust || patience.admits(Some(Patience::BREAK)) {
                return self
                    .teach(judged, rows.window(0..row + 1), pass)
                    .map(|()| (row + 1, false));
            }
            return self.learn_all_but_last(judged, 0..row + 1, pass).map(|()| (row, true));
        }

        let saved = judged.to_vec();
        let outputs = Outputs::default().with("lower_tails", lowers).with("upper_tails", uppers);
        self.judge.feed(judged, pass.writing(outputs))?;
        let refused = self.is_robust.then(|| first_refused(patience, lowers, uppers)).flatten();
        let Some(row) = refused else { return Ok((rows.len(), false)) };
        judged.copy_from_slice(&saved);
        self.learn_all_but_last(judged, 0..row + 1, pass).map(|()| (row, true))
    }

    fn learn_all_but_last(
        &self,
        judged: &mut [f64],
        rows: Range<usize>,
        pass: &mut Pass<'_>,
    ) -> Result<()> {
        let (all, last, mut buffers) = (pass.rows, rows.end - 1, Buffers::default());
        self.teach(judged, all.window(rows.start..last), pass)?;
        let missing = Chunk { outcomes: &[f64::NAN], ..all.chunk(last..rows.end, &mut buffers)? };
        self.teach(judged, missing.rows(), pass)
    }

    /// Has the judge learn `rows`, and score them only if its forecasts depend on that.
    pub fn teach(&self, judged: &mut [f64], rows: Rows<'_>, pass: &mut Pass<'_>) -> Result<()> {
        let summarises = self.judge.merging().is_some_and(|merge| !merge.needs_totals());
        let outputs = (!summarises).then(Outputs::default);
        self.judge.feed(judged, Pass { rows, outputs, run: pass.run, workspace: pass.workspace })
    }
}

/// The first of these rows that ends a flat series, and its tails.
fn first_break(
    watchable: &dyn Watchable,
    judged: &[f64],
    rows: Rows<'_>,
) -> Result<Option<(usize, Tails)>> {
    let (mut tie, mut buffer) = (f64::NAN, Vec::new());
    let mut all = rows.read(0..rows.len(), &mut buffer)?.iter().enumerate();
    Ok(all.find_map(|(row, &x)| {
        (!x.is_nan() && x != std::mem::replace(&mut tie, x)).then_some(())?;
        Some((row, watchable.break_tails(judged, x)?))
    }))
}

/// The first row that `patience` does not admit.
fn first_refused(patience: &mut Patience, lowers: &[f64], uppers: &[f64]) -> Option<usize> {
    const GROUP: usize = 256;
    let mut groups = lowers.chunks(GROUP).zip(uppers.chunks(GROUP)).enumerate();
    groups.find_map(|(group, (lowers, uppers))| {
        let mut pairs = lowers.iter().zip(uppers);
        let has_wild = pairs.clone().fold(false, |any, (&low, &up)| any | may_be_wild(low, up));
        (has_wild || patience.0 > 0.0).then_some(())?;
        let refused = pairs.position(|(&lower, &upper)| {
            !lower.is_nan() && !patience.admits(wildness(Tails { lower, upper }))
        });
        Some(group * GROUP + refused?)
    })
}
