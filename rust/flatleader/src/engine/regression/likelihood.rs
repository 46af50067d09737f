//! The loss of a generalised linear model on some rows, and its derivatives, in one pass.

use super::carriers::Carriers;
use super::counts::Split;
use super::estimate::trial_worth;
use super::learner::EachRow;
use super::mixing::{Term, mixing_slopes};
use super::response::{Response, Row};
use super::scaling::Scaling;
use crate::error::Result;
use crate::math::triangular::{self, Triangular, dot};

pub(super) struct Likelihood<'a> {
    pub response: Response,
    pub scaling: Scaling<&'a [f64]>,
    /// Past these bounds on η, a row's loss goes on as a straight line.
    pub bounds: [f64; 2],
    pub rows: EachRow<'a>,
    pub settled: Option<Settled<'a>>,
    /// Whether overdispersed trials count as fewer independent ones, as they do in a stream. The
    /// fitted mean is then right even at a wrong concentration.
    pub is_quasi: bool,
}

/// A quadratic in the coefficients that stands for further rows, and whose least is zero.
#[derive(Clone, Copy)]
pub(super) struct Settled<'a>(pub Triangular<&'a [f64]>);

impl Settled<'_> {
    pub fn loss(&self, theta: &[f64]) -> f64 {
        0.5 * self.0.square(&[theta, &[-1.0]].concat())
    }
}

/// A dispersion, and whether it is being fitted.
pub(super) type Dispersion = (f64, bool);

/// One row's loss, or its gamma deviance, near some η.
pub(super) struct Local {
    pub loss: f64,
    pub score: f64,
    pub curvature: f64,
    /// Fisher's information.
    information: f64,
    mean: f64,
    /// The first two derivatives of the log likelihood in the dispersion.
    slopes: [f64; 2],
}

/// What one pass finds.
#[derive(Default)]
pub(super) struct Pass {
    pub loss: f64,
    pub is_deviance: bool,
    pub rows: f64,
    /// The greatest outcome or mean.
    pub largest: f64,
    /// For the gamma family, the totals of log y and of (y/mean − 1)².
    pub logarithms: f64,
    pub pearson: f64,
    pub slopes: [f64; 2],
    /// The weighted least squares whose solution is Newton's next point.
    pub factor: Vec<f64>,
}

impl<'a> Likelihood<'a> {
    /// That of `rows` alone, where the average one has about the η `centre`.
    pub fn new(
        response: Response,
        scaling: Scaling<&'a [f64]>,
        centre: f64,
        rows: EachRow<'a>,
    ) -> Self {
        let bounds = response.bounds(centre);
        Self { response, scaling, bounds, rows, settled: None, is_quasi: false }
    }

    /// Writes 1, the scaled covariates and η to `scaled`, and returns η.
    #[inline]
    pub fn load(&self, row: &Row<'_>, theta: &[f64], scaled: &mut [f64]) -> f64 {
        scaled[0] = 1.0;
        self.scaling.apply(row.covariates, &mut scaled[1..]);
        scaled[theta.len()] = dot(theta, scaled);
        scaled[theta.len()]
    }

    #[inline]
    pub fn mean(&self, row: &Row<'_>, eta: f64) -> Split {
        self.response.mean(eta.max(self.bounds[0]).min(self.bounds[1]), row.size)
    }

    #[inline]
    pub fn local(
        &self,
        row: &Row<'_>,
        eta: f64,
        (dispersion, is_free): Dispersion,
        carriers: &mut Carriers,
    ) -> Local {
        let (response, mean, [low, high]) = (self.response, self.mean(row, eta), self.bounds);
        let slope = response.slope(row, mean, dispersion);
        let (mut score, mut curvature, mut slopes) = (slope.score(), slope.curvature(), [0.0; 2]);
        let beyond = (score * (eta.max(low).min(high) - eta)).max(0.0);
        let mut slopes_of = |Term { sign, share, count, mean }| {
            let [first, second] = mixing_slopes(share * dispersion, count, mean);
            slopes[0] += sign * share * first;
            slopes[1] += sign * share * share * second;
            [first, second]
        };
        let loss = match self.is_quasi && response.is_proportion() {
            true => {
                trial_worth(dispersion, row.size)
                    * response.loss(row, mean, f64::INFINITY, carriers)
            }
            false => response.loss(row, mean, dispersion, carriers),
        } + beyond;
        if dispersion.is_finite() && response.is_proportion() && !self.is_quasi {
            let [hits, misses, all] = Term::of_proportion(row.outcome(), mean);
            let [hits, misses] = [slopes_of(hits), slopes_of(misses)];
            if is_free {
                slopes_of(all);
            }
            let (plain, pull) =
                (response.slope(row, mean, f64::INFINITY), dispersion * slope.p * slope.q);
            score = plain.score() + pull * (hits[0] - misses[0]);
            let bend = (slope.q - slope.p) * (hits[0] - misses[0]) + pull * (hits[1] + misses[1]);
            curvature = (plain.information - pull * bend).max(0.1 * slope.information);
        } else if dispersion.is_finite() && is_free {
            slopes_of(Term::of_count(row.y, mean.hits));
        }
        Local { loss, score, curvature, information: slope.information, mean: mean.hits, slopes }
    }

    /// The factor holds Fisher's information, or the observed one plus `damping`/(1 + η²). A row far
    /// out on the logistic curve has next to none, and would otherwise be thrown to the wrong side.
    pub fn pass(
        &self,
        theta: &[f64],
        dispersion: Dispersion,
        damping: Option<f64>,
    ) -> Result<Pass> {
        let (columns, is_last) = (theta.len() + 1, damping.is_none());
        let (mut pass, mut scaled) = (Pass::default(), vec![0.0; columns]);
        let (mut entries, mut heaviest) = (vec![0.0; triangular::len(columns)], 0.0_f64);
        let mut factor = Triangular::new(&mut entries[..], columns);
        if let Some(settled) = self.settled {
            factor.spread(settled.0, &Vec::from_iter(0..columns));
            pass.loss = settled.loss(theta);
        }
        let (carriers, centre) =
            (&mut Carriers::default(), self.bounds[0].midpoint(self.bounds[1]));
        (self.rows)(&mut |row: Row<'_>| {
            let eta = self.load(&row, theta, &mut scaled);
            let local = self.local(&row, eta, dispersion, carriers);
            if is_last && self.response.is_gamma() {
                pass.logarithms += row.y.ln();
                pass.pearson += local.score * local.score;
            }
            let weight = match damping {
                Some(damping) => local.curvature + damping / (1.0 + (eta - centre).powi(2)),
                None if self.response.is_proportion() => local.curvature,
                None => local.information,
            };
            pass.loss += local.loss;
            pass.slopes = [pass.slopes[0] + local.slopes[0], pass.slopes[1] + local.slopes[1]];
            (heaviest, pass.largest) =
                (heaviest.max(weight), pass.largest.max(row.y.max(local.mean)));
            pass.rows += 1.0;
            let floor = |pivot| heaviest * self.scaling.floor(pivot);
            factor.add_pulling(&mut scaled, weight, local.score, floor);
        })?;
        Ok(Pass { factor: entries, is_deviance: self.response.is_gamma(), ..pass })
    }
}
