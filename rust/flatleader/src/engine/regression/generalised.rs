//! Generalised linear models in one pass: coefficients, their information, and a dispersion.

use super::counts::Split;
use super::dispersion::{self, Term};
use super::estimate::{Estimate, carrier};
use super::learner::{EachRow, Learner, Work, coefficients, in_factor, spread};
use super::newton::{self, Start, Step};
use super::response::{Response, Row};
use super::scaling::{self, Scaling};
use super::{maximum, prior};
use crate::data::score::Parameters;
use crate::engine::Fit;
use crate::error::Result;
use crate::math::special::Ratio;
use crate::math::triangular::{self, Triangular};

/// The number of rows, and their discounted weight.
const ROWS: usize = 0;
const WEIGHT: usize = 1;
const SLOPES: usize = 2;
/// The totals of the outcomes, or for the gamma family of their logarithms, and of the sizes.
const OUTCOMES: usize = 3;
const SIZES: usize = 4;
/// The least loss so far, prior included. For the gamma family it is the deviance. With a grid it
/// is what that least loss falls short of the grid's.
const LEAST: usize = 5;
/// For the gamma family, the prior's recent part in that. With a grid, the dispersion under which
/// the information was gathered.
const BASIS: usize = 6;
const HEADER: usize = 7;

/// The greatest variance of η that a forecast takes.
const MOST_LEVERAGE: f64 = 9.0;
/// A smaller gamma deviance is the rounding of an exact fit.
const LEAST_DEVIANCE: f64 = 1e-26;

#[derive(Clone, Copy)]
pub(super) struct Generalised {
    pub covariates: usize,
    pub response: Response,
    /// False where the model was given no covariates, not even none, and so reports a rate.
    pub has_slopes: bool,
}

struct Parts<S> {
    header: S,
    scales: S,
    priors: S,
    grid: S,
    factor: Triangular<S>,
}

impl Generalised {
    fn lens(&self) -> [usize; 4] {
        let grid = if self.response.has_grid() { dispersion::POINTS } else { 0 };
        [HEADER, self.covariates * scaling::LEN, self.covariates * prior::LEN, grid]
    }

