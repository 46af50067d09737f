use rand::{Rng, RngCore};

use super::{Description, Family, MultivariateNormal, Past};
use crate::data::score::{Parameter, Parameters};
use crate::error::{Error, Result};
use crate::family::multivariate::draw;
use crate::family::multivariate::mean::{self, Mean, Shares, means, points};
use crate::family::multivariate::{scatter, with_scratch};
use crate::math::special::{LN_TAU, ln_1p};
use crate::method::options::Start;
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

// A summary is the weight, the spread and the means.
/// The sum of the squared Mahalanobis distances from the mean.
const SPREAD: usize = 1;
const MEANS: usize = 2;

/// The multivariate normal family with a known covariance. The statistic is x.
#[derive(Clone, Debug)]
pub struct MultivariateNormalMean {
    unknown: MultivariateNormal,
    cov: Vec<Vec<f64>>,
    pub(crate) factor: Vec<f64>,
    log_normaliser: f64,
}

impl MultivariateNormalMean {
    /// The family with this symmetric, positive definite covariance, given by rows.
    pub fn new(cov: Vec<Vec<f64>>) -> Result<Self> {
        let (dim, unknown) = (cov.len(), MultivariateNormal::new(cov.len())?);
        if cov.iter().any(|row| row.len() != dim) {
            return Err(Error::argument("cov must be a square matrix"));
        }
        let factor = scatter::factorise(dim, |i, j| cov[i][j].midpoint(cov[j][i]))
            .ok_or_else(|| Error::argument("cov must be positive definite"))?;
        let is_mirrored = |i: usize, j: usize| {
            (cov[i][j] - cov[j][i]).abs() <= 1e-6 * cov[i][i].sqrt() * cov[j][j].sqrt()
        };
        if !(0..dim).all(|i| (0..i).all(|j| is_mirrored(i, j))) {
            return Err(Error::argument("cov must be symmetric"));
        }
        let log_determinant = scatter::log_determinant(&factor[..dim], 1.0);
        let log_normaliser = 0.5 * (dim as f64 * LN_TAU + log_determinant);
        Ok(Self { unknown, cov, factor, log_normaliser })
    }

    /// The mean that a forecast is made from.
    #[inline]
    pub(crate) fn estimate(past: Past<'_>) -> impl Iterator<Item = Mean> {
        let shares = Shares::of(past.summary[0], past.share * past.start[0]);
        let pairs = means(&past.summary[MEANS..]).zip(means(&past.start[MEANS..]));
        pairs.map(move |(own, fake)| if past.share == 0.0 { own } else { own.pooled(fake, shares) })
    }

    /// The squared Mahalanobis distance between two points.
    #[inline]
    fn distance(&self, from: impl Iterator<Item = Mean>, to: impl Iterator<Item = Mean>) -> f64 {
        with_scratch(self.cov.len(), |apart| {
            apart.iter_mut().zip(to.zip(from)).for_each(|(gap, (to, from))| *gap = to.less(from));
            scatter::squared_length(&self.factor, apart)
        })
    }

    /// Adds a point of this weight, unless the spread would overflow.
    #[inline]
    fn add(
        &self,
        summary: &mut [f64],
        point: impl Iterator<Item = Mean> + Clone,
        weight: f64,
    ) -> bool {
        let shares = Shares::of(summary[0], weight);
        if summary[0] > 0.0 {
            let distance = self.distance(means(&summary[MEANS..]), point.clone());
            let spread = summary[SPREAD] + distance * (summary[0] * shares.other);
            if !spread.is_finite() {
                return false;
            }
            summary[SPREAD] = spread;
        }
        for (slot, other) in mean::slots(&mut summary[MEANS..]).iter_mut().zip(point) {
            *slot = Mean::load(slot).pooled(other, shares).stored();
        }
        summary[0] += weight;
        true
    }
}

impl Family for MultivariateNormalMean {
    type Fit = ();

    fn describe(&self) -> Description {
        Description { parameters: self.cov.len(), warmup: 8, ..self.unknown.describe() }
            .argument("cov", self.cov.clone())
    }

