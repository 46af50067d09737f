//! The exact fit to the held rows, the settled rows' quadratic and the prior.

use super::held::{Quadratic, is_risky, risk};
use super::step::{add, centre};
use super::summary::{
    BASIS, DISPERSION, HELD, MISFIT, OUTCOMES, Parts, REFITTED, ROWS, SIZES, SLOPES, capacity,
};
use super::{Generalised, prior};
use crate::engine::regression::dispersion;
use crate::engine::regression::learner::Work;
use crate::engine::regression::likelihood::{Likelihood, Settled};
use crate::engine::regression::response::{LEAST_DEVIANCE, Response, Row, gamma_shape};
use crate::math::triangular::Triangular;

/// The prior and the dispersion follow the fit, and the fit follows them, at most this often.
const MOST_ROUNDS: usize = 8;
/// The fall in the loss, in nats, below which one more of Newton's steps is enough.
const LAST_FALL: f64 = 0.02;

struct Refit {
    theta: Vec<f64>,
    factor: Vec<f64>,
    least: Vec<f64>,
    grid: Vec<f64>,
    priors: Vec<f64>,
    dispersion: f64,
    /// See [`Generalised::scale`].
    scale: f64,
}

fn held_row(slot: &[f64]) -> Row<'_> {
    Row { y: slot[0], size: slot[1], covariates: &slot[2..] }
}

impl Generalised {
    /// Whether there is a best intercept, and the steps have not found it already.
    fn needs_refit(&self, header: &[f64]) -> bool {
        let is_exact = self.response.is_conjugate() && header[SLOPES] == 0.0;
        let has_misses = !self.response.is_proportion() || header[OUTCOMES] < header[SIZES];
        (self.is_cautious || !is_exact)
            && (self.is_gamma() || (header[OUTCOMES] > 0.0 && has_misses))
            && header[ROWS] >= header[SLOPES] + 4.0
    }

    /// Replaces the factor and the least loss, and lets rows settle. `None` if nothing changed.
    #[cold]
    pub(super) fn refit_held(
        &self,
        parts: &mut Parts<&mut [f64]>,
        is_full: bool,
        work: &mut Work,
    ) -> Option<()> {
        self.needs_refit(parts.header).then_some(())?;
        (parts.header[REFITTED], parts.header[MISFIT]) = (parts.header[ROWS], 0.0);
        let mut refit = self.solve(parts, work)?;
        refit
            .factor
            .iter()
            .chain(&refit.least)
            .chain(&refit.grid)
            .all(|x| x.is_finite())
            .then_some(())?;

        let mut factor = Triangular::new(&mut refit.factor[..], self.columns());
        (0..=self.covariates)
            .for_each(|i| parts.factor.row_mut(i).copy_from_slice(factor.row_mut(i)));
        parts.grid.copy_from_slice(&refit.grid);
        parts.priors.copy_from_slice(&refit.priors);
        parts.least.fill(self.start_cost(parts.header, None));
        add(parts.least, &refit.least, 0.0);
        let header = &mut *parts.header;
        if self.response.has_grid() {
            header[DISPERSION] = dispersion::estimate(parts.grid);
            header[BASIS] += (refit.dispersion - header[BASIS]) * header[HELD] / header[ROWS];
        }
        if header[ROWS] >= capacity(header[SLOPES] as usize) as f64 {
            self.thin(parts, &refit, is_full, work);
        }
        self.add_fake_count(parts, 0.5, refit.dispersion);
        Some(())
    }

    fn solve(&self, parts: &mut Parts<&mut [f64]>, work: &mut Work) -> Option<Refit> {
        let (header, columns, mut room) = (&*parts.header, self.columns(), self.room(parts.room));
        let settled: Vec<f64> =
            (0..columns).flat_map(|i| room.factor.row_mut(i).to_vec()).collect();
        let slots = &room.rows[..header[HELD] as usize * columns];
        let rows = |visit: &mut dyn FnMut(Row<'_>)| {
            slots.chunks_exact(columns).map(held_row).for_each(visit);
            Ok(())
        };
        let (mut theta, mut priors) = (parts.factor.coefficients(), parts.priors.to_vec());
        let (mut dispersion, mut middle) = (self.dispersion(header), centre(&parts.factor));
        if self.is_cautious
            && self.response.has_grid()
            && header[ROWS] < 2.0 * header[SLOPES] + 32.0
        {
            // From below, the prior can hold the slopes back, and their misfit the dispersion.
            dispersion = dispersion.max(1e3);
        }
        for round in 1.. {
            let mut past = settled.clone();
            let cost = prior::complete(&priors, &mut Triangular::new(&mut past[..], columns));
            let past = Settled(Triangular::new(&past[..], columns));
            let likelihood = self.likelihood(parts.scales, middle, &rows);
            let likelihood = Likelihood { settled: Some(past), is_quasi: true, ..likelihood };
            let found = likelihood.descend(theta, (dispersion, false), LAST_FALL).ok()?;
            let (factor, loss) = (found.factor?, found.loss);
            (theta, middle) = (found.theta, centre(&Triangular::new(&factor, columns)));

            let mut least = room.least.to_vec();
            if !self.response.is_conjugate() {
                least.iter_mut().for_each(|least| *least += cost + past.loss(&theta));
                for row in slots.chunks_exact(columns).map(held_row) {
                    let eta = likelihood.load(&row, &theta, &mut work.spare);
                    self.losses(&row, likelihood.mean(&row, eta), work);
                    add(&mut least, &work.losses, 0.0);
                }
            } else {
                least[0] += cost + loss;
            }
            let scale = match self.response {
                Response::Gamma { shape: None } => {
                    let deviance = least[0] - prior::penalty(&priors, &theta[1..]);
                    let freedom = header[ROWS] - header[SLOPES] - 1.0;
                    gamma_shape((deviance / freedom).max(LEAST_DEVIANCE), &mut None)
                }
                _ => self.scale(dispersion),
            };
            if self.is_gamma() && least[0] < LEAST_DEVIANCE * header[ROWS] {
                least[0] = 0.0;
            }
            let information = Triangular::new(&factor[..], columns);
            let grid = self.marginal(header, &least, &priors, information, dispersion);
            let next = if grid.is_empty() { dispersion } else { dispersion::estimate(&grid) };
            let has_moved = next.max(dispersion) > 1.5 * next.min(dispersion);
            if round == MOST_ROUNDS && has_moved && self.is_cautious {
                break;
            }
            if round == MOST_ROUNDS
                || !(prior::reweigh(&mut priors, &theta[1..], scale) || has_moved)
            {
                return Some(Refit { theta, factor, least, grid, priors, dispersion, scale });
            }
            dispersion = next;
        }
        None
    }

