use crate::family::univariate::prelude::*;
use crate::math::special::newton::{LAST_STEP, MOST_STEPS};
use crate::math::special::{Expansion, Ratio, Stirling, exp_m1, ln};
use crate::math::tails::BetaPoint;

/// Numbers between 0 and 1 with density x^(a−1)·(1 − x)^(b−1) / B(a, b). The statistic is
/// (log x, log(1 − x)).
///
/// Each of x and 1 − x is summarised as the gamma family would, about the mean m of x. With
/// p = a/(a + b) held as m plus a small lead, nothing cancels however large a + b is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Beta;

/// Fitted shapes a = p·total and b = q·total.
#[derive(Clone, Copy, Debug)]
pub struct Shapes<T> {
    pub(crate) p: T,
    pub(crate) q: T,
    pub(crate) total: T,
    /// p − m.
    pub(crate) lead: T,
    mean: Point<T>,
    /// At a, b and a + b.
    stirling: [Stirling<T>; 3],
    expansions: Option<[Expansion<T>; 3]>,
}

impl<T: Real> Shapes<T> {
    /// A gap from m, seen from p instead: x/p and (1 − x)/q.
    #[inline(always)]
    fn ratios(&self, gap: Gap<T>) -> [Ratio<T>; 2] {
        let excess = gap.delta[0] - self.lead;
        [
            Ratio { bottom: self.p, excess, ..gap.ratio() },
            Ratio { bottom: self.q, excess: -excess, ..gap.mirrored(1.0) },
        ]
    }

    /// log(x/p) is the relative excess less the deviance, and likewise log((1 − x)/q). Given
    /// those, this is φ − E φ in the nearly uncorrelated coordinates logit x and
    /// p·log x + q·log(1 − x).
    #[inline(always)]
    fn centred(&self, excess: T, deviances: [T; 2]) -> [T; 2] {
        let [a, b, sum] = &self.stirling;
        let (left, right) = (a.digamma_gap - deviances[0], b.digamma_gap - deviances[1]);
        let odds = excess * (self.p.inverse() + self.q.inverse()) + left - right;
        [odds, self.p * left + self.q * right - sum.digamma_gap]
    }

    /// The information matrix times a vector in those coordinates.
    #[inline(always)]
    fn informed(&self, [odds, mass]: [T; 2]) -> [T; 2] {
        let ([a, b, sum], Self { p, q, total, .. }) = (&self.stirling, *self);
        let (left, right) = (p * a.trigamma_gap, q * b.trigamma_gap);
        let first = (p.inverse() + q.inverse()) * total.inverse() + a.trigamma_gap + b.trigamma_gap;
        let (shared, second) = (left - right, p * left + q * right - sum.trigamma_gap);
        let per_first = first.inverse();
        let for_mass =
            (mass - shared * per_first * odds) * (second - shared * per_first * shared).inverse();
        [(odds - shared * for_mass) * per_first, for_mass]
    }

    /// The mean deviances of the data from p and q.
    #[inline(always)]
    fn mean_deviances(&self, estimate: &Estimate<T>) -> [T; 2] {
        let [left, right] = self.ratios(Gap { is_step: true, ..estimate.mean.from(estimate.mean) });
        [estimate.spread[0] + left.gamma_deviance(), estimate.spread[1] + right.gamma_deviance()]
    }

    /// Newton's step, as the relative changes of the odds p/q and of the total.
    #[inline(always)]
    fn step(&self, estimate: &Estimate<T>) -> [T; 2] {
        let [odds, total] = self.informed(self.centred(-self.lead, self.mean_deviances(estimate)));
        let per_total = self.total.inverse();
        [odds * per_total * (self.p.inverse() + self.q.inverse()), total * per_total]
    }

    /// Takes a step. A fall of t is taken as a division by 1 + t, which keeps the shapes positive.
    #[inline(always)]
    fn take(&mut self, [odds, total]: [T; 2]) {
        let (zero, one) = (odds.splat(0.0), odds.splat(1.0));
        let (up, down) = (one + odds.at_least(zero), one - odds.at_most(zero));
        let per_sum = (self.p * up + self.q * down).inverse();
        self.lead = self.lead + self.p * self.q * odds * per_sum;
        (self.p, self.q) = (self.p * up * per_sum, self.q * down * per_sum);
        self.total = self.total * (one + total.at_least(zero)) / (one - total.at_most(zero));
    }

