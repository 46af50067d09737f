//! The number type that formulas are written over: one `f64`, or a SIMD vector of them.
//!
//! A function generic over [`Real`] must be `#[inline(always)]`. It then takes the instruction
//! set of the kernel that calls it; otherwise it stays correct and loses its speed.

mod cursor;
mod dispatch;
mod ragged;
mod running;
mod scalar;
mod sum;
mod table;
mod vector;

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

pub(crate) use cursor::{Cursor, cursors, lane_numbers, prefetch};
pub use dispatch::Instructions;
pub(crate) use dispatch::Kernel;
pub(crate) use running::Running;
pub(crate) use sum::Sum;
pub(crate) use table::sum_looked_up;

/// The most lanes that any [`Real`] has.
pub(crate) const MAX_LANES: usize = 32;

/// Arithmetic with a right-hand side of type `Rhs`.
pub trait Arithmetic<Rhs>:
    Sized
    + Add<Rhs, Output = Self>
    + Sub<Rhs, Output = Self>
    + Mul<Rhs, Output = Self>
    + Div<Rhs, Output = Self>
{
}

impl<T, Rhs> Arithmetic<Rhs> for T where
    T: Add<Rhs, Output = T> + Sub<Rhs, Output = T> + Mul<Rhs, Output = T> + Div<Rhs, Output = T>
{
}

/// One or more `f64` lanes, each computed on its own.
pub trait Real: Copy + Arithmetic<Self> + Arithmetic<f64> + Neg<Output = Self> {
    /// One truth value for each lane.
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;

    /// The number of lanes.
    const LANES: usize;

    /// `value` in every lane. `self` only proves that the processor has this type.
    fn splat(self, value: f64) -> Self;
    /// The first lanes of `values`. `self` only proves that the processor has this type.
    fn load(self, values: &[f64]) -> Self;
    /// Writes the lanes to the start of `values`.
    fn store(self, values: &mut [f64]);

    /// `self * factor + term`, fused where the processor can.
    fn fma(self, factor: Self, term: Self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The nearest whole number.
    fn nearest(self) -> Self;

    /// `self < other`.
    fn below(self, other: Self) -> Self::Mask;
    /// `self <= other`.
    fn up_to(self, other: Self) -> Self::Mask;
    /// `self == other`.
    fn equals(self, other: Self) -> Self::Mask;
    /// `yes` where the mask holds, and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Whether the mask holds in every lane.
    fn all(mask: Self::Mask) -> bool;

    /// For positive normal numbers, `(e, self / 2^e)` with the whole `e` that brings the
    /// second within a factor of 1.51 of `target`.
    fn align(self, target: Self) -> (Self, Self);
    /// `2^self` for a whole number from −1022 to 1023.
    fn power_of_two(self) -> Self;
    /// `table[self]` for a whole number within the table. A short table is read fastest if its
    /// length is a multiple of 16.
    fn look_up(self, table: &[f64]) -> Self;

    /// The sum of the lanes.
    fn total(self) -> f64;
    /// The greatest lane.
    fn greatest(self) -> f64;
    /// The first lane.
    fn first(self) -> f64;
    /// The last lane, in every lane.
    fn last(self) -> Self;
    /// Each lane moved up by one, with the last lane of `earlier` coming first.
    fn after(self, earlier: Self) -> Self;
    /// Running sums along the lanes. A term `j` lanes back is weighed by `decay^j`.
    fn running_sums(self, decay: Option<f64>) -> Self;

    /// Running totals that go on from vector to vector, with each term weighed as in
    /// [`running_sums`](Self::running_sums). They are quicker, since a lane adds a window of terms to
    /// the total that it had before. `earlier` holds those totals, and then three partial windows.
    #[doc(hidden)]
    fn running_totals(self, earlier: &mut [Self; 4], decay: Option<f64>) -> Self;

    /// `work`, compiled once for this type instead of into every kernel that calls it. The
    /// closure must be `#[inline(always)]`.
    fn outlined<R>(self, work: impl FnOnce() -> R) -> R;

    /// Fewer values than there are lanes, and then `padding`.
    #[inline(always)]
    fn load_padded(self, values: &[f64], padding: f64) -> Self {
        ragged::load(self, values, padding)
    }

    /// Writes as many lanes as `values` has room for, which is not all.
    #[inline(always)]
    fn store_first(self, values: &mut [f64]) {
        ragged::store(self, values);
    }

    /// The reciprocal.
    #[inline(always)]
    fn inverse(self) -> Self {
        self.splat(1.0) / self
    }

    /// The square.
    #[inline(always)]
    fn squared(self) -> Self {
        self * self
    }

    /// `floor` where `self` is lower. NaN stays NaN.
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self::select(self.below(floor), floor, self)
    }

