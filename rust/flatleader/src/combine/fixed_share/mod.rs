//! A fixed share: the average of the members' forecasts, each weighed by its record.
//!
//! Unlike a mixture's, these weights never vanish: after each outcome a share of about 1/t² is
//! spread evenly. That costs a tenth of a nat in all, and lets a member that was useless for a
//! million outcomes take over for 2·log t nats when an outlier or a change comes. A member that has
//! no forecast, since it is warming up or has dropped out, abstains and keeps its weight.
//!
//! In a long series, a member *in reserve* rests once its weight is next to nothing: it abstains,
//! and is not fed. All are called back when the lead changes. That is decided from the past alone,
//! at fixed counts, so the average is a forecast all the same, whatever the chunks.

mod average;

use std::ops::Range;
use std::sync::Arc;

use self::average::{MOST, average};
use super::ensemble::{Ensemble, Exit};
use crate::data::outputs::Outputs;
use crate::data::rows::Input;
use crate::engine::state::MOST_COUNTED;
use crate::engine::{Forecaster, Pass};
use crate::error::{Error, Result};

/// The forecasts between two looks at who is to rest. It is no power of two, since that would make
/// the members' columns collide in cache.
const SHIFT: usize = 2000;
/// A member in reserve rests with less weight than this.
const IDLE: f64 = 1e-6;

pub(super) struct Member {
    pub forecaster: Arc<dyn Forecaster>,
    /// The names of its per-row results that are each the losses of a forecast.
    pub losses: &'static [&'static str],
    pub is_reserve: bool,
}

/// Its state is the number of forecasts made; a weight for each forecast; the ensemble's; and, if
/// any member is in reserve, the member that led at the last look and a 1 for each that rests.
pub(super) struct FixedShare {
    ensemble: Ensemble,
    /// Each member's names of losses, the places of their weights, and whether it is in reserve.
    members: Vec<(&'static [&'static str], Range<usize>, bool)>,
    forecasts: usize,
}

impl FixedShare {
    /// `members` is not empty.
    pub fn new(members: Vec<Member>) -> Result<Self> {
        let ensemble = Ensemble::new(members.iter().map(|member| member.forecaster.clone()))?;
        let mut forecasts = 0;
        let placed = |Member { losses, is_reserve, .. }| {
            forecasts += losses.len();
            (losses, forecasts - losses.len()..forecasts, is_reserve)
        };
        let members = members.into_iter().map(placed).collect();
        debug_assert!(forecasts <= MOST);
        Ok(Self { ensemble, members, forecasts })
    }

    /// Where the ensemble's state lies.
    fn own(&self) -> Range<usize> {
        1 + self.forecasts..1 + self.forecasts + self.ensemble.state_len()
    }

    pub fn state_len(&self) -> usize {
        let has_reserve = self.members.iter().any(|&(.., is_reserve)| is_reserve);
        self.own().end + if has_reserve { 1 + self.members.len() } else { 0 }
    }

    pub fn is_state(&self, state: &[f64]) -> bool {
        let is_weight = |weight: &f64| state[0] == 0.0 || (1e-200..=1.5).contains(weight);
        let mut rests =
            state[..self.state_len()].iter().skip(self.own().end + 1).zip(&self.members);
        (0.0..=MOST_COUNTED).contains(&state[0])
            && state[1..=self.forecasts].iter().all(is_weight)
            && self.ensemble.is_state(&state[self.own()])
            && rests.all(|(&rests, &(.., is_reserve))| rests == 0.0 || (rests == 1.0 && is_reserve))
    }

