//! The rows of a pass: outcomes, and what is known of each beforehand.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::column::Column;
use super::key::Key;
use super::missing;
use crate::error::{Error, Result};

/// A column that goes with the outcomes. A model refuses those that it has no use for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Input {
    /// How many times each outcome occurred.
    Weights,
    /// The upper end of each outcome's interval. The outcome is then its lower end, and an open
    /// end is infinite or missing.
    Upper,
    /// What each count is a rate of.
    Exposure,
    /// What each count is out of.
    Trials,
    /// The same number of covariates for each row, row after row.
    Covariates,
    /// Seconds since 1970 began in UTC.
    Time,
    /// The seconds by which the local clock is ahead of UTC.
    UtcOffset,
    /// Which arm of a comparison each row is in: 0 or 1.
    Arm,
    /// Each row's position in the whole stream, for a model that reports rows.
    Position,
}

impl Input {
    pub(crate) const ALL: [Self; INPUTS] = [
        Self::Weights,
        Self::Upper,
        Self::Exposure,
        Self::Trials,
        Self::Covariates,
        Self::Time,
        Self::UtcOffset,
        Self::Arm,
        Self::Position,
    ];
}

pub(crate) const INPUTS: usize = Input::Position as usize + 1;

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Outcomes, with any [`Input`]s. A reference to a [`Column`] converts into rows with none.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    outcomes: &'a dyn Column,
    inputs: [Option<&'a dyn Column>; INPUTS],
    labels: Option<&'a [Key]>,
    /// The numbers in one outcome.
    width: usize,
    /// The rows that the columns hold, of which these are `len` from `first` on.
    total: usize,
    first: usize,
    len: usize,
}

impl<'a> From<&'a dyn Column> for Rows<'a> {
    #[inline]
    fn from(outcomes: &'a dyn Column) -> Self {
        let len = outcomes.size();
        Self { outcomes, inputs: [None; INPUTS], labels: None, width: 1, total: len, first: 0, len }
    }
}

impl<'a, C: Column> From<&'a C> for Rows<'a> {
    fn from(outcomes: &'a C) -> Self {
        Self::from(outcomes as &dyn Column)
    }
}

impl<'a> Rows<'a> {
    /// These rows with an input, which has a value for each.
    #[must_use]
    pub fn with(mut self, input: Input, column: &'a dyn Column) -> Self {
        self.inputs[input as usize] = Some(column);
        self
    }

    /// These rows, where the outcome i stands for `labels[i]`. Only a selection reads labels.
    #[must_use]
    pub fn labelled(self, labels: &'a [Key]) -> Self {
        Self { labels: Some(labels), ..self }
    }

    pub(crate) fn without(mut self, input: Input) -> Self {
        self.inputs[input as usize] = None;
        self
    }

    /// The [position](Input::Position) of one of these rows, or else its place among them.
    pub(crate) fn position(&self, row: usize) -> usize {
        let read =
            |all| Some(self.read_column(all, 1, row..row + 1, &mut Vec::new()).ok()?[0] as usize);
        self.inputs[Input::Position as usize].and_then(read).unwrap_or(row)
    }

    /// All the rows, with other outcomes: `width` numbers for each of `total` rows.
    pub(crate) fn shaped(self, outcomes: &'a dyn Column, width: usize, total: usize) -> Self {
        Self { outcomes, width, total, first: 0, len: total, ..self }
    }

    pub(crate) fn outcomes(&self) -> &'a dyn Column {
        self.outcomes
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// Each input that was given, with its numbers for each row.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = (Input, &'a dyn Column, usize)> + use<'a> {
        let total = self.total.max(1);
        let all = Input::ALL.into_iter().zip(self.inputs);
        all.filter_map(move |(input, column)| Some((input, column?, column?.size() / total)))
    }

    /// An error unless each input has a value for every row.
    pub(crate) fn check_inputs(&self) -> Result<()> {
        self.inputs().try_for_each(|(input, column, width)| {
            let (rows, size) = (self.total, column.size());
            if size == rows * if input == Input::Covariates { width } else { 1 } {
                return Ok(());
            }
            Err(Error::argument(format!("there are {rows} rows but {size} values of {input}")))
        })
    }

    /// Some consecutive rows among these.
    #[inline]
    pub(crate) fn window(&self, rows: Range<usize>) -> Self {
        Self { first: self.first + rows.start, len: rows.len(), ..*self }
    }

    /// The outcomes of some of these rows. An error names a row among all of these.
    #[inline]
    pub(crate) fn read<'b>(&self, rows: Range<usize>, buffer: &'b mut Vec<f64>) -> Result<&'b [f64]>
    where
        'a: 'b,
    {
        self.read_column(self.outcomes, self.width, rows, buffer)
    }

    /// The [address](Column::address) of the first outcome.
    pub(crate) fn address(&self) -> Option<usize> {
        self.outcomes.address(self.first * self.width)
    }

    /// The same for an input of one number a row.
    pub(crate) fn input_address(&self, input: Input) -> Option<usize> {
        self.inputs[input as usize]?.address(self.first)
    }

    /// As [`read`](Self::read), with every input too.
    pub(crate) fn chunk<'b>(
        &self,
        rows: Range<usize>,
        buffers: &'b mut Buffers,
    ) -> Result<Chunk<'b>>
    where
        'a: 'b,
    {
        let mut inputs = [None; INPUTS];
        for ((input, column, width), buffer) in self.inputs().zip(&mut buffers.inputs) {
            inputs[input as usize] = Some(self.read_column(column, width, rows.clone(), buffer)?);
        }
        let (len, outcomes) = (rows.len(), self.read(rows, &mut buffers.outcomes)?);
        Ok(Chunk { outcomes, inputs, labels: self.labels, width: self.width, len })
    }

    #[inline]
    fn read_column<'b>(
        &self,
        column: &'b dyn Column,
        width: usize,
        rows: Range<usize>,
        buffer: &'b mut Vec<f64>,
    ) -> Result<&'b [f64]> {
        let numbers = (self.first + rows.start) * width..(self.first + rows.end) * width;
        let values = column.read(numbers, buffer);
        values.map_err(|error| error.at_row(|position| position / width - self.first))
    }
}

