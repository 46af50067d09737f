//! The saved state of the families with many parameters is untrusted input.

use flatleader::family::{
    Categorical, Dirichlet, FiniteFamily, Multinomial, MultivariateNormal, MultivariateNormalMean,
    Past,
};
use flatleader::{Family, Options, Result, Start, Strategy};

const ODD_VALUES: [f64; 9] = [0.0, -1.0, 5e-324, 1e-300, 1e-9, 0.5, 1e15, 1e300, -f64::MAX];

/// Real summaries pass `is_summary`, and no damaged one that passes can panic or hang.
fn damage(mut family: impl Family, options: Options, rows: &[f64]) -> Result<()> {
    family.prepare(&options)?;
    let width = family.describe().width;
    let mut summary = vec![0.0; family.summary_len()];
    assert!(family.is_summary(&summary));
    for x in rows.chunks(width) {
        if options.half_life.is_some() {
            family.discount(&mut summary, 0.7);
        }
        assert!(family.observe(&mut summary, x) && family.is_summary(&summary));
    }

    let (x, mut refused) = (&rows[..width], 0);
    for (index, value) in (1..summary.len()).flat_map(|index| ODD_VALUES.map(|odd| (index, odd))) {
        let mut damaged = summary.clone();
        damaged[index] = value;
        if !family.is_summary(&damaged) {
            refused += 1;
            continue;
        }
        let past = Past::of(&damaged);
        if let Some(fit) = family.fit(past, None).filter(|_| !family.is_degenerate(past)) {
            family.gain(past, &fit, x, family.surprise(past, &fit, x));
        }
        family.hindsight(&damaged);
        family.parameters(&damaged);
        family.merge(&mut damaged, &summary);
        family.observe(&mut damaged, x);
    }
    assert!(refused > 0);
    Ok(())
}

#[test]
fn damaged_summaries_are_refused_or_harmless() -> Result<()> {
    let codes = [0.0, 2.0, 1.0, 2.0, 2.0];
    let pairs = [0.25, 0.75, 0.5, 0.5, 0.9, 0.1, 0.3, 0.7];
    let points = [1.0, 2.0, -3.0, 0.5, 4.0, 4.0, 0.0, 1.0];
    for half_life in [None, Some(2.0)] {
        let options = || Options { half_life, ..Options::default() };
        let snml = Options { strategy: Some(Strategy::Snml), ..options() };
        let started = Options { start: Some(Start::new([0., 0., 1., 0., 1.], 1.0)), ..options() };
        let features = (0..4).map(|x| vec![f64::from(x), f64::from(x * x)]).collect();
        let cov = vec![vec![2.0, 1.0], vec![1.0, 2.0]];
        damage(Categorical::new(3)?, options(), &codes)?;
        damage(Categorical::new(3)?, snml, &codes)?;
        damage(FiniteFamily::new(features, None)?, options(), &codes)?;
        damage(Multinomial::new(4, 2)?, options(), &[1.0, 3.0, 0.0, 4.0, 2.0, 2.0])?;
        damage(Dirichlet::new(2)?, options(), &pairs)?;
        damage(MultivariateNormal::new(2)?, options(), &points)?;
        damage(MultivariateNormal::new(2)?, started, &points)?;
        damage(MultivariateNormalMean::new(cov)?, options(), &points)?;
    }
    Ok(())
}
