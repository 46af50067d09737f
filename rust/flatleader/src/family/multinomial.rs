use std::sync::LazyLock;

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngCore};

use super::{Binomial, Description, Family, Outcomes, Past};
use super::{Blocks, NmlForm};
use crate::data::score::{Parameter, Parameters};
use crate::error::{Result, between};
use crate::family::multivariate::draw;
use crate::family::multivariate::mean::{Mean, Shares, means, points, slots};
use crate::family::multivariate::simplex::{MAX_PARTS, SLACK, prior_count, proportions};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, Stirling, log_factorial_rest};
use crate::method::options::Start;
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

// A summary is the weight, the least total loss and the mean count of each symbol.
const LEAST: usize = 1;
const MEANS: usize = 2;

/// [`log_factorial_rest`] of the small counts.
static RESTS: LazyLock<Vec<f64>> =
    LazyLock::new(|| (0..1024).map(|count| log_factorial_rest(f64::from(count))).collect());

/// The counts of `dim` symbols in a known number of trials. The statistic is the count of each
/// symbol but the last.
///
/// The loss is written as Poisson deviances from the mean counts, which is Loader's saddle-point
/// form, so nothing cancels however many trials there are.
#[derive(Clone, Copy, Debug)]
pub struct Multinomial {
    pub(crate) trials: f64,
    pub(crate) dim: usize,
    rest_of_trials: f64,
}

impl Multinomial {
    /// The most symbols.
    pub const MAX_DIM: usize = MAX_PARTS;

    /// The family with 1 to 2⁵³ trials, and at least two symbols.
    pub fn new(trials: u64, dim: usize) -> Result<Self> {
        Binomial::new(trials)?;
        let (trials, dim) = (trials as f64, between("dim", dim, 2, Self::MAX_DIM)?);
        Ok(Self { trials, dim, rest_of_trials: log_factorial_rest(trials) })
    }

    /// The mean counts that a forecast is made from.
    #[inline]
    pub(crate) fn estimate(past: Past<'_>) -> impl Iterator<Item = Mean> {
        let shares = Shares::of(past.summary[0], past.share * past.start[0]);
        let pairs = mean_counts(past.summary).zip(mean_counts(past.start));
        pairs.map(move |(own, fake)| own.pooled(fake, shares))
    }
}

#[inline]
pub(crate) fn mean_counts(summary: &[f64]) -> impl Iterator<Item = Mean> + Clone {
    means(&summary[MEANS..])
}

/// One symbol's term of the loss and of Q, which is Pearson's χ², from its count over its mean.
#[inline(always)]
pub(crate) fn share_of_surprise<T: Real>(count: Ratio<T>) -> Surprise<T> {
    let quadratic = count.excess * (count.excess / count.bottom);
    Surprise { loss: count.poisson_deviance(), quadratic }
}

/// Its term of the gain, where the mean has this weight.
#[inline(always)]
pub(crate) fn share_of_gain<T: Real>(count: Ratio<T>, weight: T) -> T {
    let share = (weight + 1.0).inverse();
    let (top, excess) = (count.bottom * (weight * share) + count.top * share, count.excess * share);
    (weight + 1.0) * Ratio { top, excess, likely_one: true, ..count }.poisson_deviance()
}

pub(crate) fn summary_of(weight: f64, least: f64, counts: &[f64]) -> Vec<f64> {
    [weight, least].into_iter().chain(points(counts).flat_map(Mean::stored)).collect()
}

/// The loss that two weighted means suffer by sharing one, given their ratios to it.
#[inline]
fn cost_of_pooling([own, other]: [Ratio<f64>; 2], weights: [f64; 2]) -> f64 {
    // A mean that has all but underflowed has no logarithm, and costs nothing.
    if own.bottom < 1e-300 {
        return 0.0;
    }
    weights[0] * own.poisson_deviance() + weights[1] * other.poisson_deviance()
}

/// Adds `weight` outcomes with these mean counts, and this least total loss of their own.
#[inline]
fn add(summary: &mut [f64], counts: impl Iterator<Item = Mean>, weight: f64, mut least: f64) {
    let (shares, weights) = (Shares::of(summary[0], weight), [summary[0], weight]);
    for (slot, other) in slots(&mut summary[MEANS..]).iter_mut().zip(counts) {
        let (pooled, ratios) = Mean::load(slot).meet(other, shares);
        least += cost_of_pooling(ratios, weights);
        *slot = pooled.stored();
    }
    summary[0] += weight;
    summary[LEAST] += least;
}

impl Family for Multinomial {
    type Fit = ();

    fn describe(&self) -> Description {
        let (trials, dim) = (self.trials as u64, self.dim);
        let support = format!("rows of {dim} counts that add up to {trials}");
        let about = Description::new("multinomial", dim - 1, Outcomes::Counts, support);
        Description { width: dim, ..about }
            .argument("trials", trials)
            .argument("dim", dim)
            .with_exact(&[Strategy::Bayes, Strategy::Kt, Strategy::Laplace])
    }

    fn summary_len(&self) -> usize {
        MEANS + 2 * self.dim
    }

    // Counting down is exact, where a sum could round to 2⁵³.
    #[inline]
    fn supports(&self, x: &[f64]) -> bool {
        let spend = |left: f64, &count: &f64| {
            ((0.0..=left).contains(&count) && count as i64 as f64 == count).then_some(left - count)
        };
        x.iter().try_fold(self.trials, spend) == Some(0.0)
    }

