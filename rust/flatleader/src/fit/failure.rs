//! Why a family has no fit.

use crate::error::show;

/// Why a family has no fit.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// A value lies where no member has any probability.
    #[error("{} is outside its support", show(*.0))]
    Outside(f64),
    /// A family of counts met other numbers.
    #[error("the values are not whole numbers")]
    NotCounts,
    /// There is no spread to fit.
    #[error("the values that it would describe are all the same")]
    Constant,
    /// Some one value agrees with every row, so the likelihood has no maximum.
    #[error("one value lies within every interval, so the data do not determine a distribution")]
    Undetermined,
    /// A censored value may or may not be one of those that have a probability of their own.
    #[error("a censored value may be zero")]
    HiddenZero,
    /// One of a mixture's parts describes too few values to be a distribution.
    #[error("one of its parts holds almost no values")]
    EmptyPart,
    /// The likelihood is zero, or beyond 64-bit floats, at every starting point.
    #[error("its likelihood on these data is beyond 64-bit floats")]
    NoStart,
    /// The search was still gaining when it ran out of steps.
    #[error("its fit did not converge")]
    NoConvergence,
}
