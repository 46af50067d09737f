//! A forecaster for a family with no sufficient statistic: it refits as the series grows.
//!
//! The forecast is the latest fit, mixed with a little of a wide distribution. That share falls as
//! 1/n, and keeps the loss finite where a value lies past a fitted end of the support.

mod law;
mod state;

use std::sync::Arc;

use serde_json::json;

use self::law::Outlook;
use self::state::{Books, LEN};
use super::forecast::Laws;
use super::model::Model;
use super::{Forecaster, Pass, Predict, Watchable, state as totals};
use crate::data::outputs::put;
use crate::data::score::{Parameter, Parameters, Score};
use crate::error::{Error, Result, positive};
use crate::family::{Description, Outcomes};
use crate::fit::{Failure, Fit, Form, SLACK, Sample, Support, Zeros};
use crate::math::lanes::Instructions;
use crate::math::tails::Tails;
use crate::math::tails::calibrated::{LEAST_FLAT, after_ties};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

/// The series grows by this share between fits.
const GROWTH: f64 = 1.0 / 8.0;
const CHUNK: usize = 1 << 12;

#[derive(Clone)]
struct Refit {
    about: Description,
    form: Form,
    unit: f64,
    /// Whether no strategy was named, and whether this is the judge of the tails.
    is_calibrated: bool,
    is_judge: bool,
}

impl Model {
    /// The forecaster of any [`Form`], which refits it each time the series has grown by an eighth.
    /// A family of counts takes multiples of `step`. Of the options it takes only `warmup`.
    pub fn refitted(form: Form, step: f64, options: Options) -> Result<Self> {
        let Options {
            strategy: None | Some(Strategy::Plugin), start: None, half_life: None, ..
        } = options
        else {
            return Err(Error::argument(format!(
                "{form} is refitted to all earlier outcomes, so it takes no strategy, start or half_life"
            )));
        };
        let unit = positive("step", step)?;
        if unit != 1.0 && !form.is_mass() {
            return Err(Error::argument(format!(
                "{form} is no family of counts, so it takes no step"
            )));
        }
        let outcomes =
            if form.is_mass() && unit == 1.0 { Outcomes::Counts } else { Outcomes::Continuous };
        let support = match form.support() {
            Support::Real => "finite numbers".into(),
            Support::Positive | Support::NonNegative => "numbers from 0 up".into(),
            Support::UpTo(top) => format!("numbers from 0 to {top}"),
            Support::Counts if unit != 1.0 => format!("multiples of {unit}"),
            Support::Counts => "counts".to_owned(),
        };
        let mut about = Description::new("refitted", form.parameters(), outcomes, support);
        about.arguments.insert("form".into(), json!(form));
        about.arguments.extend((unit != 1.0).then(|| ("step".into(), json!(unit))));
        about.warmup = options.warmup.unwrap_or(about.warmup.max(4 * form.parameters() as u64));
        let is_calibrated = options.strategy.is_none();
        Ok(Self::of(Arc::new(Refit { about, form, unit, is_calibrated, is_judge: false }), options))
    }
}

impl Refit {
    /// The best member, and its loss with counts and atoms as probabilities.
    fn fit(&self, sample: &Sample, lanes: Instructions) -> Option<Fit> {
        let mut fit = match self.form.fit(sample, self.unit, lanes) {
            // The wide part of the forecast answers for a zero that no member can hold.
            Err(Failure::Outside(0.0)) => {
                self.form.fit(&sample.filtered(|cell| cell.high != 0.0)?, self.unit, lanes)
            }
            found => found,
        }
        .ok()?;
        let atoms: f64 = fit.fitted.distribution().atoms().iter().map(|atom| atom.1).sum();
        let per_row =
            if self.form.is_mass() { self.unit.ln() } else { atoms * sample.step().size.ln() };
        fit.loss -= sample.n() * per_row;
        Some(fit)
    }

    /// Learns `x`, and says whether the forecast has changed.
    fn learn(&self, state: &mut [f64], x: f64, lanes: Instructions) -> Result<bool> {
        let mut books = Books(state);
        books.push(x).ok_or_else(|| Error::Range(self.form.to_string()))?;
        let (n, was_ready) = (books.0[totals::COUNT], books.is_ready());
        books.0[totals::WARMUP] += f64::from(!was_ready);
        if n < books.next_fit().max(self.about.warmup as f64) {
            return Ok(false);
        }
        books.plan(n + (n * GROWTH).floor().max(1.0));
        let Some(sample) = books.sample() else { return Ok(false) };
        let Some(fit) = self.fit(&sample, lanes) else { return Ok(false) };
        if !was_ready {
            totals::add(books.0, self.two_part(&fit, n));
        }
        books.keep(&fit.fitted, &sample);
        Ok(true)
    }

    fn two_part(&self, fit: &Fit, n: f64) -> f64 {
        fit.loss + 0.5 * self.about.parameters as f64 * n.ln()
    }

    fn outlook(&self, state: &[f64]) -> Option<Outlook> {
        let kept = Books(state).kept(&self.form, self.unit)?;
        Some(Outlook::new(kept, self.is_calibrated && self.is_judge))
    }

