//! A selection written as data, and the candidates that it stands for.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::candidates::Candidates;
use super::labels::Alphabet;
use super::rules;
use super::{Candidate, Criterion};
use crate::combine::Ensemble;
use crate::engine::model::{Build, Model, Spec};
use crate::error::{Error, Result};
use crate::family::{Bernoulli, Description, Outcomes};
use crate::method::options::Options;
use crate::method::strategy::Strategy;

/// Saved state lists the default candidates too, so that it goes on with those that it began with.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    families: Option<Vec<Spec>>,
    /// Whether only the families compete that suit the kind of column.
    automatic: bool,
    criterion: Name,
    means: Option<(f64, f64)>,
    p_values: bool,
    /// False spares the sketch where no candidate needs it. The winner then has no check.
    sketch: Option<bool>,
}

/// A criterion by name. A strategy's name stands for the codelength of its forecasts.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    #[default]
    Mdl,
    Forecasts,
    Nml,
    Ml,
    Aic,
    Bic,
    #[serde(untagged)]
    Strategy(Strategy),
}

pub(super) fn from_candidates(all: Vec<Candidate>, criterion: Criterion) -> Result<Candidates> {
    let (criterion, means) = match criterion {
        Criterion::Mdl => (Name::Mdl, None),
        Criterion::Forecasts => (Name::Forecasts, None),
        Criterion::Nml { means } => (Name::Nml, means),
        Criterion::Ml => (Name::Ml, None),
        Criterion::Aic => (Name::Aic, None),
        Criterion::Bic => (Name::Bic, None),
    };
    assemble(all, Arguments { criterion, means, ..Arguments::default() }, Vec::new())
}

pub(crate) fn from_spec(spec: Spec, build: Build) -> Result<Candidates> {
    let mut arguments =
        Arguments::deserialize(Value::Object(spec.arguments)).map_err(Error::argument)?;
    let mut options = spec.options;
    if let Name::Strategy(strategy) = arguments.criterion {
        if options.strategy.is_some_and(|own| own != strategy) {
            return Err(Error::argument(format!(
                "criterion='{strategy}' is a strategy itself: leave `strategy` out"
            )));
        }
        options.strategy = Some(strategy);
    }
    // A mistake in the options is the caller's. A family that cannot take them is only excluded.
    Model::with(Bernoulli, Options { start: None, ..options.clone() })?;
    arguments.automatic |= arguments.families.is_none();
    let families = arguments.families.take().unwrap_or_else(rules::defaults);
    let candidate = |own: Spec| {
        let form = own.arguments.get("form").and_then(|name| name.as_str()?.parse().ok());
        if let Some(form) = form {
            return Candidate::Fitted(form);
        }
        let mut tallied = [Candidate::Categorical, Candidate::Binomial].into_iter();
        tallied.find(|one| one.name() == own.family && own.arguments.is_empty()).unwrap_or_else(
            || {
                let own = Spec { options: own.options.or(&options), ..own };
                build(own.clone()).map_or_else(
                    |error| Candidate::Refused(own, error.to_string()),
                    Candidate::Model,
                )
            },
        )
    };
    let all: Vec<Candidate> = families.into_iter().map(candidate).collect();
    if options.half_life.is_some() {
        arguments.criterion = with_forgetting(&all, arguments.criterion, options.strategy)?;
    }
    let test = |model: &Model| {
        build(Spec { options: Options::default(), ..model.spec().clone() })
            .and_then(|family| crate::combine::evidence::test(&family, None, build))
    };
    let tested = all.iter().filter_map(Candidate::model).filter(|_| arguments.p_values);
    let tests = tested.map(test).collect::<Result<_>>()?;
    assemble(all, arguments, tests)
}

/// No single fit describes a drifting series, so only forecasts can be compared.
fn with_forgetting(all: &[Candidate], criterion: Name, strategy: Option<Strategy>) -> Result<Name> {
    let entered = || all.iter().filter(|one| !matches!(one, Candidate::Refused(..)));
    let is_even = entered().all(|one| one.model().is_some())
        && (entered().all(Candidate::is_density) || !entered().any(Candidate::is_density));
    let strategy = strategy.unwrap_or_default();
    let reason = if !matches!(criterion, Name::Mdl | Name::Forecasts | Name::Strategy(_)) {
        let name = json!(criterion).to_string().replace('"', "'");
        format!("criterion={name} ranks one fit to all the data, which half_life rules out")
    } else if !is_even {
        "with half_life only forecasts are ranked, so name families that are all continuous or all \
         for counts, and are not refitted, such as ['poisson', 'negative_binomial']"
            .into()
    } else if !matches!(strategy, Strategy::Flattened | Strategy::Plugin | Strategy::Bayes) {
        "with half_life, select ranks by flattened or plugin or bayes only".into()
    } else {
        return Ok(Name::Strategy(strategy));
    };
    Err(Error::argument(reason))
}

fn assemble(
    all: Vec<Candidate>,
    mut arguments: Arguments,
    tests: Vec<Model>,
) -> Result<Candidates> {
    let models = || all.iter().filter_map(Candidate::model);
    let entered = all.iter().filter(|one| !matches!(one, Candidate::Refused(..)));
    let mut widths = entered.map(|one| one.model().map_or(1, |model| model.description().width));
    let width = widths.next().unwrap_or(1);
    if let Some(other) = widths.find(|&other| other != width) {
        return Err(Error::argument(format!(
            "families with outcomes of {width} and of {other} numbers cannot be compared"
        )));
    }
    models().try_for_each(|model| model.predicting().map(drop))?;
    arguments.families = Some(all.iter().map(Candidate::spec).collect());
    let mut about = Description::new("selection", 0, Outcomes::Continuous, "that of any candidate");
    (about.width, about.arguments) =
        (width, json!(arguments).as_object().cloned().unwrap_or_default());
    let needs_sketch =
        all.iter().any(|one| matches!(one, Candidate::Fitted(_) | Candidate::Binomial));
    let forgets = models().any(|model| model.spec().options.half_life.is_some());
    let mut members = 0..;
    Ok(Candidates {
        about,
        needs_sketch,
        keeps_sketch: width == 1 && !forgets && (needs_sketch || arguments.sketch != Some(false)),
        forms: all.iter().map(Candidate::form).collect(),
        members: all.iter().map(|one| one.model().and_then(|_| members.next())).collect(),
        criterion: match arguments.criterion {
            Name::Mdl => Criterion::Mdl,
            Name::Forecasts | Name::Strategy(_) => Criterion::Forecasts,
            Name::Nml => Criterion::Nml { means: arguments.means },
            Name::Ml => Criterion::Ml,
            Name::Aic => Criterion::Aic,
            Name::Bic => Criterion::Bic,
        },
        is_automatic: arguments.automatic,
        models: Ensemble::new(models().map(|model| model.forecaster.clone()))?,
        alphabets: models().map(Alphabet::of).collect(),
        tests: Ensemble::new(tests.into_iter().map(|test| test.forecaster))?,
        all: Arc::from(all),
    })
}
