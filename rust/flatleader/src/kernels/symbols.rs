//! Vector kernels for the categorical and multinomial families. A plain loop runs the counts
//! along and notes what each forecast needs; the logarithms are then taken a vector at a time.
//! Per-row totals, tails and the other strategies are left to the scalar path.

use crate::data::outputs::{Outputs, put};
use crate::family::categorical::{count_of, step_deviance, surprise_of};
use crate::family::multinomial::{mean_counts, share_of_gain, share_of_surprise, summary_of};
use crate::family::{Block, Blocks, Categorical, Family, Multinomial, Scratch, Settings};
use crate::math::lanes::{Kernel, Real, cursors};
use crate::math::special::Ratio;
use crate::method::strategy::Strategy;

/// The numbers that are noted before a kernel takes them: few enough to stay in cache.
const BATCH: usize = 512;
/// Up to here one float holds a mean count to all the digits that a loss needs.
const MOST_TRIALS: f64 = 1e6;

fn wants_more_than_losses(outputs: &Outputs<'_>) -> bool {
    outputs.wants_totals() || outputs.wants_tails()
}

/// Scores symbols that had these counts out of these weights, and adds up the terms of the running sum.
struct Symbols<'a> {
    settings: &'a Settings,
    parameters: usize,
    weights: &'a [f64],
    counts: &'a [f64],
    losses: Option<&'a mut [f64]>,
}

impl Kernel for Symbols<'_> {
    type Output = f64;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(mut self, zero: T) -> f64 {
        let (rows, mut entries) = (self.counts.len(), zero);
        let sums_losses = self.settings.sums_losses() || self.settings.skips_totals;
        for at in cursors(zero, 0..rows, rows) {
            let weight = at.load(self.weights);
            // Rounding must not lift a count above the weight.
            let count = at.load(self.counts).at_most(weight);
            let surprise = surprise_of(weight, count);
            let flattened =
                self.settings.strategy.log_factor(surprise.quadratic, weight, self.parameters);
            let entry = if sums_losses {
                surprise.loss
            } else {
                step_deviance(count) - step_deviance(weight)
            };
            entries = entries + at.live(entry - flattened);
            if let Some(losses) = &mut self.losses {
                at.store(surprise.loss - flattened, losses);
            }
        }
        entries.total()
    }
}

struct AreCodes<'a>(&'a Categorical, &'a [f64]);

impl Kernel for AreCodes<'_> {
    type Output = bool;
    const REGISTERS: usize = 4;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> bool {
        let Self(family, rows) = self;
        for cursor in cursors(zero, 0..rows.len(), rows.len()) {
            if !T::all(family.has_code(cursor.load(rows))) {
                return false;
            }
        }
        true
    }
}

impl Blocks for Categorical {
    fn summarise(&self, block: Block<'_>, _: &mut Scratch, summaries: &mut [f64]) -> bool {
        if !block.instructions.run(AreCodes(self, block.rows)) {
            return false;
        }
        let (seen, recent) = summaries.split_at_mut(self.summary_len());
        self.follow(seen, block.rows, None, |_, _, _, _| ());
        if block.settings.decay.is_some() {
            self.follow(recent, block.rows, block.settings.decay, |_, _, _, _| ());
        }
        true
    }

    fn score(
        &self,
        Block { rows, first, settings, instructions, .. }: Block<'_>,
        _: &Scratch,
        summaries: &[f64],
        _: f64,
        outputs: &mut Outputs<'_>,
    ) -> Option<f64> {
        (settings.strategy != Strategy::Snml && !wants_more_than_losses(outputs)).then_some(())?;
        let past = settings.past(summaries);
        let (mut summary, parameters) = (past.summary.to_vec(), self.symbols - 1);
        let fake_weight = past.share * past.start[0];
        let fakes: Vec<_> =
            (0..self.symbols).map(|own| past.share * count_of(past.start, own)).collect();
        let (mut weights, mut counts, mut entries) = ([0.0; BATCH], [0.0; BATCH], 0.0);
        for (batch, codes) in rows[first..].chunks(BATCH).enumerate() {
            self.follow(&mut summary, codes, settings.decay, |row, symbol, weight, count| {
                weights[row % BATCH] = weight + fake_weight;
                counts[row % BATCH] = count + fakes[symbol];
            });
            let (weights, counts) = (&weights[..codes.len()], &counts[..codes.len()]);
            let losses = outputs.losses.as_mut().map(|losses| &mut losses[batch * BATCH..]);
            entries += instructions.run(Symbols { settings, parameters, weights, counts, losses });
        }
        entries.is_finite().then_some(entries)
    }
}

/// Adds up the Poisson deviances of counts from their means.
struct Deviances<'a> {
    counts: &'a [f64],
    means: &'a [f64],
}

