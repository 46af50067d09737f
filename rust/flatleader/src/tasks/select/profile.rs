//! The few facts about a series that say which families suit it.

use serde::{Deserialize, Serialize};

use crate::data::sketch::{Extent, LARGEST_WHOLE};
use crate::engine::state::MOST_COUNTED;
use crate::math::lanes::Instructions;

/// Whole numbers within so short a range are counted without a search.
const NARROW: f64 = 64.0;

/// The few facts about a series that say which families suit it. None depends on the order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// How many numbers are not missing.
    pub count: u64,
    /// How many are missing.
    pub missing: u64,
    /// The least number, or the finite one nearest to it.
    pub min: f64,
    /// The greatest number, or the finite one nearest to it.
    pub max: f64,
    /// Whether every number is whole, and within ±2⁵².
    pub is_whole: bool,
    /// The distinct numbers in rising order, with their counts, if they are finite and few.
    pub tally: Option<Vec<(f64, u64)>>,
}

impl Default for Profile {
    fn default() -> Self {
        let tally = Some(Vec::new());
        Self { count: 0, missing: 0, min: f64::MAX, max: f64::MIN, is_whole: true, tally }
    }
}

impl Profile {
    /// The most distinct numbers that are tallied, if all are whole.
    pub const MOST_WHOLE: usize = 32;
    /// The most that are tallied otherwise.
    pub const MOST_FRACTIONS: usize = 10;

    pub(super) fn of(values: &[f64], instructions: Instructions) -> Self {
        let extent @ Extent { count, min, max, is_whole } = Extent::of(values, instructions);
        let missing = values.len() as u64 - count as u64;
        let is_whole = is_whole && -LARGEST_WHOLE <= min && max <= LARGEST_WHOLE;
        let tally = (min > f64::NEG_INFINITY && max < f64::INFINITY).then(Vec::new);
        let [min, max] = [min, max].map(|bound| bound.clamp(f64::MIN, f64::MAX));
        let mut profile = Self { count: count as u64, missing, min, max, is_whole, tally };
        if is_whole && max - min < NARROW {
            profile.add(extent.tally(values).into_iter().map(|(x, count)| (x + 0.0, count as u64)));
        } else {
            // Adding zero turns −0 into 0.
            profile.add(values.iter().filter(|x| !x.is_nan()).map(|&x| (x + 0.0, 1)));
        }
        profile
    }

    /// Whether this, read from outside, can describe a series.
    pub(super) fn is_valid(&self) -> bool {
        let tally = self.tally.as_deref().unwrap_or_default();
        let fits =
            |&(x, count): &(f64, u64)| (self.min..=self.max).contains(&x) && count <= self.count;
        self.count.max(self.missing) <= MOST_COUNTED as u64
            && (self.count == 0 || self.min <= self.max)
            && tally.len() <= Self::MOST_WHOLE
            && tally.iter().all(fits)
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.missing += other.missing;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.is_whole &= other.is_whole;
        match &other.tally {
            Some(counts) => self.add(counts.iter().copied()),
            None => self.tally = None,
        }
    }

    /// Adds counts to the tally, and gives it up at the first distinct number too many.
    fn add(&mut self, counts: impl Iterator<Item = (f64, u64)>) {
        let most = if self.is_whole { Self::MOST_WHOLE } else { Self::MOST_FRACTIONS };
        let Some(entries) = &mut self.tally else { return };
        for (x, count) in counts {
            let index = entries.partition_point(|&(value, _)| value < x);
            match entries.get_mut(index) {
                Some((value, total)) if *value == x => *total += count,
                _ => entries.insert(index, (x, count)),
            }
            if entries.len() > most {
                return self.tally = None;
            }
        }
    }
}