    #[inline]
    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        add(summary, points(x), 1.0, self.carrier(x));
        true
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        if other[0] > 0.0 {
            add(summary, mean_counts(other), other[0], other[LEAST]);
        }
    }

    #[inline]
    fn discount(&self, summary: &mut [f64], factor: f64) {
        summary[..MEANS].iter_mut().for_each(|sum| *sum *= factor);
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let counts = mean_counts(summary);
        let missed = (counts.clone().map(Mean::value).sum::<f64>() - self.trials).abs();
        summary.iter().all(|&value| value == 0.0)
            || (summary[LEAST] >= 0.0
                && missed <= SLACK * self.trials
                && counts.into_iter().all(|count| count.is_within(0.0, f64::MAX)))
    }

    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        Ok(summary_of(
            start.n0,
            0.0,
            &proportions("multinomial", &start.x0, self.dim, self.trials)?,
        ))
    }

    fn default_start(&self, strategy: Strategy) -> Option<Vec<f64>> {
        let dim = self.dim as f64;
        let weight = prior_count(strategy, self.dim) * dim / self.trials;
        Some(summary_of(weight, 0.0, &vec![self.trials / dim; self.dim]))
    }

    #[inline]
    fn is_degenerate(&self, past: Past<'_>) -> bool {
        past.share == 0.0 && mean_counts(past.summary).any(|count| count.value() <= 0.0)
    }

    #[inline]
    fn fit(&self, _: Past<'_>, _: Option<&()>) -> Option<()> {
        Some(())
    }

    #[inline]
    fn carrier(&self, x: &[f64]) -> f64 {
        let table = RESTS.as_slice();
        let rest = |&count: &f64| {
            table.get(count as u32 as usize).copied().unwrap_or_else(|| log_factorial_rest(count))
        };
        x.iter().map(rest).sum::<f64>() - self.rest_of_trials
    }

    #[inline]
    fn surprise(&self, past: Past<'_>, (): &(), x: &[f64]) -> Surprise {
        let (mut loss, mut quadratic) = (0.0, 0.0);
        for (count, mean) in points(x).zip(Self::estimate(past)) {
            let share = share_of_surprise(count.over(mean));
            (loss, quadratic) = (loss + share.loss, quadratic + share.quadratic);
        }
        Surprise { loss, quadratic }
    }

    #[inline]
    fn gain(&self, past: Past<'_>, (): &(), x: &[f64], _: Surprise) -> Option<f64> {
        let ratios = points(x).zip(Self::estimate(past)).map(|(count, mean)| count.over(mean));
        Some(ratios.map(|ratio| share_of_gain(ratio, past.weight())).sum())
    }

    /// The Dirichlet-multinomial, as the growth of the least loss plus the fall in the evidence.
    fn exact(&self, _: Strategy, past: Past<'_>, (): &(), x: &[f64]) -> Option<Exact> {
        let (n, shares) = (past.weight(), Shares::of(past.weight(), 1.0));
        let fall = |alpha: f64, count: f64| match count {
            0.0 => 0.0,
            _ => Stirling::at(alpha).value - Stirling::at(alpha + count).value,
        };
        let (mut growth, mut regret) = (0.0, -fall(n * self.trials, self.trials));
        for (count, mean) in points(x).zip(Self::estimate(past)) {
            growth += cost_of_pooling(mean.meet(count, shares).1, [n, 1.0]);
            regret += fall(n * mean.value(), count.value());
        }
        Some(Exact { loss: growth + regret, regret })
    }

    fn mean(&self, strategy: Strategy, past: Past<'_>, _: &()) -> Option<Vec<f64>> {
        let flattening = strategy.flattening(past.weight(), self.dim - 1);
        let flattened =
            |mean: f64| mean + flattening * (1.0 - self.dim as f64 * mean / self.trials);
        Some(Self::estimate(past).map(Mean::value).map(flattened).collect())
    }

    fn sample(
        &self,
        strategy: Strategy,
        past: Past<'_>,
        _: &(),
        rng: &mut dyn RngCore,
    ) -> Option<Vec<f64>> {
        let (k, weight) = (self.dim - 1, past.weight());
        let mut totals: Vec<f64> = Self::estimate(past).map(|mean| mean.value() * weight).collect();
        if rng.random::<f64>() >= k as f64 * strategy.flattening(weight, k) {
            return draw::counts(self.trials, &totals, strategy.is_exact(), rng);
        }
        // The flattening's share is weighed by χ², each term of which depends on one count.
        let misses = |total: f64| (self.trials - total / weight).max(0.0);
        let symbol = rng.sample(WeightedIndex::new(totals.iter().copied().map(misses)).ok()?);
        let mean = std::mem::take(&mut totals[symbol]) / weight;
        let count =
            draw::dispersed_count(self.trials, mean, totals.iter().sum::<f64>() / weight, rng)?;
        let mut counts = draw::counts(self.trials - count, &totals, false, rng)?;
        counts[symbol] = count;
        Some(counts)
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        summary[LEAST]
    }

    fn start_cost(&self, past: Past<'_>) -> Option<f64> {
        let weights = [past.summary[0], past.start[0]];
        let shares = Shares::of(weights[0], weights[1]);
        let pairs = mean_counts(past.summary).zip(mean_counts(past.start));
        Some(pairs.map(|(own, fake)| cost_of_pooling(own.meet(fake, shares).1, weights)).sum())
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let p = mean_counts(summary).map(|count| count.value() / self.trials).collect();
        vec![("p", Parameter::Vector(p))]
    }

    fn nml(&self) -> Option<NmlForm> {
        Some(NmlForm::Symbols { trials: self.trials })
    }

    fn blocks(&self) -> Option<&dyn Blocks> {
        Some(self)
    }
}
