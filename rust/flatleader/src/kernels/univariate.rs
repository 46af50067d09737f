//! Chooses the vector kernels for a block. Whatever they cannot do to full accuracy, they leave
//! to the scalar path.

use super::passes::{Exactly, Follow, Losses, Refit, Regret, Sink};
use super::scanner::Stretch;
use super::step::Single;
use super::summarise::{Discounted, Summarise};
use super::tails::{Fitted, TailSink, Tailed, Unfold};
use super::tile::Forgetting;
use super::totals::{Accumulate, Hindsights, StartCosts};
use crate::data::outputs::Outputs;
use crate::family::univariate::adapter::Solved;
use crate::family::univariate::likelihood::SMALLEST_SIZE;
use crate::family::univariate::moments::{Moments, is_natural, size};
use crate::family::univariate::{Gain, Likelihood, Order, Point, Statistic, Univariate};
use crate::family::{Block, Blocks, FLOOR, Scratch};
use crate::math::lanes::Instructions;
use crate::method::regret::{Exact, View};
use crate::method::strategy::Strategy;

impl<U: Univariate> Blocks for U {
    fn summarise(&self, block: Block<'_>, scratch: &mut Scratch, summaries: &mut [f64]) -> bool {
        let Block { rows, settings, instructions, .. } = block;
        let with_totals = !settings.skips_totals;
        let moments = instructions.run(Summarise { family: self, rows, scratch, with_totals });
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
        let [ys, seconds] = scratch.statistics(rows);
        let stretch = |moments: Moments| Stretch {
            likelihood: self.likelihood(),
            statistics: [&ys[first..], &seconds[first..]],
            moments: moments.pivoted(scratch.pivot),
            next_block: block.address.wrapping_add(8 * block.stride),
            instructions: block.instructions,
        };
        let scoring = Scoring {
            block,
            unsmoothed: settings
                .calibration
                .and_then(|memory| Moments::unsmoothed::<U>(settings.past(summaries), memory)),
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
        U::Likelihood::score_block(&scoring, self.order(), balance, outputs)
    }

    #[inline(always)]
    fn step(&self, summary: &mut [f64], start: Option<&[f64]>, x: f64) -> Option<Exact> {
        if const { matches!(U::Likelihood::GAIN, Gain::Refit) || U::Likelihood::SPREADS > 1 } {
            return None;
        }
        Instructions::Widest.run(Single { family: self, summary, start, x })
    }
}

/// As a method of the likelihood, its kernels compile in that likelihood's own codegen unit, and
/// so in parallel with the others.
trait ScoreBlock: Likelihood {
    fn score_block(
        _: &Scoring<'_, Self>,
        _: Order,
        balance: f64,
        _: &mut Outputs<'_>,
    ) -> Option<f64>;
}

impl<L: Likelihood> ScoreBlock for L {
    #[inline(never)]
    fn score_block(
        scoring: &Scoring<'_, L>,
        order: Order,
        balance: f64,
        outputs: &mut Outputs<'_>,
    ) -> Option<f64> {
        let skips_losses = scoring.block.settings.skips_losses;
        let total = if skips_losses { 0.0 } else { scoring.write(balance, outputs)? };
        (!outputs.wants_tails() || scoring.write_tails(order, outputs)?).then_some(total)
    }
}

/// A block to score. It depends on the likelihood alone, so families that share one share the code.
struct Scoring<'a, L> {
    block: Block<'a>,
    /// The outcomes, joining the estimate that forecasts them.
    forecasts: Stretch<'a, L>,
    /// What takes the place of that estimate for calibrated tails, if anything does.
    unsmoothed: Option<Moments>,
    /// The outcomes, joining all earlier ones with no fake outcome and no discount.
    seen: Stretch<'a, L>,
    start: Option<Moments>,
    resolution: f64,
    carriers: &'a [f64],
}

