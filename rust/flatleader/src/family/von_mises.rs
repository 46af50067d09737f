use std::f64::consts::PI;

use crate::family::univariate::prelude::*;
use crate::math::special::newton::{LAST_STEP, MOST_STEPS};
use crate::math::special::{Bessel, sin_cos};

/// Angles in radians with density e^(κ·cos(x − μ)) / (2π·I₀(κ)). The statistic is (cos x, sin x).
///
/// The spread is 1 − R², where R is the length of the mean. The statistic is rounded, so
/// angles that all lie within about 10⁻⁷ of each other are refused.
#[derive(Clone, Copy, Debug, Default)]
pub struct VonMises;

/// A fitted concentration and direction.
#[derive(Clone, Copy, Debug)]
pub struct Concentration<T> {
    pub(crate) kappa: T,
    pub(crate) bessel: Bessel<T>,
    /// The cosine and sine of the direction.
    pub(crate) direction: [T; 2],
    /// 1 − R.
    pub(crate) gap: T,
    /// 1 / Var sin(x − μ).
    across_information: T,
}

impl<T: Real> Concentration<T> {
    /// 1 − cos(x − μ) and sin(x − μ). The first is half the squared chord, which does not cancel.
    #[inline(always)]
    fn angle(&self, outcome: Gap<T>) -> [T; 2] {
        let ([cos, sin], [dx, dy]) = (self.direction, outcome.delta);
        let across = dy * cos - dx * sin;
        [((dx * cos + dy * sin - self.gap).squared() + across.squared()) * 0.5, across]
    }
}

impl Likelihood for VonMises {
    const PARAMETERS: usize = 2;
    const MEANS: usize = 2;
    const SMALLEST: f64 = 1e-14;
    type Fit<T: Real> = Concentration<T>;

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.delta[0].fma(gap.delta[0], gap.delta[1].squared())
    }

    #[inline(always)]
    fn fit<T: Real>(
        &self,
        estimate: &Estimate<T>,
        near: Option<&Concentration<T>>,
    ) -> Concentration<T> {
        let (cos, sin, spread) =
            (estimate.mean.value(), estimate.mean.second(), estimate.spread[0]);
        let length = cos.fma(cos, sin.squared()).sqrt();
        let (gap, is_uniform) = (spread / (length + 1.0), length.below(length.splat(1e-8)));
        let has_direction = length.splat(1e-100).below(length);
        let per_length = length.inverse();
        let direction = [
            T::select(has_direction, cos * per_length, cos.splat(1.0)),
            T::select(has_direction, sin * per_length, cos.splat(0.0)),
        ];

        // κ·(1 − R²)/R falls from 2 to 1 as κ grows.
        let (low, high) = (length / spread, length * 2.0 / spread);
        let mut kappa = match near {
            Some(near) => near.kappa + (near.gap - gap) / near.bessel.variance,
            None => low * (spread + 1.0),
        };
        let mut tries = 0;
        loop {
            kappa = kappa.at_least(low).at_most(high);
            let bessel = Bessel::at(kappa);
            let mut step = (bessel.gap - gap) / bessel.variance;
            tries += 1;
            if tries == MOST_STEPS {
                step = step.splat(f64::NAN);
            } else if !T::all(step.abs().up_to((kappa + 1.0) * LAST_STEP)) {
                kappa = kappa + step;
                continue;
            }
            // κ/R is 2 + O(κ²) near zero, where the step is only rounding.
            let across_information =
                T::select(is_uniform, step.splat(2.0), (kappa + step) * per_length);
            return Concentration {
                kappa: kappa + step,
                bessel: bessel.nudged(step),
                direction,
                gap,
                across_information,
            };
        }
    }

    /// Along the mean direction and across it, the statistic is uncorrelated.
    #[inline(always)]
    fn surprise<T: Real>(
        &self,
        _: &Estimate<T>,
        fit: &Concentration<T>,
        outcome: Gap<T>,
    ) -> Surprise<T> {
        let [versine, across] = fit.angle(outcome);
        let along = (versine - fit.gap).squared() * fit.bessel.variance.inverse();
        Surprise {
            loss: fit.kappa.fma(versine, fit.bessel.value),
            quadratic: across.squared().fma(fit.across_information, along),
        }
    }

    #[inline(always)]
    fn entropy<T: Real>(&self, _: &Estimate<T>, fit: &Concentration<T>) -> T {
        fit.kappa.fma(fit.gap, fit.bessel.value)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        let (fit, [dx, dy]) = (predictive.fit, outcome.delta);
        let [cos, sin] = fit.direction;
        let angle = (dy * cos - dx * sin).atan2(dx * cos + dy * sin + 1.0 - fit.gap);
        Some(tails::von_mises(fit.kappa, angle, predictive.flattening()))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        fit: &Concentration<T>,
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(calibrated::von_mises(fit.kappa, fit.bessel.value, fit.angle(outcome), sample))
    }

    fn has_mean(&self, _: Point<f64>) -> bool {
        true
    }

    fn centred(&self, x0: &[f64]) -> ([f64; 2], [f64; 2]) {
        ([x0[0], x0[1]], [1.0 - x0[0] * x0[0] - x0[1] * x0[1], 0.0])
    }
}

fn direction(estimate: &Estimate<f64>) -> f64 {
    estimate.mean.second().atan2(estimate.mean.value())
}

impl Univariate for VonMises {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Custom;

    fn description(&self) -> Description {
        let about =
            Description::new("von_mises", 2, Outcomes::Continuous, "finite angles in radians");
        Description { space: Space::Circle, ..about }
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::REAL
    }

    #[inline(always)]
    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        let (sin, cos) = sin_cos(x);
        [cos, sin]
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        x.splat(0.0)
    }

    fn range_of(&self, estimate: &Estimate<f64>) -> [f64; 2] {
        [direction(estimate) - PI, direction(estimate) + PI]
    }

    // The likelihood recovers the angle from the statistic.
    fn order(&self) -> Order {
        Order::Rising
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        Some(direction(&predictive.estimate))
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        let mean = direction(estimate);
        numbers([("mean", mean), ("kappa", Likelihood::fit(self, estimate, None).kappa)])
    }
}
