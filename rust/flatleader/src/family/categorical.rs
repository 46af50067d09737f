use std::collections::HashSet;

use serde_json::Value;

use super::binomial::likelihood_growth;
use super::{Blocks, Description, Family, NmlForm, Outcomes, Past};
use crate::data::score::{Parameter, Parameters};
use crate::error::{Error, Result, between};
use crate::family::multivariate::simplex::{prior_count, proportions};
use crate::math::lanes::{Real, place};
use crate::math::special::{Ratio, exp_m1};
use crate::method::options::{Options, Start};
use crate::method::regret::{Exact, Surprise};
use crate::method::strategy::Strategy;

// A summary is the weight, these two, and a count for each symbol.
/// What one stored count is worth, so that discounting them all is one product. 0 stands for 1.
const UNIT: usize = 1;
/// Σ [`snml_bonus`] over the symbols, less its value with no outcomes.
const BONUSES: usize = 2;
const COUNTS: usize = 3;

/// Below this unit, which takes 900 half-lives, the stored counts are rescaled.
const SMALLEST_UNIT: f64 = 1e-280;

/// Symbols coded 0 to K − 1, each with its own probability. The statistic is the indicator of
/// each symbol but the last. An outcome costs the same however many symbols there are, except
/// under SNML with a half-life, where every symbol's share changes at every step.
///
/// ```
/// use flatleader::{Model, Strategy, family::Categorical};
///
/// let losses = Model::with(Categorical::new(3)?, Strategy::Laplace)?.losses(&[2, 2])?;
/// assert!((losses[1] - 2.0_f64.ln()).abs() < 1e-15); // (1 + 1) / (1 + 3)
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Categorical {
    pub(crate) symbols: usize,
    labels: Option<Vec<Value>>,
    keeps_bonuses: bool,
}

impl Categorical {
    /// The most symbols.
    pub const MAX_CATEGORIES: usize = 1_000_000;

    /// The family with this many symbols.
    pub fn new(categories: usize) -> Result<Self> {
        let symbols = between("the number of categories", categories, 1, Self::MAX_CATEGORIES)?;
        Ok(Self { symbols, labels: None, keeps_bonuses: false })
    }

    /// The family whose code i stands for `labels[i]`. The labels are distinct strings, numbers
    /// or booleans, and travel with saved state; the outcomes are still codes.
    pub fn labelled(labels: impl IntoIterator<Item = impl Into<Value>>) -> Result<Self> {
        let labels: Vec<Value> = labels.into_iter().map(Into::into).collect();
        let (family, mut seen) = (Self::new(labels.len())?, HashSet::new());
        for label in &labels {
            if !(label.is_string() || label.is_number() || label.is_boolean()) {
                return Err(Error::argument(format!(
                    "a label is a string, a number or a boolean, not {label}"
                )));
            }
            if !seen.insert(label) {
                return Err(Error::argument(format!("the label {label} is given twice")));
            }
        }
        Ok(Self { labels: Some(labels), ..family })
    }

    pub(crate) fn summary_of(weight: f64, counts: impl Iterator<Item = f64>) -> Vec<f64> {
        [weight, 0.0, 0.0].into_iter().chain(counts).collect()
    }

    #[inline(always)]
    pub(crate) fn has_code<T: Real>(&self, x: T) -> T::Mask {
        x.within(0.0, (self.symbols - 1) as f64) & x.nearest().equals(x)
    }

    /// Learns these codes, showing `note` each one's row and symbol, and the weight and that
    /// symbol's count before it.
    #[inline(always)]
    pub(crate) fn follow(
        &self,
        summary: &mut [f64],
        codes: &[f64],
        decay: Option<f64>,
        mut note: impl FnMut(usize, usize, f64, f64),
    ) {
        let codes = codes.chunks_exact(1).enumerate();
        if decay.is_none() && !self.keeps_bonuses && summary[UNIT] == 0.0 {
            // With the weight in a register, no row waits for the one before.
            let mut weight = summary[0];
            for (row, x) in codes {
                let count = &mut summary[COUNTS + symbol(x)];
                note(row, symbol(x), weight, *count);
                (weight, *count) = (weight + 1.0, *count + 1.0);
            }
            summary[0] = weight;
            return;
        }
        for (row, x) in codes {
            note(row, symbol(x), summary[0], count_of(summary, symbol(x)));
            if let Some(decay) = decay {
                self.discount(summary, decay);
            }
            self.observe(summary, x);
        }
    }

