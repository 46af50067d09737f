//! The crate's own times: whole columns, and single steps beside rv's conjugate predictives.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use flatleader::{Model, Outputs, Run, family};
use rand::prelude::*;
use rv::data::{DataOrSuffStat, GaussianSuffStat, PoissonSuffStat};
use rv::dist::{Gamma, NormalGamma};
use rv::traits::{ConjugatePrior, SuffStat};

fn draw(law: impl Distribution<f64>) -> Vec<f64> {
    law.sample_iter(SmallRng::seed_from_u64(1)).take(1_000_000).collect()
}

fn time_family(
    criterion: &mut Criterion,
    model: &Model,
    x: &[f64],
    mut peer: impl FnMut(f64) -> f64,
) {
    let (name, run) = (model.description().name, Run::on_threads(1));
    for n in [100, x.len()] {
        criterion.bench_function(&format!("score/{name}/{n}"), |bencher| {
            bencher.iter(|| {
                let mut predictor = model.predictor();
                predictor.feed(&&x[..n], Outputs::default(), run).and_then(|()| predictor.score())
            });
        });
    }
    let mut losses = vec![0.0; x.len()];
    criterion.bench_function(&format!("losses/{name}/{}", x.len()), |bencher| {
        bencher.iter(|| model.predictor().feed(&x, Outputs::losses(&mut losses), run));
    });

    // Both sides carry on from batch to batch, as a stream does.
    let mut predictor = model.predictor();
    criterion.bench_function(&format!("1000 steps/{name}/flatleader"), |bencher| {
        bencher.iter(|| x[..1000].iter().map(|&x| predictor.update(x).unwrap()).sum::<f64>());
    });
    criterion.bench_function(&format!("1000 steps/{name}/rv"), |bencher| {
        bencher.iter(|| x[..1000].iter().map(|&x| peer(x)).sum::<f64>());
    });
}

fn normal(criterion: &mut Criterion) {
    let x = draw(rand_distr::Normal::new(3.0, 2.0).unwrap());
    let (prior, mut seen) =
        (NormalGamma::new(0.0, 1.0, 1.0, 1.0).unwrap(), GaussianSuffStat::new());
    time_family(criterion, &Model::new(family::Normal), &x, |x| {
        let loss = -prior.ln_pp(&x, DataOrSuffStat::SuffStat(&seen));
        seen.observe(&x);
        loss
    });
}

fn poisson(criterion: &mut Criterion) {
    let x = draw(rand_distr::Poisson::new(4.0).unwrap());
    let (prior, mut seen) = (Gamma::new(0.5, 1.0).unwrap(), PoissonSuffStat::new());
    time_family(criterion, &Model::new(family::Poisson), &x, |x| {
        let loss =
            -prior.ln_pp(&(x as u32), DataOrSuffStat::<u32, rv::dist::Poisson>::SuffStat(&seen));
        seen.observe(&(x as u32));
        loss
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = normal, poisson
}
criterion_main!(benches);
