//! One member of a family, as a family with no parameter to learn.

mod member;
mod named;

use rand::RngCore;

use self::member::{Member, Solved};
use super::{Blocks, Description, Family, Memory, Past};
use crate::data::score::Parameters;
use crate::error::{Error, Result};
use crate::math::tails::Tails;
use crate::method::options::Start;
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

/// The losses of the counts below this are looked up.
const LISTED: u32 = 256;

/// A single distribution: a family with k = 0. Every strategy forecasts it from the first outcome
/// on, so the regret is zero.
///
/// ```
/// use flatleader::{Evidence, Model, family::Fixed};
///
/// let mut is_fair = Evidence::against(&Model::new(Fixed::bernoulli(0.5)?))?;
/// is_fair.extend(&(0..200).map(|toss| toss % 4 != 0).collect::<Vec<_>>())?;
/// assert!(is_fair.p_value() < 1e-6);
/// # Ok::<(), flatleader::Error>(())
/// ```
pub struct Fixed {
    about: Description,
    parameters: Parameters,
    member: Box<dyn Member>,
    /// The losses of the smallest outcomes, if those are single whole numbers.
    table: Vec<f64>,
}

impl Fixed {
    /// The member of any family whose statistic has this mean, written as a [`Start`]'s `x0`.
    pub fn with_mean<F: Family<Fit: Send + Sync>>(family: F, mean: &[f64]) -> Result<Self> {
        let summary = family.fake_outcome(&Start::new(mean, 1.0))?;
        let mut fixed = Self::fitted_to(family, summary)?;
        fixed.about = Description { fixed: vec!["x0"], ..fixed.about }.argument("x0", mean);
        Ok(fixed)
    }

    /// The loss of each row, or NaN if it is missing or impossible.
    pub(crate) fn losses(&self, rows: &[f64], losses: &mut Vec<f64>) {
        losses.resize(rows.len() / self.about.width, 0.0);
        if self.table.is_empty() {
            return self.member.losses(rows, self.about.width, losses);
        }
        for (&x, loss) in rows.iter().zip(losses) {
            match self.table.get(x as u32 as usize).filter(|_| f64::from(x as u32) == x) {
                Some(&listed) => *loss = listed,
                None => self.member.losses(&[x], 1, std::slice::from_mut(loss)),
            }
        }
    }

    fn fitted_to<F: Family<Fit: Send + Sync>>(family: F, summary: Vec<f64>) -> Result<Self> {
        let (past, free) = (Past::of(&summary), family.describe());
        let is_inside =
            summary.iter().all(|value| value.is_finite()) && !family.is_degenerate(past);
        let fit = is_inside.then(|| family.fit(past, None)).flatten().ok_or_else(|| {
            Error::argument(format!("64-bit floats hold no {} with these parameters", free.name))
        })?;
        let exact = &[Strategy::Bayes, Strategy::Snml, Strategy::Kt, Strategy::Laplace];
        let parameters = family.parameters(&summary);
        let member = Box::new(Solved { family, summary, fit });
        let listed = if free.is_density() || free.width > 1 { 0 } else { LISTED };
        let counts: Vec<f64> = (0..listed).map(f64::from).collect();
        let mut table = counts.clone();
        member.losses(&counts, 1, &mut table);
        Ok(Self {
            about: Description { parameters: 0, warmup: 0, exact, needs_no_start: false, ..free },
            parameters,
            member,
            table,
        })
    }
}

/// A loss depends on the outcome alone, so all of it is the carrier. A summary is the weight, the
/// total loss and the rounding error of that total.
impl Family for Fixed {
    type Fit = ();

    fn describe(&self) -> Description {
        self.about.clone()
    }

    fn summary_len(&self) -> usize {
        3
    }

    fn supports(&self, x: &[f64]) -> bool {
        self.member.supports(x)
    }

    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        let loss = self.carrier(x);
        (summary[1] + loss).is_finite().then(|| self.merge(summary, &[1.0, loss, 0.0])).is_some()
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        let total = summary[1] + other[1];
        let taken = total - summary[1];
        summary[2] += other[2] + ((summary[1] - (total - taken)) + (other[1] - taken));
        (summary[0], summary[1]) = (summary[0] + other[0], total);
    }

    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        Ok(vec![start.n0, 0.0, 0.0])
    }

    fn default_start(&self, _: Strategy) -> Option<Vec<f64>> {
        Some(vec![1.0, 0.0, 0.0])
    }

    fn is_degenerate(&self, _: Past<'_>) -> bool {
        false
    }

    fn fit(&self, _: Past<'_>, _: Option<&()>) -> Option<()> {
        Some(())
    }

    fn carrier(&self, x: &[f64]) -> f64 {
        self.member.loss(x)
    }

    fn surprise(&self, _: Past<'_>, (): &(), _: &[f64]) -> Surprise {
        Surprise { loss: 0.0, quadratic: 0.0 }
    }

    fn gain(&self, _: Past<'_>, (): &(), _: &[f64], _: Surprise) -> Option<f64> {
        Some(0.0)
    }

    fn exact(&self, _: Strategy, _: Past<'_>, (): &(), _: &[f64]) -> Option<Exact> {
        Some(Exact { loss: 0.0, regret: 0.0 })
    }

    fn range(&self, (): &()) -> Option<[f64; 2]> {
        self.member.range()
    }

    fn tails(&self, _: Strategy, _: Past<'_>, (): &(), x: &[f64]) -> Option<Tails> {
        self.member.tails(x)
    }

    /// Nothing is estimated, so there is no error to allow for.
    fn calibrated_tails(&self, _: Memory, _: Past<'_>, (): &(), x: &[f64]) -> Option<Tails> {
        self.member.tails(x)
    }

    fn mean(&self, _: Strategy, _: Past<'_>, (): &()) -> Option<Vec<f64>> {
        self.member.mean()
    }

    fn sample(&self, _: Strategy, _: Past<'_>, (): &(), rng: &mut dyn RngCore) -> Option<Vec<f64>> {
        self.member.sample(rng)
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        summary[1] + summary[2]
    }

    fn start_cost(&self, _: Past<'_>) -> Option<f64> {
        Some(0.0)
    }

    fn parameters(&self, _: &[f64]) -> Parameters {
        self.parameters.clone()
    }

    fn blocks(&self) -> Option<&dyn Blocks> {
        Some(self)
    }
}
