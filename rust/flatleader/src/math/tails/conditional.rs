//! Tails of a count, given the total of the past and the count together.
//!
//! `weight` is the size of the past in units of the new row, and need not be whole: the number of
//! earlier rows, or their exposure or trials over those of the new row. The mean in `x` is the
//! count that the past predicts for the new row, with no smoothing, and may be zero.

use super::beta::BetaPoint;
use super::counts::{self, log_binomial, log_negative_binomial};
use super::recurrence::{products, series};
use super::student::studentised;
use super::{Sample, Tails};
use crate::math::lanes::Real;
use crate::math::special::{Ratio, exp, exp_m1, ln, ln_1p};

/// The Poisson family: the count is binomial.
#[inline(always)]
pub fn poisson<T: Real>(x: Ratio<T>, weight: T) -> Tails<T> {
    let (count, past, zero) = (x.top, x.bottom * weight, weight.splat(0.0));
    let (share, is_upper) = ((weight + 1.0).inverse(), zero.up_to(x.excess));
    let rest = weight * share;
    let point = BetaPoint { a: count, b: past, x: share, y: rest, shortfall: x.excess * rest };
    let is_short = zero.splat(2.0).up_to(weight) & count.at_most(x.bottom).below(zero.splat(40.0));
    let beyond = if T::all(is_short) {
        let (one, per_weight) = (zero.splat(1.0), weight.inverse());
        let sum = series(
            T::select(is_upper, (past + count + 1.0) * share, count),
            T::select(is_upper, -share, one),
            T::select(is_upper, count + 2.0, (past + 1.0) * per_weight),
            T::select(is_upper, one, per_weight),
        );
        T::select(is_upper, (sum + 1.0) * past * share / (count + 1.0), sum)
    } else {
        let far = point.mirrored(!is_upper);
        let next = BetaPoint { a: far.a + 1.0, shortfall: far.shortfall + far.y, ..far };
        far.b * far.x * next.lower_ratio()
    };
    Tails::from_masses(is_upper, log_binomial(point), zero.splat(1.0), beyond)
}

/// The binomial family: the count is hypergeometric. `misses` is the mean of `trials` − x.
#[inline(always)]
pub fn binomial<T: Real>(trials: T, x: Ratio<T>, misses: T, weight: T) -> Tails<T> {
    let (zero, share) = (weight.splat(0.0), (weight + 1.0).inverse());
    if T::all(trials.equals(zero.splat(1.0))) {
        let is_one = zero.below(x.top);
        let (same, other) =
            (T::select(is_one, x.bottom, misses), T::select(is_one, misses, x.bottom));
        let (top, excess) = (same * weight + 1.0, -other * weight);
        let far = Ratio { top, bottom: weight + 1.0, excess, likely_one: false }.ln();
        return Tails { lower: T::select(is_one, zero, far), upper: T::select(is_one, far, zero) };
    }
    let is_upper = zero.up_to(x.excess);
    let pooled = |own: T, mean: T| (own + mean * weight) * share / trials;
    let (hits, rest, shortfall) = (x.top, trials - x.top, x.excess * weight * share);
    let (p, q) = (pooled(hits, x.bottom), pooled(rest, misses));
    // Below the mean, count the misses: their far tail is an upper one.
    let own = BetaPoint { a: hits, b: rest, x: p, y: q, shortfall }.mirrored(!is_upper);
    let past =
        BetaPoint { a: x.bottom * weight, b: misses * weight, x: p, y: q, shortfall: -shortfall };
    let past = past.mirrored(!is_upper);
    let log_mass = log_binomial(own) + log_binomial(past) - log_binomial(joined(own, past));

    let (cells, variance) = ([own.a, past.a, own.b, past.b], trials * p * q * weight * share);
    let is_summed = converges(cells, variance);
    let mut far = log_mass + ln_1p(steps_outward(cells, is_summed));
    if !T::all(is_summed) {
        let cross = x.excess.abs() * weight * trials - (past.a + own.b + 1.0);
        far = T::select(is_summed, far, matched([own.a, past.a + 1.0, own.b + 1.0, past.b], cross));
    }
    Tails::with_complement(is_upper, far, (exp(far) - exp(log_mass)).at_least(zero))
}

