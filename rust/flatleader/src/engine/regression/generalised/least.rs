//! The least loss so far: what each row adds to it, and the hindsight that it gives.

use super::newton::{Start, Step};
use super::summary::{OUTCOMES, Parts, ROWS, SIZES, SLOPES};
use super::{Generalised, grid, prior};
use crate::engine::regression::counts::Split;
use crate::engine::regression::dispersion;
use crate::engine::regression::estimate::Estimate;
use crate::engine::regression::learner::Work;
use crate::engine::regression::response::{LEAST_DEVIANCE, Response, Row, gamma_hindsight};
use crate::math::special::Ratio;

/// Below this share of the information about η, a row's doubt about its mean is of no account to
/// the grid, which then has a quicker formula.
const SLIGHT: f64 = 1.0 / 256.0;
/// What a test takes off the hindsight for each coefficient, since the prior has held it back.
const FOR_THE_PRIOR: f64 = 1.0;

impl Generalised {
    /// Leaves in `work` the row's loss at this mean, for each of the [points](Self::points).
    pub(super) fn losses(&self, row: &Row<'_>, mean: Split, work: &mut Work) {
        if self.response.has_grid() {
            grid::losses(self.response, row, mean, 0.0, work);
        } else {
            work.losses[0] = self.response.loss(row, mean, work.dispersion, &mut work.carriers);
        }
    }

    /// A loss that no mean and no unknown dispersion can better.
    pub(super) fn saturated(&self, row: &Row<'_>, work: &mut Work) -> f64 {
        match self.response {
            Response::Gamma { .. } => 0.0,
            response => {
                let r = if response.has_grid() { f64::INFINITY } else { work.dispersion };
                work.carriers.of(response.counts(r), row.outcome())
            }
        }
    }

    /// The fake half count's part in the least loss of the rows so far and of any `next`.
    pub(super) fn start_cost(&self, header: &[f64], next: Option<&Row<'_>>) -> f64 {
        let [y, size, rows] = next.map_or([0.0; 3], |row| [row.y, row.size, 1.0]);
        if self.is_gamma() || !self.response.is_conjugate() {
            return 0.0;
        }
        let family = self.response.counts(self.dispersion(header));
        family.start_cost(header[OUTCOMES] + y, header[SIZES] + size, header[ROWS] + rows)
    }

    /// How much the least loss grows with a row: at each point by the losses that this leaves in
    /// `work`, and at all of them by the result.
    #[inline]
    pub(super) fn growth(
        &self,
        row: &Row<'_>,
        estimate: &Estimate,
        step: &Step,
        work: &mut Work,
    ) -> f64 {
        if self.response.is_conjugate() {
            work.losses[0] = self.conjugate_growth(row, step, work);
            return 0.0;
        }
        let (mean, leverage, _) = self.tempered(row, work);
        let share = leverage * step.information;
        if share < SLIGHT && !step.is_long {
            // The loss before the step, less what the step gains.
            self.losses(row, mean, work);
            return -0.5 * step.shift * step.pull;
        }
        // The loss of a predictive distribution, less Laplace's term.
        match estimate.member.widened(estimate.weight).filter(|_| !self.response.has_grid()) {
            Some(predictive) => work.losses[0] = predictive.surprise(row.y).0,
            None => grid::losses(self.response, row, mean, leverage, work),
        }
        -0.5 * share.ln_1p()
    }

    /// The row's own loss after its step, and what the step costs the earlier rows.
    #[inline]
    fn conjugate_growth(&self, row: &Row<'_>, step: &Step, work: &mut Work) -> f64 {
        let Start { eta, bounds: [low, high], mean, leverage, likeness, slope, .. } = work.start;
        let (response, dispersion) = (self.response, work.dispersion);
        let weight = (leverage * slope.information).recip();
        let after = mean.joined(weight, row.outcome());
        let moved = match self.is_gamma() {
            true => Ratio { likely_one: true, ..Ratio::of(mean.hits, after.hits) }.gamma_deviance(),
            false => response.counts(dispersion).divergence(mean, after),
        };
        let mut growth = response.loss(row, after, dispersion, &mut work.carriers) + weight * moved;
        if step.is_long {
            let after = response.mean((eta + step.shift).max(low).min(high), row.size);
            let own = response.loss(row, after, dispersion, &mut work.carriers);
            let implicit = own + 0.5 * step.shift.powi(2) / leverage;
            growth = implicit + likeness * (growth - implicit);
        }
        if growth.abs() < LEAST_DEVIANCE { 0.0 } else { growth }
    }

    /// The dispersion that is best in hindsight, and the least loss with no prior.
    pub(super) fn best(&self, summary: &[f64]) -> (f64, f64) {
        let Parts { header, priors, least, factor, .. } = self.parts(summary);
        let penalty = prior::penalty(priors, &factor.coefficients()[1..]);
        let (dispersion, loss, error) = match self.response {
            Response::Gamma { shape } => {
                let floor = if self.is_cautious { 0.0 } else { 0.02 * least[0] };
                let deviance = (least[0] - penalty).max(floor);
                let (shape, loss) =
                    gamma_hindsight(shape, deviance, header[ROWS], header[OUTCOMES]);
                (shape, loss, 0.0)
            }
            response if response.has_grid() => {
                let (best, loss, error) = dispersion::best(least);
                (best, loss - penalty, error)
            }
            _ => (self.dispersion(header), least[0] - penalty - self.start_cost(header, None), 0.0),
        };
        let allowance = error + FOR_THE_PRIOR * (1.0 + header[SLOPES]);
        (dispersion, if self.is_cautious { loss - allowance } else { loss })
    }
}
