//! Plain code, compiled for each instruction set.

use crate::math::lanes::{Instructions, Kernel, Real};

struct Work<F>(F);

impl<R, F: FnOnce() -> R> Kernel for Work<F> {
    type Output = R;

    #[inline(always)]
    fn run<T: Real>(self, _: T) -> R {
        (self.0)()
    }
}

/// Runs `work` with the registers and the vectors of `on`, which changes no bit of it. That reaches
/// only as far as the closure and the functions that it calls are `#[inline(always)]`.
#[inline]
pub(super) fn compiled_for<R>(on: Instructions, work: impl FnOnce() -> R) -> R {
    on.run(Work(work))
}
