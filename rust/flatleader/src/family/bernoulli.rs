use super::binomial::Successes;
use crate::family::univariate::prelude::*;

/// Outcomes 0 and 1: the binomial with one trial. The first outcome is already predicted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bernoulli;

impl Univariate for Bernoulli {
    type Likelihood = Successes;
    const STATISTIC: Statistic = Statistic::Count;

    fn description(&self) -> Description {
        let about = Description::new("bernoulli", 1, Outcomes::Counts, "0 and 1");
        Description { space: Space::Binary, warmup: 0, needs_no_start: true, ..about }
            .with_exact(&[Strategy::Bayes, Strategy::Snml, Strategy::Kt, Strategy::Laplace])
    }

    fn likelihood(&self) -> Successes {
        Successes { trials: 1.0 }
    }

    fn support(&self) -> Support {
        Support(0.0, 1.0)
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        x.splat(0.0)
    }

    fn smoothing(&self, strategy: Strategy) -> Option<(f64, f64)> {
        Some(self.likelihood().smoothing(strategy))
    }

    fn nml_form(&self) -> Option<NmlForm> {
        Some(NmlForm::Binomial { trials: 1.0 })
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("p", estimate.mean.value())])
    }
}
