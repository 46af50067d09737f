//! A distribution p ∝ h·exp(θ·φ) on a finite set, solved by Newton's method.
//!
//! The features are kept orthonormal under p. Newton's step is then a projection and Q a sum of
//! squares, and no covariance matrix is formed, which would square the features' conditioning.

use crate::math::lanes::Real;
use crate::math::log_space::log_sum_exp;
use crate::math::special::ln_1p;
use crate::math::special::newton::LAST_STEP;

/// Far from the solution a step gains about one nat of log-probability.
const MOST_STEPS: usize = 400;
/// A step this small, relative to the log-probabilities, need not be taken.
const SETTLED: f64 = 1e-11;
/// A feature is a combination of the earlier ones if they leave this little of its spread.
const DEPENDENT: f64 = 1e-11;

/// A member of a finite family. Features come as one column of m numbers after another.
#[derive(Clone, Debug)]
pub struct Tilt {
    pub log_p: Vec<f64>,
    pub p: Vec<f64>,
    /// The features, centred and orthonormal under p. A dependent one is all zero.
    basis: Vec<f64>,
}

/// Σ term(aᵢ, bᵢ, cᵢ), in four running sums so that it vectorises.
#[inline]
fn sum_of([a, b, c]: [&[f64]; 3], term: impl Fn(f64, f64, f64) -> f64) -> f64 {
    let [(a, last_a), (b, last_b), (c, last_c)] =
        [a.as_chunks::<4>(), b.as_chunks(), c.as_chunks()];
    let mut sums = [0.0; 4];
    for ((a, b), c) in a.iter().zip(b).zip(c) {
        sums = std::array::from_fn(|lane| sums[lane] + term(a[lane], b[lane], c[lane]));
    }
    let rest = last_a.iter().zip(last_b).zip(last_c).map(|((&a, &b), &c)| term(a, b, c));
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest.sum::<f64>()
}

#[inline]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of([a, b, b], |a, b, _| a * b)
}

/// The mean of a·b under p.
#[inline]
fn inner(p: &[f64], a: &[f64], b: &[f64]) -> f64 {
    sum_of([p, a, b], |p, a, b| p * a * b)
}