    /// Σ [`snml_bonus`] over the symbols.
    pub(crate) fn snml_bonuses(&self, summary: &[f64]) -> f64 {
        let gained = if self.keeps_bonuses { summary[BONUSES] } else { gained_bonuses(summary) };
        gained + self.symbols as f64 * snml_bonus(0.0)
    }
}

#[inline]
fn unit(summary: &[f64]) -> f64 {
    if summary[UNIT] == 0.0 { 1.0 } else { summary[UNIT] }
}

fn counts(summary: &[f64]) -> impl Iterator<Item = f64> {
    let unit = unit(summary);
    summary[COUNTS..].iter().map(move |stored| stored * unit)
}

#[inline]
pub(crate) fn count_of(summary: &[f64], symbol: usize) -> f64 {
    summary[COUNTS + symbol] * unit(summary)
}

/// The count of a symbol, with the fake outcome's. Rounding must not lift it above the weight.
#[inline]
pub(crate) fn pooled_count(past: Past<'_>, symbol: usize) -> f64 {
    (count_of(past.summary, symbol) + past.share * count_of(past.start, symbol)).min(past.weight())
}

/// The code of a supported outcome.
#[inline]
pub(crate) fn symbol(x: &[f64]) -> usize {
    place(x[0])
}

/// (c + 1)·log(1 + 1/c) − 1, which is about 1/2c.
#[inline(always)]
pub(crate) fn step_deviance<T: Real>(count: T) -> T {
    let excess = count.splat(1.0);
    Ratio { top: count + 1.0, bottom: count, excess, likely_one: true }.poisson_deviance()
}

/// The loss of a symbol with probability p = count/weight, and its Q = 1/p − 1.
#[inline(always)]
pub(crate) fn surprise_of<T: Real>(weight: T, count: T) -> Surprise<T> {
    Surprise { loss: Ratio::of(weight, count).ln(), quadratic: (weight - count) / count }
}

/// SNML gives a symbol of count c a share in proportion to (c + 1)^(c+1) / (e·c^c). This is that
/// less c. It rises from 1/e to the ½ of Krichevsky and Trofimov.
pub(crate) fn snml_bonus(count: f64) -> f64 {
    if count < 1e-20 {
        return 1.0 / std::f64::consts::E;
    }
    let grown = Ratio { top: count + 1.0, bottom: count, excess: 1.0, likely_one: true };
    1.0 + (count + 1.0) * exp_m1(-count * grown.gamma_deviance())
}

fn gained_bonuses(summary: &[f64]) -> f64 {
    counts(summary).map(|count| snml_bonus(count) - snml_bonus(0.0)).sum()
}

impl Family for Categorical {
    type Fit = ();

    fn describe(&self) -> Description {
        let last = self.symbols - 1;
        let support = format!("codes from 0 to {last}");
        let about = Description::new("categorical", last, Outcomes::Symbols, support);
        Description { warmup: 0, needs_no_start: true, ..about }
            .argument("categories", self.labels.clone().map_or(self.symbols.into(), Value::Array))
            .with_exact(&[Strategy::Bayes, Strategy::Snml, Strategy::Kt, Strategy::Laplace])
    }

    fn prepare(&mut self, options: &Options) -> Result<()> {
        self.keeps_bonuses =
            options.strategy == Some(Strategy::Snml) && options.half_life.is_none();
        Ok(())
    }

    fn summary_len(&self) -> usize {
        COUNTS + self.symbols
    }

    #[inline]
    fn supports(&self, x: &[f64]) -> bool {
        self.has_code(x[0])
    }

