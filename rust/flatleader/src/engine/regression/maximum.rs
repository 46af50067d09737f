//! The maximum of a generalised linear model's likelihood, by Newton's method. Each iteration is
//! one pass over the rows.

use super::learner::coefficients;
use super::likelihood::{Dispersion, Likelihood, Pass};
use super::response::{LEAST_DEVIANCE, Response, gamma_hindsight};
use crate::engine::Fit;
use crate::error::{Error, Result};
use crate::math::triangular::Triangular;

/// Separating columns have no maximum, and gain about a factor e of what is left in each pass.
const MOST_PASSES: usize = 200;
/// The fall in the loss, in nats, below which one more step is exact.
pub(super) const LAST_FALL: f64 = 1e-10;

/// Where a descent ends.
pub(super) struct Found {
    pub theta: Vec<f64>,
    pub dispersion: f64,
    pub loss: f64,
    /// The factor whose solution this is, unless the passes ran out.
    pub factor: Option<Vec<f64>>,
}

/// Steps from `theta` until the loss would fall by less than `last_fall`, and then once more.
/// `pass` is as [`Likelihood::pass`].
pub(super) fn descend(
    pass: impl Fn(&[f64], Dispersion, Option<f64>) -> Result<Pass>,
    mut theta: Vec<f64>,
    (mut dispersion, is_free): Dispersion,
    last_fall: f64,
) -> Result<Found> {
    let (mut best, mut damping) =
        (Found { theta: theta.clone(), dispersion, loss: f64::INFINITY, factor: None }, 0.0_f64);
    for _ in 0..MOST_PASSES {
        let pass = pass(&theta, (dispersion, is_free), Some(damping))?;
        let rounding = 1e-13 * pass.loss.abs() + 1e-28 * pass.rows;
        // A unit of gamma deviance is worth about one over its mean.
        let tolerance =
            last_fall * if pass.is_deviance { (pass.loss / pass.rows).min(1.0) } else { 1.0 };
        if !pass.loss.is_finite() || pass.loss > best.loss + tolerance + rounding {
            theta.iter_mut().zip(&best.theta).for_each(|(own, best)| *own = own.midpoint(*best));
            dispersion = match is_free && dispersion.is_finite() {
                true => (dispersion * best.dispersion).sqrt(),
                false => best.dispersion,
            };
            damping = (4.0 * damping).clamp(1e-9, 1.0);
            continue;
        }
        damping /= 8.0;
        best = Found { theta, dispersion, loss: pass.loss, factor: None };
        let factor = Triangular::new(&pass.factor, best.theta.len() + 1);
        theta = factor.coefficients();
        let step: Vec<f64> = theta.iter().zip(&best.theta).map(|(new, old)| new - old).collect();
        let mut fall = 0.5 * factor.square(&step);
        if is_free && dispersion.is_finite() {
            dispersion = next_dispersion(dispersion, &pass);
            fall += (pass.slopes[0] * best.dispersion * (dispersion / best.dispersion).ln()).abs();
        }
        if fall <= tolerance + 1e-3 * rounding {
            return Ok(Found {
                theta,
                dispersion,
                loss: pass.loss - fall,
                factor: Some(pass.factor),
            });
        }
    }
    best.loss.is_finite().then_some(best).ok_or_else(|| Error::Range("this regression".into()))
}

impl Likelihood<'_> {
    pub fn descend(
        &self,
        theta: Vec<f64>,
        dispersion: Dispersion,
        last_fall: f64,
    ) -> Result<Found> {
        descend(|theta, at, damping| self.pass(theta, at, damping), theta, dispersion, last_fall)
    }

    /// The maximum, from a start near it. Without slopes, the intercept is put as a rate.
    pub fn fit(&self, theta: Vec<f64>, dispersion: f64, has_slopes: bool) -> Result<Fit> {
        let Found { theta, dispersion, .. } =
            self.descend(theta, (dispersion, self.response.has_grid()), LAST_FALL)?;
        let pass = self.pass(&theta, (dispersion, false), None)?;
        let information = Triangular::new(&pass.factor[..], theta.len() + 1);
        let (mut noise, mut best) = (1.0, (dispersion, pass.loss));
        if let Response::Gamma { shape } = self.response {
            let freedom =
                pass.rows - information.pivots().filter(|&pivot| pivot > 0.0).count() as f64;
            let deviance = if pass.loss < LEAST_DEVIANCE * pass.rows { 0.0 } else { pass.loss };
            noise = shape.map_or(pass.pearson / freedom, f64::recip).sqrt();
            best = gamma_hindsight(shape, deviance, pass.rows, pass.logarithms);
        }
        let parameters = coefficients(&theta, self.scaling, information, (0.0, 1.0, noise));
        Ok(Fit {
            hindsight: best.1,
            parameters: self.response.named(parameters, best.0, has_slopes),
        })
    }
}

/// Newton's step, in the logarithm on the way down. On the way up it is in the reciprocal, so that
/// it reaches the limit of no overdispersion.
fn next_dispersion(value: f64, pass: &Pass) -> f64 {
    let slope = pass.slopes[0] * value;
    let bend = pass.slopes[1] * value * value + slope;
    if slope <= 0.0 {
        let step = if bend < 0.0 { (-slope / bend).max(-2.0) } else { -1.0 };
        return (value * step.exp()).max(1e-12);
    }
    if value > 1e6 * pass.largest.max(1.0) {
        return f64::INFINITY;
    }
    value / if bend + slope < 0.0 { (1.0 + slope / (bend + slope)).max(0.03) } else { 0.3 }
}
