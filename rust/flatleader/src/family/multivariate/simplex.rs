//! Starts for the families whose mean is a set of proportions.

use crate::error::{Error, Result, show};
use crate::method::strategy::Strategy;

/// The most parts in one outcome.
pub const MAX_PARTS: usize = 100_000;

/// How far the parts of a whole may miss it: enough for parts that were once 32-bit floats.
pub const SLACK: f64 = 1e-6;

/// What the default start adds to the count of each symbol.
pub fn prior_count(strategy: Strategy, symbols: usize) -> f64 {
    match strategy {
        Strategy::Flattened | Strategy::Plugin => 1.0 / symbols as f64,
        Strategy::Laplace => 1.0,
        _ => 0.5,
    }
}

/// The positive parts of `whole`, given all of them or all but the last.
pub fn proportions(name: &str, x0: &[f64], parts: usize, whole: f64) -> Result<Vec<f64>> {
    let (given, sum) = (x0.len(), x0.iter().sum::<f64>());
    let all: Vec<f64> = if given == parts {
        x0.iter().map(|part| part * (whole / sum)).collect()
    } else if given + 1 == parts {
        x0.iter().copied().chain([whole - sum]).collect()
    } else {
        return Err(Error::argument(format!(
            "x0 for {name} needs {parts} numbers, or all but the last of them, not {given}"
        )));
    };
    let adds_up = given < parts || (sum - whole).abs() <= SLACK * whole;
    if adds_up && all.iter().all(|&part| part > 0.0) {
        return Ok(all);
    }
    Err(Error::argument(format!(
        "x0 for {name} must be positive for every symbol, and add up to {}",
        show(whole)
    )))
}
