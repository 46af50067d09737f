//! What the coefficients say of a row, and how the row moves them.

use super::newton::{self, Start};
use super::summary::{BASIS, HELD, Parts, ROWS, SIZES, SLOPES, WEIGHT};
use super::{Generalised, prior};
use crate::engine::regression::counts::Split;
use crate::engine::regression::estimate::Estimate;
use crate::engine::regression::learner::Work;
use crate::engine::regression::response::Row;
use crate::math::triangular::Triangular;

/// The greatest variance of η that a forecast takes.
const MOST_LEVERAGE: f64 = 9.0;

/// The η of the average row.
#[inline]
pub(super) fn centre(factor: &Triangular<impl AsRef<[f64]>>) -> f64 {
    factor.row(0).1.last().copied().unwrap_or_default()
}

pub(super) fn add(totals: &mut [f64], losses: &[f64], shared: f64) {
    totals.iter_mut().zip(losses).for_each(|(total, loss)| *total += loss + shared);
}

impl Generalised {
    /// Leaves in `work` what the coefficients say of the row that it holds.
    #[inline(always)]
    pub(super) fn locate(&self, factor: &Triangular<&mut [f64]>, row: &Row<'_>, work: &mut Work) {
        let leverage = factor.predict(&mut work.spare, |_| 0.0);
        let (eta, centre) = (-work.spare[self.covariates + 1], centre(factor));
        let bounds @ [low, high] = self.response.bounds(centre);
        let mean = self.response.mean(eta.max(low).min(high), row.size);
        let slope = self.response.slope(row, mean, work.dispersion);
        let likeness = (leverage * factor.row(0).0).recip();
        work.start = Start { eta, centre, bounds, mean, leverage, likeness, slope };
    }

    /// The mean, the leverage and the weight N to forecast with. Far from the data, η is drawn
    /// towards the centre with its standard error, since a mean that may be wrong by e¹⁰⁰ is no use
    /// to forecast from.
    #[inline(always)]
    pub(super) fn tempered(&self, row: &Row<'_>, work: &Work) -> (Split, f64, f64) {
        let Start { eta, centre, bounds: [low, high], mean, leverage, likeness, slope } =
            work.start;
        let most = MOST_LEVERAGE * (leverage * likeness).max(1.0);
        if leverage <= most {
            return (mean, leverage, (leverage * slope.information).recip());
        }
        let eta = centre + (eta - centre) * (most / leverage).sqrt();
        let mean = self.response.mean(eta.max(low).min(high), row.size);
        (mean, most, (most * self.response.slope(row, mean, work.dispersion).information).recip())
    }

    /// The first outcome sets a log mean, which has no prior.
    pub(super) fn begin(&self, parts: &mut Parts<&mut [f64]>, row: &Row<'_>, work: &mut Work) {
        let mean = Split::of(row.y + if self.is_gamma() { 0.0 } else { 0.5 }, 0.0);
        let intercept = parts.factor.row_mut(0);
        intercept[0] = self.response.slope(row, mean, work.dispersion).information;
        intercept[self.covariates + 1] = mean.hits.ln() - row.size.ln();
        if self.response.has_grid() {
            self.losses(row, mean, work);
            add(parts.grid, &work.losses, 0.0);
            add(parts.least, &work.losses, 0.0);
        } else {
            parts.least[0] = self.saturated(row, work) + self.start_cost(parts.header, Some(row));
        }
        if !parts.room.is_empty() {
            self.hold(parts, row, work);
        }
    }

