//! Two families implemented from outside the crate: `cargo run --example own_family`.

use flatleader::family::{Past, Scale, Weibull};
use flatleader::special::ln;
use flatleader::univariate::prelude::*;
use flatleader::{Family, Model, Start};

/// Amplitudes with density (x/σ²)·exp(−x²/2σ²). The statistic x² is exponential, so all that is
/// new is the change of variable. It gets the vector kernels, Bayes and SNML with no more work.
struct Rayleigh;

impl Univariate for Rayleigh {
    type Likelihood = Scale;
    const STATISTIC: Statistic = Statistic::Custom;

    fn description(&self) -> Description {
        Description::new("rayleigh", 1, Outcomes::Continuous, "positive numbers")
            .with_exact(&[Strategy::Bayes, Strategy::Snml])
    }

    fn likelihood(&self) -> Scale {
        Scale::EXPONENTIAL
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    #[inline(always)]
    fn statistic<T: Real>(&self, x: T) -> [T; 2] {
        [x * x; 2]
    }

    /// −log of the slope of the statistic.
    #[inline(always)]
    fn carrier_of<T: Real>(&self, x: T) -> T {
        -ln(x * 2.0)
    }

    fn named(&self, estimate: &Estimate<f64>) -> Parameters {
        numbers([("sigma", (estimate.mean.value() / 2.0).sqrt())])
    }
}

/// Pairs of independent waiting times, each with a mean of its own. The statistic is the pair,
/// and a summary is three plain sums: the weight and the two totals.
struct TwoWaits;

impl Family for TwoWaits {
    /// The two means.
    type Fit = [f64; 2];

    fn describe(&self) -> Description {
        let about = Description::new("two_waits", 2, Outcomes::Continuous, "pairs from 0 up");
        Description { width: 2, ..about }
    }

    fn summary_len(&self) -> usize {
        3
    }

    fn supports(&self, x: &[f64]) -> bool {
        x.iter().all(|wait| (0.0..f64::INFINITY).contains(wait))
    }

    fn observe(&self, summary: &mut [f64], x: &[f64]) -> bool {
        let later = [summary[0] + 1.0, summary[1] + x[0], summary[2] + x[1]];
        later.iter().all(|sum| sum.is_finite()).then(|| summary.copy_from_slice(&later)).is_some()
    }

    fn fake_outcome(&self, Start { x0, n0 }: &Start) -> Result<Vec<f64>> {
        match x0[..] {
            [first, second] => Ok(vec![*n0, n0 * first, n0 * second]),
            _ => Err(Error::argument("x0 for two_waits needs 2 numbers")),
        }
    }

    fn is_degenerate(&self, past: Past<'_>) -> bool {
        past.sum(1) <= 0.0 || past.sum(2) <= 0.0
    }

    fn fit(&self, past: Past<'_>, _near: Option<&[f64; 2]>) -> Option<[f64; 2]> {
        Some([1, 2].map(|index| past.sum(index) / past.weight()))
    }

    fn carrier(&self, _x: &[f64]) -> f64 {
        0.0
    }

    fn surprise(&self, _: Past<'_>, means: &[f64; 2], x: &[f64]) -> Surprise {
        let [first, second] = [x[0] / means[0], x[1] / means[1]];
        Surprise {
            loss: first + second + means[0].ln() + means[1].ln(),
            quadratic: (first - 1.0).powi(2) + (second - 1.0).powi(2),
        }
    }

    fn entropy(&self, _: Past<'_>, means: &[f64; 2]) -> f64 {
        2.0 + means[0].ln() + means[1].ln()
    }

    fn hindsight(&self, summary: &[f64]) -> f64 {
        let past = Past::of(summary);
        self.fit(past, None).map_or(f64::NAN, |means| summary[0] * self.entropy(past, &means))
    }

    fn parameters(&self, summary: &[f64]) -> Parameters {
        numbers([("first", summary[1] / summary[0]), ("second", summary[2] / summary[0])])
    }
}

fn main() -> Result<()> {
    let x: Vec<f64> = (1..=20_000).map(|i| 1.5 + f64::from(i).sin()).collect();

    let rayleigh = Model::new(Rayleigh).score(&x)?;
    println!("rayleigh:  {rayleigh:.2?}");
    // The Rayleigh family is the Weibull with shape 2.
    let weibull = Model::new(Weibull::new(2.0)?).score(&x)?;
    assert!((rayleigh.codelength / weibull.codelength - 1.0).abs() < 1e-12);

    // Rows lie end to end, so these are 10,000 pairs.
    let pairs = Model::with(TwoWaits, Start::new([1.0, 1.0], 1.0))?;
    let score = pairs.score(&x)?;
    println!("two waits: {score:.2?}");
    assert!((pairs.losses(&x)?.iter().sum::<f64>() / score.codelength - 1.0).abs() < 1e-12);
    Ok(())
}

#[test]
fn both_families_run() -> Result<()> {
    main()
}

#[test]
fn default_tails_allow_for_the_estimate() -> Result<()> {
    use flatleader::{Outputs, Run};

    // With no `order`, the Rayleigh's tails are widened by the general rule. The Weibull's are exact.
    for last in [0.01, 1.0, 3.0, 5.0, 9.0] {
        let x = [0.4, 1.3, 0.9, 1.1, 0.6, 1.7, 0.8, 1.0, last];
        let tails = |model: Model| {
            let [mut lower, mut upper] = [[0.0; 9]; 2];
            let outputs = Outputs::default().with("lower_tails", &mut lower);
            let outputs = outputs.with("upper_tails", &mut upper);
            model.predictor().feed(&x, outputs, Run::default()).map(|()| lower[8].min(upper[8]))
        };
        let ratio = (tails(Model::new(Rayleigh))? - tails(Model::new(Weibull::new(2.0)?))?).exp();
        assert!((1.0 / 1.5..4.0).contains(&ratio), "{ratio} at {last}");
    }
    Ok(())
}
