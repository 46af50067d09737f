//! The difference between the means of two arms: the second less the first.

use super::effects::{OF_MEANS, OF_RATES};
use super::rates::{Arm, Rates};
use super::student::add;
use super::tracked::Running;
use crate::data::design::Design;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameters, numbers};
use crate::engine::model::Model;
use crate::error::{Error, Result, show};
use crate::family::{NmlForm, Space};
use crate::math::lanes::Real;

/// An estimate with skewness γ has a t whose far quantile z is off by about γ·z²/3. The bounds lie
/// near z = 3.5, and a sample understates γ.
const SKEW_ALLOWANCE: f64 = 1.5;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// Conversions while every outcome is 0 or 1, and from then on measurements.
    Automatic,
    /// Successes out of this many trials, unless each row has its own.
    Binomial(f64),
    Poisson,
    KnownSd(f64),
    Student,
}

pub(crate) struct Arms {
    method: Method,
    /// It checks the outcomes, unless they have a size.
    family: Option<Model>,
    /// The input that holds each row's trials or exposure.
    size: Option<Input>,
    /// Whether the arm with the code 1 is the first.
    is_reversed: bool,
    /// log(1/α).
    threshold: f64,
}

impl Arms {
    pub fn new(
        family: Option<&Model>,
        design: &Design,
        is_reversed: bool,
        threshold: f64,
    ) -> Result<Self> {
        let mut method = Method::Automatic;
        if let Some(family) = family {
            let about = family.description();
            let has_mean =
                about.check_ordered().is_ok() && !about.space.any(&|part| *part == Space::Circle);
            if !has_mean || about.parameters == 0 {
                let reason =
                    if has_mean { "a fixed member has no" } else { "its outcomes have no one" };
                return Err(Error::argument(format!(
                    "cannot compare by {}: {reason} mean to learn",
                    about.name
                )));
            }
            family.predicting()?;
            method = match family.forecaster.hindsight().and_then(|own| own.nml()) {
                Some(NmlForm::Binomial { trials }) => Method::Binomial(trials),
                Some(NmlForm::Poisson) => Method::Poisson,
                Some(NmlForm::Normal { sd }) => Method::KnownSd(sd),
                _ if about.name == "binomial" => Method::Binomial(1.0),
                _ => Method::Student,
            };
        }
        let needs_trials = family.is_some_and(|own| own.forecaster.takes(Input::Trials));
        let (method, size) = match (method, design) {
            (Method::Binomial(_), design) if design.is_empty() && needs_trials => {
                (method, Some(Input::Trials))
            }
            (_, design) if design.is_empty() => (method, None),
            (
                Method::Automatic | Method::Binomial(_),
                Design { exposure: false, covariates: None, .. },
            ) => (Method::Binomial(1.0), Some(Input::Trials)),
            (
                Method::Automatic | Method::Poisson,
                Design { trials: false, covariates: None, .. },
            ) => (Method::Poisson, Some(Input::Exposure)),
            _ => {
                return Err(Error::argument(
                    "a comparison takes trials for binomial counts, or exposure for Poisson counts",
                ));
            }
        };
        Ok(Self {
            method,
            family: family.filter(|_| size.is_none()).cloned(),
            size,
            is_reversed,
            threshold,
        })
    }

    /// The size of the row with this outcome.
    fn size_of(&self, x: f64, chunk: &Chunk<'_>, row: usize) -> Result<f64> {
        let Some(input) = self.size else {
            return match &self.family {
                Some(family) if !family.predicting()?.supports(&[x]) => {
                    Err(family.description().outside_support(&[x]))
                }
                _ => Ok(if let Method::Binomial(trials) = self.method { trials } else { 1.0 }),
            };
        };
        let size = column(chunk, input)?[row];
        let is_possible = match input {
            Input::Trials => x <= size && size.fract() == 0.0,
            _ => size.is_finite() && (size > 0.0 || (size, x) == (0.0, 0.0)),
        };
        if size.is_nan() || (is_possible && x >= 0.0 && x.fract() == 0.0) {
            return Ok(size);
        }
        Err(Error::value(&[x], format!("is no possible count with {input} {}", show(size)), true))
    }

