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
/// A series in a number up to each of these has as many terms. What it leaves out is under 10⁻¹³
/// of its first term, itself small.
pub(super) const NEAR: f64 = 1.0 / 2048.0;
pub(super) const MIDDLING: f64 = 1.0 / 32.0;
pub(super) const REACH: f64 = 1.0 / 4.0;
pub(super) const SHORT: usize = 4;
pub(super) const MEDIUM: usize = 9;
pub(super) const LONG: usize = 22;

/// 1, 1/2, 1/3, …
pub(super) const RECIPROCALS: [f64; LONG + 1] = {
    let (mut all, mut index) = ([0.0; LONG + 1], 0);
    while index <= LONG {
        all[index] = 1.0 / (index + 1) as f64;
        index += 1;
    }
    all
};

pub(super) type Column = [f64; TILE];

/// The latest tile of rows.
pub(super) struct Drift {
    centre: Mean,
    /// The smoothed mean before the next tile.
    past: Mean,
    drifts: Column,
    gaps: Column,
    /// Each cₖ, as far as the series goes.
    pub terms: [Column; LONG],
    /// η.
    pub tilts: Column,
    /// 1/(2N).
    pub halves: Column,
    pub totals: Totals,
}

/// What a tile's rows add up to.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    /// The greatest |d|, |η| and |Σ k·cₖ|; the last is close only where d is small.
    pub widest: f64,
    pub steepest: f64,
    pub largest: f64,
    /// Times the difference of two members' v, this bounds what either gains on the other.
    pub sway: f64,
    /// The sums of cₖ, and of (−η)ᵏ unless η is past [`MIDDLING`].
    pub terms: [f64; LONG],
    pub powers: [f64; MEDIUM],
    /// Σ log((N + ½)/N).
    pub shared: f64,
}

impl Drift {
    pub fn new(past: Mean, centre: Mean) -> Box<Self> {
        let (past, column) = (past.about(centre.anchor).smoothed(), [0.0; TILE]);
        Box::new(Self {
            centre,
            past,
            drifts: column,
            gaps: column,
            terms: [column; LONG],
            tilts: column,
            halves: column,
            totals: Totals::default(),
        })
    }

    /// Moves on to the next rows, at most a tile. False if the estimate is out of reach.
    pub fn advance(&mut self, rows: &[f64], on: Instructions) -> bool {
        on.run(Advance { drift: self, rows })
    }

    #[inline(always)]
    fn expand<T: Real, const TERMS: usize>(&mut self, zero: T, rows: usize) {
        let (mut sums, centre) = ([zero; TERMS], self.centre.value());
        for at in (0..rows).step_by(T::LANES) {
            let (fall, gap) = (-zero.load(&self.drifts[at..]), zero.load(&self.gaps[at..]));
            let (mut power, moved) = (fall, fall * centre);
            for k in 0..TERMS {
                let term = power * gap.fma(zero.splat(RECIPROCALS[k]), moved * RECIPROCALS[k + 1]);
                term.store(&mut self.terms[k][at..]);
                (sums[k], power) = (sums[k] + term, power * fall);
            }
        }
        for (total, sum) in self.totals.terms.iter_mut().zip(sums) {
            *total = sum.total();
        }
    }

    #[inline(always)]
    fn sum_powers<T: Real, const TERMS: usize>(&mut self, zero: T, rows: usize) {
        let mut sums = [zero; TERMS];
        for at in (0..rows).step_by(T::LANES) {
            let fall = -zero.load(&self.tilts[at..]);
            let mut power = fall;
            for sum in &mut sums {
                (*sum, power) = (*sum + power, power * fall);
            }
        }
        for (total, sum) in self.totals.powers.iter_mut().zip(sums) {
            *total = sum.total();
        }
    }
}

struct Advance<'a> {
    drift: &'a mut Drift,
    rows: &'a [f64],
}

impl Kernel for Advance<'_> {
    type Output = bool;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> bool {
        let (len, Self { drift, rows }) = (self.rows.len(), self);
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
        let (widest, steepest) = (widest.greatest(), steepest.greatest());
        let (largest, sway, shared) =
            (largest.greatest(), sway.total() / (1.0 - 2.0 * widest), shared.total());
        drift.totals = Totals { widest, steepest, largest, sway, shared, ..Totals::default() };
        match widest {
            ..=NEAR => drift.expand::<T, SHORT>(zero, len),
            ..=MIDDLING => drift.expand::<T, MEDIUM>(zero, len),
            ..=REACH => drift.expand::<T, LONG>(zero, len),
            _ => return false,
        }
        match steepest {
            ..=NEAR => drift.sum_powers::<T, SHORT>(zero, len),
            ..=MIDDLING => drift.sum_powers::<T, MEDIUM>(zero, len),
            _ => {}
        }
        true
    }
}

/// 1 − vᵏ for k from 1 on, given 1 − v.
#[inline(always)]
pub(super) fn factors<T: Real, const TERMS: usize>(first: T) -> [T; TERMS] {
    let mut factors = [first; TERMS];
    for k in 1..TERMS {
        factors[k] = factors[k - 1].fma(-first + 1.0, first);
    }
    factors
}
