//! How rare a value is among a series' own earlier extremes.
//!
//! The rows are cut into blocks, and the highest block maxima are kept. Their excesses over the
//! lowest of them are taken as generalised Pareto. Rarities are in nats: −log of the chance per row.

use bytemuck::{Pod, Zeroable};

use super::average::{clip, flag};

const KEPT: usize = 24;
/// The rows that the peaks stand for, once a series is that old.
pub const MEMORY: f64 = 10_000.0;

/// What is known of a view beforehand.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The rows in a block: enough that two blocks seldom share a peak.
    pub block: f64,
    /// The least difference that means anything.
    pub resolution: f64,
    /// A tail counts as exponential until Hill's estimate, times the rarity of the lowest peak,
    /// passes this. That product is about 0.65 for a normal, 1 for an exponential and 1.7 for
    /// Student's t with 3 degrees of freedom.
    pub light: f64,
    /// How many excesses of about the size of `resolution` are taken for granted.
    pub prior: f64,
    /// The rarity whose level is kept as [`Peaks::bound`].
    pub alarm: f64,
}

/// How a row is learnt.
#[derive(Clone, Copy, PartialEq)]
pub enum Capping {
    /// In full.
    Ordinary,
    /// As no more than the highest value to be expected so far, so that it hides no later incident.
    Capped,
    /// Likewise, and as one peak for the whole incident.
    CappedOnce,
}

