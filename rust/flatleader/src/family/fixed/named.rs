//! Each family's members by the names of their parameters.

use serde_json::json;

use super::Fixed;
use crate::data::score::Parameter;
use crate::error::{Error, Result, finite, positive, show};
use crate::family::univariate::moments::Moments;
use crate::family::univariate::{Statistic, Univariate};
use crate::family::*;
use crate::math::special::{Bessel, Stirling};

/// The parameters are those that [`Predictor::parameters`](crate::Predictor::parameters) names.
#[allow(missing_docs)]
impl Fixed {
    pub fn bernoulli(p: f64) -> Result<Self> {
        Self::one(Bernoulli, probability(p)?, "p", p)
    }

    pub fn binomial(trials: u64, p: f64) -> Result<Self> {
        Self::one(Binomial::new(trials)?, trials as f64 * probability(p)?, "p", p)
    }

    pub fn poisson(mean: f64) -> Result<Self> {
        Self::one(Poisson, positive("mean", mean)?, "mean", mean)
    }

    pub fn geometric(mean: f64) -> Result<Self> {
        Self::one(Geometric, positive("mean", mean)?, "mean", mean)
    }

    pub fn negative_binomial(r: f64, mean: f64) -> Result<Self> {
        Self::one(NegativeBinomial::new(r)?, positive("mean", mean)?, "mean", mean)
    }

    pub fn normal(mean: f64, sd: f64) -> Result<Self> {
        Self::one(NormalMean::new(sd)?, finite("mean", mean)?, "mean", mean)
    }

    pub fn exponential(mean: f64) -> Result<Self> {
        Self::one(Exponential, positive("mean", mean)?, "mean", mean)
    }

    pub fn gamma(shape: f64, scale: f64) -> Result<Self> {
        match shape {
            1.0 => Self::exponential(positive("scale", scale)?),
            _ => Self::one(
                GammaScale::new(shape)?,
                shape * positive("scale", scale)?,
                "scale",
                scale,
            ),
        }
    }

    pub fn pareto(scale: f64, shape: f64) -> Result<Self> {
        Self::one(Pareto::new(scale)?, positive("shape", shape)?.recip(), "shape", shape)
    }

    pub fn weibull(shape: f64, scale: f64) -> Result<Self> {
        Self::one(Weibull::new(shape)?, positive("scale", scale)?.powf(shape), "scale", scale)
    }

    pub fn laplace(loc: f64, scale: f64) -> Result<Self> {
        Self::one(Laplace::new(loc)?, positive("scale", scale)?, "scale", scale)
    }

    pub fn lognormal(mu: f64, sigma: f64) -> Result<Self> {
        let (mean, variance) = (finite("mu", mu)?, positive("sigma", sigma)?.powi(2));
        Self::centred(LogNormal, [mean, 0.0], [variance, 0.0], &[("mu", mu), ("sigma", sigma)])
    }

    pub fn inverse_gaussian(mean: f64, shape: f64) -> Result<Self> {
        let (centre, spread) = (positive("mean", mean)?, positive("shape", shape)?.recip());
        Self::centred(
            InverseGaussian,
            [centre, 0.0],
            [spread, 0.0],
            &[("mean", mean), ("shape", shape)],
        )
    }

    pub fn beta(a: f64, b: f64) -> Result<Self> {
        let total = positive("a", a)? + positive("b", b)?;
        let spreads = [a, b].map(|shape| log_shortfall(shape, total));
        Self::centred(Beta, [a / total, 0.0], spreads, &[("a", a), ("b", b)])
    }

    /// With `kappa` = 0 it is uniform on the circle.
    pub fn von_mises(mean: f64, kappa: f64) -> Result<Self> {
        let gap = if kappa == 0.0 { 1.0 } else { Bessel::at(positive("kappa", kappa)?).gap };
        let (sin, cos) = finite("mean", mean)?.sin_cos();
        let (centre, spread) = ([cos, sin].map(|axis| axis * (1.0 - gap)), gap * (2.0 - gap));
        Self::centred(VonMises, centre, [spread, 0.0], &[("mean", mean), ("kappa", kappa)])
    }

