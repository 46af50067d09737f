//! Several forecasters on one series. A member drops out for good at the first row that it cannot
//! score, and the rest go on.

use std::ops::Range;
use std::sync::Arc;

use crate::data::outputs::{Outputs, put};
use crate::data::rows::{Buffers, Input};
use crate::engine::forecast::Forecast;
use crate::engine::model::MAX_STATE_LEN;
use crate::engine::{Forecaster, Pass};
use crate::error::{Error, Result};

/// Fewer rows than this are scored faster by steps than by a pass.
const LEAST_FOR_A_PASS: usize = 4;

/// Its state is, for each member, a flag that is 1 once it has dropped out, and the member's state.
#[derive(Default)]
pub(crate) struct Ensemble {
    /// Each member, and where its flag and state lie.
    members: Vec<(Arc<dyn Forecaster>, Range<usize>)>,
}

/// Why a member dropped out, and at which row. An error that names no row counts from the first.
pub(crate) struct Exit {
    pub row: usize,
    pub error: Error,
}

impl Ensemble {
    pub fn new(members: impl IntoIterator<Item = Arc<dyn Forecaster>>) -> Result<Self> {
        let mut ensemble = Self::default();
        for member in members {
            let start = ensemble.state_len();
            let end = start + 1 + member.state_len();
            ensemble.members.push((member, start..end));
        }
        if ensemble.state_len() > MAX_STATE_LEN {
            return Err(Error::argument(format!(
                "the state of several models together is limited to {MAX_STATE_LEN} numbers"
            )));
        }
        Ok(ensemble)
    }

    /// Other members, whose states have the same lengths.
    pub fn map(&self, other: impl Fn(&Arc<dyn Forecaster>) -> Arc<dyn Forecaster>) -> Self {
        let each = self.members.iter().map(|(member, range)| (other(member), range.clone()));
        Self { members: each.collect() }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn state_len(&self) -> usize {
        self.members.last().map_or(0, |(_, range)| range.end)
    }

    pub fn members(&self) -> impl Iterator<Item = &dyn Forecaster> {
        self.members.iter().map(|(member, _)| &**member)
    }

    pub fn takes(&self, input: Input) -> bool {
        self.members().all(|member| member.takes(input))
    }

    /// A member and its own state, unless it has dropped out.
    pub fn get<'a>(
        &'a self,
        index: usize,
        state: &'a [f64],
    ) -> Option<(&'a dyn Forecaster, &'a [f64])> {
        let (member, range) = &self.members[index];
        let (&flag, own) = state.get(range.clone())?.split_first()?;
        (flag == 0.0).then_some((&**member, own))
    }

    /// A member, and where its own state lies.
    pub fn member(&self, index: usize) -> (&dyn Forecaster, Range<usize>) {
        let (member, range) = &self.members[index];
        (&**member, range.start + 1..range.end)
    }

