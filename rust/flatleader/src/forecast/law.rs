//! One family's forecast, with the family's type erased.

use rand::RngCore;

use crate::error::{Error, Result, show};
use crate::family::{Description, Family, Outcomes, Past};
use crate::strategy::{Strategy, flattening};
use crate::tails::Tails;

/// No probability is left past this count, whose square is still a float.
const LARGEST_COUNT: f64 = 1e150;

/// The laws that a forecast averages, each with the logarithm of its weight.
pub(crate) type Laws<'a> = Vec<(f64, Box<dyn Law + 'a>)>;

/// One family's forecast. Outcomes hold no NaN, and may lie outside the support.
pub(crate) trait Law {
    fn log_density(&self, x: &[f64]) -> f64;

    fn range(&self) -> Option<[f64; 2]>;

    /// Takes a whole `x` where outcomes are counts.
    fn tails(&self, x: f64) -> Result<Tails>;

    fn mean(&self) -> Option<Vec<f64>>;

    fn sample(&self, rng: &mut dyn RngCore) -> Option<Vec<f64>>;
}

/// A family's forecast under one strategy.
pub(crate) struct Fitted<'a, F: Family> {
    pub family: &'a F,
    pub about: &'a Description,
    pub strategy: Strategy,
    pub past: Past<'a>,
    pub fit: F::Fit,
}

/// The loss of `x` less its carrier, for a family with `k` parameters.
pub(crate) fn loss<F: Family>(
    family: &F,
    k: usize,
    strategy: Strategy,
    past: Past<'_>,
    fit: &F::Fit,
    x: &[f64],
) -> f64 {
    if strategy.is_exact() {
        return family.exact(strategy, past, fit, x).map_or(f64::NAN, |exact| exact.loss);
    }
    let surprise = family.surprise(past, fit, x);
    if strategy == Strategy::Plugin {
        return surprise.loss;
    }
    surprise.loss - flattening(surprise.quadratic, past.weight(), k as f64)
}

impl<F: Family> Law for Fitted<'_, F> {
    fn log_density(&self, x: &[f64]) -> f64 {
        let Self { family, about, strategy, past, ref fit } = *self;
        if !family.supports(x) {
            return f64::NEG_INFINITY;
        }
        // A statistic that overflows makes the loss NaN, where the density has long underflowed.
        (-loss(family, about.parameters, strategy, past, fit, x) - family.carrier(x))
            .max(f64::NEG_INFINITY)
    }

    fn range(&self) -> Option<[f64; 2]> {
        self.family.range(&self.fit)
    }

    fn tails(&self, x: f64) -> Result<Tails> {
        let unordered = || self.about.unordered();
        let [least, greatest] = self.range().ok_or_else(unordered)?;
        let is_at_end = match self.about.outcomes {
            Outcomes::Continuous => x == least || x == greatest,
            _ => x > LARGEST_COUNT,
        };
        // An angle is supported outside its range, and wraps around.
        let is_inside = (least..=greatest).contains(&x) || self.family.supports(&[x]);
        if is_at_end || !is_inside {
            return Ok(Tails::from_far(x > least, f64::NEG_INFINITY));
        }
        let tails =
            self.family.tails(self.strategy, self.past, &self.fit, &[x]).ok_or_else(unordered)?;
        if (tails.lower + tails.upper).is_nan() {
            let (name, x) = (self.about.name, show(x));
            return Err(Error::argument(format!(
                "64-bit floats cannot carry the tails of {name} at {x}"
            )));
        }
        Ok(tails)
    }

    fn mean(&self) -> Option<Vec<f64>> {
        self.family.mean(self.strategy, self.past, &self.fit)
    }

    fn sample(&self, rng: &mut dyn RngCore) -> Option<Vec<f64>> {
        self.family.sample(self.strategy, self.past, &self.fit, rng)
    }
}