    pub fn categorical(family: Categorical, p: &[f64]) -> Result<Self> {
        let p = shares(p, family.symbols)?;
        Ok(Self::with_mean(family, p)?.named([("p", Parameter::Vector(p.into()))]))
    }

    pub fn multinomial(trials: u64, p: &[f64]) -> Result<Self> {
        let means: Vec<f64> = shares(p, p.len())?.iter().map(|p| p * trials as f64).collect();
        let fixed = Self::with_mean(Multinomial::new(trials, p.len())?, &means)?;
        Ok(fixed.named([("p", Parameter::Vector(p.into()))]))
    }

    pub fn dirichlet(alpha: &[f64]) -> Result<Self> {
        let total = alpha.iter().map(|&shape| positive("alpha", shape)).sum::<Result<f64>>()?;
        let log = |&shape: &f64| (shape / total).ln() - log_shortfall(shape, total);
        let fixed = Self::with_mean(
            Dirichlet::new(alpha.len())?,
            &alpha.iter().map(log).collect::<Vec<_>>(),
        )?;
        Ok(fixed.named([("alpha", Parameter::Vector(alpha.into()))]))
    }

    pub fn multivariate_normal(mean: &[f64], cov: Vec<Vec<f64>>) -> Result<Self> {
        if mean.len() != cov.len() {
            let (dim, given) = (cov.len(), mean.len());
            return Err(Error::argument(format!("mean needs {dim} numbers, not {given}")));
        }
        let fixed = Self::with_mean(MultivariateNormalMean::new(cov)?, mean)?;
        Ok(fixed.named([("mean", Parameter::Vector(mean.into()))]))
    }

    /// The member of a one-parameter family whose statistic has this mean.
    fn one<U: Univariate>(family: U, mean: f64, name: &'static str, value: f64) -> Result<Self>
    where
        <U as Family>::Fit: Send + Sync,
    {
        Self::centred(family, [mean, 0.0], [0.0; 2], &[(name, value)])
    }

    /// Mean deviances keep the digits that the mean of a square would lose.
    fn centred<U: Univariate>(
        family: U,
        anchor: [f64; 2],
        spread: [f64; 2],
        given: &[(&'static str, f64)],
    ) -> Result<Self>
    where
        <U as Family>::Fit: Send + Sync,
    {
        let pivot = f64::from(U::STATISTIC == Statistic::Logarithm);
        let mut summary = vec![0.0; family.summary_len()];
        Moments { weight: 1.0, anchor, spread, pivot, ..Moments::default() }
            .store::<U>(&mut summary);
        let given = given.iter().map(|&(name, value)| (name, Parameter::Number(value)));
        Ok(Self::fitted_to(family, summary)?.named(given))
    }

    /// Records the parameters as they were given, in place of the mean of the statistic.
    fn named(mut self, given: impl IntoIterator<Item = (&'static str, Parameter)>) -> Self {
        self.about.fixed.drain(..).for_each(|name| drop(self.about.arguments.remove(name)));
        for (name, value) in given {
            self.about.fixed.push(name);
            let argument = match &value {
                Parameter::Number(number) => json!(number),
                Parameter::Vector(vector) => json!(vector),
                Parameter::Matrix(matrix) => json!(matrix),
                Parameter::Text(text) => json!(text),
            };
            self.about.arguments.insert(name.into(), argument);
            if let Some((_, fitted)) = self.parameters.iter_mut().find(|(own, _)| *own == name) {
                *fitted = value;
            }
        }
        self
    }
}

fn probability(p: f64) -> Result<f64> {
    let outside = || Error::argument(format!("p must lie between 0 and 1, not at {}", show(p)));
    (0.0 < p && p < 1.0).then_some(p).ok_or_else(outside)
}

fn shares(p: &[f64], count: usize) -> Result<&[f64]> {
    let adds_up = (p.iter().sum::<f64>() - 1.0).abs() <= 1e-6;
    if p.len() == count && adds_up && p.iter().all(|&share| share > 0.0) {
        return Ok(p);
    }
    Err(Error::argument(format!("p must be {count} positive numbers that add up to 1")))
}

/// log E[x] − E[log x] for one part of a Dirichlet distribution.
fn log_shortfall(shape: f64, total: f64) -> f64 {
    Stirling::at(shape).digamma_gap - Stirling::at(total).digamma_gap
}