    /// The members that are still in, with their own states.
    pub fn live<'a>(
        &'a self,
        state: &'a [f64],
    ) -> impl Iterator<Item = (&'a dyn Forecaster, &'a [f64])> {
        (0..self.len()).filter_map(|index| self.get(index, state))
    }

    pub fn is_state(&self, state: &[f64]) -> bool {
        self.members.iter().all(|(_, range)| [0.0, 1.0].contains(&state[range.start]))
            && self.live(state).all(|(member, own)| member.is_state(own))
    }

    pub fn migrate(&self, saved: &mut &[f64], state: &mut [f64]) -> Option<()> {
        (0..self.len()).try_for_each(|index| {
            let flag = *saved.split_off_first()?;
            self.migrate_member(index, saved, state)?;
            state[self.members[index].1.start] = flag;
            Some(())
        })
    }

    /// As [`Forecaster::migrate`], for the state of one member without its flag.
    pub fn migrate_member(
        &self,
        index: usize,
        saved: &mut &[f64],
        state: &mut [f64],
    ) -> Option<()> {
        let (member, range) = &self.members[index];
        member.migrate(saved, &mut state[range.start + 1..range.end])
    }

    pub fn drop_out(&self, index: usize, state: &mut [f64]) {
        drop_out(&mut state[self.members[index].1.clone()]);
    }

    /// Each member's flag and state, so that they can be [fed](Self::feed_part) side by side.
    pub fn parts<'a>(&self, mut state: &'a mut [f64]) -> impl Iterator<Item = &'a mut [f64]> {
        self.members.iter().map_while(move |(_, range)| state.split_off_mut(..range.len()))
    }

    /// Feeds one member, and says if it drops out. Its results are then NaN, as for no forecast,
    /// but for that very row: there it loses ∞, and its forecast still has tails.
    ///
    /// The rows must be in memory, so that any error is the member's own.
    pub fn feed(&self, index: usize, state: &mut [f64], pass: Pass<'_>) -> Result<Option<Exit>> {
        self.feed_part(index, &mut state[self.members[index].1.clone()], pass)
    }

    /// The same, given only that member's [part](Self::parts) of the state.
    pub fn feed_part(
        &self,
        index: usize,
        part: &mut [f64],
        mut pass: Pass<'_>,
    ) -> Result<Option<Exit>> {
        let (member, (flag, own)) = (&self.members[index].0, part.split_at_mut(1));
        if flag[0] != 0.0 {
            pass.outputs.iter_mut().flat_map(Outputs::columns).for_each(|all| all.fill(f64::NAN));
            return Ok(None);
        }
        let Some(exit) = feed_while_possible(&**member, own, &mut pass)? else { return Ok(None) };
        if let Some(outputs) = pass.outputs.as_mut().filter(|outputs| !outputs.is_empty()) {
            let (row, is_ready) = (exit.row, member.is_ready(own));
            for column in outputs.columns() {
                column[row..].fill(f64::NAN);
                column[row] = if is_ready { f64::INFINITY } else { f64::NAN };
            }
            if let Some(predict) = member.predicting().filter(|_| is_ready && outputs.wants_tails())
            {
                let buffers = &mut Buffers::default();
                let last = pass.rows.chunk(row..row + 1, buffers)?;
                let laws = predict.laws_at(own, &last).map_err(|_| exit.error.clone())?;
                let tails = Forecast::new(member.description(), laws).tails(last.outcomes[0])?;
                put(&mut outputs.lower_tails, row, tails.lower);
                put(&mut outputs.upper_tails, row, tails.upper);
            }
        }
        drop_out(part);
        Ok(Some(exit))
    }

    /// Has one member learn what it has in `later`. It drops out if it is out there, or fails.
    pub fn merge(&self, index: usize, state: &mut [f64], later: &[f64]) -> Result<()> {
        let range = &self.members[index].1;
        let merged = self.get(index, later).filter(|_| state[range.start] == 0.0).and_then(
            |(member, later)| {
                Some(member.merging()?.merge(&mut state[range.start + 1..range.end], later))
            },
        );
        if merged != Some(Ok(())) {
            self.drop_out(index, state);
        }
        merged.unwrap_or(Ok(()))
    }

    /// As [`Merge::append`](crate::engine::Merge::append), for every member.
    pub fn append(&self, state: &mut [f64], later: &[f64]) {
        for (index, (member, range)) in self.members.iter().enumerate() {
            match member.merging().zip(self.get(index, later)).filter(|_| state[range.start] == 0.0)
            {
                Some((merge, (_, later))) => {
                    merge.append(&mut state[range.start + 1..range.end], later)
                }
                None => self.drop_out(index, state),
            }
        }
    }
}

fn drop_out(part: &mut [f64]) {
    part.fill(0.0);
    part[0] = 1.0;
}

/// Feeds `forecaster` up to the first row that it cannot score. If per-row results are wanted,
/// those and `state` are then what the rows before it gave.
pub(super) fn feed_while_possible(
    forecaster: &dyn Forecaster,
    state: &mut [f64],
    pass: &mut Pass<'_>,
) -> Result<Option<Exit>> {
    let (rows, mut exit) = (pass.rows, None);
    let exit_by = |error| match &error {
        Error::Value(invalid) => Ok(Exit { row: invalid.row, error }),
        Error::Range(_) => Ok(Exit { row: 0, error }),
        _ => Err(error),
    };
    let Some(outputs) = pass.outputs.as_mut().filter(|outputs| !outputs.is_empty()) else {
        return forecaster.feed(state, pass.window(0..rows.len())).err().map(exit_by).transpose();
    };
    if rows.len() < LEAST_FOR_A_PASS
        && outputs.named().all(|(name, _)| name == "losses")
        && rows.inputs().next().is_none()
    {
        for row in 0..rows.len() {
            match forecaster.step(state, rows.read(row..row + 1, &mut Vec::new())?) {
                Ok(loss) => put(&mut outputs.losses, row, loss),
                Err(error) => return exit_by(error.at_row(|_| row)).map(Some),
            }
        }
        return Ok(None);
    }
    // A pass checks every outcome before it scores one, so a shorter one may fail too.
    let (saved, mut end) = (state.to_vec(), rows.len());
    while end > 0
        && let Err(error) = forecaster.feed(state, pass.window(0..end))
    {
        end = exit.insert(exit_by(error)?).row;
        state.copy_from_slice(&saved);
    }
    Ok(exit)
}