    /// Laplace's approximation to the loss of Bayes' forecasts at each point of a grid, up to a
    /// constant. The `factor` was made at `dispersion`.
    fn marginal(
        &self,
        header: &[f64],
        least: &[f64],
        priors: &[f64],
        factor: Triangular<&[f64]>,
        dispersion: f64,
    ) -> Vec<f64> {
        if !self.response.has_grid() {
            return Vec::new();
        }
        if self.is_cautious {
            // A test needs the dispersion that is best in hindsight.
            return least.to_vec();
        }
        let information =
            |value| self.information(centre(&factor), header[SIZES] / header[ROWS], value);
        let own = information(dispersion);
        let loss = |(least, &value)| {
            least + 0.5 * prior::log_determinant(priors, factor, information(value) / own)
        };
        least.iter().zip(&*dispersion::VALUES).map(loss).collect()
    }

    /// Settles the held rows that risk little, and if there is no room, at least half of all.
    fn thin(&self, parts: &mut Parts<&mut [f64]>, refit: &Refit, is_full: bool, work: &mut Work) {
        let (columns, mut room) = (self.columns(), self.room(parts.room));
        let slots = room.rows[..parts.header[HELD] as usize * columns].to_vec();
        let likelihood = self.likelihood(parts.scales, centre(&parts.factor), &|_| Ok(()));
        let likelihood = Likelihood { is_quasi: true, ..likelihood };
        let judged = |row| {
            let eta = likelihood.load(&row, &refit.theta, &mut work.spare);
            let local = likelihood.local(&row, eta, (refit.dispersion, false), &mut work.carriers);
            let variance = parts.factor.predict(&mut work.spare, |_| 0.0) / refit.scale;
            (risk(local.curvature, variance), eta, local)
        };
        let all: Vec<_> = slots.chunks_exact(columns).map(held_row).map(judged).collect();
        let mut risks: Vec<f64> = all.iter().map(|one| one.0).collect();
        let median = *risks.select_nth_unstable_by(all.len() / 2, f64::total_cmp).1;
        let heaviest = all.iter().fold(0.0, |most, one| one.2.curvature.max(most));

        let mut kept = 0;
        work.dispersion = refit.dispersion;
        for (slot, (risk, eta, local)) in slots.chunks_exact(columns).zip(all) {
            // Rows that are alike but for rounding stay together.
            let has_room = !is_full || risk > median * (1.0 + 1e-6);
            if has_room && is_risky(parts.header, risk * refit.scale) {
                room.rows[kept * columns..][..columns].copy_from_slice(slot);
                kept += 1;
                continue;
            }
            let row = held_row(slot);
            let mean = likelihood.mean(&row, eta);
            self.losses(&row, mean, work);
            likelihood.scaling.apply(row.covariates, &mut work.spare[1..]);
            // A flatter quadratic would fall below any loss that the row can have.
            let loss = self.response.loss(&row, mean, refit.dispersion, &mut work.carriers);
            let flattest =
                0.5 * local.score.powi(2) / (loss - self.saturated(&row, work)).max(1e-9);
            let quadratic =
                Quadratic { eta, score: local.score, curvature: local.curvature.max(flattest) };
            let floor = |pivot| heaviest * likelihood.scaling.floor(pivot);
            work.spare[0] = 1.0;
            let (rest, allowance) =
                (room.settle(&mut work.spare, quadratic, floor), self.allowance(risk));
            add(room.least, &work.losses, rest - allowance);
            parts.least.iter_mut().for_each(|least| *least -= allowance);
        }
        parts.header[HELD] = kept as f64;
    }
}
