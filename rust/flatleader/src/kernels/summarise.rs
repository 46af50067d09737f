//! Checks and summarises a block, a vector at a time.

use super::counts::Counts;
use super::filling::load;
use crate::family::Scratch;
use crate::family::univariate::contract::{statistic, supports};
use crate::family::univariate::likelihood::SMALLEST_SIZE;
use crate::family::univariate::moments::Moments;
use crate::family::univariate::{Likelihood, Point, Statistic, Support, Univariate};
use crate::math::lanes::{Kernel, Real, Sum, cursors, lane_numbers};
use crate::math::special::exp;

/// A missing value is noticed within this many rows.
const STRIDE: usize = 512;

/// Fills the scratch with the statistics of `rows` and returns their moments, unless a row is
/// missing or invalid.
pub(super) struct Summarise<'a, U> {
    pub family: &'a U,
    pub rows: &'a [f64],
    pub scratch: &'a mut Scratch,
    /// Otherwise the moments hold only what forecasts need.
    pub with_totals: bool,
}

impl<U: Univariate> Kernel for Summarise<'_, U> {
    type Output = Option<Moments>;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Option<Moments> {
        let Self { family, rows, scratch, with_totals } = self;
        let (len, likelihood) = (rows.len(), family.likelihood());
        let is_count = const { matches!(U::STATISTIC, Statistic::Count) };
        // Where any finite number is valid, the sum shows whether all were.
        let is_bounded = U::STATISTIC != Statistic::Itself || family.support() != Support::REAL;
        let is_stored = matches!(U::STATISTIC, Statistic::Logarithm | Statistic::Custom);
        let axes = if is_stored { U::Likelihood::MEANS } else { 0 };
        scratch.prepare(len, axes);
        let Scratch { statistics: [ys, seconds], carriers: kept, keeps_carriers, .. } = scratch;
        let (ys, seconds, kept, keeps) =
            (&mut ys[..], &mut seconds[..], &mut kept[..], *keeps_carriers);

        let (pivot, log_pivot) = match U::STATISTIC {
            Statistic::Logarithm => (rows[0], rows[0].ln()),
            _ => (0.0, 0.0),
        };
        // Sums are taken from the first outcome, so that ties give exactly that outcome.
        let origin = statistic(family, zero.splat(rows[0]), pivot);
        let (mut sums, mut carrier_sum) = ([zero; 2], Sum::new(zero));
        // The extremes and the sum of the fractions are quicker to keep than a mask.
        let (mut least, mut largest, mut fractions) =
            (zero.splat(rows[0]), zero.splat(rows[0]), zero);
        for first in (0..len).step_by(STRIDE) {
            for cursor in cursors(zero, first..first + STRIDE, len) {
                let x = cursor.load(rows);
                if is_bounded {
                    (least, largest) = (least.lesser(x), largest.greater(x));
                    fractions =
                        fractions + if is_count { (x - x.nearest()).abs() } else { x * 0.0 };
                }
                let y = statistic(family, x, pivot);
                sums[0] = sums[0] + cursor.live(y[0] - origin[0]);
                if U::Likelihood::MEANS > 1 {
                    sums[1] = sums[1] + cursor.live(y[1] - origin[1]);
                }
                if axes > 0 {
                    cursor.store(y[0], ys);
                }
                if axes > 1 {
                    cursor.store(y[1], seconds);
                }
                if is_count {
                    continue;
                }
                let mut own = family.carrier_of(x);
                if U::STATISTIC == Statistic::Logarithm {
                    own = own + (y[0] + log_pivot);
                }
                carrier_sum.add(cursor.live(own));
                if keeps {
                    cursor.store(own, kept);
                }
            }
            T::all(sums[0].fma(zero, fractions).equals(zero)).then_some(())?;
        }
        let [least, largest] = [-(-least).greatest(), largest.greatest()];
        (!is_bounded || supports(family, least) && supports(family, largest)).then_some(())?;

        let (anchor, excess) =
            ([origin[0].first(), origin[1].first()], [sums[0].total(), sums[1].total()]);
        let rough = Moments { weight: len as f64, anchor, excess, pivot, ..Moments::default() };
        let mut carriers = carrier_sum.total();
        if const { matches!(U::STATISTIC, Statistic::Count) } {
            let counts = Counts::new(family, rows, [least, largest]);
            let is_tabulated = !U::Likelihood::READS_SPREAD && counts.are_few();
            if keeps || !is_tabulated {
                carriers = counts.carriers(zero, keeps.then_some(kept));
            }
            if is_tabulated {
                return Some(counts.moments(
                    zero,
                    &rough,
                    with_totals.then_some(&mut scratch.table),
                ));
            }
        }
        let (statistics, anchor) = (scratch.statistics(rows), rough.recentred().anchor);
        let weights = (Weights(None), len as f64);
        let moments = centred(zero, &likelihood, statistics, anchor, weights, with_totals);
        Some(Moments { carrier: carriers / len as f64, pivot, ..moments })
    }
}

