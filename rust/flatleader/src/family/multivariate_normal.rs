use rand::{Rng, RngCore};

use super::categorical::step_deviance;
use super::{Description, Family, Outcomes, Past, Space};
use crate::data::score::{Parameter, Parameters};
use crate::error::{Error, Result, between};
use crate::family::multivariate::draw;
use crate::family::multivariate::mean::{Mean, points};
use crate::family::multivariate::moments::{LARGEST, VectorMoments};
use crate::family::multivariate::{scatter, with_scratch};
use crate::math::special::{LN_TAU, Ratio, Stirling, ln_1p};
use crate::method::options::{Options, Start};
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

/// The normal family in `dim` dimensions, with unknown mean and covariance. The statistic is x
/// and then xᵢ·xⱼ for i ≤ j, row by row, so k = dim·(dim + 3)/2.
///
/// An outcome costs O(dim²). With a half-life that becomes O(dim³) if there is also a start, or
/// while some direction has been constant for two hundred half-lives.
///
/// Coordinates reach 10¹⁴⁵. Data are degenerate while some coordinate is a combination of the
/// others to within rounding.
#[derive(Clone, Debug)]
pub struct MultivariateNormal {
    moments: VectorMoments,
    /// A fake outcome that never changes its share. A summary is then the moments of the outcomes,
    /// and the outcomes with this, which spares pooling them for every forecast.
    prior: Option<Vec<f64>>,
}

/// A solved estimate of the multivariate normal family.
pub struct Ellipsoid {
    /// The estimate, where the summary does not hold it already.
    pooled: Option<Vec<f64>>,
    log_determinant: f64,
}

impl MultivariateNormal {
    /// The most dimensions.
    pub const MAX_DIM: usize = 1000;

    /// The family in this many dimensions.
    pub fn new(dim: usize) -> Result<Self> {
        Ok(Self {
            moments: VectorMoments { dim: between("dim", dim, 1, Self::MAX_DIM)? },
            prior: None,
        })
    }

    /// The set of moments that a forecast is made from.
    #[inline]
    pub(crate) fn estimate<'a>(&self, past: Past<'a>, fit: &'a Ellipsoid) -> &'a [f64] {
        fit.pooled.as_deref().or_else(|| self.held(past)).unwrap_or(past.summary)
    }

    /// Those moments, if they need no pooling.
    #[inline]
    fn held<'a>(&self, past: Past<'a>) -> Option<&'a [f64]> {
        if past.share == 0.0 {
            return Some(past.summary);
        }
        if self.prior.is_some() {
            let is_empty = past.summary[0] == 0.0;
            return Some(if is_empty { past.start } else { &past.summary[self.moments.len()..] });
        }
        // The floor under a half-life changes no digit until some pivot has sunk towards it.
        let mut pivots =
            self.moments.pivots(past.summary).iter().zip(self.moments.pivots(past.start));
        let is_unseen = past.share * past.start[0] < 1e-90 * past.summary[0]
            && pivots.all(|(own, floor)| *own > 1e40 * past.share * floor);
        is_unseen.then_some(past.summary)
    }

    /// Changes each set of moments of a summary.
    #[inline]
    fn update(&self, summary: &mut [f64], change: impl Fn(&mut [f64])) {
        let (own, with_prior) = summary.split_at_mut(self.moments.len());
        if let Some(prior) = &self.prior {
            if own[0] == 0.0 {
                with_prior.copy_from_slice(prior);
            }
            change(with_prior);
        }
        change(own);
    }

    fn moments_of(&self, start: &Start) -> Result<Vec<f64>> {
        let (dim, x0) = (self.moments.dim, &start.x0);
        let (k, given) = (dim + scatter::len(dim), x0.len());
        if given != k {
            return Err(Error::argument(format!(
                "x0 for multivariate_normal needs {k} numbers, not {given}: the mean of each x[i], \
                 then that of each x[i]·x[j] with i ≤ j"
            )));
        }
        let covariance = |j: usize, i: usize| {
            (-x0[i]).mul_add(x0[j], x0[k - scatter::len(dim - i) + (j - i)]) * start.n0
        };
        let factor = scatter::factorise(dim, covariance).ok_or_else(|| {
            Error::argument("x0 for multivariate_normal must have a positive definite covariance")
        })?;
        let means = points(&x0[..dim]).flat_map(Mean::stored);
        Ok([start.n0].into_iter().chain(means).chain(factor).collect())
    }

    /// log det Σ, if no variance has lost digits to underflow.
    #[inline]
    fn log_determinant(&self, moments: &[f64]) -> Option<f64> {
        let pivots = self.moments.pivots(moments);
        let is_sound = pivots.iter().all(|&pivot| pivot >= 1e-305 * moments[0].max(1.0));
        is_sound.then(|| scatter::log_determinant(pivots, moments[0]))
    }

    /// The squared Mahalanobis distance of `x` from the mean.
    #[inline]
    fn distance(&self, moments: &[f64], x: &[f64]) -> f64 {
        with_scratch(self.moments.dim, |apart| {
            for ((apart, point), mean) in
                apart.iter_mut().zip(points(x)).zip(self.moments.means(moments))
            {
                *apart = point.less(mean);
            }
            scatter::squared_length(self.moments.factor(moments), apart) * moments[0]
        })
    }

    /// The weight that the first forecast is made with. No later one has less.
    fn first_weight(&self, options: &Options) -> f64 {
        let warmup = options.warmup.unwrap_or(self.describe().warmup);
        let outcomes = warmup.max(self.moments.dim as u64 + 1) as f64;
        match (&options.start, options.half_life.map(|life| -std::f64::consts::LN_2 / life)) {
            (Some(start), _) => start.n0,
            (None, Some(rate)) => (rate * outcomes).exp_m1() / rate.exp_m1(),
            (None, None) => outcomes,
        }
    }
}