    /// Learns a row that has been [located](Self::locate).
    #[inline]
    pub(super) fn step(
        &self,
        parts: &mut Parts<&mut [f64]>,
        row: &Row<'_>,
        estimate: &Estimate,
        decay: f64,
        work: &mut Work,
    ) {
        if decay < 1.0 {
            self.discount(parts, decay, work.dispersion);
            work.spare.clone_from(&work.row);
            self.locate(&parts.factor, row, work);
        }
        if work.start.slope.up > 1e30 {
            // The outcome itself may lie past the bound, where the score would never fall.
            work.start.bounds[1] = work.start.bounds[1].max(row.y.ln() - row.size.ln());
        }
        let slope_at =
            |eta| self.response.slope(row, self.response.mean(eta, row.size), work.dispersion);
        let step = newton::step(&work.start, slope_at);
        parts.header[SLOPES] += f64::from(estimate.is_novel);

        // A forecast needs the least loss only to find a dispersion.
        let needs_least =
            (decay == 1.0 && !work.skips_hindsight) || self.is_gamma() || self.response.has_grid();
        let mut shared = if needs_least { self.growth(row, estimate, &step, work) } else { 0.0 };
        add(parts.grid, &work.losses, 0.0);
        if !parts.room.is_empty() {
            self.hold_or_settle(parts, row, (&step, estimate.is_novel), &mut shared, work);
        }
        if needs_least {
            add(parts.least, &work.losses, shared);
        }
        let last = self.covariates + 1;
        work.row[last] = work.start.eta;
        parts.factor.add_pulling(&mut work.row, step.information, step.pull, |_| 0.0);
        parts.factor.row_mut(last)[0] = 0.0;
    }

    /// Fisher's information in a row of this size.
    pub(super) fn information(&self, eta: f64, size: f64, dispersion: f64) -> f64 {
        let row = Row { y: 0.0, size, covariates: &[] };
        self.response.slope(&row, self.response.mean(eta, size), dispersion).information
    }

    /// Takes back the information that the rows were given while the dispersion seemed milder.
    #[inline]
    pub(super) fn rescale(&self, parts: &mut Parts<&mut [f64]>, size: f64, dispersion: f64) {
        let basis = parts.header[BASIS];
        parts.header[BASIS] += (dispersion - basis) / parts.header[WEIGHT].max(1.0);
        if basis > 1.25 * dispersion {
            let information = |value| self.information(centre(&parts.factor), size, value);
            let share = information(dispersion) / information(basis);
            parts.factor.discount(share, |_| 0.0);
            if parts.header[HELD] > 0.0 {
                self.room(parts.room).factor.discount(share, |_| 0.0);
            }
            prior::discount(parts.priors, share);
            parts.header[BASIS] = dispersion;
        }
    }

    /// Discounts the rows, but not the fake half count.
    fn discount(&self, parts: &mut Parts<&mut [f64]>, decay: f64, dispersion: f64) {
        parts.factor.discount(decay, |_| 0.0);
        prior::discount(parts.priors, decay);
        parts.grid.iter_mut().chain(&mut *parts.least).for_each(|loss| *loss *= decay);
        parts.header[WEIGHT] *= decay;
        self.add_fake_count(parts, 0.5 * (1.0 - decay), dispersion);
    }

    /// Adds this much of a hit to the average row, and for a proportion as much of a miss.
    pub(super) fn add_fake_count(
        &self,
        parts: &mut Parts<&mut [f64]>,
        count: f64,
        dispersion: f64,
    ) {
        if self.is_gamma() {
            return;
        }
        let (intercept, is_proportion) = (parts.factor.row_mut(0), self.response.is_proportion());
        let size = parts.header[SIZES] / parts.header[ROWS].max(1.0);
        let odds = intercept[self.covariates + 1].exp()
            * if is_proportion { 1.0 } else { size / dispersion };
        let (q, share) = ((1.0 + odds).recip(), count / intercept[0]);
        let (p, hits) = (odds * q, share * q);
        let misses = if is_proportion { share * p } else { 0.0 };
        intercept[0] *= (1.0 + hits) * (1.0 + misses) / (1.0 + p * hits + q * misses);
        intercept[self.covariates + 1] += hits.ln_1p() - misses.ln_1p();
    }
}
