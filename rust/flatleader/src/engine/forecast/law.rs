//! One family's forecast, with the family's type erased.

use std::cell::OnceCell;

use rand::RngCore;

use crate::error::{Error, Result, show};
use crate::family::{Description, Family, Outcomes, Past, Settings, loss};
use crate::math::log_space::log_add;
use crate::math::tails::Tails;
use crate::math::tails::calibrated::between_fits;
use crate::method::strategy::Strategy;

/// No probability is left past this count, whose square is still a float.
const LARGEST_COUNT: f64 = 1e150;

/// The most outcomes that are listed one by one, for a family with no closed form.
const MOST_LISTED: f64 = (1 << 22) as f64;

/// The laws that a forecast averages, each with the logarithm of its weight.
pub(crate) type Laws<'a> = Vec<(f64, Box<dyn Law + 'a>)>;

/// One family's forecast. Outcomes hold no NaN, and may lie outside the support.
pub(crate) trait Law {
    fn log_density(&self, x: &[f64]) -> f64;

    fn range(&self) -> Option<[f64; 2]>;

    /// Whether it gives masses to whole numbers, though its model may give densities.
    fn is_whole(&self) -> bool {
        false
    }

    /// Takes a whole `x` where outcomes are counts.
    fn tails(&self, x: f64) -> Result<Tails>;

    /// Whether single values have a probability, though outcomes are not counts.
    fn has_atoms(&self) -> bool {
        false
    }

    fn mean(&self) -> Option<Vec<f64>>;

    /// Whether both tails may be so heavy that the mean is rightly NaN.
    fn may_lack_mean(&self) -> bool;

    fn sample(&self, rng: &mut dyn RngCore) -> Option<Vec<f64>>;
}

/// A family's forecast under one strategy.
pub(crate) struct Fitted<'a, F: Family> {
    family: &'a F,
    about: &'a Description,
    settings: &'a Settings,
    past: Past<'a>,
    fit: F::Fit,
    /// The tails at every outcome, once they are needed, if the family has no formula for them.
    listed: OnceCell<Option<Vec<Tails>>>,
}

impl<'a, F: Family> Fitted<'a, F> {
    pub fn new(
        family: &'a F,
        about: &'a Description,
        settings: &'a Settings,
        past: Past<'a>,
        fit: F::Fit,
    ) -> Self {
        Self { family, about, settings, past, fit, listed: OnceCell::new() }
    }
}

/// The tails at one outcome: calibrated if the settings say so, and otherwise the strategy's own.
pub(crate) fn tails_at<F: Family>(
    family: &F,
    about: &Description,
    settings: &Settings,
    past: Past<'_>,
    fit: &F::Fit,
    x: f64,
) -> Option<Tails> {
    let own = |strategy, past, fit: &F::Fit| {
        family.tails(strategy, past, fit, &[x]).or_else(|| {
            let listed = listed_tails(family, about, strategy, past, fit)?;
            listed.get((x - family.range(fit)?[0]) as usize).copied()
        })
    };
    let Some(memory) = settings.calibration else { return own(settings.strategy, past, fit) };
    if let Some(tails) = family.calibrated_tails(memory, past, fit, &[x]) {
        return Some(tails);
    }
    let mut summary = past.summary.to_vec();
    let is_learnt = family.supports(&[x]) && family.observe(&mut summary, &[x]);
    let later = Past { summary: &summary, ..past };
    let Some(refit) = family.fit(later, Some(fit)).filter(|_| is_learnt) else {
        return own(Strategy::Plugin, past, fit);
    };
    // A count is judged by the fit that has learnt it, which errs on the side of silence.
    let after = own(Strategy::Plugin, later, &refit)?;
    if about.outcomes != Outcomes::Continuous {
        return Some(after);
    }
    Some(between_fits(own(Strategy::Plugin, past, fit)?, after, past.weight(), about.parameters))
}

fn log_density<F: Family>(
    family: &F,
    k: usize,
    strategy: Strategy,
    past: Past<'_>,
    fit: &F::Fit,
    x: &[f64],
) -> f64 {
    if !family.supports(x) {
        return f64::NEG_INFINITY;
    }
    // A statistic that overflows makes the loss NaN, where the density has long underflowed.
    (-loss(family, k, strategy, past, fit, x) - family.carrier(x)).max(f64::NEG_INFINITY)
}

