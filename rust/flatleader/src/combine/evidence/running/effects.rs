//! Robbins' normal mixture: the likelihood ratio for an effect, averaged over a normal prior.
//!
//! With information I and a prior of spread τ, let ρ = 1/(1 + I·τ²). An estimate that lies z
//! standard errors from the null then has the e-value √ρ·exp((1 − ρ)·z²/2). If the scale is unknown,
//! the ratio of the densities of what does not depend on it has Student's form instead.

use crate::math::lanes::Real;
use crate::math::special::{Ratio, exp_m1, ln};

/// The stake on a small effect and on a large one, each with its τ. The better of the two counts.
pub(super) struct Effects([(f64, f64); 2]);

/// In standard deviations.
pub(super) const OF_MEANS: Effects = Effects([(0.5, 0.1), (0.5, 1.0)]);
/// In log odds, or in the logarithm of a rate.
pub(super) const OF_RATES: Effects = Effects([(0.85, 0.25), (0.15, 1.5)]);

/// One of the priors, at some information.
#[derive(Clone, Copy)]
struct Prior<T> {
    /// ρ and 1 − ρ.
    kept: T,
    learnt: T,
    /// −log(stake·√ρ).
    cost: T,
}

/// Both priors, at some information.
#[derive(Clone, Copy)]
pub(super) struct Priors<T>([Prior<T>; 2]);

impl Effects {
    #[inline(always)]
    pub fn at<T: Real>(&self, information: T) -> Priors<T> {
        Priors([Prior::new(self.0[0], information), Prior::new(self.0[1], information)])
    }
}

impl<T: Real> Prior<T> {
    #[inline(always)]
    fn new((stake, spread): (f64, f64), information: T) -> Self {
        let gained = information * (spread * spread);
        let kept = (gained + 1.0).inverse();
        Self { kept, learnt: gained * kept, cost: ln(kept * (stake * stake)) * -0.5 }
    }

    #[inline(always)]
    fn student_log_e(self, q: T, freedom: T) -> T {
        let ratio = Ratio { excess: q * self.learnt, ..Ratio::of(q + 1.0, q * self.kept + 1.0) };
        (freedom + 1.0) * 0.5 * ratio.ln() - self.cost
    }

    #[inline(always)]
    fn student_reach(self, threshold: f64, freedom: T) -> T {
        let excess = exp_m1((self.cost + threshold) * 2.0 / (freedom + 1.0));
        let room = self.learnt - self.kept * excess;
        T::select(room.splat(0.0).below(room), excess / room, room.splat(f64::INFINITY))
    }
}

impl<T: Real> Priors<T> {
    /// The log e-value, where `deviance` is z²/2.
    #[inline(always)]
    pub fn log_e(self, deviance: T) -> T {
        let [small, large] = self.0;
        (small.learnt * deviance - small.cost).at_least(large.learnt * deviance - large.cost)
    }

    /// The z²/2 at which the log e-value reaches `threshold`.
    #[inline(always)]
    pub fn reach(self, threshold: f64) -> T {
        let [small, large] = self.0;
        ((small.cost + threshold) / small.learnt).at_most((large.cost + threshold) / large.learnt)
    }

    /// The log e-value, where `q` is Student's t² over its degrees of `freedom`.
    #[inline(always)]
    pub fn student_log_e(self, q: T, freedom: T) -> T {
        let q = q.at_most(q.splat(1e300));
        self.0[0].student_log_e(q, freedom).at_least(self.0[1].student_log_e(q, freedom))
    }

    /// The q at which that reaches `threshold`. It is ∞ while none does.
    #[inline(always)]
    pub fn student_reach(self, threshold: f64, freedom: T) -> T {
        let [small, large] = self.0;
        small.student_reach(threshold, freedom).at_most(large.student_reach(threshold, freedom))
    }
}
