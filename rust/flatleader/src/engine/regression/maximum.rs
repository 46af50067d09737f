//! The maximum-likelihood fit of a generalised linear model to a whole column, by Newton's method.
//! Each iteration is one pass, and the first starts from the stream's own estimate.

use super::dispersion::{Term, mixing_slopes};
use super::learner::{EachRow, coefficients};
use super::response::{Response, Row};
use super::scaling::Scaling;
use crate::engine::Fit;
use crate::error::{Error, Result};
use crate::family::univariate::{Estimate, Likelihood, Point};
use crate::family::{Gamma, Shape};
use crate::math::special::{Ratio, Stirling};
use crate::math::triangular::{self, Triangular, dot};

/// Separating columns have no maximum, and gain about a factor e of what is left in each pass.
const MOST_PASSES: usize = 200;
/// The fall in the loss, in nats, below which one more step is exact.
const LAST_FALL: f64 = 1e-10;

/// The gamma shape whose mean deviance is `spread`. It starts from `near`, and is left there.
pub(super) fn shape(spread: f64, near: &mut Option<Shape<f64>>) -> f64 {
    let estimate = Estimate { weight: 1.0, mean: Point::at([1.0, 0.0]), spread: [spread, 0.0] };
    let start = near.filter(|near| (near.shape * spread - 0.75).abs() < 0.3);
    near.insert(Gamma.fit(&estimate, start.as_ref())).shape
}

/// The best gamma shape, unless it is `known`, and the least loss of rows with this total deviance
/// and total logarithm.
pub(super) fn gamma(known: Option<f64>, deviance: f64, rows: f64, logarithms: f64) -> (f64, f64) {
    if known.is_none() && deviance == 0.0 {
        return (f64::INFINITY, f64::NEG_INFINITY);
    }
    let shape = known.unwrap_or_else(|| shape(deviance / rows, &mut None));
    (shape, shape * deviance + rows * Stirling::at(shape).value + logarithms)
}

pub(super) struct Problem<'a> {
    pub response: Response,
    pub has_slopes: bool,
    pub scaling: Scaling<&'a [f64]>,
    pub bounds: [f64; 2],
    pub rows: EachRow<'a>,
}

/// What one pass finds.
#[derive(Default)]
struct Pass {
    /// The loss, or the gamma deviance.
    loss: f64,
    rows: f64,
    largest: f64,
    /// For the gamma family, the totals of log y and of (y/mean − 1)².
    logarithms: f64,
    pearson: f64,
    /// The first two derivatives of the log likelihood in an unknown dispersion.
    slopes: [f64; 2],
    /// The weighted least squares whose solution is Newton's next point.
    factor: Vec<f64>,
}