impl Kernel for Deviances<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> f64 {
        let (cells, mut sum) = (self.counts.len(), zero);
        for at in cursors(zero, 0..cells, cells) {
            let ratio = Ratio::of(at.load(self.counts), at.load(self.means));
            sum = sum + at.live(ratio.poisson_deviance());
        }
        sum.total()
    }
}

/// Finds each count's share of the loss, of Q and of the gain. The last two replace the means
/// and the weights that they are found from.
struct Cells<'a> {
    counts: &'a [f64],
    losses: &'a mut [f64],
    means: &'a mut [f64],
    weights: &'a mut [f64],
    sums_losses: bool,
}

impl Kernel for Cells<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Real>(self, zero: T) {
        let cells = self.counts.len();
        for at in cursors(zero, 0..cells, cells) {
            let ratio = Ratio::of(at.load(self.counts), at.load(self.means));
            let surprise = share_of_surprise(ratio);
            at.store(surprise.loss, self.losses);
            at.store(surprise.quadratic, self.means);
            if !self.sums_losses {
                at.store(share_of_gain(ratio, at.load(self.weights)), self.weights);
            }
        }
    }
}

impl Blocks for Multinomial {
    fn summarise(&self, block: Block<'_>, _: &mut Scratch, summaries: &mut [f64]) -> bool {
        let rows = block.rows.chunks_exact(self.dim);
        if self.trials > MOST_TRIALS || !rows.clone().all(|x| self.supports(x)) {
            return false;
        }
        let mean_with = |decay: f64| {
            let (mut weight, mut totals) = (0.0, vec![0.0; self.dim]);
            for x in rows.clone() {
                weight = weight * decay + 1.0;
                totals.iter_mut().zip(x).for_each(|(total, count)| *total = *total * decay + count);
            }
            totals.iter_mut().for_each(|total| *total /= weight);
            (weight, totals)
        };
        let (weight, means) = mean_with(1.0);
        let tiled = means.repeat(BATCH.div_ceil(self.dim));
        let deviances = |counts| block.instructions.run(Deviances { counts, means: &tiled });
        let least = rows.clone().map(|x| self.carrier(x)).sum::<f64>()
            + block.rows.chunks(tiled.len()).map(deviances).sum::<f64>();
        let (seen, recent) = summaries.split_at_mut(self.summary_len());
        seen.copy_from_slice(&summary_of(weight, least, &means));
        if let Some((weight, means)) = block.settings.decay.map(mean_with) {
            // Nothing asks for the least loss of discounted outcomes.
            recent.copy_from_slice(&summary_of(weight, 0.0, &means));
        }
        true
    }

    fn score(
        &self,
        Block { rows, first, settings, instructions, .. }: Block<'_>,
        _: &Scratch,
        summaries: &[f64],
        _: f64,
        outputs: &mut Outputs<'_>,
    ) -> Option<f64> {
        (!settings.strategy.is_exact() && !wants_more_than_losses(outputs)).then_some(())?;
        let (dim, past, decay) =
            (self.dim, settings.past(summaries), settings.decay.unwrap_or(1.0));
        let totals_of = |summary: &[f64]| -> Vec<f64> {
            mean_counts(summary).map(|mean| mean.value() * summary[0]).collect()
        };
        let (mut totals, fakes, mut own) =
            (totals_of(past.summary), totals_of(past.start), past.summary[0]);
        let (batch_rows, sums_losses) =
            (BATCH.div_ceil(dim), settings.sums_losses() || settings.skips_totals);
        let [mut losses, mut means, mut weights] = [(); 3].map(|()| vec![0.0; batch_rows * dim]);
        let (mut row_weights, mut entries) = (vec![0.0; batch_rows], 0.0);

        for (batch, counts) in rows[first * dim..].chunks(batch_rows * dim).enumerate() {
            for (row, x) in counts.chunks_exact(dim).enumerate() {
                let (cells, weight) = (row * dim..(row + 1) * dim, own + past.start[0]);
                let (per_weight, sums) = (weight.recip(), totals.iter_mut().zip(&fakes));
                for ((mean, (total, fake)), count) in
                    means[cells.clone()].iter_mut().zip(sums).zip(x)
                {
                    (*mean, *total) = ((*total + fake) * per_weight, *total * decay + count);
                }
                weights[cells].fill(weight);
                (row_weights[row], own) = (weight, own * decay + 1.0);
            }
            let (losses, means, weights) = (&mut losses[..], &mut means[..], &mut weights[..]);
            instructions.run(Cells { counts, losses, means, weights, sums_losses });
            for (row, x) in counts.chunks_exact(dim).enumerate() {
                let sum = |shares: &[f64]| shares[row * dim..][..dim].iter().sum::<f64>();
                let flattened = settings.strategy.log_factor(sum(means), row_weights[row], dim - 1);
                let loss = sum(losses) + self.carrier(x) - flattened;
                entries += if sums_losses { loss } else { sum(weights) - flattened };
                put(&mut outputs.losses, batch * batch_rows + row, loss);
            }
        }
        entries.is_finite().then_some(entries)
    }
}
