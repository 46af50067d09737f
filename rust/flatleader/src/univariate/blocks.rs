//! Chooses the vector kernels for a block. Whatever they cannot do to full accuracy, they leave
//! to the scalar path.

use super::adapter::Solved;
use super::moments::{Moments, SMALLEST_SIZE, is_natural, size};
use super::outlook::{TailSink, Tailed, Unfold};
use super::passes::{Accumulate, Conjugate, Follow, Forget, Hindsights, Refit, Sink, StartCosts};
use super::scanner::{Forgetting, Stretch};
use super::summarise::{Discounted, Summarise};
use super::{Likelihood, Order, Point, Statistic, Univariate};
use crate::engine::{FLOOR, Settings};
use crate::lanes::Instructions;
use crate::outputs::Outputs;
use crate::regret::View;

/// The rows of a block, none of them missing.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub(crate) rows: &'a [f64],
    /// The first row to score.
    pub(crate) first: usize,
    /// The numbers from this block to the next that the same thread is likely to take.
    pub(crate) stride: usize,
    pub(crate) settings: &'a Settings,
    pub(crate) instructions: Instructions,
}

/// What summarising a block leaves for scoring it.
#[derive(Default)]
pub struct Scratch {
    pub(crate) keeps_carriers: bool,
    pub(super) statistics: [Vec<f64>; 2],
    pub(super) carriers: Vec<f64>,
    /// The axes that `statistics` holds: none where the statistic is the outcome.
    axes: usize,
    pivot: f64,
    /// A variance below this has lost digits to the rounding of the block's logarithms.
    resolution: f64,
}

impl Scratch {
    pub(super) fn prepare(&mut self, len: usize, axes: usize) {
        self.axes = axes;
        let carriers = self.keeps_carriers.then_some(&mut self.carriers);
        for buffer in self.statistics[..axes].iter_mut().chain(carriers) {
            buffer.resize(len.max(buffer.len()), 0.0);
        }
    }

    /// Both axes of the statistic. An unused axis is the rows themselves.
    #[inline]
    pub(super) fn statistics<'a>(&'a self, rows: &'a [f64]) -> [&'a [f64]; 2] {
        [0, 1]
            .map(|axis| if axis < self.axes { &self.statistics[axis][..rows.len()] } else { rows })
    }
}

/// A family's vector kernels. `summaries` is the summary of all outcomes and, with a half-life,
/// that of the discounted ones.
pub trait Blocks: Sync {
    /// Writes the summaries of a block, or returns false if it holds anything unusual.
    fn summarise(&self, block: Block<'_>, scratch: &mut Scratch, summaries: &mut [f64]) -> bool;

    /// Scores the block just summarised, from `summaries` of at least one outcome past the
    /// warm-up. Returns what it adds to a ledger that stands at `balance`, or `None`.
    fn score(
        &self,
        block: Block<'_>,
        scratch: &Scratch,
        summaries: &[f64],
        balance: f64,
        outputs: &mut Outputs<'_>,
    ) -> Option<f64>;
}

impl<U: Univariate> Blocks for U {
    fn summarise(&self, block: Block<'_>, scratch: &mut Scratch, summaries: &mut [f64]) -> bool {
        let Block { rows, settings, instructions, .. } = block;
        let moments = instructions.run(Summarise { family: self, rows, scratch });
        let Some(moments) = moments.filter(Moments::is_finite) else { return false };
        (scratch.pivot, scratch.resolution) = (moments.pivot, 0.0);
        let (seen, recent) = summaries.split_at_mut(Moments::len::<U>());
        if let Some(decay) = settings.decay {
            let (likelihood, statistics) = (self.likelihood(), scratch.statistics(rows));
            let discounted = instructions.run(Discounted { likelihood, statistics, decay });
            if U::STATISTIC == Statistic::Logarithm {
                scratch.resolution = 1e-10 * (moments.anchor[0].powi(2) + moments.spread[0]);
                if discounted.estimate().spread[0] < scratch.resolution {
                    return false;
                }
            }
            Moments { pivot: moments.pivot, ..discounted }.store::<U>(recent);
        }
        moments.store::<U>(seen);
        true
    }

    fn score(
        &self,
        block: Block<'_>,
        scratch: &Scratch,
        summaries: &[f64],
        balance: f64,
        outputs: &mut Outputs<'_>,
    ) -> Option<f64> {
        let Block { rows, first, settings, .. } = block;
        let stretch = |moments: Moments| Stretch {
            likelihood: self.likelihood(),
            statistics: scratch.statistics(rows).map(|axis| &axis[first..]),
            moments: moments.pivoted(scratch.pivot),
            next_block: (rows, block.stride),
        };
        let scoring = Scoring {
            block,
            forecasts: stretch(Moments::pooled(self, settings.past(summaries))),
            seen: stretch(Moments::load::<U>(summaries)),
            start: settings.start.as_deref().map(Moments::load::<U>),
            resolution: scratch.resolution,
            carriers: if scratch.keeps_carriers {
                &scratch.carriers[first..rows.len()]
            } else {
                &[]
            },
        };
        let total = scoring.write(balance, outputs)?;
        (!outputs.wants_tails() || scoring.write_tails(self.order(), outputs)?).then_some(total)
    }
}

/// A block to score. It depends on the likelihood alone, so families that share one share the code.
struct Scoring<'a, L> {
    block: Block<'a>,
    /// The outcomes, joining the estimate that forecasts them.
    forecasts: Stretch<'a, L>,
    /// The outcomes, joining all earlier ones with no fake outcome and no discount.
    seen: Stretch<'a, L>,
    start: Option<Moments>,
    resolution: f64,
    carriers: &'a [f64],
}

