//! Input: numbers of any type, read block by block.

use std::ops::Range;

use crate::error::{Error, InvalidValue, Result};
use crate::math::lanes::Instructions;

/// A sequence of numbers that can be read in any order. NaN marks a missing value.
///
/// For a family whose outcomes are vectors, the rows follow one another.
pub trait Column: Sync {
    /// How many numbers there are.
    fn size(&self) -> usize;

    /// The numbers in `range`: in place if possible, and otherwise converted into `buffer`.
    /// An [`Error::Value`] names the position of a number within the column.
    fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<f64>) -> Result<&'a [f64]>;

    /// Where this number lies, if numbers of eight bytes follow it. Only a prefetch reads that.
    #[doc(hidden)]
    fn address(&self, _position: usize) -> Option<usize> {
        None
    }
}

/// A primitive that a [`Column`] can hold.
pub trait Number: Copy + Sync + std::fmt::Debug {
    /// The nearest `f64`.
    fn to_f64(self) -> f64;

    /// False for an integer beyond ±2⁵³, where an `f64` may change it.
    #[inline(always)]
    fn is_safe(self) -> bool {
        true
    }

    /// The slice itself, if it needs no conversion.
    #[inline]
    fn in_place(_values: &[Self]) -> Option<&[f64]> {
        None
    }
}

impl Number for f64 {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline]
    fn in_place(values: &[f64]) -> Option<&[f64]> {
        Some(values)
    }
}

macro_rules! numbers {
    ($($number:ty),* => |$value:ident| $is_safe:expr) => {$(
        impl Number for $number {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn is_safe(self) -> bool {
                let $value = self;
                $is_safe
            }
        }
    )*};
}
numbers!(f32, i8, i16, i32, u8, u16, u32 => |_value| true);
numbers!(i64 => |value| value.unsigned_abs() <= 1 << 53);
numbers!(u64 => |value| value <= 1 << 53);
numbers!(usize => |value| (value as u64).is_safe());

impl Number for bool {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        f64::from(self)
    }
}

/// Converts `values`, which start at position `first` of their column, into `buffer`.
pub fn convert<N: Number>(
    values: impl ExactSizeIterator<Item = N> + Clone,
    first: usize,
    buffer: &mut Vec<f64>,
) -> Result<&[f64]> {
    buffer.resize(values.len(), 0.0);
    let (slots, numbers) = (&mut buffer[..], values.clone());
    // The compiler vectorises this loop for the processor's instruction set.
    let all_safe = Instructions::Widest.run_plain(
        #[inline(always)]
        move || {
            let mut all_safe = true;
            for (slot, value) in slots.iter_mut().zip(numbers) {
                *slot = value.to_f64();
                all_safe &= value.is_safe();
            }
            all_safe
        },
    );
    if all_safe {
        return Ok(buffer);
    }
    // Beyond 2⁵³ only some integers change, but a rule that depended on which would be a trap.
    let unsafe_one = (first..).zip(values).find(|(_, value)| !value.is_safe());
    let (row, value) =
        unsafe_one.map(|(row, value)| (row, format!("{value:?}"))).unwrap_or_default();
    let reason = "is beyond 2^53, where a 64-bit float cannot hold every integer".into();
    Err(Error::Value(Box::new(InvalidValue { row, value, reason, outside_support: false })))
}

impl<N: Number> Column for [N] {
    fn size(&self) -> usize {
        self.len()
    }

    fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<f64>) -> Result<&'a [f64]> {
        let (first, values) = (range.start, &self[range]);
        N::in_place(values).map_or_else(|| convert(values.iter().copied(), first, buffer), Ok)
    }

    fn address(&self, position: usize) -> Option<usize> {
        (size_of::<N>() == 8).then(|| self.as_ptr().wrapping_add(position).addr())
    }
}

macro_rules! forward_column {
    ($([$($generics:tt)*] $column:ty => $target:ty;)*) => {$(
        impl<$($generics)*> Column for $column {
            fn size(&self) -> usize {
                <$target>::size(self)
            }

            fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<f64>) -> Result<&'a [f64]> {
                <$target>::read(self, range, buffer)
            }

            fn address(&self, position: usize) -> Option<usize> {
                <$target>::address(self, position)
            }
        }
    )*};
}
forward_column! {
    [N: Number] Vec<N> => [N];
    [N: Number, const LEN: usize] [N; LEN] => [N];
    [C: Column + ?Sized] &C => C;
}
