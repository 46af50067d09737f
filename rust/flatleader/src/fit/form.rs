//! A family with its wrappers, by name.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::member::Member;
use super::shape::{Shape, Sharp, Support};
use super::shapes::SHAPES;
use crate::error::{Error, Result};

/// What a form does about zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zeros {
    /// Nothing: zero is a value like any other.
    Plain,
    /// Zero cannot occur.
    Truncated,
    /// Zero has a probability of its own, and the family describes the other values.
    Hurdle,
    /// Both ends of a beta family have probabilities of their own.
    Inflated,
}

impl Zeros {
    /// The names of the probabilities that it adds.
    pub(super) fn atoms(self) -> &'static [&'static str] {
        match self {
            Self::Plain | Self::Truncated => &[],
            Self::Hurdle => &["p_zero"],
            Self::Inflated => &["p_zero", "p_top"],
        }
    }
}

const WRAPPERS: [(&str, Zeros); 3] =
    [("truncated", Zeros::Truncated), ("hurdle", Zeros::Hurdle), ("inflated", Zeros::Inflated)];

/// A family that is fitted from a sketch, such as `weibull`, `hurdle(gamma)` or `shifted(poisson)`.
/// It parses from that name, and displays as it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Form {
    name: Arc<str>,
    pub(super) shape: &'static Shape,
    pub(super) is_shifted: bool,
    pub(super) zeros: Zeros,
    /// The parameters that are known, by position. They are no part of the name.
    pub(super) known: Vec<(usize, f64)>,
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.known) == (&other.name, &other.known)
    }
}

impl Form {
    /// The names of the families that can be fitted, without wrappers.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SHAPES.iter().map(|shape| shape.name)
    }

    /// Its name, with the wrappers.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many ends of its support are fitted.
    pub fn edges(&self) -> usize {
        self.shape.edges + usize::from(self.is_shifted)
    }

    /// The name of the family inside the wrappers.
    pub fn base(&self) -> &'static str {
        self.shape.name
    }

    /// Whether its least value is fitted too.
    pub fn is_shifted(&self) -> bool {
        self.is_shifted
    }

    /// What it does about zero.
    pub fn zeros(&self) -> Zeros {
        self.zeros
    }

    /// Whether it is a family of counts.
    pub fn is_mass(&self) -> bool {
        self.shape.support == Support::Counts
    }

    /// The same family with one parameter known, if it has one of that name.
    pub fn knowing(mut self, name: &str, value: f64) -> Option<Self> {
        self.known.push((self.shape.parameters.iter().position(|&own| own == name)?, value));
        Some(self)
    }

    /// How many parameters are fitted.
    pub fn parameters(&self) -> usize {
        let atoms = self.zeros.atoms().len();
        self.shape.parameters.len() + usize::from(self.is_shifted) + atoms - self.known.len()
    }

    /// Whether every member of `other` is a member of this family, or a limit of members.
    pub fn contains(&self, other: &Self) -> bool {
        let zeros = match (self.zeros, other.zeros) {
            (Zeros::Inflated, _) | (Zeros::Hurdle, Zeros::Plain | Zeros::Truncated) => true,
            (own, other) => own == other,
        };
        let (own, theirs) = (self.shape, other.shape);
        // Without its fixed end, a skewed family tends to the normal.
        let by_shift = self.is_shifted && own.name == "gamma" && theirs.name == "normal";
        let is_unanchored = self.is_shifted || own.support == Support::Real;
        // The geometric family forgets its past, so truncating it only shifts it.
        if self.zeros == Zeros::Truncated && other.name() == "shifted(geometric)" {
            return own.contains("geometric");
        }
        self.known.is_empty()
            && zeros
            && (by_shift || own.contains(theirs.name))
            && (is_unanchored || !other.is_shifted)
    }

    pub(crate) fn support(&self) -> Support {
        match self.shape.support {
            Support::Positive | Support::NonNegative if self.is_shifted => Support::Real,
            support => support,
        }
    }

    pub(super) fn sharp(&self) -> Sharp {
        if self.is_shifted { Sharp::AtEnds } else { self.shape.sharp }
    }

    /// The member with these parameters: the family's own, and then any shift.
    pub(super) fn member(&self, parameters: &[f64]) -> Member {
        let (own, shift) = parameters.split_at(self.shape.parameters.len());
        let mut member = (self.shape.member)(own);
        member.shift = shift.first().copied().unwrap_or(0.0);
        member
    }
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let inside = |text: &str, wrapper: &str| {
            let rest = text.strip_prefix(wrapper)?;
            let within = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            Some(within.or(rest.strip_prefix('_'))?.trim().to_owned())
        };
        let text = name.trim().to_lowercase().replace('-', "_");
        let wrapped =
            WRAPPERS.iter().find_map(|&(word, zeros)| Some((inside(&text, word)?, zeros)));
        let (text, zeros) = wrapped.unwrap_or((text, Zeros::Plain));
        let (text, is_shifted) = inside(&text, "shifted").map_or((text, false), |own| (own, true));
        let text = match text.as_str() {
            "t" => "student_t",
            "gpd" | "generalised_pareto" => "generalized_pareto",
            other => other,
        };
        let Some(&shape) = SHAPES.iter().find(|shape| shape.name == text) else {
            return Err(Error::argument(format!("there is no family named {name:?}")));
        };
        let refuse = |why: &str| Err(Error::argument(format!("there is no {name}: {why}")));
        if is_shifted && shape.mean_at.is_none() {
            return refuse("only counts, the exponential and the gamma can be shifted");
        }
        if zeros == Zeros::Inflated && !matches!(shape.support, Support::UpTo(_)) {
            return refuse("only beta and percent_beta have two ends to inflate");
        }
        let inner = if is_shifted { format!("shifted({text})") } else { text.to_owned() };
        let name = match WRAPPERS.iter().find(|wrapper| wrapper.1 == zeros) {
            Some((word, _)) => format!("{word}({inner})"),
            None => inner,
        };
        Ok(Self { name: name.into(), shape, is_shifted, zeros, known: Vec::new() })
    }
}

impl fmt::Display for Form {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl TryFrom<String> for Form {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Form> for String {
    fn from(form: Form) -> Self {
        form.to_string()
    }
}
