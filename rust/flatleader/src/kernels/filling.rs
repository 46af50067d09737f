//! Writes the running means and spreads to a tile, and reads steps back from it.

use super::tile::{Forgetting, TILE, Tile};
use crate::family::univariate::moments::Moments;
use crate::family::univariate::step::spread_growth;
use crate::family::univariate::{Estimate, Gap, Likelihood, Point, Step};
use crate::math::lanes::{Cursor, Instructions, Kernel, Real, Running, cursors, lane_numbers};

/// The statistics under a cursor.
#[inline(always)]
pub(super) fn load<L: Likelihood, T: Real>(cursor: Cursor<T>, statistics: [&[f64]; 2]) -> Point<T> {
    let y = cursor.load(statistics[0]);
    Point::at([y, if L::MEANS > 1 { cursor.load(statistics[1]) } else { y.splat(0.0) }])
}

/// The steps from `row` of a tile on, which have these outcomes. Other spreads are left at zero.
#[inline(always)]
pub(super) fn step<L: Likelihood, T: Real>(
    tile: &Tile,
    row: usize,
    anchor: [f64; 2],
    point: Point<T>,
    spreads: usize,
) -> Step<T> {
    let zero = point.anchor[0].splat(0.0);
    let (anchor, none) = ([zero.splat(anchor[0]), zero.splat(anchor[1])], [zero, zero]);
    let mean = Point { anchor, offset: none };
    let mut before = Estimate { weight: tile.weights.before(zero, row), mean, spread: none };
    let mut after = Estimate { weight: tile.weights.at(zero, row), ..before };
    let (mut delta, mut growth) = (none, zero);
    for axis in 0..L::MEANS {
        before.mean.offset[axis] = tile.offsets[axis].before(zero, row);
        after.mean.offset[axis] = tile.offsets[axis].at(zero, row);
        delta[axis] = (point.anchor[axis] - anchor[axis]) - before.mean.offset[axis];
    }
    for axis in 0..spreads {
        before.spread[axis] = tile.spreads[axis].before(zero, row);
        after.spread[axis] = tile.spreads[axis].at(zero, row);
        growth = tile.growths.at(zero, row);
    }
    let outcome = Gap { point, centre: before.mean, delta, is_step: false };
    Step { before, after, outcome, share: tile.shares.at(zero, row), growth }
}

/// The rows of one tile, and the moments that they join.
pub(super) struct Filling<'a, L> {
    pub likelihood: L,
    pub statistics: [&'a [f64]; 2],
    pub moments: Moments,
    pub forgetting: Option<Forgetting>,
}

impl<L: Likelihood> Filling<'_, L> {
    /// Writes the estimate after each row, and returns the moments after a whole tile.
    #[inline(never)]
    pub fn fill(&self, tile: &mut Tile, with_spreads: bool, instructions: Instructions) -> Moments {
        let (weight, excess) = instructions.run(Means(self, tile));
        let spread =
            if with_spreads { instructions.run(Spreads(self, tile)) } else { self.moments.spread };
        Moments { weight, excess, spread, ..self.moments }
    }

    /// Each vector of rows, and its place in the tile.
    #[inline(always)]
    fn vectors<T: Real>(&self, zero: T) -> impl Iterator<Item = (Cursor<T>, usize)> {
        let len = self.statistics[0].len();
        cursors(zero, 0..len.min(TILE), len).map(|cursor| (cursor, cursor.row()))
    }
}

/// Writes the weights and the means. Returns the weight and the excess after a whole tile.
struct Means<'a, L>(&'a Filling<'a, L>, &'a mut Tile);

impl<L: Likelihood> Kernel for Means<'_, L> {
    type Output = (f64, [f64; 2]);
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Self::Output {
        // Each branch compiles to a loop of its own, with no test in it.
        match self.0.forgetting {
            None => self.write(zero, None),
            forgetting => self.write(zero, forgetting),
        }
    }
}

impl<L: Likelihood> Means<'_, L> {
    #[inline(always)]
    fn write<T: Real>(self, zero: T, forgetting: Option<Forgetting>) -> (f64, [f64; 2]) {
        let Self(filling @ &Filling { statistics, moments, .. }, tile) = self;
        let running = Running::new(zero, forgetting.map(|own| own.decay));
        let mut excess = [running.times(moments.excess[0]), running.times(moments.excess[1])];
        let (mut discounted, mut weight) = (running.times(moments.weight), zero);
        let top_up =
            forgetting.map(|own| (own.top_up.weight, own.top_up.excess_about(moments.anchor)[0]));
        tile.weights.start(moments.weight);
        (0..L::MEANS).for_each(|axis| tile.offsets[axis].start(moments.mean().offset[axis]));

        for (cursor, row) in filling.vectors(zero) {
            weight = match top_up {
                Some((weight, _)) => discounted.add(zero.splat(1.0 + weight)),
                None => lane_numbers(zero) + (moments.weight + (row + 1) as f64),
            };
            let share = weight.inverse();
            tile.weights.set(row, weight);
            tile.shares.set(row, share);
            for axis in 0..L::MEANS {
                let mut term = cursor.load(statistics[axis]) - moments.anchor[axis];
                if let Some((_, inflow)) = top_up.filter(|_| L::PARAMETERS == 1) {
                    term = term + inflow;
                }
                tile.offsets[axis].set(row, excess[axis].add(term) * share);
            }
        }
        (weight.last().first(), [excess[0].total(), excess[1].total()])
    }
}

/// Writes the spreads, once the tile has the means. Returns their totals after a whole tile.
struct Spreads<'a, L>(&'a Filling<'a, L>, &'a mut Tile);

impl<L: Likelihood> Kernel for Spreads<'_, L> {
    type Output = [f64; 2];
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> [f64; 2] {
        let Self(filling @ &Filling { likelihood, statistics, moments, forgetting }, tile) = self;
        let decay = forgetting.map(|own| own.decay);
        let running = Running::new(zero, decay);
        let mut totals = [running.times(moments.spread[0]), running.times(moments.spread[1])];
        (0..L::SPREADS).for_each(|axis| tile.spreads[axis].start(moments.estimate().spread[axis]));

        for (cursor, row) in filling.vectors(zero) {
            let Step { before, after, outcome, share, .. } =
                step::<L, T>(tile, row, moments.anchor, load::<L, T>(cursor, statistics), 0);
            let kept = before.weight * decay.unwrap_or(1.0);
            let growth = spread_growth(&likelihood, outcome, after.mean, kept, share);
            tile.growths.set(row, growth[0]);
            for axis in 0..L::SPREADS {
                tile.spreads[axis].set(row, totals[axis].add(growth[axis]) * share);
            }
        }
        [totals[0].total(), totals[1].total()]
    }
}
