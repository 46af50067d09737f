//! The weights of the members' laws: Bayes' rule, with a fixed share so that the lead can pass.

use bytemuck::{Pod, Zeroable};

use super::mixture::{Likelihoods, Mixture};
use super::{bells, counts, proportions};

/// After the n-th outcome a share of 1/n goes back to the prior, and never less than this.
const LEAST_SHARE: f64 = 0.002;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Weights {
    pub counts: counts::Lanes,
    pub bells: bells::Lanes,
    pub proportions: [f64; proportions::LAWS],
    /// Of all `counts` and of all `bells`, where both apply.
    pub banks: [f64; 2],
    /// Of all those and of the member for independent outcomes.
    pub steady: [f64; 2],
}

impl Weights {
    pub const START: Self = Self {
        counts: [0.15, 0.25, 0.1, 0.15, 0.05, 0.1, 0.1, 0.1],
        bells: [1.0 / bells::LAWS as f64; bells::LAWS],
        proportions: [0.25; proportions::LAWS],
        banks: [0.7, 0.3],
        steady: [0.8, 0.2],
    };

    pub fn learn(&mut self, mixture: &Mixture, found: &Likelihoods, prior: &Self, seen: f64) {
        let share = (1.0 / (seen + 1.0)).max(LEAST_SHARE);
        if mixture.counts.is_some() {
            update(&mut self.counts, &found.counts, &prior.counts, share);
        }
        if mixture.bells.is_some() {
            update(&mut self.bells, &found.bells, &prior.bells, share);
        }
        if mixture.counts.is_some() && mixture.bells.is_some() {
            update(&mut self.banks, &[found.of_counts, found.of_bells], &prior.banks, share);
        }
        if mixture.steady.is_some() {
            update(&mut self.steady, &[found.adaptive, found.steady], &prior.steady, 0.25 * share);
        }
        if mixture.proportions.is_some() {
            update(&mut self.proportions, &found.proportions, &prior.proportions, share);
        }
    }
}

fn update<const N: usize>(
    weights: &mut [f64; N],
    likelihoods: &[f64; N],
    prior: &[f64; N],
    share: f64,
) {
    let posterior: [f64; N] = std::array::from_fn(|lane| weights[lane] * likelihoods[lane]);
    let total: f64 = posterior.iter().sum();
    if total > 1e-300 {
        let unit = (1.0 - share) / total;
        *weights = std::array::from_fn(|lane| posterior[lane] * unit + share * prior[lane]);
    }
}
