//! Every univariate family is a [`Family`]: its formulas at the scalar type.

use super::contract::{carrier, carriers, statistic, supports};
use super::likelihood::{SMALLEST_SIZE, divergence};
use super::moments::{Moments, is_natural, size, start_cost};
use super::{
    Conjugate, Estimate, Gain, Gap, Likelihood, Order, Point, Predictive, Statistic, Step,
    Univariate,
};
use crate::data::score::{Parameter, Parameters};
use crate::error::{Error, Result};
use crate::family::{Blocks, Description, Family, Memory, NmlForm, Past, loss};
use crate::math::tails::Tails;
use crate::method::options::Start;
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

/// A solved estimate of a univariate family.
pub struct Solved<L: Likelihood> {
    pub(crate) estimate: Estimate<f64>,
    pub(crate) fit: L::Fit<f64>,
    pivot: f64,
}

impl<L: Likelihood> Solved<L> {
    #[inline(always)]
    pub(crate) fn new(
        likelihood: &L,
        moments: &Moments,
        near: Option<&Self>,
        forgets: bool,
    ) -> Option<Self> {
        let estimate = moments.estimate();
        // A constant stretch takes a discounted estimate through any size.
        let smallest = if forgets { SMALLEST_SIZE } else { L::SMALLEST };
        (size::<L, f64>(&estimate) >= smallest).then_some(())?;
        let fit = likelihood.fit(&estimate, near.map(|near| &near.fit));
        Some(Self { estimate, fit, pivot: moments.pivot })
    }

    fn predictive(&self, strategy: Strategy) -> Predictive<L> {
        Predictive { strategy, estimate: self.estimate, fit: self.fit }
    }

    #[inline(always)]
    fn outcome(&self, family: &impl Univariate, x: &[f64]) -> Gap<f64> {
        Point::at(statistic(family, x[0], self.pivot)).from(self.estimate.mean)
    }
}

fn summary_of<U: Univariate>(moments: Moments) -> Vec<f64> {
    let mut summary = vec![0.0; Moments::len::<U>()];
    moments.store::<U>(&mut summary);
    summary
}

impl<U: Univariate> Family for U {
    type Fit = Solved<U::Likelihood>;

    fn describe(&self) -> Description {
        self.description()
    }

    fn summary_len(&self) -> usize {
        Moments::len::<U>()
    }

    #[inline]
    fn supports(&self, x: &[f64]) -> bool {
        supports(self, x[0])
    }

