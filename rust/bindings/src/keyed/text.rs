//! Strings as keys, hashed where they lie.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use flatleader::keyed;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::Groups;
use crate::call::over_rows;
use crate::column::{Stream, TextChunk, TextLayout};

/// The bytes of a key. Short ones are held by value, so that comparing them follows no pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Text<'a> {
    Missing,
    /// The length, and the first and last bytes, which overlap or meet.
    Short(u8, u64, u64),
    Long(&'a [u8]),
}

impl<'a> From<&'a [u8]> for Text<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        let len = bytes.len();
        let (first, last) = if len > 16 {
            return Self::Long(bytes);
        } else if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            (u64::from_ne_bytes(*first), u64::from_ne_bytes(*last))
        } else if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            (u32::from_ne_bytes(*first).into(), u32::from_ne_bytes(*last).into())
        } else {
            (bytes.iter().fold(0, |packed, &byte| packed << 8 | u64::from(byte)), 0)
        };
        Self::Short(len as u8, first, last)
    }
}

impl Hash for Text<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match *self {
            Self::Missing => {}
            Self::Short(_, first, last) => (first, last).hash(hasher),
            Self::Long(bytes) => hasher.write(bytes),
        }
    }
}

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
