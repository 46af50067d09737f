//! The forecast of the next outcome, as a distribution.

mod law;

pub(crate) use law::{Fitted, Law, Laws, tails_at};

use rand::distr::weighted::WeightedIndex;
use rand::distr::{Distribution, Open01};
use rand::{Rng, RngCore};

use crate::error::{Error, Result, show};
use crate::family::{Description, Outcomes};
use crate::math::log_space::{log_add, log_complement};
use crate::math::roots::invert;
use crate::math::tails::Tails;

/// The distribution that a [`Predictor`](crate::Predictor) gives its next outcome.
///
/// A NaN outcome or probability gives NaN. Tails and quantiles need ordered outcomes.
///
/// ```
/// use flatleader::{Model, family::Poisson};
///
/// let mut predictor = Model::new(Poisson).predictor();
/// predictor.extend(&[3, 1, 4, 1, 5, 9, 2, 6, 5, 3])?;
/// let forecast = predictor.forecast()?;
/// assert_eq!(forecast.quantile(0.5)?, 4.0);
/// assert!(forecast.tails(30.0)?.upper < -30.0);
///
/// let log_density = forecast.log_density(&[7.0])?;
/// drop(forecast);
/// assert!((predictor.update(7.0)? + log_density).abs() < 1e-12);
/// # Ok::<(), flatleader::Error>(())
/// ```
pub struct Forecast<'a> {
    about: &'a Description,
    laws: Laws<'a>,
}

impl<'a> Forecast<'a> {
    pub(crate) fn new(about: &'a Description, laws: Laws<'a>) -> Self {
        Self { about, laws }
    }

    /// The log density of one outcome, or its log probability if outcomes are discrete. It is the
    /// negative of the loss that the outcome would get, and −∞ outside the support.
    pub fn log_density(&self, x: &[f64]) -> Result<f64> {
        if x.len() != self.about.width {
            return Err(self.about.wrong_width(x.len()));
        }
        if x.iter().any(|value| value.is_nan()) {
            return Ok(f64::NAN);
        }
        let terms = self.laws.iter().map(|(weight, law)| weight + law.log_density(x));
        Ok(terms.fold(f64::NEG_INFINITY, log_add))
    }

    /// log P(X ≤ x) and log P(X ≥ x), for any x.
    pub fn tails(&self, x: f64) -> Result<Tails> {
        self.ordered_range()?;
        if x.is_nan() {
            return Ok(Tails { lower: x, upper: x });
        }
        if self.is_whole() && x != x.floor() {
            let (lower, upper) = (self.tails(x.floor())?.lower, self.tails(x.ceil())?.upper);
            return Ok(Tails { lower, upper });
        }
        let [mut lower, mut upper, mut lower_gap, mut upper_gap] =
            [f64::NEG_INFINITY, f64::NEG_INFINITY, 0.0, 0.0];
        for (weight, law) in &self.laws {
            let own = law.tails(x)?;
            if self.laws.len() == 1 {
                return Ok(own);
            }
            (lower, upper) =
                (log_add(lower, weight + own.lower), log_add(upper, weight + own.upper));
            lower_gap += weight.exp() * own.lower.exp_m1();
            upper_gap += weight.exp() * own.upper.exp_m1();
        }
        // Near 1, the digits of a probability are in its distance from 1.
        let settled = |log: f64, gap: f64| if gap > -0.5 { gap.ln_1p() } else { log };
        Ok(Tails { lower: settled(lower, lower_gap), upper: settled(upper, upper_gap) })
    }

    /// log P(X ≤ x).
    pub fn log_cdf(&self, x: f64) -> Result<f64> {
        Ok(self.tails(if self.is_whole() { x.floor() } else { x })?.lower)
    }

    /// log P(X > x).
    pub fn log_sf(&self, x: f64) -> Result<f64> {
        // The least outcome may have a probability of its own, and in some laws so may others.
        let is_least = self.range().is_some_and(|[least, _]| x == least);
        if !self.is_whole() && (is_least || self.laws.iter().any(|(_, law)| law.has_atoms())) {
            return Ok(log_complement(self.log_cdf(x)?));
        }
        Ok(self.tails(if self.is_whole() { x.floor() + 1.0 } else { x })?.upper)
    }

    /// The least x with P(X ≤ x) ≥ `probability`. At 0 and 1 it is an end of the support.
    pub fn quantile(&self, probability: f64) -> Result<f64> {
        Ok(self.quantiles(&[probability])?[0])
    }

