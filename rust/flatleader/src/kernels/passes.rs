//! The vector kernels that score a stretch of outcomes.

use super::filling::load;
use super::scanner::Stretch;
use super::tile::Forgetting;
use crate::family::univariate::likelihood::divergence;
use crate::family::univariate::moments::size;
use crate::family::univariate::{Conjugate, Gain, Likelihood, Step};
use crate::math::lanes::{Cursor, Kernel, Real, Sum};
use crate::math::special::ln_1p;
use crate::method::regret::{Exact, Surprise, View, gain_between};
use crate::method::strategy::{Strategy, factor};

/// Where a scoring pass writes.
pub(super) struct Sink<'a> {
    /// The carriers, if losses are wanted or summed.
    pub carriers: &'a [f64],
    pub losses: Option<&'a mut [f64]>,
    /// What each outcome adds to the running sum.
    pub entries: Option<&'a mut [f64]>,
    /// The rows to this thread's next block. A store to memory not yet fetched holds up the loop.
    pub stride: usize,
}

impl Sink<'_> {
    #[inline(always)]
    fn write_loss<T: Real>(&mut self, cursor: Cursor<T>, loss: T) {
        if let Some(losses) = &mut self.losses {
            cursor.prefetch(losses.as_ptr().wrapping_add(self.stride));
            cursor.store(loss, losses);
        }
    }

    #[inline(always)]
    fn write<T: Real>(&mut self, cursor: Cursor<T>, entry: T, loss: Option<T>, total: &mut Sum<T>) {
        total.add(cursor.live(entry));
        if let (Some(_), Some(loss)) = (&self.losses, loss) {
            self.write_loss(cursor, loss);
            // An infinite loss spoils the total, which sends the block to the scalar path.
            total.add(loss * 0.0);
        }
        if let Some(entries) = &mut self.entries {
            cursor.prefetch(entries.as_ptr().wrapping_add(self.stride));
            cursor.store(entry, entries);
        }
    }
}

/// The flattened or plug-in strategy, where the gain has a closed form. Returns the regret.
pub(super) struct Follow<'a, L, const LOSSES: bool>(pub Stretch<'a, L>, pub Strategy, pub Sink<'a>);

impl<L: Likelihood, const LOSSES: bool> Kernel for Follow<'_, L, LOSSES> {
    type Output = f64;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (Self(stretch, strategy, mut sink), mut total) = (self, Sum::new(zero));
        let (likelihood, mut near) = (stretch.likelihood, None);
        stretch.scan(
            zero,
            None,
            L::PARAMETERS == 2,
            #[inline(always)]
            |cursor, step| {
                // Without losses a fit is seldom read, and the compiler drops one that stands alone.
                let fit = likelihood.fit(&step.before, near.as_ref().filter(|_| LOSSES));
                near = Some(fit);
                let Surprise { loss, quadratic } =
                    likelihood.surprise(&step.before, &fit, step.outcome);
                let flattened = strategy.log_factor(quadratic, step.before.weight, L::PARAMETERS);
                let regret =
                    step.after.weight.fma(divergence(&likelihood, step.forward()), -flattened);
                let loss =
                    if LOSSES { Some(loss - flattened + cursor.load(sink.carriers)) } else { None };
                sink.write(cursor, regret, loss, &mut total);
            },
        );
        total.total()
    }
}

/// The flattened regret alone. The factors are multiplied, so that a lane takes one logarithm for
/// the whole stretch. It is NaN if that product overflows.
pub(super) struct Regret<'a, L>(pub Stretch<'a, L>);

impl<L: Likelihood> Kernel for Regret<'_, L> {
    type Output = f64;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        // A few lanes would each take so many factors that they lose digits.
        if const { T::LANES < 8 } {
            return f64::NAN;
        }
        let (likelihood, mut gains, mut product) = (self.0.likelihood, zero, zero);
        self.0.scan(
            zero,
            None,
            L::PARAMETERS == 2,
            #[inline(always)]
            |cursor, step| {
                let fit = likelihood.fit(&step.before, None);
                let q = likelihood.surprise(&step.before, &fit, step.outcome).quadratic;
                // Each is held less 1, which keeps its digits.
                let own =
                    cursor.live(factor(q, step.before.weight, L::PARAMETERS as f64).less_one());
                product = product.fma(own, product + own);
                let divergence = cursor.live(divergence(&likelihood, step.forward()));
                gains = step.after.weight.fma(divergence, gains);
            },
        );
        (gains - ln_1p(product)).total()
    }
}

/// As [`Follow`], where the gain comes from the fits before and after. Each estimate is solved once: it
/// looks back at its last outcome and ahead to its next. The view of the first outcome is given.
pub(super) struct Refit<'a, L>(pub Stretch<'a, L>, pub Strategy, pub Sink<'a>, pub View<f64>);

