//! What a default candidate pays under [`Criterion::Mdl`](super::Criterion::Mdl) beyond ½·log n for
//! each parameter. These few nats decide between families that the data cannot tell apart.

use super::criterion::cost_of_stating;
use crate::data::score::{Parameter, Parameters};
use crate::fit::{Form, Sample, Support, Zeros};

/// No candidate pays more than this for what it makes of the data. A twin of the true family gains as
/// much about once in a hundred samples.
const MOST: f64 = 2.5;
/// The families that most data come from, besides the binomial. They run as models, so that their
/// forecasts count. In a tie the earlier family wins.
pub(super) const MODELS: [&str; 10] = [
    "bernoulli",
    "poisson",
    "geometric",
    "negative_binomial",
    "exponential",
    "normal",
    "lognormal",
    "gamma",
    "inverse_gaussian",
    "beta",
];

/// Counts with a spread of more steps than this look like a density.
pub(super) const WIDE: f64 = 12.0;
/// More trials than this are seldom real, and make the binomial a twin of the normal.
const USUAL_TRIALS: f64 = 20.0;
/// For a density on what look like counts.
const NOT_COUNTS: f64 = 1.0;
/// For an end of the support, which is fitted far more sharply than other parameters are.
const EDGE: f64 = 1.5;

/// For being one of the many less usual families, of which some one fits a short sample by luck.
const UNUSUAL: f64 = 1.0;
/// For two fitted ends that can each draw a pole of the density onto the outermost value.
const POLES: f64 = 2.0;

/// `unit` is what one count is worth, if families of counts compete.
pub(super) fn surcharge(
    form: &Form,
    parameters: &Parameters,
    sample: &Sample,
    unit: Option<f64>,
) -> f64 {
    let ([min, max], log_n) = (sample.extent(), sample.n().ln());
    let past = |ratio: f64| 3.0 * ratio.ln().max(0.0);
    let width = unit.map_or(f64::INFINITY, |unit| sample.nonzero_spread() / unit / WIDE);
    let is_small =
        sample.is_coarse() && min >= 0.0 && max <= 2.0 * USUAL_TRIALS * sample.step().size;
    let mut nats = MOST * f64::from(form.zeros() == Zeros::Truncated);
    for (name, value) in parameters {
        let &Parameter::Number(value) = value else { continue };
        nats += match *name {
            "trials" => past(value / USUAL_TRIALS),
            // A shift is stated as a whole number, and 1 is by far the most usual.
            "shift" if form.is_mass() => 1.0 + cost_of_stating(value.abs().max(1.0)) - 0.5 * log_n,
            // An end at zero is as good as known.
            "loc" if form.edges() == 1 && value.abs() * sample.n() < 5.0 * sample.spread() => {
                1.0 - 0.5 * log_n
            }
            _ => 0.0,
        };
    }
    if !form.is_mass() {
        let is_like_counts = width <= 1.0 && (is_small || (min == 0.0 && unit == Some(1.0)));
        nats += EDGE * form.edges() as f64 + NOT_COUNTS * f64::from(is_like_counts);
    } else if form.base() != "poisson" || form.is_shifted() {
        // The Poisson family ties its spread to its mean, so it has no twin among the densities.
        nats += past(width);
    }
    if let Support::UpTo(top) = form.support() {
        // Values that fill little of the range are no sign that there is one.
        nats += 2.0 * MOST * (1.0 - (max - min) / top);
    }
    // Measurements in steps match a family of counts by coincidence, whatever it saves in parameters.
    let is_measured = form.is_mass() && unit != Some(1.0) && !is_small;
    let is_usual = (MODELS.contains(&form.base()) || form.base() == "binomial")
        && !form.is_shifted()
        && matches!(form.zeros(), Zeros::Plain | Zeros::Hurdle);
    nats.min(MOST)
        + f64::from(is_measured) * (MOST + 0.5 * log_n)
        + f64::from(!is_usual) * UNUSUAL
        + f64::from(form.base() == "scaled_beta") * POLES
}
