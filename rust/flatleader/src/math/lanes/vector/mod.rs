//! Several of the processor's widest vectors as one [`Real`].
//!
//! A loss is a long chain of dependent operations. One register at a time would leave the
//! processor waiting on that chain; `N` registers side by side keep it busy.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use fearless_simd::prelude::*;

use super::{EXPONENT_MASK, HALF_OCTAVE, INTEGER_SHIFT, MANTISSA_BITS, Real, ragged};

/// A longer table is read faster one lane at a time.
pub(super) const LONGEST_PERMUTED: usize = 96;

#[derive(Clone, Copy)]
pub(super) struct Vector<S: Simd, const N: usize>([S::f64s; N]);

#[derive(Clone, Copy)]
pub(super) struct Mask<S: Simd, const N: usize>([S::mask64s; N]);

/// Repeats a statement for each register after the first. As a loop, which every operation would
/// then hold, this takes several times as long to compile.
macro_rules! for_the_rest {
    (|$register:ident| $statement:expr) => {
        for_the_rest!(|$register| $statement, 1 2 3)
    };
    (|$register:ident| $statement:expr, $($index:literal)*) => {$(
        if const { $index < N } {
            let $register = const { $index % N };
            $statement;
        }
    )*};
}

/// An array with one value for each register.
macro_rules! each {
    (|$register:ident| $value:expr) => {{
        let $register = 0_usize;
        let mut all = repeated::<_, N>($value);
        for_the_rest!(|$register| all[$register] = $value);
        all
    }};
}

// It uses the macros above.
mod along;

/// `[value; N]`, which the compiler would write as a loop. With one in every operation, a kernel
/// holds thousands, and takes minutes to compile.
#[inline(always)]
fn repeated<T: Copy, const N: usize>(value: T) -> [T; N] {
    const { assert!(N <= 4) };
    // SAFETY: the first N items of an array of at least N have the layout of an array of N.
    unsafe { std::mem::transmute_copy(&[value, value, value, value]) }
}

impl<S: Simd, const N: usize> Vector<S, N> {
    const WIDTH: usize = S::f64s::LEN;

    #[inline(always)]
    pub(super) fn zero(simd: S) -> Self {
        Self(repeated(S::f64s::splat(simd, 0.0)))
    }

    /// The last lane of a register, in every lane.
    #[inline(always)]
    fn last_of(register: S::f64s) -> S::f64s {
        S::f64s::splat(register.token(), register.as_slice()[Self::WIDTH - 1])
    }

    /// Looks up sixteen entries at a time, by permuting the bytes of two registers.
    #[inline(always)]
    fn permuted(self, table: &[f64]) -> Self {
        let (simd, shifted) = (self.0[0].token(), self + INTEGER_SHIFT);
        let bytes: [S::u8s; N] = each!(|r| {
            let entry = shifted.0[r].bitcast::<S::u64s>() & 15;
            (entry * 0x0808_0808_0808_0808 + 0x0706_0504_0302_0100).bitcast()
        });
        let (mut found, mut first) = (self, self.splat(0.0));
        for entries in table.chunks_exact(2 * Self::WIDTH) {
            let (low, high) = entries.split_at(Self::WIDTH);
            let low: S::u8s = S::f64s::from_slice(simd, low).bitcast();
            let high: S::u8s = S::f64s::from_slice(simd, high).bitcast();
            let here = Self(each!(|r| low.concat_swizzle_dyn(high, bytes[r]).bitcast()));
            (found, first) = (Self::select(first.up_to(self), here, found), first + 16.0);
        }
        found
    }
}

macro_rules! operators {
    ($type:ident: $($operator:ident $method:ident),*) => {$(
        impl<S: Simd, const N: usize> $operator for $type<S, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each!(|r| self.0[r].$method(other.0[r])))
            }
        }
    )*};
}
operators!(Vector: Add add, Sub sub, Mul mul, Div div);
operators!(Mask: BitAnd bitand, BitOr bitor);

macro_rules! scalar_operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd, const N: usize> $operator<f64> for Vector<S, N> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.splat(other))
            }
        }
    )*};
}
scalar_operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd, const N: usize> Neg for Vector<S, N> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(each!(|r| -self.0[r]))
    }
}

impl<S: Simd, const N: usize> Not for Mask<S, N> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(each!(|r| !self.0[r]))
    }
}

