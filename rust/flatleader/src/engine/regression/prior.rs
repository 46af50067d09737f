//! A weak normal prior on each slope, which keeps collinear and separating columns finite.
//!
//! Its scale is that of the column's first deviations from its first value. So it needs no units,
//! and a column has no effect at all until it varies.

use crate::math::triangular::Triangular;

/// The floats for one column: the deviations counted, their mean square, and the precision that
/// the factor holds.
pub(super) const LEN: usize = 3;

/// The deviations that set a column's scale. Later outliers cannot tighten its prior.
const MOST_COUNTED: f64 = 32.0;
/// The prior is topped up when it has fallen this far short. No ratio of whole numbers ties with it.
const SHORTFALL: f64 = std::f64::consts::E;

/// Notes the scaled covariates of a row, and gives each slope the precision of `strength` times its
/// column's mean square. Returns what that adds to the least penalised loss.
#[inline]
pub(super) fn renew(
    priors: &mut [f64],
    covariates: &[f64],
    strength: f64,
    factor: &mut Triangular<&mut [f64]>,
) -> f64 {
    let mut cost = 0.0;
    let columns = priors.as_chunks_mut().0.iter_mut().zip(covariates);
    for (column, ([counted, square, held], &value)) in columns.enumerate() {
        if *counted < MOST_COUNTED && value != 0.0 {
            *counted += 1.0;
            *square += (value * value - *square) / *counted;
        }
        let wanted = strength * *square;
        if wanted > SHORTFALL * *held {
            cost += top_up(factor, covariates.len() + 2, column + 1, wanted - *held);
            *held = wanted;
        }
    }
    cost
}

/// Adds a fake row which says that this slope is zero.
#[cold]
fn top_up(
    factor: &mut Triangular<&mut [f64]>,
    columns: usize,
    slope: usize,
    precision: f64,
) -> f64 {
    let mut row = vec![0.0; columns];
    row[slope] = 1.0;
    let before = std::mem::replace(&mut factor.row_mut(columns - 1)[0], 0.0);
    factor.add(&mut row, precision, |_| 0.0);
    0.5 * std::mem::replace(&mut factor.row_mut(columns - 1)[0], before)
}

/// Follows a discount of the factor.
pub(super) fn discount(priors: &mut [f64], decay: f64) {
    priors.as_chunks_mut::<LEN>().0.iter_mut().for_each(|[.., held]| *held *= decay);
}

/// The prior's loss at these slopes.
pub(super) fn penalty(priors: &[f64], slopes: &[f64]) -> f64 {
    let columns = priors.as_chunks::<LEN>().0.iter().zip(slopes);
    columns.map(|([.., held], slope)| 0.5 * held * slope * slope).sum()
}
