#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! | To | Use |
//! |---|---|
//! | score a whole column | [`Model`], with a [`family`] and [`Options`] |
//! | follow a stream | [`Predictor`], or [`Keyed`] for one series per key |
//! | get the next outcome's distribution | [`Predictor::forecast`] |
//! | choose among families | [`select`], or [`Selector`] on a stream |
//! | test a family while you watch | [`Evidence`], [`ConfidenceSequence`] |
//! | save and resume | [`Checkpoint`] |
//! | split a column over machines | [`Summary`] |
//! | add a family | [`univariate`], or [`Family`] |
//! | read the method | [`strategy::flattening`], then [`regret`] |

mod checkpoint;
pub mod column;
mod engine;
mod error;
pub mod evidence;
pub mod family;
mod forecast;
pub mod keyed;
pub mod lanes;
mod log_space;
mod model;
mod multivariate;
pub mod nml;
mod options;
mod outputs;
mod predictor;
pub mod regret;
mod run;
mod score;
pub mod selection;
pub mod special;
pub mod strategy;
mod summary;
pub mod tails;
pub mod univariate;

pub use checkpoint::{AnyPredictor, Checkpoint};
pub use column::Column;
pub use error::{Error, InvalidValue, Result};
pub use evidence::{ConfidenceSequence, Evidence};
pub use family::Family;
pub use forecast::Forecast;
pub use keyed::Keyed;
pub use lanes::Instructions;
pub use model::{Model, Spec};
pub use options::{Options, Start};
pub use outputs::Outputs;
pub use predictor::Predictor;
pub use run::Run;
pub use score::{Parameter, Parameters, Score, numbers};
pub use selection::{Criterion, Selection, Selector, select};
pub use strategy::Strategy;
pub use summary::{Continuation, Summary};
pub use tails::Tails;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
