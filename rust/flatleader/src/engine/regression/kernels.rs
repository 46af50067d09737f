//! The vector passes over a block of counts and their sizes. One source serves the three families.

use super::calibrated;
use super::counts::{Counts, Split};
use super::rate::{Rate, Totals};
use super::reader::LARGEST_COUNT;
use crate::family::Poisson;
use crate::family::univariate::contract::carriers;
use crate::math::lanes::{Cursor, Kernel, Real, Sum, cursors, lane_numbers};
use crate::math::special::{Stirling, log_factorial_rest};
use crate::math::tails::Tails;
use crate::method::strategy::flattening;

/// Scoring takes three short loops over this many rows, which overlap better than one long loop.
const TILE: usize = 256;

/// Rows of which none is missing.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub family: Counts,
    pub counts: &'a [f64],
    pub sizes: &'a [f64],
}

/// Finds a block's totals and least loss, and writes each row's carrier. `None` if any row is not
/// valid. `table` holds the negative binomial's carriers of small counts.
pub(super) struct Summarise<'a> {
    pub block: Block<'a>,
    pub table: &'a [f64],
    pub carriers: &'a mut [f64],
    pub skips_hindsight: bool,
}

#[inline(always)]
fn is_count<T: Real>(x: T, least: f64) -> T::Mask {
    x.within(least, LARGEST_COUNT) & x.nearest().equals(x)
}

impl Kernel for Summarise<'_> {
    type Output = Option<(Totals, f64)>;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Self::Output {
        let Self { block: Block { family, counts, sizes }, table, carriers: own, skips_hindsight } =
            self;
        let (all, mut is_valid) =
            (|| cursors(zero, 0..counts.len(), counts.len()), zero.equals(zero));
        let [mut hits, mut total, mut squares, mut least] = [Sum::new(zero); 4];
        for cursor in all() {
            let (count, size) = (cursor.load(counts), cursor.load(sizes));
            is_valid = is_valid
                & is_count(count, 0.0)
                & match family {
                    Counts::Binomial => is_count(size, 1.0) & count.up_to(size),
                    _ => size.within(f64::MIN_POSITIVE, f64::MAX),
                };
            hits.add(cursor.live(count));
            total.add(cursor.live(size));
            squares.add(cursor.live(Rate(family).square(size)));
        }
        T::all(is_valid).then_some(())?;
        let totals = Totals { hits: hits.total(), size: total.total(), squares: squares.total() };

        let table = if table.is_empty() { carriers(&Poisson).unwrap_or_default() } else { table };
        for cursor in all() {
            cursor.store(carriers_of(family, cursor.load(counts), table), own);
        }
        if family == Counts::Binomial {
            for cursor in all() {
                let (count, size) = (cursor.load(counts), cursor.load(sizes));
                let rest =
                    carriers_of(family, size - count, table) - carriers_of(family, size, table);
                cursor.store(cursor.load(own) + rest, own);
            }
        }
        if skips_hindsight {
            return Some((totals, 0.0));
        }

        let rate = Split::of(totals.hits, totals.size).scaled(totals.size.recip());
        let rate = Split { hits: zero.splat(rate.hits), misses: zero.splat(rate.misses) };
        for cursor in all() {
            let size = cursor.load(sizes);
            let (outcome, mean) = (Split::of(cursor.load(counts), size), rate.scaled(size));
            let deviance = family.deviance(outcome, mean, family.excess(outcome, mean), false);
            least.add(cursor.live(deviance + cursor.load(own)));
        }
        Some((totals, least.total())).filter(|(_, least)| least.is_finite())
    }
}

/// The carriers of counts, from `table` where that has them. For trials they are the Poisson's.
#[inline(always)]
pub(super) fn carriers_of<T: Real>(family: Counts, x: T, table: &[f64]) -> T {
    if T::all(x.below(x.splat(table.len() as f64))) {
        return x.look_up(table);
    }
    match family {
        Counts::NegativeBinomial(r) => {
            log_factorial_rest(x) + Stirling::at(r).value - Stirling::at(x + r).value
        }
        _ => log_factorial_rest(x),
    }
}

/// The totals before each row of a block.
pub(super) struct Running<T> {
    totals: Totals<T>,
    /// The factor, and its power for each lane.
    decay: Option<(f64, T)>,
}

impl<T: Real> Running<T> {
    #[inline(always)]
    pub fn new(zero: T, start: Totals, decay: Option<f64>) -> Self {
        let first = T::select(lane_numbers(zero).equals(zero), zero.splat(1.0), zero);
        let Totals { hits, size, squares } = start;
        let totals =
            Totals { hits: zero.splat(hits), size: zero.splat(size), squares: zero.splat(squares) };
        let mut running = Self { totals, decay: None };
        if let Some(factor) = decay {
            running.decay = Some((factor, first.running_sums(Some(factor)) * factor));
        }
        running
    }