    fn parts<'a>(&self, mut summary: &'a [f64]) -> Parts<&'a [f64]> {
        let [header, scales, priors, grid] =
            self.lens().map(|len| summary.split_off(..len).unwrap_or_default());
        Parts {
            header,
            scales,
            priors,
            grid,
            factor: Triangular::new(summary, self.covariates + 2),
        }
    }

    #[inline]
    fn parts_mut<'a>(&self, summary: &'a mut [f64]) -> Parts<&'a mut [f64]> {
        let [_, scales, priors, grid] = self.lens();
        let (header, rest) = summary.split_at_mut(HEADER);
        let (scales, rest) = rest.split_at_mut(scales);
        let (priors, rest) = rest.split_at_mut(priors);
        let (grid, rest) = rest.split_at_mut(grid);
        Parts { header, scales, priors, grid, factor: Triangular::new(rest, self.covariates + 2) }
    }

    fn is_gamma(&self) -> bool {
        matches!(self.response, Response::Gamma { .. })
    }

    /// The dispersion that the next forecast takes, unless it is a gamma shape.
    fn dispersion(&self, grid: &[f64]) -> f64 {
        match self.response.dispersion() {
            Some((_, Some(known))) => known,
            _ if grid.is_empty() => f64::INFINITY,
            _ => dispersion::estimate(grid),
        }
    }

    /// The first outcome sets a log mean, which has no prior.
    fn begin(&self, parts: &mut Parts<&mut [f64]>, row: &Row<'_>, work: &Work) {
        let mean = Split::of(row.y + if self.is_gamma() { 0.0 } else { 0.5 }, 0.0);
        let intercept = parts.factor.row_mut(0);
        intercept[0] = self.response.slope(row, mean, work.dispersion).information;
        intercept[self.covariates + 1] = mean.hits.ln() - row.size.ln();
        if self.response.has_grid() {
            self.learn_dispersion(parts.grid, row, mean, 0.0, work);
        } else if !self.is_gamma() {
            let family = self.response.counts(work.dispersion);
            parts.header[LEAST] =
                carrier(family, row.outcome()) + family.start_cost(row.y, row.size, 1.0);
        }
    }

    fn learn_dispersion(
        &self,
        grid: &mut [f64],
        row: &Row<'_>,
        mean: Split,
        leverage: f64,
        work: &Work,
    ) {
        let base = self.response.member(mean, f64::INFINITY).surprise(row.y).0;
        let (count, proportion) =
            (Term::of_count(row.y, mean.hits), Term::of_proportion(row.outcome(), mean));
        let (terms, doubt) = match self.response.is_proportion() {
            true => (&proportion[..], leverage * proportion[0].share * proportion[1].share),
            false => (&count[..], leverage),
        };
        // Beside a larger loss the terms would cancel to no digits.
        if base < 1e12 {
            dispersion::learn(grid, base, terms, doubt, work.instructions);
        } else {
            dispersion::learn_each(grid, doubt, |value| {
                self.response.member(mean, value).surprise(row.y).0
            });
        }
    }

    /// Takes back the information that the rows were given while the dispersion seemed milder.
    #[inline]
    fn rescale(
        &self,
        header: &mut [f64],
        priors: &mut [f64],
        factor: &mut Triangular<&mut [f64]>,
        size: f64,
        dispersion: f64,
    ) {
        let basis = header[BASIS];
        header[BASIS] += (dispersion - basis) / header[WEIGHT].max(1.0);
        if basis > 1.25 * dispersion {
            let (row, centre) =
                (Row { y: 0.0, size, covariates: &[] }, factor.row(0).1[self.covariates]);
            let information = |value| {
                self.response.slope(&row, self.response.mean(centre, size), value).information
            };
            let share = information(dispersion) / information(basis);
            factor.discount(share, |_| 0.0);
            prior::discount(priors, share);
            header[BASIS] = dispersion;
        }
    }

    /// What the coefficients say of the row that `work` holds.
    #[inline]
    fn locate(&self, factor: &Triangular<&mut [f64]>, row: &Row<'_>, work: &mut Work) {
        let leverage = factor.predict(&mut work.spare, |_| 0.0);
        let (information, above) = factor.row(0);
        let (eta, centre) = (-work.spare[self.covariates + 1], above[self.covariates]);
        let bounds @ [low, high] = self.response.bounds(centre);
        let mean = self.response.mean(eta.max(low).min(high), row.size);
        let slope = self.response.slope(row, mean, work.dispersion);
        work.start = Start {
            eta,
            centre,
            bounds,
            mean,
            leverage,
            likeness: (leverage * information).recip(),
            slope,
        };
    }

    /// The mean and the leverage to forecast with. Far from the data, η is drawn towards the centre
    /// with its standard error, since a mean that may be wrong by e¹⁰⁰ is no use to forecast from.
    #[inline]
    fn tempered(&self, row: &Row<'_>, start: &Start) -> (Split, f64) {
        let Start { eta, centre, bounds: [low, high], mean, leverage, likeness, .. } = *start;
        let most = MOST_LEVERAGE * (leverage * likeness).max(1.0);
        if leverage <= most {
            return (mean, leverage);
        }
        let eta = centre + (eta - centre) * (most / leverage).sqrt();
        (self.response.mean(eta.max(low).min(high), row.size), most)
    }

    /// The loss of a row at this mean, or for the gamma family its deviance.
    fn loss(&self, row: &Row<'_>, mean: Split, dispersion: f64) -> f64 {
        match self.is_gamma() {
            true => Ratio::of(row.y, mean.hits).gamma_deviance(),
            false => self.response.member(mean, dispersion).surprise(row.y).0,
        }
    }

    /// How much the least loss grows with this row: its own loss after the step, and what the step
    /// costs the earlier rows.
    fn growth(&self, row: &Row<'_>, work: &Work, step: &Step) -> f64 {
        let Start { eta, bounds: [low, high], mean, leverage, likeness, slope, .. } = work.start;
        let weight = (leverage * slope.information).recip();
        let after = mean.joined(weight, row.outcome());
        let moved = match self.is_gamma() {
            true => Ratio { likely_one: true, ..Ratio::of(mean.hits, after.hits) }.gamma_deviance(),
            false => self.response.counts(work.dispersion).divergence(mean, after),
        };
        let mut growth = self.loss(row, after, work.dispersion) + weight * moved;
        if step.is_long {
            let after = self.response.mean((eta + step.shift).max(low).min(high), row.size);
            let implicit =
                self.loss(row, after, work.dispersion) + 0.5 * step.shift.powi(2) / leverage;
            growth = implicit + likeness * (growth - implicit);
        }
        if growth.abs() < LEAST_DEVIANCE { 0.0 } else { growth }
    }

    /// Discounts the rows, and puts back what that takes from the fake half count.
    fn discount(&self, parts: &mut Parts<&mut [f64]>, decay: f64, dispersion: f64) {
        parts.factor.discount(decay, |_| 0.0);
        prior::discount(parts.priors, decay);
        parts.grid.iter_mut().for_each(|loss| *loss *= decay);
        parts.header[WEIGHT] *= decay;
        parts.header[LEAST] *= decay;
        if self.is_gamma() {
            return;
        }
        let (intercept, is_proportion) = (parts.factor.row_mut(0), self.response.is_proportion());
        let size = parts.header[SIZES] / parts.header[ROWS].max(1.0);
        let odds = intercept[self.covariates + 1].exp()
            * if is_proportion { 1.0 } else { size / dispersion };
        let (q, half) = ((1.0 + odds).recip(), 0.5 * (1.0 - decay) / intercept[0]);
        let (p, hits) = (odds * q, half * q);
        let misses = if is_proportion { half * p } else { 0.0 };
        intercept[0] *= (1.0 + hits) * (1.0 + misses) / (1.0 + p * hits + q * misses);
        intercept[self.covariates + 1] += hits.ln_1p() - misses.ln_1p();
    }

    /// The deviance, or the least loss, without the prior on the slopes.
    fn unpenalised(&self, summary: &[f64]) -> f64 {
        let Parts { priors, factor, .. } = self.parts(summary);
        let least = summary[LEAST] - prior::penalty(priors, &factor.coefficients()[1..]);
        if self.is_gamma() { least.max(0.02 * summary[LEAST]) } else { least }
    }

    /// The dispersion that is best in hindsight, and the least loss.
    fn best(&self, summary: &[f64]) -> (f64, f64) {
        let (least, grid) = (self.unpenalised(summary), self.parts(summary).grid);
        let (dispersion, rows) = (self.dispersion(grid), summary[ROWS]);
        match self.response {
            Response::Gamma { shape } => maximum::gamma(shape, least, rows, summary[OUTCOMES]),
            _ if !grid.is_empty() => {
                let (best, loss) = dispersion::best(grid);
                (best, loss + least)
            }
            Response::BetaBinomial { .. } => (dispersion, least),
            response => {
                let family = response.counts(dispersion);
                (dispersion, least - family.start_cost(summary[OUTCOMES], summary[SIZES], rows))
            }
        }
    }
}

