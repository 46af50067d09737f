//! The commonest single step, with no option left to test and in the processor's own instructions.

use crate::family::Family;
use crate::family::univariate::adapter::Solved;
use crate::family::univariate::contract::{statistic, supports};
use crate::family::univariate::likelihood::divergence;
use crate::family::univariate::moments::{Moments, is_natural};
use crate::family::univariate::{Likelihood, Point, Step, Univariate};
use crate::math::lanes::{Kernel, Real};
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::flattening;

/// Results past this are left to the general step, which knows what may overflow.
const LARGEST: f64 = 1e290;

/// As [`Blocks::step`](crate::family::Blocks::step).
pub(super) struct Single<'a, U> {
    pub family: &'a U,
    pub summary: &'a mut [f64],
    pub start: Option<&'a [f64]>,
    pub x: f64,
}

impl<U: Univariate> Kernel for Single<'_, U> {
    type Output = Option<Exact>;

    #[inline(always)]
    fn run<T: Real>(self, _: T) -> Option<Exact> {
        let own = Moments::load::<U>(self.summary);
        if own.weight < 1.0 || !supports(self.family, self.x) {
            return None;
        }
        match self.start.map(Moments::load::<U>) {
            None => self.step(own, own),
            Some(start) if !is_natural::<U::Likelihood>() || start.pivot != own.pivot => None,
            // Apart, since the compiler then sees that the two have one weight to divide by.
            Some(Moments { weight: 0.0, excess, .. }) => {
                self.step(own, Moments { excess: [own.excess[0] + excess[0], 0.0], ..own })
            }
            Some(start) if start.weight <= own.weight => {
                self.step(own, own.with_mean_of_lighter(start))
            }
            Some(_) => None,
        }
    }
}

impl<U: Univariate> Single<'_, U> {
    /// The step from the moments of the outcomes, and those with the fake outcome.
    #[inline(always)]
    fn step(self, own: Moments, pooled: Moments) -> Option<Exact> {
        let Self { family, summary, x, .. } = self;
        let likelihood = family.likelihood();
        let Solved { estimate, fit, .. } = Solved::new(&likelihood, &pooled, None, false)?;
        let y = statistic(family, x, own.pivot);
        let step = Step::new(&likelihood, estimate, Point::at(y).from(estimate.mean));
        let Surprise { loss, quadratic } = likelihood.surprise(&estimate, &fit, step.outcome);
        let flattened = flattening(quadratic, estimate.weight, U::Likelihood::PARAMETERS as f64);
        let regret = step.after.weight * divergence(&likelihood, step.forward()) - flattened;

        let carrier = family.carrier(&[x]);
        let deviance = is_natural::<U::Likelihood>().then_some((estimate.mean, loss));
        let later = own.joined(&likelihood, Moments::of(y, carrier, own.pivot), deviance);
        let loss = loss + (carrier - flattened);
        let sizes = (loss.abs() + later.spread[0]) + (regret.abs() + later.anchor[0].abs());
        (sizes < LARGEST).then_some(())?;
        later.store::<U>(summary);
        Some(Exact { loss, regret })
    }
}
