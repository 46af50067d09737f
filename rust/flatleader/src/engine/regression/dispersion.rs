//! An unknown dispersion of counts: the negative binomial's r, or the beta-binomial's
//! concentration. A grid of values keeps the loss that each would have had.

use std::f64::consts::LN_2;
use std::sync::LazyLock;

/// The grid is the powers of two from 2^`FIRST` up.
pub(super) const POINTS: usize = 32;
const FIRST: f64 = -8.0;
/// The points that a polynomial between them passes through.
const SPAN: usize = 9;

fn at(position: f64) -> f64 {
    (position + FIRST).exp2()
}

pub(super) static VALUES: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| std::array::from_fn(|point| at(point as f64)));

/// One over each value.
pub(super) static RECIPROCALS: LazyLock<[f64; POINTS]> = LazyLock::new(|| VALUES.map(f64::recip));

/// The loss of the prior under which 1/(1 + value) has the arcsine law. It stops a few tame rows
/// from ruling out overdispersion.
static PRIOR: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| RECIPROCALS.map(|inverse| inverse.ln_1p() - 0.5 * inverse.ln()));

/// A polynomial through the points around the least of some values on the grid.
struct Least {
    position: f64,
    value: f64,
    curvature: f64,
    /// How far below `value` the true least may be.
    error: f64,
}

fn least(values: &[f64]) -> Least {
    let best = (0..POINTS).fold(0, |best, i| if values[i] < values[best] { i } else { best });
    if best == 0 || best == POINTS - 1 {
        // The loss may fall further past the grid, by at most this much in each octave.
        let fall = values[if best == 0 { 1 } else { best - 1 }] - values[best];
        return Least {
            position: best as f64,
            value: values[best],
            curvature: 0.0,
            error: 32.0 * fall,
        };
    }
    // Newton's divided differences, on points one apart.
    let first = best.saturating_sub(SPAN / 2).min(POINTS - SPAN);
    let mut terms: [f64; SPAN] = std::array::from_fn(|i| values[first + i] - values[best]);
    for order in 1..SPAN {
        for i in (order..SPAN).rev() {
            terms[i] = (terms[i] - terms[i - 1]) * (1.0 / order as f64);
        }
    }
    let distance = |position: f64, i: usize| position - (first + i) as f64;
    let evaluate = |position: f64| {
        terms.iter().enumerate().rev().fold([0.0; 3], |[value, slope, bend], (i, term)| {
            let x = distance(position, i);
            [value * x + term, slope * x + value, bend * x + 2.0 * slope]
        })
    };
    let mut position = best as f64;
    for _ in 0..3 {
        let [_, slope, bend] = evaluate(position);
        if bend > 0.0 {
            position = (position - slope / bend).clamp(best as f64 - 1.0, best as f64 + 1.0);
        }
    }
    let [fall, _, curvature] = evaluate(position);
    // The last two terms stand for those that are left out.
    let product = |count| (0..count).map(|i| distance(position, i)).product::<f64>().abs();
    let error = [SPAN - 2, SPAN - 1].map(|i| terms[i].abs() * product(i)).iter().sum();
    Least { position, value: values[best] + fall.min(0.0), curvature, error }
}

fn with_prior(losses: &[f64]) -> [f64; POINTS] {
    let prior = &*PRIOR;
    std::array::from_fn(|point| losses[point] + prior[point])
}

/// The most probable dispersion.
pub(super) fn estimate(losses: &[f64]) -> f64 {
    at(least(&with_prior(losses)).position)
}

/// The dispersion with the least loss, that loss, and by how much it may be too high.
pub(super) fn best(losses: &[f64]) -> (f64, f64, f64) {
    let Least { position, value, error, .. } = least(losses);
    (if position == (POINTS - 1) as f64 { f64::INFINITY } else { at(position) }, value, error)
}

/// Dispersions that stand for the posterior, each with a loss: its log weight is minus that.
pub(super) fn posterior(losses: &[f64]) -> Vec<(f64, f64)> {
    let values = with_prior(losses);
    let Least { position, value: lowest, curvature, .. } = least(&values);
    let sd = curvature.sqrt().recip();
    if sd * LN_2 < 0.01 {
        return vec![(at(position), 0.0)];
    }
    if sd < 0.4 {
        // Too narrow for the grid, and close to normal.
        let node = |z: f64| (at(position + z * sd), 0.5 * z * z);
        return [-3.0, -1.5, 0.0, 1.5].map(node).to_vec();
    }
    // An unlikely small value can own a far tail. An unlikely large one cannot.
    let matters = |&point: &usize| {
        values[point] - lowest < if (point as f64) < position { 25.0 } else { 3.0 }
    };
    (0..POINTS).filter(matters).map(|point| (at(point as f64), values[point] - lowest)).collect()
}