    /// The sums of the first arm, and of the second.
    #[inline(always)]
    fn ordered<T: Copy>(&self, [_, _, a, b, c, d, e, f, g, h]: [T; 10]) -> [[T; 4]; 2] {
        if self.is_reversed { [[e, f, g, h], [a, b, c, d]] } else { [[a, b, c, d], [e, f, g, h]] }
    }

    /// The distances to the lower and upper bound, and the log e-value.
    #[inline(always)]
    fn of_rates<T: Real>(&self, first: Arm<T>, second: Arm<T>, wants_bounds: bool) -> [T; 3] {
        let rates = Rates { bend: if self.method == Method::Poisson { 0.0 } else { 1.0 } };
        let (information, deviance) = rates.against_equality(first, second);
        let (priors, mut reaches) = (OF_RATES.at(information), [deviance; 2]);
        for (reach, (down, up)) in reaches.iter_mut().zip([(second, first), (first, second)]) {
            if wants_bounds {
                *reach = rates.reach(down, up, priors.reach(self.threshold));
            }
        }
        [reaches[0], reaches[1], priors.log_e(deviance)]
    }

    /// As [`of_rates`](Self::of_rates), by the more cautious of two t-tests. The pooled one is exact
    /// for normal arms with one spread, and is not misled by a small arm that has yet to show its
    /// tail. Welch's allows for unequal spreads, and is widened for the skew of the difference.
    #[inline(always)]
    fn of_means<T: Real>(&self, sizes: [T; 2], squares: [T; 2], cubes: [T; 2], gap: T) -> [T; 3] {
        let (zero, one, n) = (gap.splat(0.0), gap.splat(1.0), sizes[0] + sizes[1]);
        let information = sizes[0] * sizes[1] / n;
        let priors = OF_MEANS.at(information);
        if let Method::KnownSd(sd) = self.method {
            let radius = (priors.reach(self.threshold) * 2.0 / information).sqrt() * sd;
            return [radius, radius, priors.log_e((gap / sd).squared() * information * 0.5)];
        }
        let freedoms = [sizes[0] - 1.0, sizes[1] - 1.0];
        let errors = [squares[0] / (sizes[0] * freedoms[0]), squares[1] / (sizes[1] * freedoms[1])];
        let error = errors[0] + errors[1];
        let welch = ((errors[0] / error).squared() / freedoms[0]
            + (errors[1] / error).squared() / freedoms[1])
            .inverse();
        let third =
            cubes[1] / (sizes[1] * sizes[1].squared()) - cubes[0] / (sizes[0] * sizes[0].squared());
        let skew = (third / error / error.sqrt()).abs();
        let widening = T::select(skew.up_to(one), skew, one) * SKEW_ALLOWANCE + 1.0;
        let (mut radius, mut log_e) = (zero, gap.splat(f64::INFINITY));
        for (scale, freedom) in [
            ((squares[0] + squares[1]) / information, n - 2.0),
            (error * welch * widening.squared(), welch),
        ] {
            radius =
                radius.at_least((priors.student_reach(self.threshold, freedom) * scale).sqrt());
            log_e = log_e.at_most(priors.student_log_e(gap.squared() / scale, freedom));
        }
        let has_spread = one.below(sizes[0]) & one.below(sizes[1]) & zero.below(error);
        let radius = T::select(has_spread, radius, gap.splat(f64::INFINITY));
        [radius, radius, T::select(has_spread, log_e, zero)]
    }
}

fn column<'a>(chunk: &Chunk<'a>, input: Input) -> Result<&'a [f64]> {
    chunk.inputs[input as usize]
        .ok_or_else(|| Error::argument(format!("this comparison needs each row's {input}")))
}

/// The sums are the first measurement, from which all are taken; 1 once an outcome is neither 0 nor
/// 1; and for each arm its size, its total, and its sums of squared and of cubed deviations.
impl Running<10> for Arms {
    const IS_COMPARISON: bool = true;

    fn takes(&self, input: Input) -> bool {
        input == Input::Arm || Some(input) == self.size
    }

