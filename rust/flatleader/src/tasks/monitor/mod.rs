//! Is something wrong? A [`Monitor`] reads a series once, and reports [`Incident`]s.
//!
//! It needs no family. A slow forecast leaves residuals, several views of them are each judged
//! against the series' own earlier extremes, and a run of odd rows is reported once. Separate
//! checks look for a stuck value, silence, missing values, and new or vanished labels.

// Shared parts.
mod average;
mod incident;
mod peaks;
mod spells;

// The check of numbers.
mod baseline;

mod clustering;
mod dynamics;
mod episode;
mod numbers;
mod repeats;
mod seasons;
mod student;
mod views;

// The other checks.
mod arrivals;
mod labels;
mod missing;

// One series, then many.
mod forecaster;
mod report;
mod series;
mod settings;
mod silences;
mod stream;

pub(crate) use forecaster::model;
pub use incident::{Incident, Kind};
pub use settings::{Settings, Timing};
pub use stream::Monitor;
