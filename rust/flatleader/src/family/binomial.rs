use crate::family::univariate::prelude::*;
use crate::math::special::{Ratio, exp, ln, log_beta_rest, log_factorial_rest};

/// The successes in a known number of trials. The statistic is x.
#[derive(Clone, Debug)]
pub struct Binomial {
    successes: Successes,
    table: CarrierTable,
}

impl Binomial {
    /// The family with this many trials, from 1 to 2⁵³.
    pub fn new(trials: u64) -> Result<Self> {
        if !(1..=1 << 53).contains(&trials) {
            return Err(Error::argument(format!("trials must be from 1 to 2^53, not {trials}")));
        }
        Ok(Self { successes: Successes { trials: trials as f64 }, table: CarrierTable::new() })
    }
}

/// The likelihood of the successes in a number of trials.
#[derive(Clone, Copy, Debug)]
pub struct Successes {
    pub(super) trials: f64,
}

impl Likelihood for Successes {
    type Fit<T: Real> = ();

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.ratio().poisson_deviance() + gap.mirrored(self.trials).poisson_deviance()
    }

    #[inline(always)]
    fn fit<T: Real>(&self, _: &Estimate<T>, _: Option<&()>) {}

    #[inline(always)]
    fn surprise<T: Real>(&self, estimate: &Estimate<T>, (): &(), outcome: Gap<T>) -> Surprise<T> {
        let information =
            estimate.mean.value().inverse() + estimate.mean.short_of(self.trials).inverse();
        Surprise {
            loss: self.deviance(outcome),
            quadratic: outcome.delta[0].squared() * information,
        }
    }

    #[inline(always)]
    fn conjugate(&self) -> Option<impl Conjugate> {
        Some(*self)
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        let Estimate { weight, mean, .. } = predictive.estimate;
        (predictive.strategy != Strategy::Snml).then(|| {
            tails::binomial_bayes(self.trials, outcome.ratio(), mean.short_of(self.trials), weight)
        })
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        estimate: &Estimate<T>,
        (): &(),
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        let (trials, misses) =
            (sample.size.splat(self.trials), estimate.mean.short_of(self.trials));
        Some(conditional::binomial(trials, outcome.ratio(), misses, sample.size))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0 && mean.short_of(self.trials) > 0.0
    }
}

impl Conjugate for Successes {
    #[inline(always)]
    fn log_marginal<T: Real>(&self, estimate: &Estimate<T>) -> T {
        let Estimate { weight, mean, .. } = *estimate;
        log_beta_rest(weight * mean.value(), weight * mean.short_of(self.trials))
    }

    #[inline(always)]
    fn exact<T: Real>(
        &self,
        own: &impl Likelihood,
        strategy: Strategy,
        step: &Step<T>,
    ) -> Exact<T> {
        if strategy != Strategy::Snml {
            return bayes(own, self, step);
        }
        // One trial: each symbol's share is the maximum likelihood that it would lead to.
        let Estimate { weight, mean, .. } = step.before;
        let whole = likelihood_growth(weight);
        let one = likelihood_growth(weight * mean.value()) - whole;
        let zero = likelihood_growth(weight * mean.short_of(1.0)) - whole;
        let regret = ln(exp(one) + exp(zero));
        let is_one = step.outcome.point.value().equals(weight.splat(1.0));
        Exact { loss: regret - T::select(is_one, one, zero), regret }
    }

    #[inline(always)]
    fn lane_tails<T: Real>(
        &self,
        estimate: &Estimate<T>,
        outcome: Gap<T>,
        flattening: T,
    ) -> Tails<T> {
        tails::binomial(
            flattening.splat(self.trials),
            outcome.ratio(),
            estimate.mean.short_of(self.trials),
            flattening,
        )
    }
}

/// (c + 1)·log(c + 1) − c·log c, for a count c > 0.
#[inline(always)]
pub(super) fn likelihood_growth<T: Real>(count: T) -> T {
    let grown = Ratio { excess: count.splat(1.0), ..Ratio::of(count + 1.0, count) };
    ln(count + 1.0) + count * grown.ln()
}

impl Successes {
    /// Half a count for each side, or one for Laplace's rule.
    pub(super) fn smoothing(self, strategy: Strategy) -> (f64, f64) {
        let count = if strategy == Strategy::Laplace { 1.0 } else { 0.5 };
        (count, 2.0 * count / self.trials)
    }
}

impl Univariate for Binomial {
    type Likelihood = Successes;
    const STATISTIC: Statistic = Statistic::Count;

    fn description(&self) -> Description {
        let trials = self.successes.trials as u64;
        Description::new(
            "binomial",
            1,
            Outcomes::Counts,
            format!("whole numbers from 0 to {trials}"),
        )
        .argument("trials", trials)
        .with_exact(&[Strategy::Bayes, Strategy::Kt, Strategy::Laplace])
    }

    fn likelihood(&self) -> Successes {
        self.successes
    }

    fn support(&self) -> Support {
        Support(0.0, self.successes.trials)
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        let trials = x.splat(self.successes.trials);
        log_factorial_rest(x) + log_factorial_rest(trials - x) - log_factorial_rest(trials)
    }

    fn table(&self) -> Option<&CarrierTable> {
        Some(&self.table)
    }

    fn smoothing(&self, strategy: Strategy) -> Option<(f64, f64)> {
        Some(self.successes.smoothing(strategy))
    }

    fn mean_of(&self, predictive: &Predictive<Successes>) -> Option<f64> {
        let mean = predictive.estimate.mean.value();
        Some(mean + predictive.flattening() * (1.0 - 2.0 * mean / self.successes.trials))
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::Binomial { trials: self.successes.trials })
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("p", estimate.mean.value() / self.successes.trials)])
    }
}
