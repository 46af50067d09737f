//! Segments that are a level or a line, with autoregressive noise of the usual spread or their own.

use std::ops::Range;

use super::moments::{Moments, Points};
use crate::tasks::changes::search::Cost;

/// A run of rows, as the moments of its whitened points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    first: usize,
    whitened: Moments,
}

/// The shortest description of a segment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    pub code: f64,
    /// The moments that give its generalised least-squares line.
    pub moments: Moments,
    /// Zero for a level.
    pub slope: f64,
    /// The variance of the noise's innovations.
    pub variance: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub points: Points<'a>,
    /// The variance of the whole series, which is the range that a level is stated in.
    pub total: f64,
    /// A variance added to all noise, so that finer detail earns nothing.
    pub floor: f64,
    /// The fewest rows that may have a spread of their own.
    pub shortest_spread: f64,
    /// The innovation variance of a segment that does not pay for its own.
    pub usual: f64,
    /// The correlation ρ of the noise in neighbouring rows.
    pub correlation: f64,
    /// How many times more a long sum of the innovations varies than if they were independent.
    pub inflation: f64,
    /// What a row counts for: 1 if innovations are normal and independent, and otherwise less.
    pub weight: f64,
    pub penalty: f64,
    /// The log odds against a segment being a line, if most are levels.
    pub rarity: f64,
}

impl Lines<'_> {
    /// (xᵢ − ρ·xᵢ₋₁)/(1 − ρ), and time likewise: points on the same line with independent noise.
    #[inline]
    fn whitened(&self, rows: Range<usize>) -> impl Iterator<Item = (f64, f64)> {
        let gain = self.correlation / (1.0 - self.correlation);
        let Points { times, values, .. } = self.points;
        rows.map(move |row| {
            let (t, x, earlier) = (times[row], values[row], row.saturating_sub(1));
            (t + gain * (t - times[earlier]), x + gain * (x - values[earlier]))
        })
    }

    /// Prais and Winsten's weighting, in which the first row owes nothing to the row before it.
    #[inline]
    fn weighted(&self, stretch: &Stretch) -> Moments {
        let (rho, first, mut moments) = (self.correlation, stretch.first, stretch.whitened);
        for point in self.whitened(first..first + 1) {
            moments.merge(&Moments::point(point, -1.0));
        }
        let mut moments = moments.scaled((1.0 - rho).powi(2));
        let point = (self.points.times[first], self.points.values[first]);
        moments.merge(&Moments::point(point, 1.0 - rho * rho));
        moments
    }

    #[inline]
    pub fn fit(&self, stretch: &Stretch) -> Fit {
        let (n, rho, per_usual) = (stretch.whitened.n, self.correlation, self.usual.recip());
        let (moments, start) = match rho {
            0.0 => (stretch.whitened, 0.0),
            _ => (self.weighted(stretch), -0.5 * self.weight * (1.0 - rho * rho).ln()),
        };
        let (rows, per_row) = (n * self.weight, n.recip());
        let level = 0.5 * (1.0 + moments.n * self.weight * self.total * per_usual).ln();
        let fit = |slope: f64, means: f64, price: f64| {
            let variance = moments.squares(slope) * per_row + self.floor;
            let ratio = variance * per_usual;
            let code = start + price + 0.5 * rows * ratio;
            let usual = Fit { code, moments, slope, variance: self.usual };
            // r − 1 − log r ≤ (r − 1)²/(2·min(r, 1)), which spares most segments two logarithms.
            let excess = rows * (ratio - 1.0).powi(2);
            if excess <= 4.0 * ratio.min(1.0) || n < self.shortest_spread {
                return usual;
            }
            // The variance of a few rows is often small by chance, and a quiet segment's line
            // takes more digits to state.
            let log_ratio = ratio.ln();
            let own = 0.5 * (1.0 + rows).ln() + (means + 1.0) / (n - means - 1.0)
                - 0.5 * means * self.weight * log_ratio.min(0.0);
            let code = start + price + own + 0.5 * rows * (1.0 + log_ratio);
            if code < usual.code { Fit { code, variance, ..usual } } else { usual }
        };
        // A line pays half of what a change does. For less, it would pass for a faint step.
        let flat = fit(0.0, 1.0, level);
        let line = fit(moments.slope(), 2.0, 2.0 * level + 0.5 * self.penalty + self.rarity);
        if line.code < flat.code { line } else { flat }
    }
}

impl Cost for Lines<'_> {
    type Summary = Stretch;

    fn rows(&self) -> usize {
        self.points.values.len()
    }

    fn shortest(&self) -> usize {
        super::outliers::RUN + 1
    }

    fn penalty(&self) -> f64 {
        self.penalty
    }

    fn dearest_parameters(&self) -> f64 {
        2.0 * (self.rows() as f64).ln() + (self.total / self.usual).ln().max(0.0)
    }

    #[inline]
    fn summarise(&self, rows: Range<usize>) -> Stretch {
        let first = if rows.is_empty() { usize::MAX } else { rows.start };
        let whitened = match self.correlation {
            0.0 => Moments::of(self.points.within(rows)),
            _ => Moments::of(self.whitened(rows)),
        };
        Stretch { first, whitened }
    }

    #[inline]
    fn merge(&self, stretch: &mut Stretch, other: &Stretch) {
        stretch.first = stretch.first.min(other.first);
        stretch.whitened.merge(&other.whitened);
    }

    #[inline]
    fn code(&self, stretch: &Stretch) -> f64 {
        self.fit(stretch).code
    }

    /// Where a trend bends without a jump, the second line needs no level of its own.
    fn joint_code(&self, before: &Stretch, after: &Stretch, row: usize) -> f64 {
        let (before, after, time) = (self.fit(before), self.fit(after), self.points.times[row]);
        let apart = before.code + after.code;
        if before.slope == 0.0 && after.slope == 0.0 {
            return apart;
        }
        let [(left, left_error), (right, right_error)] = [before, after].map(|fit| {
            let Fit { moments, slope, variance, .. } = fit;
            let leverage = if slope == 0.0 { 0.0 } else { (time - moments.t).powi(2) / moments.tt };
            (moments.height(slope, time), variance * (moments.n.recip() + leverage))
        });
        let precision = self.weight / (left_error + right_error);
        let misfit = 0.5 * precision * (left - right).powi(2);
        apart + (misfit - 0.5 * (1.0 + precision * self.total).ln()).min(0.0)
    }
}