impl<L: Likelihood> Kernel for Refit<'_, L> {
    type Output = f64;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (Self(stretch, strategy, mut sink, View { surprise, entropy }), mut total) =
            (self, Sum::new(zero));
        let (likelihood, mut near) = (stretch.likelihood, None);
        let mut earlier =
            [zero.splat(surprise.loss), zero.splat(surprise.quadratic), zero.splat(entropy)];
        stretch.scan(
            zero,
            None,
            true,
            #[inline(always)]
            |cursor, step| {
                let fit = likelihood.fit(&step.after, near.as_ref());
                near = Some(fit);
                let entropy = likelihood.entropy(&step.after, &fit);
                let after = View {
                    surprise: likelihood.surprise(&step.after, &fit, step.outcome_after()),
                    entropy,
                };
                let next = load::<L, T>(cursor.ahead(), stretch.statistics).from(step.after.mean);
                let ahead = likelihood.surprise(&step.after, &fit, next);

                let (loss, quadratic) =
                    (ahead.loss.after(earlier[0]), ahead.quadratic.after(earlier[1]));
                let before = View {
                    surprise: Surprise { loss, quadratic },
                    entropy: entropy.after(earlier[2]),
                };
                earlier = [ahead.loss, ahead.quadratic, entropy];

                let flattened = strategy.log_factor(quadratic, step.before.weight, L::PARAMETERS);
                let regret = gain_between(before, after, step.before.weight) - flattened;
                let loss = if sink.losses.is_some() {
                    Some(loss - flattened + cursor.load(sink.carriers))
                } else {
                    None
                };
                sink.write(cursor, regret, loss, &mut total);
            },
        );
        total.total()
    }
}

/// The flattened or plug-in losses with no regret, as forgetting needs. Returns their total, or NaN
/// if an estimate shrinks to the given size, where the floor may matter.
pub(super) struct Losses<'a, L>(
    pub Stretch<'a, L>,
    pub Strategy,
    pub Sink<'a>,
    pub Option<Forgetting>,
    pub f64,
);

impl<L: Likelihood> Kernel for Losses<'_, L> {
    type Output = f64;
    const REGISTERS: usize = if matches!(L::GAIN, Gain::Refit) { 2 } else { 4 };

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (Self(stretch, strategy, mut sink, forgetting, least_size), mut total) =
            (self, Sum::new(zero));
        let (likelihood, mut near, mut least) = (stretch.likelihood, None, zero + f64::MAX);
        stretch.scan(
            zero,
            forgetting,
            L::PARAMETERS == 2,
            #[inline(always)]
            |cursor, step| {
                least = least.lesser(size::<L, T>(&step.before));
                let fit = likelihood.fit(&step.before, near.as_ref());
                near = Some(fit);
                let Surprise { loss, quadratic } =
                    likelihood.surprise(&step.before, &fit, step.outcome);
                let loss = loss - strategy.log_factor(quadratic, step.before.weight, L::PARAMETERS)
                    + cursor.load(sink.carriers);
                sink.write(cursor, loss, None, &mut total);
                sink.write_loss(cursor, loss);
            },
        );
        if T::all(zero.splat(least_size).below(least)) { total.total() } else { f64::NAN }
    }
}

/// A strategy with a closed form of its own. Returns the regret, or with forgetting as [`Losses`].
pub(super) struct Exactly<'a, L, C>(
    pub Stretch<'a, L>,
    pub C,
    pub Strategy,
    pub Sink<'a>,
    pub Option<Forgetting>,
    pub f64,
);

impl<L: Likelihood, C: Conjugate> Kernel for Exactly<'_, L, C> {
    type Output = f64;
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (Self(stretch, conjugate, strategy, mut sink, forgetting, least_size), mut total) =
            (self, Sum::new(zero));
        let (likelihood, mut is_large) = (stretch.likelihood, zero.equals(zero));
        let has_carriers = sink.losses.is_some() || forgetting.is_some();
        stretch.scan(
            zero,
            forgetting,
            L::PARAMETERS == 2,
            #[inline(always)]
            |cursor, step| {
                is_large = is_large & zero.splat(least_size).below(size::<L, T>(&step.before));
                let step = Step::new(&likelihood, step.before, step.outcome);
                let Exact { loss, regret } = conjugate.exact(&likelihood, strategy, &step);
                let loss = if has_carriers { loss + cursor.load(sink.carriers) } else { loss };
                sink.write(
                    cursor,
                    if forgetting.is_some() { loss } else { regret },
                    Some(loss),
                    &mut total,
                );
            },
        );
        if T::all(is_large) { total.total() } else { f64::NAN }
    }
}
