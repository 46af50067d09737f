//! Arrow's three layouts for strings: <https://arrow.apache.org/docs/format/Columnar.html>.

use std::ops::Range;

use pyo3::prelude::*;

use super::arrow_ffi::{Chunk, Stream};

/// A view holds a string of up to this many bytes itself.
const INLINE: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum TextLayout {
    Offsets32,
    Offsets64,
    Views,
}

impl TextLayout {
    pub fn of(format: &str) -> Option<Self> {
        match format {
            "u" => Some(Self::Offsets32),
            "U" => Some(Self::Offsets64),
            "vu" => Some(Self::Views),
            _ => None,
        }
    }
}

/// An array of strings with at least one row.
pub struct TextChunk {
    chunk: Chunk,
    layout: TextLayout,
}

impl Stream {
    /// The next chunk that has rows. `layout` must be that of the stream's format.
    pub fn next_text(&mut self, layout: TextLayout) -> PyResult<Option<TextChunk>> {
        Ok(self.next_with(3, 0)?.map(|chunk| TextChunk { chunk, layout }))
    }
}

fn int32(bytes: &[u8], index: usize) -> usize {
    u32::from_ne_bytes(bytes.as_chunks().0[index]) as usize
}

fn int64(bytes: &[u8], index: usize) -> usize {
    u64::from_ne_bytes(bytes.as_chunks().0[index]) as usize
}

impl TextChunk {
    pub fn rows(&self) -> usize {
        self.chunk.rows().len()
    }

    /// The bytes of these rows, or `None` for a null.
    pub fn read(&self, rows: Range<usize>) -> impl Iterator<Item = Option<&[u8]>> {
        let (Range { start, end }, layout) = (self.chunk.rows(), self.layout);
        let offset = move |offsets, entry| match layout {
            TextLayout::Offsets32 => int32(offsets, entry),
            _ => int64(offsets, entry),
        };
        let entry_bytes = match layout {
            TextLayout::Offsets32 => 4 * (end + 1),
            TextLayout::Offsets64 => 8 * (end + 1),
            TextLayout::Views => 16 * end,
        };
        // SAFETY: the second buffer has a view for each entry, or an offset for each and one more.
        let entries = unsafe { self.chunk.bytes(1, entry_bytes) }.unwrap_or_default();
        let data_bytes = if layout == TextLayout::Views { 0 } else { offset(entries, end) };
        // SAFETY: the third buffer reaches to the last offset.
        let data = unsafe { self.chunk.bytes(2, data_bytes) }.unwrap_or_default();
        let valid = self.chunk.validity();
        (start + rows.start..start + rows.end).map(move |entry| {
            let is_present = valid.is_none_or(|bits| bits[entry / 8] >> (entry % 8) & 1 == 1);
            is_present.then(|| match layout {
                TextLayout::Views => self.viewed(&entries.as_chunks().0[entry]),
                _ => &data[offset(entries, entry)..offset(entries, entry + 1)],
            })
        })
    }

    #[inline(always)]
    fn viewed<'a>(&'a self, view: &'a [u8; 16]) -> &'a [u8] {
        let [len, _prefix, buffer, start] = std::array::from_fn(|field| int32(view, field));
        if len <= INLINE {
            return &view[4..4 + len];
        }
        // SAFETY: the view of a string that is present lies within the data buffer that it names.
        &unsafe { self.chunk.bytes(2 + buffer, start + len) }.unwrap_or_default()[start..]
    }
}
