//! Normal and lognormal regression: exact least squares, from a triangular factor that merges.

use super::estimate::{Axis, Estimate, Member};
use super::learner::{EachRow, Learner, Merging, Work, coefficients, in_factor, spread};
use super::refine::{refine, refined_factor};
use super::response::Row;
use super::scaling::{self, Scaling};
use crate::data::score::{Parameter, Parameters};
use crate::engine::Fit;
use crate::error::Result;
use crate::math::special::LN_TAU;
use crate::math::triangular::{self, Triangular};

/// The number of rows, and their discounted weight.
const ROWS: usize = 0;
const WEIGHT: usize = 1;
/// The first outcome.
const ORIGIN: usize = 2;
/// The mean of [`Axis::carrier`].
const CARRIER: usize = 3;
/// Where the scales start. The outcome's is the last, and the factor follows it.
const SCALES: usize = 4;

/// With a half-life, a stretch that is fitted exactly would shrink the scaled variance to zero.
const LEAST_SQUARES: f64 = 1e-100;

#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub covariates: usize,
    pub is_log: bool,
    pub sd: Option<f64>,
}

impl Linear {
    fn scales_len(&self) -> usize {
        (self.covariates + 1) * scaling::LEN
    }

    fn parts<'a>(&self, summary: &'a [f64]) -> (Scaling<&'a [f64]>, Triangular<&'a [f64]>) {
        let (scales, factor) = summary[SCALES..].split_at(self.scales_len());
        (Scaling(scales), Triangular::new(factor, self.covariates + 2))
    }

    fn parts_mut<'a>(&self, summary: &'a mut [f64]) -> (&'a mut [f64], Triangular<&'a mut [f64]>) {
        let (scales, factor) = summary[SCALES..].split_at_mut(self.scales_len());
        (scales, Triangular::new(factor, self.covariates + 2))
    }

    fn axis(&self, summary: &[f64]) -> Axis {
        Axis { origin: summary[ORIGIN], is_log: self.is_log }
    }

    /// The last column of the regression.
    fn response(&self, summary: &[f64], y: f64) -> f64 {
        if self.is_log { self.axis(summary).place(y) } else { y }
    }

    /// The size of the scaled response's unit.
    fn unit(&self, summary: &[f64]) -> f64 {
        let per_unit = self.parts(summary).0.of(self.covariates).1;
        if per_unit > 0.0 { per_unit.recip() } else { 1.0 }
    }

    fn least_loss(&self, summary: &[f64], squares: f64) -> f64 {
        let (rows, root) = (summary[ROWS], (squares / summary[ROWS]).sqrt() * self.unit(summary));
        let own = self.sd.map_or(root.ln() + 0.5, |sd| sd.ln() + 0.5 * (root / sd).powi(2));
        rows * (own + 0.5 * LN_TAU + summary[CARRIER])
    }

    fn named(
        &self,
        summary: &[f64],
        scaled: &[f64],
        squares: f64,
        factor: Triangular<&[f64]>,
    ) -> Parameters {
        let (scaling, unit) = (self.parts(summary).0, self.unit(summary));
        let (rows, origin) = (summary[ROWS], summary[ORIGIN]);
        let unbiased = (squares / (rows - 1.0 - self.slopes(summary))).sqrt();
        let origin = if self.is_log { origin.ln() } else { origin };
        let noise = self.sd.map_or(unbiased, |sd| sd / unit);
        let mut named = coefficients(scaled, scaling, factor, (origin, unit, noise));
        let sd = self.sd.unwrap_or((squares / rows).sqrt() * unit);
        named.push((if self.is_log { "sigma" } else { "sd" }, Parameter::Number(sd)));
        named
    }

    /// Multiplies every weight by `factor`.
    fn discount(&self, summary: &mut [f64], factor: f64) {
        summary[WEIGHT] *= factor;
        let (scales, mut triangle) = self.parts_mut(summary);
        Scaling(&mut *scales).discount(factor);
        triangle
            .discount(factor, |pivot| Scaling(&scales[..scales.len() - scaling::LEN]).floor(pivot));
    }
}

impl Merging for Linear {
    /// The rows of a factor stand for all the rows that made it.
    fn merge(&self, summary: &mut [f64], later: &[f64], decay: f64) {
        if later[ROWS] == 0.0 {
            return;
        }
        if summary[ROWS] == 0.0 {
            return summary.copy_from_slice(later);
        }
        if decay < 1.0 {
            self.discount(summary, decay);
        }
        summary[ROWS] += later[ROWS];
        summary[WEIGHT] += later[WEIGHT];
        summary[CARRIER] += (later[CARRIER] - summary[CARRIER]) * (later[ROWS] / summary[ROWS]);

        let (Scaling(other_scales), other) = self.parts(later);
        let mut other_scales = other_scales.to_vec();
        Scaling(&mut other_scales[self.scales_len() - scaling::LEN..])
            .begin(&[self.response(summary, later[ORIGIN])]);
        let (scales, mut factor) = self.parts_mut(summary);
        Scaling(&mut *scales).merge(Scaling(&other_scales));
        let (own, others) = (Scaling(&*scales), Scaling(&other_scales));
        let mut row = vec![0.0; self.covariates + 2];
        for i in 0..row.len() {
            let (weight, above) = other.row(i);
            row[..i].fill(0.0);
            row[i] = 1.0;
            row[i + 1..].copy_from_slice(above);
            let intercept = row[0];
            for (column, value) in row[1..].iter_mut().enumerate() {
                let ((origin, per_unit), (other_origin, other_per_unit)) =
                    (own.of(column), others.of(column));
                let deviation = if *value == 0.0 || other_per_unit == 0.0 {
                    0.0
                } else {
                    *value / other_per_unit
                };
                *value = (deviation + intercept * (other_origin - origin)) * per_unit;
            }
            factor.add(&mut row, weight, |pivot| own.floor(pivot));
        }
    }
}