    #[inline(always)]
    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        let own = Moments::load::<U>(summary);
        let is_first_logarithm = U::STATISTIC == Statistic::Logarithm && own.weight == 0.0;
        let pivot = if is_first_logarithm { x[0] } else { own.pivot };
        let outcome = Moments::of(statistic(self, x[0], pivot), self.carrier(x), pivot);
        if own.weight < 1.0 {
            std::hint::cold_path();
            return own.merged(&self.likelihood(), outcome).store_if_finite::<U>(summary);
        }
        own.joined(&self.likelihood(), outcome, None).store_if_finite::<U>(summary)
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        let merged =
            Moments::load::<U>(summary).merged(&self.likelihood(), Moments::load::<U>(other));
        merged.store::<U>(summary);
    }

    fn discount(&self, summary: &mut [f64], factor: f64) {
        // A subnormal weight has no reciprocal, and counts for nothing.
        let discounted = Moments::load::<U>(summary).discounted(factor).tidied::<U>();
        if discounted.weight < 1e-300 { summary.fill(0.0) } else { discounted.store::<U>(summary) }
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let moments = Moments::load::<U>(summary);
        let has_pivot = U::STATISTIC != Statistic::Logarithm || moments.pivot > 0.0;
        let is_inside = is_natural::<U::Likelihood>()
            || U::Likelihood::SPREADS == 0
            || self.likelihood().has_mean(moments.mean());
        summary.iter().all(|&value| value == 0.0)
            || (has_pivot && is_inside && moments.spread.iter().all(|&spread| spread >= 0.0))
    }

    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        let (k, given) = (U::Likelihood::PARAMETERS, start.x0.len());
        if given != k {
            let name = self.description().name;
            return Err(Error::argument(format!("x0 for {name} needs {k} numbers, not {given}")));
        }
        let (anchor, spread) = self.likelihood().centred(&start.x0);
        let one = Moments { weight: 1.0, anchor, spread, pivot: 1.0, ..Moments::default() };
        Ok(summary_of::<U>(one.discounted(start.n0)))
    }

    fn default_start(&self, strategy: Strategy) -> Option<Vec<f64>> {
        let (sum, weight) = self.smoothing(strategy)?;
        let (anchor, excess) = if weight > 0.0 { (sum / weight, 0.0) } else { (0.0, sum) };
        let (anchor, excess) = ([anchor, 0.0], [excess, 0.0]);
        Some(summary_of::<U>(Moments { weight, anchor, excess, ..Moments::default() }))
    }

    #[inline]
    fn is_degenerate(&self, past: Past<'_>) -> bool {
        Moments::pooled(self, past).is_degenerate(&self.likelihood())
    }

    #[inline(always)]
    fn fit(&self, past: Past<'_>, near: Option<&Self::Fit>) -> Option<Self::Fit> {
        let forgets = 0.0 < past.share && past.share < 1.0;
        Solved::new(&self.likelihood(), &Moments::pooled(self, past), near, forgets)
    }

    #[inline(always)]
    fn carrier(&self, x: &[f64]) -> f64 {
        let own = carrier(self, carriers(self), x[0]);
        if U::STATISTIC == Statistic::Logarithm { own + x[0].ln() } else { own }
    }

    #[inline(always)]
    fn surprise(&self, _: Past<'_>, solved: &Self::Fit, x: &[f64]) -> Surprise {
        self.likelihood().surprise(&solved.estimate, &solved.fit, solved.outcome(self, x))
    }

    fn entropy(&self, _: Past<'_>, solved: &Self::Fit) -> f64 {
        self.likelihood().entropy(&solved.estimate, &solved.fit)
    }

    #[inline(always)]
    fn gain(&self, _: Past<'_>, solved: &Self::Fit, x: &[f64], _: Surprise) -> Option<f64> {
        let likelihood = self.likelihood();
        (U::Likelihood::GAIN != Gain::Refit).then_some(())?;
        let step = Step::new(&likelihood, solved.estimate, solved.outcome(self, x));
        Some(step.after.weight * divergence(&likelihood, step.forward()))
    }

    fn exact(
        &self,
        strategy: Strategy,
        _: Past<'_>,
        solved: &Self::Fit,
        x: &[f64],
    ) -> Option<Exact> {
        let likelihood = self.likelihood();
        likelihood.conjugate().map(|conjugate| {
            let step = Step::new(&likelihood, solved.estimate, solved.outcome(self, x));
            conjugate.exact(&likelihood, strategy, &step)
        })
    }

    fn range(&self, solved: &Self::Fit) -> Option<[f64; 2]> {
        Some(self.range_of(&solved.estimate))
    }

    fn tails(
        &self,
        strategy: Strategy,
        past: Past<'_>,
        solved: &Self::Fit,
        x: &[f64],
    ) -> Option<Tails> {
        let (predictive, outcome) = (solved.predictive(strategy), solved.outcome(self, x));
        let likelihood = self.likelihood();
        let known = match likelihood.conjugate().filter(|_| !strategy.is_exact()) {
            Some(own) => Some(own.lane_tails(&solved.estimate, outcome, predictive.flattening())),
            None => likelihood.other_tails(&predictive, outcome),
        };
        match (known, self.order()) {
            (Some(tails), Order::Rising) => return Some(tails),
            (Some(tails), Order::Symmetric(centre)) => return Some(tails.unfolded(x[0] - centre)),
            _ => {}
        }
        // The table of carriers holds whole numbers only, and a long sum looks between them.
        let log_density = |x: f64| {
            let carrier = if U::STATISTIC == Statistic::Count {
                self.carrier_of(x)
            } else {
                self.carrier(&[x])
            };
            -loss(self, U::Likelihood::PARAMETERS, strategy, past, solved, &[x]) - carrier
        };
        let range = self.range_of(&solved.estimate);
        Some(match U::STATISTIC {
            Statistic::Count => Tails::of_mass(log_density, range, x[0]),
            _ => Tails::of_density(log_density, range, x[0]),
        })
    }

    fn calibrated_tails(
        &self,
        memory: Memory,
        past: Past<'_>,
        solved: &Self::Fit,
        x: &[f64],
    ) -> Option<Tails> {
        let (likelihood, order, bare) =
            (self.likelihood(), self.order(), Moments::unsmoothed::<U>(past, memory));
        if bare.is_some_and(|bare| bare.weight == 0.0) {
            return Some(Tails { lower: 0.0, upper: 0.0 });
        }
        let bare = bare.and_then(|bare| Solved::new(&likelihood, &bare, None, true));
        let solved @ Solved { estimate, fit, .. } = bare.as_ref().unwrap_or(solved);
        let (outcome, sample) = (solved.outcome(self, x), memory.sample(estimate.weight));
        let tails = likelihood.calibrated_tails(estimate, fit, outcome, sample)?;
        match order {
            Order::Rising => Some(tails),
            Order::Symmetric(centre) => Some(tails.unfolded(x[0] - centre)),
            Order::Unknown => None,
        }
    }

    fn lies_above(&self, summary: &[f64], x: &[f64]) -> Option<bool> {
        let moments = Moments::load::<U>(summary);
        let Gap { centre, delta, .. } =
            Point::at(statistic(self, x[0], moments.pivot)).from(moments.mean());
        match (self.order(), U::Likelihood::MEANS) {
            (Order::Rising, 1) => Some(delta[0] > 0.0),
            // An angle turns anticlockwise.
            (Order::Rising, _) => Some(delta[1] * centre.value() > delta[0] * centre.second()),
            (Order::Symmetric(centre), _) => Some(x[0] > centre),
            (Order::Unknown, _) => None,
        }
    }

    fn mean(&self, strategy: Strategy, _: Past<'_>, solved: &Self::Fit) -> Option<Vec<f64>> {
        let unit = if U::STATISTIC == Statistic::Logarithm { solved.pivot } else { 1.0 };
        self.mean_of(&solved.predictive(strategy)).map(|mean| vec![mean * unit])
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        let (likelihood, moments) = (self.likelihood(), Moments::load::<U>(summary));
        if is_natural::<U::Likelihood>() {
            return moments.carriers() + moments.spread[0];
        }
        if moments.is_degenerate(&likelihood) {
            return f64::NEG_INFINITY;
        }
        Solved::new(&likelihood, &moments, None, false).map_or(
            f64::NAN,
            |Solved { estimate, fit, .. }| {
                moments.carriers() + moments.weight * likelihood.entropy(&estimate, &fit)
            },
        )
    }

    fn start_cost(&self, past: Past<'_>) -> Option<f64> {
        let (data, start) = (Moments::load::<U>(past.summary), Moments::load::<U>(past.start));
        is_natural::<U::Likelihood>().then(|| match data.weight {
            0.0 => 0.0,
            _ => start_cost(&self.likelihood(), &data.estimate(), &start),
        })
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let mut moments = Moments::load::<U>(summary);
        if U::STATISTIC == Statistic::Logarithm {
            moments = moments.pivoted(1.0);
        }
        let mut parameters = self.named(&moments.estimate());
        parameters
            .retain(|(_, value)| !matches!(value, Parameter::Number(value) if value.is_nan()));
        parameters
    }

    fn mean_bounds(&self, summary: &[f64], slack: f64) -> Option<[f64; 2]> {
        (U::Likelihood::PARAMETERS == 1)
            .then(|| super::mean_bounds::means(self, &Moments::load::<U>(summary), slack))
    }

    fn nml(&self) -> Option<NmlForm> {
        self.nml_form()
    }

    #[inline(always)]
    fn blocks(&self) -> Option<&dyn Blocks> {
        Some(self)
    }
}
