//! The first outcomes have no forecast, or one too vague to call any of them wild. So they are
//! held, and the most extreme is then judged against the others.

use super::patience::wildness;
use super::screen::{HELD, HOLDS, SECOND_REVIEW, Screen};
use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Input};
use crate::engine::Pass;
use crate::error::Result;
use crate::math::tails::Tails;

impl Screen {
    /// Holds the first `learnt` outcomes of `pass`, and reviews all that are held if that is due.
    pub(super) fn hold(
        &self,
        judged: &mut [f64],
        own: &mut [f64],
        pass: &mut Pass<'_>,
        (learnt, was_ready): (usize, bool),
    ) -> Result<()> {
        let (rows, earlier) = (pass.rows, own[HOLDS] as usize);
        let (mut buffers, mut masked, mut holds) = (Buffers::default(), Vec::new(), earlier);
        let rows = rows.chunk(0..learnt, &mut buffers)?.masked(&mut masked);
        if !self.is_robust || !self.held.suits(&rows) {
            holds = self.reviews[1];
        } else {
            for row in (0..learnt).filter(|&row| !rows.outcomes[row].is_nan()) {
                self.held.put(&mut own[HELD..], holds, &rows, row);
                holds += 1;
            }
            // Each covariate that varies lengthens the warm-up.
            let has_warmed_up = self.held.has_inputs() && !was_ready && self.judge.is_ready(judged);
            if holds > earlier
                && (self.reviews.contains(&holds) || has_warmed_up)
                && let Some(state) = self.reviewed(&mut own[HELD..], holds, pass)?
            {
                judged.copy_from_slice(&state);
            }
        }
        if holds == self.reviews[1] {
            own[HELD..].fill(0.0);
        }
        own[HOLDS] = holds as f64;
        Ok(())
    }

    /// If one of the held outcomes is wild beside the others, puts their median in its place, so
    /// that the warm-up stays whole, and returns the state that has learnt those.
    fn reviewed(
        &self,
        held: &mut [f64],
        count: usize,
        pass: &mut Pass<'_>,
    ) -> Result<Option<Vec<f64>>> {
        let saved = held.to_vec();
        let rows = self.held.rows(&saved, count);
        let sizes = rows.inputs[Input::Exposure as usize].or(rows.inputs[Input::Trials as usize]);
        let rate = |(row, x): (usize, &f64)| x / sizes.map_or(1.0, |sizes| sizes[row]);
        let rates: Vec<f64> = rows.outcomes.iter().enumerate().map(rate).collect();
        let Some((place, median)) = suspect(&rates) else { return Ok(None) };
        self.held.put(
            held,
            place,
            &rows,
            rates.iter().position(|&rate| rate == median).unwrap_or(place),
        );
        let mut state = vec![0.0; self.judge.state_len()];
        self.teach(&mut state, self.held.rows(held, count).rows(), pass)?;

        let is_wild = if self.judge.is_ready(&state) {
            let [mut lower, mut upper] = [[f64::NAN]; 2];
            let outputs = Outputs::default().with("lower_tails", &mut lower);
            let outputs = outputs.with("upper_tails", &mut upper);
            let trial =
                Pass { rows: rows.rows().window(place..place + 1), ..pass.writing(outputs) };
            self.judge.feed(&mut state.clone(), trial).is_err()
                || wildness(Tails { lower: lower[0], upper: upper[0] }).is_some()
        } else {
            count >= SECOND_REVIEW && !self.held.has_inputs()
        };
        if !is_wild {
            held.copy_from_slice(&saved);
        }
        Ok(is_wild.then_some(state))
    }
}

/// The place of the greatest or the least of the values that are present, if it lies far from the
/// rest or is many times as large or as small, and their median.
fn suspect(held: &[f64]) -> Option<(usize, f64)> {
    // The two least, and the two greatest with their signs changed.
    let (mut low, mut high) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
    for &x in held.iter().filter(|x| !x.is_nan()) {
        low = [low[0].min(x), low[1].min(x.max(low[0]))];
        high = [high[0].min(-x), high[1].min((-x).max(high[0]))];
    }
    let ([least, next], [greatest, last]) = (low, high.map(|x| -x));
    let extreme = if greatest - last > 2.0 * (last - least) {
        greatest
    } else if next - least > 2.0 * (greatest - next)
        || (least > 0.0 && next / least > (greatest / next).powi(2))
    {
        least
    } else {
        return None;
    };
    let mut present: Vec<f64> = held.iter().copied().filter(|x| !x.is_nan()).collect();
    let middle = present.len().checked_sub(1)? / 2;
    let median = *present.select_nth_unstable_by(middle, f64::total_cmp).1;
    Some((held.iter().position(|&x| x == extreme)?, median))
}
