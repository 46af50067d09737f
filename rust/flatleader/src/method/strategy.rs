//! Prediction strategies: how an estimate becomes a forecast.
//!
//! The paper is Kotłowski, Grünwald and de Rooij, "Following the Flattened Leader" (COLT 2010).

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::math::lanes::Real;
use crate::math::special::Ratio;

/// Definition 9. The flattened forecast is the plug-in forecast P_μ(x) times
///
/// ```text
/// (N + Q/2) / (N + k/2),    Q = (φ(x) − μ)ᵀ I(μ) (φ(x) − μ)
/// ```
///
/// where μ is the estimate, N = n₀ + n its weight and k the number of parameters. This is the
/// logarithm of that factor.
#[inline(always)]
pub fn flattening<T: Real>(q: T, n: T, k: f64) -> T {
    factor(q, n, k).ln()
}

/// That factor itself.
#[inline(always)]
pub(crate) fn factor<T: Real>(q: T, n: T, k: f64) -> Ratio<T> {
    // Q overflows only beside a loss so large that this term is below its last digit.
    let top = (n + q * 0.5).at_most(q.splat(1e299));
    let excess = q.fma(q.splat(0.5), q.splat(-0.5 * k));
    Ratio { top, bottom: n + k * 0.5, excess, likely_one: true }
}

/// How to forecast the next outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// The estimated distribution, [flattened](flattening). Its regret is (k/2)·log n + O(1)
    /// even when the model is wrong.
    #[default]
    Flattened,
    /// The estimated distribution itself (Definition 3).
    Plugin,
    /// The Bayes predictive distribution (Definition 7), under Jeffreys' prior or under the
    /// conjugate prior that a [`Start`](crate::Start) stands for.
    Bayes,
    /// Sequential normalised maximum likelihood, also called last-step minimax.
    Snml,
    /// Krichevsky–Trofimov: add ½ to the count of each symbol.
    Kt,
    /// Laplace's rule: add 1 to the count of each symbol.
    Laplace,
}

impl Strategy {
    /// The logarithm of the forecast over the plug-in's: Definition 9's [`flattening`], or 0.
    #[inline(always)]
    pub fn log_factor<T: Real>(self, q: T, n: T, k: usize) -> T {
        if self == Self::Flattened { flattening(q, n, k as f64) } else { q.splat(0.0) }
    }

    /// The f for which the forecast is the plug-in's times 1 + f·(Q − k), from an estimate of
    /// weight N. It is 1/(2N + k) if flattened, and otherwise 0.
    #[inline(always)]
    pub fn flattening<T: Real>(self, n: T, k: usize) -> T {
        if self == Self::Flattened { (n * 2.0 + k as f64).inverse() } else { n.splat(0.0) }
    }

    /// Whether the forecast comes from a closed form of the family's own, not from the leader.
    #[inline]
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Flattened | Self::Plugin)
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
