//! Bounds and tests that are formulas in a few running sums, and need no forecasts.

mod arms;
mod betting;
mod effects;
mod rate;
mod student;
mod tracked;

pub(super) use arms::Arms;
pub(super) use betting::Betting;
pub(super) use rate::Rate;
pub(super) use student::Student;
pub(super) use tracked::tracked;
