//! A summary of a column from which any family can be fitted.
//!
//! It is an exact tally of distinct values, which drops low mantissa bits once there are too many.
//! Each bucket then keeps its weight, extremes, mean and variance. The buckets depend only on the
//! set of values, so sketches merge, and the order of the rows changes nothing but rounding.

mod tally;

use serde::{Deserialize, Serialize};

pub(crate) use self::tally::{Extent, LARGEST_WHOLE};

/// The most buckets, unless the values span more powers of two than this.
const MOST_BUCKETS: usize = 2048;
/// A bucket never spans two exponents, so that its floats are evenly spaced.
const MOST_DROPPED: u32 = f64::MANTISSA_DIGITS - 1;
/// A batch this short is not worth a hash table.
const SHORT: usize = 32;

/// The place of a float among all floats, in their order. It is its own inverse on the bits.
#[inline(always)]
pub(super) fn rank(x: f64) -> i64 {
    let bits = x.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

fn from_rank(place: i64) -> f64 {
    f64::from_bits(rank(f64::from_bits(place as u64)) as u64)
}

/// Values that share their high bits. The moments count floats from the first with those bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 5]", into = "[f64; 5]")]
struct Bucket {
    low: f64,
    high: f64,
    weight: f64,
    sum: f64,
    squares: f64,
}

impl From<[f64; 5]> for Bucket {
    fn from([low, high, weight, sum, squares]: [f64; 5]) -> Self {
        Self { low, high, weight, sum, squares }
    }
}

impl From<Bucket> for [f64; 5] {
    fn from(Bucket { low, high, weight, sum, squares }: Bucket) -> Self {
        [low, high, weight, sum, squares]
    }
}

impl Bucket {
    #[inline(always)]
    fn of(x: f64, weight: f64, dropped: u32) -> Self {
        let offset = (rank(x) & ((1 << dropped) - 1)) as f64;
        Self { low: x, high: x, weight, sum: weight * offset, squares: weight * offset * offset }
    }

    #[inline(always)]
    fn key(&self, dropped: u32) -> i64 {
        rank(self.low) >> dropped
    }

    #[inline(always)]
    fn absorb(&mut self, other: &Self) {
        self.low = if other.low < self.low { other.low } else { self.low };
        self.high = if other.high > self.high { other.high } else { self.high };
        self.weight += other.weight;
        self.sum += other.sum;
        self.squares += other.squares;
    }

    /// The same values, counted from the start of the wider bucket that holds them.
    fn widened(self, from: u32, to: u32) -> Self {
        let offset = ((self.key(from) << from) - (self.key(to) << to)) as f64;
        let sum = self.sum + self.weight * offset;
        Self { sum, squares: self.squares + offset * (self.sum + sum), ..self }
    }
}

/// One distinct value, or some neighbouring ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// The least value.
    pub low: f64,
    /// The greatest value.
    pub high: f64,
    /// How many values it holds.
    pub weight: f64,
    /// Two points with the mean and the variance of the values, as far as those fit inside.
    pub points: [f64; 2],
}

impl Cell {
    /// `weight` values that are all `x`.
    pub fn single(x: f64, weight: f64) -> Self {
        Self { low: x, high: x, weight, points: [x; 2] }
    }

    /// Whether it holds a single distinct value.
    pub fn is_single(&self) -> bool {
        self.low == self.high
    }
}

/// A weighted tally of finite numbers, in bounded memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    /// How many low bits are dropped.
    dropped: u32,
    /// In rising order.
    buckets: Vec<Bucket>,
}

impl Sketch {
    /// Adds values with their weights. It skips a value that is not finite, or has no weight.
    pub fn extend(&mut self, rows: impl ExactSizeIterator<Item = (f64, f64)>) {
        let len = rows.len();
        // Adding zero turns −0 into 0.
        let rows = rows.filter(|&(x, weight)| x.is_finite() && weight > 0.0);
        let mut rows = rows.map(|(x, weight)| (x + 0.0, weight));
        if len <= SHORT {
            self.buckets.reserve_exact(if self.buckets.is_empty() { len } else { 0 });
            rows.for_each(|(x, weight)| self.insert(Bucket::of(x, weight, self.dropped)));
            return self.settle(self.dropped);
        }
        let mut is_done = false;
        while !is_done {
            is_done = self.hash(&mut rows, len);
            self.buckets.sort_unstable_by_key(|bucket| rank(bucket.low));
            self.settle(self.dropped);
        }
    }

    /// Adds the values of `other`.
    pub fn merge(&mut self, other: &Self) {
        let dropped = self.dropped.max(other.dropped);
        self.settle(dropped);
        self.buckets.extend(other.buckets.iter().map(|one| one.widened(other.dropped, dropped)));
        self.buckets.sort_by_key(|bucket| rank(bucket.low));
        self.join_equals();
        self.settle(dropped);
    }

