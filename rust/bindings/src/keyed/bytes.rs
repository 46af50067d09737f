//! The bytes of a key, hashed where they lie.

use std::hash::{Hash, Hasher};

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
