//! The means of a one-parameter family whose likelihood is near the greatest.

use super::moments::Moments;
use super::{Estimate, Gap, Likelihood, Point, Univariate};
use crate::math::roots::halfway;

/// Newton's method doubles the digits, so a relative step this small is the last that matters.
const LAST_STEP: f64 = 1e-7;
/// After this many steps, every other one halves the bracket.
const PATIENCE: u32 = 8;

/// The least and the greatest μ with n·D(μ̂ ‖ μ) ≤ `slack`.
pub(super) fn means<U: Univariate>(family: &U, moments: &Moments, slack: f64) -> [f64; 2] {
    let likelihood = family.likelihood();
    let has_mean = |mean| likelihood.has_mean(Point::at([mean, 0.0]));
    let ends = [
        if has_mean(f64::MIN) { f64::NEG_INFINITY } else { 0.0 },
        if has_mean(f64::MAX) { f64::INFINITY } else { family.support().1 },
    ];
    if moments.weight == 0.0 || slack.is_infinite() {
        return ends;
    }
    ends.map(|end| solve(&likelihood, moments.estimate(), slack / moments.weight, end))
}

/// The μ between the estimate and `end` with D(μ̂ ‖ μ) = `divergence`.
///
/// √(2D) is nearly linear in μ, and dD/dμ = (μ − μ̂)/Var_μ, so Newton's method needs two or three
/// steps. A bracket keeps it inside the range, and settles bounds such as 10⁻³⁰⁰.
fn solve<L: Likelihood>(likelihood: &L, data: Estimate<f64>, divergence: f64, end: f64) -> f64 {
    let quadratic = |gap: Gap<f64>| {
        let member = Estimate { mean: gap.centre, ..data };
        likelihood.surprise(&member, &likelihood.fit(&member, None), gap).quadratic
    };
    let (centre, target) = (data.mean.value(), (2.0 * divergence).sqrt());
    let unit = Gap { delta: [1.0, 0.0], ..data.mean.from(data.mean) };
    let mut mean = centre + (target / quadratic(unit).sqrt()).copysign(end - centre);
    let (mut inside, mut outside, mut steps) = (centre, end, 0);
    loop {
        steps += 1;
        let is_between = |mean: f64| inside.min(outside) < mean && mean < inside.max(outside);
        if !is_between(mean) || (steps > PATIENCE && steps % 2 == 0) {
            mean = halfway(inside, outside);
            if !is_between(mean) {
                return outside;
            }
        }
        let gap = data.mean.from(Point::at([mean, 0.0]));
        let root = (2.0 * likelihood.deviance(gap)).sqrt();
        let step = (root - target) * root * gap.delta[0] / quadratic(gap);
        let room = gap.delta[0].abs().min((end - mean).abs());
        if step.abs() <= LAST_STEP * room && (root - target).abs() <= 1e-3 * target {
            return mean + step;
        }
        *if root < target { &mut inside } else { &mut outside } = mean;
        mean += step;
    }
}
