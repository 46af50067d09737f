//! Generalised linear models in one pass: coefficients, their information, and a dispersion.
//!
//! Each row takes one [`newton`] step, and leaves a quadratic in the factor in place of its loss.
//! That is good once the coefficients are nearly right. Until then the row is also [`held`], so
//! that a [`refit`] can correct it. [`least`] keeps the hindsight.

mod grid;
mod held;
mod least;
pub(super) mod newton;
mod prior;
mod refit;
mod step;
mod summary;

use std::sync::Arc;

pub(super) use self::summary::Generalised;
use self::summary::{DISPERSION, HELD, OUTCOMES, PENALTY, Parts, ROWS, SIZES, SLOPES, WEIGHT};
use super::dispersion;
use super::estimate::Estimate;
use super::learner::{EachRow, Learner, Work, coefficients};
use super::likelihood::Likelihood;
use super::response::{LEAST_DEVIANCE, Response, Row, gamma_shape};
use super::scaling::Scaling;
use crate::data::score::Parameters;
use crate::engine::Fit;
use crate::error::Result;

impl Generalised {
    fn is_gamma(&self) -> bool {
        self.response.is_gamma()
    }

    /// The dispersion that the next forecast takes, unless it is an unknown gamma shape.
    fn dispersion(&self, header: &[f64]) -> f64 {
        match self.response.dispersion() {
            Some((_, Some(known))) => known,
            _ if self.response.has_grid() => header[DISPERSION],
            _ => f64::INFINITY,
        }
    }

    /// The nats in one unit of the least loss.
    fn scale(&self, dispersion: f64) -> f64 {
        if self.is_gamma() { dispersion } else { 1.0 }
    }

    fn likelihood<'a>(&self, scales: &'a [f64], centre: f64, rows: EachRow<'a>) -> Likelihood<'a> {
        Likelihood::new(self.response, Scaling(scales), centre, rows)
    }

    /// The unknown gamma shape, and the rows behind it.
    #[inline]
    fn shape(&self, parts: &mut Parts<&mut [f64]>, work: &mut Work) -> (f64, f64) {
        let (header, least) = (&mut *parts.header, parts.least[0]);
        if header[HELD] > 0.0 || header[ROWS] < 256.0 || (header[ROWS] as u64).is_multiple_of(32) {
            header[PENALTY] = prior::penalty(parts.priors, &parts.factor.coefficients()[1..]);
        }
        let deviance = (least - header[PENALTY].min(0.98 * least)).max(LEAST_DEVIANCE);
        let freedom = header[WEIGHT] * (1.0 - header[SLOPES] / header[ROWS]);
        let shape = gamma_shape(deviance / freedom, &mut work.shape);
        header[DISPERSION] = shape.min(10.0);
        (shape, freedom)
    }
}

impl Learner for Generalised {
    fn summary_lens(&self, covariates: usize) -> [usize; 2] {
        let own = Self { covariates, ..*self };
        let discounted = own.lens().iter().sum::<usize>();
        [discounted + own.room_len(), discounted]
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        self.is_valid(summary)
    }

    fn slopes(&self, summary: &[f64]) -> f64 {
        summary[SLOPES]
    }

    fn is_degenerate(&self, summary: &[f64]) -> bool {
        let lacks_spread =
            || self.parts(summary).least[0] == 0.0 || summary[ROWS] < summary[SLOPES] + 2.0;
        (summary[ROWS] == 0.0 && !self.response.is_proportion())
            || (self.response == Response::Gamma { shape: None } && lacks_spread())
    }

    fn tie(&self, summary: &[f64]) -> Option<f64> {
        (summary[ROWS] > 1.0 && self.is_gamma() && self.parts(summary).least[0] == 0.0)
            .then(|| (summary[OUTCOMES] / summary[ROWS]).exp())
    }

