use rand::{Rng, RngCore};

use super::beta::dirichlet_mean;
use super::{Description, Family, Outcomes, Past, Space};
use crate::data::score::{Parameter, Parameters};
use crate::error::{Error, Result, between};
use crate::family::multivariate::draw;
use crate::family::multivariate::mean::{Mean, Shares, means, points, slots};
use crate::family::multivariate::shapes::Shapes;
use crate::family::multivariate::simplex::{MAX_PARTS, SLACK};
use crate::math::special::{Ratio, ln};
use crate::method::options::Start;
use crate::method::regret::Surprise;
use crate::method::strategy::Strategy;

/// Rows of positive proportions, with a density in proportion to Π xᵢ^(αᵢ−1). The statistic is
/// log x. A row must add up to 1 within 10⁻⁶, and is divided by its sum.
///
/// A summary is the weight, the mean of each part, and each part's total gamma deviance from it.
#[derive(Clone, Copy, Debug)]
pub struct Dirichlet {
    dim: usize,
}

impl Dirichlet {
    /// The most parts.
    pub const MAX_DIM: usize = MAX_PARTS;

    /// The family with this many parts, at least two.
    pub fn new(dim: usize) -> Result<Self> {
        Ok(Self { dim: between("dim", dim, 2, Self::MAX_DIM)? })
    }

    /// Each part's mean and total deviance.
    #[inline]
    fn parts<'a>(&self, summary: &'a [f64]) -> impl Iterator<Item = (Mean, f64)> + Clone + use<'a> {
        let (centre, spreads) = summary[1..].split_at(2 * self.dim);
        means(centre).zip(spreads.iter().copied())
    }

    #[inline]
    fn add(&self, summary: &mut [f64], parts: impl Iterator<Item = (Mean, f64)>, weight: f64) {
        let (own_weight, shares) = (summary[0], Shares::of(summary[0], weight));
        let (centre, spreads) = summary[1..].split_at_mut(2 * self.dim);
        for ((slot, spread), (mean, added)) in slots(centre).iter_mut().zip(spreads).zip(parts) {
            let (pooled, [own, other]) = Mean::load(slot).meet(mean, shares);
            *slot = pooled.stored();
            *spread += added;
            if own_weight > 0.0 && own.excess != other.excess {
                *spread += own_weight * deviance(own) + weight * deviance(other);
            }
        }
        summary[0] += weight;
    }

    fn solve(&self, summary: &[f64], near: Option<&Shapes>) -> Option<Shapes> {
        let per_weight = summary[0].recip();
        Shapes::solve(self.parts(summary).map(|(mean, total)| (mean, total * per_weight)), near)
    }
}

/// The gamma deviance, also from a mean so small that it has no reciprocal.
#[inline]
fn deviance(ratio: Ratio<f64>) -> f64 {
    let scale = if ratio.bottom < 1e-300 { 2.0_f64.powi(100) } else { 1.0 };
    let [top, bottom, excess] = [ratio.top, ratio.bottom, ratio.excess].map(|part| part * scale);
    Ratio { top, bottom, excess, ..ratio }.gamma_deviance()
}

/// A row divided by its sum. Where that is 1 to rounding, dividing would only add rounding.
#[inline]
fn normalised(x: &[f64]) -> impl Iterator<Item = Mean> {
    let sum: f64 = x.iter().sum();
    let scale = if (sum - 1.0).abs() < 1e-14 { 1.0 } else { sum.recip() };
    x.iter().map(move |part| Mean::at(part * scale))
}

impl Family for Dirichlet {
    type Fit = Shapes;

    fn describe(&self) -> Description {
        let dim = self.dim;
        let support = format!("rows of {dim} positive numbers that add up to 1");
        let about = Description::new("dirichlet", dim, Outcomes::Continuous, support);
        let warmup = about.warmup.max(2 * dim as u64);
        Description { width: dim, space: Space::Simplex, warmup, ..about }.argument("dim", dim)
    }

    fn summary_len(&self) -> usize {
        1 + 3 * self.dim
    }

    #[inline]
    fn supports(&self, x: &[f64]) -> bool {
        x.iter().all(|&part| part > 0.0) && (x.iter().sum::<f64>() - 1.0).abs() <= SLACK
    }