    /// `ceiling` where `self` is higher. NaN stays NaN.
    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self::select(ceiling.below(self), ceiling, self)
    }

    /// The lesser in each lane, and either where one is NaN.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.at_most(other)
    }

    /// The greater in each lane, and either where one is NaN.
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        self.at_least(other)
    }

    /// `low <= self <= high`.
    #[inline(always)]
    fn within(self, low: f64, high: f64) -> Self::Mask {
        self.splat(low).up_to(self) & self.up_to(self.splat(high))
    }

    /// Whether every lane lies within `bound` of zero.
    #[inline(always)]
    fn is_small(self, bound: f64) -> bool {
        Self::all(self.abs().up_to(self.splat(bound)))
    }

    /// As [`is_small`](Self::is_small), and quicker, but it may be false from half the bound up.
    #[inline(always)]
    fn is_tiny(self, bound: f64) -> bool {
        self.is_small(bound)
    }

    /// The polynomial with these coefficients, at most 16, constant term first.
    #[inline(always)]
    fn polynomial<const TERMS: usize>(self, coefficients: &[f64; TERMS]) -> Self {
        const { assert!(0 < TERMS && TERMS <= 16) };
        // Horner's rule in x², on pairs of terms, has a shorter chain to wait for. The constant
        // term still comes last, so the result rounds as little. A loop would be slow to compile.
        let (square, mut sum) = (self.squared(), self.splat(coefficients[TERMS - 1]));
        macro_rules! pairs {
            ($($power:literal)*) => {$(
                if const { $power + 1 < TERMS } {
                    let [low, high] = const { [$power % TERMS, ($power + 1) % TERMS] };
                    let pair = self.fma(self.splat(coefficients[high]), self.splat(coefficients[low]));
                    sum = if const { $power + 2 < TERMS } { sum.fma(square, pair) } else { pair };
                }
            )*};
        }
        pairs!(13 11 9 7 5 3 1);
        if TERMS > 1 { sum.fma(self, self.splat(coefficients[0])) } else { sum }
    }

    /// `function` of each lane and its partner in `other`, one at a time: for rare arguments.
    #[inline(always)]
    fn lane_by_lane(self, other: Self, function: fn(f64, f64) -> f64) -> Self {
        let (mut own, mut others) = ([0.0; MAX_LANES], [0.0; MAX_LANES]);
        self.store(&mut own);
        other.store(&mut others);
        apply(&mut own[..Self::LANES], &others, function);
        self.load(&own)
    }
}

#[cold]
#[inline(never)]
fn apply(values: &mut [f64], others: &[f64], function: fn(f64, f64) -> f64) {
    for (value, &other) in values.iter_mut().zip(others) {
        *value = function(*value, other);
    }
}

const MANTISSA_BITS: u32 = 52;
const EXPONENT_MASK: i64 = -1 << MANTISSA_BITS;
const HALF_OCTAVE: i64 = 1 << (MANTISSA_BITS - 1);
/// Adding this to a small whole number leaves that number in the low bits of the sum.
const INTEGER_SHIFT: f64 = 1.5 * (1u64 << MANTISSA_BITS) as f64;

/// A whole number from 0 to 2³² − 1 as an index. A cast would first test its range.
#[inline(always)]
pub(crate) fn place(whole: f64) -> usize {
    (whole + INTEGER_SHIFT).to_bits() as u32 as usize
}
