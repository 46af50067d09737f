//! What a family supplies to be fitted.

use super::coordinate::Coordinate;
use super::member::Member;
use super::summary::Summary;

/// The limits of a positive parameter that has no others.
pub(super) const ANY: [f64; 2] = [1e-300, 1e300];

/// The coordinates of a search, at its starting point.
pub(super) type Start = Vec<Coordinate>;

/// The values that a family can describe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Support {
    Real,
    Positive,
    NonNegative,
    /// From zero up to this, with both ends included as cells.
    UpTo(f64),
    Counts,
}

impl Support {
    /// An extreme value that lies outside. Zero may stand for a cell that reaches inside.
    pub fn outside(self, [min, max]: [f64; 2], holds_zero: bool) -> Option<f64> {
        match self {
            Self::Real => None,
            Self::UpTo(top) if max > top => Some(max),
            Self::Positive if min == 0.0 && !holds_zero => Some(min),
            _ => (min < 0.0).then_some(min),
        }
    }
}

/// Where a density may change within a few cells, other than at a fixed end of its support.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sharp {
    Nowhere,
    AtEnds,
    AtCentre,
    Anywhere,
}

/// A family that can be fitted.
#[derive(Debug)]
pub(super) struct Shape {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub support: Support,
    pub sharp: Sharp,
    /// The parameters that move with the data, where every shift of a member is a member.
    pub locations: &'static [usize],
    /// How many ends of the support are parameters.
    pub edges: usize,
    /// The parameter at which the density has a corner.
    pub corner: Option<usize>,
    /// The coordinate that is the mean, in a family that can be shifted.
    pub mean_at: Option<usize>,
    /// The families that are special cases or limits of it.
    pub within: &'static [&'static str],
    /// Places to start from, with one coordinate for each parameter.
    pub starts: fn(&Summary) -> Vec<Start>,
    /// How many of the best starts are followed.
    pub tries: usize,
    /// Turns coordinates into parameters, where a search goes faster on others, such as moments.
    pub natural: fn(&mut [f64]),
    /// The share of the smallest part of a mixture.
    pub least_share: fn(&[f64]) -> f64,
    pub member: fn(&[f64]) -> Member,
}

impl Shape {
    /// A smooth family on the whole line, whose coordinates are its parameters.
    pub const fn new(
        name: &'static str,
        parameters: &'static [&'static str],
        starts: fn(&Summary) -> Vec<Start>,
        member: fn(&[f64]) -> Member,
    ) -> Self {
        Self {
            name,
            parameters,
            support: Support::Real,
            sharp: Sharp::Nowhere,
            locations: &[],
            edges: 0,
            corner: None,
            mean_at: None,
            within: &[],
            starts,
            tries: 1,
            natural: |_| {},
            least_share: |_| f64::INFINITY,
            member,
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.name == name || self.within.contains(&name)
    }
}
