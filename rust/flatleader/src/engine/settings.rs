//! Checks options against a family, and fills in the defaults.

use crate::error::{Error, Result, positive, show};
use crate::family::{Description, Family, Past, Settings};
use crate::method::options::{Options, Start};
use crate::method::strategy::Strategy;

/// The weight that stands for n₀ = 0. It changes no digit, and keeps the estimate off the boundary.
const VANISHING: f64 = 1e-100;

/// A regret that is found from the least total loss, fake outcome included, loses n₀·10⁻¹⁶.
const HEAVY_START: f64 = 1e3;

impl Settings {
    pub fn new(family: &impl Family, about: &Description, options: &Options) -> Result<Self> {
        let strategy = options.strategy.unwrap_or_default();
        check_strategy(about, strategy)?;
        let decay = options.half_life.map(decay).transpose()?;

        let Some(start) = &options.start else {
            let defaults = Self::by_default(family, about, strategy);
            let warmup = options.warmup.map_or(defaults.warmup, |warmup| warmup as f64);
            return Ok(Self { warmup, decay, ..defaults });
        };
        if options.warmup.is_some_and(|warmup| warmup > 0) {
            return Err(Error::argument(
                "give start or warmup, not both: a start needs no warm-up",
            ));
        }
        let summary = explicit_start(family, about, strategy, start)?;
        let past = Past { summary: &summary, start: &summary, share: 1.0 };
        let is_heavy = start.n0 > HEAVY_START && family.start_cost(past).is_none();
        let decay = decay.or(is_heavy.then_some(1.0));
        Ok(Self { decay, ..Self::plain(strategy, Some(summary), 0.0) })
    }

    pub fn by_default(family: &impl Family, about: &Description, strategy: Strategy) -> Self {
        let mut start = family.default_start(strategy);
        if let (Strategy::Snml, Some(start)) = (strategy, &mut start) {
            family.discount(start, VANISHING);
        }
        let has_proper_prior = strategy.is_exact() && start.as_ref().is_some_and(|s| s[0] > 0.0);
        let warmup = if has_proper_prior { 0.0 } else { about.warmup as f64 };
        Self::plain(strategy, start, warmup)
    }

    fn plain(strategy: Strategy, start: Option<Vec<f64>>, warmup: f64) -> Self {
        let (decay, calibration) = (None, None);
        Self {
            strategy,
            start,
            warmup,
            decay,
            calibration,
            skips_losses: false,
            skips_totals: false,
        }
    }
}

pub(super) fn check_strategy(about: &Description, strategy: Strategy) -> Result<()> {
    if strategy.is_exact() && !about.exact.contains(&strategy) {
        let others: String = about.exact.iter().map(|exact| format!(", {exact}")).collect();
        return Err(Error::argument(format!(
            "the {strategy} strategy has no closed form for {}; available: flattened, plugin{others}",
            about.name
        )));
    }
    Ok(())
}

pub(super) fn decay(half_life: f64) -> Result<f64> {
    if positive("half_life", half_life)? < 0.1 {
        return Err(Error::argument(format!("half_life must be at least 0.1, not {half_life}")));
    }
    Ok((-1.0 / half_life).exp2())
}

fn explicit_start(
    family: &impl Family,
    about: &Description,
    strategy: Strategy,
    start: &Start,
) -> Result<Vec<f64>> {
    if matches!(strategy, Strategy::Snml | Strategy::Kt | Strategy::Laplace) {
        return Err(Error::argument(format!("the {strategy} strategy takes no start")));
    }
    if start.n0 == 0.0 {
        let allowed = about.needs_no_start && strategy == Strategy::Flattened;
        let mut uniform = family.default_start(strategy).filter(|_| allowed).ok_or_else(|| {
            Error::argument("n0 = 0 is for the flattened Bernoulli and categorical models only")
        })?;
        family.discount(&mut uniform, VANISHING);
        return Ok(uniform);
    }
    positive("n0", start.n0)?;
    let x0: Vec<String> = start.x0.iter().take(8).map(|&x| show(x)).collect();
    let outside = Error::argument(format!(
        "x0 = [{}] is not a mean of the {} statistic",
        x0.join(", "),
        about.name
    ));
    if !start.x0.iter().all(|x| x.is_finite()) {
        return Err(outside);
    }
    let summary = family.fake_outcome(start)?;
    let past = Past::of(&summary);
    let is_inside = summary.iter().all(|value| value.is_finite())
        && family.is_summary(&summary)
        && !family.is_degenerate(past)
        && family.fit(past, None).is_some();
    if is_inside { Ok(summary) } else { Err(outside) }
}
