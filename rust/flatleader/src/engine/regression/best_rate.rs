//! The maximum likelihood of a negative binomial rate, with each pass in the vector kernels.

use super::counts::{Counts, Split};
use super::kernels::{Block, carriers_of};
use super::likelihood::{Dispersion, Pass};
use super::maximum::{Found, LAST_FALL, descend};
use super::mixing::mixing_slopes;
use super::rate::Totals;
use super::steps::Regression;
use crate::data::rows::{Buffers, Rows};
use crate::data::run::Run;
use crate::data::score::numbers;
use crate::engine::Fit;
use crate::error::Result;
use crate::math::lanes::{Instructions, Kernel, Real, Sum, cursors};

impl Regression {
    /// The best fit to `rows`, which have these totals, unless every count is zero.
    pub(super) fn best_rate(
        &self,
        Totals { hits, size, .. }: Totals,
        r: Dispersion,
        rows: Rows<'_>,
        run: Run<'_>,
    ) -> Result<Option<Fit>> {
        if hits == 0.0 {
            return Ok(None);
        }
        let pass = |theta: &[f64], r, _| self.pass_at(theta[0], r, rows, run);
        let Found { theta, dispersion, loss, .. } =
            descend(pass, vec![hits.ln() - size.ln()], r, LAST_FALL)?;
        let parameters = numbers([("rate", theta[0].exp()), ("r", dispersion)]);
        Ok(Some(Fit { hindsight: loss, parameters }))
    }

    fn pass_at(
        &self,
        eta: f64,
        (r, is_free): Dispersion,
        rows: Rows<'_>,
        run: Run<'_>,
    ) -> Result<Pass> {
        let (mut buffers, mut masked) = (<[Buffers; 2]>::default(), Vec::new());
        let (mut sums, mut largest, step) = ([0.0; 5], 0.0_f64, self.chunk_rows());
        let table = if is_free { &[] } else { self.learner.carriers() };
        for first in (0..rows.len()).step_by(step) {
            run.check()?;
            let [read, kept] = &mut buffers;
            let mut chunk = rows.chunk(first..rows.len().min(first + step), read)?;
            let sizes = self.reader.sizes(&chunk).unwrap_or_default();
            if !chunk
                .outcomes
                .iter()
                .zip(sizes)
                .fold(true, |all, (y, size)| all & (y * 0.0 < *size))
            {
                chunk = chunk.masked(&mut masked).present(kept);
            }
            let (counts, sizes) = (chunk.outcomes, self.reader.sizes(&chunk).unwrap_or_default());
            let block = Block { family: Counts::with_r(r), counts, sizes };
            let kernel = Derive { block, rate: eta.exp(), r, is_free, table };
            let mut found = run.instructions.run(kernel);
            if !found.0.iter().sum::<f64>().is_finite() {
                found = Instructions::Portable.run(kernel);
            }
            sums.iter_mut().zip(found.0).for_each(|(sum, term)| *sum += term);
            largest = largest.max(found.1);
        }
        let [loss, score, curvature, slopes @ ..] = sums;
        let factor = vec![curvature, eta + score / curvature, 0.0];
        Ok(Pass { loss, rows: rows.len() as f64, largest, slopes, factor, ..Pass::default() })
    }
}

/// Finds a block's loss, its score and curvature in the log rate, and the slopes in a free r; and
/// the greatest count or mean.
#[derive(Clone, Copy)]
struct Derive<'a> {
    block: Block<'a>,
    rate: f64,
    r: f64,
    is_free: bool,
    table: &'a [f64],
}

impl Kernel for Derive<'_> {
    type Output = ([f64; 5], f64);
    const REGISTERS: usize = 2;

    #[inline(always)]
    fn run<T: Real>(self, zero: T) -> Self::Output {
        let Self { block: Block { family, counts, sizes }, rate, r, is_free, table } = self;
        let all = || cursors(zero, 0..counts.len(), counts.len());
        let ([mut loss, mut score, mut curvature, mut first, mut second], mut largest) =
            ([Sum::new(zero); 5], zero);
        for cursor in all() {
            let (count, mean) = (cursor.load(counts), cursor.load(sizes) * rate);
            let (outcome, centre) = (Split::of(count, zero), Split::of(mean, zero));
            loss.add(cursor.live(family.deviance(outcome, centre, count - mean, false)));
        }
        for cursor in all() {
            let (count, mean) = (cursor.load(counts), cursor.load(sizes) * rate);
            let share = (mean * r.recip() + 1.0).inverse();
            loss.add(cursor.live(carriers_of(family, count, table)));
            score.add(cursor.live((count - mean) * share));
            curvature.add(cursor.live((count * r.recip() + 1.0) * share * (mean * share)));
            largest = largest.at_least(count.at_least(mean));
        }
        if is_free && r.is_finite() {
            for cursor in all() {
                let [slope, bend] =
                    mixing_slopes(r, cursor.load(counts), cursor.load(sizes) * rate);
                first.add(cursor.live(slope));
                second.add(cursor.live(bend));
            }
        }
        let sums = [loss.total(), score.total(), curvature.total(), first.total(), second.total()];
        (sums, largest.greatest())
    }
}