impl Family for MultivariateNormal {
    type Fit = Ellipsoid;

    fn describe(&self) -> Description {
        let dim = self.moments.dim;
        let (k, support) = (dim + scatter::len(dim), format!("rows of {dim} finite numbers"));
        let about = Description::new("multivariate_normal", k, Outcomes::Continuous, support);
        let warmup = about.warmup.max(2 * k as u64);
        Description { width: dim, space: Space::Vectors, warmup, ..about }
            .argument("dim", dim)
            .with_exact(&[Strategy::Bayes, Strategy::Snml])
    }

    fn prepare(&mut self, options: &Options) -> Result<()> {
        let (strategy, least) = (options.strategy.unwrap_or_default(), self.moments.dim - 1);
        if self.describe().exact.contains(&strategy) && self.first_weight(options) <= least as f64 {
            let remedy = if options.start.is_some() { "n0" } else { "half_life or warmup" };
            return Err(Error::argument(format!(
                "the {strategy} forecast of multivariate_normal needs a weight above \
                 dim − 1 = {least}: raise {remedy}"
            )));
        }
        let fixed = options.start.as_ref().filter(|_| options.half_life.is_none());
        self.prior = fixed.and_then(|start| self.moments_of(start).ok());
        Ok(())
    }

    fn summary_len(&self) -> usize {
        self.moments.len() * (1 + usize::from(self.prior.is_some()))
    }

    #[inline]
    fn supports(&self, x: &[f64]) -> bool {
        x.iter().all(|value| value.is_finite())
    }

