//! The processor's widest vector of `f64` as a [`Real`].

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::{EXPONENT_MASK, HALF_OCTAVE, INTEGER_SHIFT, MANTISSA_BITS, Real};

#[derive(Clone, Copy)]
pub(super) struct Vector<S: Simd>(S::f64s);

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub(super) fn zero(simd: S) -> Self {
        Self(S::f64s::splat(simd, 0.0))
    }

    #[inline(always)]
    fn bits(self) -> S::i64s {
        self.0.bitcast()
    }

    /// Adds the lanes that lie `SHIFT` back, where the vector is that wide.
    #[inline(always)]
    fn add_shifted<const SHIFT: usize>(self, decay: Option<f64>) -> Self {
        if SHIFT >= Self::LANES {
            return self;
        }
        let shifted = Self(self.0.shift_elements_right::<SHIFT>(0.0));
        match decay {
            Some(decay) => shifted.fma(self.splat(decay.powi(SHIFT as i32)), self),
            None => shifted + self,
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for Vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<S: Simd> $operator<f64> for Vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.splat(other))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Neg for Vector<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<S: Simd> Real for Vector<S> {
    type Mask = S::mask64s;
    const LANES: usize = S::f64s::LEN;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self(S::f64s::splat(self.0.token(), value))
    }

    #[inline(always)]
    fn load(self, values: &[f64]) -> Self {
        Self(S::f64s::from_slice(self.0.token(), &values[..Self::LANES]))
    }

    #[inline(always)]
    fn store(self, values: &mut [f64]) {
        self.0.store_slice(&mut values[..Self::LANES]);
    }

    #[inline(always)]
    fn fma(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn nearest(self) -> Self {
        Self(self.0.round_ties_even())
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self::Mask {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    fn up_to(self, other: Self) -> Self::Mask {
        self.0.simd_le(other.0)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self::Mask {
        self.0.simd_eq(other.0)
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self(mask.select(yes.0, no.0))
    }

    #[inline(always)]
    fn all(mask: Self::Mask) -> bool {
        mask.all_true()
    }

    #[inline(always)]
    fn align(self, target: Self) -> (Self, Self) {
        let octaves = (self.bits() - target.bits() + HALF_OCTAVE) & EXPONENT_MASK;
        let shifted = (octaves >> MANTISSA_BITS) + INTEGER_SHIFT.to_bits() as i64;
        (Self(shifted.bitcast()) - INTEGER_SHIFT, Self((self.bits() - octaves).bitcast()))
    }

    #[inline(always)]
    fn power_of_two(self) -> Self {
        Self(((self + (INTEGER_SHIFT + 1023.0)).bits() << MANTISSA_BITS).bitcast())
    }

    #[inline(always)]
    fn look_up(self, table: &[f64]) -> Self {
        let indices = (self + INTEGER_SHIFT).bits();
        let last = table.len() - 1;
        let mut found = self.0;
        for (value, &index) in found.as_mut_slice().iter_mut().zip(indices.as_slice()) {
            *value = table[(index as u32 as usize).min(last)];
        }
        Self(found)
    }

    #[inline(always)]
    fn total(self) -> f64 {
        self.0.reduce_sum()
    }

    #[inline(always)]
    fn greatest(self) -> f64 {
        self.0.reduce_max()
    }

    #[inline(always)]
    fn first(self) -> f64 {
        self.0.as_slice()[0]
    }

    #[inline(always)]
    fn last(self) -> Self {
        self.splat(self.0.as_slice()[Self::LANES - 1])
    }

    #[inline(always)]
    fn after(self, earlier: Self) -> Self {
        Self(match Self::LANES {
            2 => earlier.0.slide::<1>(self.0),
            4 => earlier.0.slide::<3>(self.0),
            _ => earlier.0.slide::<7>(self.0),
        })
    }

    #[inline(always)]
    fn running_sums(self, decay: Option<f64>) -> Self {
        self.add_shifted::<1>(decay).add_shifted::<2>(decay).add_shifted::<4>(decay)
    }
}
