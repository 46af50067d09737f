//! How the components stand: what each weighs in the next forecast, and which is best in hindsight.

use crate::combine::grid::{Grid, refine};
use crate::data::score::Score;
use crate::math::lanes::{MAX_LANES, Real};
use crate::math::log_space::log_sum_exp_in_lanes;

/// A grid's limit is the best member unless another beats it by more than this share of its loss.
const ROUNDING: f64 = 1e-13;

/// `loss − least`, which is 0 also where both are infinite.
pub(super) fn behind(loss: f64, least: f64) -> f64 {
    if loss == least { 0.0 } else { loss - least }
}

/// The components' weights, relative to that of the one with the shortest codelength.
pub(super) struct Weights {
    shortest: f64,
    logs: Vec<f64>,
}

impl Weights {
    pub fn of(scores: &[Score]) -> Self {
        let codelengths = scores.iter().map(|score| score.codelength);
        let shortest = codelengths.clone().fold(f64::INFINITY, f64::min);
        Self { shortest, logs: codelengths.map(|own| 0.0 - behind(own, shortest)).collect() }
    }

    /// Each component's share of the next forecast.
    pub fn shares(&self) -> Vec<f64> {
        let total: f64 = self.logs.iter().map(|log| log.exp()).sum();
        self.logs.iter().map(|log| log.exp() / total).collect()
    }

    /// The logarithms of those shares, padded with −∞ to whole vectors, and the codelength of the
    /// mixture.
    #[inline(always)]
    pub fn log_shares<T: Real>(self, zero: T) -> (Vec<f64>, f64) {
        let Self { shortest, mut logs } = self;
        let count = logs.len();
        logs.resize(count.next_multiple_of(MAX_LANES), f64::NEG_INFINITY);
        let total = log_sum_exp_in_lanes(zero, &logs);
        logs.iter_mut().for_each(|log| *log -= total);
        (logs, shortest - total + (count as f64).ln())
    }
}

/// The component that is best in hindsight.
pub(super) struct Best {
    pub index: usize,
    /// Where on the grid the best member lies.
    pub position: f64,
    /// How much better that member is than the component.
    pub fall: f64,
}

impl Best {
    pub fn among(hindsights: &[f64], grid: Option<Grid>) -> Self {
        let points = grid.map_or(hindsights.len(), |grid| grid.points as usize);
        let index = (0..points).min_by(|&a, &b| hindsights[a].total_cmp(&hindsights[b]));
        let index = index.unwrap_or_default();
        let (position, fall) = grid.map_or((0.0, 0.0), |_| refine(&hindsights[..points], index));
        match hindsights.get(points) {
            Some(limit) if limit - (hindsights[index] - fall) <= ROUNDING * limit.abs() => {
                Self { index: points, position: f64::INFINITY, fall: 0.0 }
            }
            _ => Self { index, position, fall },
        }
    }

    pub fn of(scores: &[Score], grid: Option<Grid>) -> Self {
        Self::among(&scores.iter().map(|score| score.hindsight).collect::<Vec<_>>(), grid)
    }
}

/// A member with a smaller log factor has none, so it changes nothing by falling asleep.
const LEAST_FACTOR: f64 = -30.0;

/// Turns the members' log weights into the log factors on their tails.
///
/// If a member is true, another's weight exceeds `allowance` times its own with a probability of
/// about 1/`allowance`, and only then is its tail scaled down. On a grid the truth lies between two
/// points, so each point takes the best weight among its neighbours.
#[inline]
pub(super) fn tail_factors(
    log_weights: &[f64],
    allowance: f64,
    is_grid: bool,
) -> impl Iterator<Item = f64> {
    let (count, reach) = (log_weights.len(), usize::from(is_grid));
    let best = |weights: &[f64]| weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let lift = allowance.ln() - best(log_weights);
    let near = move |index: usize| index.saturating_sub(reach)..count.min(index + reach + 1);
    (0..count).map(move |index| match best(&log_weights[near(index)]) + lift {
        ..LEAST_FACTOR => f64::NEG_INFINITY,
        factor => factor.min(0.0),
    })
}
