//! Reads and writes the end of a slice, where less than a vector is left.

use super::{MAX_LANES, Real};

/// `values`, and then `padding` in the other lanes.
#[inline(always)]
pub(super) fn load<T: Real>(zero: T, values: &[f64], padding: f64) -> T {
    zero.load(&padded(values, padding))
}

#[inline(always)]
pub(super) fn store<T: Real>(vector: T, values: &mut [f64]) {
    let mut lanes = [0.0; MAX_LANES];
    vector.store(&mut lanes);
    unpad(&lanes, values);
}

#[cold]
#[inline(never)]
fn padded(values: &[f64], padding: f64) -> [f64; MAX_LANES] {
    let mut lanes = [padding; MAX_LANES];
    lanes.iter_mut().zip(values).for_each(|(lane, value)| *lane = *value);
    lanes
}

#[cold]
#[inline(never)]
fn unpad(lanes: &[f64; MAX_LANES], values: &mut [f64]) {
    values.copy_from_slice(&lanes[..values.len()]);
}

/// AVX-512 masks its loads and stores. That spares a loop the calls above, around which it would
/// keep its sums in memory.
#[cfg(target_arch = "x86_64")]
pub(super) mod masked {
    use std::arch::x86_64::{
        _mm512_loadu_pd, _mm512_mask_loadu_pd, _mm512_mask_storeu_pd, _mm512_set1_pd,
    };

    use fearless_simd::Avx512;

    /// A bit for each of the eight numbers from `first` on that `values` has.
    #[inline(always)]
    fn mask(values: &[f64], first: usize) -> u8 {
        (((1_u64 << values.len().min(63)) - 1) >> first) as u8
    }

    #[inline(always)]
    pub fn load(_: Avx512, values: &[f64], first: usize, padding: f64) -> [f64; 8] {
        let (mask, address) = (mask(values, first), values.as_ptr().wrapping_add(first));
        // SAFETY: the token proves AVX-512, and only the masked lanes, all in `values`, are read.
        unsafe { std::mem::transmute(_mm512_mask_loadu_pd(_mm512_set1_pd(padding), mask, address)) }
    }

    #[inline(always)]
    pub fn store(_: Avx512, lanes: &[f64], values: &mut [f64], first: usize) {
        let (mask, address) = (mask(values, first), values.as_mut_ptr().wrapping_add(first));
        // SAFETY: as above, for writing. The eight numbers that are read have just been sliced.
        unsafe { _mm512_mask_storeu_pd(address, mask, _mm512_loadu_pd(lanes[..8].as_ptr())) }
    }
}
