//! The noise of [`Lines`], estimated from what a partition leaves.

use super::alternate::{Adaptive, EFFECTIVE_ROWS, Refit};
use super::lines::Lines;
use super::moments::Moments;
use super::residuals::{Dependence, Overstatement, saved_by_shape};
use crate::tasks::changes::search::{Cost, penalty, segments};

/// Correlated noise that leaves fewer independent rows than this cannot be told from a random walk.
const LIKE_A_WALK: f64 = 6.0;
/// Where this many rows count as one, as at a correlation of 0.98, an outline says more than any
/// line, until there are [`EFFECTIVE_ROWS`] independent rows.
const LONG_MEMORY: f64 = 100.0;

impl Adaptive for Lines<'_> {
    fn refit(&self, changes: &[usize]) -> Refit<Self> {
        let n = self.rows() as f64;
        let (mut residuals, rho, lines) = self.residuals(changes);
        let mut spreads = Vec::with_capacity(changes.len() + 1);
        for rows in segments(changes, self.rows()) {
            let own = &mut residuals[rows];
            (1..own.len()).rev().for_each(|row| own[row] -= rho * own[row - 1]);
            own[0] *= (1.0 - rho * rho).sqrt();
            let count = own.len() as f64;
            let variance = own.iter().map(|e| e * e).sum::<f64>() / count + self.floor;
            let per_sd = variance.sqrt().recip();
            own.iter_mut().for_each(|e| *e *= per_sd);
            spreads.push((variance, count));
        }
        let (usual, penalty) = (usual_variance(spreads, n), penalty(self.rows(), changes.len()));
        let rarity = ((changes.len() as f64 + 2.0 - lines) / (lines + 1.0)).ln().max(0.0);
        let dependence = Dependence::of(&residuals);
        let inflation = dependence.inflation;
        let model =
            Self { usual, rarity, correlation: rho, inflation, weight: 1.0, penalty, ..*self };
        let fits = segments(changes, self.rows()).map(|rows| model.code(&model.summarise(rows)));
        let code =
            fits.sum::<f64>() + 0.5 * n * usual.ln() + if rho > 0.0 { 0.5 * n.ln() } else { 0.0 }
                - dependence.saved
                - saved_by_shape(&residuals, dependence.variance);
        Refit {
            model,
            code,
            is_uncorrelated: rho < 0.1,
            overstatement: Overstatement::of(&residuals, dependence),
        }
    }

    fn wanders(&self) -> bool {
        let (n, rho) = (self.rows() as f64, self.correlation);
        // The rows that count as one: by the correlation of neighbours, and by all dependence.
        let near = (1.0 + rho) / (1.0 - rho);
        let far = near * self.inflation;
        (rho > 0.85 && n / near < LIKE_A_WALK) || (far > LONG_MEMORY && n / far < EFFECTIVE_ROWS)
    }

    fn correlation(&self) -> f64 {
        self.correlation
    }

    fn tempered(self, overstatement: f64) -> Self {
        Self { weight: self.weight / overstatement, ..self }
    }
}

impl Lines<'_> {
    /// The values less their segments' lines, the correlation of neighbours if it pays, and the
    /// number of segments that slope.
    fn residuals(&self, changes: &[usize]) -> (Vec<f64>, f64, f64) {
        let (n, mut residuals) = (self.rows() as f64, Vec::with_capacity(self.rows()));
        let (mut products, mut squares, mut lines) = (0.0, 0.0, 0.0);
        for rows in segments(changes, self.rows()) {
            // Ordinary least squares, which is sound even if the model's correlation is far off.
            let (fit, points) = (self.fit(&self.summarise(rows.clone())), self.points);
            let moments = if self.correlation == 0.0 {
                fit.moments
            } else {
                Moments::of(points.within(rows.clone()))
            };
            let slope = if fit.slope == 0.0 { 0.0 } else { moments.slope() };
            residuals
                .extend(points.within(rows.clone()).map(|(t, x)| x - moments.height(slope, t)));
            let own = &residuals[rows];
            let inner = own[1..own.len() - 1].iter().map(|e| e * e).sum::<f64>();
            products += own.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / fit.variance;
            squares += (inner + self.floor * own.len() as f64) / fit.variance;
            lines += f64::from(fit.slope != 0.0);
        }
        // Each fitted parameter hides (1 + ρ)/n of the correlation.
        let (raw, fitted) = (products / squares, 2.0 * changes.len() as f64 + 1.0 + lines);
        let rho = (raw + fitted * (1.0 + raw) / n).clamp(0.0, 1.0 - n.recip());
        (residuals, if n * rho * rho > n.ln() { rho } else { 0.0 }, lines)
    }
}

/// The pooled variance of the segments that are within three standard errors of the median row's.
fn usual_variance(mut spreads: Vec<(f64, f64)>, rows: f64) -> f64 {
    spreads.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut seen = 0.0;
    let middle = spreads
        .iter()
        .take_while(|(_, count)| {
            seen += count;
            seen < rows / 2.0
        })
        .count();
    let median = spreads[middle].0;
    let near =
        spreads.iter().filter(|(variance, count)| (variance / median).ln().powi(2) * count < 18.0);
    let (squares, count) =
        near.fold((0.0, 0.0), |sums, (v, count)| (sums.0 + v * count, sums.1 + count));
    squares / count
}
