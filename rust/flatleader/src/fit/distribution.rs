//! A fitted member of a family, as a distribution.

use rand::distr::Open01;
use rand::{Rng, RngCore};

use super::member::Member;
use super::step::SLACK;
use crate::error::{Error, Result, show};
use crate::math::log_space::{log_add, log_complement};
use crate::math::roots::invert;
use crate::math::tails::{Tails, log_integral, log_sum};

/// A fitted distribution: a density or a mass, perhaps with atoms at its ends.
pub struct Distribution {
    member: Member,
    unit: f64,
    is_mass: bool,
    cut: Option<[f64; 2]>,
    /// Each value that has a probability of its own, and that probability.
    atoms: Vec<(f64, f64)>,
    /// What the member is multiplied by, where it is kept.
    log_factor: f64,
}

impl Distribution {
    pub(super) fn new(
        member: Member,
        unit: Option<f64>,
        cut: Option<[f64; 2]>,
        atoms: Vec<(f64, f64)>,
    ) -> Self {
        let log_kept = cut.map_or(0.0, |ends| member.log_within(ends));
        let log_factor = (-atoms.iter().map(|atom| atom.1).sum::<f64>()).ln_1p() - log_kept;
        Self { member, unit: unit.unwrap_or(1.0), is_mass: unit.is_some(), cut, atoms, log_factor }
    }

    /// What one count is worth, if this is a distribution of counts.
    pub fn unit(&self) -> Option<f64> {
        self.is_mass.then_some(self.unit)
    }

    /// The values that have a probability of their own, with that probability.
    pub fn atoms(&self) -> &[(f64, f64)] {
        &self.atoms
    }

    /// The log density at `x`, or the log probability of a count or an atom.
    pub fn log_density(&self, x: f64) -> f64 {
        let x = self.in_units(x);
        if let Some(atom) = self.atoms.iter().find(|atom| atom.0 == x) {
            return atom.1.ln();
        }
        let is_kept = self.kept().any(|[low, high]| low < x && x <= high);
        if is_kept { self.member.log_density(x) + self.log_factor } else { f64::NEG_INFINITY }
    }

    /// log P(X ≤ x) and log P(X > x).
    pub fn split(&self, x: f64) -> Tails {
        let x = self.in_units(x);
        if self.cut.is_none() && self.atoms.is_empty() {
            return self.member.tails(x);
        }
        let (mut lower, mut upper, here) =
            (f64::NEG_INFINITY, f64::NEG_INFINITY, self.member.tails(x));
        for [low, high] in self.kept() {
            let [from, to] = [low, high].map(|end| self.member.tails(end));
            let (x, here) = if x <= low {
                (low, from)
            } else if x >= high {
                (high, to)
            } else {
                (x, here)
            };
            let part = |ends: [f64; 2], tails| match ends[0] < ends[1] {
                true => self.member.log_between(ends, tails) + self.log_factor,
                false => f64::NEG_INFINITY,
            };
            lower = log_add(lower, part([low, x], [from, here]));
            upper = log_add(upper, part([x, high], [here, to]));
        }
        for &(at, share) in &self.atoms {
            let side = if at <= x { &mut lower } else { &mut upper };
            *side = log_add(*side, share.ln());
        }
        // The smaller tail has the digits.
        match lower < upper {
            true => Tails { lower, upper: log_complement(lower) },
            false => Tails { lower: log_complement(upper), upper },
        }
    }

    /// log P(X ≤ x) and log P(X ≥ x).
    pub fn tails(&self, x: f64) -> Tails {
        let Tails { lower, upper } = self.split(x);
        let has_mass = self.is_mass || self.atoms.iter().any(|atom| atom.0 == x);
        let own = if has_mass { self.log_density(x) } else { f64::NEG_INFINITY };
        Tails { lower, upper: log_add(upper, own).min(0.0) }
    }

    /// The log density, except that a value on an end of the support stands for its cell.
    pub(crate) fn log_recorded(&self, x: f64, step: f64) -> f64 {
        let is_on_end = !self.is_mass && self.cut.is_none() && self.member.range().contains(&x);
        match self.log_density(x) {
            own if own.is_finite() || !is_on_end => own,
            _ => self.member.log_within([x - step / 2.0, x + step / 2.0]) - step.ln(),
        }
    }

