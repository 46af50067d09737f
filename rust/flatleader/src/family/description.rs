//! The plain facts about a family.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::method::strategy::Strategy;

/// What kind of thing an outcome is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcomes {
    /// Real numbers or vectors: a forecast is a density.
    Continuous,
    /// Whole numbers or vectors of them: a forecast is a probability mass.
    Counts,
    /// Codes 0, 1, … for symbols that have no order.
    Symbols,
}

/// Where outcomes lie. Densities compare only within one space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Space {
    /// Ordinary numbers, or symbols.
    Line,
    /// 0 and 1, where every distribution is a member.
    Binary,
    /// Angles, whose density repeats along the line.
    Circle,
    /// Shares that add up to 1, and so have one dimension fewer than they have numbers.
    Simplex,
    /// Vectors of ordinary numbers.
    Vectors,
    /// Those of a mixture's components.
    Union(Vec<Space>),
}

impl Space {
    /// Whether `test` holds for this space, or for any that it is a union of.
    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        match self {
            Self::Union(parts) => parts.iter().any(|part| part.any(test)),
            _ => test(self),
        }
    }
}

/// The plain facts about a family.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its name in messages and in saved state.
    pub name: &'static str,
    /// The arguments that it was made with.
    pub arguments: Map<String, Value>,
    /// Those arguments that pick one member out of a family, for a [`Fixed`](super::Fixed).
    pub fixed: Vec<&'static str>,
    /// The number of free parameters, k.
    pub parameters: usize,
    /// The numbers in one outcome.
    pub width: usize,
    /// What kind of thing an outcome is.
    pub outcomes: Outcomes,
    /// Where outcomes lie.
    pub space: Space,
    /// The valid outcomes in words, such as "positive numbers".
    pub support: String,
    /// The default length of the warm-up.
    pub warmup: u64,
    /// The strategies that have a closed form here, besides flattened and plug-in.
    pub exact: &'static [Strategy],
    /// Whether the flattened forecast has a limit as the default start's weight goes to zero.
    pub needs_no_start: bool,
    /// Whether a forecast is a probability mass for as long as every outcome has been whole, and
    /// only then a density. Such a model compares with either kind.
    pub follows_outcomes: bool,
}

impl Description {
    /// A family of single numbers, with no arguments and the usual warm-up.
    pub fn new(
        name: &'static str,
        parameters: usize,
        outcomes: Outcomes,
        support: impl Into<String>,
    ) -> Self {
        Self {
            name,
            arguments: Map::new(),
            fixed: Vec::new(),
            parameters,
            width: 1,
            outcomes,
            space: Space::Line,
            support: support.into(),
            warmup: 8,
            exact: &[],
            needs_no_start: false,
            follows_outcomes: false,
        }
    }

    /// Records an argument of the family's constructor.
    #[must_use]
    pub fn argument(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.arguments.insert(name.into(), value.into());
        self
    }

    /// Lists the strategies that have a closed form.
    #[must_use]
    pub fn with_exact(self, exact: &'static [Strategy]) -> Self {
        Self { exact, ..self }
    }

    /// Whether a forecast is a density, and not a probability mass.
    pub fn is_density(&self) -> bool {
        self.outcomes == Outcomes::Continuous
    }

    /// Whether its forecasts and those of `other` are both densities or both masses.
    pub(crate) fn is_comparable(&self, other: &Self) -> bool {
        self.is_density() == other.is_density() || self.follows_outcomes || other.follows_outcomes
    }

    /// An error unless outcomes have an order, which tails and quantiles need.
    pub fn check_ordered(&self) -> Result<()> {
        if self.is_ordered() { Ok(()) } else { Err(self.unordered()) }
    }

    /// Whether outcomes have an order.
    pub fn is_ordered(&self) -> bool {
        self.width == 1 && self.outcomes != Outcomes::Symbols
    }

    #[cold]
    pub(crate) fn unordered(&self) -> Error {
        Error::argument(format!(
            "outcomes of {} have no order, so no tails, cdf or quantiles",
            self.name
        ))
    }

    #[cold]
    pub(crate) fn outside_support(&self, x: &[f64]) -> Error {
        let Self { name, support, .. } = self;
        Error::value(x, format!("is outside the support of {name} ({support})"), true)
    }

    #[cold]
    pub(crate) fn wrong_width(&self, given: usize) -> Error {
        let Self { name, width, .. } = self;
        Error::argument(format!(
            "each outcome of {name} is {width} numbers, but {given} were given"
        ))
    }
}

/// The families whose [normalised maximum likelihood](crate::nml) has a closed form, with their
/// known arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum NmlForm {
    /// Every distribution on k + 1 symbols, of which an outcome holds `trials`.
    Symbols {
        trials: f64,
    },
    Binomial {
        trials: f64,
    },
    Poisson,
    NegativeBinomial {
        r: f64,
    },
    Exponential,
    Gamma {
        shape: f64,
    },
    Normal {
        sd: f64,
    },
}
