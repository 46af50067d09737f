//! Families whose mean depends on exposure, trials or covariates: flattened regression.
//!
//! `estimate` has the idea: seen from one row, the past is a plain family's estimate with a weight
//! of its own. Three learners make that estimate, and `steps` takes any of them through rows.
//!
//! | Learner | For | Summary |
//! |---|---|---|
//! | `rate` | Counts with exposure or trials alone | Totals, which merge and have vector kernels |
//! | `linear` | Normal and lognormal regression | A triangular factor, which merges |
//! | `generalised` | Every other regression | The same factor, with a Newton step for each row, and some rows held to refit |

mod best_rate;
mod blocks;
mod calibrated;
mod carriers;
mod counts;
mod dispersion;
mod estimate;
mod forecaster;
mod generalised;
mod kernels;
mod known;
mod law;
mod learner;
mod likelihood;
mod linear;
mod maximum;
mod mixing;
mod models;
mod next;
mod rate;
mod reader;
mod refine;
mod response;
mod scaling;
mod steps;

pub(crate) use known::at_rate;
pub(crate) use models::{Outcome, model};