    /// For each probability, the least x at which P(X ≤ x) reaches it.
    pub fn quantiles(&self, probabilities: &[f64]) -> Result<Vec<f64>> {
        if let Some(&wrong) =
            probabilities.iter().find(|p| !(p.is_nan() || (0.0..=1.0).contains(*p)))
        {
            let wrong = show(wrong);
            return Err(Error::argument(format!("a probability lies from 0 to 1, not at {wrong}")));
        }
        let (mut values, range) = (probabilities.to_vec(), self.range().map(|x| self.in_units(x)));
        invert(|x| Ok(self.split(x * self.unit).lower), range, self.is_mass, &mut values)?;
        // The search takes a density's least value to have no probability.
        let at_least = self.split(self.range()[0]).lower.exp();
        let each = values.into_iter().zip(probabilities);
        Ok(each.map(|(x, &p)| self.unit * if p <= at_least { range[0] } else { x }).collect())
    }

    /// `count` independent draws.
    pub fn sample(&self, count: usize, rng: &mut impl RngCore) -> Result<Vec<f64>> {
        let mut draws = Vec::new();
        draws.try_reserve_exact(count).map_err(|_| Error::Memory(count.saturating_mul(8)))?;
        draws.extend(rng.sample_iter::<f64, _>(Open01).take(count));
        self.quantiles(&draws)
    }

    /// The least and the greatest outcome.
    pub fn range(&self) -> [f64; 2] {
        let [mut low, mut high] = self.member.range();
        if let Some([from, to]) = self.cut.filter(|[from, to]| from < to) {
            (low, high) = (low.max(if self.is_mass { from.ceil() } else { from }), high.min(to));
        }
        let ends =
            self.atoms.iter().fold([low, high], |[a, b], atom| [a.min(atom.0), b.max(atom.0)]);
        ends.map(|end| end * self.unit)
    }

    /// The mean: ∞ where a tail is too heavy, and NaN where both are.
    pub fn mean(&self) -> f64 {
        let of_atoms: f64 = self.atoms.iter().map(|(at, share)| at * share).sum();
        let (whole, factor) = (self.member.mean(), self.log_factor.exp());
        let Some(ends @ [low, high]) = self.cut else {
            return (of_atoms + whole * factor) * self.unit;
        };
        let is_all_kept = self.member.log_within(ends) == 0.0;
        let is_from_zero = self.is_mass && self.member.range()[0] >= 0.0;
        let of_member = if is_all_kept || whole == f64::INFINITY || low > high || is_from_zero {
            // What is cut away from counts, or from around zero, adds nothing to the sum.
            whole * factor
        } else if whole.is_nan() {
            f64::INFINITY
        } else if self.is_mass {
            let term = |j: f64| self.member.log_within([j, high]) + self.log_factor;
            log_sum(term, f64::INFINITY).exp()
        } else {
            // E[X; kept] = low·P(kept) + ∫ P(x < X ≤ high) dx.
            let above = |gap: f64| match low + gap < high {
                true => self.member.log_within([low + gap, high]) + self.log_factor,
                false => f64::NEG_INFINITY,
            };
            let mut scale = low.abs().max(whole.abs() * 1e-9).max(f64::MIN_POSITIVE);
            while above(2.0 * scale) > above(0.0) - 0.7 {
                scale *= 2.0;
            }
            let reach = ((self.member.range()[1].min(high) - low) / scale).ln_1p();
            let integral = log_integral(|s| above(scale * s.exp_m1()) + s, 0.25, reach);
            low * above(0.0).exp() + scale * integral.exp()
        };
        (of_atoms + of_member) * self.unit
    }

    /// A count that rounding has moved off its grid goes back on it.
    fn in_units(&self, x: f64) -> f64 {
        let steps = x / self.unit;
        let is_near = (steps - steps.round()).abs() <= SLACK;
        if self.unit != 1.0 && is_near { steps.round() } else { steps }
    }

    /// The stretches on which the member is kept.
    fn kept(&self) -> impl Iterator<Item = [f64; 2]> {
        let all = [f64::NEG_INFINITY, f64::INFINITY];
        let (first, second) = match self.cut {
            Some([low, high]) if low > high => ([all[0], high], Some([low, all[1]])),
            ends => (ends.unwrap_or(all), None),
        };
        [first].into_iter().chain(second)
    }
}
