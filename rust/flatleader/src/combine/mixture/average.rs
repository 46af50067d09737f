//! From the components' per-row results to the mixture's.

use super::weights::{Best, Weights, tail_factors};
use crate::combine::grid::Grid;
use crate::data::outputs::{Outputs, put};
use crate::data::score::Score;
use crate::math::lanes::{Kernel, Real};
use crate::math::log_space::log_sum_exp_in_lanes;

/// Averages the components' results row by row, with the components across the lanes.
pub(super) struct Average<'a> {
    pub grid: Option<Grid>,
    pub allowance: Option<f64>,
    /// The components' scores before the first row.
    pub scores: &'a [Score],
    /// All the rows of the first component, then those of the second, and so on.
    pub results: Outputs<'a>,
    pub outputs: Outputs<'a>,
    pub rows: usize,
}

impl Kernel for Average<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let Self { grid, allowance, scores, results, mut outputs, rows } = self;
        let count = scores.len();
        let (mut log_weights, mut codelength) = Weights::of(scores).log_shares(zero);
        let mut terms = vec![f64::NEG_INFINITY; log_weights.len()];
        let losses = results.losses.as_deref().unwrap_or_default();

        for row in 0..rows {
            if losses[row..].iter().step_by(rows).all(|loss| loss.is_nan()) {
                outputs.columns().for_each(|column| column[row] = f64::NAN);
                continue;
            }
            let tails = [
                (&results.lower_tails, &mut outputs.lower_tails),
                (&results.upper_tails, &mut outputs.upper_tails),
            ];
            for (own, mixed) in tails {
                let Some(own) = own else { continue };
                if let Some(allowance) = allowance {
                    let each = tail_factors(&log_weights[..count], allowance, grid.is_some());
                    let each = each.zip(own[row..].iter().step_by(rows));
                    let largest = each.map(|(factor, tail)| factor + tail).reduce(f64::max);
                    put(mixed, row, largest.unwrap_or(f64::NAN));
                    continue;
                }
                for (index, term) in terms[..count].iter_mut().enumerate() {
                    // A member that has dropped out has NaN, which `max` passes over.
                    *term = (log_weights[index] + own[index * rows + row]).max(f64::NEG_INFINITY);
                }
                put(mixed, row, log_sum_exp_in_lanes(zero, &terms).min(0.0));
            }

            for (index, weight) in log_weights[..count].iter_mut().enumerate() {
                *weight = (*weight - losses[index * rows + row]).max(f64::NEG_INFINITY);
            }
            let loss = -log_sum_exp_in_lanes(zero, &log_weights);
            log_weights.iter_mut().for_each(|weight| *weight += loss);
            codelength += loss;
            put(&mut outputs.losses, row, loss);

            if let Some(own) = &results.hindsights {
                (0..count).for_each(|index| terms[index] = own[index * rows + row]);
                let Best { index: best, fall, .. } = Best::among(&terms[..count], grid);
                put(&mut outputs.hindsights, row, terms[best] - fall);
                put(&mut outputs.regrets, row, codelength - terms[best] + fall);
            }
        }
    }
}