    #[inline]
    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        let fits = x.iter().all(|value| value.abs() <= LARGEST);
        if fits {
            self.update(summary, |moments| self.moments.add(moments, points(x), 1.0));
        }
        fits
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        if other[0] > 0.0 {
            self.update(summary, |moments| self.moments.merge(moments, other));
        }
    }

    #[inline]
    fn discount(&self, summary: &mut [f64], factor: f64) {
        self.moments.discount(summary, factor);
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let (own, with_prior) = summary.split_at(self.moments.len());
        if own[0] <= 0.0 {
            return summary.iter().all(|&value| value == 0.0);
        }
        self.moments.is_valid(own)
            && self.prior.as_ref().is_none_or(|prior| {
                (with_prior[0] - own[0] - prior[0]).abs() <= 1e-6 * with_prior[0]
                    && self.moments.is_valid(with_prior)
                    && !self.moments.is_flat(with_prior)
            })
    }

    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        let mut summary = vec![0.0; self.summary_len()];
        self.merge(&mut summary, &self.moments_of(start)?);
        Ok(summary)
    }

    #[inline]
    fn is_degenerate(&self, past: Past<'_>) -> bool {
        self.moments.is_flat(past.summary)
            && (past.share == 0.0 || self.moments.is_flat(past.start))
    }

    #[inline]
    fn fit(&self, past: Past<'_>, _: Option<&Ellipsoid>) -> Option<Ellipsoid> {
        if let Some(moments) = self.held(past) {
            return Some(Ellipsoid {
                log_determinant: self.log_determinant(moments)?,
                pooled: None,
            });
        }
        let pooled = past.pooled(self).into_owned();
        Some(Ellipsoid { log_determinant: self.log_determinant(&pooled)?, pooled: Some(pooled) })
    }

    #[inline]
    fn carrier(&self, _: &[f64]) -> f64 {
        0.5 * LN_TAU * self.moments.dim as f64
    }

    /// For the whitened outcome z, Q = |z|² + |z·zᵀ − I|²/2 = (|z|⁴ + dim)/2.
    #[inline]
    fn surprise(&self, past: Past<'_>, fit: &Ellipsoid, x: &[f64]) -> Surprise {
        let z2 = self.distance(self.estimate(past, fit), x);
        Surprise {
            loss: 0.5 * (z2 + fit.log_determinant),
            quadratic: 0.5 * (z2 * z2 + self.moments.dim as f64),
        }
    }

    /// The covariance shrinks by N/(N + 1) in every direction, and then grows along z.
    #[inline]
    fn gain(&self, past: Past<'_>, fit: &Ellipsoid, _: &[f64], surprise: Surprise) -> Option<f64> {
        let (n, z2) = (past.weight(), (2.0 * surprise.loss - fit.log_determinant).max(0.0));
        let (bottom, per_weight) = (n + 1.0, (n + 1.0).recip());
        let growth = z2 * (n * per_weight);
        let across = Ratio { top: n, bottom, excess: -1.0, likely_one: true };
        let along = Ratio { top: n + growth, excess: growth - 1.0, ..across };
        let others = (self.moments.dim - 1) as f64 * across.gamma_deviance();
        Some(0.5 * (bottom * (others + along.gamma_deviance()) + z2 * per_weight))
    }

    /// Student's t with N + 1 − dim degrees of freedom, which is both Bayes and SNML.
    fn exact(&self, _: Strategy, past: Past<'_>, fit: &Ellipsoid, x: &[f64]) -> Option<Exact> {
        let (n, half_dim) = (past.weight(), 0.5 * self.moments.dim as f64);
        let z2 = self.distance(self.estimate(past, fit), x);
        let (top, bottom) = (0.5 * (n - (self.moments.dim - 1) as f64), 0.5 * (n + 1.0));
        let regret = (Stirling::at(top).value - Stirling::at(bottom).value)
            + Ratio { top, bottom, excess: -half_dim, likely_one: true }.poisson_deviance()
            + half_dim * step_deviance(n);
        let growth = 0.5 * fit.log_determinant + bottom * ln_1p(z2 / (n + 1.0))
            - half_dim * step_deviance(n);
        Some(Exact { loss: growth + regret, regret })
    }

    fn mean(&self, strategy: Strategy, past: Past<'_>, fit: &Ellipsoid) -> Option<Vec<f64>> {
        let has_mean = !strategy.is_exact() || past.weight() > self.moments.dim as f64;
        let means = self.moments.means(self.estimate(past, fit));
        Some(means.map(|mean| if has_mean { mean.value() } else { f64::NAN }).collect())
    }

    fn sample(
        &self,
        strategy: Strategy,
        past: Past<'_>,
        fit: &Ellipsoid,
        rng: &mut dyn RngCore,
    ) -> Option<Vec<f64>> {
        let (moments, dim, n) = (self.estimate(past, fit), self.moments.dim, past.weight());
        // The flattening weighs a share of the forecast by |z|⁴/2, whose mean is dim·(dim + 2)/2.
        let share =
            (dim * (dim + 2)) as f64 / 2.0 * strategy.flattening(n, dim + scatter::len(dim));
        let power = if rng.random::<f64>() < share { 4 } else { 0 };
        let widening = match strategy.is_exact() {
            true => (n + 1.0) / draw::chi_squared(n - (dim - 1) as f64, rng)?,
            false => 1.0,
        };
        let (mean, z) = (
            self.moments.means(moments).map(Mean::value).collect(),
            draw::spherical(dim, power, rng),
        );
        Some(draw::coloured(mean, self.moments.factor(moments), widening / moments[0], &z))
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        if self.moments.is_flat(summary) {
            return f64::NEG_INFINITY;
        }
        let log_determinant = self.log_determinant(summary).unwrap_or(f64::NAN);
        0.5 * summary[0] * (self.moments.dim as f64 * (1.0 + LN_TAU) + log_determinant)
    }

    fn start_cost(&self, past: Past<'_>) -> Option<f64> {
        let cost = self.hindsight(self.held(past)?) - self.hindsight(past.summary);
        (self.prior.is_some() && cost.is_finite()).then_some(cost)
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let cov = scatter::matrix(self.moments.factor(summary), self.moments.dim, summary[0]);
        let mean = self.moments.means(summary).map(Mean::value).collect();
        vec![("mean", Parameter::Vector(mean)), ("cov", Parameter::Matrix(cov))]
    }
}
