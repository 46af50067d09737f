//! Keys, and the state that is kept for each.

mod groups;
mod keys;
mod predictor;
mod summary;
mod text;

pub use groups::Groups;
pub use keys::{Grouped, Keys, by, objects};
pub use predictor::{Keyed, load_predictor};
pub use summary::{Continuation, Summary};
pub use text::ArrowText;
