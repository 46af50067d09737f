//! Iterative refinement of least squares. Rotations alone lose digits in proportion to the square
//! of the condition number where residuals are large. Residuals in double precision win them back.

use super::learner::EachRow;
use super::scaling::Scaling;
use crate::error::Result;
use crate::math::triangular::{self, Triangular, dot};

/// A sum and its rounding error.
#[derive(Clone, Copy, Default)]
struct Double(f64, f64);

impl Double {
    /// Knuth's two-sum.
    fn sum(a: f64, b: f64) -> Self {
        let taken = (a + b) - a;
        Self(a + b, (a - ((a + b) - taken)) + (b - taken))
    }

    fn add_product(&mut self, a: Self, b: Self) {
        let product = a.0 * b.0;
        let Self(sum, lost) = Self::sum(self.0, product);
        *self = Self(sum, self.1 + (lost + a.0.mul_add(b.0, -product) + (a.0 * b.1 + a.1 * b.0)));
    }
}

fn scaled(scaling: Scaling<&[f64]>, column: usize, value: f64) -> Double {
    let (origin, per_unit) = scaling.of(column);
    let Double(high, low) = Double::sum(value, -origin);
    Double(high * per_unit, low * per_unit)
}

/// Writes the scaled covariates after the intercept's 1.
fn load(scaling: Scaling<&[f64]>, covariates: &[f64], row: &mut [Double]) {
    for (column, (own, &value)) in row[1..].iter_mut().zip(covariates).enumerate() {
        *own = scaled(scaling, column, value);
    }
}

/// A factor of the covariates with more digits, for the standard errors, if `factor` has lost any
/// that matter. Taking it out of each row in double precision leaves columns that are nearly
/// orthogonal, whose own factor corrects it.
pub(super) fn refined_factor(
    scaling: Scaling<&[f64]>,
    factor: Triangular<&[f64]>,
    rows: EachRow<'_>,
) -> Result<Option<Vec<f64>>> {
    let pivots: Vec<f64> = factor.pivots().collect();
    let is_slight =
        |(i, &pivot): (usize, &f64)| pivot > 0.0 && pivot < 1e12 * pivots[0] * scaling.floor(i);
    if !pivots.iter().enumerate().any(is_slight) {
        return Ok(None);
    }
    let len = pivots.len();
    let mut entries = vec![0.0; triangular::len(len + 1)];
    let mut second = Triangular::new(&mut entries[..], len + 1);
    let (mut row, mut left) = (vec![Double(1.0, 0.0); len], vec![0.0; len + 1]);
    rows(&mut |own| {
        load(scaling, own.covariates, &mut row);
        for i in 0..len {
            let value = Double::sum(row[i].0, row[i].1);
            left[i] = if pivots[i] > 0.0 { value.0 } else { 0.0 };
            let later = row[i + 1..].iter_mut().zip(factor.row(i).1);
            later.for_each(|(x, &u)| x.add_product(value, Double(-u, 0.0)));
        }
        second.add(&mut left, 1.0, |_| 0.0);
    })?;
    // Its U is the second one times the first.
    for i in 0..len {
        let own = second.row_mut(i);
        for j in (i + 1..len).rev() {
            let through: f64 = (i + 1..j).map(|k| own[k - i] * factor.row(k).1[j - k - 1]).sum();
            own[j - i] = factor.row(i).1[j - i - 1] + (own[j - i] + through);
        }
    }
    Ok(Some(entries))
}

/// The scaled coefficients and the residual sum of squares.
pub(super) fn refine(
    scaling: Scaling<&[f64]>,
    factor: Triangular<&[f64]>,
    rows: EachRow<'_>,
    response: impl Fn(f64) -> f64,
) -> Result<(Vec<f64>, f64)> {
    let (mut coefficients, mut squares) = (factor.coefficients(), factor.residual_squares());
    let len = coefficients.len();
    let mut row = vec![Double(1.0, 0.0); len];
    for _ in 0..4 {
        let (mut gradient, mut total) = (vec![Double::default(); len], Double::default());
        rows(&mut |own| {
            let mut residual = scaled(scaling, len - 1, response(own.y));
            load(scaling, own.covariates, &mut row);
            row.iter()
                .zip(&coefficients)
                .for_each(|(&x, &slope)| residual.add_product(x, Double(-slope, 0.0)));
            let residual = Double::sum(residual.0, residual.1);
            gradient.iter_mut().zip(&row).for_each(|(sum, &x)| sum.add_product(x, residual));
            total.add_product(residual, residual);
        })?;
        let gradient: Vec<f64> = gradient.iter().map(|sum| sum.0 + sum.1).collect();
        let correction = factor.solve(gradient.clone());
        // An exact fit stays one, whatever the rounding of its coefficients leaves.
        if squares > 0.0 {
            squares = (total.0 + total.1 - dot(&gradient, &correction)).max(0.0);
        }
        let mut has_settled = true;
        for (coefficient, step) in coefficients.iter_mut().zip(correction) {
            *coefficient += step;
            has_settled &= step.abs() <= 1e-8 * coefficient.abs();
        }
        if has_settled {
            break;
        }
    }
    Ok((coefficients, squares))
}