    fn are_sums(&self, sums: &[f64; 10]) -> bool {
        [0.0, 1.0].contains(&sums[1])
            && self
                .ordered(*sums)
                .iter()
                .all(|&[size, _, squares, _]| size >= 0.0 && squares >= 0.0)
    }

    #[inline]
    fn learn(&self, sums: &mut [f64; 10], chunk: &Chunk<'_>, row: usize) -> Result<bool> {
        let (x, arm) = (chunk.outcomes[row], column(chunk, Input::Arm)?[row]);
        if arm.is_nan() {
            return Ok(false);
        }
        if arm * (1.0 - arm) != 0.0 {
            return Err(Error::value(&[arm], "is no arm: those are 0 and 1".into(), false));
        }
        let size = self.size_of(x, chunk, row)?;
        if size.is_nan() {
            return Ok(false);
        }
        let is_first = sums[2] + sums[6] == 0.0;
        let [origin, is_measured, arms @ ..] = sums;
        let [n, total, squares, cubes] = &mut arms.as_chunks_mut::<4>().0[usize::from(arm == 1.0)];
        if let Method::Binomial(_) | Method::Poisson = self.method {
            (*n, *total) = (*n + size, *total + x);
            return Ok(true);
        }
        if is_first {
            *origin = x;
        }
        if x * (1.0 - x) != 0.0 {
            *is_measured = 1.0;
        }
        if *n > 0.0 {
            let moved = ((x - *origin) * *n - *total) / (*n * (*n + 1.0));
            *cubes += moved * (moved * moved * *n * (*n * *n - 1.0) - 3.0 * *squares);
        }
        add([n, total, squares], x - *origin);
        Ok(true)
    }

    #[inline(always)]
    fn figures<T: Real>(&self, sums: [T; 10], wants_bounds: bool) -> [T; 4] {
        let (origin, [first, second]) = (sums[0], self.ordered(sums));
        let (zero, one, infinity) =
            (origin.splat(0.0), origin.splat(1.0), origin.splat(f64::INFINITY));
        let has_both = zero.below(first[0]) & zero.below(second[0]);
        let sizes = [T::select(has_both, first[0], one), T::select(has_both, second[0], one)];
        let gap = second[1] / sizes[1] - first[1] / sizes[0];
        let is_rate = match self.method {
            Method::Binomial(_) | Method::Poisson => zero.equals(zero),
            // Until both have occurred, zeros or ones may be the start of anything.
            Method::Automatic => sums[1].equals(zero) & !(first[1] + second[1]).equals(zero),
            _ => zero.below(zero),
        };
        let mut found = [infinity, infinity, zero];
        if !T::all(is_rate) {
            found = self.of_means(sizes, [first[2], second[2]], [first[3], second[3]], gap);
        }
        let is_live = is_rate & has_both;
        if !T::all(!is_live) {
            // The other lanes get a rate that is quick to solve for.
            let mut arms = [Arm { size: one, rate: one * 0.5 }; 2];
            for (arm, [size, total, ..]) in arms.iter_mut().zip([first, second]) {
                arm.rate = T::select(is_live, (total + origin * size) / size, arm.rate);
                arm.size = T::select(is_live, size, one);
            }
            for (found, own) in found.iter_mut().zip(self.of_rates(arms[0], arms[1], wants_bounds))
            {
                *found = T::select(is_rate, own, *found);
            }
        }
        let widest = if self.method == Method::Poisson {
            infinity
        } else {
            T::select(is_rate, one, infinity)
        };
        [
            T::select(has_both, (gap - found[0]).at_least(-widest), -widest),
            T::select(has_both, (gap + found[1]).at_most(widest), widest),
            T::select(has_both, gap, origin.splat(f64::NAN)),
            T::select(has_both, found[2], zero),
        ]
    }

    fn details(&self, sums: &[f64; 10]) -> Parameters {
        let [first, second] = self.ordered(*sums);
        let mean = |[size, total, ..]: [f64; 4]| sums[0] + total / size;
        numbers([
            ("size_0", first[0]),
            ("size_1", second[0]),
            ("mean_0", mean(first)),
            ("mean_1", mean(second)),
        ])
    }
}
