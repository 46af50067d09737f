//! Picks a family for a stream's history, then flags the surprises as they arrive.
//!
//! Run it with `cargo run --release --example stream`.

use flatleader::family::{Geometric, Poisson};
use flatleader::{Criterion, Model, Result, select};

fn main() -> Result<()> {
    let history = [3, 5, 4, 2, 6, 4, 3, 5, 4, 7, 3, 4, 2, 5, 6, 3, 4, 1, 5, 4];
    let models = [Model::new(Poisson), Model::new(Geometric)];
    let best = select(&history, &models, Criterion::Mdl)?.best().unwrap_or_default();
    println!("{} explains the history best", models[best].description().name);

    let mut predictor = models[best].predictor();
    predictor.extend(&history)?;
    for requests in [4.0, 6.0, 23.0, 3.0] {
        let chance = predictor.forecast()?.tails(requests)?.upper.exp();
        let loss = predictor.update(requests)?;
        let alert = if chance < 1e-6 { "  <- alert" } else { "" };
        println!("{requests:>3} requests: {loss:5.2} nats, P(at least that) = {chance:.1e}{alert}");
    }
    Ok(())
}