impl Learner for Generalised {
    fn summary_len(&self) -> usize {
        self.lens().iter().sum::<usize>() + triangular::len(self.covariates + 2)
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let Parts { header, scales, priors, factor, .. } = self.parts(summary);
        let mut sizes = factor.pivots().chain(priors.iter().chain(&header[..OUTCOMES]).copied());
        Scaling(scales).is_valid() && sizes.all(|size| size >= 0.0)
    }

    fn slopes(&self, summary: &[f64]) -> f64 {
        summary[SLOPES]
    }

    fn is_degenerate(&self, summary: &[f64]) -> bool {
        let lacks_spread = summary[LEAST] == 0.0 || summary[ROWS] < summary[SLOPES] + 2.0;
        (summary[ROWS] == 0.0 && !self.response.is_proportion())
            || (self.response == Response::Gamma { shape: None } && lacks_spread)
    }

    fn tie(&self, summary: &[f64]) -> Option<f64> {
        (summary[ROWS] > 1.0 && self.is_gamma() && summary[LEAST] == 0.0)
            .then(|| (summary[OUTCOMES] / summary[ROWS]).exp())
    }

    fn estimate(&self, summary: &mut [f64], row: &Row<'_>, work: &mut Work) -> Option<Estimate> {
        let Parts { header, scales, priors, grid, mut factor } = self.parts_mut(summary);
        if header[ROWS] == 0.0 {
            Scaling(&mut *scales).begin(row.covariates);
            // Half a hit and half a miss.
            factor.row_mut(0)[0] = if self.response.is_proportion() { 0.25 } else { 0.0 };
        }
        work.load(scales, row.covariates);
        work.dispersion = self.dispersion(grid);
        (factor.row(0).0 > 0.0).then_some(())?;
        if self.response.has_grid() {
            self.rescale(header, priors, &mut factor, row.size, work.dispersion);
        }
        // Gamma information is counted at shape 1, which overstates the prior for precise outcomes.
        let strength = if self.is_gamma() { 0.05 } else { 0.5 };
        header[LEAST] +=
            prior::renew(priors, &work.row[1..=self.covariates], strength, &mut factor);

        self.locate(&factor, row, work);
        let (mean, leverage) = self.tempered(row, &work.start);
        let weight =
            (leverage * self.response.slope(row, mean, work.dispersion).information).recip();
        let mut freedom = f64::INFINITY;
        if self.response == (Response::Gamma { shape: None }) {
            if header[ROWS] < 256.0 || (header[ROWS] as u64).is_multiple_of(32) {
                header[BASIS] = prior::penalty(priors, &factor.coefficients()[1..]);
            }
            let deviance = header[LEAST] - header[BASIS].min(0.98 * header[LEAST]);
            freedom = header[WEIGHT] * (1.0 - header[SLOPES] / header[ROWS]);
            work.dispersion =
                maximum::shape(deviance.max(LEAST_DEVIANCE) / freedom, &mut work.shape);
        }
        let varied = Scaling(&*scales).varied() as f64;
        let member = self.response.member(mean, work.dispersion);
        Some(Estimate {
            member,
            weight,
            freedom,
            has_slopes: varied > 0.0,
            is_novel: varied > header[SLOPES],
        })
    }

