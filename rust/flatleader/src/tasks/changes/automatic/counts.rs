//! Segments of counts, and of other values that keep returning to their least or greatest.
//!
//! The code is Poisson's from one bound and the binomial's between two, over the dispersion. That
//! is a quasi-likelihood: it needs no whole numbers, so units do not matter.

use std::ops::Range;

use super::alternate::{Adaptive, Refit};
use super::moments::{Moments, Points};
use super::residuals::{Dependence, Overstatement};
use crate::tasks::changes::search::{Cost, parameter_price, penalty, segments};

/// An extreme is a bound if this share of rows lie on it: as for Poisson counts with a mean of 3.
const ON_BOUND: f64 = 0.05;
/// It must also be reached this often, since one outage does not make a bound.
const RETURNS: usize = 4;
/// Keeps the code of an exact fit finite.
const LEAST_DISPERSION: f64 = 1e-9;

/// The shortest description of a segment.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The loss of its rows, at a dispersion of 1.
    loss: f64,
    /// The nats for its parameters.
    price: f64,
    /// Zero for a level.
    pub slope: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Counts<'a> {
    /// Their values run from 0 to 1.
    points: Points<'a>,
    /// Whether 0 and 1 are bounds.
    bounds: [bool; 2],
    dispersion: f64,
    penalty: f64,
}

impl<'a> Counts<'a> {
    /// Whether values keep returning to the least of them, and to the greatest.
    pub fn bounds(values: &[f64], extremes: [f64; 2]) -> [bool; 2] {
        extremes.map(|bound| {
            let returns = values.windows(2).filter(|pair| pair[0] != bound && pair[1] == bound);
            values.iter().filter(|&&x| x == bound).count() as f64 >= ON_BOUND * values.len() as f64
                && returns.take(RETURNS).count() == RETURNS
        })
    }

    /// The model of values that run from 0 to 1, of which one or both are bounds.
    pub fn new(points: Points<'a>, bounds: [bool; 2]) -> Self {
        let (values, n) = (points.values, points.values.len());
        let plain = Self { points, bounds, dispersion: 1.0, penalty: penalty(n, 0) };
        let spread = |row: usize| points.weight(row).recip() + points.weight(row - 1).recip();
        let steps: f64 =
            (1..n).map(|row| (values[row] - values[row - 1]).powi(2) / spread(row)).sum();
        let variance = plain.variance(points.moments(0..n).x);
        Self { dispersion: (steps / (n as f64 * variance)).max(LEAST_DISPERSION), ..plain }
    }

    /// The variance at a mean, up to the dispersion.
    fn variance(&self, mean: f64) -> f64 {
        let [low, high] = self.bounds;
        (if low { mean } else { 1.0 }) * (if high { 1.0 - mean } else { 1.0 })
    }

    /// The loss for each row of a stretch at its own mean, but for terms that no partition changes.
    #[inline]
    fn entropy(&self, mean: f64) -> f64 {
        let term = |is_bound, gap: f64| if is_bound && gap > 0.0 { -gap * gap.ln() } else { 0.0 };
        term(self.bounds[0], mean) + term(self.bounds[1], 1.0 - mean)
    }

    /// The shorter of a level and a line.
    #[inline]
    pub fn fit(&self, moments: &Moments) -> Fit {
        let (entropy, slope) = (self.entropy(moments.x), moments.slope());
        let flat =
            Fit { loss: moments.n * entropy, price: parameter_price(1.0, moments.n), slope: 0.0 };
        // A rate that has moved is news even if a line fits it, so a line pays as a change does.
        let extra = flat.price + self.penalty;
        // Twice the score statistic is more than any line gains.
        if slope * moments.tx <= extra * self.dispersion * self.variance(moments.x) {
            return flat;
        }
        // The mean entropy along the line, by Gauss's rule with three points.
        let reach = slope.abs() * (1.8 * moments.tt / moments.n).sqrt();
        let ends = [moments.x - reach, moments.x + reach];
        let along = (8.0 * entropy + 5.0 * (self.entropy(ends[0]) + self.entropy(ends[1]))) / 18.0;
        let line = Fit { loss: moments.n * along, price: flat.price + extra, slope };
        let is_within_bounds = ends.iter().all(|&mean| self.variance(mean) >= 0.0);
        if is_within_bounds && flat.loss - line.loss > extra * self.dispersion {
            line
        } else {
            flat
        }
    }
}

impl Cost for Counts<'_> {
    type Summary = Moments;

    fn rows(&self) -> usize {
        self.points.values.len()
    }

    fn shortest(&self) -> usize {
        super::outliers::RUN + 1
    }

    fn penalty(&self) -> f64 {
        self.penalty
    }

    #[inline]
    fn summarise(&self, rows: Range<usize>) -> Moments {
        self.points.moments(rows)
    }

    #[inline]
    fn merge(&self, moments: &mut Moments, other: &Moments) {
        moments.merge(other);
    }

    #[inline]
    fn code(&self, moments: &Moments) -> f64 {
        let fit = self.fit(moments);
        fit.loss / self.dispersion + fit.price
    }
}

impl Adaptive for Counts<'_> {
    fn refit(&self, changes: &[usize]) -> Refit<Self> {
        let (n, mut residuals) = (self.rows() as f64, Vec::with_capacity(self.rows()));
        let (mut whole, mut losses, mut prices) = (Moments::default(), 0.0, 0.0);
        let (mut variances, mut pearson) = (0.0, 0.0);
        for rows in segments(changes, self.rows()) {
            let moments = self.summarise(rows.clone());
            let Fit { loss, price, slope } = self.fit(&moments);
            let each = self.points.within(rows.clone()).zip(rows.clone());
            residuals.extend(each.map(|((t, x), row)| {
                (x - moments.height(slope, t)) * self.points.weight(row).sqrt()
            }));
            let variance = self.variance(moments.x);
            variances += rows.len() as f64 * variance;
            pearson += if variance > 0.0 { moments.squares(slope) / variance } else { 0.0 };
            (losses, prices) = (losses + loss, prices + price);
            whole.merge(&moments);
        }
        let dependence = Dependence::of(&residuals);
        // Too low a dispersion anywhere makes changes there. Busy segments rule the first estimate.
        let dispersion =
            (n * dependence.variance / variances).max(pearson / n).max(LEAST_DISPERSION);
        let model = Self { dispersion, penalty: penalty(self.rows(), changes.len()), ..*self };
        // A quasi-likelihood is no code. This is what its gain would save on normal values.
        let gain = (n * self.entropy(whole.x) - losses) / dispersion;
        let code = prices - 0.5 * n * (2.0 * gain / n).ln_1p();
        let overstatement = Overstatement { shape: 1.0, all: dependence.inflation };
        Refit { model, code: code - dependence.saved, overstatement, is_uncorrelated: true }
    }

    fn tempered(self, overstatement: f64) -> Self {
        Self { dispersion: self.dispersion * overstatement, ..self }
    }
}
