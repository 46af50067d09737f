use super::Poisson;
use crate::family::univariate::moments::Moments;
use crate::family::univariate::prelude::*;

/// The mean and the variance of counts, which give the tails of the negative binomial with r
/// unknown. It is no distribution, so its losses mean nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overdispersed;

impl Overdispersed {
    /// Turns the summaries of a negative binomial into those of counts with this r.
    pub fn adopt(summaries: &mut [f64], r: f64) {
        for summary in summaries.chunks_exact_mut(Moments::len::<Self>()) {
            let mut moments = Moments::load::<Self>(summary);
            if moments.weight > 0.0 {
                let mean = moments.mean().value().max(0.0);
                moments.spread[0] = moments.weight * mean * (1.0 + mean / r);
                moments.store::<Self>(summary);
            }
        }
    }
}

impl Likelihood for Overdispersed {
    const READS_SPREAD: bool = true;
    type Fit<T: Real> = ();

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.delta[0].squared()
    }

    #[inline(always)]
    fn fit<T: Real>(&self, _: &Estimate<T>, _: Option<&()>) {}

    #[inline(always)]
    fn surprise<T: Real>(&self, estimate: &Estimate<T>, (): &(), _: Gap<T>) -> Surprise<T> {
        Surprise { loss: estimate.weight.splat(0.0), quadratic: estimate.weight.splat(1.0) }
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        estimate: &Estimate<T>,
        (): &(),
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        Some(conditional::overdispersed(outcome.ratio(), estimate.spread[0], sample))
    }

    fn has_mean(&self, _: Point<f64>) -> bool {
        true
    }
}

impl Univariate for Overdispersed {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Count;

    fn description(&self) -> Description {
        Description { name: "negative_binomial", exact: &[], ..Poisson.description() }
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        x.splat(0.0)
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        Poisson.named(estimate)
    }
}
