//! A generalised regression, and where each part of its summary lies.

use super::prior;
use crate::engine::regression::dispersion::POINTS;
use crate::engine::regression::learner::{in_factor, spread};
use crate::engine::regression::response::Response;
use crate::engine::regression::scaling::{self, Scaling};
use crate::math::triangular::{self, Triangular};

/// The number of rows, and their discounted weight.
pub(super) const ROWS: usize = 0;
pub(super) const WEIGHT: usize = 1;
pub(super) const SLOPES: usize = 2;
/// The rows that are held, and the number of rows at the latest refit.
pub(super) const HELD: usize = 3;
pub(super) const REFITTED: usize = 4;
/// The totals of the outcomes, or for the gamma family of their logarithms, and of the sizes.
pub(super) const OUTCOMES: usize = 5;
pub(super) const SIZES: usize = 6;
/// By how many nats the rows held since the latest refit have missed their forecast means.
pub(super) const MISFIT: usize = 7;
/// The latest estimate of an unknown dispersion, and with a grid, the one under which the
/// information was gathered.
pub(super) const DISPERSION: usize = 8;
pub(super) const BASIS: usize = 9;
/// For the gamma family, the prior's recent part in the least deviance.
pub(super) const PENALTY: usize = 10;
const HEADER: usize = 11;

#[derive(Clone, Copy)]
pub(in crate::engine::regression) struct Generalised {
    pub covariates: usize,
    pub response: Response,
    /// False where the model was given no covariates, not even none, and so reports a rate.
    pub has_slopes: bool,
    /// Whether this is the [copy for tests](crate::engine::regression::learner::Learner::cautious).
    pub is_cautious: bool,
}

pub(super) struct Parts<S> {
    pub header: S,
    pub scales: S,
    pub priors: S,
    /// The loss of the forecasts at each dispersion, if that is unknown. A refit replaces it by
    /// Laplace's approximation.
    pub grid: S,
    /// The least loss so far, prior included, at each dispersion. For the gamma family it is the
    /// deviance.
    pub least: S,
    pub factor: Triangular<S>,
    /// What [`held`](super::held) keeps. A discounted summary ends before it.
    pub room: S,
}

/// The loss of the rows that are not held, as a quadratic in the coefficients, and the other rows.
pub(super) struct Room<'a> {
    pub least: &'a mut [f64],
    pub factor: Triangular<&'a mut [f64]>,
    /// The outcome, the size and the covariates of each.
    pub rows: &'a mut [f64],
}

/// The most rows that are held with this many slopes.
pub(super) fn capacity(slopes: usize) -> usize {
    64 + 4 * slopes
}

impl Generalised {
    /// The numbers in a row of the factor, and in a held row.
    pub(super) fn columns(&self) -> usize {
        self.covariates + 2
    }

    /// The dispersions at which losses are kept.
    pub(super) fn points(&self) -> usize {
        if self.response.has_grid() { POINTS } else { 1 }
    }

    /// The lengths of the parts before the room.
    #[inline]
    pub(super) fn lens(&self) -> [usize; 6] {
        let (scales, priors) = (self.covariates * scaling::LEN, self.covariates * prior::LEN);
        let grid = if self.response.has_grid() { POINTS } else { 0 };
        [HEADER, scales, priors, grid, self.points(), triangular::len(self.columns())]
    }

    pub(super) fn room_len(&self) -> usize {
        let rows = capacity(self.covariates) * self.columns();
        self.points() + triangular::len(self.columns()) + rows
    }

    pub(super) fn parts<'a>(&self, mut room: &'a [f64]) -> Parts<&'a [f64]> {
        let [header, scales, priors, grid, least, factor] =
            self.lens().map(|len| room.split_off(..len).unwrap_or_default());
        let factor = Triangular::new(factor, self.columns());
        Parts { header, scales, priors, grid, least, factor, room }
    }

    #[inline(always)]
    pub(super) fn parts_mut<'a>(&self, summary: &'a mut [f64]) -> Parts<&'a mut [f64]> {
        let [header, scales, priors, grid, least, factor] = self.lens();
        let (header, rest) = summary.split_at_mut(header);
        let (scales, rest) = rest.split_at_mut(scales);
        let (priors, rest) = rest.split_at_mut(priors);
        let (grid, rest) = rest.split_at_mut(grid);
        let (least, rest) = rest.split_at_mut(least);
        let (factor, room) = rest.split_at_mut(factor);
        let factor = Triangular::new(factor, self.columns());
        Parts { header, scales, priors, grid, least, factor, room }
    }

    pub(super) fn room<'a>(&self, room: &'a mut [f64]) -> Room<'a> {
        let (least, rest) = room.split_at_mut(self.points());
        let (factor, rows) = rest.split_at_mut(triangular::len(self.columns()));
        Room { least, factor: Triangular::new(factor, self.columns()), rows }
    }

    pub(super) fn is_valid(&self, summary: &[f64]) -> bool {
        let Parts { header, scales, priors, factor, .. } = self.parts(summary);
        let mut sizes = factor.pivots().chain(priors.iter().chain(&header[..OUTCOMES]).copied());
        let has_room = summary.len() > self.lens().iter().sum();
        let most_held = if has_room { capacity(header[SLOPES] as usize) - 1 } else { 0 };
        header[SLOPES] <= self.covariates as f64
            && header[HELD] <= most_held as f64
            && Scaling(scales).is_valid()
            && sizes.all(|size| size >= 0.0)
    }

    /// Copies `narrow`, whose covariates lie at `places` among these, to a fresh `summary`.
    pub(super) fn spread(&self, narrow: &[f64], places: &[usize], summary: &mut [f64]) {
        let earlier = Self { covariates: places.len(), ..*self };
        let (old, mut new) = (earlier.parts(narrow), self.parts_mut(summary));
        let in_factor = in_factor(places, self.covariates);
        new.header.copy_from_slice(old.header);
        new.grid.copy_from_slice(old.grid);
        new.least.copy_from_slice(old.least);
        spread(old.scales, places.iter().copied(), scaling::LEN, new.scales);
        spread(old.priors, places.iter().copied(), prior::LEN, new.priors);
        new.factor.spread(old.factor, &in_factor);
        if old.room.is_empty() {
            return;
        }
        let (mut room, (least, rest)) = (self.room(new.room), old.room.split_at(self.points()));
        let (factor, rows) = rest.split_at(triangular::len(earlier.columns()));
        room.least.copy_from_slice(least);
        room.factor.spread(Triangular::new(factor, earlier.columns()), &in_factor);
        for (old, new) in rows.chunks(earlier.columns()).zip(room.rows.chunks_mut(self.columns())) {
            new[..2].copy_from_slice(&old[..2]);
            spread(&old[2..], places.iter().copied(), 1, &mut new[2..]);
        }
    }
}
