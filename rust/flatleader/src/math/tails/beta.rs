//! The incomplete beta function, as a tail of Beta(a, b) at x over the kernel xᵃyᵇ/B(a, b).

use super::quadrature::log_integral;
use super::recurrence::continued_fraction;
use super::{Tails, each_lane};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, exp_rest, ln};

/// Beta(a, b) and a point x in it.
#[derive(Clone, Copy)]
pub(super) struct BetaPoint<T> {
    pub a: T,
    pub b: T,
    pub x: T,
    /// 1 − x.
    pub y: T,
    /// a·y − b·x, which is positive below the mean.
    pub shortfall: T,
}

impl<T: Real> BetaPoint<T> {
    /// Beta(b, a) at y in the lanes of `mask`, which exchanges the tails.
    #[inline(always)]
    pub fn mirrored(self, mask: T::Mask) -> Self {
        Self {
            a: T::select(mask, self.b, self.a),
            b: T::select(mask, self.a, self.b),
            x: T::select(mask, self.y, self.x),
            y: T::select(mask, self.x, self.y),
            shortfall: T::select(mask, -self.shortfall, self.shortfall),
        }
    }

    /// Whether x < (a + 1)/(a + b + 2), where the lower tail is the one that converges quickly.
    #[inline(always)]
    pub fn is_low(self) -> T::Mask {
        (self.x - self.y).below(self.shortfall)
    }

    /// How far the log of xᵃyᵇ lies below its maximum.
    #[inline(always)]
    pub fn deviance(self) -> T {
        let (total, excess) = (self.a + self.b, self.shortfall);
        let hits = Ratio { top: self.a, bottom: total * self.x, excess, likely_one: false };
        let misses = Ratio { top: self.b, bottom: total * self.y, excess: -excess, ..hits };
        hits.poisson_deviance() + misses.poisson_deviance()
    }

    /// The log of the kernel.
    #[inline(always)]
    pub fn log_kernel(self) -> T {
        log_peak(self.a, self.b) - self.deviance()
    }

    /// The lower tail over the kernel, by the continued fraction of DiDonato and Morris (1992).
    /// The shortfall must exceed −1.
    #[inline(always)]
    pub fn lower_ratio(self) -> T {
        let Self { a, b, x, y, shortfall } = self;
        let variance = a * (b / (a + b));
        let slow = a.splat(2000.0).below(variance) & shortfall.squared().below(variance * 2.0);
        let ratio = continued_fraction(
            a / (a + 1.0) * (shortfall + 1.0),
            !slow,
            #[inline(always)]
            |n| {
                let per_span = (a + (2.0 * n - 1.0)).inverse();
                let (common, earlier) = ((b - n) * x * n * per_span, a + (n - 1.0));
                let drift = (y + 1.0) * n + (shortfall + 1.0);
                (
                    earlier * per_span * common * ((earlier + b) * x),
                    common + (a + n) / (a + (2.0 * n + 1.0)) * drift + n,
                )
            },
        )
        .inverse();
        if T::all(!slow) {
            return ratio;
        }
        let is_slow = T::select(slow, a.splat(1.0), a.splat(0.0));
        each_lane([is_slow, ratio, a + b, x, y, shortfall], integrated_if_slow)[0]
    }

    /// Both tails.
    #[inline(always)]
    pub fn tails(self) -> Tails<T> {
        let is_upper = !self.is_low();
        let low = self.mirrored(is_upper);
        let far = self.log_kernel() + ln(low.lower_ratio());
        let is_inside = far.splat(0.0).below(low.x * (low.a + low.b));
        Tails::from_far(is_upper, T::select(is_inside, far, far.splat(f64::NEG_INFINITY)))
    }
}

/// Near the mean of two large shapes, quadrature is quicker than the continued fraction.
#[inline(never)]
fn integrated_if_slow([is_slow, ratio, total, x, y, shortfall]: [f64; 6]) -> [f64; 1] {
    if is_slow == 0.0 {
        return [ratio];
    }
    let log_kernel = |t: f64| -shortfall * t - total * logit_deviance(x, y, -t);
    [log_integral(log_kernel, (total * x * y).sqrt().recip(), f64::INFINITY).exp()]
}

/// The log of the kernel's maximum, which it takes at the mean.
#[inline(always)]
pub(super) fn log_peak<T: Real>(a: T, b: T) -> T {
    Stirling::at(a + b).value - Stirling::at(a).value - Stirling::at(b).value
}

/// The divergence from Bernoulli(p) to the one whose log odds are `t` higher, with q = 1 − p.
pub(super) fn logit_deviance(p: f64, q: f64, t: f64) -> f64 {
    let (p, q, t) = if t < 0.0 { (q, p, -t) } else { (p, q, t) };
    if q * t > 600.0 {
        return q * t + p.ln();
    }
    (q * exp_rest(-p * t) + p * exp_rest(q * t)).ln_1p()
}

/// Student's distribution with `freedom` degrees of freedom, at t = `scaled`·√freedom.
#[inline(always)]
pub fn student<T: Real>(freedom: T, scaled: T) -> Tails<T> {
    let (a, b) = (freedom.splat(0.5), freedom * 0.5);
    // Beyond the bound the square would overflow, and the tail falls as a plain power.
    let bounded = scaled.abs().at_most(a.splat(1e100));
    let y = (bounded.squared() + 1.0).inverse();
    let x = bounded.squared() * y;
    let mut distance = BetaPoint { a, b, x, y, shortfall: a * y - b * x }.tails();
    if !scaled.is_small(1e100) {
        distance.upper = distance.upper - freedom * ln((scaled.abs() * 1e-100).at_least(a * 2.0));
    }
    distance.unfolded(scaled)
}

/// The Bayes forecast of the gamma family with a known `shape`, from an estimate of this `weight`.
#[inline(always)]
pub fn gamma_bayes<T: Real>(shape: T, x: Ratio<T>, weight: T) -> Tails<T> {
    let (a, b, past) = (shape, shape * weight, x.bottom * weight);
    let total = x.top + past;
    BetaPoint { a, b, x: x.top / total, y: past / total, shortfall: -(x.excess / total) * b }
        .tails()
}