impl Problem<'_> {
    pub fn solve(&self, mut theta: Vec<f64>, mut dispersion: f64) -> Result<Fit> {
        let (response, columns) = (self.response, theta.len() + 1);
        let is_gamma = matches!(response, Response::Gamma { .. });
        let (mut best, mut damping) = ((f64::INFINITY, theta.clone(), dispersion), 0.0_f64);
        for _ in 0..MOST_PASSES {
            let pass = self.pass(&theta, dispersion, Some(damping))?;
            let rounding = 1e-13 * pass.loss.abs() + 1e-28 * pass.rows;
            let tolerance = LAST_FALL * if is_gamma { pass.loss / pass.rows } else { 1.0 };
            if pass.loss.is_nan() || pass.loss > best.0 + tolerance + rounding {
                theta.iter_mut().zip(&best.1).for_each(|(own, best)| *own = own.midpoint(*best));
                dispersion =
                    if dispersion.is_finite() { (dispersion * best.2).sqrt() } else { best.2 };
                damping = (4.0 * damping).clamp(1e-9, 1.0);
                continue;
            }
            damping /= 8.0;
            best = (pass.loss, theta, dispersion);
            let factor = Triangular::new(&pass.factor, columns);
            theta = factor.coefficients();
            let step: Vec<f64> = theta.iter().zip(&best.1).map(|(new, old)| new - old).collect();
            let mut fall = 0.5 * factor.square(&step);
            if response.has_grid() && dispersion.is_finite() {
                dispersion = next_dispersion(dispersion, &pass);
                fall += (pass.slopes[0] * best.2 * (dispersion / best.2).ln()).abs();
            }
            if fall <= tolerance + 1e-3 * rounding {
                return self.finish(&theta, dispersion);
            }
        }
        if best.0.is_finite() {
            self.finish(&best.1, best.2)
        } else {
            Err(Error::Range("this regression".into()))
        }
    }

    fn finish(&self, theta: &[f64], dispersion: f64) -> Result<Fit> {
        let pass = self.pass(theta, dispersion, None)?;
        let information = Triangular::new(&pass.factor[..], theta.len() + 1);
        let (mut noise, mut best) = (1.0, (dispersion, pass.loss));
        if let Response::Gamma { shape } = self.response {
            let freedom =
                pass.rows - information.pivots().filter(|&pivot| pivot > 0.0).count() as f64;
            let deviance = if pass.loss < 1e-26 * pass.rows { 0.0 } else { pass.loss };
            noise = shape.map_or(pass.pearson / freedom, f64::recip).sqrt();
            best = gamma(shape, deviance, pass.rows, pass.logarithms);
        }
        let parameters = coefficients(theta, self.scaling, information, (0.0, 1.0, noise));
        Ok(Fit {
            hindsight: best.1,
            parameters: self.response.named(parameters, best.0, self.has_slopes),
        })
    }

    /// The factor holds Fisher's information, or the observed one plus `damping`/(1 + η²). A row far
    /// out on the logistic curve has next to none, and would otherwise be thrown to the wrong side.
    fn pass(&self, theta: &[f64], dispersion: f64, damping: Option<f64>) -> Result<Pass> {
        let is_last = damping.is_none();
        let (response, last, [low, high]) = (self.response, theta.len(), self.bounds);
        let (mut pass, mut row) = (Pass::default(), vec![0.0; last + 1]);
        let (mut entries, mut heaviest) = (vec![0.0; triangular::len(last + 1)], 0.0_f64);
        let mut factor = Triangular::new(&mut entries[..], last + 1);
        (self.rows)(&mut |own: Row<'_>| {
            row[0] = 1.0;
            self.scaling.apply(own.covariates, &mut row[1..last]);
            row[last] = dot(theta, &row);
            let eta = row[last].max(low).min(high);
            let mean = response.mean(eta, own.size);
            let slope = response.slope(&own, mean, dispersion);
            let (mut score, mut curvature) = (slope.score(), slope.curvature());
            // Past a bound, the loss goes on as a straight line.
            pass.loss += (score * (eta - row[last])).max(0.0);
            if let Response::Gamma { .. } = response {
                pass.loss += Ratio::of(own.y, mean.hits).gamma_deviance();
                pass.logarithms += if is_last { own.y.ln() } else { 0.0 };
                pass.pearson += score * score;
            } else {
                pass.loss += response.member(mean, dispersion).surprise(own.y).0;
            }
            let mut slopes_of = |Term { sign, share, count, mean }| {
                let [first, second] = mixing_slopes(share * dispersion, count, mean);
                pass.slopes[0] += sign * share * first;
                pass.slopes[1] += sign * share * share * second;
                [first, second]
            };
            if dispersion.is_finite() && response.is_proportion() {
                let [hits, misses, _] = Term::of_proportion(own.outcome(), mean).map(slopes_of);
                let (plain, pull) =
                    (response.slope(&own, mean, f64::INFINITY), dispersion * slope.p * slope.q);
                score = plain.score() + pull * (hits[0] - misses[0]);
                let bend =
                    (slope.q - slope.p) * (hits[0] - misses[0]) + pull * (hits[1] + misses[1]);
                curvature = (plain.information - pull * bend).max(0.1 * slope.information);
            } else if dispersion.is_finite() && response.has_grid() && !is_last {
                slopes_of(Term::of_count(own.y, mean.hits)[0]);
            }
            let weight =
                if is_last && !response.is_proportion() { slope.information } else { curvature };
            let weight = weight + damping.unwrap_or_default() / (1.0 + row[last].powi(2));
            (heaviest, pass.largest) =
                (heaviest.max(weight), pass.largest.max(own.y.max(mean.hits)));
            pass.rows += 1.0;
            factor
                .add_pulling(&mut row, weight, score, |pivot| heaviest * self.scaling.floor(pivot));
        })?;
        Ok(Pass { factor: entries, ..pass })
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
