//! Chooses the lane type at run time.

use fearless_simd::{Level, Simd, SimdBase};

use super::Real;
use super::vector::Vector;

/// A loop that is written once and compiled for each instruction set.
pub(crate) trait Kernel {
    type Output;
    /// How many registers to work on side by side: 1, 2 or 4. More take longer to compile.
    const REGISTERS: usize = 1;
    /// Must be `#[inline(always)]`.
    fn run<T: Real>(self, zero: T) -> Self::Output;
}

/// The instructions that the kernels may use. Results differ between them only by rounding.
/// A debug build uses none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Instructions {
    /// The widest that this processor has: AVX-512, AVX2 or NEON.
    #[default]
    Widest,
    /// As `Widest`, but never AVX-512.
    Narrow,
    /// No vector instructions.
    Portable,
}

impl Instructions {
    // Out of line it would copy the kernel, and the copy waits for all earlier work to finish.
    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        // Unoptimised, a vector kernel is slower than a scalar one, and overflows a thread's stack.
        if const { cfg!(debug_assertions) } {
            return portable(kernel);
        }
        let level = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        match (self, level.as_avx512(), level.as_avx2()) {
            (Self::Widest, Some(simd), _) => return vectorised(simd, kernel),
            (Self::Widest | Self::Narrow, _, Some(simd)) => return vectorised(simd, kernel),
            _ => {}
        }
        #[cfg(target_arch = "aarch64")]
        if let (Self::Widest | Self::Narrow, Some(simd)) = (self, level.as_neon()) {
            return vectorised(simd, kernel);
        }
        portable(kernel)
    }

    /// Runs plain code with these registers and vectors, which changes no bit of it. That reaches
    /// only as far as the closure and the functions that it calls are `#[inline(always)]`.
    #[inline]
    pub(crate) fn run_plain<R>(self, work: impl FnOnce() -> R) -> R {
        self.run(Plain(work))
    }
}

struct Plain<F>(F);

impl<R, F: FnOnce() -> R> Kernel for Plain<F> {
    type Output = R;

    #[inline(always)]
    fn run<T: Real>(self, _: T) -> R {
        (self.0)()
    }
}

/// Only AVX-512 has room for all that a kernel asks for.
const fn registers<S: Simd, K: Kernel>() -> usize {
    if S::f64s::LEN == 8 { K::REGISTERS } else { K::REGISTERS.div_ceil(2) }
}

#[inline(always)]
fn vectorised<S: Simd, K: Kernel>(simd: S, kernel: K) -> K::Output {
    simd.vectorize(
        #[inline(always)]
        || {
            if const { registers::<S, K>() == 4 } {
                kernel.run(Vector::<S, 4>::zero(simd))
            } else if const { registers::<S, K>() == 2 } {
                kernel.run(Vector::<S, 2>::zero(simd))
            } else {
                kernel.run(Vector::<S, 1>::zero(simd))
            }
        },
    )
}

#[inline(never)]
fn portable<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(0.0)
}
