//! The rows that are kept for a refit: the first ones, and later those whose mean is so uncertain
//! that a quadratic cannot stand for their loss. Any other row *settles*: its quadratic is final.
//!
//! While no row is held, the settled rows are just those of the factor, and have none of their own.

use super::newton::{Start, Step};
use super::step::add;
use super::summary::{HELD, MISFIT, Parts, REFITTED, ROWS, Room, SLOPES, capacity};
use super::{Generalised, prior};
use crate::engine::regression::learner::Work;
use crate::engine::regression::response::Row;

/// A row is held while as many like it as there have been rows would risk this many nats for each
/// coefficient.
const MOST_RISK: f64 = 0.07;
/// A row that moves its own η further than this is held too.
const LONGEST_STEP: f64 = 0.3;
/// What a test takes off the hindsight for each nat that a settled row has risked.
const FOR_THE_RISK: f64 = 2.0;

/// How far a row's loss may lie from a quadratic of this curvature, if η has this variance: the
/// terms of the third and the fifth order, at one standard deviation.
#[inline]
pub(super) fn risk(curvature: f64, variance: f64) -> f64 {
    let variance = variance.min(16.0);
    curvature * variance * variance.sqrt() * (1.0 + variance / 4.0) * (1.0 / 6.0)
}

#[inline]
pub(super) fn is_risky(header: &[f64], risk: f64) -> bool {
    risk * header[ROWS] > MOST_RISK * (1.0 + header[SLOPES])
}

/// The quadratic in η that stands for a row's loss, apart from its value at `eta`.
pub(super) struct Quadratic {
    pub eta: f64,
    pub score: f64,
    pub curvature: f64,
}

impl Room<'_> {
    /// Adds a row with the scaled covariates in `row`. Returns what must be added to the settled
    /// rows' least loss besides the row's loss at `eta`.
    pub fn settle(
        &mut self,
        row: &mut [f64],
        Quadratic { eta, score, curvature }: Quadratic,
        floor: impl Fn(usize) -> f64,
    ) -> f64 {
        // A loss that is almost straight has its least too far away to keep any digits.
        let (weight, last) = (curvature.max(1e-4 * score.abs()).max(1e-300), row.len() - 1);
        row[last] = eta + score / weight;
        self.factor.add(row, weight, floor);
        0.5 * (std::mem::take(&mut self.factor.row_mut(last)[0]) - score * (score / weight))
    }
}

impl Generalised {
    /// What is taken off the least loss when a row with this risk settles.
    pub(super) fn allowance(&self, risk: f64) -> f64 {
        if self.is_cautious { FOR_THE_RISK * risk } else { 0.0 }
    }

    /// Keeps a row that the factor and the least loss do not have yet, or the very first row.
    pub(super) fn hold(&self, parts: &mut Parts<&mut [f64]>, row: &Row<'_>, work: &Work) {
        let (mut room, columns) = (self.room(parts.room), self.columns());
        if parts.header[HELD] == 0.0 && parts.header[ROWS] > 0.0 {
            room.least.fill(0.0);
            add(room.least, parts.least, -self.start_cost(parts.header, None));
            (0..columns)
                .for_each(|i| room.factor.row_mut(i).copy_from_slice(parts.factor.row_mut(i)));
            prior::settle(parts.priors, &work.row[1..], &mut room.factor);
            parts.header[REFITTED] = parts.header[ROWS];
        }
        let slot = &mut room.rows[parts.header[HELD] as usize * columns..][..columns];
        slot[..2].copy_from_slice(&[row.y, row.size]);
        slot[2..].copy_from_slice(row.covariates);
        parts.header[HELD] += 1.0;
    }

    /// Decides for a row whose [growth](Self::growth) has been found. A test's copy amends that.
    #[inline]
    pub(super) fn hold_or_settle(
        &self,
        parts: &mut Parts<&mut [f64]>,
        row: &Row<'_>,
        (step, is_novel): (&Step, bool),
        shared: &mut f64,
        work: &mut Work,
    ) {
        let (Start { eta, leverage, .. }, scale) = (work.start, self.scale(work.dispersion));
        let variance = if self.is_gamma() { leverage / scale } else { leverage };
        let risk = risk(step.information, variance);
        let is_early = parts.header[ROWS] < capacity(parts.header[SLOPES] as usize) as f64;
        let is_far = is_novel || step.shift.abs() > LONGEST_STEP;
        if is_early || is_far || is_risky(parts.header, risk * scale) {
            return self.hold_next(parts, row, shared, work);
        }
        *shared -= self.allowance(risk);
        if parts.header[HELD] > 0.0 {
            let (mut room, Step { shift, pull, information, .. }) = (self.room(parts.room), *step);
            work.spare.clone_from(&work.row);
            let quadratic = Quadratic { eta, score: pull, curvature: information };
            let rest = room.settle(&mut work.spare, quadratic, |_| 0.0);
            add(room.least, &work.losses, *shared + 0.5 * shift * pull + rest);
        }
    }

    #[cold]
    fn hold_next(
        &self,
        parts: &mut Parts<&mut [f64]>,
        row: &Row<'_>,
        shared: &mut f64,
        work: &mut Work,
    ) {
        self.hold(parts, row, work);
        let loss = self.response.loss(row, work.start.mean, work.dispersion, &mut work.carriers);
        let saturated = self.saturated(row, work);
        parts.header[MISFIT] += (self.scale(work.dispersion) * (loss - saturated)).min(1e9);
        if self.is_cautious {
            // Until a refit, this is all that is sure.
            work.losses.fill(saturated);
            *shared =
                self.start_cost(parts.header, Some(row)) - self.start_cost(parts.header, None);
        }
    }

    /// Refits if that is due. So many rows must have come since the latest refit that the work for
    /// each is bounded.
    pub(super) fn review(&self, parts: &mut Parts<&mut [f64]>, work: &mut Work) {
        let header = &*parts.header;
        let (held, since) = (header[HELD], header[ROWS] - header[REFITTED]);
        let is_full = held >= capacity(header[SLOPES] as usize) as f64;
        // A test counts nothing of the misfit until a refit, so it cannot wait as long.
        let (share, most_misfit) = if self.is_cautious { (8.0, 1.0) } else { (2.0, held / 4.0) };
        let is_due = is_full
            || (since * share >= held && header[MISFIT] > most_misfit)
            || since * 2.0 >= header[ROWS];
        if is_due && self.refit_held(parts, is_full, work).is_none() && is_full {
            parts.header[HELD] = 0.0;
        }
        if is_due {
            let first_free = parts.header[HELD] as usize * self.columns();
            // No saved state should show rows that it has no more use for.
            self.room(parts.room).rows[first_free..held as usize * self.columns()].fill(0.0);
        }
    }
}
