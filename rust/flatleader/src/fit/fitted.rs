//! One member of a family, as plain data.

use serde::{Deserialize, Serialize};

use super::distribution::Distribution;
use super::form::{Form, Zeros};
use super::shape::Support;
use super::shapes;

/// One member of a [`Form`], as plain data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    pub(super) form: Form,
    /// The family's own parameters, and then any shift.
    pub(super) values: Vec<f64>,
    /// What one count is worth.
    pub(super) unit: f64,
    /// The probabilities of zero, and of the top of a beta family.
    pub(super) atoms: [f64; 2],
    /// The family is confined between these. If they cross, it is kept outside them.
    pub(super) cut: Option<(f64, Option<f64>)>,
}

impl Fitted {
    /// The member of a family without wrappers, if `value` knows each of its parameters by name.
    pub fn named(form: Form, value: impl Fn(&str) -> Option<f64>) -> Option<Self> {
        let known = |index| form.known.iter().find(|known| known.0 == index).map(|known| known.1);
        let names = form.shape.parameters.iter().enumerate();
        let values =
            names.map(|(index, name)| known(index).or(value(name))).collect::<Option<_>>()?;
        Some(Self { form, values, unit: 1.0, atoms: [0.0; 2], cut: None }).filter(Self::is_valid)
    }

    /// Its family.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// What one count is worth, for a family of counts.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// Where the family inside a hurdle is confined. If the ends cross, it is kept outside them.
    pub fn cut(&self) -> Option<[f64; 2]> {
        self.cut.map(|(low, high)| [low, high.unwrap_or(f64::INFINITY)])
    }

    /// The parameters by name. Those of counts with a `step` are in steps.
    pub fn parameters(&self) -> Vec<(&'static str, f64)> {
        let atoms = self.form.zeros.atoms();
        let own = self.form.shape.parameters.iter().chain(&["shift"]).zip(&self.values);
        let all = atoms.iter().zip(&self.atoms).chain(own).map(|(&name, &value)| (name, value));
        all.chain((self.unit != 1.0).then_some(("step", self.unit))).collect()
    }

    /// Whether this, read from outside, can be a member.
    pub fn is_valid(&self) -> bool {
        self.values.len() == self.form.shape.parameters.len() + usize::from(self.form.is_shifted)
            && self.values.iter().all(|value| value.is_finite())
            && self.unit > 0.0
            && self.atoms.iter().all(|share| (0.0..=1.0).contains(share))
    }

    /// Its densities and tails.
    pub fn distribution(&self) -> Distribution {
        let cut = self.cut().map(|ends| ends.map(|end| end / self.unit));
        let unit = self.form.is_mass().then_some(self.unit);
        Distribution::new(self.form.member(&self.values), unit, cut, self.placed_atoms())
    }

    fn placed_atoms(&self) -> Vec<(f64, f64)> {
        let top = if let Support::UpTo(top) = self.form.support() { top } else { f64::INFINITY };
        [0.0, top].into_iter().zip(self.atoms).filter(|atom| atom.1 > 0.0).collect()
    }

    /// The same, as a forecast from `n` outcomes: each atom gets half an outcome more.
    pub(crate) fn smoothed(&self, n: f64) -> Self {
        let (count, mut atoms) = (self.form.zeros.atoms().len(), self.atoms);
        let total = n + 0.5 * (count + 1) as f64;
        atoms[..count].iter_mut().for_each(|share| *share = (*share * n + 0.5) / total);
        Self { atoms, ..self.clone() }
    }

    /// A logistic distribution on all that the family can describe, with the same atoms.
    pub(crate) fn wide(&self, loc: f64, scale: f64) -> Distribution {
        let (form, unit) = (&self.form, self.form.is_mass().then_some(self.unit));
        let is_plain = form.zeros == Zeros::Plain;
        let (zero, half) = if is_plain { (-f64::MIN_POSITIVE, -0.5) } else { (0.0, 0.5) };
        let cut = match form.support() {
            Support::Counts if !form.is_shifted => Some([half, f64::INFINITY]),
            Support::Counts => (!is_plain).then_some([0.5, -0.5]),
            Support::Real => None,
            Support::Positive | Support::NonNegative => Some([zero, f64::INFINITY]),
            Support::UpTo(top) => Some([zero, top]),
        };
        let member = shapes::wide(loc / self.unit, scale / self.unit, form.is_mass());
        Distribution::new(member, unit, cut, self.placed_atoms())
    }

    /// The floats that hold a member whose form and unit are known.
    pub(crate) const FLAT_LEN: usize = 11;

    pub(crate) fn to_flat(&self, flat: &mut [f64]) {
        let [low, high] = self.cut().unwrap_or_default().map(|end| end.min(f64::MAX));
        flat[..5].copy_from_slice(&[
            self.atoms[0],
            self.atoms[1],
            self.cut.is_some().into(),
            low,
            high,
        ]);
        flat[5..][..self.values.len()].copy_from_slice(&self.values);
    }

    pub(crate) fn from_flat(form: &Form, unit: f64, flat: &[f64]) -> Option<Self> {
        let (&[zero, top, is_cut, low, high], values) = flat.split_first_chunk()?;
        let values =
            values.get(..form.shape.parameters.len() + usize::from(form.is_shifted))?.into();
        let cut = (is_cut != 0.0).then_some((low, (high < f64::MAX).then_some(high)));
        Some(Self { form: form.clone(), values, unit, atoms: [zero, top], cut })
            .filter(Self::is_valid)
    }
}
