//! Many independent series in one column, told apart by a key.
//!
//! [`Keyed`] is all that most callers need. It is made of parts that also serve alone: [`Groups`]
//! sorts rows by key once for any number of models, a [`Bank`] holds numbered series, and a
//! [`KeyIndex`] gives each key the same number from batch to batch.

mod bank;
mod dispatch;
mod groups;
mod index;
mod key;
mod predictor;
mod series;
pub(crate) mod shuffle;

pub(crate) use bank::MAX_BANK_LEN;
pub use bank::{Bank, Batch};
pub use groups::Groups;
pub use index::KeyIndex;
pub use key::Key;
pub use predictor::Keyed;
pub use series::By;
pub(crate) use series::{Series, mixed_up};
