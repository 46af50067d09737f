//! Chunks of Arrow memory, from any library, read in place.

use std::ops::Range;

use flatleader::Column;
use flatleader::column::{Number, convert};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::arrow_ffi::{Chunk, Stream};
use super::nullable::{convert_present, unpack};

/// Reads some rows of a chunk, of which the first stands at the given position of the column.
type Read =
    for<'a> fn(&'a Chunk, Range<usize>, usize, &'a mut Vec<f64>) -> flatleader::Result<&'a [f64]>;

/// A column of primitive numbers or booleans.
#[pyclass(frozen, module = "flatleader._native")]
pub struct ArrowColumn {
    /// Each chunk, after the position where it starts.
    chunks: Vec<(usize, Chunk)>,
    #[pyo3(get)]
    size: usize,
    bits: usize,
    read: Read,
}

/// The column in an Arrow stream capsule, or `None` if its type or alignment needs converting.
#[pyfunction]
pub fn arrow_column(capsule: &Bound<'_, PyCapsule>) -> PyResult<Option<ArrowColumn>> {
    let mut stream = Stream::take(capsule)?;
    let (read, bits): (Read, usize) = match stream.plain_format()?.as_deref() {
        Some("b") => (booleans, 1),
        Some("c") => (numbers::<i8>, 8),
        Some("C") => (numbers::<u8>, 8),
        Some("s") => (numbers::<i16>, 16),
        Some("S") => (numbers::<u16>, 16),
        Some("i") => (numbers::<i32>, 32),
        Some("I") => (numbers::<u32>, 32),
        Some("l") => (numbers::<i64>, 64),
        Some("L") => (numbers::<u64>, 64),
        Some("f") => (numbers::<f32>, 32),
        Some("g") => (numbers::<f64>, 64),
        _ => return Ok(None),
    };
    let (mut chunks, mut size) = (Vec::new(), 0);
    while let Some(chunk) = stream.next_chunk(bits)? {
        if chunk.values().as_ptr().addr() % bits.div_ceil(8) != 0 {
            return Ok(None);
        }
        let start = size;
        size += chunk.rows().len();
        chunks.push((start, chunk));
    }
    Ok(Some(ArrowColumn { chunks, size, bits, read }))
}

fn numbers<'a, N: Number + bytemuck::Pod>(
    chunk: &'a Chunk,
    range: Range<usize>,
    first: usize,
    buffer: &'a mut Vec<f64>,
) -> flatleader::Result<&'a [f64]> {
    let numbers: &[N] = &bytemuck::cast_slice(chunk.values())[range.clone()];
    match (chunk.validity(), N::in_place(numbers)) {
        (Some(valid), _) => convert_present(numbers, &unpack(valid, range, !0), first, buffer),
        (None, Some(floats)) => Ok(floats),
        (None, None) => convert(numbers.iter().copied(), first, buffer),
    }
}

fn booleans<'a>(
    chunk: &'a Chunk,
    range: Range<usize>,
    first: usize,
    buffer: &'a mut Vec<f64>,
) -> flatleader::Result<&'a [f64]> {
    let numbers = unpack(chunk.values(), range.clone(), 0);
    match chunk.validity() {
        Some(valid) => convert_present(&numbers, &unpack(valid, range, !0), first, buffer),
        None => convert(numbers.iter().copied(), first, buffer),
    }
}

impl Column for ArrowColumn {
    fn size(&self) -> usize {
        self.size
    }

    fn read<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<f64>,
    ) -> flatleader::Result<&'a [f64]> {
        let before = self.chunks.partition_point(|(start, _)| *start <= range.start);
        let (mut position, mut part) = (range.start, Vec::new());
        let mut joined = 0;
        for (start, chunk) in &self.chunks[before.saturating_sub(1)..] {
            if position == range.end {
                break;
            }
            let from = chunk.rows().start + position - start;
            let rows = from..chunk.rows().end.min(from + range.end - position);
            if rows.len() == range.len() {
                return (self.read)(chunk, rows, position, buffer);
            }
            let numbers = (self.read)(chunk, rows, position, &mut part)?;
            buffer.truncate(joined);
            buffer.extend_from_slice(numbers);
            (position, joined) = (position + numbers.len(), buffer.len());
        }
        Ok(&buffer[..joined])
    }

    fn address(&self, position: usize) -> Option<usize> {
        let before = self.chunks.partition_point(|(start, _)| *start <= position);
        let (start, chunk) = self.chunks.get(before.checked_sub(1)?).filter(|_| self.bits == 64)?;
        Some(chunk.values().as_ptr().addr() + 8 * (chunk.rows().start + position - start))
    }
}