impl Learner for Linear {
    fn summary_lens(&self, covariates: usize) -> [usize; 2] {
        [SCALES + Self { covariates, ..*self }.scales_len() + triangular::len(covariates + 2); 2]
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let (scaling, factor) = self.parts(summary);
        let has_origin = !self.is_log || summary[ROWS] == 0.0 || summary[ORIGIN] > 0.0;
        let mut pivots = factor.pivots().chain([factor.residual_squares(), summary[WEIGHT]]);
        scaling.is_valid() && has_origin && pivots.all(|pivot| pivot >= 0.0)
    }

    fn slopes(&self, summary: &[f64]) -> f64 {
        self.parts(summary).1.pivots().skip(1).filter(|&pivot| pivot > 0.0).count() as f64
    }

    fn is_degenerate(&self, summary: &[f64]) -> bool {
        summary[ROWS] == 0.0
            || (self.sd.is_none() && self.parts(summary).1.residual_squares() == 0.0)
    }

    fn tie(&self, summary: &[f64]) -> Option<f64> {
        let is_constant = self.parts(summary).0.of(self.covariates).1 == 0.0;
        (is_constant && self.sd.is_none() && summary[ROWS] > 1.0).then_some(summary[ORIGIN])
    }

    fn estimate(&self, summary: &mut [f64], row: &Row<'_>, work: &mut Work) -> Option<Estimate> {
        let (rows, total) = (summary[ROWS], summary[WEIGHT]);
        let scales = self.parts_mut(summary).0;
        if rows == 0.0 {
            Scaling(&mut *scales).begin(row.covariates);
        }
        work.load(scales, row.covariates);
        (rows > 0.0).then_some(())?;

        let ((scaling, factor), unit) = (self.parts(summary), self.unit(summary));
        let leverage = factor.predict(&mut work.spare, |pivot| scaling.floor(pivot));
        let (mean, axis) = (-work.spare[self.covariates + 1] * unit, self.axis(summary));
        let (squares, slopes) =
            (factor.residual_squares().max(LEAST_SQUARES), self.slopes(summary));
        if leverage == f64::INFINITY {
            // Nothing is known of this direction, but that outcomes have varied this much.
            let explained =
                |i: usize| factor.row(i).0 * factor.row(i).1[self.covariates - i].powi(2);
            let all = squares + (1..=self.covariates).map(explained).sum::<f64>();
            let sd = ((all / total).sqrt() * unit).max(self.sd.unwrap_or_default());
            let member = Member::Normal { sd, mean, axis };
            let plain = Estimate::plain(member, 1.0);
            return Some(Estimate { freedom: 2.0, has_slopes: true, is_novel: true, ..plain });
        }
        let (sd, freedom) = match self.sd {
            Some(sd) => (sd, f64::INFINITY),
            None => {
                let freedom = total * (1.0 - slopes / rows);
                ((squares / freedom).sqrt() * unit, freedom)
            }
        };
        let plain = Estimate::plain(Member::Normal { sd, mean, axis }, leverage.recip());
        Some(Estimate { freedom, has_slopes: slopes > 0.0, ..plain })
    }

    fn learn(
        &self,
        summary: &mut [f64],
        row: &Row<'_>,
        _: Option<&Estimate>,
        decay: f64,
        work: &mut Work,
    ) {
        let (is_first, last) = (summary[ROWS] == 0.0, self.covariates + 1);
        if is_first {
            summary[ORIGIN] = row.y;
        }
        if decay < 1.0 {
            self.discount(summary, decay);
        }
        summary[ROWS] += 1.0;
        summary[WEIGHT] += 1.0;
        if self.is_log {
            summary[CARRIER] += (row.y.ln() - summary[CARRIER]) / summary[ROWS];
        }
        let response = [self.response(summary, row.y)];
        let (scales, mut factor) = self.parts_mut(summary);
        let mut own_scale = Scaling(&mut scales[self.covariates * scaling::LEN..]);
        if is_first {
            own_scale.begin(&response);
        }
        work.row[last] = own_scale.measure(&response).sum();
        factor.add(&mut work.row, 1.0, |pivot| Scaling(&*scales).floor(pivot));
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        self.least_loss(summary, self.parts(summary).1.residual_squares())
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let factor = self.parts(summary).1;
        self.named(summary, &factor.coefficients(), factor.residual_squares(), factor)
    }

    fn refit(&self, summary: &[f64], rows: EachRow<'_>) -> Result<Option<Fit>> {
        let (scaling, factor) = self.parts(summary);
        let (scaled, squares) = refine(scaling, factor, rows, |y| self.response(summary, y))?;
        let refined = refined_factor(scaling, factor, rows)?;
        let factor =
            refined.as_deref().map_or(factor, |own| Triangular::new(own, self.covariates + 2));
        let parameters = self.named(summary, &scaled, squares, factor);
        Ok(Some(Fit { hindsight: self.least_loss(summary, squares), parameters }))
    }

    fn widen(&self, narrow: &[f64], places: &[usize], summary: &mut [f64]) {
        summary[..SCALES].copy_from_slice(&narrow[..SCALES]);
        let (Scaling(old_scales), old_factor) =
            Self { covariates: places.len(), ..*self }.parts(narrow);
        let (scales, mut factor) = self.parts_mut(summary);
        spread(old_scales, places.iter().copied().chain([self.covariates]), scaling::LEN, scales);
        factor.spread(old_factor, &in_factor(places, self.covariates));
    }

    fn merging(&self) -> Option<&dyn Merging> {
        Some(self)
    }
}
