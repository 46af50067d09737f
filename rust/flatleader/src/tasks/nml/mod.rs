//! Normalised maximum likelihood (Definition 6), also called Shtarkov's code.
//!
//! For a known number of outcomes n, it gives each sequence the probability
//!
//! ```text
//! sup P_μ(xⁿ) / Σ sup P_μ(zⁿ)
//! ```
//!
//! where the sum is over all sequences zⁿ. Every sequence then has the same regret, the logarithm
//! of that sum, which is called the *complexity*. No code has a smaller worst case. It is a
//! codelength and not a [`Strategy`](crate::Strategy), since its forecasts would depend on n.
//!
//! The sum is finite for the Bernoulli, binomial, categorical and multinomial families. The
//! Poisson, geometric, negative binomial, exponential, gamma and normal families with one unknown
//! parameter need a range of means, to which both suprema are confined.
//!
//! ```
//! use flatleader::{Model, family::Bernoulli, nml::Nml};
//!
//! let model = Model::new(Bernoulli);
//! let nml = Nml::new(&model, None)?;
//! // 00 and 11 have a maximum likelihood of 1, and 01 and 10 of ¼.
//! assert!((nml.complexity(2)? - 2.5_f64.ln()).abs() < 1e-15);
//!
//! let mut predictor = model.predictor();
//! predictor.extend(&[0, 1])?;
//! assert!((nml.codelength(&predictor)? - 10.0_f64.ln()).abs() < 1e-14);
//! # Ok::<(), flatleader::Error>(())
//! ```

mod ranged;
pub(crate) mod symbols;

use std::ops::RangeInclusive;

use crate::engine::Hindsight;
use crate::engine::model::Model;
use crate::engine::state::TOTALS;
use crate::error::{Error, Result, show};
use crate::family::{Description, NmlForm};
use crate::store::Predictor;

const AVAILABLE: &str = "bernoulli, binomial, categorical and multinomial, and over a range of \
    means poisson, geometric, negative_binomial(r), exponential, gamma(shape) and normal(sd)";

/// The normalised maximum-likelihood code of one family.
#[derive(Clone, Debug)]
pub struct Nml {
    about: Description,
    members: Members,
}

#[derive(Clone, Debug)]
enum Members {
    /// Every distribution on `count` symbols, of which an outcome holds `trials`.
    Symbols { count: usize, trials: f64 },
    /// The members whose mean is from `low` to `high`.
    Ranged { family: NmlForm, low: f64, high: f64 },
}

impl Nml {
    /// The code for the family of `model`, whose options play no part. With `means`, only the
    /// members whose mean is in that range count.
    pub fn new(model: &Model, means: Option<RangeInclusive<f64>>) -> Result<Self> {
        let about = model.description().clone();
        let name = about.name;
        let form = model.hindsight().ok().and_then(Hindsight::nml);
        let members = match (means, form) {
            (None, Some(NmlForm::Symbols { trials } | NmlForm::Binomial { trials })) => {
                Members::Symbols { count: about.parameters + 1, trials }
            }
            (Some(_), Some(NmlForm::Symbols { .. })) => {
                return Err(Error::argument(format!("NML for {name} takes no range of means")));
            }
            (Some(means), Some(family)) => {
                let (low, high) = means.into_inner();
                let (is_allowed, rule) = family.allows(low, high);
                if !(is_allowed && low < high && low.is_finite() && high.is_finite()) {
                    let (low, high) = (show(low), show(high));
                    return Err(Error::argument(format!(
                        "means for {name} must be finite, with {rule}, not ({low}, {high})"
                    )));
                }
                Members::Ranged { family, low, high }
            }
            (None, Some(_)) => {
                return Err(Error::argument(format!(
                    "NML for {name} needs a range of means: over all means its normaliser is infinite"
                )));
            }
            (_, None) => {
                return Err(Error::argument(format!(
                    "NML has no closed form for {name}; available: {AVAILABLE}"
                )));
            }
        };
        Ok(Self { about, members })
    }

    /// The logarithm of the normaliser for `n` outcomes, in nats: the least worst-case regret.
    /// The time that it takes is bounded in `n`, and linear in the number of symbols.
    pub fn complexity(&self, n: u64) -> Result<f64> {
        self.finite(match self.members {
            _ if n == 0 => 0.0,
            Members::Symbols { count, trials } => symbols::complexity(count, n as f64 * trials),
            Members::Ranged { family, low, high } => family.normaliser(n as f64, low, high)?.ln(),
        })
    }

    /// The codelength of the outcomes that `predictor` has seen, with their number as the horizon.
    pub fn codelength(&self, predictor: &Predictor) -> Result<f64> {
        let theirs = predictor.model().description();
        if (theirs.name, &theirs.arguments) != (self.about.name, &self.about.arguments) {
            return Err(Error::argument("the predictor is of another family than the NML code"));
        }
        let score = predictor.score()?;
        let n = score.n as f64;
        let least = match self.members {
            // Only exponential outcomes that are all zero get here. Each has density 1/low.
            Members::Ranged { low, .. } if score.hindsight == f64::NEG_INFINITY => n * low.ln(),
            Members::Ranged { family, low, high } if n > 0.0 => {
                score.hindsight + n * family.divergence(&predictor.state[TOTALS..], [low, high])?
            }
            _ => score.hindsight,
        };
        self.finite(least + self.complexity(score.n)?)
    }

    fn finite(&self, nats: f64) -> Result<f64> {
        if nats.is_finite() {
            return Ok(nats);
        }
        Err(Error::Range(format!("NML of {} over these means", self.about.name)))
    }
}