/// The fitted tail: log(1 + excess/`origin`) is exponential, with its mean integrated out.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tail {
    floor: f64,
    floor_rarity: f64,
    origin: f64,
    total: f64,
    /// The number of excesses, the prior's included. It is 0 until there is a fit.
    count: f64,
    /// The highest peak's distance from the centre, or 0 among ties. Far past it, a young fit is
    /// too timid, and the tail is taken to fall at least by this power.
    height: f64,
    power: f64,
    /// Of the rarity, below the floor.
    slope: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Block {
    peak: f64,
    rows: f64,
    has_incident: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Peaks {
    /// In falling order.
    highest: [f64; KEPT],
    len: f64,
    rows: f64,
    pub centre: f64,
    /// The highest value, incidents included. It sinks slowly.
    record: f64,
    /// A block waits for the next, so that the rise of an incident is not learnt before its top.
    blocks: [Block; 2],
    evicted: f64,
    tail: Tail,
    fitted_rows: f64,
    bound: f64,
}

impl Peaks {
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.tail.count > 0.0
    }

    /// The level at which the view raises an alarm.
    #[inline]
    pub fn bound(&self) -> f64 {
        if self.is_ready() { self.bound } else { f64::INFINITY }
    }

    #[inline(always)]
    pub fn rarity(&self, value: f64) -> f64 {
        // Before there is a fit, all of these are zero.
        let Tail { floor, floor_rarity, slope, .. } = self.tail;
        if value > floor && self.is_ready() {
            return self.far_rarity(value);
        }
        clip(floor_rarity + (value - floor) * slope, 0.0, f64::INFINITY)
    }

    #[cold]
    fn far_rarity(&self, value: f64) -> f64 {
        let Tail { floor, floor_rarity, origin, total, count, height, power, .. } = self.tail;
        let fitted = floor_rarity + count * (((value - floor) / origin).ln_1p() / total).ln_1p();
        let ratio = (value - self.centre) / height;
        if height > 0.0 && ratio > 2.0 {
            fitted.max(self.rows.ln() + power * ratio.ln())
        } else {
            fitted
        }
    }

    /// The inverse of [`rarity`](Self::rarity).
    pub fn level(&self, rarity: f64) -> f64 {
        let Tail { floor, floor_rarity, origin, total, count, height, power, .. } = self.tail;
        let rest = (rarity - floor_rarity) / count;
        if !self.is_ready() {
            f64::INFINITY
        } else if rest <= 0.0 {
            floor + origin * rest * total
        } else {
            let fitted = floor + origin * (rest.exp_m1() * total).min(100.0).exp_m1();
            let ratio = (rarity.exp() / self.rows).powf(power.recip()).max(2.0);
            if height > 0.0 { fitted.min(self.centre + ratio * height) } else { fitted }
        }
    }

    /// By how much `value` beats the record, in tenths of the record's height.
    #[inline]
    pub fn margin(&self, value: f64, resolution: f64) -> f64 {
        let record = self.record.max(self.blocks[0].peak);
        if !self.is_ready() || value <= record + 1.5 * resolution {
            return 0.0;
        }
        (value - record) / (0.1 * (record - self.centre).max(0.0) + 0.3 * resolution)
    }

    /// Adds a value to the open block, and moves the centre towards it at `rate`. Returns the rows
    /// in the block.
    #[inline(always)]
    pub fn add(&mut self, value: f64, rate: f64, in_incident: bool) -> f64 {
        self.centre += rate * (value - self.centre);
        let block = &mut self.blocks[1];
        block.peak = if block.rows == 0.0 || value > block.peak { value } else { block.peak };
        if in_incident {
            block.has_incident = 1.0;
        }
        block.rows += 1.0;
        block.rows
    }

    /// Returns whether the tail was fitted anew.
    #[inline(never)]
    pub fn end_block(&mut self, capping: Capping, shape: Shape) -> bool {
        let [earlier, later] = self.blocks;
        self.blocks = [later, Block::zeroed()];
        if earlier.rows == 0.0 {
            return false;
        }
        let sunk = self.record - (self.record - self.tail.floor).max(0.0) * earlier.rows / MEMORY;
        self.record = if self.len == 0.0 { earlier.peak } else { sunk.max(earlier.peak) };
        self.rows += earlier.rows;
        let marked = earlier.has_incident + later.has_incident;
        let mut has_changed = false;
        if marked == 2.0 && capping == Capping::CappedOnce && self.is_ready() {
            self.blocks[0].peak = later.peak.max(earlier.peak);
        } else if marked > 0.0 && capping != Capping::Ordinary {
            has_changed =
                self.insert(earlier.peak.min(self.level(self.rows.ln() + 0.3)), shape.block);
        } else {
            has_changed = self.insert(earlier.peak, shape.block);
        }
        if self.rows > MEMORY {
            self.evict();
            has_changed = true;
        }
        let is_due = has_changed || self.rows > 1.1 * self.fitted_rows;
        if is_due {
            self.fit(shape);
        }
        is_due
    }

    /// Returns whether the peak is one that the fit rests on.
    fn insert(&mut self, peak: f64, block: f64) -> bool {
        let len = (self.len as usize).min(KEPT);
        if len == KEPT && peak <= self.highest[KEPT - 1] {
            return false;
        }
        let place = self.highest[..len].partition_point(|&kept| kept >= peak);
        let place = place.min(KEPT - 1);
        self.highest.copy_within(place..KEPT - 1, place + 1);
        (self.highest[place], self.len) = (peak, (len + 1).min(KEPT) as f64);
        place <= self.excesses(block)
    }

    /// The place of the peak that the higher ones are measured from: a third of the way down.
    fn excesses(&self, block: f64) -> usize {
        ((self.rows / block / 3.0) as usize).clamp(2, KEPT - 1)
    }

    /// Forgets one peak, of each rank in turn, with its share of the rows. The peak that would
    /// have come next below the lowest takes its place.
    fn evict(&mut self) {
        let place = (self.evicted as usize % KEPT + 7) % KEPT;
        let lowest = self.highest[KEPT - 1];
        let spacing = (self.highest[KEPT / 2] - lowest) / (0.7 * KEPT as f64);
        self.highest.copy_within(place + 1.., place);
        self.highest[KEPT - 1] = lowest - spacing;
        self.evicted = place as f64;
        self.rows *= 1.0 - 1.0 / KEPT as f64;
    }

    fn fit(&mut self, shape: Shape) {
        let (len, resolution) = ((self.len as usize).min(KEPT), shape.resolution);
        if len < 3 {
            return;
        }
        let used = self.excesses(shape.block).min(len - 1);
        let floor = self.highest[used];
        let above = self.highest[..used].partition_point(|&peak| peak > floor + 1e-3 * resolution);
        let total = |origin: f64| -> f64 {
            // One logarithm serves for all, and so few factors this small cannot overflow.
            let unit = origin.recip();
            let factor = |peak: &f64| clip(1.0 + (peak - floor) * unit, 1.0, 1e12);
            self.highest[..above].iter().map(factor).product::<f64>().ln()
        };
        let excesses = above as f64;
        let floor_rarity = (self.rows / (excesses + 1.0)).ln();
        // The origin goes from far away, for an exponential tail, to the centre, for a power law.
        let height = (floor - self.centre).max(0.0) + resolution;
        let hill = total(height) / excesses.max(1.0);
        let origin = height / clip(hill * floor_rarity - shape.light, 0.02, 1.0);
        // A few fake excesses of a normal's size steady a young fit.
        let fakes = 1.0 + 2.0 * excesses / (excesses + 4.0);
        let fake = (0.5 * (height / floor_rarity + resolution) / origin).ln_1p();
        // Ties among rounded values are no sign of a short tail.
        let count = excesses + fakes + shape.prior;
        let prior = shape.prior * (0.8 * resolution / origin).ln_1p();
        let least = count * (0.35 * resolution / origin).ln_1p();
        let total = (total(origin) + fakes * fake + prior).max(least);
        let is_spread = above == used && floor - self.centre > resolution;
        let height = flag(is_spread) * (self.highest[0] - self.centre + resolution);
        // Two thirds of the power that leads from the lowest peak to the highest.
        let power =
            clip(0.67 * (excesses + 1.0).ln() / (height / (floor - self.centre)).ln(), 1.0, 3.0);
        self.tail = Tail {
            floor,
            floor_rarity,
            origin,
            total,
            count,
            height,
            power,
            slope: count / (total * origin),
        };
        self.fitted_rows = self.rows;
        self.bound = self.level(shape.alarm);
    }
}
