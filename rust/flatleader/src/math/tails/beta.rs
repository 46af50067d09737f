//! The incomplete beta function, as a tail of Beta(a, b) at x over the kernel xᵃyᵇ/B(a, b).

use super::Tails;
use super::recurrence::continued_fraction;
use super::uniform;
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, exp_rest, ln};

/// Beta(a, b) and a point x in it.
#[derive(Clone, Copy)]
pub(crate) struct BetaPoint<T> {
    pub a: T,
    pub b: T,
    pub x: T,
    /// 1 − x.
    pub y: T,
    /// a·y − b·x, which is positive below the mean.
    pub shortfall: T,
}

impl<T: Real> BetaPoint<T> {
    /// The point whose odds are those of the mean, times `hits` over `misses`.
    #[inline(always)]
    pub fn of([a, b]: [T; 2], [hits, misses]: [Ratio<T>; 2]) -> Self {
        let (x, y) = (a * (hits.top / hits.bottom), b * (misses.top / misses.bottom));
        let (per_sum, apart) = ((x + y).inverse(), hits.excess / (hits.bottom * misses.bottom));
        let shortfall = -(a * per_sum) * b * apart;
        Self { a, b, x: x * per_sum, y: y * per_sum, shortfall }
    }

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

    /// a·b/(a + b): one over the variance of the log odds, for large shapes.
    #[inline(always)]
    fn precision(self) -> T {
        self.a * (self.b / (self.a + self.b))
    }

    /// Whether the lower tail is the one to compute: below the mean for large shapes, and
    /// otherwise below (a + 1)/(a + b + 2), where its continued fraction converges quickly.
    #[inline(always)]
    pub fn is_low(self) -> T::Mask {
        let is_large = self.a.splat(uniform::LEAST_PRECISION).up_to(self.precision());
        T::select(is_large, self.a.splat(0.0), self.x - self.y).up_to(self.shortfall)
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

    /// The lower tail over the kernel, at a point that [is low](Self::is_low) or below the mean.
    #[inline(always)]
    pub fn lower_ratio(self) -> T {
        self.a.outlined(
            #[inline(always)]
            move || {
                let (precision, mut ratio) = (self.precision(), self.a);
                let mut is_central = self.a.splat(uniform::LEAST_PRECISION).up_to(precision);
                if !T::all(!is_central) {
                    let deviance = self.deviance() / precision;
                    is_central = is_central & deviance.up_to(self.a.splat(uniform::REACH));
                    let skew = (self.b - self.a) / (self.a + self.b);
                    ratio = uniform::beta(precision, skew, deviance);
                }
                if T::all(is_central) {
                    return ratio;
                }
                T::select(is_central, ratio, self.by_fraction(!is_central))
            },
        )
    }

    /// The continued fraction of DiDonato and Morris (1992). The shortfall must exceed −1.
    #[inline(always)]
    fn by_fraction(self, wanted: T::Mask) -> T {
        let Self { a, b, x, y, shortfall } = self;
        continued_fraction(
            a / (a + 1.0) * (shortfall + 1.0),
            wanted,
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
        .inverse()
    }

    /// Both tails.
    #[inline(always)]
    pub fn tails(self) -> Tails<T> {
        self.a.outlined(
            #[inline(always)]
            move || {
                let is_upper = !self.is_low();
                let low = self.mirrored(is_upper);
                let far = self.log_kernel() + ln(low.lower_ratio());
                let is_inside = far.splat(0.0).below(low.x * (low.a + low.b));
                Tails::from_far(is_upper, T::select(is_inside, far, far.splat(f64::NEG_INFINITY)))
            },
        )
    }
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

/// The Bayes forecast of the gamma family with a known `shape`, from an estimate of this `weight`.
#[inline(always)]
pub fn gamma_bayes<T: Real>(shape: T, x: Ratio<T>, weight: T) -> Tails<T> {
    let (a, b, past) = (shape, shape * weight, x.bottom * weight);
    let total = x.top + past;
    BetaPoint { a, b, x: x.top / total, y: past / total, shortfall: -(x.excess / total) * b }
        .tails()
}
