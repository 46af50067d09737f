//! As much of the Arrow C stream interface as a column of primitives or strings needs.
//!
//! The layouts are those of <https://arrow.apache.org/docs/format/CStreamInterface.html>. The
//! `unsafe` here rests on what that standard, and the name of the capsule, oblige a producer to do.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

#[repr(C)]
#[derive(Default)]
struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut c_void,
    dictionary: *mut c_void,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

#[repr(C)]
#[derive(Default)]
struct Array {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *mut c_void,
    dictionary: *mut c_void,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

#[repr(C)]
#[derive(Default)]
pub struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Self, *mut Schema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Self, *mut Array) -> c_int>,
    get_last_error: *const c_void,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

macro_rules! release_on_drop {
    ($($owner:ty),*) => {$(
        impl Drop for $owner {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: we own the structure, and this is its one release.
                    unsafe { release(self) }
                }
            }
        }
    )*};
}
release_on_drop!(Schema, Array, Stream);

fn failed() -> PyErr {
    PyValueError::new_err("the Arrow stream could not be read")
}

impl Stream {
    /// Moves the stream out of its capsule, and leaves a released one there.
    pub fn take(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<Self>();
        // SAFETY: a capsule of this name points to a stream, which a consumer may move.
        let stream = unsafe { pointer.replace(Self::default()) };
        if stream.release.is_some() { Ok(stream) } else { Err(failed()) }
    }

    /// The format string of the stream's type, unless its values are indices into a dictionary.
    pub fn plain_format(&mut self) -> PyResult<Option<String>> {
        let (mut schema, get_schema) = (Schema::default(), self.get_schema.ok_or_else(failed)?);
        // SAFETY: the stream is live, and `schema` is ours to fill.
        if unsafe { get_schema(self, &mut schema) } != 0 {
            return Err(failed());
        }
        // SAFETY: a live schema's format is a C string.
        let format = unsafe { CStr::from_ptr(schema.format) };
        Ok(schema.dictionary.is_null().then(|| format.to_string_lossy().into_owned()))
    }

    /// The next chunk that has rows. The format must be that of a primitive of this many bits.
    pub fn next_chunk(&mut self, bits: usize) -> PyResult<Option<Chunk>> {
        self.next_with(2, bits)
    }

    /// The next chunk that has rows, which must have at least this many buffers.
    pub(super) fn next_with(&mut self, buffers: i64, bits: usize) -> PyResult<Option<Chunk>> {
        loop {
            let (mut array, get_next) = (Array::default(), self.get_next.ok_or_else(failed)?);
            // SAFETY: the stream is live, and `array` is ours to fill.
            let status = unsafe { get_next(self, &mut array) };
            match (status, array.release, array.length, array.n_buffers) {
                (0, None, _, _) => return Ok(None),
                (0, _, 0, _) => {}
                (0, _, _, found) if found >= buffers => return Ok(Some(Chunk { array, bits })),
                _ => return Err(failed()),
            }
        }
    }
}

/// An array with at least one row. It outlives its stream.
pub struct Chunk {
    array: Array,
    bits: usize,
}

// SAFETY: exported buffers are immutable, and any thread may release them.
unsafe impl Send for Chunk {}
// SAFETY: as for `Send`; a shared chunk is only read.
unsafe impl Sync for Chunk {}

impl Chunk {
    /// Which entries of the buffers are this chunk's rows.
    pub fn rows(&self) -> Range<usize> {
        self.array.offset as usize..(self.array.offset + self.array.length) as usize
    }

    /// The bitmap of the entries that are present, if any is not.
    pub fn validity(&self) -> Option<&[u8]> {
        self.buffer(0, 1).filter(|_| self.array.null_count != 0)
    }

    pub fn values(&self) -> &[u8] {
        self.buffer(1, self.bits).unwrap_or_default()
    }

    fn buffer(&self, index: usize, bits: usize) -> Option<&[u8]> {
        // SAFETY: a bitmap or a buffer of primitives holds `offset + length` entries.
        unsafe { self.bytes(index, (self.rows().end * bits).div_ceil(8)) }
    }

    /// The first `len` bytes of a buffer, if there is such a buffer.
    ///
    /// # Safety
    /// The layout of the chunk's type must promise that many.
    #[inline(always)]
    pub(super) unsafe fn bytes(&self, index: usize, len: usize) -> Option<&[u8]> {
        let is_listed = index < self.array.n_buffers as usize;
        // SAFETY: `buffers` points to `n_buffers` pointers.
        let start = is_listed.then(|| unsafe { *self.array.buffers.add(index) })?;
        // SAFETY: the caller vouches for the length, and a buffer lives until the array's release.
        (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, len) })
    }
}
