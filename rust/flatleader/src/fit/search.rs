//! The one fitting routine, and its standard errors.

use super::failure::Failure;
use super::fitted::Fitted;
use super::form::Form;
use super::likelihood::MARGIN;
use super::newton::{MOST, Search, Vector};
use super::problem::Problem;
use super::sample::Sample;
use super::shape::Support;
use super::summary::Summary;
use crate::math::lanes::Instructions;

/// The maximum-likelihood member of a family.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The member.
    pub fitted: Fitted,
    /// Its loss in nats, with the probability of each exact value divided by the width of its cell.
    pub loss: f64,
}

impl Form {
    /// Whether the loss of a density at the recorded points would misjudge their cells.
    pub fn needs_cells(&self, sample: &Sample) -> bool {
        let (Summary { min, max, step, .. }, support) = (&sample.summary, self.support());
        let is_near = |gap: f64| gap == 0.0 || (step.is_grid && gap < MARGIN * step.size);
        // So far from zero, the parameters of a search have too few digits.
        let is_far = sample.median().abs() > 1e6 * sample.spread();
        match support {
            _ if sample.summary.is_coarse() => !is_far,
            Support::Real | Support::Counts => false,
            Support::Positive | Support::NonNegative => step.is_grid && is_near(min.0),
            Support::UpTo(top) => is_near(min.0) || is_near(top - max.0),
        }
    }

    /// Fits the family. One of counts sees the values as multiples of `unit`.
    pub fn fit(
        &self,
        sample: &Sample,
        unit: f64,
        instructions: Instructions,
    ) -> Result<Fit, Failure> {
        let problem = Problem::new(self, sample, unit, instructions)?;
        let (best, loss) = problem.rounded(problem.solve()?)?;
        let parameters = problem.parameters(&best, &[0.0; MOST]);
        if (self.shape.least_share)(&parameters) * problem.data.n < 3.5 {
            return Err(Failure::EmptyPart);
        }
        Ok(Fit { fitted: problem.fitted(parameters), loss: loss + problem.atoms_loss })
    }

    /// The standard error of each of [`Fitted::parameters`], from the observed information. It is
    /// NaN for one that is known or stopped at a limit, and for all if the information is singular.
    pub fn standard_errors(&self, sample: &Sample, unit: f64) -> Result<Vec<f64>, Failure> {
        let problem = Problem::new(self, sample, unit, Instructions::default())?;
        let (best, _) = problem.solve()?;
        let loss = |u: &Vector| problem.loss(&problem.exact, &best, u);
        let bounds: Vec<_> = best.iter().map(|coordinate| coordinate.bounds).collect();
        let (n, parameters) = (problem.data.n, problem.parameters(&best, &[0.0; MOST]));
        let mut errors = vec![0.0; parameters.len()];
        for deviation in Search::new(&loss, &bounds, n).deviations().unwrap_or_default() {
            let small = 1e-3 / deviation.iter().fold(1.0, |most: f64, part| most.max(part.abs()));
            let [up, down] = [small, -small]
                .map(|length| problem.parameters(&best, &deviation.map(|part| part * length)));
            for (error, (up, down)) in errors.iter_mut().zip(up.iter().zip(down)) {
                *error = f64::hypot(*error, (up - down) / (2.0 * small));
            }
        }
        // The information says nothing at a jump or a corner. The extreme value or the median does.
        let member = self.member(&parameters);
        for (index, error) in errors.iter_mut().enumerate() {
            let is_known = self.known.iter().any(|known| known.0 == index);
            let per_density = (-member.log_density(parameters[index])).exp();
            if self.shape.corner == Some(index) && !is_known {
                *error = per_density / (2.0 * n.sqrt());
            } else if *error == 0.0 {
                let is_end = member.range().contains(&parameters[index]) && !self.is_mass();
                *error = if is_end && !is_known { per_density / n } else { f64::NAN };
            }
        }
        errors.iter_mut().filter(|error| error.is_infinite()).for_each(|error| *error = f64::NAN);
        let of_atoms = problem.atoms.map(|share| (share * (1.0 - share) / sample.n()).sqrt());
        let count = self.zeros.atoms().len();
        let of_unit = (problem.view.unit != 1.0).then_some(f64::NAN);
        Ok(of_atoms.into_iter().take(count).chain(errors).chain(of_unit).collect())
    }
}
