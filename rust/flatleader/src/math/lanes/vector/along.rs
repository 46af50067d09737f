//! The operations that pass values along the lanes, from register to register.

use fearless_simd::prelude::*;

use super::{Real, Vector, repeated};

impl<S: Simd, const N: usize> Vector<S, N> {
    #[inline(always)]
    #[allow(unused_assignments, reason = "the last register's carry has no use")]
    pub(super) fn summed_along(self, decay: Option<f64>) -> Self {
        let mut sums = self.add_shifted::<1>(decay).add_shifted::<2>(decay).add_shifted::<4>(decay);
        // Each register's own last sum is broadcast at once, so only the additions wait in turn.
        let mut carry = Self::last_of(sums.0[0]);
        for_the_rest!(|r| {
            let last = Self::last_of(sums.0[r]);
            (sums.0[r], carry) = match decay {
                Some(decay) => {
                    let powers =
                        S::f64s::from_fn(carry.token(), |lane| decay.powi(lane as i32 + 1));
                    (carry.mul_add(powers, sums.0[r]), carry.mul_add(Self::last_of(powers), last))
                }
                None => (carry + sums.0[r], carry + last),
            }
        });
        sums
    }

    #[inline(always)]
    pub(super) fn totalled_along(
        self,
        [total, ones, twos, fours]: &mut [Self; 4],
        decay: Option<f64>,
    ) -> Self {
        let windows =
            self.doubled::<1>(ones, decay).doubled::<2>(twos, decay).doubled::<4>(fours, decay);
        let factor = self.splat(decay.map_or(1.0, |decay| decay.powi(Self::WIDTH as i32))).0[0];
        let mut last = total.0[N - 1];
        *total = Self(each!(|r| {
            last = if decay.is_some() {
                last.mul_add(factor, windows.0[r])
            } else {
                last + windows.0[r]
            };
            last
        }));
        *total
    }

    /// Each lane moved up by `SHIFT`, which is less than a register, after the last of `earlier`.
    #[inline(always)]
    pub(super) fn shifted<const SHIFT: usize>(self, earlier: Self) -> Self {
        let earlier = each!(|r| if r == 0 { earlier.0[N - 1] } else { self.0[r.max(1) - 1] });
        Self(each!(|r| match const { Self::WIDTH.saturating_sub(SHIFT) } {
            1 => earlier[r].slide::<1>(self.0[r]),
            2 => earlier[r].slide::<2>(self.0[r]),
            3 => earlier[r].slide::<3>(self.0[r]),
            4 => earlier[r].slide::<4>(self.0[r]),
            6 => earlier[r].slide::<6>(self.0[r]),
            _ => earlier[r].slide::<7>(self.0[r]),
        }))
    }

    /// Doubles windows of `SHIFT` terms, unless they fill a register. `earlier` are the last ones.
    #[inline(always)]
    fn doubled<const SHIFT: usize>(self, earlier: &mut Self, decay: Option<f64>) -> Self {
        if const { SHIFT >= Self::WIDTH } {
            return self;
        }
        self.add_back::<SHIFT>(self.shifted::<SHIFT>(std::mem::replace(earlier, self)), decay)
    }

    /// Adds terms that lie `SHIFT` lanes back.
    #[inline(always)]
    fn add_back<const SHIFT: usize>(self, terms: Self, decay: Option<f64>) -> Self {
        match decay {
            Some(decay) => terms.fma(self.splat(decay.powi(SHIFT as i32)), self),
            None => terms + self,
        }
    }

    /// Adds the lanes that lie `SHIFT` back within each register, where it is that wide.
    #[inline(always)]
    fn add_shifted<const SHIFT: usize>(self, decay: Option<f64>) -> Self {
        if SHIFT >= Self::WIDTH {
            return self;
        }
        // With +0 as the padding, the compiler picks an instruction that is four times slower.
        let shifted = Self(each!(|r| self.0[r].shift_elements_right::<SHIFT>(-0.0)));
        self.add_back::<SHIFT>(shifted, decay)
    }
}
