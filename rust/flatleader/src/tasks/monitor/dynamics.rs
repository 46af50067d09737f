//! What the last rows say of the next: an autoregression, and a steady slope.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, flag, follow, limit};
use super::peaks::MEMORY;

/// The rows that a slope remembers.
const STEP_MEMORY: f64 = 24.0;

/// A regression on the last two residuals and their recent mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Autoregression {
    pub lags: [f64; 3],
    squares: [[f64; 3]; 3],
    products: [f64; 3],
    pub slopes: [f64; 3],
}

#[inline]
fn dot(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Autoregression {
    /// Zero, until the slopes explain more than chance would.
    #[inline]
    pub fn forecast(&self) -> f64 {
        let explained = dot(&self.slopes, &self.products).max(1e-9);
        dot(&self.slopes, &self.lags) * (1.0 - 6.0 / explained).max(0.0)
    }

    /// One Gauss–Seidel sweep of the ridge equations, with wild rows weighed down.
    #[inline(always)]
    pub fn learn(&mut self, residual: f64, scale: f64) {
        let (unit, [a, b, c]) = (scale.recip(), self.lags);
        let scaled = |value: f64| limit(value * unit, 1e9);
        let (x, y) = ([scaled(a), scaled(b), scaled(c)], scaled(residual));
        let weight = 1.0 / (1.0 + 0.1 * (y * y + x[0] * x[0]));
        for i in 0..3 {
            self.products[i] = 0.998 * self.products[i] + weight * x[i] * y;
            for (square, other) in self.squares[i].iter_mut().zip(x) {
                *square = 0.998 * *square + weight * x[i] * other;
            }
            let gap = self.products[i] - dot(&self.squares[i], &self.slopes) - 2.0 * self.slopes[i];
            self.slopes[i] += gap * (self.squares[i][i] + 2.0).recip();
        }
    }

    #[inline]
    pub fn push(&mut self, residual: f64) {
        self.lags = [residual, self.lags[0], self.lags[2] + 0.2 * (residual - self.lags[2])];
    }
}

/// The slope of a series that nearly always moves one way, as a counter or an economy does. The
/// level would lag far behind it. Any other trend is left to the level.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Trend {
    rows: f64,
    last: f64,
    /// The mean sign of the steps, and the mean of the last few.
    direction: f64,
    step: f64,
}

impl Trend {
    /// Learns a value, whose step counts as at most `reach` from the usual. Returns the slope.
    #[inline(always)]
    pub fn learn(&mut self, value: f64, reach: f64) -> f64 {
        let step = value - std::mem::replace(&mut self.last, value);
        let sign = flag(step > 0.0) - flag(step < 0.0);
        follow(&mut self.direction, sign, self.rows + 20.0, MEMORY / 5.0);
        let step =
            self.step + limit(step - self.step, if self.rows > 4.0 { reach } else { f64::MAX });
        follow(&mut self.step, step, self.rows, STEP_MEMORY);
        self.rows += 1.0;
        // It counts once three quarters of the steps go one way.
        self.step * clip(5.0 * (self.direction.abs() - 0.5), 0.0, 1.0)
    }
}
