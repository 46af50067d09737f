//! The shapes of a Dirichlet distribution, solved by Newton's method.
//!
//! Shape i is aᵢ = pᵢ·A, and pᵢ is held as the data's mean mᵢ plus a small lead, so that nothing
//! cancels however large A is. The covariance of log x is diag ψ′(aᵢ) − ψ′(A), whose inverse has
//! a closed form: a step costs O(dim).

use super::mean::Mean;
use crate::math::special::newton::{LAST_STEP, MOST_STEPS};
use crate::math::special::{Expansion, Ratio, Stirling, exp_m1};

/// The special functions at a shape a.
#[derive(Clone, Copy, Debug)]
struct Shape {
    value: f64,
    stirling: Stirling<f64>,
    expansion: Expansion<f64>,
    /// 1 / (a·ψ′(a)).
    sharpness: f64,
    /// 1 − sharpness, about 1/2a.
    bluntness: f64,
}

impl Shape {
    #[inline]
    fn new(value: f64, earlier: Option<&Self>) -> Self {
        let expansion = Expansion::reaching(value, earlier.map(|earlier| &earlier.expansion));
        let stirling = expansion.at(value);
        // The trigamma gap underflows long before its product with the shape does.
        let gap = if value > 1e30 { 0.5 / value } else { value * stirling.trigamma_gap };
        let sharpness = (1.0 + gap).recip();
        Self { value, stirling, expansion, sharpness, bluntness: gap * sharpness }
    }

    /// a − 1/ψ′(a), about ½.
    #[inline]
    fn shortfall(&self) -> f64 {
        self.value * self.bluntness
    }
}

#[derive(Clone, Copy, Debug)]
struct Part {
    mean: Mean,
    /// The data's mean gamma deviance from `mean`.
    spread: f64,
    p: f64,
    /// p − mean.
    lead: f64,
    shape: Shape,
    /// Newton's step for p, relative to it.
    step: f64,
}

impl Part {
    /// `point / p`.
    #[inline]
    fn ratio(&self, point: Mean) -> Ratio<f64> {
        Ratio { excess: point.less(self.mean) - self.lead, ..Ratio::of(point.value(), self.p) }
    }

    /// Keeps p and the lead in step, taking whichever has the digits from the other.
    #[inline]
    fn reconcile(&mut self) {
        if self.lead.abs() < 0.5 * self.p {
            self.p = self.mean.value() + self.lead;
        } else {
            self.lead = self.p - self.mean.value();
        }
    }
}

/// Sums over the parts of a point, or of the data's mean statistic, seen from a fit.
#[derive(Default)]
struct Residual {
    /// Σ aᵢ·deviance.
    deviance: f64,
    /// Σ cᵢ/ψ′(aᵢ) for c = log x − E log x, with the terms that cancel left out.
    along: f64,
    /// Σ cᵢ²/ψ′(aᵢ).
    across: f64,
}

impl Residual {
    /// Adds a part with this ratio to p and this deviance from it, and returns its c.
    #[inline]
    fn add(&mut self, shape: &Shape, total: &Shape, ratio: Ratio<f64>, deviance: f64) -> f64 {
        let bias = shape.stirling.digamma_gap - total.stirling.digamma_gap - deviance;
        let centred = ratio.excess / ratio.bottom + bias;
        self.deviance += shape.value * deviance;
        self.along += shape.value * bias - shape.shortfall() * centred;
        self.across += shape.value * centred * shape.sharpness * centred;
        centred
    }
}

/// A solved estimate of the Dirichlet family.
#[derive(Clone, Debug)]
pub struct Shapes {
    parts: Vec<Part>,
    total: Shape,
}

impl Shapes {
    /// The shapes that fit the parts' means and mean spreads, starting from `near` if it is near.
    pub fn solve(
        data: impl Iterator<Item = (Mean, f64)> + Clone,
        near: Option<&Self>,
    ) -> Option<Self> {
        let warm = near.and_then(|near| near.followed(data.clone()));
        let mut fit = warm.unwrap_or_else(|| Self::guess(data));
        for _ in 0..MOST_STEPS {
            let [growth, largest] = fit.plan();
            largest.is_finite().then_some(())?;
            fit.take(growth);
            if largest <= LAST_STEP {
                return Some(fit);
            }
        }
        None
    }