impl<L: Likelihood> Scoring<'_, L> {
    fn write(&self, balance: f64, outputs: &mut Outputs<'_>) -> Option<f64> {
        let Block { settings, instructions, .. } = self.block;
        let is_plain = self.start.is_none() || is_natural::<L>();
        let has_tails = L::HAS_LANE_TAILS && !settings.strategy.is_exact();
        if (outputs.wants_tails() && !has_tails) || (outputs.wants_totals() && !is_plain) {
            return None;
        }
        let (losses, entries) = (outputs.losses.as_deref_mut(), outputs.regrets.as_deref_mut());
        let total = self
            .total(Sink { carriers: self.carriers, losses, entries })
            .filter(|total| total.is_finite())?;

        let mut spare = Vec::new();
        if outputs.hindsights.is_none() && outputs.regrets.is_some() && settings.books_losses() {
            spare.resize(self.carriers.len(), 0.0);
        }
        let hindsights = outputs.hindsights.as_deref_mut().unwrap_or(&mut spare);
        if !hindsights.is_empty()
            && !instructions.run(Hindsights(self.seen, self.carriers, hindsights)).is_finite()
        {
            return None;
        }
        if let Some(regrets) = outputs.regrets.as_deref_mut() {
            instructions.run(Accumulate(regrets, balance));
            if settings.books_losses() {
                regrets
                    .iter_mut()
                    .zip(hindsights)
                    .for_each(|(regret, hindsight)| *regret -= *hindsight);
            } else if let Some(start) = self.start
                && const { is_natural::<L>() }
            {
                instructions.run(StartCosts(self.seen, start, regrets)).is_finite().then_some(())?;
            }
        }
        Some(total)
    }

    /// Writes the tails of a block that has been scored, and returns whether they are all numbers.
    fn write_tails(&self, order: Order, outputs: &mut Outputs<'_>) -> Option<bool> {
        if !L::HAS_LANE_TAILS || order == Order::Unknown {
            return None;
        }
        let Block { rows, first, settings, instructions, .. } = self.block;
        let forgetting = match settings.decay {
            Some(decay) => Some(self.forgetting(decay)?.0),
            None => None,
        };
        let write = |sink: TailSink<'_>| {
            instructions.run(Tailed(self.forecasts, settings.strategy, forgetting, sink))
        };
        let sink = TailSink(outputs.lower_tails.as_deref_mut(), outputs.upper_tails.as_deref_mut());
        let Order::Symmetric(centre) = order else { return Some(write(sink)) };
        let distances = &mut vec![0.0; rows.len() - first];
        let are_numbers = write(TailSink(None, Some(distances)));
        instructions.run(Unfold { outcomes: &rows[first..], centre, distances, sink });
        Some(are_numbers)
    }

    /// How the scan forgets, and the size below which it must not trust an estimate.
    /// `None` where the scan cannot follow.
    fn forgetting(&self, decay: f64) -> Option<(Forgetting, f64)> {
        let top_up = self.start.unwrap_or_default().discounted(1.0 - decay);
        let floor = if self.start.is_none() {
            FLOOR * size::<L, f64>(&self.seen.moments.estimate())
        } else {
            0.0
        };
        let can_follow = decay.powi(4) >= 0.499 && (self.start.is_none() || L::PARAMETERS == 1);
        let least_size = SMALLEST_SIZE.max(1e30 * floor).max(self.resolution);
        can_follow.then_some((Forgetting { decay, top_up }, least_size))
    }

    /// Runs the kernel that suits the strategy, and returns the sum of its entries.
    fn total(&self, sink: Sink<'_>) -> Option<f64> {
        let (Block { settings, instructions, .. }, stretch) = (self.block, self.forecasts);
        let strategy = settings.strategy;
        let (forgetting, least_size) = match settings.decay {
            Some(decay) => {
                self.forgetting(decay).map(|(forgetting, size)| (Some(forgetting), size))?
            }
            None => (None, SMALLEST_SIZE),
        };
        if L::HAS_EVIDENCE && strategy.is_exact() {
            return Some(
                instructions.run(Conjugate(stretch, strategy, sink, forgetting, least_size)),
            );
        }
        if let Some(forgetting) = forgetting {
            return Some(instructions.run(Forget(stretch, strategy, sink, forgetting, least_size)));
        }
        let Solved { estimate, fit, .. } =
            Solved::new(&stretch.likelihood, &stretch.moments, None, false)?;
        Some(if !L::HAS_DIVERGENCE {
            let outcome = Point::at(stretch.statistics.map(|axis| axis[0])).from(estimate.mean);
            let surprise = stretch.likelihood.surprise(&estimate, &fit, outcome);
            let first = View { surprise, entropy: stretch.likelihood.entropy(&estimate, &fit) };
            instructions.run(Refit(stretch, strategy, sink, first))
        } else if sink.losses.is_some() {
            instructions.run(Follow::<L, true>(stretch, strategy, sink))
        } else {
            instructions.run(Follow::<L, false>(stretch, strategy, sink))
        })
    }
}
