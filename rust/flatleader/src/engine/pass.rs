//! One pass over some rows.

use std::ops::Range;

use crate::data::outputs::Outputs;
use crate::data::rows::{Buffers, Chunk, Rows};
use crate::data::run::Run;
use crate::error::Result;
use crate::family::Scratch;

/// The rows that a forecaster is to score and learn, and where the results go.
pub(crate) struct Pass<'a> {
    pub rows: Rows<'a>,
    /// `None` only summarises: the outcomes are learnt, and none is scored. Only a forecaster that
    /// merges is asked to.
    pub outputs: Option<Outputs<'a>>,
    pub run: Run<'a>,
    pub workspace: &'a mut Workspace,
}

impl Pass<'_> {
    /// The pass over some of these rows. Its errors count rows from the first of those.
    #[inline]
    pub fn window(&mut self, rows: Range<usize>) -> Pass<'_> {
        let outputs = self.outputs.as_mut().map(|outputs| outputs.rows(rows.clone()));
        Pass { rows: self.rows.window(rows), outputs, run: self.run, workspace: self.workspace }
    }

    /// The pass over these rows for other results.
    #[inline]
    pub fn writing<'b>(&'b mut self, outputs: Outputs<'b>) -> Pass<'b> {
        Pass { rows: self.rows, outputs: Some(outputs), run: self.run, workspace: self.workspace }
    }

    /// Reads about `numbers` numbers at a time, and hands `act` each chunk and the pass over it.
    /// An error from `act` names a row of the chunk.
    pub fn in_chunks(
        mut self,
        numbers: usize,
        mut act: impl FnMut(&Chunk<'_>, Pass<'_>) -> Result<()>,
    ) -> Result<()> {
        let (rows, mut buffers) = (self.rows, Buffers::default());
        let step = numbers.div_ceil(rows.width());
        for first in (0..rows.len()).step_by(step) {
            self.run.check()?;
            let range = first..rows.len().min(first + step);
            let chunk = rows.chunk(range.clone(), &mut buffers)?;
            act(&chunk, Pass { rows: chunk.rows(), ..self.window(range) })
                .map_err(|error| error.at_row(|row| first + row))?;
        }
        Ok(())
    }
}

/// One thread's buffers, kept from block to block and from series to series.
#[derive(Default)]
pub(crate) struct Workspace {
    pub(super) buffers: [Buffers; 2],
    pub(super) converted: Vec<f64>,
    pub(super) present: Vec<f64>,
    pub(super) summary: Vec<f64>,
    pub(super) before: Vec<f64>,
    pub(super) scratch: Scratch,
    /// Whether the last block had missing rows, so that this one probably has too.
    pub(super) expects_missing: bool,
}