    fn learn(
        &self,
        summary: &mut [f64],
        row: &Row<'_>,
        estimate: Option<&Estimate>,
        decay: f64,
        work: &mut Work,
    ) {
        let (mut parts, last) = (self.parts_mut(summary), self.covariates + 1);
        if let Some(estimate) = estimate {
            if decay < 1.0 {
                self.discount(&mut parts, decay, work.dispersion);
                work.spare.clone_from(&work.row);
                self.locate(&parts.factor, row, work);
            }
            let slope_at =
                |eta| self.response.slope(row, self.response.mean(eta, row.size), work.dispersion);
            let step = newton::step(&work.start, slope_at);

            parts.header[SLOPES] += f64::from(estimate.is_novel);
            if self.response.has_grid() || matches!(self.response, Response::BetaBinomial { .. }) {
                // These keep the loss of a predictive distribution, less Laplace's term.
                let (mean, leverage) = self.tempered(row, &work.start);
                parts.header[LEAST] -= 0.5 * (leverage * step.information).ln_1p();
                match parts
                    .grid
                    .is_empty()
                    .then(|| estimate.member.widened(estimate.weight))
                    .flatten()
                {
                    Some(predictive) => parts.header[LEAST] += predictive.surprise(row.y).0,
                    None => self.learn_dispersion(parts.grid, row, mean, leverage, work),
                }
            } else {
                parts.header[LEAST] += self.growth(row, work, &step);
            }
            work.row[last] = work.start.eta;
            let pull = step.shift * (work.start.leverage.recip() + step.information);
            parts.factor.add_pulling(&mut work.row, step.information, pull, |_| 0.0);
            parts.factor.row_mut(last)[0] = 0.0;
        } else {
            self.begin(&mut parts, row, work);
        }
        parts.header[ROWS] += 1.0;
        parts.header[WEIGHT] += 1.0;
        parts.header[OUTCOMES] += if self.is_gamma() { row.y.ln() } else { row.y };
        parts.header[SIZES] += row.size;
    }

    fn widen(&self, narrow: &[f64], places: &[usize], summary: &mut [f64]) {
        let (old, mut new) =
            (Self { covariates: places.len(), ..*self }.parts(narrow), self.parts_mut(summary));
        new.header.copy_from_slice(old.header);
        new.grid.copy_from_slice(old.grid);
        spread(old.scales, places.iter().copied(), scaling::LEN, new.scales);
        spread(old.priors, places.iter().copied(), prior::LEN, new.priors);
        new.factor.spread(old.factor, &in_factor(places, self.covariates));
    }

    fn grid<'a>(&self, summary: &'a [f64]) -> &'a [f64] {
        self.parts(summary).grid
    }

    /// Measured on series of the family, where early rows are learnt least well. For the gamma
    /// family the error grows without bound as the shape gets small or large.
    fn allowance(&self) -> f64 {
        if self.is_gamma() && self.covariates > 0 {
            return f64::INFINITY;
        }
        (self.covariates + 1) as f64 * if self.response.dispersion().is_some() { 3.0 } else { 1.0 }
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        self.best(summary).1
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        let (Parts { scales, factor, .. }, dispersion) =
            (self.parts(summary), self.best(summary).0);
        let noise = if self.is_gamma() { dispersion.sqrt().recip() } else { 1.0 };
        let found =
            coefficients(&factor.coefficients(), Scaling(scales), factor, (0.0, 1.0, noise));
        self.response.named(found, dispersion, self.has_slopes)
    }

    fn refit(&self, summary: &[f64], rows: EachRow<'_>, _: bool) -> Result<Option<Fit>> {
        let Parts { scales, grid, factor, .. } = self.parts(summary);
        let bounds = self.response.bounds(factor.row(0).1[self.covariates]);
        let problem = maximum::Problem {
            response: self.response,
            has_slopes: self.has_slopes,
            scaling: Scaling(scales),
            bounds,
            rows,
        };
        problem.solve(factor.coefficients(), self.dispersion(grid)).map(Some)
    }
}