/// The whole numbers in `range`, if they are the outcomes and are few enough to list.
pub(super) fn outcomes(
    about: &Description,
    [least, greatest]: [f64; 2],
) -> Option<impl Iterator<Item = f64> + use<>> {
    let is_short = about.outcomes != Outcomes::Continuous && greatest - least < MOST_LISTED;
    is_short.then(|| (0..=(greatest - least) as u32).map(move |step| least + f64::from(step)))
}

/// The tails at every outcome of a family with a short range, by adding up probabilities.
fn listed_tails<F: Family>(
    family: &F,
    about: &Description,
    strategy: Strategy,
    past: Past<'_>,
    fit: &F::Fit,
) -> Option<Vec<Tails>> {
    let log_mass = |x| log_density(family, about.parameters, strategy, past, fit, &[x]);
    let outcomes = outcomes(about, family.range(fit)?).filter(|_| about.check_ordered().is_ok())?;
    let masses: Vec<f64> = outcomes.map(log_mass).collect();
    // Entry i of each is the log probability before outcome i, or from it on.
    let (mut before, mut from) =
        (vec![f64::NEG_INFINITY; masses.len() + 1], vec![f64::NEG_INFINITY; masses.len() + 1]);
    for (up, down) in (0..masses.len()).zip((0..masses.len()).rev()) {
        before[up + 1] = log_add(before[up], masses[up]);
        from[down] = log_add(from[down + 1], masses[down]);
    }
    let settled = |own: f64, other: f64| if own < other { own } else { (-other.exp()).ln_1p() };
    let tails = |i: usize| Tails {
        lower: settled(before[i + 1], from[i + 1]),
        upper: settled(from[i], before[i]),
    };
    Some((0..masses.len()).map(tails).collect())
}

impl<F: Family> Law for Fitted<'_, F> {
    fn log_density(&self, x: &[f64]) -> f64 {
        log_density(
            self.family,
            self.about.parameters,
            self.settings.strategy,
            self.past,
            &self.fit,
            x,
        )
    }

    fn range(&self) -> Option<[f64; 2]> {
        self.family.range(&self.fit)
    }

    fn tails(&self, x: f64) -> Result<Tails> {
        let unordered = || self.about.unordered();
        let [least, greatest] = self.range().ok_or_else(unordered)?;
        let is_at_end = match self.about.outcomes {
            Outcomes::Continuous => x == least || x == greatest,
            _ => x > LARGEST_COUNT,
        };
        // An angle is supported outside its range, and wraps around.
        let is_inside = (least..=greatest).contains(&x) || self.family.supports(&[x]);
        if is_at_end || !is_inside {
            return Ok(Tails::from_far(x > least, f64::NEG_INFINITY));
        }
        let Self { family, about, settings, past, ref fit, ref listed } = *self;
        let strategy = settings.strategy;
        let looked_up = || {
            let listed = listed.get_or_init(|| listed_tails(family, about, strategy, past, fit));
            listed.as_ref()?.get((x - least) as usize).copied()
        };
        let tails = match settings.calibration {
            Some(_) => tails_at(family, about, settings, past, fit, x),
            None => family.tails(strategy, past, fit, &[x]).or_else(looked_up),
        };
        let tails = tails.ok_or_else(unordered)?;
        if (tails.lower + tails.upper).is_nan() {
            let (name, x) = (self.about.name, show(x));
            return Err(Error::argument(format!(
                "64-bit floats cannot carry the tails of {name} at {x}"
            )));
        }
        Ok(tails)
    }

    fn mean(&self) -> Option<Vec<f64>> {
        self.family.mean(self.settings.strategy, self.past, &self.fit)
    }

    /// Student's t has no mean until there are more outcomes than dimensions.
    fn may_lack_mean(&self) -> bool {
        self.settings.strategy.is_exact() && self.past.weight() <= self.about.width as f64
    }

    fn sample(&self, rng: &mut dyn RngCore) -> Option<Vec<f64>> {
        self.family.sample(self.settings.strategy, self.past, &self.fit, rng)
    }
}