    /// The cells in rising order.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell> {
        self.buckets.iter().map(|bucket @ &Bucket { low, high, weight, sum, squares }| {
            let first = bucket.key(self.dropped) << self.dropped;
            let [least, most] = [low, high].map(|end| (rank(end) - first) as f64);
            let mean = (sum / weight).max(least).min(most);
            let sd = (squares / weight - mean * mean).max(0.0).sqrt();
            let sd = sd.min(mean - least).min(most - mean);
            let points = [mean - sd, mean + sd].map(|at| from_rank(first + at.round() as i64));
            Cell { low, high, weight, points }
        })
    }

    /// Whether this, read from outside, can be a sketch.
    pub fn is_valid(&self) -> bool {
        let is_sound = |bucket: &Bucket| {
            <[f64; 5]>::from(*bucket).iter().all(|number| number.is_finite())
                && bucket.weight > 0.0
                && bucket.low <= bucket.high
                && bucket.key(self.dropped) == rank(bucket.high) >> self.dropped
        };
        self.dropped <= MOST_DROPPED
            && self.buckets.len() <= 2 * MOST_BUCKETS
            && self.buckets.iter().all(is_sound)
            && self.buckets.is_sorted_by(|a, b| a.key(self.dropped) < b.key(self.dropped))
    }

    /// The floats that hold a sketch of this many buckets.
    pub(crate) const fn flat_len(buckets: usize) -> usize {
        2 + 5 * buckets
    }

    /// All zeros are the empty sketch.
    pub(crate) fn from_flat(flat: &[f64]) -> Self {
        let buckets = flat[2..].as_chunks().0.iter().take(flat[1] as usize);
        Self { dropped: flat[0] as u32, buckets: buckets.map(|&one| one.into()).collect() }
    }

    /// Drops bits until it fits in `flat`. `None` if it spans too many powers of two for that.
    pub(crate) fn into_flat(mut self, flat: &mut [f64]) -> Option<()> {
        let (head, slots) = flat.split_at_mut(2);
        let slots = slots.as_chunks_mut().0;
        self.shrink(self.dropped, slots.len());
        head.copy_from_slice(&[f64::from(self.dropped), self.buckets.len() as f64]);
        slots.fill([0.0; 5]);
        let slots = slots.get_mut(..self.buckets.len())?;
        slots.iter_mut().zip(self.buckets).for_each(|(slot, bucket)| *slot = bucket.into());
        Some(())
    }

    fn insert(&mut self, new: Bucket) {
        let dropped = self.dropped;
        match self.buckets.binary_search_by_key(&new.key(dropped), |bucket| bucket.key(dropped)) {
            Ok(place) => self.buckets[place].absorb(&new),
            Err(place) => self.buckets.insert(place, new),
        }
    }

    /// Adds up to `len` rows, leaving the buckets unsorted. False if it stopped for want of room.
    fn hash(&mut self, rows: &mut impl Iterator<Item = (f64, f64)>, len: usize) -> bool {
        let (dropped, room) = (self.dropped, 2 * MOST_BUCKETS);
        let size = (4 * room.min(self.buckets.len() + len)).next_power_of_two();
        let mut slots = vec![u16::MAX; size];
        let home = |key: i64| {
            let spread = (key ^ (key >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15_u64 as i64);
            (spread as u64 >> (64 - size.ilog2())) as usize
        };
        let earlier = std::mem::take(&mut self.buckets);
        let buckets = &mut self.buckets;
        let mut add = |new: Bucket| {
            let key = new.key(dropped);
            let mut slot = home(key);
            while let Some(bucket) = buckets.get_mut(usize::from(slots[slot])) {
                if bucket.key(dropped) == key {
                    bucket.absorb(&new);
                    return true;
                }
                slot = (slot + 1) & (size - 1);
            }
            slots[slot] = buckets.len() as u16;
            buckets.push(new);
            buckets.len() <= room
        };
        earlier.into_iter().all(&mut add)
            && rows.all(|(x, weight)| add(Bucket::of(x, weight, dropped)))
    }

    /// Drops at least `least` bits, and the fewest that leave few enough buckets.
    fn settle(&mut self, least: u32) {
        self.shrink(least, MOST_BUCKETS);
    }

    fn shrink(&mut self, least: u32, most: usize) {
        let mut dropped = least;
        if self.buckets.len() > most {
            // Neighbours stay apart until their highest differing bit is dropped.
            let mut apart = [0; 65];
            for pair in self.buckets.windows(2) {
                let differing = rank(pair[0].low) ^ rank(pair[1].low);
                apart[64 - differing.leading_zeros() as usize] += 1;
            }
            while dropped < MOST_DROPPED
                && apart[dropped as usize + 1..].iter().sum::<usize>() >= most
            {
                dropped += 1;
            }
        }
        if dropped > self.dropped {
            self.buckets.iter_mut().for_each(|one| *one = one.widened(self.dropped, dropped));
            self.dropped = dropped;
            self.join_equals();
        }
    }

    fn join_equals(&mut self) {
        let dropped = self.dropped;
        self.buckets.dedup_by(|later, earlier| {
            let is_same = later.key(dropped) == earlier.key(dropped);
            if is_same {
                earlier.absorb(later);
            }
            is_same
        });
    }
}
