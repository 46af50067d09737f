//! What one adaptive model takes, and where the parts of its state lie.

use super::covariates;
use super::members::Members;
use super::noise::is_whole;
use super::seasons::{Cycle, MOST_SEASONS};
use super::state::CORE;
use crate::data::calendar::Season;
use crate::data::rows::{Chunk, Input};
use crate::error::{Error, Result, show};

/// No square of a value this large, nor a long sum of them, overflows.
const LARGEST: f64 = 1e100;
/// Stands for NaN among the rows that a state keeps, since a state is finite.
const MISSING: f64 = f64::MAX;

/// What each outcome is a share or a rate of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Size {
    None,
    Exposure,
    Trials,
}

/// An outcome, with what is known of it beforehand.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub value: f64,
    /// The exposure or the trials, and otherwise 1.
    pub size: f64,
    pub time: f64,
    pub offset: f64,
    pub covariates: &'a [f64],
}

impl Row<'_> {
    pub fn is_missing(&self) -> bool {
        self.value.is_nan()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub members: Members,
    pub cycles: Vec<Cycle>,
    pub has_time: bool,
    pub size: Size,
    pub covariates: usize,
    /// A series of up to this many rows keeps them all, to be read again with a panel's help.
    pub kept_rows: usize,
}

impl Layout {
    pub fn new(
        mut seasons: Vec<Season>,
        has_time: bool,
        size: Size,
        covariates: usize,
    ) -> Result<Self> {
        if seasons.len() > MOST_SEASONS {
            return Err(Error::argument(format!(
                "auto takes at most {MOST_SEASONS} seasons, not {}",
                seasons.len()
            )));
        }
        let mut kept_rows = 144;
        for &season in &seasons {
            season.check()?;
            kept_rows = kept_rows.max(match season {
                Season::Rows(period) => (4.0 * period).min(512.0) as usize,
                _ => 256,
            });
        }
        let rank = |season: &Season| match *season {
            Season::Rows(period) => period,
            named => 2e9 + Season::CLOCK.iter().take_while(|&&other| other != named).count() as f64,
        };
        seasons.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        seasons.dedup();
        Ok(Self {
            members: Members::new(!seasons.is_empty()),
            cycles: Cycle::all(&seasons),
            has_time,
            size,
            covariates,
            kept_rows,
        })
    }

    pub fn seasons_len(&self) -> usize {
        self.cycles.last().map_or(0, Cycle::end)
    }

    /// The length of a state without the rows that it keeps.
    pub fn learnt_len(&self) -> usize {
        CORE + self.seasons_len() + covariates::state_len(self.covariates)
    }

    /// The floats in a row that is kept.
    pub fn record_len(&self) -> usize {
        1 + usize::from(self.size != Size::None) + 2 * usize::from(self.has_time) + self.covariates
    }

    pub fn state_len(&self) -> usize {
        self.learnt_len() + self.kept_rows * self.record_len()
    }

    pub fn takes(&self, input: Input) -> bool {
        match input {
            Input::Exposure => self.size == Size::Exposure,
            Input::Trials => self.size == Size::Trials,
            Input::Covariates => self.covariates > 0,
            Input::Time | Input::UtcOffset => self.has_time,
            _ => false,
        }
    }

    /// An error unless the chunk has every input that the model reads.
    pub fn check(&self, chunk: &Chunk<'_>) -> Result<()> {
        if let Some(cycle) =
            self.cycles.iter().find(|cycle| cycle.season.needs_time() && !self.has_time)
        {
            return Err(Error::argument(format!(
                "the season {:?} needs time",
                cycle.season.to_string()
            )));
        }
        for (input, width) in [
            (Input::Exposure, 1),
            (Input::Trials, 1),
            (Input::Time, 1),
            (Input::Covariates, self.covariates),
        ] {
            if self.takes(input)
                && chunk.inputs[input as usize]
                    .is_none_or(|column| column.len() != width * chunk.len)
            {
                return Err(Error::argument(format!(
                    "this auto model needs {input} for every row"
                )));
            }
        }
        Ok(())
    }

    /// One row of a chunk that has passed [`check`](Self::check).
    #[inline]
    pub fn row<'a>(&self, chunk: &Chunk<'a>, index: usize) -> Result<Row<'a>> {
        let input = |input: Input| chunk.inputs[input as usize].map(|column| column[index]);
        let k = self.covariates;
        self.checked(Row {
            value: chunk.outcomes[index],
            size: input(Input::Exposure).or(input(Input::Trials)).unwrap_or(1.0),
            time: input(Input::Time).unwrap_or(0.0),
            offset: input(Input::UtcOffset).unwrap_or(0.0),
            covariates: chunk.inputs[Input::Covariates as usize]
                .map_or(&[], |all| &all[index * k..][..k]),
        })
    }

    /// The row, as a missing one if any input is missing, or if it is zero out of zero.
    #[inline]
    fn checked<'a>(&self, row: Row<'a>) -> Result<Row<'a>> {
        let Row { value, size, covariates, .. } = row;
        if value.is_nan()
            || size.is_nan()
            || (size == 0.0 && value == 0.0)
            || covariates.iter().any(|x| x.is_nan())
        {
            return Ok(Row { value: f64::NAN, ..row });
        }
        let refuse = |x: f64, reason: String| {
            Err(Error::value(&[x], reason, x == value && x.abs() <= LARGEST))
        };
        if let Some(&x) = [value, size].iter().chain(covariates).find(|x| x.abs() > LARGEST) {
            return refuse(x, "is outside the range of auto, which is from -1e100 to 1e100".into());
        }
        match self.size {
            Size::Trials if size < 0.0 || !is_whole(size) || size > 1e12 => {
                refuse(size, "is no number of trials from 0 to 1e12".into())
            }
            Size::Trials if !(0.0..=size).contains(&value) || !is_whole(value) => {
                refuse(value, format!("is no count of successes in {} trials", show(size)))
            }
            Size::Exposure if size < 1.0 / LARGEST => {
                refuse(value, format!("cannot come from an exposure of {}", show(size)))
            }
            _ => Ok(row),
        }
    }

    /// A row that is still to come, if its inputs can be forecast at.
    pub fn future<'a>(&self, row: Row<'a>) -> Result<Row<'a>> {
        let is_valid = |row: &Row<'_>| !row.is_missing() && row.covariates.len() == self.covariates;
        let needs = "a future row needs a positive exposure or whole trials, and finite covariates";
        self.checked(row).ok().filter(is_valid).ok_or_else(|| Error::argument(needs))
    }

    pub fn pack(&self, row: Row<'_>, record: &mut [f64]) {
        let size = (self.size != Size::None).then_some(row.size);
        let time = [row.time, row.offset].into_iter().filter(|_| self.has_time);
        let numbers =
            [row.value].into_iter().chain(size).chain(time).chain(row.covariates.iter().copied());
        record
            .iter_mut()
            .zip(numbers)
            .for_each(|(kept, x)| *kept = if x.is_finite() { x } else { MISSING });
    }

    pub fn unpack<'a>(&self, record: &'a [f64]) -> Row<'a> {
        let (numbers, covariates) = record.split_at(record.len() - self.covariates);
        let mut numbers = numbers.iter().map(|&x| if x == MISSING { f64::NAN } else { x });
        let mut next = |is_kept: bool, default: f64| {
            if is_kept { numbers.next().unwrap_or(default) } else { default }
        };
        let (value, size) = (next(true, 0.0), next(self.size != Size::None, 1.0));
        Row {
            value,
            size,
            time: next(self.has_time, 0.0),
            offset: next(self.has_time, 0.0),
            covariates,
        }
    }
}
