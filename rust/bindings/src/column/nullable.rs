//! Numbers with a separate record of which are missing. What lies under a missing one is arbitrary.

use std::fmt;
use std::ops::Range;

use flatleader::column::{Number, convert};

#[derive(Clone, Copy)]
struct Nullable<N> {
    number: N,
    is_missing: bool,
}

impl<N: Number> fmt::Debug for Nullable<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(formatter)
    }
}

impl<N: Number> Number for Nullable<N> {
    #[inline(always)]
    fn to_f64(self) -> f64 {
        std::hint::select_unpredictable(self.is_missing, f64::NAN, self.number.to_f64())
    }

    #[inline(always)]
    fn is_safe(self) -> bool {
        self.is_missing | self.number.is_safe()
    }
}

/// As [`convert`], with NaN wherever `missing` is not zero.
pub fn convert_present<'a, N: Number>(
    numbers: &[N],
    missing: &[u8],
    first: usize,
    buffer: &'a mut Vec<f64>,
) -> flatleader::Result<&'a [f64]> {
    let pairs = numbers.iter().zip(missing);
    convert(pairs.map(|(&number, &flag)| Nullable { number, is_missing: flag != 0 }), first, buffer)
}

/// One byte, 0 or 1, for each bit of an Arrow bitmap in `range`, flipped by the bits of `flip`.
pub fn unpack(bitmap: &[u8], range: Range<usize>, flip: u8) -> Vec<u8> {
    const SPREAD: [[u8; 8]; 256] = {
        let (mut table, mut index) = ([[0; 8]; 256], 0);
        while index < 256 * 8 {
            table[index / 8][index % 8] = ((index / 8) >> (index % 8)) as u8 & 1;
            index += 1;
        }
        table
    };
    let bytes = &bitmap[range.start / 8..range.end.div_ceil(8)];
    let spread: Vec<_> = bytes.iter().map(|byte| SPREAD[usize::from(byte ^ flip)]).collect();
    let mut flags = spread.into_flattened();
    flags.drain(..range.start % 8);
    flags.truncate(range.len());
    flags
}
