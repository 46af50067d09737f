//! One family on one sample: what is minimised, and from where.

use super::coordinate::Coordinate;
use super::failure::Failure;
use super::fitted::Fitted;
use super::form::{Form, Zeros};
use super::likelihood::{Likelihood, View};
use super::newton::{MOST, Search, Vector};
use super::sample::Sample;
use super::shape::{Sharp, Start, Support};
use super::summary::Summary;
use crate::math::lanes::Instructions;

/// Where a quadrature's least loss is this close to the exact one there, no search could gain a
/// ten-thousandth of a nat.
const AGREEMENT: f64 = 1e-3;

/// One family on the values that it describes, as it sees them.
pub(super) struct Problem<'a> {
    form: &'a Form,
    pub view: View,
    pub data: Summary,
    pub exact: Likelihood,
    /// The cheaper likelihoods that lead up to it.
    rough: Vec<Likelihood>,
    /// The shares of the values that are zero, and at the top.
    pub atoms: [f64; 2],
    pub atoms_loss: f64,
}

impl<'a> Problem<'a> {
    pub fn new(
        form: &'a Form,
        all: &Sample,
        unit: f64,
        lanes: Instructions,
    ) -> Result<Self, Failure> {
        let (support, step) = (form.support(), all.step());
        let unit = if form.is_mass() { unit } else { 1.0 };
        if form.is_mass() && !all.is_counted_in(unit) {
            return Err(Failure::NotCounts);
        }
        let top = match (form.zeros, support) {
            (Zeros::Inflated, Support::UpTo(top)) => top,
            _ => f64::INFINITY,
        };
        let inner;
        let sample = match form.zeros {
            Zeros::Plain => Some(all),
            Zeros::Truncated if all.count_of(0.0) > 0.0 => return Err(Failure::Outside(0.0)),
            Zeros::Truncated | Zeros::Hurdle => all.nonzero(),
            Zeros::Inflated => {
                inner = all.filtered(|cell| cell.high != 0.0 && cell.low != top);
                inner.as_ref()
            }
        };
        let sample = sample.ok_or(Failure::Constant)?;
        let [min, max] = sample.extent();
        // A fitted edge must itself be positive, so it cannot lie below a cell at zero.
        let holds_zero = step.is_grid && form.sharp() != Sharp::AtEnds;
        match support.outside([min, max], holds_zero).filter(|_| !form.is_shifted) {
            Some(x) => return Err(Failure::Outside(x)),
            None if min >= max && !all.intervals.is_empty() => return Err(Failure::Undetermined),
            None if min >= max && !form.is_mass() => return Err(Failure::Constant),
            None => {}
        }

        let width = if form.is_mass() { unit } else { step.size };
        let half = if step.is_grid { width / 2.0 } else { 0.0 };
        let given = match form.zeros {
            Zeros::Plain => None,
            _ if sample.intervals.iter().any(|one| one.low < 0.0 || one.low >= top) => {
                return Err(Failure::HiddenZero);
            }
            _ if min < 0.0 => step.is_grid.then_some([half, -half]),
            _ => Some([half, top - half]),
        };
        let counts = if given.is_some() || form.zeros == Zeros::Hurdle {
            [all.count_of(0.0), all.count_of(top)]
        } else {
            [0.0; 2]
        };
        let cost = |count: f64| if count > 0.0 { count * (all.n() / count).ln() } else { 0.0 };
        let atoms_loss = cost(counts[0])
            + cost(counts[1])
            + cost(sample.n())
            + (counts[0] + counts[1]) * width.ln();

        // Far from zero, a small change of location would be lost in rounding.
        let is_far = sample.median().abs() > 1e3 * sample.spread();
        let can_move = !form.shape.locations.is_empty() || (form.is_shifted && !form.is_mass());
        let origin = if is_far && can_move { sample.median() } else { 0.0 };
        let view = View { origin, unit, support, sharp: form.sharp(), given };
        let (exact, rough) = Likelihood::new(sample, view, lanes);
        let mut data = sample.summary.moved(origin, unit);
        if form.is_mass() {
            (data.min.0, data.max.0) = (data.min.0.round(), data.max.0.round());
        }
        let atoms = counts.map(|count| count / all.n());
        Ok(Self { form, view, data, exact, rough, atoms, atoms_loss })
    }

    pub fn fitted(&self, mut parameters: Vec<f64>) -> Fitted {
        let (form, View { origin, unit, given, .. }) = (self.form, self.view);
        let shift = form.is_shifted.then_some(parameters.len() - 1);
        form.shape.locations.iter().chain(&shift).for_each(|&index| parameters[index] += origin);
        let cut = given.map(|[low, high]| (low, high.is_finite().then_some(high)));
        Fitted { form: form.clone(), values: parameters, unit, atoms: self.atoms, cut }
    }

    /// The parameters at `u`: the family's own, and then any shift.
    pub fn parameters(&self, start: &Start, u: &Vector) -> Vec<f64> {
        self.values(start, u)[..start.len()].to_vec()
    }

    fn values(&self, start: &Start, u: &Vector) -> Vector {
        let mut values = [0.0; MOST];
        values.iter_mut().zip(start).zip(u).for_each(|((value, one), &u)| *value = one.value(u));
        let own = self.form.shape.parameters.len();
        if let Some(mean) = self.form.shape.mean_at {
            values[mean] -= values[own];
        }
        (self.form.shape.natural)(&mut values[..own]);
        self.form.known.iter().for_each(|&(index, value)| values[index] = value);
        values
    }

