//! A model that is given its whole column at once, and so can read it again for an exact fit.

use std::sync::Arc;

use super::{Forecaster, Pass};
use crate::data::outputs::Outputs;
use crate::data::rows::Input;
use crate::data::score::{Parameter, Parameters, Score};
use crate::error::Result;
use crate::family::Description;

/// Its state is the model's; a flag that is 1 if the rest is a fit of all its rows; and that fit's
/// hindsight and the numbers of its parameters.
pub(super) struct Whole(pub Arc<dyn Forecaster>);

fn numbers(parameters: &mut Parameters) -> impl Iterator<Item = &mut f64> {
    parameters.iter_mut().flat_map(|(_, parameter)| match parameter {
        Parameter::Number(number) => std::slice::from_mut(number),
        Parameter::Vector(vector) => vector,
        Parameter::Matrix(_) | Parameter::Text(_) => &mut [],
    })
}

impl Whole {
    /// The model's state, and the fit if there is one.
    fn parts<'a>(&self, state: &'a [f64]) -> (&'a [f64], Option<&'a [f64]>) {
        let (own, fit) = state.split_at(self.0.state_len());
        (own, (fit[0] == 1.0).then_some(&fit[1..]))
    }
}

impl Forecaster for Whole {
    fn description(&self) -> &Description {
        self.0.description()
    }

    /// Each parameter may have a standard error, and a known one may be listed too.
    fn state_len(&self) -> usize {
        self.0.state_len() + 3 + 2 * self.description().parameters
    }

    fn is_state(&self, _: &[f64]) -> bool {
        false
    }

    fn takes(&self, input: Input) -> bool {
        self.0.takes(input)
    }

    fn outputs(&self) -> &[&'static str] {
        &[]
    }

    fn rows(&self, state: &[f64]) -> u64 {
        self.0.rows(self.parts(state).0)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        self.0.is_ready(self.parts(state).0)
    }

    fn feed(&self, state: &mut [f64], mut pass: Pass<'_>) -> Result<()> {
        let (own, slots) = state.split_at_mut(self.0.state_len());
        let is_fresh = self.0.rows(own) == 0;
        self.0.feed(own, pass.writing(Outputs::default()))?;
        slots[0] = 0.0;
        if let Some(model) = self.0.hindsight().filter(|_| is_fresh)
            && let Some(mut fit) = model.refit(own, pass.rows, false, pass.run)?
        {
            (slots[0], slots[1]) = (1.0, fit.hindsight);
            slots[2..]
                .iter_mut()
                .zip(numbers(&mut fit.parameters))
                .for_each(|(slot, x)| *slot = *x);
        }
        Ok(())
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let (own, fit) = self.parts(state);
        let score = self.0.score(own)?;
        Ok(match fit {
            Some(&[hindsight, ..]) if self.0.is_ready(own) => {
                Score { hindsight, regret: score.codelength - hindsight, ..score }
            }
            Some(&[hindsight, ..]) => {
                Score { hindsight, codelength: hindsight + score.regret, ..score }
            }
            _ => score,
        })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let (own, fit) = self.parts(state);
        let mut parameters = self.0.parameters(own);
        let exact = fit.into_iter().flatten().skip(1);
        numbers(&mut parameters).zip(exact).for_each(|(number, exact)| *number = *exact);
        parameters
    }
}
