//! The ratio, inverted. The member with mean μ stays in while the forecasts are less than 1/α
//! times as likely as it is, that is, while n·D(μ̂ ‖ μ) < regret + log(1/α).

use super::ratio::Ratio;
use crate::engine::{Coder, LogDensity, Pass, Workspace};
use crate::error::{Error, Result, show};
use crate::family::Description;
use crate::forecast::Laws;
use crate::outputs::{Outputs, put};
use crate::run::Run;
use crate::score::{Parameters, Score, numbers};

pub(super) struct Bounds {
    ratio: Ratio,
    /// log(1/α).
    threshold: f64,
}

impl Bounds {
    pub fn new(ratio: Ratio, level: f64) -> Result<Self> {
        if !(level > 0.0 && level < 1.0) {
            let level = show(level);
            return Err(Error::argument(format!("level must lie between 0 and 1, not {level}")));
        }
        if ratio.family.spec().options.half_life.is_some() {
            return Err(Error::argument(
                "a confidence sequence bounds one fixed mean, so it takes no half_life",
            ));
        }
        let bounds = Self { ratio, threshold: -(-level).ln_1p() };
        bounds.at(&bounds.ratio.family.predictor().state, 0.0)?;
        Ok(bounds)
    }

    /// A lucky forecast, or a wrong family, can make the regret negative and the set empty.
    /// A larger set is as valid, so such a regret counts as zero.
    fn at(&self, predicted: &[f64], regret: f64) -> Result<[f64; 2]> {
        let family = &self.ratio.family;
        family.coder.likely_means(predicted, regret.max(0.0) + self.threshold).ok_or_else(|| {
            Error::argument(format!(
                "a confidence sequence needs a univariate family with one unknown parameter, such \
                 as bernoulli, poisson or a normal with a known sd, and not this {}",
                family.description().name
            ))
        })
    }

    fn score_rows(
        &self,
        state: &mut [f64],
        values: &[f64],
        mut outputs: Outputs<'_>,
        run: Run<'_>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        if !outputs.wants_tails() {
            return self.ratio.score_rows(state, values, outputs, run, workspace);
        }
        let mut predicted = self.ratio.predicted(state).to_vec();
        let [mut losses, mut regrets] = [(); 2].map(|()| vec![0.0; values.len()]);
        let losses = outputs.losses.unwrap_or(&mut losses);
        let regrets = outputs.regrets.unwrap_or(&mut regrets);
        let (hindsights, wanted) = (outputs.hindsights, Outputs::losses(losses));
        let wanted = Outputs { regrets: Some(regrets), hindsights, ..wanted };
        self.ratio.score_rows(state, values, wanted, run, workspace)?;

        for (row, &x) in values.iter().enumerate() {
            if !losses[row].is_nan() {
                let learnt = self.ratio.family.coder.step(&mut predicted, &[x]);
                learnt.map_err(|error| error.at_row(|_| row))?;
            }
            let [lower, upper] = self.at(&predicted, regrets[row])?;
            put(&mut outputs.lower_tails, row, lower);
            put(&mut outputs.upper_tails, row, upper);
        }
        Ok(())
    }
}

impl Coder for Bounds {
    fn description(&self) -> &Description {
        self.ratio.description()
    }

    fn state_len(&self) -> usize {
        self.ratio.state_len()
    }

    fn is_state(&self, state: &[f64]) -> bool {
        self.ratio.is_state(state)
    }

    fn rows(&self, state: &[f64]) -> u64 {
        self.ratio.rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.ratio.is_ready(state)
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        self.ratio.in_windows(state, pass, |state, values, outputs, run, workspace| {
            self.score_rows(state, values, outputs, run, workspace)
        })
    }

    fn merge(&self, state: &mut [f64], later: &[f64]) -> Result<()> {
        self.ratio.merge(state, later)
    }

    fn append(&self, state: &mut [f64], later: &[f64]) {
        self.ratio.append(state, later);
    }

    fn supports(&self, x: &[f64]) -> bool {
        self.ratio.supports(x)
    }

    fn best_member<'a>(&'a self, state: &'a [f64]) -> Option<LogDensity<'a>> {
        self.ratio.best_member(state)
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        self.ratio.laws(state)
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        self.ratio.score(state)
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let bounds =
            self.score(state).and_then(|score| self.at(self.ratio.predicted(state), score.regret));
        bounds.map_or(Vec::new(), |[lower, upper]| numbers([("lower", lower), ("upper", upper)]))
    }
}
