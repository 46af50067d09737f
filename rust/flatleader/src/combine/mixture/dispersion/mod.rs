//! The negative binomial with r unknown, under the default strategy and with no half-life.
//!
//! Its members then all have one mean, so this is the same [`Mixture`] in a fifth of the state,
//! and far faster. `losses` scores one count under them all. Where the mean hardly moves, a
//! `stretch` is scored from its tally and a series in the `drift`, and each of its rows by only
//! the members that are `awake`. For any other result, the members' own states are written out.

mod awake;
mod drift;
mod forecaster;
mod losses;
mod mean;
mod members;
mod nodes;
mod scan;
mod series;
mod stretch;
mod table;

use super::Mixture;

pub(super) struct Dispersion {
    /// The same model, with a whole state for each member.
    pub general: Mixture,
    /// The outcomes that are not predicted: at least one.
    pub warmup: f64,
}
