//! A weak prior on each slope, which keeps collinear and separating columns finite.
//!
//! Its scale is that of the column's first deviations from its first value. So it needs no units,
//! and a column has no effect at all until it varies. It is normal between refits, and each refit
//! gives it the precision that makes it act as Student's t, which yields to a strong effect.

use crate::math::triangular::Triangular;

/// The floats for one column: the deviations counted, their mean square, the strength that a refit
/// has set (or zero), the precision in the factor, and that in the settled factor.
pub(super) const LEN: usize = 5;

/// A slope's precision, over its column's mean square.
pub(super) const STRENGTH: f64 = 0.5;
/// The degrees of freedom of Student's t.
const FREEDOM: f64 = 4.0;
/// The deviations that set a column's scale. Later outliers cannot tighten its prior.
const MOST_COUNTED: f64 = 32.0;
/// The prior is topped up when it has fallen this far short. No ratio of whole numbers ties with it.
const SHORTFALL: f64 = std::f64::consts::E;

/// Notes the scaled covariates of a row, and gives each slope its precision, at `strength` until a
/// refit has set another. Returns what that adds to the least penalised loss.
#[inline]
pub(super) fn renew(
    priors: &mut [f64],
    covariates: &[f64],
    strength: f64,
    factor: &mut Triangular<&mut [f64]>,
) -> f64 {
    let mut cost = 0.0;
    let columns = priors.as_chunks_mut().0.iter_mut().zip(covariates);
    for (column, ([counted, square, own, precision, _], &value)) in columns.enumerate() {
        if *counted < MOST_COUNTED && value != 0.0 {
            *counted += 1.0;
            *square += (value * value - *square) / *counted;
        }
        let wanted = *square * if *own > 0.0 { *own } else { strength };
        if wanted > SHORTFALL * *precision {
            cost += top_up(factor, covariates.len() + 2, column + 1, wanted - *precision);
            *precision = wanted;
        }
    }
    cost
}

/// Adds a fake row which says that this slope is zero, and returns what it costs.
#[cold]
fn top_up(
    factor: &mut Triangular<&mut [f64]>,
    columns: usize,
    slope: usize,
    precision: f64,
) -> f64 {
    let mut row = vec![0.0; columns];
    row[slope] = 1.0;
    factor.add(&mut row, precision, |_| 0.0);
    0.5 * std::mem::take(&mut factor.row_mut(columns - 1)[0])
}

/// Adds to a copy of the settled factor the part of the prior that it lacks. Returns the cost.
pub(super) fn complete(priors: &[f64], factor: &mut Triangular<&mut [f64]>) -> f64 {
    let (columns, len) = (priors.as_chunks::<LEN>().0.iter().enumerate(), priors.len() / LEN + 2);
    let lacking = columns.filter(|(_, [.., precision, settled])| precision > settled);
    lacking
        .map(|(j, [.., precision, settled])| top_up(factor, len, j + 1, precision - settled))
        .sum()
}

/// Sets each precision for these slopes, where a unit of loss is `scale` nats, unless all are about
/// right already. Returns whether it did.
pub(super) fn reweigh(priors: &mut [f64], slopes: &[f64], scale: f64) -> bool {
    let wanted = |square: f64, slope: f64| {
        STRENGTH / (scale * (1.0 + STRENGTH * square * slope * slope / FREEDOM)).min(1e12)
    };
    let columns = priors.as_chunks_mut::<LEN>().0;
    let is_off = columns.iter().zip(slopes).any(|(&[_, square, _, precision, settled], &slope)| {
        let wanted = (square * wanted(square, slope)).max(settled);
        wanted.max(precision) > SHORTFALL.sqrt() * wanted.min(precision)
    });
    for ([_, square, own, precision, settled], &slope) in columns.iter_mut().zip(slopes) {
        if is_off && *square > 0.0 {
            *own = wanted(*square, slope);
            *precision = (*own * *square).max(*settled);
        }
    }
    is_off
}

/// Notes that the `settled` factor has been copied from the whole one, before a row with these
/// scaled covariates. A column that first varies in that row has nothing there but its prior, which
/// is taken out so that refits can reweigh it.
pub(super) fn settle(priors: &mut [f64], covariates: &[f64], settled: &mut Triangular<&mut [f64]>) {
    let columns = priors.as_chunks_mut::<LEN>().0.iter_mut().zip(covariates);
    for (column, ([counted, .., precision, own], &value)) in columns.enumerate() {
        *own = *precision;
        if *counted == 1.0 && value != 0.0 {
            (*own, settled.row_mut(column + 1)[0]) = (0.0, 0.0);
        }
    }
}

/// The log determinant of the information in `factor`, if the rows' part of it is multiplied by
/// `share`.
pub(super) fn log_determinant(priors: &[f64], factor: Triangular<&[f64]>, share: f64) -> f64 {
    let precisions = priors.as_chunks::<LEN>().0.iter().map(|&[.., precision, _]| precision);
    let columns = factor.pivots().zip([0.0].into_iter().chain(precisions));
    let varied = columns.filter(|&(pivot, _)| pivot > 0.0);
    varied.map(|(pivot, prior)| (prior + (pivot - prior).max(0.0) * share).ln()).sum()
}

/// Follows a discount of the factors.
pub(super) fn discount(priors: &mut [f64], decay: f64) {
    for [.., precision, settled] in priors.as_chunks_mut::<LEN>().0 {
        (*precision, *settled) = (*precision * decay, *settled * decay);
    }
}

/// The prior's loss at these slopes.
pub(super) fn penalty(priors: &[f64], slopes: &[f64]) -> f64 {
    let columns = priors.as_chunks::<LEN>().0.iter().zip(slopes);
    columns.map(|([.., precision, _], slope)| 0.5 * precision * slope * slope).sum()
}
