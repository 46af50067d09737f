//! Keys, and the state that is kept for each.

mod bytes;
mod groups;
mod predictor;
mod summary;
mod text;

pub use groups::{Grouped, Groups, by};
pub use predictor::{Keyed, load_predictor};
pub use summary::{Continuation, Summary};
pub use text::ArrowText;
