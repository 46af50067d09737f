//! Arrow's strings as keys.

use std::ops::Range;

use flatleader::keyed;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::Groups;
use super::bytes::Text;
use crate::call::over_rows;
use crate::column::{Stream, TextChunk, TextLayout};

/// A column of strings in Arrow memory, from any library.
#[pyclass(frozen, module = "flatleader._native")]
pub struct ArrowText {
    /// Each chunk, after the rows that it holds.
    chunks: Vec<(Range<usize>, TextChunk)>,
}

impl ArrowText {
    fn read(&self, rows: Range<usize>) -> impl Iterator<Item = Option<&[u8]>> {
        let first = self.chunks.partition_point(|(held, _)| held.end <= rows.start);
        let touched =
            self.chunks[first..].iter().take_while(move |(held, _)| held.start < rows.end);
        touched.flat_map(move |(held, chunk)| {
            chunk.read(rows.start.max(held.start) - held.start..rows.end.min(held.end) - held.start)
        })
    }
}

#[pymethods]
impl ArrowText {
    /// The column in an Arrow stream capsule, or `None` if it does not hold strings.
    #[staticmethod]
    fn of(capsule: &Bound<'_, PyCapsule>) -> PyResult<Option<Self>> {
        let mut stream = Stream::take(capsule)?;
        let Some(layout) = stream.plain_format()?.as_deref().and_then(TextLayout::of) else {
            return Ok(None);
        };
        let (mut chunks, mut end) = (Vec::new(), 0);
        while let Some(chunk) = stream.next_text(layout)? {
            let rows = end..end + chunk.rows();
            end = rows.end;
            chunks.push((rows, chunk));
        }
        Ok(Some(Self { chunks }))
    }

    fn groups(&self, py: Python<'_>, threads: usize) -> PyResult<Groups> {
        let rows = self.chunks.last().map_or(0, |(rows, _)| rows.end);
        let keys = |rows| self.read(rows).map(|text| text.map_or(Text::Missing, Text::from));
        over_rows(py, rows, threads, |run| keyed::Groups::of_ranges(rows, keys, run)).map(Groups)
    }

    fn take(&self, rows: PyReadonlyArray1<'_, isize>) -> PyResult<Vec<Option<&str>>> {
        let text = |&row: &isize| {
            let row = row.cast_unsigned();
            let found = self.read(row..row.saturating_add(1)).next();
            let text = found.ok_or_else(|| PyIndexError::new_err(row))?.map(str::from_utf8);
            let invalid = |_| PyValueError::new_err(format!("the key of row {row} is not UTF-8"));
            text.transpose().map_err(invalid)
        };
        rows.as_slice()?.iter().map(text).collect()
    }
}
