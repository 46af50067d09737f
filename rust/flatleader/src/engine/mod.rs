//! The engine: it carries the state of one series through its rows.

pub mod forecast;
mod forecaster;
mod leader;
mod ledger;
pub mod model;
mod pass;
mod refit;
pub mod regression;
mod scan;
mod settings;
pub mod state;
mod turnstile;
pub mod watch;
mod whole;

pub(crate) use forecaster::{Fit, Forecaster, Hindsight, LogDensity, Merge, Predict, Watchable};
pub(crate) use leader::Leader;
pub(crate) use pass::{Pass, Workspace};
