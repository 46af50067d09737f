//! The search, which knows a model only as the [`Cost`] of a segment.

mod cost;
mod partition;
mod split;
mod threads;
mod tree;

pub(super) use cost::{Cost, parameter_price, penalty, segments};
pub(super) use partition::Search;
pub(super) use split::{Dated, spans};
