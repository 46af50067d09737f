//! Maximum likelihood for any family, from a [`Sketch`].
//!
//! A family here is a log density, its tails and a starting point. A [`Form`] may
//! shift it, or put a hurdle before it. One routine fits them all, with weights and censoring.
//!
//! What is coded is the *cell* that a value was recorded in. Every loss is then divided by the
//! width of the cell, so that masses and densities stand on one scale, that of a density.
//!
//! ```
//! use flatleader::fit::{Check, Form, Sample, Sketch};
//!
//! let hours = [31.0, 58.0, 74.0, 96.0, 103.0, 127.0, 140.0, 171.0, 209.0, 263.0];
//! let mut sketch = Sketch::default();
//! sketch.extend(hours.iter().map(|&x| (x, 1.0)));
//! let sample = Sample::new(sketch.cells().collect(), Vec::new()).ok_or("no values")?;
//! let fit = "weibull".parse::<Form>()?.fit(&sample, 1.0, Default::default())?;
//! assert!(Check::of(&fit.fitted.distribution(), &sample).fits);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod coordinate;
mod distribution;
mod failure;
mod fitted;
mod form;
mod likelihood;
mod member;
mod newton;
mod problem;
mod quadrature;
mod sample;
mod search;
mod shape;
mod shapes;
mod step;
mod summary;

pub use check::Check;
pub use distribution::Distribution;
pub use failure::Failure;
pub use fitted::Fitted;
pub use form::{Form, Zeros};
pub use sample::Sample;
pub use search::Fit;
pub(crate) use shape::Support;
pub(crate) use step::SLACK;
pub use step::Step;

pub use crate::data::censored::{Censored, Interval};
pub use crate::data::sketch::{Cell, Sketch};
