use serde_json::Value;

use super::categorical::pooled_count;
use super::{Categorical, Description, Family, Outcomes, Past};
use crate::data::score::{Parameter, Parameters};
use crate::error::{Error, Result, between};
use crate::family::multivariate::tilt::Tilt;
use crate::method::options::Start;
use crate::method::regret::Surprise;
use crate::method::strategy::Strategy;

/// The maximum-entropy family on the outcomes 0 to m − 1 with any k statistics:
/// P(x) ∝ carrier\[x\]·exp(θ·features\[x\]). An outcome costs O(m·k²).
///
/// By default the fake outcome is uniform with weight k/(m − 1), and the warm-up is 8, or 0 where
/// k = m − 1. These are the defaults of the binomial and categorical families, which are special
/// cases.
///
/// ```
/// use flatleader::{Model, family::{Binomial, FiniteFamily}};
///
/// let features = (0..=3).map(|x| vec![f64::from(x)]).collect();
/// let finite = FiniteFamily::new(features, Some(vec![1.0, 3.0, 3.0, 1.0]))?;
/// let x = [0, 2, 1, 1, 3, 0, 1, 2, 1, 0, 2, 1];
/// let binomial = Model::new(Binomial::new(3)?).score(&x)?;
/// assert!((Model::new(finite).score(&x)?.codelength - binomial.codelength).abs() < 1e-9);
/// # Ok::<(), flatleader::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FiniteFamily {
    rows: Vec<Vec<f64>>,
    carrier: Option<Vec<f64>>,
    /// A summary is the count of each outcome, which says exactly when data lie on the boundary.
    tally: Categorical,
    /// The features by column, each less its origin and divided by its scale.
    features: Vec<f64>,
    origins: Vec<f64>,
    scales: Vec<f64>,
    log_carrier: Vec<f64>,
    first_guess: Tilt,
}

impl FiniteFamily {
    /// The most outcomes, m.
    pub const MAX_OUTCOMES: usize = 100_000;
    /// The most statistics, k.
    pub const MAX_STATISTICS: usize = 100;
    /// The most numbers in the table of features, m·k.
    pub const MAX_FEATURES: usize = 1_000_000;

    /// The family with one row of k features for each outcome. The carrier weighs the outcomes:
    /// it is 1 by default, and 0 takes an outcome out of the support.
    pub fn new(features: Vec<Vec<f64>>, carrier: Option<Vec<f64>>) -> Result<Self> {
        let (rows, m) = (&features, features.len());
        between("the number of outcomes", m, 2, Self::MAX_OUTCOMES)?;
        let k = between("the number of features", rows[0].len(), 1, Self::MAX_STATISTICS)?;
        between("outcomes × features", m * k, 2, Self::MAX_FEATURES)?;
        if !rows.iter().all(|row| row.len() == k && row.iter().all(|value| value.abs() < 1e300)) {
            return Err(Error::argument(format!(
                "features needs a row of {k} numbers below 1e300 for each outcome"
            )));
        }
        let weights = carrier.clone().unwrap_or_else(|| vec![1.0; m]);
        let are_weights =
            weights.len() == m && weights.iter().all(|h| (0.0..=f64::MAX).contains(h));
        let Some(first) = weights.iter().position(|&h| h > 0.0).filter(|_| are_weights) else {
            return Err(Error::argument(format!(
                "carrier needs {m} weights, one for each outcome: none negative, and not all zero"
            )));
        };

        let origins: Vec<f64> = (0..k).map(|j| exact_origin(rows, first, j)).collect();
        let span =
            |j: usize| rows.iter().fold(1e-300, |most, row| (row[j] - origins[j]).abs().max(most));
        let scales: Vec<f64> = (0..k).map(|j| libm::scalbn(1.0, libm::ilogb(span(j)))).collect();
        let cells = (0..k).flat_map(|j| rows.iter().map(move |row| (row[j], j)));
        let columns: Vec<f64> = cells.map(|(value, j)| (value - origins[j]) / scales[j]).collect();
        let log_carrier: Vec<f64> = weights.iter().map(|h| h.ln()).collect();

        let uniform = Tilt::uniform(&columns, &log_carrier);
        if let Some(column) = uniform.dependent() {
            return Err(Error::argument(format!(
                "column {column} of features is constant, or a constant plus a combination of the \
                 columns before it: drop it"
            )));
        }
        let first_guess = uniform.flattest(&columns, &log_carrier);
        let (tally, rows, features) = (Categorical::new(m)?, features, columns);
        Ok(Self { rows, carrier, tally, features, origins, scales, log_carrier, first_guess })
    }

    /// The number of outcomes in the support.
    fn possible(&self) -> usize {
        self.log_carrier.iter().filter(|log| log.is_finite()).count()
    }

    fn counts(&self, past: Past<'_>) -> impl Iterator<Item = f64> {
        (0..self.rows.len()).map(move |outcome| pooled_count(past, outcome))
    }
}

