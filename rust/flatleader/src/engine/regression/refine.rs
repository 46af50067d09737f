//! Iterative refinement of least squares. Rotations alone lose digits in proportion to the square
//! of the condition number where residuals are large. Residuals in double precision win them back.

use super::learner::EachRow;
use super::scaling::Scaling;
use crate::error::Result;
use crate::math::triangular::{Triangular, dot};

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

/// The scaled coefficients and the residual sum of squares.
pub(super) fn refine(
    scaling: Scaling<&[f64]>,
    factor: Triangular<&[f64]>,
    rows: EachRow<'_>,
    response: impl Fn(f64) -> f64,
) -> Result<(Vec<f64>, f64)> {
    let (mut coefficients, mut squares) = (factor.coefficients(), factor.residual_squares());
    let len = coefficients.len();
    let scaled = |column: usize, value: f64| {
        let (origin, per_unit) = scaling.of(column);
        let Double(high, low) = Double::sum(value, -origin);
        Double(high * per_unit, low * per_unit)
    };
    let mut row = vec![Double(1.0, 0.0); len];
    for _ in 0..4 {
        let (mut gradient, mut total) = (vec![Double::default(); len], Double::default());
        rows(&mut |own| {
            let mut residual = scaled(len - 1, response(own.y));
            row[1..]
                .iter_mut()
                .zip(own.covariates)
                .enumerate()
                .for_each(|(j, (x, &value))| *x = scaled(j, value));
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
