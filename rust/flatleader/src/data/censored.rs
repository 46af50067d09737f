//! A tally of censored values, in bounded memory.

use serde::{Deserialize, Serialize};

use super::sketch::rank;

/// With more distinct intervals than this, those whose ends share their high bits are averaged.
const MOST_INTERVALS: usize = 4096;

/// Values that are known only to lie between two ends, of which one may be infinite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// How many values it holds.
    pub weight: f64,
}

/// JSON has no infinity, so an open end is null.
type Stored = (Option<f64>, Option<f64>, f64);

impl From<Stored> for Interval {
    fn from((low, high, weight): Stored) -> Self {
        Self { low: low.unwrap_or(f64::NEG_INFINITY), high: high.unwrap_or(f64::INFINITY), weight }
    }
}

impl From<Interval> for Stored {
    fn from(Interval { low, high, weight }: Interval) -> Self {
        (low.is_finite().then_some(low), high.is_finite().then_some(high), weight)
    }
}

impl Interval {
    fn key(&self, dropped: u32) -> [(bool, i64); 2] {
        [self.low, self.high].map(|end| (end.is_finite(), rank(end) >> dropped))
    }

    fn absorb(&mut self, other: &Self) {
        self.weight += other.weight;
        let share = other.weight / self.weight;
        let mean = |own: f64, new: f64| if own == new { own } else { own + (new - own) * share };
        (self.low, self.high) = (mean(self.low, other.low), mean(self.high, other.high));
    }
}

/// The censored values of a column: what a [`Sketch`](super::sketch::Sketch) is to the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Censored {
    dropped: u32,
    intervals: Vec<Interval>,
}

impl Censored {
    /// Adds intervals with a positive weight, and `low < high`.
    pub fn extend(&mut self, intervals: impl IntoIterator<Item = Interval>) {
        let before = self.intervals.len();
        for interval in intervals {
            self.intervals.push(interval);
            if self.intervals.len() >= 4 * MOST_INTERVALS {
                self.settle();
            }
        }
        if self.intervals.len() != before || before > MOST_INTERVALS {
            self.settle();
        }
    }

    /// Adds the values of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.dropped = self.dropped.max(other.dropped);
        self.intervals.extend(&other.intervals);
        self.settle();
    }

    /// The intervals.
    pub fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    /// Whether this, read from outside, can be a tally.
    pub fn is_valid(&self) -> bool {
        let is_sound = |one: &Interval| one.low < one.high && one.weight > 0.0;
        self.dropped < 63 && self.intervals.iter().all(is_sound)
    }

    fn settle(&mut self) {
        loop {
            let dropped = self.dropped;
            self.intervals.sort_by_key(|interval| interval.key(dropped));
            self.intervals.dedup_by(|later, earlier| {
                let is_same = later.key(dropped) == earlier.key(dropped);
                if is_same {
                    earlier.absorb(later);
                }
                is_same
            });
            if self.intervals.len() <= MOST_INTERVALS {
                return;
            }
            self.dropped += 1;
        }
    }
}
