//! How far residuals are from independent and normal, and what that is worth.

use std::f64::consts::{E, PI, TAU};

/// The furthest lag at which dependence is looked for.
pub(super) const LAGS: usize = 32;
/// How far the mode of a skewed distribution lies from its mean, in standard deviations: 0.7 for a
/// gamma of shape 2.
const SKEWED_MODE: f64 = 0.7;

/// Σ a·b, in an order that vectorises.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

/// What the best autoregression makes of some residuals.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dependence {
    /// Their mean square.
    pub variance: f64,
    /// The nats that it saves, less the price of its coefficients.
    pub saved: f64,
    /// How many times more a long sum varies than if they were independent. At least 1.
    pub inflation: f64,
}

impl Dependence {
    /// By the Levinson–Durbin recursion.
    pub fn of(residuals: &[f64]) -> Self {
        let (n, lags) = (residuals.len() as f64, LAGS.min(residuals.len() / 4));
        let mut products = vec![0.0; lags + 1];
        for start in (0..residuals.len()).step_by(1024) {
            let (rest, length) = (&residuals[start..], 1024.min(residuals.len() - start));
            for (lag, sum) in products.iter_mut().enumerate().take(rest.len()) {
                *sum += dot(&rest[..length], &rest[lag..]);
            }
        }
        let mut best = Self { variance: products[0] / n, saved: 0.0, inflation: 1.0 };
        let (mut coefficients, mut left) = (Vec::with_capacity(lags), 1.0);
        for lag in (1..=lags).take_while(|_| products[0] > 0.0) {
            let earlier = coefficients.iter().zip(products[1..lag].iter().rev());
            let explained: f64 = earlier.map(|(a, b)| a * b).sum();
            let partial = (products[lag] - explained) / (left * products[0]);
            let mirrored = coefficients.iter().zip(coefficients.iter().rev());
            coefficients = mirrored.map(|(a, b)| a - partial * b).chain([partial]).collect();
            left *= 1.0 - partial * partial;
            let saved = -0.5 * (n * left.ln() + lag as f64 * n.ln());
            if saved > best.saved {
                let inflation = left / (1.0 - coefficients.iter().sum::<f64>()).powi(2);
                best = Self { saved, inflation: inflation.max(1.0), ..best };
            }
        }
        best
    }
}

/// How many times too large a gain in normal log-likelihood tends to be, on standardised residuals.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overstatement {
    /// From their skewness and kurtosis alone.
    pub shape: f64,
    /// From their dependence as well.
    pub all: f64,
}

impl Overstatement {
    /// The greater eigenvalue of the covariance of the scores for the mean and the variance, which
    /// is the identity for independent normal residuals.
    pub fn of(residuals: &[f64], dependence: Dependence) -> Self {
        let squares: Vec<_> = residuals.iter().map(|z| z * z - dependence.variance).collect();
        let skewness = dot(residuals, &squares) / residuals.len() as f64;
        let volatility = Dependence::of(&squares);
        let greater = |mean: f64, variance: f64| {
            0.5 * (mean + variance) + (0.5 * (mean - variance)).hypot(skewness / 2f64.sqrt())
        };
        let variance = 0.5 * volatility.variance;
        Self {
            shape: greater(1.0, variance),
            all: greater(dependence.inflation, variance * volatility.inflation),
        }
    }
}

/// The nats that a heavy-tailed or a skewed code saves over the normal one, if either saves any.
pub(super) fn saved_by_shape(residuals: &[f64], variance: f64) -> f64 {
    let normal = 0.5 * residuals.len() as f64 * (TAU * E * variance).ln();
    let skewed = [-SKEWED_MODE, SKEWED_MODE].map(|mode| skewed_laplace(residuals, mode));
    (normal - student(residuals).min(skewed[0]).min(skewed[1])).max(0.0)
}

/// The code under a Laplace distribution with its own width on each side of the mode.
fn skewed_laplace(residuals: &[f64], mode: f64) -> f64 {
    let n = residuals.len() as f64;
    let sides = residuals.iter().map(|z| ((z - mode).max(0.0), (mode - z).max(0.0)));
    let (above, below) = sides.fold((0.0, 0.0), |sums, z| (sums.0 + z.0, sums.1 + z.1));
    n * (1.0 + 2.0 * ((above / n).sqrt() + (below / n).sqrt()).ln())
}

/// The code under Student's t with 3 degrees of freedom.
fn student(residuals: &[f64]) -> f64 {
    let n = residuals.len() as f64;
    // The mean absolute value of that t is 2√3/π, and its density 2/(π√3)/(1 + t²/3)².
    let width = residuals.iter().map(|z| z.abs()).sum::<f64>() / n * PI / 2.0;
    let per_width = width.recip();
    let logs = residuals
        .chunks(8)
        .map(|chunk| chunk.iter().map(|z| 1.0 + (z * per_width).powi(2)).product::<f64>().ln());
    2.0 * logs.sum::<f64>() + n * (width * PI / 2.0).ln()
}
