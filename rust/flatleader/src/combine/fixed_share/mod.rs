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

pub(crate) mod average;

use std::ops::Range;
use std::sync::Arc;

use self::average::{MOST, average};
use super::ensemble::{Ensemble, Exit};
use crate::data::rows::Input;
use crate::data::run::{Run, each_in_parallel};
use crate::engine::state::MOST_COUNTED;
use crate::engine::{Forecaster, Pass, Workspace};
use crate::error::{Error, Result};

/// The forecasts between two looks at who is to rest.
const SHIFT: usize = 2000;
/// A member in reserve rests with less than this share of the leader's weight.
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
        let is_left = |state: &[f64]| self.ensemble.live(&state[self.own()]).next().is_some();
        if self.forecasts == 1 {
            return self.feed_member(0, &mut state[self.own()], pass, losses);
        }
        let (len, mut first) = (losses.len(), 0);
        let mut watch = self.columns(state, len, |index| !self.members[index].2);
        let mut last = self.feed_members(state, pass, &mut watch)?;
        while first < len {
            let rows = first..len.min(first + SHIFT - state[0] as usize % SHIFT);
            let is_called =
                |index: usize| self.members[index].2 && state[self.own().end + 1 + index] == 0.0;
            let mut reserve = self.columns(state, rows.len(), is_called);
            let moved = |error: Error| error.at_row(|row| first + row);
            let exit = self.feed_members(state, &mut pass.window(rows.clone()), &mut reserve);
            let exit = exit
                .map_err(moved)?
                .map(|own| Exit { row: first + own.row, error: moved(own.error) });
            last = last.into_iter().chain(exit).max_by_key(|exit| exit.row);

            let mut columns = Vec::with_capacity(self.forecasts);
            for (all, len, rows) in
                [(&mut watch, len, rows.clone()), (&mut reserve, rows.len(), 0..rows.len())]
            {
                for (index, own) in all {
                    let each = own.chunks_exact_mut(len).map(|column| &mut column[rows.clone()]);
                    columns.extend(self.members[*index].1.clone().zip(each));
                }
            }
            let (count, weights) = state[..=self.forecasts].split_at_mut(1);
            average(
                &mut count[0],
                weights,
                &mut columns,
                &mut losses[rows.clone()],
                pass.run.instructions,
            );
            if state[0] > 0.0 && (state[0] as usize).is_multiple_of(SHIFT) {
                self.relieve(state);
            }
            first = rows.end;
        }
        Ok(last.filter(|_| !is_left(state)))
    }

    /// Room for the losses of the members that are `wanted`, and still in.
    fn columns(
        &self,
        state: &[f64],
        rows: usize,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<(usize, Vec<f64>)> {
        let is_in = |index: usize| self.ensemble.get(index, &state[self.own()]).is_some();
        let each = (0..self.members.len()).filter(|&index| wanted(index) && is_in(index));
        each.map(|index| (index, vec![0.0; rows * self.members[index].1.len()])).collect()
    }

    /// Feeds the members that have columns, side by side, and returns the last of their exits.
    fn feed_members(
        &self,
        state: &mut [f64],
        pass: &mut Pass<'_>,
        columns: &mut [(usize, Vec<f64>)],
    ) -> Result<Option<Exit>> {
        let mut parts = self.ensemble.parts(&mut state[self.own()]).enumerate();
        let each = columns
            .iter_mut()
            .map_while(|(index, own)| Some((parts.find(|part| part.0 == *index)?, own)));
        let (rows, run) = (pass.rows, Run { threads: 1, ..pass.run });
        let exits: Result<Vec<_>> =
            match rows.len() * rows.width() > 2 * SHIFT && pass.run.workers(2) > 1 {
                true => each_in_parallel(
                    pass.run,
                    each.collect::<Vec<_>>().into_iter(),
                    |((index, part), own)| {
                        let workspace = &mut Workspace::default();
                        self.feed_member(
                            index,
                            part,
                            &mut Pass { rows, outputs: None, run, workspace },
                            own,
                        )
                    },
                ),
                false => each
                    .map(|((index, part), own)| self.feed_member(index, part, pass, own))
                    .collect(),
            };
        Ok(exits?.into_iter().flatten().max_by_key(|exit| exit.row))
    }

    fn feed_member(
        &self,
        index: usize,
        part: &mut [f64],
        pass: &mut Pass<'_>,
        columns: &mut [f64],
    ) -> Result<Option<Exit>> {
        let named =
            self.members[index].0.iter().copied().zip(columns.chunks_exact_mut(pass.rows.len()));
        match self.ensemble.feed_part(index, part, pass.writing(named.collect()))? {
            // To abstain from an earlier row on would be to look ahead.
            Some(Exit { error: error @ Error::Range(_), .. }) => Err(error),
            exit => Ok(exit),
        }
    }

    /// Decides who rests in the next shift.
    fn relieve(&self, state: &mut [f64]) {
        let (state, [led, rests @ ..]) = state.split_at_mut(self.own().end) else { return };
        // One that has dropped out keeps a weight that counts for nothing. The members on watch have
        // read ahead, so whether they are still in must not be asked.
        let weight = |index: usize| match &self.members[index] {
            (.., true) if self.ensemble.get(index, &state[self.own()]).is_none() => 0.0,
            (_, places, _) => state[1..][places.clone()].iter().sum::<f64>(),
        };
        let all = 0..self.members.len();
        let leader = all.max_by(|&a, &b| weight(a).total_cmp(&weight(b))).unwrap_or_default();
        for (index, (rests, &(.., is_reserve))) in rests.iter_mut().zip(&self.members).enumerate() {
            *rests = f64::from(
                is_reserve && *led == leader as f64 && weight(index) < IDLE * weight(leader),
            );
        }
        *led = leader as f64;
    }
}