/// Weights that grow by 1/decay from row to row and end at 1, or all ones.
#[derive(Clone, Copy)]
struct Weights<T>(Option<(T, f64)>);

impl<T: Real> Weights<T> {
    #[inline(always)]
    fn ending_at_one(zero: T, len: usize, decay: f64) -> Self {
        let first = exp((-lane_numbers(zero) + (len - 1) as f64) * decay.ln());
        Self(Some((first, decay.powi(-(T::LANES as i32)))))
    }

    #[inline(always)]
    fn weigh(self, term: T) -> T {
        match self.0 {
            Some((weights, _)) => term * weights,
            None => term,
        }
    }

    #[inline(always)]
    fn advance(&mut self) {
        if let Some((weights, growth)) = &mut self.0 {
            *weights = *weights * *growth;
        }
    }
}

/// The moments of `statistics` about an anchor that is their mean to within rounding.
#[inline(always)]
fn centred<L: Likelihood, T: Real>(
    zero: T,
    likelihood: &L,
    statistics: [&[f64]; 2],
    anchor: [f64; 2],
    (mut weights, weight): (Weights<T>, f64),
    with_totals: bool,
) -> Moments {
    let len = statistics[0].len();
    // One parameter needs no spread for its forecasts.
    let spreads = if with_totals || L::READS_SPREAD { L::SPREADS } else { 0 };
    let centre = Point::at([zero.splat(anchor[0]), zero.splat(anchor[1])]);
    let (mut excess, mut spread) = ([zero; 2], [Sum::new(zero); 2]);
    for cursor in cursors(zero, 0..len, len) {
        let gap = load::<L, T>(cursor, statistics).from(centre);
        excess[0] = excess[0] + cursor.live(weights.weigh(gap.delta[0]));
        if L::MEANS > 1 {
            excess[1] = excess[1] + cursor.live(weights.weigh(gap.delta[1]));
        }
        if spreads > 0 {
            spread[0].add(cursor.live(weights.weigh(likelihood.deviance(gap))));
        }
        if spreads > 1 {
            spread[1].add(cursor.live(weights.weigh(likelihood.second_deviance(gap))));
        }
        weights.advance();
    }
    let (excess, spread) =
        ([excess[0].total(), excess[1].total()], [spread[0].total(), spread[1].total()]);
    let mut moments = Moments { weight, anchor, excess, spread, ..Moments::default() };
    if spreads > 0 {
        settle(likelihood, &mut moments, statistics[0]);
    }
    moments
}

/// Turns spreads about the anchor into spreads about the mean.
#[inline(never)]
fn settle<L: Likelihood>(likelihood: &L, moments: &mut Moments, statistics: &[f64]) {
    let off = crate::family::univariate::Gap {
        is_step: true,
        ..moments.mean().from(Point::at(moments.anchor))
    };
    let overshoot = [likelihood.deviance(off), likelihood.second_deviance(off)];
    for (spread, overshoot) in moments.spread.iter_mut().zip(overshoot) {
        *spread = (*spread - moments.weight * overshoot).at_least(0.0);
    }
    // A spread that underflows must not pass for a tie.
    if moments.spread[0] < SMALLEST_SIZE && statistics.iter().any(|&y| y != statistics[0]) {
        moments.spread[0] = moments.spread[0].max(f64::MIN_POSITIVE);
    }
}

/// The moments of statistics that are each discounted by `decay` for every later one.
pub(super) struct Discounted<'a, L> {
    pub likelihood: L,
    pub statistics: [&'a [f64]; 2],
    pub decay: f64,
}

impl<L: Likelihood> Kernel for Discounted<'_, L> {
    type Output = Moments;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Moments {
        let Self { likelihood, statistics: [ys, seconds], decay } = self;
        // Earlier weights would underflow.
        let len = ys.len().min((-900.0 / decay.log2()).abs() as usize);
        let statistics = [&ys[ys.len() - len..], &seconds[ys.len() - len..]];
        let origin =
            [statistics[0][len - 1], if L::MEANS > 1 { statistics[1][len - 1] } else { 0.0 }];

        let first_weights = Weights::ending_at_one(zero, len, decay);
        let (mut weights, mut weight, mut sums) = (first_weights, zero, [zero; 2]);
        for cursor in cursors(zero, 0..len, len) {
            weight = weight + cursor.live(weights.weigh(zero.splat(1.0)));
            for axis in 0..L::MEANS {
                sums[axis] = sums[axis]
                    + cursor.live(weights.weigh(cursor.load(statistics[axis]) - origin[axis]));
            }
            weights.advance();
        }
        let (weight, excess) = (weight.total(), [sums[0].total(), sums[1].total()]);
        let rough = Moments { weight, anchor: origin, excess, ..Moments::default() };
        let anchor = rough.recentred().anchor;
        centred(zero, &likelihood, statistics, anchor, (first_weights, weight), false)
    }
}