    pub fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        let (weights, members) = state.split_at_mut(1 + self.forecasts);
        weights.copy_from_slice(saved.split_off(..weights.len())?);
        self.ensemble.migrate(saved, members)
    }

    pub fn takes(&self, input: Input) -> bool {
        self.ensemble.takes(input)
    }

    pub fn is_ready(&self, state: &[f64]) -> bool {
        self.ensemble.live(&state[self.own()]).any(|(member, own)| member.is_ready(own))
    }

    /// Learns rows that are in memory, and writes their `losses`: NaN where no member had a
    /// forecast. If the last member drops out, says where and why.
    pub fn feed(
        &self,
        state: &mut [f64],
        pass: &mut Pass<'_>,
        losses: &mut [f64],
    ) -> Result<Option<Exit>> {
        if self.forecasts == 1 {
            return self.feed_member(
                0,
                &mut state[self.own()],
                pass.writing(Outputs::losses(losses)),
            );
        }
        let (mut first, mut columns) = (0, vec![0.0; losses.len().min(SHIFT) * self.forecasts]);
        while first < losses.len() {
            let rows = first..losses.len().min(first + SHIFT - state[0] as usize % SHIFT);
            let moved = |error: Error| error.at_row(|row| first + row);
            let (pass, losses) = (&mut pass.window(rows.clone()), &mut losses[rows.clone()]);
            if let Some(exit) = self.feed_shift(state, pass, losses, &mut columns).map_err(moved)? {
                return Ok(Some(Exit { row: first + exit.row, error: moved(exit.error) }));
            }
            if state[0] > 0.0 && (state[0] as usize).is_multiple_of(SHIFT) {
                self.relieve(state);
            }
            first = rows.end;
        }
        Ok(None)
    }

    fn feed_member(&self, index: usize, state: &mut [f64], pass: Pass<'_>) -> Result<Option<Exit>> {
        match self.ensemble.feed(index, state, pass)? {
            // To abstain from an earlier row on would be to look ahead.
            Some(Exit { error: error @ Error::Range(_), .. }) => Err(error),
            exit => Ok(exit),
        }
    }

    /// The same, for rows within one shift.
    fn feed_shift(
        &self,
        state: &mut [f64],
        pass: &mut Pass<'_>,
        losses: &mut [f64],
        spare: &mut [f64],
    ) -> Result<Option<Exit>> {
        let (state, duties) = state.split_at_mut(self.own().end);
        let (head, members) = state.split_at_mut(1 + self.forecasts);
        let (mut spare, mut last) = (spare.chunks_exact_mut(losses.len()), None::<Exit>);
        let mut columns = Vec::with_capacity(self.forecasts);
        for (index, (names, places, _)) in self.members.iter().enumerate() {
            if duties.get(1 + index) == Some(&1.0) || self.ensemble.get(index, members).is_none() {
                continue;
            }
            columns.extend(places.clone().zip(&mut spare));
            let own = columns.iter_mut().filter(|(place, _)| places.contains(place));
            let outputs = names.iter().zip(own).map(|(&name, (_, own))| (name, &mut **own));
            let exit = self.feed_member(index, members, pass.writing(outputs.collect()))?;
            last = last.into_iter().chain(exit).max_by_key(|exit| exit.row);
        }
        let (count, weights) = head.split_at_mut(1);
        average(&mut count[0], weights, &mut columns, losses, pass.run.instructions);
        let is_on_duty = |index: usize| duties.get(1 + index) != Some(&1.0);
        let is_left = |index| is_on_duty(index) && self.ensemble.get(index, members).is_some();
        Ok(last.filter(|_| !(0..self.members.len()).any(is_left)))
    }

    /// Decides who rests in the next shift.
    fn relieve(&self, state: &mut [f64]) {
        let (state, [led, rests @ ..]) = state.split_at_mut(self.own().end) else { return };
        let weight = |index: usize| match self.ensemble.get(index, &state[self.own()]) {
            Some(_) => state[1..][self.members[index].1.clone()].iter().sum(),
            None => 0.0_f64,
        };
        let all = 0..self.members.len();
        let leader = all.max_by(|&a, &b| weight(a).total_cmp(&weight(b))).unwrap_or_default();
        for (index, (rests, &(.., is_reserve))) in rests.iter_mut().zip(&self.members).enumerate() {
            *rests = f64::from(is_reserve && *led == leader as f64 && weight(index) < IDLE);
        }
        *led = leader as f64;
    }
}
