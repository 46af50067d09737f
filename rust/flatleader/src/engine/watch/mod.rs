//! Tails for alerts. They come from a second estimate, the *judge's*, which allows for its own
//! error and sets wild outcomes aside. A series gets one when its tails are first asked for, so
//! losses and totals keep their numbers, and cost nothing more where no tail is wanted.

mod frozen;
mod held;
pub(crate) mod patience;
mod review;
mod screen;
mod watcher;

pub(crate) use frozen::Frozen;
pub(crate) use watcher::Watcher;

/// What a pass that finds tails learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watch {
    /// Whether later tails ignore an outcome whose own tail is below 10⁻⁹, unless such outcomes
    /// persist. True by default. Losses and totals always count every outcome.
    pub robust: bool,
    /// True by default. False scores each row as if it were the next, and changes nothing.
    pub learn: bool,
}

impl Default for Watch {
    fn default() -> Self {
        Self { robust: true, learn: true }
    }
}