    #[inline(always)]
    fn shapes(&self) -> [T; 3] {
        [self.p * self.total, self.q * self.total, self.total]
    }

    /// Brings the special functions up to date with the shapes, and returns their series.
    #[inline(always)]
    fn evaluate(&mut self) -> [Expansion<T>; 3] {
        let ([a, b, total], earlier) = (self.shapes(), self.expansions.as_ref());
        let series = [
            Expansion::reaching(a, earlier.map(|earlier| &earlier[0])),
            Expansion::reaching(b, earlier.map(|earlier| &earlier[1])),
            Expansion::reaching(total, earlier.map(|earlier| &earlier[2])),
        ];
        self.read(series);
        series
    }

    #[inline(always)]
    fn read(&mut self, series: [Expansion<T>; 3]) {
        let [a, b, total] = self.shapes();
        self.stirling = [series[0].at(a), series[1].at(b), series[2].at(total)];
        self.expansions = Some(series);
    }

    /// The shapes that are right when both are large, from the geometric means of x and 1 − x.
    #[inline(always)]
    fn guess(estimate: &Estimate<T>) -> Self {
        let (m, n) = (estimate.mean.value(), estimate.mean.short_of(1.0));
        let (left, right) = (-m * exp_m1(-estimate.spread[0]), -n * exp_m1(-estimate.spread[1]));
        let (gap, per_sum) = (left + right, (left + right + 1.0).inverse());
        let unknown = Stirling { value: m, digamma_gap: m, trigamma_gap: m, tetragamma_gap: m };
        Self {
            p: (m + right) * per_sum,
            q: (n + left) * per_sum,
            total: (gap + 1.0) / (gap * 2.0),
            lead: (n * right - m * left) * per_sum,
            mean: estimate.mean,
            // Neither is read before `evaluate`.
            stirling: [unknown; 3],
            expansions: None,
        }
    }

    #[inline(always)]
    fn loss(&self, deviances: [T; 2]) -> T {
        let [a, b, sum] = &self.stirling;
        self.total * (self.p * deviances[0] + self.q * deviances[1]) + a.value + b.value - sum.value
    }
}

impl Likelihood for Beta {
    const PARAMETERS: usize = 2;
    const HAS_PLUGIN_TAILS: bool = true;
    const SPREADS: usize = 2;
    type Fit<T: Real> = Shapes<T>;

