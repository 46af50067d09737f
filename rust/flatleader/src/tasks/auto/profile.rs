//! Seasonal profiles: how far each slot of a cycle lies from the centred mean of that cycle.

use bytemuck::{Pod, Zeroable};

/// A slot forgets at this rate for each cycle, once it has had a dozen visits.
const LEAST_RATE: f64 = 0.12;

/// What a season does to the level, in both of the ways that the members may use it.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Effect {
    /// The amount that it adds.
    pub shift: f64,
    /// The share of the level that it adds.
    pub gain: f64,
}

impl Effect {
    #[inline]
    pub fn and(self, other: Self) -> Self {
        let gain = (1.0 + self.gain) * (1.0 + other.gain) - 1.0;
        Self { shift: self.shift + other.shift, gain }
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        let gain = (1.0 + self.gain) / (1.0 + other.gain).max(0.01) - 1.0;
        Self { shift: self.shift - other.shift, gain }
    }

    #[inline]
    pub fn towards(self, other: Self, share: f64) -> Self {
        let shift = self.shift + share * (other.shift - self.shift);
        Self { shift, gain: self.gain + share * (other.gain - self.gain) }
    }
}

/// One place in a cycle.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Slot {
    /// The mean of the latest visit, and 1 if that was in the last cycle.
    latest: f64,
    is_present: f64,
    pub visits: f64,
    /// The discounted means of its values, and of the cycles centred on them.
    pub value: f64,
    pub base: f64,
}

impl Slot {
    #[inline]
    pub fn effect(&self) -> Effect {
        let shift = self.value - self.base;
        let gain = if self.base > 0.0 { (shift / self.base).max(-1.0) } else { 0.0 };
        Effect { shift, gain }
    }
}

/// How much of a series' variation about the panel's season is a season of its own.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Strength {
    pub share: f64,
    /// How many visits that is worth.
    pub weight: f64,
}

/// The state of one season, beside its slots.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Profile {
    /// The slot being visited, counted from the calendar's origin, and the sums of that visit.
    at: f64,
    sum: f64,
    size: f64,
    /// What shorter seasons and the panel expected of it.
    parent: Effect,
    /// The slots passed since the first visit.
    age: f64,
    /// The sum and the number of the visits of the last cycle.
    cycle_sum: f64,
    present: f64,
    /// Sums over visits of the deviation times the slot's earlier mean, which estimates the
    /// variance of the true profile, and of the squared deviation.
    signal: f64,
    total: f64,
    pairs: f64,
    /// The mean deviation, which a trend causes.
    drift: f64,
    /// The same two sums for the changes from visit to visit, which a wandering level hardly
    /// disturbs, and the last deviation and slot mean.
    change_signal: f64,
    change_total: f64,
    last: [f64; 2],
}

impl Profile {
    /// The share of the variation that the profile explains.
    #[inline]
    pub fn strength(&self, prior: Strength) -> Strength {
        // The second estimate counts only by as much as it exceeds its own noise.
        let own = (self.signal / (self.total + 1e-300)).max(
            self.change_signal / (self.change_total + 1e-300) - 0.5 / (self.pairs + 1.0).sqrt(),
        );
        // As with any correlation, an estimate near 1 is the more precise.
        let sure = own.clamp(0.0, 1.0).powi(2) * self.pairs / (self.pairs + 4.0);
        let (weight, own_weight) = (self.pairs + prior.weight, self.pairs / (1.0 - sure));
        let share =
            (own * own_weight + prior.share * prior.weight) / (own_weight + prior.weight + 1e-300);
        Strength { share, weight }
    }

    #[inline]
    fn level(&self) -> f64 {
        self.cycle_sum / self.present.max(1.0)
    }

    /// The slot's effect, shrunk towards `parent` as far as its noise demands.
    #[inline]
    pub fn effect(&self, slot: &Slot, parent: Effect, prior: Strength) -> Effect {
        if slot.visits == 0.0 {
            return parent;
        }
        let share = self.strength(prior).share.clamp(0.0, 0.999);
        let signal = share * slot.visits.min(2.0 / LEAST_RATE);
        parent.towards(slot.effect(), signal / (signal + 1.0 - share))
    }

    /// Moves on to slot `at`. `scales` says whether the season may multiply.
    pub fn advance(&mut self, slots: &mut [Slot], at: i64, scales: bool) {
        let (count, from) = (slots.len() as i64, self.at as i64);
        if at <= from && self.size + self.present > 0.0 {
            return;
        }
        let gap = at.saturating_sub(from);
        // With a row or fewer in each cycle there is no season to see.
        if self.present > 0.0 || (self.size > 0.0 && 10 * gap < 9 * count) {
            let mut index = from.rem_euclid(count) as usize;
            if self.size > 0.0 {
                self.record(&mut slots[index], scales);
            }
            for _ in 0..gap.min(count) {
                index = if index + 1 == slots.len() { 0 } else { index + 1 };
                self.pass(slots, index);
            }
        }
        if self.present == 0.0 {
            self.age = 0.0;
        }
        (self.at, self.sum, self.size) = (at as f64, 0.0, 0.0);
    }

    #[inline]
    pub fn add(&mut self, value: f64, size: f64, parent: Effect) {
        self.parent = parent;
        self.sum += value;
        self.size += size;
    }

    fn record(&mut self, slot: &mut Slot, scales: bool) {
        let value = self.sum / self.size;
        self.cycle_sum += value - slot.latest;
        self.present += 1.0 - slot.is_present;
        (slot.latest, slot.is_present) = (value, 1.0);
        if slot.visits > 0.0 {
            let level = self.level();
            let amount = |effect: Effect| if scales { effect.gain * level } else { effect.shift };
            let deviation = value - level - amount(self.parent) - self.drift;
            // The sums remember about twenty cycles.
            let keep = 1.0 - 0.05 / self.present.max(12.0);
            let expected = amount(slot.effect()) - amount(self.parent);
            if self.pairs > 0.0 {
                let change = deviation - self.last[0];
                self.change_signal = keep * self.change_signal + change * (expected - self.last[1]);
                self.change_total = keep * self.change_total + change * change;
            }
            self.last = [deviation, expected];
            self.signal = keep * self.signal + deviation * expected;
            self.total = keep * self.total + deviation * deviation;
            self.pairs = keep * self.pairs + 1.0;
            self.drift += deviation * 0.3 / self.present;
        }
    }

    /// Enters a slot. The last cycle is now centred on the slot opposite, which learns from it.
    fn pass(&mut self, slots: &mut [Slot], index: usize) {
        let count = slots.len();
        self.age += 1.0;
        if self.age >= count as f64 {
            let opposite = (count - 1) / 2;
            let first = if self.age == count as f64 { 0 } else { opposite };
            for ahead in first..=opposite {
                let slot =
                    &mut slots[index + ahead - if index + ahead >= count { count } else { 0 }];
                if slot.is_present > 0.0 {
                    slot.visits += 1.0;
                    let rate = (1.5 / (slot.visits + 0.5)).max(LEAST_RATE);
                    slot.value += rate * (slot.latest - slot.value);
                    slot.base += rate * (self.level() - slot.base);
                }
            }
        }
        let slot = &mut slots[index];
        self.cycle_sum -= slot.latest;
        self.present -= slot.is_present;
        (slot.latest, slot.is_present) = (0.0, 0.0);
        if index == 0 {
            // A running sum keeps the rounding errors of values that have left it.
            self.cycle_sum = slots.iter().map(|slot| slot.latest).sum();
        }
    }
}
