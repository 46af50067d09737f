//! What a regression keeps of the past, and how it is read.

use std::sync::Arc;

use super::carriers::Carriers;
use super::dispersion::POINTS;
use super::estimate::Estimate;
use super::generalised::newton::Start;
use super::response::Row;
use super::scaling::Scaling;
use crate::data::score::{Parameter, Parameters};
use crate::engine::Fit;
use crate::error::Result;
use crate::family::Shape;
use crate::math::lanes::Instructions;
use crate::math::triangular::Triangular;

/// Shows every row of a whole column to a visitor, as often as it is called.
pub(super) type EachRow<'a> = &'a dyn Fn(&mut dyn FnMut(Row<'_>)) -> Result<()>;

/// Buffers, and what [`Learner::estimate`] leaves for [`Learner::learn`].
#[derive(Default)]
pub(super) struct Work {
    /// 1, the scaled covariates, and a place for the response.
    pub row: Vec<f64>,
    pub spare: Vec<f64>,
    pub start: Start,
    pub dispersion: f64,
    /// The latest gamma shape, for the next search to start from.
    pub shape: Option<Shape<f64>>,
    /// A row's loss at each point of a grid of dispersions, or else in the first place.
    pub losses: [f64; POINTS],
    pub carriers: Carriers,
    pub skips_hindsight: bool,
    pub instructions: Instructions,
}

impl Work {
    /// Makes `row` of these covariates, whose scales it notes.
    #[inline]
    pub fn load(&mut self, scaling: &mut [f64], covariates: &[f64]) {
        let columns = covariates.len() + 2;
        if self.row.len() != columns {
            (self.row, self.spare) = (vec![0.0; columns], vec![0.0; columns]);
        }
        [self.row[0], self.spare[0], self.row[columns - 1], self.spare[columns - 1]] =
            [1.0, 1.0, 0.0, 0.0];
        let slots = self.row[1..].iter_mut().zip(&mut self.spare[1..]);
        for ((own, spare), scaled) in slots.zip(Scaling(scaling).measure(covariates)) {
            (*own, *spare) = (scaled, scaled);
        }
    }
}

/// A way to fit coefficients in one pass. Its summary is a flat run of floats, all zero at first.
pub(super) trait Learner: Send + Sync {
    /// With this many covariates, the floats in the summary of all rows, and in a discounted one.
    fn summary_lens(&self, covariates: usize) -> [usize; 2];

    /// Whether these finite floats, read from saved state, can be a summary.
    fn is_summary(&self, summary: &[f64]) -> bool;

    /// The slopes that the rows so far have brought into play. A row adds at most one.
    fn slopes(&self, summary: &[f64]) -> f64;

    /// Whether no density is finite yet. Once false, this stays false.
    fn is_degenerate(&self, summary: &[f64]) -> bool;

    /// The one value that all the outcomes have had, if that leaves no density finite.
    fn tie(&self, _summary: &[f64]) -> Option<f64> {
        None
    }

    /// What the past says about `row`, whatever its outcome. It notes the covariates' scales.
    fn estimate(&self, summary: &mut [f64], row: &Row<'_>, work: &mut Work) -> Option<Estimate>;

    /// Discounts the past by `decay`, and learns the row that was just estimated.
    fn learn(
        &self,
        summary: &mut [f64],
        row: &Row<'_>,
        estimate: Option<&Estimate>,
        decay: f64,
        work: &mut Work,
    );

    /// The losses of the [grid](super::dispersion) of dispersions, if it has one.
    fn grid<'a>(&self, _summary: &'a [f64]) -> &'a [f64] {
        &[]
    }

    /// The least total loss, as far as one pass can tell.
    fn hindsight(&self, summary: &[f64]) -> f64;

    /// Where that is an estimate, a learner with the same layout whose hindsight errs on the low
    /// side. Its forecasts are of no use.
    fn cautious(&self) -> Option<Arc<dyn Learner>> {
        None
    }

    fn parameters(&self, summary: &[f64]) -> Parameters;

    /// The maximum-likelihood fit, from more passes over the rows that `summary` has learnt,
    /// unless one pass gives it.
    fn refit(&self, _summary: &[f64], _rows: EachRow<'_>) -> Result<Option<Fit>> {
        Ok(None)
    }

    /// Takes over the summary of fewer covariates, which lie at `places` among these.
    fn widen(&self, _narrow: &[f64], _places: &[usize], _summary: &mut [f64]) {}

    fn merging(&self) -> Option<&dyn Merging> {
        None
    }

    /// The carriers of small counts, if they are not the Poisson family's.
    fn carriers(&self) -> &[f64] {
        &[]
    }
}

/// A learner whose summaries merge.
pub(super) trait Merging {
    /// Discounts `summary` by `decay`, and adds the rows of `later`.
    fn merge(&self, summary: &mut [f64], later: &[f64], decay: f64);
}

/// Copies the `len` floats of each of some columns to their `places`.
pub(super) fn spread(
    narrow: &[f64],
    places: impl IntoIterator<Item = usize>,
    len: usize,
    wide: &mut [f64],
) {
    for (own, place) in narrow.chunks_exact(len).zip(places) {
        wide[place * len..][..len].copy_from_slice(own);
    }
}

/// The places in a factor of the intercept, the covariates at `places`, and the response.
pub(super) fn in_factor(places: &[usize], covariates: usize) -> Vec<usize> {
    [0].into_iter().chain(places.iter().chain([&covariates]).map(|place| place + 1)).collect()
}

/// Coefficients and standard errors in the caller's units. `information` is that about the scaled
/// coefficients when the noise has `sd`, in `unit`s of the response.
pub(super) fn coefficients(
    scaled: &[f64],
    scaling: Scaling<&[f64]>,
    information: Triangular<&[f64]>,
    (origin, unit, sd): (f64, f64, f64),
) -> Parameters {
    let len = scaled.len();
    let (mut values, mut errors, mut at_zero) =
        (vec![0.0; len], vec![f64::NAN; len], vec![1.0; len]);
    let error = |row: &mut [f64]| information.predict(row, |_| f64::INFINITY).sqrt() * sd * unit;
    for j in 1..len {
        let (origin, per_unit) = scaling.of(j - 1);
        (values[j], at_zero[j]) = (scaled[j] * unit * per_unit, -origin * per_unit);
        if information.row(j).0 > 0.0 {
            let mut row = vec![0.0; len];
            row[j] = 1.0;
            errors[j] = error(&mut row) * per_unit;
        }
    }
    let terms = scaled.iter().zip(&at_zero);
    values[0] = origin + unit * terms.map(|(slope, x)| slope * x).sum::<f64>();
    errors[0] = error(&mut at_zero);
    vec![("coefficients", Parameter::Vector(values)), ("stderr", Parameter::Vector(errors))]
}
