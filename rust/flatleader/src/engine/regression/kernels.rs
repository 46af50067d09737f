//! The vector passes over a block of counts and their sizes. One source serves the three families.

use super::calibrated;
use super::counts::{Counts, Split};
use super::rate::{Rate, Totals};
use super::reader::LARGEST_COUNT;
use crate::family::univariate::contract::{carriers, needed};
use crate::family::{Failures, Poisson};
use crate::math::lanes::{Cursor, Kernel, Real, Running, Sum, cursors};
use crate::math::special::log_factorial_rest;
use crate::math::tails::Tails;
use crate::method::strategy::flattening;

/// Scoring takes three short loops over this many rows, which overlap better than one long loop.
const TILE: usize = 256;

/// `$work` with the family as a constant, so that each family's loops hold no test of it.
macro_rules! for_each_family {
    ($block:expr, |$family:ident| $work:expr) => {
        match $block.family {
            Counts::Poisson => {
                let $family = Counts::Poisson;
                $work
            }
            Counts::Binomial => {
                let $family = Counts::Binomial;
                $work
            }
            Counts::NegativeBinomial(r) => {
                let $family = Counts::NegativeBinomial(r);
                $work
            }
        }
    };
}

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
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Self::Output {
        for_each_family!(self.block, |family| self.summarise(zero, family))
    }
}

impl Summarise<'_> {
    #[inline(always)]
    fn summarise<T: Real>(self, zero: T, family: Counts) -> Option<(Totals, f64)> {
        let Self { block: Block { counts, sizes, .. }, table, carriers: own, skips_hindsight } =
            self;
        let (all, mut largest) = (|| cursors(zero, 0..counts.len(), counts.len()), zero);
        let [mut hits, mut total, mut squares, mut least] = [Sum::new(zero); 4];
        for cursor in all() {
            let (count, size) = (cursor.load(counts), cursor.load(sizes));
            let is_valid = is_count(count, 0.0)
                & match family {
                    Counts::Binomial => is_count(size, 1.0) & count.up_to(size),
                    _ => size.within(f64::MIN_POSITIVE, f64::MAX),
                };
            T::all(is_valid).then_some(())?;
            largest = largest.greater(if family == Counts::Binomial { size } else { count });
            hits.add(cursor.live(count));
            total.add(cursor.live(size));
            squares.add(cursor.live(Rate(family).square(size)));
        }
        let totals = Totals { hits: hits.total(), size: total.total(), squares: squares.total() };

        let table = if table.is_empty() { carriers(&Poisson).unwrap_or_default() } else { table };
        let table = needed(table, largest.greatest());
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
        Counts::NegativeBinomial(r) => Failures { r }.carrier(x),
        _ => log_factorial_rest(x),
    }
}

/// The totals before each row of a block.
struct Before<T>(Totals<Running<T>>);

impl<T: Real> Before<T> {
    #[inline(always)]
    fn new(zero: T, Totals { hits, size, squares }: Totals, decay: Option<f64>) -> Self {
        let one = Running::new(zero, decay);
        Self(Totals { hits: one.times(hits), size: one.times(size), squares: one.times(squares) })
    }

    /// The outcomes and sizes under `cursor`, and the totals before each.
    #[inline(always)]
    fn next(&mut self, cursor: Cursor<T>, block: &Block<'_>) -> (Split<T>, T, Totals<T>) {
        let (count, size) = (cursor.load(block.counts), cursor.load(block.sizes));
        let squares = match block.family {
            Counts::NegativeBinomial(_) => self.0.squares.add_after(size.squared()),
            _ => size.splat(0.0),
        };
        let before = Totals {
            hits: self.0.hits.add_after(count),
            size: self.0.size.add_after(size),
            squares,
        };
        (Split::of(count, size), size, before)
    }
}

/// Writes the flattened or plug-in losses of a block that follows `start`, and returns their sum.
pub(super) struct Score<'a> {
    pub block: Block<'a>,
    pub start: Totals,
    pub decay: Option<f64>,
    pub is_flattened: bool,
    pub carriers: &'a [f64],
    pub losses: Option<&'a mut [f64]>,
    /// The probable addresses of the counts and the sizes of this thread's next block, and the
    /// rows to it. Fetching them meanwhile hides the wait for memory.
    pub next_block: [usize; 2],
    pub stride: usize,
}

impl Kernel for Score<'_> {
    type Output = f64;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        for_each_family!(self.block, |family| self.score(zero, family))
    }
}

impl Score<'_> {
    #[inline(always)]
    fn score<T: Real>(self, zero: T, family: Counts) -> f64 {
        let Self { block, start, decay, is_flattened, carriers, mut losses, next_block, stride } =
            self;
        let len = block.counts.len();
        let (mut running, mut total) = (Before::new(zero, start, decay), Sum::new(zero));
        let [mut hits, mut misses, mut weights, mut plugin] = [[0.0; TILE]; 4];
        for first in (0..len).step_by(TILE) {
            let rows = TILE.min(len - first);
            let (counts, sizes) = (&block.counts[first..], &block.sizes[first..]);
            let tile = || cursors(zero, 0..rows, rows);
            for cursor in tile() {
                let (_, size, before) = running.next(cursor, &Block { family, counts, sizes });
                let (mean, weight) = before.forecast(family, size);
                cursor.store(mean.hits, &mut hits);
                if family == Counts::Binomial {
                    cursor.store(mean.misses, &mut misses);
                }
                cursor.store(weight, &mut weights);
            }
            for cursor in tile() {
                let outcome = Split::of(cursor.load(counts), cursor.load(sizes));
                let mean = Split { hits: cursor.load(&hits), misses: cursor.load(&misses) };
                cursor.prefetch(
                    std::ptr::without_provenance::<f64>(next_block[0]).wrapping_add(first),
                );
                cursor.prefetch(
                    std::ptr::without_provenance::<f64>(next_block[1]).wrapping_add(first),
                );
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
                    cursor.prefetch(losses.as_ptr().wrapping_add(first + stride));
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
            (Before::new(zero, start, decay), zero, block.counts.len());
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