impl<S: Simd, const N: usize> Real for Vector<S, N> {
    type Mask = Mask<S, N>;
    const LANES: usize = N * Self::WIDTH;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self(repeated(S::f64s::splat(self.0[0].token(), value)))
    }

    #[inline(always)]
    fn load(self, values: &[f64]) -> Self {
        let (simd, values) = (self.0[0].token(), &values[..Self::LANES]);
        Self(each!(|r| S::f64s::from_slice(simd, &values[r * Self::WIDTH..][..Self::WIDTH])))
    }

    #[inline(always)]
    fn store(self, values: &mut [f64]) {
        let values = &mut values[..Self::LANES];
        self.0[0].store_slice(&mut values[..Self::WIDTH]);
        for_the_rest!(|r| self.0[r].store_slice(&mut values[r * Self::WIDTH..][..Self::WIDTH]));
    }

    #[inline(always)]
    fn load_padded(self, values: &[f64], padding: f64) -> Self {
        #[cfg(target_arch = "x86_64")]
        if const { Self::WIDTH == 8 } {
            let simd = self.0[0].token();
            if let Some(wide) = simd.level().as_avx512() {
                use ragged::masked::load;
                return Self(each!(|r| S::f64s::from_slice(
                    simd,
                    &load(wide, values, 8 * r, padding)
                )));
            }
        }
        ragged::load(self, values, padding)
    }

    #[inline(always)]
    fn store_first(self, values: &mut [f64]) {
        #[cfg(target_arch = "x86_64")]
        if const { Self::WIDTH == 8 }
            && let Some(wide) = self.0[0].token().level().as_avx512()
        {
            ragged::masked::store(wide, self.0[0].as_slice(), values, 0);
            for_the_rest!(|r| ragged::masked::store(wide, self.0[r].as_slice(), values, 8 * r));
            return;
        }
        ragged::store(self, values);
    }

    #[inline(always)]
    fn fma(self, factor: Self, term: Self) -> Self {
        Self(each!(|r| self.0[r].mul_add(factor.0[r], term.0[r])))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(each!(|r| self.0[r].abs()))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(each!(|r| self.0[r].sqrt()))
    }

    #[inline(always)]
    fn nearest(self) -> Self {
        Self(each!(|r| self.0[r].round_ties_even()))
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self::Mask {
        Mask(each!(|r| self.0[r].simd_lt(other.0[r])))
    }

    #[inline(always)]
    fn up_to(self, other: Self) -> Self::Mask {
        Mask(each!(|r| self.0[r].simd_le(other.0[r])))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self::Mask {
        Mask(each!(|r| self.0[r].simd_eq(other.0[r])))
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self(each!(|r| mask.0[r].select(yes.0[r], no.0[r])))
    }

    #[inline(always)]
    fn all(mask: Self::Mask) -> bool {
        let mut every = mask.0[0];
        for_the_rest!(|r| every &= mask.0[r]);
        every.all_true()
    }

    #[inline(always)]
    fn align(self, target: Self) -> (Self, Self) {
        let bits = each!(|r| self.0[r].bitcast::<S::i64s>());
        let octaves =
            each!(|r| (bits[r] - target.0[r].bitcast::<S::i64s>() + HALF_OCTAVE) & EXPONENT_MASK);
        let shifted =
            each!(|r| ((octaves[r] >> MANTISSA_BITS) + INTEGER_SHIFT.to_bits() as i64).bitcast());
        (Self(shifted) - INTEGER_SHIFT, Self(each!(|r| (bits[r] - octaves[r]).bitcast())))
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        let biased = self + (INTEGER_SHIFT + 1023.0);
        Self(each!(|r| (biased.0[r].bitcast::<S::i64s>() << MANTISSA_BITS).bitcast()))
    }

    #[inline(always)]
    fn look_up(self, table: &[f64]) -> Self {
        if Self::WIDTH == 8 && table.len() <= LONGEST_PERMUTED && table.len().is_multiple_of(16) {
            return self.permuted(table);
        }
        let (mut found, last) = (self + INTEGER_SHIFT, table.len() - 1);
        for register in &mut found.0 {
            for value in register.as_mut_slice() {
                *value = table[(value.to_bits() as u32 as usize).min(last)];
            }
        }
        found
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        Self(each!(|r| self.0[r].min(other.0[r])))
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        Self(each!(|r| self.0[r].max(other.0[r])))
    }

    #[inline(always)]
    fn is_tiny(self, bound: f64) -> bool {
        let squares = self.squared().0;
        let mut sum = squares[0];
        for_the_rest!(|r| sum += squares[r]);
        sum.simd_le(S::f64s::splat(sum.token(), bound * bound)).all_true()
    }

    #[inline(always)]
    fn total(self) -> f64 {
        let mut sum = self.0[0];
        for_the_rest!(|r| sum += self.0[r]);
        sum.reduce_sum()
    }

    #[inline(always)]
    fn greatest(self) -> f64 {
        let mut greatest = self.0[0];
        for_the_rest!(|r| greatest = greatest.max(self.0[r]));
        greatest.reduce_max()
    }

    #[inline(always)]
    fn first(self) -> f64 {
        self.0[0].as_slice()[0]
    }

    #[inline(always)]
    fn last(self) -> Self {
        Self(repeated(Self::last_of(self.0[N - 1])))
    }

    #[inline(always)]
    fn after(self, earlier: Self) -> Self {
        self.shifted::<1>(earlier)
    }

    #[inline(always)]
    fn running_sums(self, decay: Option<f64>) -> Self {
        self.summed_along(decay)
    }

    #[inline(always)]
    fn running_totals(self, earlier: &mut [Self; 4], decay: Option<f64>) -> Self {
        self.totalled_along(earlier, decay)
    }

    #[inline(always)]
    fn outlined<R>(self, work: impl FnOnce() -> R) -> R {
        apart(self.0[0].token(), work)
    }
}

/// This has none of the vector instructions, so the function that has them stays out of line too.
#[inline(never)]
fn apart<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}
