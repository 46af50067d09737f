#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! | To | Use |
//! |---|---|
//! | score a whole column | [`Model`], with a [`family`] and [`Options`] |
//! | follow a stream | [`Predictor`], or [`Keyed`] for one series per key |
//! | get the next outcome's distribution | [`Predictor::forecast`] |
//! | forecast a real series or a panel | [`Forecasts::of`], or [`Model::auto`] and [`forecast`] |
//! | choose among families | [`Selection::of`] or [`select`], or [`Selector`] on a stream |
//! | find when a series changed | [`Partition::of`], or [`Segmenter`] for a family, seasons or keys |
//! | fit one family, with weights or censoring | [`fit`] |
//! | test a family while you watch | [`Evidence`], [`ConfidenceSequence`] |
//! | compare two arms while you watch | [`Comparison`] |
//! | find incidents in a stream | [`Monitor`], or [`Incident::all_in`] for a whole column |
//! | save and resume | [`Checkpoint`] |
//! | split a column over machines | [`Summary`] |
//! | add a family | [`univariate`], or [`Family`] |
//! | read the method | [`strategy::flattening`], then [`regret`] |

// The layers, each of which uses only those before it.
mod error;

mod math;

mod data;

mod method;

pub mod family;

pub mod fit;

mod kernels;

mod engine;

mod combine;

mod store;

mod tasks;

mod registry;

mod answers;
mod checkpoint;
pub mod evidence;
pub mod forecast;

pub use checkpoint::{AnyPredictor, Checkpoint};
pub use data::calendar::{self, Season};
pub use data::column::{self, Column};
pub use data::design::{Covariate, Covariates, Design};
pub use data::outputs::Outputs;
pub use data::rows::{Input, Rows};
pub use data::run::Run;
pub use data::score::{Parameter, Parameters, Score, numbers};
pub use engine::forecast::Forecast;
pub use engine::model::{Model, Spec};
pub use engine::watch::Watch;
pub use error::{Error, InvalidValue, Result};
pub use evidence::{ConfidenceSequence, Evidence};
pub use family::{Family, univariate};
pub use math::lanes::{self, Instructions};
pub use math::special;
pub use math::tails::{self, Tails};
pub use math::triangular;
pub use method::options::{Options, Start};
pub use method::regret;
pub use method::strategy::{self, Strategy};
pub use store::{Continuation, Keyed, Predictor, Summary};
pub use tasks::changes::{self, Partition, Segmenter};
pub use tasks::compare::{Comparison, Difference};
pub use tasks::horizon::{Forecasts, Horizon};
pub use tasks::monitor::{self, Incident, Monitor};
pub use tasks::nml;
pub use tasks::select::{self as selection, Criterion, Selection, Selector, select};

pub mod keyed {
    //! Many independent series in one column, told apart by a key.
    //!
    //! [`Keyed`] is all that most callers need. It is made of parts that also serve alone:
    //! [`Groups`] sorts rows by key once for any number of models, a [`Bank`] holds numbered
    //! series, and a [`KeyIndex`] gives each key the same number from batch to batch.

    pub use crate::data::groups::Groups;
    pub use crate::data::key::Key;
    pub use crate::data::key_index::KeyIndex;
    pub use crate::store::{Bank, Batch, By, Keyed};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Guide;
