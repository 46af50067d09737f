//! The prefix scan within a block: the estimate before and after each outcome, a vector at a time.
//!
//! The running means of a [`Tile`] are found first, each in a short loop of its own. In one long
//! loop with the losses, the processor would wait for every sum and overlap nothing.

use super::filling::{Filling, load, step};
use super::tile::{Forgetting, TILE, Tile};
use crate::family::univariate::moments::Moments;
use crate::family::univariate::{Likelihood, Step};
use crate::math::lanes::{Cursor, Instructions, MAX_LANES, Real, cursors};

/// A run of outcomes, and the moments that they join.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a, L> {
    pub likelihood: L,
    pub statistics: [&'a [f64]; 2],
    pub moments: Moments,
    /// The probable address of this thread's next block. Fetching that while this one is scored
    /// hides the wait for memory.
    pub next_block: usize,
    pub instructions: Instructions,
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
        let Self { likelihood, statistics, mut moments, next_block, instructions } = *self;
        let (len, mut tile) = (statistics[0].len(), Tile::take());
        let rows = forgetting.map_or(TILE, |Forgetting { decay, .. }| {
            // A mean can now halve in each half-life.
            let half_life = (-1.0 / decay.log2()).abs().min(TILE as f64) as usize;
            (half_life / 4 * MAX_LANES).clamp(MAX_LANES, TILE)
        });
        let spreads = if with_spreads { L::SPREADS } else { 0 };
        for first in (0..len).step_by(rows) {
            let end = len.min(first + rows);
            let own = [&statistics[0][first..end], &statistics[1][first..end]];
            let filling =
                Filling { likelihood, statistics: own, moments: moments.recentred(), forgetting };
            moments = filling.fill(&mut tile, spreads > 0, instructions);
            for cursor in cursors(zero, first..first + rows, len) {
                let row = cursor.row() - first;
                cursor.prefetch(std::ptr::without_provenance(next_block));
                let point = load::<L, T>(cursor, statistics);
                visit(cursor, &step::<L, T>(&tile, row, moments.anchor, point, spreads));
            }
        }
        tile.put_back();
    }
}
