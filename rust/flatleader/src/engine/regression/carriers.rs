//! The loss of a count under the member whose mean it is.

use super::counts::{Counts, Split};
use crate::family::{Family, Poisson};
use crate::math::special::Stirling;

pub(super) fn carrier(family: Counts, outcome: Split) -> f64 {
    let rest = |count: f64| Poisson.carrier(&[count]);
    match family {
        Counts::Poisson => rest(outcome.hits),
        Counts::Binomial if outcome.hits == 0.0 || outcome.misses == 0.0 => 0.0,
        Counts::Binomial => {
            rest(outcome.hits) + rest(outcome.misses) - rest(outcome.hits + outcome.misses)
        }
        Counts::NegativeBinomial(_) if outcome.hits == 0.0 => 0.0,
        Counts::NegativeBinomial(r) => of_failures(outcome.hits, r, Stirling::at(r).value),
    }
}

fn of_failures(count: f64, r: f64, remainder: f64) -> f64 {
    Poisson.carrier(&[count]) + remainder - Stirling::at(count + r).value
}

/// Remembers the negative binomial's carriers of small counts, for the latest r.
#[derive(Default)]
pub(super) struct Carriers {
    r: f64,
    /// Stirling's W at r.
    remainder: f64,
    /// Zero for one that has not been asked for.
    known: [f64; 32],
}

impl Carriers {
    #[inline]
    pub fn of(&mut self, family: Counts, outcome: Split) -> f64 {
        let Counts::NegativeBinomial(r) = family else { return carrier(family, outcome) };
        if r != self.r {
            *self = Self { r, remainder: Stirling::at(r).value, ..Self::default() };
        }
        let find = || of_failures(outcome.hits, r, self.remainder);
        match self.known.get_mut(outcome.hits as usize) {
            Some(known) if *known != 0.0 || outcome.hits == 0.0 => *known,
            Some(unknown) => {
                *unknown = find();
                *unknown
            }
            None => find(),
        }
    }
}