    /// The outcomes and sizes under `cursor`, and the totals before each.
    #[inline(always)]
    pub fn next(&mut self, cursor: Cursor<T>, block: &Block<'_>) -> (Split<T>, T, Totals<T>) {
        let (count, size, mut before) =
            (cursor.load(block.counts), cursor.load(block.sizes), self.totals);
        before.hits = advance(&mut self.totals.hits, count, self.decay);
        before.size = advance(&mut self.totals.size, size, self.decay);
        if let Counts::NegativeBinomial(_) = block.family {
            before.squares = advance(&mut self.totals.squares, size.squared(), self.decay);
        }
        (Split::of(count, size), size, before)
    }
}

#[inline(always)]
fn advance<T: Real>(sums: &mut T, terms: T, decay: Option<(f64, T)>) -> T {
    let earlier = *sums;
    *sums = match decay {
        Some((factor, powers)) => earlier.last().fma(powers, terms.running_sums(Some(factor))),
        None => earlier.last() + terms.running_sums(None),
    };
    sums.after(earlier)
}

/// Writes the flattened or plug-in losses of a block that follows `start`, and returns their sum.
pub(super) struct Score<'a> {
    pub block: Block<'a>,
    pub start: Totals,
    pub decay: Option<f64>,
    pub is_flattened: bool,
    pub carriers: &'a [f64],
    pub losses: Option<&'a mut [f64]>,
}

impl Kernel for Score<'_> {
    type Output = f64;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let Self { block, start, decay, is_flattened, carriers, mut losses } = self;
        let (family, len) = (block.family, block.counts.len());
        let (mut running, mut total) = (Running::new(zero, start, decay), Sum::new(zero));
        let [mut hits, mut misses, mut weights, mut plugin] = [[0.0; TILE]; 4];
        for first in (0..len).step_by(TILE) {
            let rows = TILE.min(len - first);
            let (counts, sizes) = (&block.counts[first..], &block.sizes[first..]);
            let tile = || cursors(zero, 0..rows, rows);
            for cursor in tile() {
                let (_, size, before) = running.next(cursor, &Block { family, counts, sizes });
                let (mean, weight) = before.forecast(family, size);
                cursor.store(mean.hits, &mut hits);
                cursor.store(mean.misses, &mut misses);
                cursor.store(weight, &mut weights);
            }
            for cursor in tile() {
                let outcome = Split::of(cursor.load(counts), cursor.load(sizes));
                let mean = Split { hits: cursor.load(&hits), misses: cursor.load(&misses) };
                let deviance = family.deviance(outcome, mean, family.excess(outcome, mean), false);
                cursor.store(deviance + cursor.load(&carriers[first..]), &mut plugin);
            }
            for cursor in tile() {
                let mut loss = cursor.load(&plugin);
                if is_flattened {
                    let outcome = Split::of(cursor.load(counts), cursor.load(sizes));
                    let mean = Split { hits: cursor.load(&hits), misses: cursor.load(&misses) };
                    let excess = family.excess(outcome, mean);
                    let square = excess * family.precision(mean) * excess;
                    loss = loss - flattening(square, cursor.load(&weights), 1.0);
                }
                total.add(cursor.live(loss));
                if let Some(losses) = &mut losses {
                    cursor.store(loss, &mut losses[first..]);
                }
            }
        }
        total.total()
    }
}

/// Writes the calibrated tails of a block that follows `start`. Returns whether they are numbers.
pub(super) struct Judge<'a> {
    pub block: Block<'a>,
    pub start: Totals,
    pub decay: Option<f64>,
    pub tails: [Option<&'a mut [f64]>; 2],
}

impl Kernel for Judge<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> bool {
        let Self { block, start, decay, mut tails } = self;
        let (mut running, mut total, len) =
            (Running::new(zero, start, decay), zero, block.counts.len());
        for cursor in cursors(zero, 0..len, len) {
            let (outcome, size, before) = running.next(cursor, &block);
            let (mean, weight) = before.forecast(block.family, size);
            let Tails { lower, upper } = calibrated::counts(block.family, outcome, mean, weight);
            total = total + cursor.live(lower + upper);
            for (column, tail) in tails.iter_mut().zip([lower, upper]) {
                if let Some(column) = column {
                    cursor.store(tail, column);
                }
            }
        }
        !total.total().is_nan()
    }
}
