//! How the forecasts of some rows differ from the plug-in forecast at one fixed centre.
//!
//! Let a row's estimate be the centre m times 1 + d, and its weight N. For the member with
//! v = m/(m + r), the flattened forecast of x is then that of the centre times
//!
//! ```text
//! exp(−Σₖ (1 − vᵏ)·cₖ) · (1 + (1 − v)·η) · N/(N + ½)
//!
//! cₖ = (−d)ᵏ·((x − m + 1)/k − m·d/(k + 1))
//! η  = ((x − estimate)²/(2N·estimate) − d)/(1 + d)
//! ```
//!
//! Neither cₖ nor η depends on the member, so they are found once, with the rows across the lanes.

use super::mean::Mean;
use crate::math::lanes::{Instructions, Kernel, Real, cursors, lane_numbers};
use crate::math::special::ln_1p;

/// The rows that are worked on at once.
pub(super) const TILE: usize = 128;
/// The greatest d or η that a series is used for, and the terms that it then takes.
pub(super) const REACH: f64 = 0.25;
pub(super) const TERMS: usize = 24;
/// Terms are taken this many at a time.
pub(super) const GROUP: usize = 4;

/// The terms of a series in `ratio`. What they leave out is under 10⁻¹³ of the first, itself small.
fn terms_for(ratio: f64) -> usize {
    let (mut terms, mut rest) = (GROUP, ratio.powi(GROUP as i32));
    while rest > 6e-14 && terms < TERMS {
        (terms, rest) = (terms + GROUP, rest * ratio.powi(GROUP as i32));
    }
    terms
}

/// 1, 1/2, 1/3, …
const RECIPROCALS: [f64; TERMS + 1] = {
    let (mut all, mut index) = ([0.0; TERMS + 1], 0);
    while index <= TERMS {
        all[index] = 1.0 / (index + 1) as f64;
        index += 1;
    }
    all
};

pub(super) type Column = [f64; TILE];

/// The latest tile of rows, and what all the rows so far add up to.
pub(super) struct Drift {
    centre: Mean,
    /// The smoothed mean before the next tile.
    past: Mean,
    drifts: Column,
    /// x − m + 1.
    gaps: Column,
    /// Each cₖ, as far as the series goes.
    pub terms: Vec<Column>,
    /// η.
    pub tilts: Column,
    /// 1/(2N).
    pub halves: Column,
    /// The tile's greatest |Σ k·cₖ|, nearly, and its greatest |η|.
    pub largest: f64,
    pub steepest: f64,
    pub totals: Totals,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    /// The sums of cₖ; and of (−η)ᵏ/k, over the tiles where η is within reach.
    pub terms: [f64; TERMS],
    pub powers: [f64; TERMS],
    /// Σ log((N + ½)/N).
    pub shared: f64,
    /// Times the difference of two members' v, this bounds what either gains on the other.
    pub sway: f64,
}

impl Drift {
    pub fn new(past: Mean, centre: Mean) -> Self {
        let (past, column) = (past.about(centre.anchor).smoothed(), [0.0; TILE]);
        let (terms, largest, steepest, totals) = Default::default();
        let [drifts, gaps, tilts, halves] = [column; 4];
        Self { centre, past, drifts, gaps, terms, tilts, halves, largest, steepest, totals }
    }

    /// Moves on to the next rows, at most a tile. False if some |d| is past `reach`.
    pub fn advance(&mut self, rows: &[f64], reach: f64, on: Instructions) -> bool {
        on.run(Advance { drift: self, rows, reach })
    }