/// What to subtract from a column: one of its values if they share an offset, which is then
/// exact, and otherwise nothing, which keeps the digits of the small ones.
fn exact_origin(rows: &[Vec<f64>], first: usize, column: usize) -> f64 {
    let origin = rows[first][column];
    let is_offset = rows.iter().all(|row| (0.5..=2.0).contains(&(row[column] / origin)));
    if is_offset { origin } else { 0.0 }
}

impl Family for FiniteFamily {
    type Fit = Tilt;

    fn describe(&self) -> Description {
        let (last, k) = (self.rows.len() - 1, self.scales.len());
        let holes = if self.possible() > last { "" } else { " whose carrier is positive" };
        let support = format!("whole numbers from 0 to {last}{holes}");
        let mut about = Description::new("finite", k, Outcomes::Counts, support)
            .argument("features", self.rows.clone());
        about.arguments.extend(self.carrier.clone().map(|h| ("carrier".into(), Value::from(h))));
        Description { warmup: if k + 1 == self.possible() { 0 } else { about.warmup }, ..about }
    }

    fn summary_len(&self) -> usize {
        self.tally.summary_len()
    }

    fn supports(&self, x: &[f64]) -> bool {
        self.tally.supports(x) && self.log_carrier[x[0] as usize].is_finite()
    }

    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        self.tally.observe(summary, x)
    }

    fn merge(&self, summary: &mut [f64], other: &[f64]) {
        self.tally.merge(summary, other);
    }

    fn discount(&self, summary: &mut [f64], factor: f64) {
        self.tally.discount(summary, factor);
    }

    fn is_summary(&self, summary: &[f64]) -> bool {
        let mut counts = self.counts(Past::of(summary)).zip(&self.log_carrier);
        self.tally.is_summary(summary) && counts.all(|(count, log)| count == 0.0 || log.is_finite())
    }

    // The fake outcome's counts are the probabilities of the member whose mean is x0.
    fn fake_outcome(&self, start: &Start) -> Result<Vec<f64>> {
        let (k, given) = (self.scales.len(), start.x0.len());
        if given != k {
            return Err(Error::argument(format!("x0 for finite needs {k} numbers, not {given}")));
        }
        let means: Vec<f64> =
            (0..k).map(|j| (start.x0[j] - self.origins[j]) / self.scales[j]).collect();
        // The second round restores the digits of a mean that is close to the boundary.
        let approach = |tilt: Tilt| {
            let target = tilt.weights_with(&self.features, &means);
            tilt.solve(&self.features, &target, false)
        };
        let member = approach(self.first_guess.clone()).and_then(approach).ok_or_else(|| {
            Error::argument("x0 must lie strictly inside the convex hull of the features' rows")
        })?;
        Ok(Categorical::summary_of(start.n0, member.p.iter().map(|p| p * start.n0)))
    }

    fn default_start(&self, _: Strategy) -> Option<Vec<f64>> {
        let possible = self.possible() as f64;
        let weight = self.scales.len() as f64 / (possible - 1.0);
        let count = |log: &f64| if log.is_finite() { weight / possible } else { 0.0 };
        Some(Categorical::summary_of(weight, self.log_carrier.iter().map(count)))
    }

    // A fake outcome keeps the estimate inside, and without one the fit is the limit.
    fn is_degenerate(&self, _: Past<'_>) -> bool {
        false
    }

    fn fit(&self, past: Past<'_>, near: Option<&Tilt>) -> Option<Tilt> {
        let per_weight = past.weight().recip();
        let target: Vec<f64> = self.counts(past).map(|count| count * per_weight).collect();
        let from = |tilt: &Tilt| tilt.clone().solve(&self.features, &target, past.share == 0.0);
        near.and_then(from).or_else(|| from(&self.first_guess))
    }

    fn carrier(&self, _: &[f64]) -> f64 {
        0.0
    }

    fn surprise(&self, _: Past<'_>, fit: &Tilt, x: &[f64]) -> Surprise {
        let outcome = x[0] as usize;
        Surprise { loss: -fit.log_p[outcome], quadratic: fit.quadratic(outcome) }
    }

    fn entropy(&self, past: Past<'_>, fit: &Tilt) -> f64 {
        fit.cross_entropy(self.counts(past)) / past.weight()
    }

    fn range(&self, _: &Tilt) -> Option<[f64; 2]> {
        let (logs, is_possible) = (&self.log_carrier, |log: &f64| log.is_finite());
        Some([
            logs.iter().position(is_possible)? as f64,
            logs.iter().rposition(is_possible)? as f64,
        ])
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        let past = Past::of(summary);
        self.fit(past, None).map_or(f64::NAN, |fit| fit.cross_entropy(self.counts(past)))
    }

    // On the boundary θ is infinite, and is left out.
    fn parameters(&self, summary: &[f64]) -> Parameters {
        let Some(fit) = self.fit(Past::of(summary), None) else { return Vec::new() };
        let natural =
            fit.dependent().is_none().then(|| fit.natural(&self.features, &self.log_carrier));
        let theta =
            natural.map(|theta| theta.iter().zip(&self.scales).map(|(t, s)| t / s).collect());
        let theta = theta.map(|theta| ("theta", Parameter::Vector(theta)));
        theta.into_iter().chain([("p", Parameter::Vector(fit.p))]).collect()
    }
}