/// Where columns that cannot be read in place are converted.
#[derive(Default)]
pub(crate) struct Buffers {
    outcomes: Vec<f64>,
    inputs: [Vec<f64>; INPUTS],
}

/// Consecutive rows that have been read into memory.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub outcomes: &'a [f64],
    pub inputs: [Option<&'a [f64]>; INPUTS],
    pub labels: Option<&'a [Key]>,
    /// The numbers in one outcome.
    pub width: usize,
    pub len: usize,
}

impl<'a> Chunk<'a> {
    /// No rows, and no inputs.
    pub const NONE: Self =
        Self { outcomes: &[], inputs: [None; INPUTS], labels: None, width: 1, len: 0 };

    /// These rows, with a missing outcome wherever the inputs make the row [void](missing::is_void).
    pub fn masked<'b>(&self, buffer: &'b mut Vec<f64>) -> Chunk<'b>
    where
        'a: 'b,
    {
        let sizes = self.inputs[Input::Exposure as usize].or(self.inputs[Input::Trials as usize]);
        let covariates = self.inputs[Input::Covariates as usize].unwrap_or_default();
        if sizes.is_none() && covariates.is_empty() {
            return *self;
        }
        let width = covariates.len() / self.len.max(1);
        buffer.clear();
        buffer.extend(self.outcomes.iter().enumerate().map(|(row, &y)| {
            let size = sizes.map_or(1.0, |sizes| sizes[row]);
            if missing::is_void(y, size, &covariates[row * width..][..width]) {
                f64::NAN
            } else {
                y
            }
        }));
        Chunk { outcomes: buffer, ..*self }
    }

    /// The rows whose outcomes are not missing.
    pub fn present<'b>(&self, buffers: &'b mut Buffers) -> Chunk<'b>
    where
        'a: 'b,
    {
        let (mut inputs, width) = (self.inputs, self.width);
        for (input, buffer) in inputs.iter_mut().zip(&mut buffers.inputs) {
            let Some(all) = input.filter(|all| !all.is_empty()) else { continue };
            buffer.clear();
            if all.len() == self.outcomes.len() && width == 1 {
                buffer.extend(
                    all.iter().zip(self.outcomes).filter(|(_, x)| !x.is_nan()).map(|(own, _)| own),
                );
                *input = Some(buffer);
                continue;
            }
            let rows =
                all.chunks_exact(all.len() / self.len).zip(self.outcomes.chunks_exact(width));
            buffer.extend(rows.filter(|(_, x)| !missing::is_missing(x)).flat_map(|(row, _)| row));
            *input = Some(buffer);
        }
        let outcomes = missing::squeeze(self.outcomes, width, &mut buffers.outcomes);
        Chunk { outcomes, inputs, labels: self.labels, width, len: outcomes.len() / width }
    }

    /// These as the rows of another pass.
    pub fn rows(&self) -> Rows<'_> {
        let inputs = self.inputs.each_ref().map(|input| input.as_ref().map(|input| input as _));
        let Self { ref outcomes, labels, width, len, .. } = *self;
        Rows { outcomes, inputs, labels, width, total: len, first: 0, len }
    }
}

/// The positions of consecutive rows, for [`Input::Position`].
pub(crate) struct Positions(pub Range<usize>);

impl Column for Positions {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<f64>) -> Result<&'a [f64]> {
        buffer.clear();
        buffer.extend(range.map(|row| (self.0.start + row) as f64));
        Ok(buffer)
    }
}