    #[inline]
    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        self.add(summary, normalised(x).map(|part| (part, 0.0)), 1.0);
        true
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        if other[0] > 0.0 {
            self.add(summary, self.parts(other), other[0]);
        }
    }

    #[inline]
    fn discount(&self, summary: &mut [f64], factor: f64) {
        summary[0] *= factor;
        summary[1 + 2 * self.dim..].iter_mut().for_each(|spread| *spread *= factor);
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let sum: f64 = self.parts(summary).map(|(mean, _)| mean.value()).sum();
        let is_part = |(mean, spread): (Mean, f64)| {
            mean.is_within(0.0_f64.next_up(), 1.0 + SLACK) && spread >= 0.0
        };
        summary.iter().all(|&value| value == 0.0)
            || ((sum - 1.0).abs() <= SLACK && self.parts(summary).all(is_part))
    }

    // With means in proportion to the geometric ones, every part has the same spread.
    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        let (dim, given) = (self.dim, start.x0.len());
        if given != dim {
            return Err(Error::argument(format!(
                "x0 for dirichlet needs {dim} numbers, not {given}: the mean of each log x[i]"
            )));
        }
        let sum: f64 = start.x0.iter().map(|log| log.exp()).sum();
        let centre: Vec<f64> = start.x0.iter().map(|log| log.exp() / sum).collect();
        let spreads = std::iter::repeat_n(-sum.ln() * start.n0, dim);
        Ok([start.n0]
            .into_iter()
            .chain(points(&centre).flat_map(Mean::stored))
            .chain(spreads)
            .collect())
    }

    #[inline]
    fn is_degenerate(&self, past: Past<'_>) -> bool {
        let is_tied = |summary| self.parts(summary).all(|(_, spread)| spread <= 0.0);
        is_tied(past.summary) && (past.share == 0.0 || is_tied(past.start))
    }

    fn fit(&self, past: Past<'_>, near: Option<&Shapes>) -> Option<Shapes> {
        self.solve(&past.pooled(self), near)
    }

    #[inline]
    fn carrier(&self, x: &[f64]) -> f64 {
        let product: f64 = normalised(x).map(Mean::value).product();
        if product > 1e-300 {
            ln(product)
        } else {
            normalised(x).map(|part| ln(part.value())).sum()
        }
    }

    #[inline]
    fn surprise(&self, _: Past<'_>, fit: &Shapes, x: &[f64]) -> Surprise {
        let (loss, quadratic) = fit.assess(normalised(x));
        Surprise { loss, quadratic }
    }

    fn entropy(&self, _: Past<'_>, fit: &Shapes) -> f64 {
        fit.entropy()
    }

    fn mean(&self, strategy: Strategy, past: Past<'_>, fit: &Shapes) -> Option<Vec<f64>> {
        let shapes: Vec<f64> = fit.alphas().collect();
        Some(dirichlet_mean(&shapes, strategy.flattening(past.weight(), self.dim)))
    }

    fn sample(
        &self,
        strategy: Strategy,
        past: Past<'_>,
        fit: &Shapes,
        rng: &mut dyn RngCore,
    ) -> Option<Vec<f64>> {
        let (shapes, k) = (fit.alphas().collect::<Vec<f64>>(), self.dim as f64);
        let is_weighed = rng.random::<f64>() < k * strategy.flattening(past.weight(), self.dim);
        // The flattening's share is the density weighed by Q, drawn by rejection. Q is a sum of
        // squares of variables with exponential tails, so it all but never passes this bound.
        let bound = (2.0 * k.sqrt() + 70.0).powi(2);
        loop {
            let x = draw::dirichlet(&shapes, rng)?;
            let is_rejected =
                is_weighed && self.surprise(past, fit, &x).quadratic < bound * rng.random::<f64>();
            if !is_rejected {
                return Some(x);
            }
        }
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        if self.is_degenerate(Past::of(summary)) {
            return f64::NEG_INFINITY;
        }
        let logs = |(mean, spread): (Mean, f64)| summary[0] * ln(mean.value()) - spread;
        let entropy = self.solve(summary, None).map_or(f64::NAN, |fit| fit.entropy());
        summary[0] * entropy + self.parts(summary).map(logs).sum::<f64>()
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let fit = self.solve(summary, None);
        fit.iter().map(|fit| ("alpha", Parameter::Vector(fit.alphas().collect()))).collect()
    }
}
