//! Estimates a [`Pool`] from the states of a panel's series, by moments or by the EM algorithm.

use super::layout::Layout;
use super::members::LINE;
use super::noise::Usual;
use super::pool::Pool;
use super::profile::Strength;
use super::state::{CORE, Core, core};
use super::weights::Weights;

/// The mean of `of` over `items`.
fn average<T>(items: &[T], of: impl Fn(&T) -> f64) -> f64 {
    items.iter().map(of).sum::<f64>() / items.len() as f64
}

/// One series' mean and variance, the rows that they rest on, and its usual size.
struct Point {
    mean: f64,
    variance: f64,
    rows: f64,
    size: f64,
    logs: [f64; 2],
}

impl Pool {
    /// Learns the variance at each mean, and the start.
    pub fn learn_moments(&mut self, cores: &[&Core]) {
        let varied = cores.iter().filter(|core| core.noise.resolution > 0.0);
        let points: Vec<Point> = varied
            .map(|Core { noise, usual_size, .. }| {
                let mean = noise.slow.mean();
                let variance = noise.variance(&noise.slow, mean, Usual::default());
                let logs = [mean.abs().max(1e-300).ln(), variance.ln()];
                Point { mean, variance, rows: noise.slow.rows, size: *usual_size, logs }
            })
            .collect();
        let count = points.len() as f64;
        if count < 4.0 {
            return;
        }
        let centre @ [x, y] = [0, 1].map(|axis| average(&points, |point| point.logs[axis]));
        let [xx, xy, yy] = [(0, 0), (0, 1), (1, 1)].map(|(i, j)| {
            average(&points, |point| (point.logs[i] - centre[i]) * (point.logs[j] - centre[j]))
        });
        let is_signed = cores.iter().any(|core| core.noise.support().is_signed);
        self.slope = if is_signed { 0.0 } else { ((xy + 0.01) / (xx + 0.01)).clamp(0.0, 2.0) };
        let scatter = (yy - 2.0 * self.slope * xy + self.slope * self.slope * xx).max(0.0) * count
            / (count - 2.0);
        self.intercept = y - self.slope * x + 0.5 * scatter;
        self.range = [x - 2.0 * xx.sqrt(), x + 2.0 * xx.sqrt()];
        // The log of a variance from n rows has a variance of about 2/n. Series whose variances
        // have nothing in common lend none.
        let true_scatter =
            (scatter - average(&points, |point| 2.0 / point.rows)).max(0.3 * scatter) + 1.0 / count;
        self.variance_weight = if scatter < 3.0 { (2.0 / true_scatter).min(30.0) } else { 0.0 };

        let level = average(&points, |point| point.mean / point.size);
        let between = average(&points, |point| (point.mean / point.size - level).powi(2)) * count
            / (count - 3.0);
        let within = average(&points, |point| point.variance / (point.size * point.size));
        // Levels wander, so a start is worth less than these variances say. One far above a small
        // series would swamp it, however little it weighed.
        let is_alike = scatter < 3.0 && (xx < 2.0 || is_signed);
        self.start =
            [level, if is_alike { (0.3 * within / (between + 1e-300)).min(4.0) } else { 0.0 }];
    }

    /// Fits a beta law to the series' shares of outcomes other than zero.
    pub fn learn_zeros(&mut self, cores: &[&Core]) {
        let (count, own) = (cores.len() as f64, |core: &&Core| core.noise.slow.nonzero_share());
        let share = (count * average(cores, own) + 0.5) / (count + 1.0);
        let most = share * (1.0 - share);
        let noise = average(cores, |core| {
            own(core) * (1.0 - own(core)) / (core.noise.slow.rows - 1.0).max(1.0)
        });
        let between =
            (average(cores, |core| (own(core) - share).powi(2)) - noise).max(0.0) + most / count;
        self.nonzero = [share, (most / between - 1.0).max(0.6)];
    }

    /// Learns the growth that sparse counts share, which none can see by itself. It is that of
    /// their least-squares lines, if their recent shares of zeros have moved the same way.
    pub fn learn_growth(&mut self, cores: &[&Core]) {
        if self.nonzero[0] > 0.5 || !cores.iter().all(|core| core.noise.support().is_count()) {
            return;
        }
        let [mut slope, mut squares, mut recent, mut past] = [0.0; 4];
        for Core { noise, levels, usual_size, .. } in
            cores.iter().filter(|core| core.noise.seen > 12.0 && core.noise.slow.nonzero > 0.1)
        {
            // In units of the series' usual count other than zero.
            let own =
                levels.smoothers.trend[LINE] * usual_size * noise.slow.nonzero / noise.slow.sizes;
            (slope, squares) = (slope + own, squares + own * own);
            (recent, past) =
                (recent + noise.fast.nonzero_share(), past + noise.slow.nonzero_share());
        }
        let growth = slope / past * (1.0 - squares / (slope * slope)).max(0.0);
        self.growth = if growth * (recent - past) > 0.0 { growth } else { 0.0 };
    }

    /// Learns which members suit the panel, and how much season a series has of its own.
    pub fn learn_priors(&mut self, layout: &Layout, states: &[&[f64]]) {
        let cores = || states.iter().map(|state| core(state));
        let records = cores().map(|core| core.levels.record.map(|record| (-record).exp()));
        self.log_prior =
            likeliest_prior(&layout.members.log_prior.map(f64::exp), records.collect())
                .map(f64::ln);
        self.weights = Weights {
            counts: refit(&self.weights.counts, cores().map(|core| core.weights.counts)),
            continuous: refit(
                &self.weights.continuous,
                cores().map(|core| core.weights.continuous),
            ),
            proportions: refit(
                &self.weights.proportions,
                cores().map(|core| core.weights.proportions),
            ),
            groups: refit(&self.weights.groups, cores().map(|core| core.weights.groups)),
            independent: self.weights.independent,
        };
        for (cycle, shared) in layout.cycles.iter().zip(&mut self.seasons) {
            let own = states
                .iter()
                .map(|state| cycle.read(&state[CORE..]).0.strength(Strength::default()));
            let (sum, weight) = own.fold((0.0, 0.0), |(sum, weight), own| {
                (sum + own.share.clamp(-1.0, 1.0) * own.weight, weight + own.weight)
            });
            if weight > 0.0 {
                shared.strength = Strength {
                    share: sum / weight,
                    weight: 20.0 * weight / (weight + 200.0) + 3.0,
                };
            }
        }
    }
}

fn refit<const N: usize>(prior: &[f64; N], posteriors: impl Iterator<Item = [f64; N]>) -> [f64; N] {
    likeliest_prior(
        prior,
        posteriors
            .map(|posterior| std::array::from_fn(|lane| posterior[lane] / prior[lane]))
            .collect(),
    )
}

/// The mixing weights under which the series' records are likeliest, beside a few series at `start`.
fn likeliest_prior<const N: usize>(start: &[f64; N], likelihoods: Vec<[f64; N]>) -> [f64; N] {
    let (total, weight) = (start.iter().sum::<f64>(), 4.0 + 0.03 * likelihoods.len() as f64);
    let mut prior = *start;
    for _ in 0..10 {
        let mut counts = start.map(|start| weight * start / total);
        for likelihood in &likelihoods {
            let unit = prior.iter().zip(likelihood).map(|(p, l)| p * l).sum::<f64>().recip();
            (0..N).for_each(|lane| counts[lane] += prior[lane] * likelihood[lane] * unit);
        }
        prior = counts.map(|count| count / (weight + likelihoods.len() as f64));
    }
    prior
}