/// The negative binomial family with a known `r`: the count is beta-binomial.
#[inline(always)]
pub fn negative_binomial<T: Real>(r: T, x: Ratio<T>, weight: T) -> Tails<T> {
    let (count, total, shape, zero) = (x.top, x.bottom * weight, r * weight, r.splat(0.0));
    let per_all = (count + total + r + shape).inverse();
    let (q, p) = ((count + total) * per_all, (r + shape) * per_all);
    let own = BetaPoint { a: count, b: r, x: q, y: p, shortfall: x.excess * shape * per_all };
    let past = BetaPoint { a: total, b: shape, shortfall: -own.shortfall, ..own };
    let log_mass = log_negative_binomial(own) + log_negative_binomial(past)
        - log_negative_binomial(joined(own, past));

    // The series for the upper tail is asymptotic. Its least term is about as small as the tail.
    let cells = [count, total, r - 1.0, shape];
    let is_far = ((r + r.sqrt() * 4.0 + 16.0) * total).below((count + 1.0) * (shape + 1.0))
        & zero.below(x.excess)
        & converges(cells, count.at_most(r));
    let is_short = count.up_to(zero.splat(128.0)) & !is_far;
    let below = products(
        is_short,
        #[inline(always)]
        |step| {
            let left = (count - step).at_least(zero);
            let last = (left - 1.0).at_least(zero) + r;
            left * (total + shape + step) / (last * (total + (step + 1.0)))
        },
    );
    let above = (steps_outward(cells, is_far) + 1.0) * (total + shape) / shape;
    let mut far = log_mass + ln(T::select(is_far, above, below + 1.0));
    let is_upper = is_far | (!is_short & zero.up_to(x.excess));
    if !T::all(is_far | is_short) {
        let pick = |upper: T, lower: T| T::select(is_upper, upper, lower);
        let cells =
            [pick(count, r), pick(total + 1.0, shape), pick(r, count + 1.0), pick(shape, total)];
        let cross = pick(x.excess * shape - r, -x.excess * shape - shape);
        far = T::select(is_far | is_short, far, matched(cells, cross));
    }
    let rest = -exp_m1(far.at_most(zero)) + exp(log_mass);
    let (far, near) = (far.at_most(zero), ln(rest.at_most(zero.splat(1.0))));
    Tails { lower: T::select(is_upper, near, far), upper: T::select(is_upper, far, near) }
}

/// The negative binomial family with r unknown, given the past's maximum-likelihood `variance`.
///
/// The variance sets r, and the error in the mean lowers it. The tail is then studentised. Skewed
/// or sparse counts say little about their tail, so the degrees of freedom fall as the squared
/// coefficient of variation grows. Its constants come from simulations with r from 0.05 up.
#[inline(always)]
pub fn overdispersed<T: Real>(x: Ratio<T>, variance: T, sample: Sample<T>) -> Tails<T> {
    let Sample { size: weight, freedom } = sample;
    let (zero, per_weight) = (weight.splat(0.0), weight.inverse());
    let (mean, half) = (x.bottom + per_weight * 0.5, per_weight * 0.5);
    let (per_mean, surplus) = (mean.inverse(), variance * (freedom.inverse() + 1.0) - x.bottom);
    let per_r = surplus.at_least(zero) * per_mean.squared();
    let r = (per_r * (per_weight + 1.0) + per_mean * per_weight).inverse();
    let smoothed = Ratio { bottom: mean, excess: x.excess - half, ..x };
    let Tails { lower, upper } = counts::negative_binomial(r, smoothed, zero);

    let freedom = freedom / (per_r * 2.0 + per_mean.at_most(zero.splat(32.0)) + 1.0);
    let (is_upper, least, median) =
        (upper.below(lower), upper.at_most(lower), zero.splat(0.5_f64.ln()));
    let far = studentised(least.at_most(median), freedom, zero.splat(1.0)).at_least(least);
    Tails { lower: T::select(is_upper, lower, far), upper: T::select(is_upper, far, upper) }
}

/// The counts of both, at their own mean.
#[inline(always)]
fn joined<T: Real>(own: BetaPoint<T>, past: BetaPoint<T>) -> BetaPoint<T> {
    BetaPoint { a: own.a + past.a, b: own.b + past.b, shortfall: own.a.splat(0.0), ..own }
}

/// Whether [`steps_outward`] needs under 200 terms.
#[inline(always)]
fn converges<T: Real>([a, b, c, d]: [T; 4], variance: T) -> T::Mask {
    variance.up_to(a.splat(400.0)) | (b * c).up_to((a + 1.0) * (d + 1.0) * 0.8)
}

/// Fisher's exact sum: the probability of the 2 × 2 tables with the margins of this one and a
/// larger first cell, over that of this one. With fractional cells it ends at its least term.
#[inline(always)]
fn steps_outward<T: Real>([a, b, c, d]: [T; 4], wanted: T::Mask) -> T {
    products(
        wanted,
        #[inline(always)]
        |step| {
            let ratio = (b - step) * (c - step) / ((a + (step + 1.0)) * (d + (step + 1.0)));
            T::select(ratio.abs().below(a.splat(1.0)), ratio, a.splat(0.0))
        },
    )
}

/// log P(A·D ≤ B·C) for gamma variables with these shapes, which is that sum. Where it is too long
/// to add up, this takes the ratio of two gamma variables whose logarithm has the same first three
/// cumulants. `cross` is a·d − b·c.
#[inline(always)]
fn matched<T: Real>(cells: [T; 4], cross: T) -> T {
    let one = cross.splat(1.0);
    let floor = one.splat(1e-100);
    let [a, b, c, d] = [
        cells[0].at_least(floor).inverse(),
        cells[1].at_least(floor).inverse(),
        cells[2].at_least(floor).inverse(),
        cells[3].at_least(floor).inverse(),
    ];
    let (above, below) = (a + d, b + c);
    let (variance, shared) = (above + below, above * below);
    let top = variance / (shared + above.squared() - a * d + b * c);
    let bottom = variance / (shared + below.squared() + a * d - b * c);
    let shift = exp_m1((a * d - b * c) / variance);
    let odds = a * d / (b * c) * (shift + 1.0);
    let per_sum = top.fma(odds, bottom).inverse();
    let (x, y) = (top * odds * per_sum, bottom * per_sum);
    let shortfall = top * y * (cross * a * d * (shift + 1.0) - shift);
    BetaPoint { a: top, b: bottom, x, y, shortfall }.tails().lower
}
