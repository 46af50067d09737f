//! Families of single numbers with one or two parameters. Their formulas are written once, over
//! [`Real`](crate::math::lanes::Real), and serve the scalar step and the vector kernels alike.
//!
//! Such a family has two parts. Its [`Likelihood`] is the mathematics in terms of a statistic y,
//! and [`Univariate`] says how an outcome x becomes y. So the Pareto, Weibull and Laplace families
//! are a few lines each on top of the exponential's likelihood.
//!
//! A summary holds the mean of y and the *spread*: the sum of the outcomes' deviances from that
//! mean. This is Welford's centred variance for any Bregman divergence. It is equivalent to the
//! sums of the sufficient statistic, and unlike them it never cancels.

pub(crate) mod adapter;
pub(crate) mod contract;
pub(crate) mod estimate;
pub(crate) mod likelihood;
mod mean_bounds;
pub(crate) mod moments;
pub mod prelude;
pub(crate) mod step;

pub use contract::{CarrierTable, Order, Statistic, Support, Univariate};
pub use estimate::{Estimate, Gap, Point, Shift, Step};
pub use likelihood::{Conjugate, Gain, Likelihood, Predictive, bayes};
pub(crate) use moments::mean_of;
