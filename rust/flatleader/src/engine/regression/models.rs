//! Which learner serves a family with which inputs.

use std::sync::Arc;

use super::counts::Counts;
use super::generalised::Generalised;
use super::learner::Learner;
use super::linear::Linear;
use super::rate::{Pooled, Rate};
use super::reader::{Domain, LARGEST_COUNT, Reader};
use super::response::Response;
use super::steps::Regression;
use crate::data::design::Design;
use crate::engine::model::Model;
use crate::engine::settings::{check_strategy, decay};
use crate::error::{Error, Result, positive};
use crate::family::{
    Bernoulli, Description, Family, Gamma, GammaScale, Geometric, LogNormal, NegativeBinomial,
    Normal, NormalMean, Outcomes, Poisson,
};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

/// A family that takes inputs. A parameter that is `None` is learnt, and trials that are `None`
/// come with each row.
#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    Bernoulli,
    BetaBinomial { trials: Option<u64>, concentration: Option<f64> },
    Binomial { trials: Option<u64> },
    Gamma { shape: Option<f64> },
    Geometric,
    LogNormal,
    NegativeBinomial { r: Option<f64> },
    Normal { sd: Option<f64> },
    Poisson,
}

impl Outcome {
    /// The plain family's facts.
    fn describe(self) -> Result<Description> {
        let successes = |name, trials: Option<u64>| {
            let most = trials.map_or("the row's trials".into(), |trials| trials.to_string());
            let about = Description::new(
                name,
                1,
                Outcomes::Counts,
                format!("whole numbers from 0 to {most}"),
            );
            match trials {
                Some(trials @ 1..) if trials as f64 <= LARGEST_COUNT => {
                    Ok(about.argument("trials", trials))
                }
                Some(trials) => {
                    Err(Error::argument(format!("trials must be from 1 to 2^53, not {trials}")))
                }
                None => Ok(about),
            }
        };
        Ok(match self {
            Self::Bernoulli => Bernoulli.describe(),
            Self::BetaBinomial { trials, concentration: Some(known) } => {
                successes("beta_binomial", trials)?
                    .argument("concentration", positive("concentration", known)?)
            }
            Self::BetaBinomial { trials, .. } => {
                Description { parameters: 2, ..successes("beta_binomial", trials)? }
            }
            Self::Binomial { trials } => successes("binomial", trials)?,
            Self::Gamma { shape: Some(shape) } => GammaScale::new(shape)?.describe(),
            Self::Gamma { .. } => Gamma.describe(),
            Self::Geometric => Geometric.describe(),
            Self::LogNormal => LogNormal.describe(),
            Self::NegativeBinomial { r: Some(r) } => NegativeBinomial::new(r)?.describe(),
            Self::NegativeBinomial { .. } => {
                Description { name: "negative_binomial", parameters: 2, ..Poisson.describe() }
            }
            Self::Normal { sd: Some(sd) } => NormalMean::new(sd)?.describe(),
            Self::Normal { .. } => Normal.describe(),
            Self::Poisson => Poisson.describe(),
        })
    }

    /// Its response, unless that is normal, its outcomes, and any fixed number of trials.
    fn kind(self) -> (Option<Response>, Domain, Option<u64>) {
        let counts = |response| (Some(response), Domain::Counts, None);
        match self {
            Self::Bernoulli => (Some(Response::Binomial), Domain::Successes, Some(1)),
            Self::BetaBinomial { trials, concentration } => {
                (Some(Response::BetaBinomial { concentration }), Domain::Successes, trials)
            }
            Self::Binomial { trials } => (Some(Response::Binomial), Domain::Successes, trials),
            Self::Gamma { shape } => (Some(Response::Gamma { shape }), Domain::Positive, None),
            Self::Geometric => counts(Response::NegativeBinomial { r: Some(1.0) }),
            Self::LogNormal => (None, Domain::Positive, None),
            Self::NegativeBinomial { r } => counts(Response::NegativeBinomial { r }),
            Self::Normal { .. } => (None, Domain::Real, None),
            Self::Poisson => counts(Response::Poisson),
        }
    }
}

fn check_inputs(name: &str, design: &Design, domain: Domain, trials: Option<u64>) -> Result<()> {
    let reason = match domain {
        Domain::Successes if design.exposure => {
            "takes no exposure: counts out of a total take trials"
        }
        Domain::Successes if design.trials && trials.is_some() => {
            "has a fixed number of trials: for one with each row, use \"binomial\" or \"beta_binomial\" with no argument"
        }
        Domain::Counts if design.trials => {
            "takes no trials: pass them as its exposure, or use \"binomial\""
        }
        Domain::Real | Domain::Positive if design.exposure || design.trials => {
            "takes no exposure or trials, which are for counts"
        }
        _ => return Ok(()),
    };
    Err(Error::argument(format!("{name} {reason}")))
}

/// The model of `outcome` for rows with these inputs.
pub(crate) fn model(outcome: Outcome, design: Design, options: Options) -> Result<Model> {
    Ok(Model::of(Arc::new(assembled(outcome, design, &options)?), options))
}

pub(super) fn assembled(
    outcome: Outcome,
    mut design: Design,
    options: &Options,
) -> Result<Regression> {
    let (about, (response, domain, trials)) = (outcome.describe()?, outcome.kind());
    check_inputs(about.name, &design, domain, trials)?;
    if options.start.is_some() {
        return Err(Error::argument(
            "a start is for a family without exposure, trials or covariates",
        ));
    }
    design.trials = domain == Domain::Successes && trials.is_none();
    let (covariates, has_slopes) = (design.width(), design.covariates.is_some());
    let rate = match response.filter(|_| !has_slopes) {
        Some(Response::Poisson) => Some(Rate(Counts::Poisson)),
        Some(Response::Binomial) => Some(Rate(Counts::Binomial)),
        Some(Response::NegativeBinomial { r: Some(r) }) => Some(Rate(Counts::NegativeBinomial(r))),
        _ => None,
    };
    let learner: Arc<dyn Learner> = match (rate, response, outcome) {
        (Some(rate), ..) => Arc::new(Pooled::new(rate)?),
        (_, Some(response), _) => {
            Arc::new(Generalised { covariates, response, has_slopes, is_cautious: false })
        }
        (.., Outcome::Normal { sd }) => Arc::new(Linear { covariates, is_log: false, sd }),
        _ => Arc::new(Linear { covariates, is_log: true, sd: None }),
    };

    let has_bayes =
        response.is_none() || matches!(rate, Some(Rate(Counts::Poisson | Counts::Binomial)));
    let exact: &[Strategy] = if has_bayes { &[Strategy::Bayes] } else { &[] };
    let about = Description { parameters: about.parameters + covariates, exact, ..about }
        .argument(Design::ARGUMENT, serde_json::to_value(&design).map_err(Error::argument)?);
    let strategy = options.strategy.unwrap_or_default();
    check_strategy(&about, strategy)?;
    let has_proper_prior = strategy.is_exact() && domain == Domain::Successes;
    let warmup = options.warmup.unwrap_or(if has_proper_prior { 0 } else { about.warmup }) as f64;
    Ok(Regression {
        reader: Reader {
            about,
            design,
            width: covariates,
            domain,
            size: trials.unwrap_or(1) as f64,
        },
        summary_len: learner.summary_lens(covariates)[0],
        learner,
        rate,
        strategy,
        warmup,
        decay: options.half_life.map(decay).transpose()?,
        calibrates: options.strategy.is_none(),
        is_judge: false,
        skips_losses: false,
        skips_hindsight: false,
    })
}
