//! The prefix scan within a block: the estimate before and after each outcome, a vector at a time.

use crate::family::univariate::estimate::scaled;
use crate::family::univariate::moments::Moments;
use crate::family::univariate::step::spread_growth;
use crate::family::univariate::{Estimate, Gap, Likelihood, Point, Step};
use crate::math::lanes::{Cursor, MAX_LANES, Real, cursors, lane_numbers};

/// The rows between moves of the anchor. In that time a mean falls by at most this factor, and so
/// loses at most three digits to cancellation.
const TILE: usize = 1024;

/// The statistics under a cursor.
#[inline(always)]
pub(super) fn load<L: Likelihood, T: Real>(cursor: Cursor<T>, statistics: [&[f64]; 2]) -> Point<T> {
    let y = cursor.load(statistics[0]);
    Point::at([y, if L::MEANS > 1 { cursor.load(statistics[1]) } else { y.splat(0.0) }])
}

/// Forgetting: each outcome discounts the earlier ones, but not the fake outcome.
#[derive(Clone, Copy)]
pub(super) struct Forgetting {
    /// With a half-life of 4 or more.
    pub decay: f64,
    /// The part of the fake outcome that each step must put back. It has no spread.
    pub top_up: Moments,
}

/// A run of outcomes, and the moments that they join.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a, L> {
    pub likelihood: L,
    pub statistics: [&'a [f64]; 2],
    pub moments: Moments,
    /// The outcomes, and how far past them this thread's next block probably lies. Fetching that
    /// while this one is scored hides the wait for memory.
    pub next_block: (&'a [f64], usize),
}

/// Continues running sums from the last lane of `earlier`.
#[inline(always)]
fn accumulate<T: Real>(terms: T, earlier: T, decay: Option<(f64, T)>) -> T {
    match decay {
        Some((decay, powers)) => earlier.last().fma(powers, terms.running_sums(Some(decay))),
        None => earlier.last() + terms.running_sums(None),
    }
}

impl<L: Likelihood> Stretch<'_, L> {
    /// Calls `visit` with each vector of steps. Spreads are followed only if `with_spreads`.
    #[inline(always)]
    pub fn scan<T: Real>(
        &self,
        zero: T,
        forgetting: Option<Forgetting>,
        with_spreads: bool,
        mut visit: impl FnMut(Cursor<T>, &Step<T>),
    ) {
        let Self { likelihood, statistics, mut moments, next_block } = *self;
        let (len, one) = (statistics[0].len(), zero.splat(1.0));
        let (mut decay, mut tile, mut inflow) = (None, TILE, zero);
        if let Some(Forgetting { decay: factor, top_up }) = forgetting {
            let first_lane = T::select(lane_numbers(zero).equals(zero), one, zero);
            decay = Some((factor, first_lane.running_sums(Some(factor)) * factor));
            inflow = (one + top_up.weight).running_sums(Some(factor));
            // A mean can now halve in each half-life.
            tile = tile
                .min((-1.0 / factor.log2()).abs().min(TILE as f64) as usize / 4 * MAX_LANES)
                .max(MAX_LANES);
        }

        for first in (0..len).step_by(tile) {
            moments = moments.recentred();
            let anchor = [zero.splat(moments.anchor[0]), zero.splat(moments.anchor[1])];
            let top_up =
                forgetting.map(|forgetting| forgetting.top_up.excess_about(moments.anchor)[0]);
            let mut excess = [zero.splat(moments.excess[0]), zero.splat(moments.excess[1])];
            let mut totals = [zero.splat(moments.spread[0]), zero.splat(moments.spread[1])];
            let (mut weight, share) =
                (zero.splat(moments.weight), zero.splat(moments.weight.inverse()));
            let (mut offset, mut spread) = (scaled(excess, share), scaled(totals, share));
            let mut next_weight = weight + lane_numbers(zero);

            for cursor in cursors(zero, first..first + tile, len) {
                cursor.prefetch(next_block.0, next_block.1);
                let mut before = Estimate { weight, mean: Point { anchor, offset }, spread };
                let kept;
                if let Some((factor, powers)) = decay {
                    weight = weight.last().fma(powers, inflow);
                    before.weight = weight.after(before.weight);
                    kept = before.weight * factor;
                } else {
                    before.weight = next_weight;
                    (weight, kept) = (before.weight + 1.0, before.weight);
                    next_weight = next_weight + T::LANES as f64;
                }
                let share = weight.inverse();

                let (point, mut delta) = (load::<L, T>(cursor, statistics), [zero; 2]);
                for axis in 0..L::MEANS {
                    let from_anchor = point.anchor[axis] - anchor[axis];
                    let term = match top_up {
                        Some(top_up) if L::PARAMETERS == 1 => from_anchor + top_up,
                        _ => from_anchor,
                    };
                    excess[axis] = accumulate(term, excess[axis], decay);
                    offset[axis] = excess[axis] * share;
                    before.mean.offset[axis] = offset[axis].after(before.mean.offset[axis]);
                    delta[axis] = from_anchor - before.mean.offset[axis];
                }
                let outcome = Gap { point, centre: before.mean, delta, is_step: false };
                let mean = Point { anchor, offset };

                let mut growth = [zero; 2];
                if with_spreads {
                    growth = spread_growth(&likelihood, outcome, mean, kept, share);
                    for axis in 0..L::SPREADS {
                        totals[axis] = accumulate(growth[axis], totals[axis], decay);
                        spread[axis] = totals[axis] * share;
                        before.spread[axis] = spread[axis].after(before.spread[axis]);
                    }
                }
                let after = Estimate { weight, mean, spread };
                visit(cursor, &Step { before, after, outcome, growth: growth[0] });
            }

            moments.weight = weight.last().first();
            moments.excess = [excess[0].last().first(), excess[1].last().first()];
            moments.spread = [totals[0].last().first(), totals[1].last().first()];
        }
    }
}
