//! The states of a model: one series or one for each key, in parts, and saved.

mod bank;
mod cell;
mod checksum;
mod dispatch;
pub mod document;
mod keyed;
mod levels;
mod once;
mod predictor;
pub(crate) mod shuffle;
mod states;
mod summary;

pub use bank::Bank;
pub(crate) use cell::Cell;
pub use dispatch::Batch;
pub use keyed::Keyed;
pub use predictor::Predictor;
pub use states::By;
pub(crate) use states::Store;
pub use summary::{Continuation, Summary};
