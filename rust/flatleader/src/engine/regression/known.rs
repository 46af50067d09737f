//! Counts with exposure or trials whose rate is known: a fixed member, row by row.

use std::sync::Arc;

use super::counts::{Counts, Split};
use super::estimate::{Estimate, Member};
use super::learner::{Learner, Merging, Work};
use super::models::{Outcome, assembled};
use super::response::Row;
use crate::data::design::Design;
use crate::data::score::{Parameters, numbers};
use crate::engine::model::Model;
use crate::error::{Error, Result};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

/// The model of `outcome` whose `rate` is the argument `name`: p, or the mean for unit exposure.
pub(crate) fn at_rate(
    outcome: Outcome,
    (name, rate): (&'static str, f64),
    design: Design,
    options: Options,
) -> Result<Model> {
    let mut regression =
        assembled(outcome, design, &Options { warmup: options.warmup, ..Options::default() })?;
    let Some(family) = regression.rate.take().map(|rate| rate.0) else {
        return Err(Error::argument(
            "a fixed member has no coefficients, so it takes no covariates",
        ));
    };
    let about = &mut regression.reader.about;
    (about.parameters, about.warmup, about.fixed) = (0, 0, vec![name]);
    about.arguments.insert(name.into(), rate.into());
    regression.learner = Arc::new(Known { family, rate });
    regression.summary_len = regression.learner.summary_lens(0)[0];
    regression.warmup = options.warmup.unwrap_or_default() as f64;
    (regression.strategy, regression.calibrates) = (Strategy::Plugin, false);
    Ok(Model::of(Arc::new(regression), options))
}

/// Its summary is the number of rows and their total loss.
struct Known {
    family: Counts,
    rate: f64,
}

impl Known {
    fn member(&self, row: &Row<'_>) -> Member {
        Member::Counts(self.family, Split::of(self.rate, 1.0).scaled(row.size))
    }
}

impl Learner for Known {
    fn summary_lens(&self, _: usize) -> [usize; 2] {
        [2, 2]
    }

    fn is_summary(&self, _: &[f64]) -> bool {
        true
    }

    fn slopes(&self, _: &[f64]) -> f64 {
        0.0
    }

    fn is_degenerate(&self, _: &[f64]) -> bool {
        false
    }

    fn estimate(&self, _: &mut [f64], row: &Row<'_>, _: &mut Work) -> Option<Estimate> {
        Some(Estimate::plain(self.member(row), f64::MAX))
    }

    fn learn(
        &self,
        summary: &mut [f64],
        row: &Row<'_>,
        _: Option<&Estimate>,
        _: f64,
        _: &mut Work,
    ) {
        self.merge(summary, &[1.0, self.member(row).surprise(row.y).0], 1.0);
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        summary[1]
    }

    fn parameters(&self, _: &[f64]) -> Parameters {
        match self.family {
            Counts::Poisson => numbers([("rate", self.rate)]),
            Counts::Binomial => numbers([("p", self.rate)]),
            Counts::NegativeBinomial(r) => numbers([("rate", self.rate), ("r", r)]),
        }
    }

    fn merging(&self) -> Option<&dyn Merging> {
        Some(self)
    }
}

impl Merging for Known {
    fn merge(&self, summary: &mut [f64], later: &[f64], _: f64) {
        summary.iter_mut().zip(later).for_each(|(sum, term)| *sum += term);
    }
}