    #[inline(always)]
    fn deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.ratio().gamma_deviance()
    }

    #[inline(always)]
    fn second_deviance<T: Real>(&self, gap: Gap<T>) -> T {
        gap.mirrored(1.0).gamma_deviance()
    }

    #[inline(always)]
    fn fit<T: Real>(&self, estimate: &Estimate<T>, near: Option<&Shapes<T>>) -> Shapes<T> {
        let mut warm = None;
        if let Some(near) = near {
            let moved = estimate.mean.from(near.mean).delta[0];
            let mut fit = Shapes { lead: near.lead - moved, mean: estimate.mean, ..*near };
            let step = fit.step(estimate);
            if step[0].is_small(0.1) && step[1].is_small(0.1) {
                fit.take(step);
                // Rounding must not build up along a chain of fits.
                fit.p =
                    T::select(fit.lead.abs().below(fit.p), estimate.mean.value() + fit.lead, fit.p);
                fit.q = T::select(
                    fit.lead.abs().below(fit.q),
                    estimate.mean.short_of(1.0) - fit.lead,
                    fit.q,
                );
                warm = Some(fit);
            }
        }
        let mut fit = match warm {
            Some(fit) => fit,
            None => Shapes::guess(estimate),
        };
        for _ in 0..MOST_STEPS {
            let series = fit.evaluate();
            let step = fit.step(estimate);
            fit.take(step);
            if step[0].is_small(LAST_STEP) && step[1].is_small(LAST_STEP) {
                fit.read(series);
                return fit;
            }
        }
        Shapes { total: fit.total * f64::NAN, ..fit }
    }

    #[inline(always)]
    fn surprise<T: Real>(&self, _: &Estimate<T>, fit: &Shapes<T>, outcome: Gap<T>) -> Surprise<T> {
        let [left, right] = fit.ratios(outcome);
        let deviances = [left.gamma_deviance(), right.gamma_deviance()];
        let centred = fit.centred(left.excess, deviances);
        let informed = fit.informed(centred);
        Surprise {
            loss: fit.loss(deviances),
            quadratic: centred[0] * informed[0] + centred[1] * informed[1],
        }
    }

    #[inline(always)]
    fn entropy<T: Real>(&self, estimate: &Estimate<T>, fit: &Shapes<T>) -> T {
        fit.loss(fit.mean_deviances(estimate))
    }

    fn other_tails(&self, predictive: &Predictive<Self>, outcome: Gap<f64>) -> Option<Tails> {
        let ([a, b, _], [x, _]) = (predictive.fit.shapes(), predictive.fit.ratios(outcome));
        Some(tails::beta(a, b, x.top, x.excess, predictive.flattening()))
    }

    #[inline(always)]
    fn plugin_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        fit: &Shapes<T>,
        outcome: Gap<T>,
    ) -> Option<Tails<T>> {
        let [a, b, _] = fit.shapes();
        Some(BetaPoint::of([a, b], fit.ratios(outcome)).tails())
    }

    #[inline(always)]
    fn calibrated_tails<T: Real>(
        &self,
        _: &Estimate<T>,
        fit: &Shapes<T>,
        outcome: Gap<T>,
        sample: Sample<T>,
    ) -> Option<Tails<T>> {
        let [a, b, _] = fit.shapes();
        Some(calibrated::beta([a, b], fit.ratios(outcome), sample))
    }

    fn has_mean(&self, mean: Point<f64>) -> bool {
        mean.value() > 0.0 && mean.short_of(1.0) > 0.0
    }

    // Any mean will do that leaves both spreads positive.
    fn centred(&self, x0: &[f64]) -> ([f64; 2], [f64; 2]) {
        let mean = x0[0].exp() / (x0[0].exp() + x0[1].exp());
        ([mean, 0.0], [mean.ln() - x0[0], (-mean).ln_1p() - x0[1]])
    }
}

/// The mean of each part under a flattened Dirichlet distribution with these shapes.
pub(super) fn dirichlet_mean(shapes: &[f64], flattening: f64) -> Vec<f64> {
    // a − 1/ψ′(a), in terms of which nothing cancels at large shapes.
    let shortfall = |&a: &f64| a / (1.0 + (a * Stirling::at(a).trigamma_gap).recip());
    let (total, shortfalls) =
        (shapes.iter().sum::<f64>(), shapes.iter().map(shortfall).sum::<f64>());
    let determinant = shortfalls - total * Stirling::at(total).trigamma_gap * (total - shortfalls);
    let lift = 2.0 * flattening / determinant;
    shapes.iter().map(|a| (a + lift * (shortfall(a) - a / total * shortfalls)) / total).collect()
}

impl Univariate for Beta {
    type Likelihood = Self;
    const STATISTIC: Statistic = Statistic::Itself;

    fn description(&self) -> Description {
        Description::new("beta", 2, Outcomes::Continuous, "numbers strictly between 0 and 1")
    }

    fn likelihood(&self) -> Self {
        *self
    }

    fn support(&self) -> Support {
        Support(0.0_f64.next_up(), 1.0_f64.next_down())
    }

    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        ln(x * (-x + 1.0))
    }

    fn mean_of(&self, predictive: &Predictive<Self>) -> Option<f64> {
        let [a, b, _] = predictive.fit.shapes();
        Some(dirichlet_mean(&[a, b], predictive.flattening())[0])
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        let [a, b, _] = Likelihood::fit(self, estimate, None).shapes();
        numbers([("a", a), ("b", b)])
    }
}
