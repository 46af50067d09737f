//! A single `f64` as a [`Real`]: the streaming step and the portable fallback.

use super::{EXPONENT_MASK, HALF_OCTAVE, MANTISSA_BITS, Real, place};

impl Real for f64 {
    type Mask = bool;
    const LANES: usize = 1;

    #[inline(always)]
    fn splat(self, value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn load(self, values: &[f64]) -> f64 {
        values[0]
    }

    #[inline(always)]
    fn store(self, values: &mut [f64]) {
        values[0] = self;
    }

    // `f64::mul_add` is a library call where the baseline instruction set does not fuse.
    #[inline(always)]
    fn fma(self, factor: f64, term: f64) -> f64 {
        self * factor + term
    }

    #[inline(always)]
    fn abs(self) -> f64 {
        f64::abs(self)
    }

    #[inline(always)]
    fn sqrt(self) -> f64 {
        f64::sqrt(self)
    }

    // Likewise `round_ties_even`. From 2^52 up, every float is whole.
    #[inline(always)]
    fn nearest(self) -> f64 {
        let shift = ((1u64 << MANTISSA_BITS) as f64).copysign(self);
        if self.abs() < shift.abs() { (self + shift) - shift } else { self }
    }

    #[inline(always)]
    fn below(self, other: f64) -> bool {
        self < other
    }

    #[inline(always)]
    fn up_to(self, other: f64) -> bool {
        self <= other
    }

    #[inline(always)]
    fn equals(self, other: f64) -> bool {
        self == other
    }

    #[inline(always)]
    fn select(mask: bool, yes: f64, no: f64) -> f64 {
        std::hint::select_unpredictable(mask, yes, no)
    }

    #[inline(always)]
    fn all(mask: bool) -> bool {
        mask
    }

    #[inline(always)]
    fn align(self, target: f64) -> (f64, f64) {
        let bits = self.to_bits() as i64;
        let distance = bits.wrapping_sub(target.to_bits() as i64);
        let octaves = distance.wrapping_add(HALF_OCTAVE) & EXPONENT_MASK;
        let aligned = f64::from_bits(bits.wrapping_sub(octaves) as u64);
        ((octaves >> MANTISSA_BITS) as f64, aligned)
    }

    #[inline(always)]
    fn power_of_two(self) -> f64 {
        f64::from_bits(((self as i64).wrapping_add(1023) << MANTISSA_BITS) as u64)
    }

    #[inline(always)]
    fn look_up(self, table: &[f64]) -> f64 {
        table[place(self)]
    }

    #[inline(always)]
    fn total(self) -> f64 {
        self
    }

    #[inline(always)]
    fn greatest(self) -> f64 {
        self
    }

    #[inline(always)]
    fn first(self) -> f64 {
        self
    }

    #[inline(always)]
    fn last(self) -> f64 {
        self
    }

    #[inline(always)]
    fn after(self, earlier: f64) -> f64 {
        earlier
    }

    #[inline(always)]
    fn running_sums(self, _decay: Option<f64>) -> f64 {
        self
    }

    #[inline(always)]
    fn running_totals(self, [total, ..]: &mut [f64; 4], decay: Option<f64>) -> f64 {
        *total = *total * decay.unwrap_or(1.0) + self;
        *total
    }

    #[inline(never)]
    fn outlined<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}
