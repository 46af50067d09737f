//! Several seasons together. One whose period is a multiple of the one before refines it, as the
//! week does the day. The others add up.

use super::profile::{Effect, Profile, Slot, Strength};
use crate::data::calendar::{Moment, Season};

pub(super) const MOST_SEASONS: usize = 6;
const MOST_SLOTS: f64 = 2016.0;
const HEADER: usize = size_of::<Profile>() / 8;

/// A season, and where its state lies.
#[derive(Clone, Debug)]
pub(super) struct Cycle {
    pub season: Season,
    pub slots: usize,
    pub refines: bool,
    start: usize,
}

impl Cycle {
    /// `seasons` are in order, the shortest first.
    pub fn all(seasons: &[Season]) -> Vec<Self> {
        let mut cycles = Vec::<Self>::new();
        for &season in seasons {
            let slots = match season {
                Season::Day => 96,
                Season::Week => 336,
                Season::Year => 48,
                Season::Rows(period) => period.min(MOST_SLOTS) as usize,
            };
            let refines = match (cycles.last().map(|cycle| cycle.season), season) {
                (Some(Season::Rows(shorter)), Season::Rows(period)) => period % shorter == 0.0,
                (shorter, _) => shorter == Some(Season::Day) && season == Season::Week,
            };
            cycles.push(Self { season, slots, refines, start: cycles.last().map_or(0, Self::end) });
        }
        cycles
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.start + HEADER + self.slots * size_of::<Slot>() / 8
    }

    #[inline]
    pub fn slot(&self, moment: Moment) -> usize {
        self.season.slot(moment, self.slots)
    }

    /// The slot of the season that this one refines in which its own `slot` begins.
    pub fn slot_within(&self, shorter: &Self, slot: usize) -> usize {
        let cycles = match (shorter.season, self.season) {
            (Season::Rows(shorter), Season::Rows(period)) => period / shorter,
            _ => 7.0,
        };
        (slot as f64 * cycles * shorter.slots as f64 / self.slots as f64) as usize % shorter.slots
    }

    #[inline]
    pub fn read<'a>(&self, state: &'a [f64]) -> (&'a Profile, &'a [Slot]) {
        let (profile, slots) = state[self.start..self.end()].split_at(HEADER);
        (&bytemuck::cast_slice(profile)[0], bytemuck::cast_slice(slots))
    }

    #[inline]
    pub fn write<'a>(&self, state: &'a mut [f64]) -> (&'a mut Profile, &'a mut [Slot]) {
        let (profile, slots) = state[self.start..self.end()].split_at_mut(HEADER);
        (&mut bytemuck::cast_slice_mut(profile)[0], bytemuck::cast_slice_mut(slots))
    }
}

/// What a panel knows of one season.
#[derive(Clone, Debug, Default)]
pub(super) struct SharedSeason {
    /// For a period in rows, the first slot is that of the row after each series' last.
    pub effects: Vec<Effect>,
    pub strength: Strength,
}

/// The seasons' effects on one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    pub total: Effect,
    /// Each season's, with those that it refines, and what that was shrunk towards.
    own: [Effect; MOST_SEASONS],
    parent: [Effect; MOST_SEASONS],
}

impl Effects {
    /// `borrowed` is the share of the panel's season to take, and `level` what its gains apply to.
    #[inline(always)]
    pub fn at(
        cycles: &[Cycle],
        state: &[f64],
        moment: Moment,
        pool: &[SharedSeason],
        borrowed: f64,
        level: Option<f64>,
    ) -> Self {
        let mut effects = Self::default();
        let mut own_part = Effect::default();
        for (index, cycle) in cycles.iter().enumerate() {
            let ((profile, slots), slot) = (cycle.read(state), cycle.slot(moment));
            let shared = pool[index].effects.get(slot).copied().unwrap_or_default();
            let shift = level.map_or(shared.shift, |level| shared.gain * level);
            let shared = Effect { shift: shift * borrowed, gain: shared.gain * borrowed };
            let parent = if cycle.refines { shared.and(own_part) } else { shared };
            let own = profile.effect(&slots[slot], parent, pool[index].strength);
            own_part = own.without(shared);
            (effects.own[index], effects.parent[index]) = (own, parent);
            if is_finest(cycles, index) {
                effects.total = effects.total.and(own);
            }
        }
        effects
    }

    /// Gives each season the row, less the effects of the seasons that it adds to.
    #[inline]
    pub fn learn(&self, cycles: &[Cycle], state: &mut [f64], value: f64, size: f64, scales: bool) {
        let mut others = Effect::default();
        for (index, cycle) in cycles.iter().enumerate().rev() {
            if is_finest(cycles, index) {
                let rest =
                    (0..cycles.len()).filter(|&other| other != index && is_finest(cycles, other));
                others = rest.fold(Effect::default(), |sum, other| sum.and(self.own[other]));
            }
            let (value, size) = if scales {
                (value, size * (1.0 + others.gain).max(0.1))
            } else {
                (value - others.shift * size, size)
            };
            cycle.write(state).0.add(value, size, self.parent[index]);
        }
    }
}

#[inline]
fn is_finest(cycles: &[Cycle], index: usize) -> bool {
    cycles.get(index + 1).is_none_or(|next| !next.refines)
}