    fn summary_len(&self) -> usize {
        MEANS + 2 * self.cov.len()
    }

    #[inline]
    fn supports(&self, x: &[f64]) -> bool {
        self.unknown.supports(x)
    }

    #[inline]
    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        self.add(summary, points(x), 1.0)
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        if other[0] > 0.0 {
            let fits = self.add(summary, means(&other[MEANS..]), other[0]);
            summary[SPREAD] += if fits { other[SPREAD] } else { f64::INFINITY };
        }
    }

    #[inline]
    fn discount(&self, summary: &mut [f64], factor: f64) {
        summary[..MEANS].iter_mut().for_each(|sum| *sum *= factor);
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        summary[0] >= 0.0
            && summary[SPREAD] >= 0.0
            && means(&summary[MEANS..]).all(|mean| mean.is_within(f64::MIN, f64::MAX))
    }

    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        let (dim, given) = (self.cov.len(), start.x0.len());
        if given != dim {
            return Err(Error::argument(format!(
                "x0 for multivariate_normal with a known cov needs {dim} numbers, not {given}"
            )));
        }
        Ok([start.n0, 0.0].into_iter().chain(points(&start.x0).flat_map(Mean::stored)).collect())
    }

    #[inline]
    fn is_degenerate(&self, _: Past<'_>) -> bool {
        false
    }

    #[inline]
    fn fit(&self, _: Past<'_>, _: Option<&()>) -> Option<()> {
        Some(())
    }

    #[inline]
    fn carrier(&self, _: &[f64]) -> f64 {
        self.log_normaliser
    }

    #[inline]
    fn surprise(&self, past: Past<'_>, (): &(), x: &[f64]) -> Surprise {
        let quadratic = self.distance(Self::estimate(past), points(x));
        Surprise { loss: 0.5 * quadratic, quadratic }
    }

    #[inline]
    fn gain(&self, past: Past<'_>, (): &(), _: &[f64], surprise: Surprise) -> Option<f64> {
        Some(surprise.loss / (past.weight() + 1.0))
    }

    /// The normal whose covariance is wider by 1 + 1/N, which is both Bayes and SNML.
    fn exact(&self, _: Strategy, past: Past<'_>, (): &(), x: &[f64]) -> Option<Exact> {
        let n = past.weight();
        let regret = 0.5 * self.cov.len() as f64 * ln_1p(n.recip());
        Some(Exact { loss: self.surprise(past, &(), x).loss * (n / (n + 1.0)) + regret, regret })
    }

    fn mean(&self, _: Strategy, past: Past<'_>, _: &()) -> Option<Vec<f64>> {
        Some(Self::estimate(past).map(Mean::value).collect())
    }

    fn sample(
        &self,
        strategy: Strategy,
        past: Past<'_>,
        fit: &(),
        rng: &mut dyn RngCore,
    ) -> Option<Vec<f64>> {
        let (dim, n) = (self.cov.len(), past.weight());
        // The flattening weighs a share of the forecast by |z|², whose mean is dim.
        let power =
            if rng.random::<f64>() < dim as f64 * strategy.flattening(n, dim) { 2 } else { 0 };
        let widening = if strategy.is_exact() { 1.0 + n.recip() } else { 1.0 };
        let z = draw::spherical(dim, power, rng);
        Some(draw::coloured(self.mean(strategy, past, fit)?, &self.factor, widening, &z))
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        summary[0] * self.log_normaliser + 0.5 * summary[SPREAD]
    }

    fn start_cost(&self, past: Past<'_>) -> Option<f64> {
        let reduced = past.summary[0] * (past.start[0] / past.weight());
        let distance = self.distance(means(&past.summary[MEANS..]), means(&past.start[MEANS..]));
        Some(if reduced > 0.0 { 0.5 * reduced * distance } else { 0.0 })
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let mean = means(&summary[MEANS..]).map(Mean::value).collect();
        vec![("mean", Parameter::Vector(mean)), ("cov", Parameter::Matrix(self.cov.clone()))]
    }
}
