//! From a row's time to its place in the day, the week and the year, and on to the next times.
//!
//! Times are seconds since 1970 in UTC. A *local* time has the offset from UTC added, so that
//! nine in the morning keeps its place in the day across daylight saving.

mod clock;
mod dates;
mod season;

pub use clock::{Clock, Zone};
pub use dates::DAY;
pub(crate) use dates::floor;
pub use season::{Moment, Season};
