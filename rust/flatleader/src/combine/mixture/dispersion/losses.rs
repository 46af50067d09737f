//! What every member makes of one count, with the members across the lanes.

use std::sync::OnceLock;

use super::mean::Mean;
use super::members::{MEMBERS, Members, SHAPES, ZEROS, deviance, extra_carrier};
use crate::math::lanes::{Instructions, Kernel, Real};
use crate::math::special::{Ratio, log_factorial_rest};
use crate::method::strategy::flattening;

/// Where a count and the mean are both below this, the loss cancels only two digits in its textbook
/// form, which is a line in the count: base(x) + (x + r)·log(1 + mean/r) − x·log(mean).
pub(super) const SMALL: f64 = 256.0;

/// Each member's base(x), if `x` is small and whole.
fn bases(x: f64) -> Option<&'static Members> {
    static BASES: [OnceLock<Box<Members>>; SMALL as usize] = [const { OnceLock::new() }; _];
    let fill = || {
        let (mut bases, one) = (ZEROS, Mean { count: 1.0, anchor: 1.0, excess: 0.0 });
        Instructions::Portable.run(Add {
            x,
            gap: x - 1.0,
            mean: one,
            has_carrier: true,
            weight: 1.0,
            totals: &mut bases,
        });
        bases.iter_mut().zip(SHAPES[0]).for_each(|(base, r)| *base -= (x + r) * r.recip().ln_1p());
        Box::new(bases)
    };
    match x {
        0.0 => Some(&ZEROS),
        _ => Some(BASES.get(x as usize).filter(|_| x.nearest() == x)?.get_or_init(fill)),
    }
}

/// The members that have one positive mean.
pub(super) struct Centre {
    pub mean: Mean,
    log_mean: f64,
    /// Each member's log(1 + mean/r), if the mean is small.
    logs: Option<Members>,
    on: Instructions,
}

impl Centre {
    #[inline]
    pub fn new(mean: Mean, on: Instructions) -> Self {
        let value = mean.value();
        Self { mean, log_mean: value.ln(), logs: (value < SMALL).then(|| on.run(Logs(value))), on }
    }

    /// Whether the losses of `x` take no logarithm.
    pub fn is_quick(&self, x: f64) -> bool {
        x < SMALL && self.logs.is_some()
    }

    /// Adds `weight` times each member's loss of `x`, which lies `gap` above the mean.
    pub fn add(&self, x: f64, gap: f64, weight: f64, totals: &mut Members) {
        match self.logs.as_ref().and_then(|logs| Some((logs, bases(x)?))) {
            Some((logs, bases)) => {
                self.on.run(Line { x, shared: x * self.log_mean, logs, bases, weight, totals });
            }
            None => self.on.run(Add { x, gap, mean: self.mean, has_carrier: true, weight, totals }),
        }
    }
}

/// Adds each member's loss of a count, under its forecast from earlier counts with this mean.
pub(super) fn add_forecast(x: f64, past: Mean, totals: &mut Members, on: Instructions) {
    let (mean, gap) = (past.smoothed(), past.smoothed().gap(x));
    Centre::new(mean, on).add(x, gap, 1.0, totals);
    on.run(Flatten { gap, mean, totals });
}

/// Adds `weight` times each member's divergence of the mean `of` from `mean`.
pub(super) fn add_divergence(
    of: Mean,
    mean: Mean,
    weight: f64,
    totals: &mut Members,
    on: Instructions,
) {
    if weight != 0.0 {
        let (x, gap) = (of.value(), mean.gap(of.anchor) + of.excess / of.count);
        on.run(Add { x, gap, mean, has_carrier: false, weight, totals });
    }
}

struct Add<'a> {
    x: f64,
    gap: f64,
    mean: Mean,
    has_carrier: bool,
    weight: f64,
    totals: &'a mut Members,
}

impl Kernel for Add<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let ([shapes, of_shapes], mean) = (&*SHAPES, zero.splat(self.mean.value()));
        let (x, gap, mut losses) = (zero.splat(self.x), zero.splat(self.gap), ZEROS);
        if self.has_carrier {
            let poisson = log_factorial_rest(self.x);
            for at in (0..MEMBERS).step_by(T::LANES) {
                let extra = extra_carrier(x, zero.load(&shapes[at..]), zero.load(&of_shapes[at..]));
                (extra + poisson).store(&mut losses[at..]);
            }
        }
        for at in (0..MEMBERS).step_by(T::LANES) {
            let loss = deviance(x, gap, mean, zero.load(&shapes[at..])) + zero.load(&losses[at..]);
            (loss * self.weight + zero.load(&self.totals[at..])).store(&mut self.totals[at..]);
        }
    }
}

struct Logs(f64);

impl Kernel for Logs {
    type Output = Members;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Members {
        let (mut logs, shapes) = (ZEROS, &SHAPES[0]);
        for at in (0..MEMBERS).step_by(T::LANES) {
            let r = zero.load(&shapes[at..]);
            let ratio = Ratio { excess: zero.splat(self.0), ..Ratio::of(r + self.0, r) };
            ratio.ln().store(&mut logs[at..]);
        }
        logs
    }
}

struct Line<'a> {
    x: f64,
    shared: f64,
    logs: &'a Members,
    bases: &'a Members,
    weight: f64,
    totals: &'a mut Members,
}

impl Kernel for Line<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let shapes = &SHAPES[0];
        for at in (0..MEMBERS).step_by(T::LANES) {
            let (trials, base) = (zero.load(&shapes[at..]) + self.x, zero.load(&self.bases[at..]));
            let loss = trials.fma(zero.load(&self.logs[at..]), base - self.shared);
            (loss * self.weight + zero.load(&self.totals[at..])).store(&mut self.totals[at..]);
        }
    }
}

struct Flatten<'a> {
    gap: f64,
    mean: Mean,
    totals: &'a mut Members,
}

impl Kernel for Flatten<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let (mean, count, shapes) = (self.mean.value(), zero.splat(self.mean.count), &SHAPES[0]);
        for at in (0..MEMBERS).step_by(T::LANES) {
            let r = zero.load(&shapes[at..]);
            let quadratic = r / (r + mean) * (self.gap * self.gap / mean);
            let total = zero.load(&self.totals[at..]) - flattening(quadratic, count, 1.0);
            total.store(&mut self.totals[at..]);
        }
    }
}
