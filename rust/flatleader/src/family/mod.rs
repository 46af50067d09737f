//! Exponential families: one file for each, holding its mathematics and nothing else.
//!
//! To add your own, implement [`Univariate`](crate::family::univariate::Univariate) if an outcome is one
//! number and there are one or two parameters: it then runs on the vector kernels. Implement
//! [`Family`] for anything else.

mod bernoulli;
mod beta;
mod binomial;
mod blocks;
pub(crate) mod categorical;
mod contract;
mod description;
mod dirichlet;
mod exponential;
mod finite;
mod fixed;
mod gamma;
mod gamma_scale;
mod geometric;
mod inverse_gaussian;
mod laplace;
mod lognormal;
pub(crate) mod multinomial;
mod multivariate;
mod multivariate_normal;
mod multivariate_normal_mean;
mod negative_binomial;
mod normal;
mod normal_mean;
mod normal_variance;
mod overdispersed;
mod pareto;
mod past;
mod poisson;
pub mod univariate;
mod von_mises;
mod weibull;

pub use bernoulli::Bernoulli;
pub use beta::Beta;
pub use binomial::Binomial;
pub(crate) use blocks::{Block, Blocks, Scratch};
pub use categorical::Categorical;
pub use contract::Family;
pub(crate) use contract::loss;
pub use description::{Description, NmlForm, Outcomes, Space};
pub use dirichlet::Dirichlet;
pub use exponential::{Exponential, Scale};
pub use finite::FiniteFamily;
pub use fixed::Fixed;
pub use gamma::Gamma;
pub(crate) use gamma::Shape;
pub use gamma_scale::GammaScale;
pub use geometric::Geometric;
pub use inverse_gaussian::InverseGaussian;
pub use laplace::Laplace;
pub use lognormal::LogNormal;
pub use multinomial::Multinomial;
pub use multivariate_normal::MultivariateNormal;
pub use multivariate_normal_mean::MultivariateNormalMean;
pub(crate) use negative_binomial::Failures;
pub use negative_binomial::NegativeBinomial;
pub use normal::Normal;
pub use normal_mean::NormalMean;
pub use normal_variance::NormalVariance;
pub(crate) use overdispersed::Overdispersed;
pub use pareto::Pareto;
pub(crate) use past::{FLOOR, Settings};
pub use past::{Memory, Past};
pub use poisson::Poisson;
pub use von_mises::VonMises;
pub use weibull::Weibull;
