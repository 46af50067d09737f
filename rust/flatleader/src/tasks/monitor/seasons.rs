//! Seasonal profiles: what is usual at each phase of each season, and how much that varies.

use bytemuck::{Pod, Zeroable, cast_slice_mut, from_bytes_mut};

use super::average::{clip, limit};

/// The most seasons that one series follows.
pub const MOST_SEASONS: usize = 4;

/// Where a row falls in one season.
#[derive(Clone, Copy, Default)]
pub struct Phase {
    /// Where the season's profile begins in the state of them all.
    pub start: usize,
    pub slots: usize,
    pub slot: usize,
    /// The share of one visit to the slot that the row makes up.
    pub share: f64,
    /// Whether a whole cycle has passed.
    pub has_cycled: bool,
    /// Whether the slots are the hours of the week, from Monday.
    pub is_week: bool,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    visits: f64,
    mean: f64,
    /// The mean size of its residuals, over that of the whole series.
    spread: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Totals {
    sum_of_means: f64,
    slots_seen: f64,
    /// The sums of a regression of the series on the profile.
    products: f64,
    squares: f64,
}

impl Totals {
    /// The share of the profile that has surely held so far: the slope, less two standard errors.
    #[inline]
    fn trust(&self) -> f64 {
        clip((self.products - 2.0 * self.squares.sqrt()) / (self.squares + 1.0), 0.0, 1.0)
    }

    #[inline]
    fn mean(&self) -> f64 {
        self.sum_of_means / self.slots_seen.max(1.0)
    }
}

const TOTALS: usize = size_of::<Totals>() / 8;

/// The numbers in the profile of a season.
pub const fn state_len(slots: usize) -> usize {
    TOTALS + slots * size_of::<Slot>() / 8
}

/// Shares of a visit may add up to just under a whole one.
const VISIT: f64 = 0.99;
/// The hour of the week at which Saturday begins.
const WEEKEND: usize = 5 * 24;

/// What the seasons say of one row.
#[derive(Clone, Copy)]
pub struct Effects {
    /// The mean of the shortest season's profile.
    pub mean: f64,
    effects: [f64; MOST_SEASONS],
    /// The effects that rest on one visit, which may itself have been an incident.
    doubtful: [f64; MOST_SEASONS],
    /// The spread at this phase, over that of the whole series.
    pub spread: f64,
    /// From 0 to 1: how seasonal the series is, if no such phase has been seen yet.
    pub novelty: f64,
}

impl Effects {
    pub const NONE: Self = Self {
        mean: 0.0,
        effects: [0.0; MOST_SEASONS],
        doubtful: [0.0; MOST_SEASONS],
        spread: 1.0,
        novelty: 0.0,
    };

    #[inline]
    pub fn total(&self) -> f64 {
        self.mean + self.effects.iter().sum::<f64>()
    }

    /// From 0 to 1: how far the forecast rests on single visits, beside the scale of its errors.
    #[inline]
    pub fn doubt(&self, scale: f64) -> f64 {
        let size: f64 = self.doubtful.iter().map(|effect| effect.abs()).sum();
        if size == 0.0 { 0.0 } else { clip(size / (2.0 * scale), 0.0, 1.0) }
    }

    /// The residual from the nearest forecast with or without the doubtful effects.
    pub fn allow_for_doubt(&self, residual: f64) -> f64 {
        self.doubtful
            .iter()
            .fold(residual, |r, effect| r - clip(r, -effect.max(0.0), -effect.min(0.0)))
    }
}

/// One row as the seasons learn it.
pub struct Visit {
    /// The value less the level.
    pub deviation: f64,
    pub scale: f64,
    /// The size of the residual, in scales.
    pub size: f64,
    pub is_wild: bool,
    /// Whether the residual belongs to a phase that had not been seen.
    pub is_novel: bool,
}

/// The profiles of one series, shortest season first. Each learns what the shorter ones leave.
pub struct Seasons<'a> {
    pub state: &'a mut [f64],
    pub phases: &'a [Phase],
}

