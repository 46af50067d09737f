//! Temme's uniform expansion of the incomplete gamma and beta functions near the mean of large
//! shapes, in the form of Gil, Segura and Temme (2012).
//!
//! The deviance is precision·η²/2. The tail is the integral of η/u against that Gaussian, where
//! u·du/dη = η·(1 + δu − (1 − δ²)u²/4). The skew δ is (b − a)/(a + b), and 1 for the gamma.

use super::normal::mills;
use crate::math::lanes::Real;

const GAMMA_TERMS: usize = 28;
const BETA_TERMS: usize = 19;

/// From this precision, and up to this deviance over it, [`beta`] is exact to 1e-15.
pub(super) const LEAST_PRECISION: f64 = 20.0;
pub(super) const REACH: f64 = 0.125;

/// η/u: row m is the coefficient of ηᵐ, in powers of δ.
const SLOPE: [[f64; GAMMA_TERMS]; GAMMA_TERMS] = {
    let mut one = [[0.0; GAMMA_TERMS]; GAMMA_TERMS];
    one[0][0] = 1.0;
    // u/η, its square and its inverse.
    let (mut u, mut square, mut slope) = (one, one, one);
    let mut m = 1;
    while m < GAMMA_TERMS {
        let mut power = m % 2;
        while power <= m {
            let mut rate = if power > 0 { u[m - 1][power - 1] } else { 0.0 };
            if m > 1 {
                let lifted = if power > 1 { square[m - 2][power - 2] } else { 0.0 };
                rate += (lifted - square[m - 2][power]) / 4.0;
            }
            square[m][power] = rate * 2.0 / (m + 2) as f64;
            u[m][power] = (square[m][power] - convolved(&u, &u, m, power)) / 2.0;
            slope[m][power] = -u[m][power] - convolved(&u, &slope, m, power);
            power += 2;
        }
        m += 1;
    }
    slope
};

type Table = [[f64; GAMMA_TERMS]; GAMMA_TERMS];

/// The coefficient of ηᵐ·δ^power in a product, leaving out the constant term of each factor.
const fn convolved(left: &Table, right: &Table, m: usize, power: usize) -> f64 {
    let (mut sum, mut i) = (0.0, 1);
    while i < m {
        let mut j = i % 2;
        while j <= power && j <= i {
            sum += left[i][j] * right[m - i][power - j];
            j += 2;
        }
        i += 1;
    }
    sum
}

/// The same at δ = 1.
const GAMMA_SLOPE: [f64; GAMMA_TERMS] = {
    let (mut sums, mut cell) = ([0.0; GAMMA_TERMS], 0);
    while cell < GAMMA_TERMS * GAMMA_TERMS {
        sums[cell / GAMMA_TERMS] += SLOPE[cell / GAMMA_TERMS][cell % GAMMA_TERMS];
        cell += 1;
    }
    sums
};

/// The far tail of Gamma(a, 1) over its kernel. `deviance` is over a, and `is_upper` says whether
/// the point lies above the mean.
#[inline(always)]
pub(super) fn gamma<T: Real>(a: T, deviance: T, is_upper: T::Mask) -> T {
    let side = T::select(is_upper, a.splat(1.0), a.splat(-1.0));
    expansion(
        a,
        deviance,
        side,
        GAMMA_TERMS,
        #[inline(always)]
        |m| a.splat(GAMMA_SLOPE[m]),
    )
}

/// The lower tail of a beta distribution over its kernel, below the mean. `deviance` is over the
/// precision.
#[inline(always)]
pub(super) fn beta<T: Real>(precision: T, skew: T, deviance: T) -> T {
    let is_narrow = precision.splat(2000.0).below(precision) & deviance.below(skew.splat(0.002));
    let square = skew.squared();
    expansion(
        precision,
        deviance,
        skew.splat(-1.0),
        if T::all(is_narrow) { 9 } else { BETA_TERMS },
        #[inline(always)]
        |m| {
            let mut sum = skew.splat(SLOPE[m][m]);
            for half in (0..m / 2).rev() {
                sum = sum.fma(square, skew.splat(SLOPE[m][2 * half + m % 2]));
            }
            if m % 2 == 1 { sum * skew } else { sum }
        },
    )
}

#[inline(always)]
fn expansion<T: Real>(
    precision: T,
    deviance: T,
    side: T,
    terms: usize,
    slope: impl Fn(usize) -> T,
) -> T {
    let (variance, root, distance) =
        (precision.inverse(), precision.sqrt(), (deviance * 2.0).sqrt());
    let eta = distance * side;
    let [mut sum, mut next, mut after_next] = [side.splat(0.0); 3];
    for m in (0..terms - 1).rev() {
        let coefficient = (variance * (m + 2) as f64).fma(after_next, slope(m + 1));
        sum = sum.fma(eta, coefficient);
        (next, after_next) = (coefficient, next);
    }
    let gaussian = (after_next * variance + 1.0) * mills(distance * root) * root;
    sum.fma(side, gaussian) * variance
}