impl<L: Likelihood> Scoring<'_, L> {
    #[inline]
    fn write(&self, balance: f64, outputs: &mut Outputs<'_>) -> Option<f64> {
        let Block { settings, instructions, .. } = self.block;
        let is_plain = self.start.is_none() || is_natural::<L>();
        let has_tails = self.has_fitted_tails()
            || (self.forecasts.likelihood.conjugate().is_some() && !settings.strategy.is_exact());
        if (outputs.wants_tails() && !has_tails) || (outputs.wants_totals() && !is_plain) {
            return None;
        }
        let (losses, entries) = (outputs.losses.as_deref_mut(), outputs.regrets.as_deref_mut());
        let total = self
            .total(Sink { carriers: self.carriers, losses, entries, stride: self.block.stride })
            .filter(|total| total.is_finite())?;

        let mut spare = Vec::new();
        if outputs.hindsights.is_none() && outputs.regrets.is_some() && settings.sums_losses() {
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
            if settings.sums_losses() {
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

    fn has_fitted_tails(&self) -> bool {
        let settings = self.block.settings;
        settings.calibration.is_some()
            || L::HAS_PLUGIN_TAILS && settings.strategy == Strategy::Plugin
    }

    /// Writes the tails of a block that has been scored, and returns whether they are all numbers.
    #[inline]
    fn write_tails(&self, order: Order, outputs: &mut Outputs<'_>) -> Option<bool> {
        let Block { rows, first, settings, instructions, .. } = self.block;
        let (mut forgetting, least_size) = self.forgetting()?;
        let mut stretch = self.forecasts;
        if let Some(moments) = self.unsmoothed {
            stretch.moments = moments;
            forgetting = forgetting.map(|own| Forgetting { top_up: Moments::default(), ..own });
        }
        let write = |sink: TailSink<'_>| match settings.calibration {
            _ if order == Order::Unknown => false,
            memory if self.has_fitted_tails() => {
                instructions.run(Fitted { stretch, memory, forgetting, least_size, sink })
            }
            _ => stretch.likelihood.conjugate().is_some_and(|conjugate| {
                instructions.run(Tailed(stretch, conjugate, settings.strategy, forgetting, sink))
            }),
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
    fn forgetting(&self) -> Option<(Option<Forgetting>, f64)> {
        let Some(decay) = self.block.settings.decay else { return Some((None, L::SMALLEST)) };
        let top_up = self.start.unwrap_or_default().discounted(1.0 - decay);
        let floor = if self.start.is_none() {
            FLOOR * size::<L, f64>(&self.seen.moments.estimate())
        } else {
            0.0
        };
        let can_follow =
            decay.powi(L::LEAST_HALF_LIFE) >= 0.499 && (self.start.is_none() || L::PARAMETERS == 1);
        let least_size = SMALLEST_SIZE.max(1e30 * floor).max(self.resolution);
        can_follow.then_some((Some(Forgetting { decay, top_up }), least_size))
    }

    /// Runs the kernel that suits the strategy, and returns the sum of its entries.
    #[inline]
    fn total(&self, sink: Sink<'_>) -> Option<f64> {
        let (Block { settings, instructions, .. }, stretch) = (self.block, self.forecasts);
        let strategy = settings.strategy;
        let (forgetting, least_size) = self.forgetting()?;
        if strategy.is_exact() {
            let conjugate = stretch.likelihood.conjugate()?;
            let kernel = Exactly(stretch, conjugate, strategy, sink, forgetting, least_size);
            return Some(instructions.run(kernel));
        }
        if forgetting.is_some() || settings.skips_totals {
            return Some(instructions.run(Losses(stretch, strategy, sink, forgetting, least_size)));
        }
        let Solved { estimate, fit, .. } =
            Solved::new(&stretch.likelihood, &stretch.moments, None, false)?;
        Some(if const { matches!(L::GAIN, Gain::Refit) } {
            let outcome = Point::at(stretch.statistics.map(|axis| axis[0])).from(estimate.mean);
            let surprise = stretch.likelihood.surprise(&estimate, &fit, outcome);
            let first = View { surprise, entropy: stretch.likelihood.entropy(&estimate, &fit) };
            instructions.run(Refit(stretch, strategy, sink, first))
        } else if sink.losses.is_some() {
            instructions.run(Follow::<L, true>(stretch, strategy, sink))
        } else if sink.entries.is_none()
            && strategy == Strategy::Flattened
            && let regret = instructions.run(Regret(stretch))
            && regret.is_finite()
        {
            regret
        } else {
            instructions.run(Follow::<L, false>(stretch, strategy, sink))
        })
    }
}