    fn estimate(&self, summary: &mut [f64], row: &Row<'_>, work: &mut Work) -> Option<Estimate> {
        let mut parts = self.parts_mut(summary);
        if parts.header[ROWS] == 0.0 {
            Scaling(&mut *parts.scales).begin(row.covariates);
            // Half a hit and half a miss.
            parts.factor.row_mut(0)[0] = if self.response.is_proportion() { 0.25 } else { 0.0 };
            parts.header[DISPERSION] = self.scale(10.0);
        }
        work.load(parts.scales, row.covariates);
        work.dispersion = self.dispersion(parts.header);
        (parts.factor.row(0).0 > 0.0).then_some(())?;
        if self.response.has_grid() {
            self.rescale(&mut parts, row.size, work.dispersion);
        }
        // Gamma information is counted at shape 1, and only a refit trusts a shape above 10.
        let shape =
            if work.dispersion.is_finite() { work.dispersion } else { parts.header[DISPERSION] };
        let strength = prior::STRENGTH / self.scale(shape.clamp(1e-3, 10.0));
        let scaled = &work.row[1..=self.covariates];
        let cost = prior::renew(parts.priors, scaled, strength, &mut parts.factor);
        if cost != 0.0 && !(self.is_cautious && parts.header[HELD] > 0.0) {
            parts.least.iter_mut().for_each(|least| *least += cost);
        }

        self.locate(&parts.factor, row, work);
        let (mean, leverage, weight) = self.tempered(row, work);
        let mut freedom = f64::INFINITY;
        if self.response == (Response::Gamma { shape: None }) {
            (work.dispersion, freedom) = self.shape(&mut parts, work);
        }
        let varied = Scaling(&*parts.scales).varied() as f64;
        Some(Estimate {
            member: self.response.member(mean, work.dispersion),
            weight,
            freedom,
            has_slopes: varied > 0.0,
            is_novel: varied > parts.header[SLOPES],
            from_slopes: (leverage - work.start.leverage * work.start.likeness).max(0.0),
        })
    }

    fn learn(
        &self,
        summary: &mut [f64],
        row: &Row<'_>,
        estimate: Option<&Estimate>,
        decay: f64,
        work: &mut Work,
    ) {
        let mut parts = self.parts_mut(summary);
        match estimate {
            Some(estimate) => self.step(&mut parts, row, estimate, decay, work),
            None => self.begin(&mut parts, row, work),
        }
        let header = &mut *parts.header;
        header[ROWS] += 1.0;
        header[WEIGHT] += 1.0;
        header[OUTCOMES] += if self.is_gamma() { row.y.ln() } else { row.y };
        header[SIZES] += row.size;
        if self.response.has_grid() {
            // A row moves the dispersion by about one over the weight, so it can wait.
            let period = 1 << (header[WEIGHT] as u64 / 32).clamp(1, 256).ilog2();
            if header[ROWS] as u64 & (period - 1) == 0 {
                header[DISPERSION] = dispersion::estimate(parts.grid);
            }
        }
        if header[HELD] > 0.0 {
            self.review(&mut parts, work);
        }
    }

    fn widen(&self, narrow: &[f64], places: &[usize], summary: &mut [f64]) {
        self.spread(narrow, places, summary);
    }

    fn grid<'a>(&self, summary: &'a [f64]) -> &'a [f64] {
        let [header, scales, priors, grid, ..] = self.lens();
        &summary[header + scales + priors..][..grid]
    }

    fn cautious(&self) -> Option<Arc<dyn Learner>> {
        Some(Arc::new(Self { is_cautious: true, ..*self }))
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        self.best(summary).1
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let (Parts { scales, factor, .. }, dispersion) =
            (self.parts(summary), self.best(summary).0);
        let noise = self.scale(dispersion).sqrt().recip();
        let found =
            coefficients(&factor.coefficients(), Scaling(scales), factor, (0.0, 1.0, noise));
        self.response.named(found, dispersion, self.has_slopes)
    }

    fn refit(&self, summary: &[f64], rows: EachRow<'_>) -> Result<Option<Fit>> {
        let Parts { header, scales, factor, .. } = self.parts(summary);
        let likelihood = self.likelihood(scales, step::centre(&factor), rows);
        likelihood.fit(factor.coefficients(), self.dispersion(header), self.has_slopes).map(Some)
    }
}
