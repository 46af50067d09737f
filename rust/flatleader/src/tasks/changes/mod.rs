//! When did it change? The partition of a series into segments that has the shortest code.
//!
//! A partition pays for the row of each change, for each segment's parameters, and for the rows
//! given those. So there is no penalty to choose.
//!
//! ```
//! use flatleader::changes::Segmenter;
//! use flatleader::{Model, Run, family::Poisson};
//!
//! let counts = [4, 5, 4, 6, 3, 5, 4, 6, 5, 4, 1, 0, 1, 0, 0, 1, 0, 2, 0, 1];
//! let found = Segmenter::within(Model::new(Poisson))?.partition(&counts, Run::default())?;
//! assert_eq!(found.rows(), [10]);
//! assert!(found.changes[0].evidence > 5.0);
//!
//! // With no family, it finds changes of level, trend and spread.
//! assert_eq!(Segmenter::default().partition(&counts, Run::default())?.rows(), [10]);
//! # Ok::<(), flatleader::Error>(())
//! ```

mod automatic;
mod members;
mod partition;
mod search;
mod segmenter;
mod series;
mod timing;

pub use partition::{Change, Partition, Segment};
pub use segmenter::Segmenter;
