//! The families that can be fitted. Each is a log density, its tails and a starting point.

mod beta;
mod beta_binomial;
mod binomial;
mod extreme;
mod gamma;
mod inverse_gaussian;
mod laplace;
mod logistic;
mod negative_binomial;
mod normal;
mod normal_mixture;
mod pareto;
mod poisson;
mod prelude;
mod skew_normal;
mod student;
mod uniform;
mod weibull;

pub(super) use logistic::wide;

use super::shape::Shape;

pub(super) static SHAPES: [&Shape; 26] = [
    &binomial::BERNOULLI,
    &poisson::POISSON,
    &negative_binomial::GEOMETRIC,
    &negative_binomial::NEGATIVE_BINOMIAL,
    &binomial::BINOMIAL,
    &beta_binomial::BETA_BINOMIAL,
    &gamma::EXPONENTIAL,
    &normal::NORMAL,
    &normal::LOGNORMAL,
    &gamma::GAMMA,
    &inverse_gaussian::INVERSE_GAUSSIAN,
    &beta::BETA,
    &beta::PERCENT_BETA,
    &beta::SCALED_BETA,
    &uniform::UNIFORM,
    &weibull::WEIBULL,
    &logistic::LOGISTIC,
    &logistic::LOG_LOGISTIC,
    &laplace::LAPLACE,
    &student::STUDENT_T,
    &extreme::GUMBEL,
    &extreme::GEV,
    &pareto::PARETO,
    &pareto::GENERALIZED_PARETO,
    &skew_normal::SKEW_NORMAL,
    &normal_mixture::NORMAL_MIXTURE,
];
