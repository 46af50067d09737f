//! Calibrated tails of a mixture. Any member may be the true one, so a tail is the largest that a
//! member gives, scaled down by how far that member's record lies behind the best.

use std::sync::Arc;

use rand::RngCore;

use super::Mixture;
use super::weights::tail_factors;
use crate::data::rows::Chunk;
use crate::data::score::Parameter;
use crate::engine::forecast::{Forecast, Law, Laws};
use crate::engine::{Forecaster, Watchable, state};
use crate::error::Result;
use crate::family::Overdispersed;
use crate::math::tails::Tails;

/// Each member's forecast, and its log factor. Only the tails mean anything.
struct Envelope<'a>(Vec<(f64, Forecast<'a>)>);

impl Mixture {
    /// The forecast, given the members' log weights and the state of each that is still in.
    pub(super) fn weighed<'a>(
        &'a self,
        log_weights: &[f64],
        own: impl Fn(usize) -> Option<&'a [f64]>,
        given: &Chunk<'_>,
    ) -> Result<Laws<'a>> {
        let log_weights = &log_weights[..self.ensemble.len()];
        let factors = match self.allowance {
            Some(allowance) => tail_factors(log_weights, allowance, self.grid.is_some()).collect(),
            None => log_weights.to_vec(),
        };
        let (mut laws, mut envelope) = (Laws::new(), Vec::new());
        for (index, (member, factor)) in self.ensemble.members().zip(factors).enumerate() {
            let Some((predict, own)) = member.predicting().zip(own(index)) else { continue };
            if self.allowance.is_none() {
                let each = predict.laws_at(own, given)?.into_iter();
                laws.extend(each.map(|(weight, law)| (weight + factor, law)));
            } else if factor.is_finite() {
                let forecast = Forecast::new(member.description(), predict.laws_at(own, given)?);
                envelope.push((factor, forecast));
            }
        }
        Ok(if self.allowance.is_some() { vec![(0.0, Box::new(Envelope(envelope)))] } else { laws })
    }

    /// This mixture with its members' judges, which have their losses too.
    pub(super) fn judged(&self) -> Self {
        let ensemble = self
            .ensemble
            .map(|member| member.watchable().map_or_else(|| member.clone(), |own| own.judge(true)));
        let rivals = if self.grid.is_some() { 2 } else { ensemble.len().max(2) - 1 };
        let (about, allowance) =
            (self.about.clone(), self.is_calibrated().then_some(16.0 * rivals as f64));
        Self { about, ensemble, grid: self.grid, moments: None, allowance }
    }

    fn watched<'a>(
        &'a self,
        state: &'a [f64],
    ) -> impl Iterator<Item = (&'a dyn Watchable, &'a [f64])> {
        self.ensemble.live(state).filter_map(|(member, own)| Some((member.watchable()?, own)))
    }
}

impl Law for Envelope<'_> {
    fn log_density(&self, _: &[f64]) -> f64 {
        f64::NAN
    }

    fn range(&self) -> Option<[f64; 2]> {
        let ranges = self.0.iter().filter_map(|(_, forecast)| forecast.range());
        ranges.reduce(|[low, high], [least, greatest]| [low.min(least), high.max(greatest)])
    }

    fn tails(&self, x: f64) -> Result<Tails> {
        let none = Tails { lower: f64::NEG_INFINITY, upper: f64::NEG_INFINITY };
        self.0.iter().try_fold(none, |Tails { lower, upper }, (factor, forecast)| {
            let own = forecast.tails(x)?;
            Ok(Tails { lower: lower.max(own.lower + factor), upper: upper.max(own.upper + factor) })
        })
    }

    fn mean(&self) -> Option<Vec<f64>> {
        None
    }

    fn may_lack_mean(&self) -> bool {
        true
    }

    fn sample(&self, _: &mut dyn RngCore) -> Option<Vec<f64>> {
        None
    }
}

impl Watchable for Mixture {
    fn is_calibrated(&self) -> bool {
        self.ensemble
            .members()
            .all(|member| member.watchable().is_some_and(Watchable::is_calibrated))
    }

    fn judge(&self, with_losses: bool) -> Arc<dyn Forecaster> {
        if let Some(moments) = self.moments.as_ref().filter(|_| !with_losses) {
            return moments.clone();
        }
        Arc::new(self.judged())
    }

    fn brief(&self, state: &[f64], judged: &mut [f64]) {
        let Some((_, first)) = self.moments.as_ref().and(self.ensemble.get(0, state)) else {
            return judged.copy_from_slice(state);
        };
        judged.copy_from_slice(first);
        if let Some((_, Parameter::Number(r))) =
            self.parameters(state).into_iter().find(|(name, _)| *name == "r")
        {
            Overdispersed::adopt(&mut judged[state::TOTALS..], r);
        }
    }

    fn warm_up_left(&self, state: &[f64]) -> u64 {
        self.watched(state).map(|(member, own)| member.warm_up_left(own)).max().unwrap_or_default()
    }

    fn break_tails(&self, state: &[f64], x: f64) -> Option<Tails> {
        self.watched(state).find_map(|(member, own)| member.break_tails(own, x))
    }
}