#[inline]
fn add_multiple(sum: &mut [f64], factor: f64, terms: &[f64]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

impl Tilt {
    /// The uniform distribution on the outcomes that have a positive carrier.
    pub fn uniform(features: &[f64], log_carrier: &[f64]) -> Self {
        let log_p = log_carrier.iter().map(|&log| if log.is_finite() { 0.0 } else { log });
        Self::from_logs(features, log_p.collect())
    }

    /// The member that is closest to this uniform distribution, in squared log-probability. It is
    /// a far better first guess than a steep carrier.
    pub fn flattest(&self, features: &[f64], log_carrier: &[f64]) -> Self {
        let finite: Vec<f64> =
            log_carrier.iter().map(|&log| if log.is_finite() { log } else { 0.0 }).collect();
        let mut log_p = log_carrier.to_vec();
        self.columns().for_each(|psi| add_multiple(&mut log_p, -inner(&self.p, &finite, psi), psi));
        Self::from_logs(features, log_p)
    }

    fn from_logs(features: &[f64], log_p: Vec<f64>) -> Self {
        let mut tilt = Self { p: log_p.clone(), log_p, basis: features.to_vec() };
        tilt.normalise();
        tilt.orthonormalise(features);
        tilt
    }

    /// The orthonormal features.
    pub fn columns(&self) -> std::slice::ChunksExact<'_, f64> {
        self.basis.chunks_exact(self.p.len())
    }

    /// The first feature that is a combination of a constant and the earlier ones.
    pub fn dependent(&self) -> Option<usize> {
        self.columns().position(|psi| psi.iter().all(|&value| value == 0.0))
    }

    /// Q of an outcome.
    #[inline]
    pub fn quadratic(&self, outcome: usize) -> f64 {
        self.basis[outcome..].iter().step_by(self.p.len()).map(|psi| psi * psi).sum()
    }

    /// −Σ weight·log p.
    pub fn cross_entropy(&self, weights: impl Iterator<Item = f64>) -> f64 {
        weights.zip(&self.log_p).filter(|(weight, _)| *weight != 0.0).map(|(w, log)| -w * log).sum()
    }

    /// The θ of this member.
    pub fn natural(&self, features: &[f64], log_carrier: &[f64]) -> Vec<f64> {
        let tilts = self.log_p.iter().zip(log_carrier);
        let mut rest: Vec<f64> =
            tilts.map(|(p, h)| if h.is_finite() { p - h } else { 0.0 }).collect();
        let pairs = self.columns().zip(features.chunks_exact(self.p.len())).rev();
        let solved = pairs.map(|(psi, feature)| {
            let theta = inner(&self.p, &rest, psi) / inner(&self.p, feature, psi);
            add_multiple(&mut rest, -theta, feature);
            theta
        });
        solved.collect::<Vec<f64>>().into_iter().rev().collect()
    }

    /// Weights close to p, of either sign, under which the features have these means.
    pub fn weights_with(&self, features: &[f64], means: &[f64]) -> Vec<f64> {
        let mut weights = self.p.clone();
        for ((psi, feature), mean) in self.columns().zip(features.chunks(self.p.len())).zip(means) {
            let missed = sum_of([&weights, feature, feature], |w, value, _| w * (mean - value));
            let amount = missed / inner(&self.p, feature, psi);
            for ((weight, p), psi) in weights.iter_mut().zip(&self.p).zip(psi) {
                *weight += amount * p * psi;
            }
        }
        weights
    }

    fn normalise(&mut self) {
        let shift = log_sum_exp(self.log_p.iter().copied());
        for (log_p, p) in self.log_p.iter_mut().zip(&mut self.p) {
            *log_p -= shift;
            *p = if *log_p < -700.0 { 0.0 } else { log_p.exp() };
        }
    }

    /// Modified Gram–Schmidt. Values are first taken relative to the likeliest outcome's, so a
    /// feature that is nearly constant under p keeps the digits of its variance.
    fn orthonormalise(&mut self, features: &[f64]) {
        let (p, m) = (&self.p[..], self.p.len());
        let mode = p.iter().position(|&p| p > 0.25).unwrap_or(0);
        for (index, feature) in features.chunks_exact(m).enumerate() {
            let (earlier, rest) = self.basis.split_at_mut(index * m);
            let (psi, origin) = (&mut rest[..m], feature[mode]);
            let mean = sum_of([p, feature, feature], |p, value, _| p * (value - origin));
            psi.iter_mut().zip(feature).for_each(|(psi, value)| *psi = (value - origin) - mean);
            let mut explained = 0.0;
            for other in earlier.chunks_exact(m) {
                let overlap = inner(p, psi, other);
                add_multiple(psi, -overlap, other);
                explained += overlap * overlap;
            }
            let left = inner(p, psi, psi);
            let is_own = left > DEPENDENT * DEPENDENT * explained && left.is_normal();
            let scale = if is_own { left.sqrt().recip() } else { 0.0 };
            psi.iter_mut().for_each(|psi| *psi *= scale);
        }
    }

    /// Writes Newton's change of log p, and returns its variance under p.
    fn plan(&self, target: &[f64], step: &mut [f64]) -> f64 {
        step.fill(0.0);
        let mut decrement = 0.0;
        for psi in self.columns() {
            let pull = sum_of([target, &self.p, psi], |target, p, psi| (target - p) * psi);
            add_multiple(step, pull, psi);
            decrement += pull * pull;
        }
        decrement
    }

    /// Takes a step whose every entry is below 0.01, by a series in place of exponentials.
    fn nudge(&mut self, step: &[f64]) {
        const TERMS: [f64; 6] = [1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0];
        for (p, &step) in self.p.iter_mut().zip(step) {
            *p += *p * step * step.polynomial(&TERMS);
        }
        let total = sum_of([&self.p; 3], |p, _, _| p);
        let (scale, shift) = (total.recip(), ln_1p(total - 1.0));
        for ((log_p, p), step) in self.log_p.iter_mut().zip(&mut self.p).zip(step) {
            (*log_p, *p) = (*log_p + (step - shift), *p * scale);
        }
    }

    /// Takes as much of a long step as lowers the cross-entropy.
    fn stride(&mut self, target: &[f64], step: &[f64], decrement: f64) -> Option<()> {
        let moves = self.log_p.iter().zip(step);
        let room = |(log_p, step): (&f64, &f64)| (3.0 - log_p) / step.max(0.0).abs();
        let longest = moves.clone().map(room).fold(1.0, f64::min);
        let pull = dot(target, step);
        let helps = |length: &f64| {
            let shift = log_sum_exp(moves.clone().map(|(log_p, step)| log_p + length * step));
            shift - length * pull <= 1e-14 - 0.1 * length * decrement
        };
        let length = (0..60).map(|halvings| longest * 0.5_f64.powi(halvings)).find(helps)?;
        add_multiple(&mut self.log_p, length, step);
        self.normalise();
        Some(())
    }

    /// The member under which the features have the same means as under the weights `target`.
    ///
    /// If those lie on the boundary, Newton's method drains the outcomes off their face by a
    /// constant factor each step. With `to_limit` these are then given no probability at all.
    pub fn solve(mut self, features: &[f64], target: &[f64], to_limit: bool) -> Option<Self> {
        let (mut step, mut previous) = (vec![0.0; target.len()], f64::INFINITY);
        for _ in 0..MOST_STEPS {
            let decrement = self.plan(target, &mut step);
            decrement.is_finite().then_some(())?;
            let (mut largest, mut relative) = (0.0, 0.0);
            for (step, log_p) in step.iter().zip(&self.log_p) {
                let size = step.abs();
                largest = if size > largest { size } else { largest };
                relative =
                    if size > relative * (1.0 - log_p) { size / (1.0 - log_p) } else { relative };
            }
            let is_draining = to_limit && decrement < 1e-12 && decrement > 0.1 * previous;
            if is_draining && self.drop_drained(target, &step) {
                self.normalise();
            } else if relative <= SETTLED && decrement <= SETTLED * SETTLED {
                return (to_limit || self.dependent().is_none()).then_some(self);
            } else if largest < 0.01 {
                self.nudge(&step);
            } else {
                self.stride(target, &step, decrement)?;
            }
            self.orthonormalise(features);
            if relative <= LAST_STEP && decrement <= LAST_STEP * LAST_STEP {
                return (to_limit || self.dependent().is_none()).then_some(self);
            }
            previous = decrement;
        }
        None
    }

    /// Drops the unseen outcomes that are still moving when all else has settled, if any are.
    fn drop_drained(&mut self, target: &[f64], step: &[f64]) -> bool {
        let mut dropped = false;
        for ((log_p, &weight), step) in self.log_p.iter_mut().zip(target).zip(step) {
            if weight == 0.0 && step.abs() > 0.01 && log_p.is_finite() {
                (*log_p, dropped) = (f64::NEG_INFINITY, true);
            }
        }
        dropped
    }
}
