//! The difference between the means of two arms: the second less the first.

mod means;
mod method;
mod rates;
mod sums;

use std::ops::Range;

use self::means::Moments;
use self::method::{Method, Outcomes};
use self::rates::{Arm, Rates};
use self::sums::Sums;
use super::student::add;
use super::tracked::Running;
use crate::data::design::Design;
use crate::data::rows::{Chunk, Input};
use crate::data::score::{Parameters, numbers};
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::math::lanes::{Instructions, Real};

pub(crate) struct Arms {
    outcomes: Outcomes,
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
        Ok(Self { outcomes: Outcomes::new(family, design)?, is_reversed, threshold })
    }

    /// The sums of the first arm, and of the second.
    #[inline(always)]
    fn ordered<T: Copy>(&self, [_, _, a, b, c, d, e, f, g, h]: [T; 10]) -> [[T; 4]; 2] {
        if self.is_reversed { [[e, f, g, h], [a, b, c, d]] } else { [[a, b, c, d], [e, f, g, h]] }
    }
}

/// Writes the sums of squared and of cubed deviations of an arm whose outcomes are all 0 or 1.
fn spread_conversions([n, total, squares, cubes]: &mut [f64; 4], origin: f64) {
    if *n > 0.0 {
        let rate = origin + *total / *n;
        *squares = *n * rate * (1.0 - rate);
        *cubes = *squares * (1.0 - 2.0 * rate);
    }
}

/// The sums are the first measurement, from which all are taken; 1 once the outcomes count as
/// measurements; and for each arm its size, its total, and from then on its sums of squared and of
/// cubed deviations.
impl Running<10> for Arms {
    const IS_COMPARISON: bool = true;

    fn takes(&self, input: Input) -> bool {
        input == Input::Arm || Some(input) == self.outcomes.size
    }

    fn are_sums(&self, sums: &[f64; 10]) -> bool {
        [0.0, 1.0].contains(&sums[1])
            && self
                .ordered(*sums)
                .iter()
                .all(|&[size, _, squares, _]| size >= 0.0 && squares >= 0.0)
    }

    #[inline(always)]
    fn learn(&self, sums: &mut [f64; 10], chunk: &Chunk<'_>, row: usize) -> Result<bool> {
        let no_arms = || Error::argument("a comparison needs each row's arm");
        let (x, arm) =
            (chunk.outcomes[row], chunk.inputs[Input::Arm as usize].ok_or_else(no_arms)?[row]);
        if arm.is_nan() {
            return Ok(false);
        }
        if arm * (1.0 - arm) != 0.0 {
            return Err(Error::value(&[arm], "is no arm: those are 0 and 1".into(), false));
        }
        let size = self.outcomes.size_of(x, chunk, row)?;
        if size.is_nan() {
            return Ok(false);
        }
        let (method, [origin, is_measured, arms @ ..]) = (self.outcomes.method, sums);
        let (arms, is_rate) =
            (arms.as_chunks_mut::<4>().0, matches!(method, Method::Binomial(_) | Method::Poisson));
        if !is_rate && *is_measured == 0.0 {
            if arms[0][0] + arms[1][0] == 0.0 {
                std::hint::cold_path();
                *origin = x;
            }
            if method != Method::Automatic || x * (1.0 - x) != 0.0 {
                std::hint::cold_path();
                *is_measured = 1.0;
                arms.iter_mut().for_each(|arm| spread_conversions(arm, *origin));
            }
        }
        let [n, total, squares, cubes] = &mut arms[usize::from(arm == 1.0)];
        if *is_measured == 0.0 {
            (*n, *total) = (*n + size, *total + (x - *origin));
            return Ok(true);
        }
        if *n > 0.0 {
            *cubes += means::cubes_growth(*n, *total, *squares, x - *origin);
        }
        add([n, total, squares], x - *origin);
        Ok(true)
    }

    fn note(
        &self,
        sums: &[f64; 10],
        chunk: &Chunk<'_>,
        rows: Range<usize>,
        noted: &mut [f64],
        on: Instructions,
    ) -> bool {
        let is_ordinary = self.outcomes.are_any() && sums[2] > 0.0 && sums[6] > 0.0;
        chunk.inputs[Input::Arm as usize].filter(|_| is_ordinary).is_some_and(|arms| {
            on.run(Sums {
                before: *sums,
                outcomes: &chunk.outcomes[rows.clone()],
                arms: &arms[rows],
                noted,
            })
        })
    }

    #[inline(always)]
    fn figures<T: Real>(&self, sums: [T; 10], wants_bounds: bool) -> [T; 4] {
        let (origin, [first, second]) = (sums[0], self.ordered(sums));
        let Self { outcomes: Outcomes { method, .. }, threshold, .. } = *self;
        let (zero, one, infinity) =
            (origin.splat(0.0), origin.splat(1.0), origin.splat(f64::INFINITY));
        let has_both = zero.below(first[0]) & zero.below(second[0]);
        let sizes = [T::select(has_both, first[0], one), T::select(has_both, second[0], one)];
        let gap = second[1] / sizes[1] - first[1] / sizes[0];
        let is_rate = match method {
            Method::Binomial(_) | Method::Poisson => zero.equals(zero),
            // Until both have occurred, zeros or ones may be the start of anything.
            Method::Automatic => sums[1].equals(zero) & !(first[1] + second[1]).equals(zero),
            _ => zero.below(zero),
        };
        let mut found = [infinity, infinity, zero];
        if !T::all(is_rate) {
            let arms = [
                Moments { size: sizes[0], squares: first[2], cubes: first[3] },
                Moments { size: sizes[1], squares: second[2], cubes: second[3] },
            ];
            let [radius, log_e] = match method {
                Method::KnownSd(sd) => means::with_known_sd(sd, sizes, gap, threshold),
                _ => means::with_any_spread(arms, gap, threshold),
            };
            found = [radius, radius, log_e];
        }
        let is_live = is_rate & has_both;
        if !T::all(!is_live) {
            // The other lanes get a rate that is quick to solve for.
            let mut arms = [Arm { size: one, rate: one * 0.5 }; 2];
            for (arm, [size, total, ..]) in arms.iter_mut().zip([first, second]) {
                arm.rate = T::select(is_live, (total + origin * size) / size, arm.rate);
                arm.size = T::select(is_live, size, one);
            }
            let rates = Rates { bend: f64::from(method != Method::Poisson) };
            for (found, own) in found.iter_mut().zip(rates.compare(arms, threshold, wants_bounds)) {
                *found = T::select(is_rate, own, *found);
            }
        }
        let widest =
            if method == Method::Poisson { infinity } else { T::select(is_rate, one, infinity) };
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
