//! Forecast each value before seeing it, and say which distribution explains the data.

pub mod column;
mod engine;
mod error;
pub mod family;
mod forecast;
pub mod lanes;
mod model;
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
pub mod tails;
pub mod univariate;

pub use column::Column;
pub use error::{Error, InvalidValue, Result};
pub use family::Family;
pub use forecast::Forecast;
pub use lanes::Instructions;
pub use model::{Model, Spec};
pub use options::{Options, Start};
pub use outputs::Outputs;
pub use predictor::Predictor;
pub use run::Run;
pub use score::{Parameter, Parameters, Score, numbers};
pub use selection::{Criterion, Selection, Selector, select};
pub use strategy::Strategy;
pub use tails::Tails;
