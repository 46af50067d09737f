//! Models made of other models.
//!
//! An [`Ensemble`] runs its members side by side, and a weighting rule makes one forecast of
//! theirs: Bayes' rule in a `mixture`, which also serves a `grid`, or a `fixed_share`.

mod ensemble;
pub mod evidence;
pub(crate) mod fixed_share;
mod grid;
mod mixture;

pub(crate) use ensemble::Ensemble;