    fn best(&self, state: &[f64]) -> Option<Fit> {
        self.fit(&Books(state).sample()?, Instructions::default())
    }

    fn check(&self, x: f64) -> Result<()> {
        if self.supports(&[x]) {
            return Ok(());
        }
        let reason = format!("is outside the support of {} ({})", self.form, self.about.support);
        Err(Error::value(&[x], reason, true))
    }
}

impl Forecaster for Refit {
    fn description(&self) -> &Description {
        &self.about
    }

    fn state_len(&self) -> usize {
        LEN
    }

    fn is_state(&self, state: &[f64]) -> bool {
        totals::is_finite(state)
            && totals::has_valid_counts(state)
            && Books(state).is_valid()
            && (!self.is_ready(state) || self.outlook(state).is_some())
    }

    fn outputs(&self) -> &[&'static str] {
        &["losses", "lower_tails", "upper_tails"]
    }

    fn rows(&self, state: &[f64]) -> u64 {
        totals::rows(state)
    }

    fn is_ready(&self, state: &[f64]) -> bool {
        Books(state).is_ready()
    }

    fn feed(&self, state: &mut [f64], pass: Pass<'_>) -> Result<()> {
        let mut outlook = self.outlook(state);
        pass.in_chunks(CHUNK, |chunk, pass| {
            let mut outputs = pass.outputs.unwrap_or_default();
            outputs.blank(0..chunk.len);
            for (row, &x) in chunk.outcomes.iter().enumerate() {
                if x.is_nan() {
                    state[totals::MISSING] += 1.0;
                    continue;
                }
                self.check(x).map_err(|error| error.at_row(|_| row))?;
                if let Some(outlook) = &outlook {
                    let loss = -outlook.log_density(x);
                    if !loss.is_finite() {
                        return Err(Error::Range(self.form.to_string()));
                    }
                    totals::add(state, loss);
                    put(&mut outputs.losses, row, loss);
                    if outputs.wants_tails() {
                        let tails = outlook.tails(x);
                        put(&mut outputs.lower_tails, row, tails.lower);
                        put(&mut outputs.upper_tails, row, tails.upper);
                    }
                }
                if self.learn(state, x, pass.run.instructions)? {
                    outlook = self.outlook(state);
                }
            }
            Ok(())
        })
    }

    fn score(&self, state: &[f64]) -> Result<Score> {
        let ([n, missing, warmup], best) = (totals::counts(state), self.best(state));
        let hindsight = best.as_ref().map_or(if n == 0 { 0.0 } else { f64::NAN }, |fit| fit.loss);
        let codelength = match best {
            _ if self.is_ready(state) => totals::sum(state),
            Some(fit) => self.two_part(&fit, n as f64),
            None => hindsight,
        };
        Ok(Score { n, missing, warmup, codelength, hindsight, regret: codelength - hindsight })
    }

    fn parameters(&self, state: &[f64]) -> Parameters {
        let named = self.best(state).into_iter().flat_map(|fit| fit.fitted.parameters());
        named.map(|(name, value)| (name, Parameter::Number(value))).collect()
    }

    fn predicting(&self) -> Option<&dyn Predict> {
        Some(self)
    }

    fn watchable(&self) -> Option<&dyn Watchable> {
        Some(self)
    }
}

impl Watchable for Refit {
    fn is_calibrated(&self) -> bool {
        self.is_calibrated
    }

    fn judge(&self, _: bool) -> Arc<dyn Forecaster> {
        Arc::new(Self { is_judge: true, ..self.clone() })
    }

    fn warm_up_left(&self, state: &[f64]) -> u64 {
        let left = (self.about.warmup as f64).max(LEAST_FLAT) - state[totals::COUNT];
        if self.is_ready(state) { 0 } else { left as u64 }
    }

    fn break_tails(&self, state: &[f64], x: f64) -> Option<Tails> {
        // Counts and atoms tie by nature.
        let is_density = !self.form.is_mass() && self.form.zeros() == Zeros::Plain;
        (is_density && !self.is_ready(state) && self.supports(&[x])).then_some(())?;
        let [least, greatest] = Books(state).sample()?.extent();
        let tails = Tails::from_far(x > greatest, after_ties(state[totals::COUNT]));
        (least == greatest && x != least).then_some(tails)
    }
}

impl Predict for Refit {
    fn supports(&self, x: &[f64]) -> bool {
        let (x, steps) = (x[0], x[0] / self.unit);
        let slack = if self.unit == 1.0 { 0.0 } else { SLACK };
        x.is_finite()
            && (self.form.is_shifted() || self.form.support().outside([x; 2], true).is_none())
            && (!self.form.is_mass() || (steps - steps.round()).abs() <= slack)
            && (x != 0.0 || self.form.zeros() != Zeros::Truncated)
    }

    fn laws<'a>(&'a self, state: &'a [f64]) -> Result<Laws<'a>> {
        let outlook = self.outlook(state).ok_or_else(|| Error::argument("there is no fit yet"))?;
        Ok(vec![(0.0, Box::new(outlook))])
    }
}
