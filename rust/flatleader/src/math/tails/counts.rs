//! Counts with the variance μ(1 + cμ): binomial (c < 0), Poisson and negative binomial (c > 0).

use super::beta::BetaPoint;
use super::gamma::is_central;
use super::recurrence::series;
use super::{Tails, flatten, uniform};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, log_factorial_rest};

/// The plug-in distribution as seen from one count.
struct Count<T: Real> {
    x: Ratio<T>,
    log_mass: T,
    is_upper: T::Mask,
    /// The probability strictly past x on the far side, over that of x.
    beyond: T,
    /// 1 + cμ.
    dispersion: T,
    /// 1 + cx.
    dispersion_at_x: T,
}

impl<T: Real> Count<T> {
    /// E[Q − 1; tail] is the tail's second derivative in the natural parameter, over the variance.
    #[inline(always)]
    fn flattened(self, flattening: T) -> Tails<T> {
        let Ratio { top: x, bottom: mean, excess, .. } = self.x;
        let scaled = excess / self.dispersion;
        let own = flatten(x.splat(1.0), flattening, scaled * (excess / mean) - 1.0);
        let above = self.dispersion_at_x * (scaled + 1.0);
        let below = x / mean * (-excess - (self.dispersion - 1.0));
        let beyond = flatten(self.beyond, flattening, T::select(self.is_upper, above, below));
        Tails::from_masses(self.is_upper, self.log_mass, own, beyond)
    }
}

/// The Poisson family.
#[inline(always)]
pub fn poisson<T: Real>(x: Ratio<T>, flattening: T) -> Tails<T> {
    let (count, mean, zero, one) = (x.top, x.bottom, x.top.splat(0.0), x.top.splat(1.0));
    let (is_upper, deviance) = (zero.up_to(x.excess), x.poisson_deviance());
    let per_count = deviance / count;
    let central = is_central(count, per_count);

    let mut beyond = zero;
    if !T::all(central) {
        let top = T::select(central, zero, T::select(is_upper, mean, count));
        let rise = T::select(is_upper, one, zero);
        beyond = series(top, one - rise, T::select(is_upper, count + 1.0, mean), rise);
    }
    if !T::all(!central) {
        // P(X ≥ x) is the lower tail of Gamma(x, 1) at the mean, whose kernel is x·P(x).
        let ratio = count * uniform::gamma(count, per_count, !is_upper);
        beyond = T::select(central, T::select(is_upper, ratio - 1.0, ratio), beyond);
    }
    let log_mass = -deviance - log_factorial_rest(count);
    Count { x, log_mass, is_upper, beyond, dispersion: one, dispersion_at_x: one }
        .flattened(flattening)
}

/// The binomial family. `misses` is the estimate of the mean of `trials` − x.
#[inline(always)]
pub fn binomial<T: Real>(trials: T, x: Ratio<T>, misses: T, flattening: T) -> Tails<T> {
    let (p, q) = (x.bottom / trials, misses / trials);
    let is_upper = p.splat(0.0).up_to(x.excess);
    // Below the mean, count the misses: their far tail is an upper one.
    let point = BetaPoint { a: x.top, b: trials - x.top, x: p, y: q, shortfall: x.excess };
    let point = point.mirrored(!is_upper);
    let past = BetaPoint { a: point.a + 1.0, shortfall: point.shortfall + point.y, ..point };
    let Tails { lower, upper } = Count {
        x: Ratio { top: point.a, bottom: point.x * trials, excess: point.shortfall, ..x },
        log_mass: log_binomial(point),
        is_upper: is_upper | !is_upper,
        beyond: point.b * point.x * past.lower_ratio(),
        dispersion: point.y,
        dispersion_at_x: point.b / trials,
    }
    .flattened(flattening);
    Tails { lower: T::select(is_upper, lower, upper), upper: T::select(is_upper, upper, lower) }
}

/// The negative binomial family, which is the geometric for `r` = 1.
#[inline(always)]
pub fn negative_binomial<T: Real>(r: T, x: Ratio<T>, flattening: T) -> Tails<T> {
    let (count, total) = (x.top, r + x.bottom);
    let (p, q) = (r / total, x.bottom / total);
    let point = BetaPoint { a: count, b: r, x: q, y: p, shortfall: p * x.excess };
    let past = BetaPoint { a: count + 1.0, shortfall: point.shortfall + p, ..point };
    let is_upper = r.splat(0.0).up_to(x.excess) & past.is_low();
    let far = BetaPoint {
        a: T::select(is_upper, past.a, point.a),
        shortfall: T::select(is_upper, past.shortfall, point.shortfall),
        ..point
    };
    let kernel = T::select(is_upper, (count + r) * q, count);
    Count {
        x,
        log_mass: log_negative_binomial(point),
        is_upper,
        beyond: kernel * far.mirrored(!is_upper).lower_ratio(),
        dispersion: total / r,
        dispersion_at_x: count / r + 1.0,
    }
    .flattened(flattening)
}

/// The log probability of a hits and b misses, where x is the chance of a hit.
#[inline(always)]
pub(crate) fn log_binomial<T: Real>(point: BetaPoint<T>) -> T {
    let (a, b) = (point.a, point.b);
    a.outlined(
        #[inline(always)]
        move || {
            log_factorial_rest(a + b)
                - log_factorial_rest(a)
                - log_factorial_rest(b)
                - point.deviance()
        },
    )
}

/// The log probability of a hits before the b-th miss.
#[inline(always)]
pub(crate) fn log_negative_binomial<T: Real>(point: BetaPoint<T>) -> T {
    let (a, b) = (point.a, point.b);
    a.outlined(
        #[inline(always)]
        move || {
            Stirling::at(a + b).value
                - Stirling::at(b).value
                - log_factorial_rest(a)
                - point.deviance()
        },
    )
}

/// The log probability of a count under the negative binomial family.
pub(crate) fn log_negative_binomial_mass(r: f64, x: Ratio<f64>) -> f64 {
    let (p, q) = (r / (r + x.bottom), x.bottom / (r + x.bottom));
    log_negative_binomial(BetaPoint { a: x.top, b: r, x: q, y: p, shortfall: p * x.excess })
}
