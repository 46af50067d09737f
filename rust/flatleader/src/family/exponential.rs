use crate::family::univariate::prelude::*;
use crate::math::special::{SlowLog, Stirling};

/// Numbers from zero up with density e^(−x/μ) / μ. The statistic is x.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exponential;

/// The likelihood of a statistic that is gamma with a known shape of at most 1, and may be zero.
/// Its [`Conjugate`] forms hold for any shape.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub(super) shape: f64,
}

impl Scale {
    /// The likelihood of an exponential statistic.
    pub const EXPONENTIAL: Self = Self { shape: 1.0 };
}

/// `y`, kept above zero where `cause` is not zero: an underflow must not pass for a true zero.
#[inline(always)]
pub(super) fn nonzero_with<T: Real>(y: T, cause: T) -> T {
    let zero = y.splat(0.0);
    T::select(cause.equals(zero), zero, y.at_least(y.splat(f64::MIN_POSITIVE)))
}

/// The mean of the forecast of a gamma statistic with this shape.
pub(super) fn scale_mean<L: Likelihood>(shape: f64, predictive: &Predictive<L>) -> f64 {
    let (mean, total_shape) =
        (predictive.estimate.mean.value(), predictive.estimate.weight * shape);
    match predictive.strategy.is_exact() {
        true => mean * total_shape / (total_shape - 1.0).max(0.0),
        false => mean * (1.0 + predictive.flattening() * 2.0 / shape),
    }
}

impl Likelihood for Scale {
    // The deviance of zero is infinite, but the least total loss needs only the mean.
    const SPREADS: usize = 0;
    type Fit<T: Real> = SlowLog<T>;

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.ratio().gamma_deviance() * self.shape
    }

    #[inline(always)]
    fn fit<T: Real>(&self, estimate: &Estimate<T>, near: Option<&SlowLog<T>>) -> SlowLog<T> {
        SlowLog::of(estimate.mean.value(), near)
    }

    #[inline(always)]
    fn surprise<T: Real>(
        &self,
        estimate: &Estimate<T>,
        log: &SlowLog<T>,
        outcome: Gap<T>,
    ) -> Surprise<T> {
        let mean = estimate.mean.value();
        let relative = outcome.delta[0] * mean.inverse();
        Surprise {
            loss: (relative + 1.0 + log.value) * self.shape,
            quadratic: relative.squared() * self.shape,
        }
    }

    #[inline(always)]
    fn entropy<T: Real>(&self, _: &Estimate<T>, log: &SlowLog<T>) -> T {
        (log.value + 1.0) * self.shape
    }

    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        Some(*self)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        Some(tails::gamma_bayes(self.shape, outcome.ratio(), predictive.estimate.weight))
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        _: &SlowLog<T>,
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(calibrated::scale(self.shape, outcome.ratio(), sample.size))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0
    }
}

impl Conjugate for Scale {
    #[inline(always)]
    fn log_marginal<T: Real>(&self, estimate: &Estimate<T>) -> T {
        Stirling::at(estimate.weight * self.shape).value
    }

    #[inline(always)]
    fn lane_tails<T: Real>(&self, _: &Estimate<T>, outcome: Gap<T>, flattening: T) -> Tails<T> {
        tails::gamma_known_shape(flattening.splat(self.shape), outcome.ratio(), flattening)
    }
}

impl Univariate for Exponential {
    type Likelihood = Scale;
    const STATISTIC: Statistic = Statistic::Itself;

    fn description(&self) -> Description {
        Description::new("exponential", 1, Outcomes::Continuous, "numbers from 0 up")
            .with_exact(&[Strategy::Bayes, Strategy::Snml])
    }

    fn likelihood(&self) -> Scale {
        Scale::EXPONENTIAL
    }

    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        x.splat(0.0)
    }

    fn mean_of(&self, predictive: &Predictive<Scale>) -> Option<f64> {
        Some(scale_mean(1.0, predictive))
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::Exponential)
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("mean", estimate.mean.value())])
    }
}