    #[inline(always)]
    fn expand<T: Real>(&mut self, zero: T, rows: usize) {
        let (mut powers, centre) = ([1.0; TILE], self.centre.value());
        for (group, terms) in self.terms.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
            let (mut sums, parts) = ([zero; GROUP], &RECIPROCALS[GROUP * group..][..=GROUP]);
            for at in (0..rows).step_by(T::LANES) {
                let (fall, gap) = (-zero.load(&self.drifts[at..]), zero.load(&self.gaps[at..]));
                let (mut power, moved) = (zero.load(&powers[at..]), fall * centre);
                for k in 0..GROUP {
                    power = power * fall;
                    let term = power * gap.fma(zero.splat(parts[k]), moved * parts[k + 1]);
                    term.store(&mut terms[k][at..]);
                    sums[k] = sums[k] + term;
                }
                power.store(&mut powers[at..]);
            }
            for (k, sum) in sums.iter().enumerate() {
                self.totals.terms[GROUP * group + k] += sum.total();
            }
        }
    }

    #[inline(always)]
    fn sum_powers<T: Real>(&mut self, zero: T, rows: usize) {
        let mut powers = [1.0; TILE];
        for first in (0..terms_for(self.steepest)).step_by(GROUP) {
            let mut sums = [zero; GROUP];
            for at in (0..rows).step_by(T::LANES) {
                let (fall, mut power) = (-zero.load(&self.tilts[at..]), zero.load(&powers[at..]));
                for sum in &mut sums {
                    power = power * fall;
                    *sum = *sum + power;
                }
                power.store(&mut powers[at..]);
            }
            for (k, sum) in sums.iter().enumerate() {
                self.totals.powers[first + k] += sum.total() * RECIPROCALS[first + k];
            }
        }
    }
}

struct Advance<'a> {
    drift: &'a mut Drift,
    rows: &'a [f64],
    reach: f64,
}

impl Kernel for Advance<'_> {
    type Output = bool;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> bool {
        let (len, Self { drift, rows, reach }) = (self.rows.len(), self);
        let Mean { count, anchor, excess } = drift.centre;
        let (centre, offset) = (drift.centre.value(), excess / count);
        let (mut total, mut shared) = (zero.splat(drift.past.excess), zero);
        let mut at = 0;
        for cursor in cursors(zero, 0..len, len) {
            let own = cursor.live(cursor.load(rows) - anchor);
            let sums = own.running_sums(None);
            let share = (lane_numbers(zero) + (drift.past.count + at as f64)).inverse();
            let shift = (total + sums.after(zero)) * share - offset;
            cursor.live(shift * centre.recip()).store(&mut drift.drifts[at..]);
            (own - (offset - 1.0)).store(&mut drift.gaps[at..]);
            cursor.live(share * 0.5).store(&mut drift.halves[at..]);
            (total, at) = (total + sums.last(), at + T::LANES);
        }
        (drift.past.count, drift.past.excess) = (drift.past.count + len as f64, total.first());
        let (mut widest, mut steepest, mut largest, mut sway) = (zero, zero, zero, zero);
        for at in (0..len).step_by(T::LANES) {
            let (d, gap) = (zero.load(&drift.drifts[at..]), zero.load(&drift.gaps[at..]));
            let (half, kept) = (zero.load(&drift.halves[at..]), (d + 1.0).inverse());
            let square = (gap - 1.0 - d * centre).squared() * centre.recip();
            let (tilt, size) = ((square * half * kept - d) * kept, d.abs());
            tilt.store(&mut drift.tilts[at..]);
            let correction = size * (gap.abs() + size * centre);
            (widest, steepest) = (widest.at_least(size), steepest.at_least(tilt.abs()));
            (largest, sway) = (largest.at_least(correction), sway + (correction + tilt.abs()));
            shared = shared + ln_1p(half);
        }
        let widest = widest.greatest();
        (drift.largest, drift.steepest) = (largest.greatest(), steepest.greatest());
        drift.totals.shared += shared.total();
        drift.totals.sway += sway.total() / (1.0 - 2.0 * widest);
        if widest <= reach {
            drift.terms.resize(terms_for(widest), [0.0; TILE]);
            drift.expand(zero, len);
            if drift.steepest <= REACH {
                drift.sum_powers(zero, len);
            }
        }
        widest <= reach
    }
}

/// 1 − vᵏ⁺¹, from 1 − vᵏ and 1 − v.
#[inline(always)]
pub(super) fn next_factor<T: Real>(factor: T, first: T) -> T {
    factor.fma(-first + 1.0, first)
}
