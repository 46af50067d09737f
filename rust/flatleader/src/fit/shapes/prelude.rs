//! What every family's file uses.

pub(super) use crate::fit::coordinate::Coordinate;
pub(super) use crate::fit::member::{Density, Member};
pub(super) use crate::fit::shape::{ANY, Shape, Sharp, Start, Support};
pub(super) use crate::math::lanes::Real;
pub(super) use crate::math::log_space::log_complement;
pub(super) use crate::math::special::{LN_TAU, Ratio, Stirling, exp, ln};
pub(super) use crate::math::tails::{self, Tails};
