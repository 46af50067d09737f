//! The totals of a series.

/// The value of a fitted parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    /// One number.
    Number(f64),
    /// One number for each symbol or dimension.
    Vector(Vec<f64>),
    /// A square matrix, by rows.
    Matrix(Vec<Vec<f64>>),
    /// A finding in words.
    Text(String),
}

/// Fitted parameters by name.
pub type Parameters = Vec<(&'static str, Parameter)>;

/// Names some parameters that are single numbers.
pub fn numbers<const N: usize>(named: [(&'static str, f64); N]) -> Parameters {
    named.into_iter().map(|(name, value)| (name, Parameter::Number(value))).collect()
}

/// How well a model has coded a series. All losses are in nats.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The number of outcomes, not counting missing ones.
    pub n: u64,
    /// The number of missing outcomes.
    pub missing: u64,
    /// How many of the first outcomes were learnt from but not predicted.
    pub warmup: u64,
    /// The two-part code of the warm-up, plus the loss of every later outcome.
    pub codelength: f64,
    /// The loss of the best member of the family over all `n` outcomes. It is −∞ where no
    /// density is finite, as for a normal family on a constant column.
    pub hindsight: f64,
    /// `codelength − hindsight`, to more digits than that subtraction keeps.
    pub regret: f64,
}