    /// These shapes after one step towards new data, unless that step is long.
    fn followed(&self, data: impl Iterator<Item = (Mean, f64)>) -> Option<Self> {
        let moved = |(part, (mean, spread)): (&Part, (Mean, f64))| Part {
            mean,
            spread,
            lead: part.lead - mean.less(part.mean),
            ..*part
        };
        let mut fit = Self { parts: self.parts.iter().zip(data).map(moved).collect(), ..*self };
        let [growth, largest] = fit.plan();
        (largest <= 0.1).then_some(())?;
        fit.take(growth);
        Some(fit)
    }

    /// The shapes that are right when all are large: ½ plus a multiple of the geometric means.
    fn guess(data: impl Iterator<Item = (Mean, f64)> + Clone) -> Self {
        let missed = |(mean, spread): (Mean, f64)| -mean.value() * exp_m1(-spread);
        let (dim, gap) = (data.clone().count() as f64, data.clone().map(missed).sum::<f64>());
        let scale = (dim - 1.0) / (2.0 * gap);
        let total = 0.5 * dim + scale * (1.0 - gap).max(0.0);
        let part = |(mean, spread): (Mean, f64)| {
            let shape = 0.5 + scale * mean.value() * (-spread).exp();
            let lead = 0.5 - 0.5 * mean.value() - scale * missed((mean, spread));
            let (p, lead) = (shape / total, lead / total);
            let mut part =
                Part { mean, spread, p, lead, shape: Shape::new(shape, None), step: 0.0 };
            part.reconcile();
            part
        };
        Self { parts: data.map(part).collect(), total: Shape::new(total, None) }
    }

    /// 1/ψ′(A) − Σ 1/ψ′(aᵢ).
    #[inline]
    fn coupling(&self) -> f64 {
        self.parts.iter().map(|part| part.shape.shortfall()).sum::<f64>() - self.total.shortfall()
    }

    /// Finds Newton's step, shortened so that no shape loses more than three quarters. Returns
    /// the relative growth of A, and the largest relative change of a shape in the whole step.
    fn plan(&mut self) -> [f64; 2] {
        let (mut residual, total) = (Residual::default(), self.total);
        for part in &mut self.parts {
            let ratio = Ratio { likely_one: true, ..part.ratio(part.mean) };
            let deviance = part.spread + ratio.gamma_deviance();
            part.step = residual.add(&part.shape, &total, ratio, deviance);
        }
        let shared = residual.along / self.coupling();
        let growth = shared * total.sharpness;
        let (mut largest, mut fall) = (growth.abs(), -growth);
        for Part { step, shape, .. } in &mut self.parts {
            *step = *step * shape.sharpness + shared * (total.bluntness - shape.bluntness);
            (largest, fall) = (largest.max((*step + growth).abs()), fall.max(-*step - growth));
        }
        let length = 0.75 / fall.max(0.75);
        let per_total = length / (1.0 + length * growth);
        self.parts.iter_mut().for_each(|part| part.step *= per_total);
        [length * growth, if growth.is_nan() { growth } else { largest }]
    }

    /// Takes the planned step.
    #[inline]
    fn take(&mut self, growth: f64) {
        self.total = Shape::new(self.total.value * (1.0 + growth), Some(&self.total));
        for part in &mut self.parts {
            (part.lead, part.p) = (part.lead + part.p * part.step, part.p * (1.0 + part.step));
            part.reconcile();
            part.shape = Shape::new(part.p * self.total.value, Some(&part.shape));
        }
    }

    #[inline]
    fn loss(&self, deviance: f64) -> f64 {
        let rests: f64 = self.parts.iter().map(|part| part.shape.stirling.value).sum();
        deviance + rests - self.total.stirling.value
    }

    /// −log density − Σ log xᵢ at a point, and its quadratic form.
    #[inline]
    pub fn assess(&self, x: impl Iterator<Item = Mean>) -> (f64, f64) {
        let mut residual = Residual::default();
        for (part, point) in self.parts.iter().zip(x) {
            let ratio = part.ratio(point);
            residual.add(&part.shape, &self.total, ratio, ratio.gamma_deviance());
        }
        let Residual { deviance, along, across } = residual;
        (self.loss(deviance), across + along * along / self.coupling())
    }

    /// The mean of that loss over the data.
    pub fn entropy(&self) -> f64 {
        let deviance = |part: &Part| {
            let ratio = Ratio { likely_one: true, ..part.ratio(part.mean) };
            part.shape.value * (part.spread + ratio.gamma_deviance())
        };
        self.loss(self.parts.iter().map(deviance).sum())
    }

    /// The shape of each part.
    pub fn alphas(&self) -> impl Iterator<Item = f64> {
        self.parts.iter().map(|part| part.shape.value)
    }
}