    pub fn loss(&self, likelihood: &Likelihood, start: &Start, u: &Vector) -> f64 {
        let parameters = &self.values(start, u)[..start.len()];
        if parameters.iter().all(|value| value.is_finite()) {
            likelihood.loss(&self.form.member(parameters))
        } else {
            f64::INFINITY
        }
    }

    fn descend(&self, likelihood: &Likelihood, start: &Start) -> Result<(Start, f64), Failure> {
        let loss = |u: &Vector| self.loss(likelihood, start, u);
        let bounds: Vec<_> = start.iter().map(|coordinate| coordinate.bounds).collect();
        let mut search = Search::new(&loss, &bounds, self.data.n);
        if !search.value.is_finite() {
            return Err(Failure::NoStart);
        }
        search.run().then_some(()).ok_or(Failure::NoConvergence)?;
        Ok((start.iter().zip(search.at).map(|(one, u)| one.starting_at(u)).collect(), search.value))
    }

    fn by_stages(&self, start: &Start) -> Result<(Start, f64), Failure> {
        let mut near = start.clone();
        for stage in &self.rough {
            let value;
            (near, value) = self.descend(stage, &near)?;
            let exact = stage.is_close().then(|| self.loss(&self.exact, &near, &[0.0; MOST]));
            if let Some(exact) = exact.filter(|exact| (exact - value).abs() < AGREEMENT) {
                return Ok((near, exact));
            }
        }
        self.descend(&self.exact, &near)
    }

    /// The best of the minima that the most promising starts lead to.
    pub fn solve(&self) -> Result<(Start, f64), Failure> {
        let first = self.rough.first().unwrap_or(&self.exact);
        let mut starts: Vec<_> = (self.starts().into_iter())
            .map(|start| (self.loss(first, &start, &[0.0; MOST]), start))
            .collect();
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((f64::INFINITY, start)) = starts.first() {
            let [low, high] = self.form.member(&self.parameters(start, &[0.0; MOST])).range();
            let mut ends = [self.data.min.0, self.data.max.0].into_iter();
            if let Some(x) = ends.find(|&x| x < low || x > high) {
                return Err(Failure::Outside(x * self.view.unit + self.view.origin));
            }
        }
        let from = |start: &Start| match self.rough.is_empty() {
            true => self.descend(&self.exact, start),
            false => self.by_stages(start).or_else(|_| self.descend(&self.exact, start)),
        };
        best_of(starts.iter().take(self.form.shape.tries).map(|(_, start)| from(start)))
    }

    /// The best minimum with each whole coordinate at a whole number.
    pub fn rounded(&self, (best, loss): (Start, f64)) -> Result<(Start, f64), Failure> {
        let Some(index) = best.iter().position(|one| one.is_whole) else { return Ok((best, loss)) };
        let (value, reach, mut fixed) = (best[index].start(), best[index].rounding(), best);
        let wholes = [value.floor(), value.ceil()].into_iter();
        best_of(wholes.filter(|whole| (whole - value).abs() < reach).map(|whole| {
            fixed[index] = Coordinate::fixed(whole);
            self.rounded(self.descend(&self.exact, &fixed)?)
        }))
    }

    fn starts(&self) -> Vec<Start> {
        let shape = self.form.shape;
        let mut starts = match shape.mean_at.filter(|_| self.form.is_shifted) {
            None => (shape.starts)(&self.data),
            Some(mean) => (self.shifts().into_iter())
                .flat_map(|shift| {
                    let starts = (shape.starts)(&self.data.moved(shift.start(), 1.0));
                    starts.into_iter().map(move |mut start| {
                        // The mean of the whole is searched, since it hardly moves with the shift.
                        start[mean] = start[mean].plus(shift.start());
                        start.push(shift);
                        start
                    })
                })
                .collect(),
        };
        for &(index, value) in &self.form.known {
            starts.iter_mut().for_each(|start| start[index] = Coordinate::fixed(value));
        }
        starts
    }

    /// Shifts to start from: next to the least value, and where the skewness or variance puts it.
    fn shifts(&self) -> Vec<Coordinate> {
        let Summary { mean, sd, skew, n, min: (min, _), is_censored, .. } = self.data;
        let by_skew = 2.0 * sd / skew.max(0.05) - (mean - min);
        if !self.form.is_mass() {
            return [sd / n, by_skew.max(0.1 * sd)]
                .map(|gap| self.data.free_edge(-1.0, gap))
                .into();
        }
        // Counts from zero are the family itself, and tails exist only at whole shifts.
        let most = if min > 0.0 { min - 1.0 } else { 10.0 * (sd * sd + 1.0) };
        let most = if is_censored { 0.0 } else { most };
        let gaps = [0.0, by_skew, sd * sd - (mean - min)];
        gaps.map(|gap| Coordinate::whole(min, -1.0, gap, most)).into()
    }
}

fn best_of(
    found: impl Iterator<Item = Result<(Start, f64), Failure>>,
) -> Result<(Start, f64), Failure> {
    let loss =
        |one: &Result<(Start, f64), Failure>| one.as_ref().map_or(f64::INFINITY, |one| one.1);
    found.min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(Err(Failure::NoStart))
}