    /// Many quantiles, far faster than one at a time.
    pub fn quantiles(&self, probabilities: &[f64]) -> Result<Vec<f64>> {
        let range = self.ordered_range()?;
        if let Some(&wrong) = probabilities.iter().find(|&&p| (p - 0.5).abs() > 0.5 || p < 0.0) {
            let wrong = show(wrong);
            return Err(Error::argument(format!("a probability lies from 0 to 1, not at {wrong}")));
        }
        let mut values = probabilities.to_vec();
        invert(|x| self.log_cdf(x), range, self.is_whole(), &mut values)?;
        let atom = if self.is_whole() || !range[0].is_finite() {
            0.0
        } else {
            self.log_cdf(range[0])?.exp()
        };
        values
            .iter_mut()
            .zip(probabilities)
            .filter(|(_, p)| **p <= atom)
            .for_each(|(x, _)| *x = range[0]);
        Ok(values)
    }

    /// The least outcome whose lower tail reaches `lower`, and the greatest whose upper tail
    /// reaches `upper`.
    pub(crate) fn bounds(&self, [lower, upper]: [f64; 2]) -> Result<[f64; 2]> {
        let ([least, greatest], mut ends) = (self.ordered_range()?, [[lower], [upper]]);
        invert(|x| Ok(self.tails(x)?.lower), [least, greatest], self.is_whole(), &mut ends[0])?;
        invert(|x| Ok(self.tails(-x)?.upper), [-greatest, -least], self.is_whole(), &mut ends[1])?;
        Ok([ends[0][0], 0.0 - ends[1][0]])
    }

    /// The mean of each number in an outcome: ∞ where a tail is too heavy, NaN where both are.
    /// For angles it is the mean direction. A mean that `f64` cannot compute is an error.
    pub fn mean(&self) -> Result<Vec<f64>> {
        let mean = self.weighted_mean()?;
        let may_be_nan = self.laws.iter().any(|(_, law)| law.may_lack_mean());
        if !may_be_nan && mean.iter().any(|value| value.is_nan()) {
            return Err(Error::Range(self.about.name.into()));
        }
        Ok(mean)
    }

    fn weighted_mean(&self) -> Result<Vec<f64>> {
        let mut total = vec![0.0; self.about.width];
        for (weight, law) in &self.laws {
            let Some(own) = law.mean() else {
                let (outcomes, masses) = self.listed("mean")?;
                return Ok(vec![outcomes.iter().zip(masses).map(|(x, p)| x * p).sum()]);
            };
            for (total, own) in total.iter_mut().zip(own) {
                *total += if own.is_infinite() { own } else { weight.exp() * own };
            }
        }
        Ok(total)
    }

    /// `count` independent outcomes, end to end.
    pub fn sample(&self, count: usize, rng: &mut impl RngCore) -> Result<Vec<f64>> {
        let (len, mut draws) = (count.saturating_mul(self.about.width), Vec::<f64>::new());
        let room = draws.try_reserve_exact(len);
        room.map_err(|_| Error::Memory(len.saturating_mul(size_of::<f64>())))?;
        if self.ordered_range().is_ok() {
            draws.extend(rng.sample_iter::<f64, _>(Open01).take(count));
            return self.quantiles(&draws);
        }
        if self.about.outcomes == Outcomes::Symbols {
            let (outcomes, masses) = self.listed("sampler")?;
            let steps = WeightedIndex::new(masses).map_err(Error::argument)?.sample_iter(rng);
            draws.extend(steps.take(count).map(|step| outcomes[step]));
            return Ok(draws);
        }
        let weights = self.laws.iter().map(|(weight, _)| weight.exp());
        let laws = WeightedIndex::new(weights).map_err(Error::argument)?;
        for _ in 0..count {
            let (_, law) = &self.laws[laws.sample(rng)];
            draws.extend(law.sample(rng).ok_or_else(|| self.lacks("sampler"))?);
        }
        Ok(draws)
    }

    fn is_whole(&self) -> bool {
        self.about.outcomes != Outcomes::Continuous
            || self.laws.iter().all(|(_, law)| law.is_whole())
    }

    pub(crate) fn range(&self) -> Option<[f64; 2]> {
        self.laws.iter().try_fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], (_, law)| {
            law.range().map(|[least, greatest]| [low.min(least), high.max(greatest)])
        })
    }

    fn ordered_range(&self) -> Result<[f64; 2]> {
        self.about.check_ordered()?;
        self.range().ok_or_else(|| self.about.unordered())
    }

    /// Every outcome, and the probability of each.
    fn listed(&self, wanted: &str) -> Result<(Vec<f64>, Vec<f64>)> {
        let outcomes = self.range().and_then(|range| law::outcomes(self.about, range));
        let outcomes = outcomes.ok_or_else(|| self.lacks(wanted))?;
        outcomes.map(|x| Ok((x, self.log_density(&[x])?.exp()))).collect()
    }

    fn lacks(&self, wanted: &str) -> Error {
        Error::argument(format!("{} defines no {wanted} for its forecast", self.about.name))
    }
}