    #[inline]
    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        let slot = COUNTS + symbol(x);
        if self.keeps_bonuses {
            summary[BONUSES] += snml_bonus(summary[slot] + 1.0) - snml_bonus(summary[slot]);
        }
        summary[slot] += if summary[UNIT] == 0.0 { 1.0 } else { summary[UNIT].recip() };
        summary[0] += 1.0;
        true
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        let unit = unit(summary);
        for (stored, added) in summary[COUNTS..].iter_mut().zip(counts(other)) {
            *stored = *stored * unit + added;
        }
        (summary[0], summary[UNIT]) = (summary[0] + other[0], 0.0);
        if self.keeps_bonuses {
            summary[BONUSES] = gained_bonuses(summary);
        }
    }

    #[inline]
    fn discount(&self, summary: &mut [f64], factor: f64) {
        let unit = unit(summary);
        (summary[0], summary[UNIT]) = (summary[0] * factor, unit * factor);
        if summary[UNIT] < SMALLEST_UNIT {
            summary[COUNTS..].iter_mut().for_each(|stored| *stored = *stored * unit * factor);
            summary[UNIT] = 0.0;
        }
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let bonuses = if self.keeps_bonuses { gained_bonuses(summary) } else { 0.0 };
        (SMALLEST_UNIT..=1.0).contains(&unit(summary))
            && summary[COUNTS..].iter().all(|&stored| stored >= 0.0)
            && (counts(summary).sum::<f64>() - summary[0]).abs() <= 1e-6 * summary[0]
            && (summary[BONUSES] - bonuses).abs() <= 1e-6 * bonuses
    }

    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        let shares = proportions("categorical", &start.x0, self.symbols, 1.0)?;
        Ok(Self::summary_of(start.n0, shares.iter().map(|share| share * start.n0)))
    }

    fn default_start(&self, strategy: Strategy) -> Option<Vec<f64>> {
        let count = prior_count(strategy, self.symbols);
        let weight = if strategy.is_exact() { count * self.symbols as f64 } else { 1.0 };
        Some(Self::summary_of(weight, std::iter::repeat_n(count, self.symbols)))
    }

    // A fake outcome has passed this test itself, and keeps every count above zero.
    #[inline]
    fn is_degenerate(&self, past: Past<'_>) -> bool {
        past.share == 0.0 && counts(past.summary).any(|count| count <= 0.0)
    }

    #[inline]
    fn fit(&self, _: Past<'_>, _: Option<&()>) -> Option<()> {
        Some(())
    }

    #[inline]
    fn carrier(&self, _: &[f64]) -> f64 {
        0.0
    }

    #[inline]
    fn surprise(&self, past: Past<'_>, (): &(), x: &[f64]) -> Surprise {
        surprise_of(past.weight(), pooled_count(past, symbol(x)))
    }

    #[inline]
    fn gain(&self, past: Past<'_>, (): &(), x: &[f64], _: Surprise) -> Option<f64> {
        Some(step_deviance(pooled_count(past, symbol(x))) - step_deviance(past.weight()))
    }

    #[inline]
    fn exact(&self, strategy: Strategy, past: Past<'_>, (): &(), x: &[f64]) -> Option<Exact> {
        if strategy != Strategy::Snml {
            // Under a Dirichlet prior, Bayes is the plug-in with that prior's counts.
            let surprise = self.surprise(past, &(), x);
            return Some(Exact { loss: surprise.loss, regret: self.gain(past, &(), x, surprise)? });
        }
        let (weight, count) = (past.weight(), pooled_count(past, symbol(x)));
        let (bonuses, bonus) = (self.snml_bonuses(past.summary), snml_bonus(weight));
        let (top, bottom) = (weight + bonuses, weight + bonus);
        Some(Exact {
            loss: Ratio::of(top, count + snml_bonus(count)).ln(),
            regret: Ratio { top, bottom, excess: bonuses - bonus, likely_one: true }.ln(),
        })
    }

    fn range(&self, (): &()) -> Option<[f64; 2]> {
        Some([0.0, (self.symbols - 1) as f64])
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        let seen = counts(summary).filter(|&count| count > 0.0);
        seen.map(|count| count * Ratio::of(summary[0], count).ln()).sum()
    }

    #[inline]
    fn hindsight_growth(&self, summary: &[f64], x: &[f64]) -> Option<f64> {
        let growth = |count: f64| if count > 0.0 { likelihood_growth(count) } else { 0.0 };
        Some(growth(summary[0]) - growth(summary[COUNTS + symbol(x)]))
    }

    fn start_cost(&self, past: Past<'_>) -> Option<f64> {
        let (n, n0, weight) = (past.summary[0], past.start[0], past.weight());
        let cost = |(count, fake): (f64, f64)| {
            let (bottom, excess) =
                ((count + fake) * (n / weight), count * (n0 / weight) - fake * (n / weight));
            let moved = Ratio { top: count, bottom, excess, likely_one: false };
            moved.poisson_deviance() + fake * Ratio::of(weight, count + fake).ln()
        };
        Some(counts(past.summary).zip(counts(past.start)).map(cost).sum())
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        vec![("p", Parameter::Vector(counts(summary).map(|count| count / summary[0]).collect()))]
    }

    fn nml(&self) -> Option<NmlForm> {
        Some(NmlForm::Symbols { trials: 1.0 })
    }

    fn blocks(&self) -> Option<&dyn Blocks> {
        Some(self)
    }
}