impl Seasons<'_> {
    #[inline(always)]
    fn profile(&mut self, season: usize) -> (&mut Totals, &mut [Slot]) {
        let Phase { start, slots, .. } = self.phases[season];
        let own = &mut self.state[start..][..state_len(slots)];
        let (totals, slots) = own.split_at_mut(TOTALS);
        (from_bytes_mut(cast_slice_mut(totals)), cast_slice_mut(slots))
    }

    /// The mean of the shortest season's profile, and its mean distance from that.
    pub fn amplitude(&mut self) -> (f64, f64) {
        let (totals, slots) = self.profile(0);
        let seen = slots.iter().filter(|slot| slot.visits > 0.0);
        let distance: f64 = seen.map(|slot| (slot.mean - totals.mean()).abs()).sum();
        (totals.mean(), distance / totals.slots_seen.max(1.0))
    }

    /// Takes a season's profile on trust, until later rows say otherwise.
    pub fn trust_profile(&mut self, season: usize) {
        let (totals, _) = self.profile(season.min(self.phases.len() - 1));
        (totals.products, totals.squares) = (120.0, 100.0);
    }

    /// The effects, once the shortest season has come round. `noise` is the scale of the rows
    /// that the profiles were learnt from.
    #[inline(always)]
    pub fn effects(&mut self, noise: f64) -> Effects {
        let mut all = Effects::NONE;
        let mut seasonality = 0.0;
        for (season, phase) in self.phases.iter().enumerate() {
            let (totals, slots) = self.profile(season);
            let (mut slot, is_first) = (slots[phase.slot], season == 0);
            if is_first {
                (all.mean, seasonality) = (totals.mean(), totals.trust());
            }
            if slot.visits < if is_first { f64::MIN_POSITIVE } else { VISIT } {
                let like =
                    (phase.is_week && !is_first).then(|| like_day(slots, phase.slot)).flatten();
                if like.is_none() || phase.slot >= WEEKEND {
                    all.novelty = seasonality;
                }
                let Some(like) = like else { continue };
                slot = like;
            }
            // A profile that has not earned trust keeps only its effects that stand far out.
            let effect = if is_first { slot.mean - all.mean } else { slot.mean };
            let (memory, margin, prior) =
                if is_first { (20.0, 1.0, 16.0) } else { (10.0, 1.5, 30.0) };
            let ratio = margin * noise * slot.own_spread() / effect;
            let kept = 1.0 - 10.0 * ratio * ratio / clip(slot.visits, 1.0, memory);
            all.effects[season] = effect * kept.max(totals.trust());
            if slot.visits < 2.0 * VISIT {
                all.doubtful[season] = all.effects[season];
            }
            let repeats = clip(slot.visits - 1.0, 0.0, 1.5 * memory);
            all.spread = (repeats * slot.spread + prior * all.spread) / (repeats + prior);
        }
        all
    }

    /// Learns a row of the first cycle of the shortest season.
    pub fn start(&mut self, deviation: f64) {
        let phase = self.phases[0];
        let (totals, slots) = self.profile(0);
        let slot = &mut slots[phase.slot];
        totals.slots_seen += f64::from(u8::from(slot.visits == 0.0));
        slot.visits += phase.share;
        let step = (deviation - slot.mean) * phase.share / slot.visits;
        (slot.mean, slot.spread) = (slot.mean + step, 1.0);
        totals.sum_of_means += step;
        // The first day is what the later ones differ from.
        for (season, phase) in self.phases.iter().enumerate().skip(1) {
            let slot = &mut self.profile(season).1[phase.slot];
            (slot.visits, slot.spread) = (slot.visits + phase.share, 1.0);
        }
    }

    #[inline(always)]
    pub fn learn(&mut self, effects: &Effects, visit: &Visit) {
        let mut rest = visit.deviation - effects.mean;
        for (season, phase) in self.phases.iter().enumerate() {
            let (totals, slots) = self.profile(season);
            let (slot, is_first) = (&mut slots[phase.slot], season == 0);
            let centre = if is_first { effects.mean } else { 0.0 };
            let longer: f64 = effects.effects[season + 1..].iter().sum();
            let (effect, before) = (slot.mean - centre, slot.mean);
            let is_known = slot.visits >= VISIT;
            if is_known && visit.is_novel {
                rest -= effects.effects[season];
                continue;
            }
            if is_known {
                let [x, y] = [effect, rest - longer].map(|part| limit(part / visit.scale, 1e9));
                let weight = 1.0 / (1.0 + 0.1 * (x * x + y * y));
                totals.products = 0.998 * totals.products + weight * x * y;
                totals.squares = 0.998 * totals.squares + weight * x * x;
            }
            totals.slots_seen += f64::from(u8::from(slot.visits == 0.0));
            if is_known && slot.visits < 2.0 * VISIT && visit.is_wild && rest.abs() < effect.abs() {
                // The only earlier visit was the odd one.
                slot.mean = centre + rest;
            } else {
                let reach = 5.0 * visit.scale * slot.own_spread().max(1.0);
                let step =
                    if is_known { limit(rest - longer - effect, reach) } else { rest - effect };
                let memory = if is_first { 10.0 } else { 5.0 };
                slot.visits += phase.share;
                slot.mean += step * phase.share / slot.visits.min(memory);
                let gain = phase.share / clip(slot.visits - 1.0, phase.share, 2.0 * memory);
                slot.spread += gain * (if is_known { visit.size } else { 1.0 } - slot.spread);
            }
            totals.sum_of_means += slot.mean - before;
            rest -= effects.effects[season];
        }
    }
}

impl Slot {
    #[inline]
    fn own_spread(&self) -> f64 {
        let repeats = clip(self.visits - 1.0, 0.0, 20.0);
        (repeats * self.spread + 1.0) / (repeats + 1.0)
    }
}

/// The same hour of another working day, or of the other day of the weekend, if one has been seen.
fn like_day(week: &[Slot], hour: usize) -> Option<Slot> {
    let days = if hour < WEEKEND { 0..5 } else { 5..7 };
    days.rev().map(|day| week[day * 24 + hour % 24]).find(|slot| slot.visits >= VISIT)
}
