//! Does a distribution describe a sample? The order of the rows plays no part.
//!
//! Each row is spread evenly over the probabilities that its cell or interval spans. If the
//! distribution is right, the result is uniform on [0, 1], whatever the rounding or censoring.

use super::distribution::Distribution;
use super::sample::Sample;

/// A gap this wide matters, so that it needs only to be significant at 5%.
const WIDE_GAP: f64 = 0.1;
/// Kolmogorov's points for 5% and 0.1%. Fitting makes both far stricter than they need be.
const CRITICAL: [f64; 2] = [1.35, 1.95];
/// A histogram that saves this many nats is clearly better.
const CLEAR_SAVING: f64 = 5.0;

/// How well a distribution describes a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    /// The largest gap between its cdf and the sample's: the Kolmogorov–Smirnov distance.
    pub ks: f64,
    /// The nats that the best histogram saves, after paying for its bins. Negative if it loses.
    pub histogram_saving: f64,
    /// Whether the gap could be chance, and no histogram is clearly better.
    pub fits: bool,
}

impl Check {
    /// The check of a fit that repeats the sample, as a categorical one does.
    pub const EXACT: Self = Self { ks: 0.0, histogram_saving: 0.0, fits: true };

    /// Checks `distribution` against `sample`.
    pub fn of(distribution: &Distribution, sample: &Sample) -> Self {
        let (knots, n) = (knots(distribution, sample), sample.n());
        let ks = knots.iter().fold(0.0, |most: f64, (u, share)| most.max((u - share).abs()));
        // Stephens's correction for small samples.
        let statistic = ks * (n.sqrt() + 0.12 + 0.11 / n.sqrt());
        let is_chance = statistic < CRITICAL[usize::from(ks <= WIDE_GAP)];

        let even =
            [4, 8, 16, 32, 64].map(|bins| (1..bins).map(|j| j as f64 / bins as f64).collect());
        let far = (1..).map(|decade| 0.1f64.powi(decade)).take_while(|tail| tail * n >= 0.5);
        let mut in_tails: Vec<f64> = far.take(9).flat_map(|tail| [tail, 1.0 - tail]).collect();
        in_tails.sort_by(f64::total_cmp);
        let savings = even.iter().chain([&in_tails]).map(|edges| saving(&knots, edges, n));
        let histogram_saving = savings.fold(f64::NEG_INFINITY, f64::max);
        Self { ks, histogram_saving, fits: is_chance && histogram_saving < CLEAR_SAVING }
    }
}

/// The corners of the rows' cdf on [0, 1], each as a probability and the share of rows below it.
fn knots(distribution: &Distribution, sample: &Sample) -> Vec<(f64, f64)> {
    let step = sample.step();
    let width = distribution.unit().unwrap_or(if step.is_grid { step.size } else { 0.0 });
    let mut last = (f64::NAN, 0.0);
    let mut cdf = |x: f64| {
        if x != last.0 {
            last = (x, distribution.split(x).lower.exp());
        }
        last.1
    };
    let is_atom = |x: f64| distribution.atoms().iter().any(|atom| atom.0 == x);
    let cells = sample.cells.iter().map(|cell| {
        let low = if is_atom(cell.low) { cell.low.next_down() } else { cell.low };
        (low - width / 2.0, cell.high + width / 2.0, cell.weight)
    });
    // At each of these probabilities the share jumps, or its slope changes.
    let mut events = vec![(0.0, 0.0, 0.0), (1.0, 0.0, 0.0)];
    for (low, high, weight) in
        cells.chain(sample.intervals.iter().map(|i| (i.low, i.high, i.weight)))
    {
        let (from, to, share) = (cdf(low), cdf(high), weight / sample.n());
        if to - from > 1e-9 {
            events.extend([(from, 0.0, share / (to - from)), (to, 0.0, -share / (to - from))]);
        } else {
            events.push((to, share, 0.0));
        }
    }
    events.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut knots, mut at, mut share, mut slope) = (Vec::new(), 0.0, 0.0, 0.0);
    for (u, jump, bend) in events {
        share += slope * (u - at);
        knots.extend([(u, share), (u, share + jump)]);
        (at, share, slope) = (u, share + jump, slope + bend);
    }
    knots
}

/// What a histogram with these inner edges on [0, 1] saves, at ½·log n for each edge.
fn saving(knots: &[(f64, f64)], edges: &[f64], n: f64) -> f64 {
    let (mut total, mut before) = (0.0, (0.0, 0.0));
    for &edge in edges.iter().chain(&[1.0]) {
        let next = knots.partition_point(|knot| knot.0 <= edge);
        let share = match (knots.get(next.wrapping_sub(1)), knots.get(next)) {
            (Some(a), Some(b)) => a.1 + (b.1 - a.1) * (edge - a.0) / (b.0 - a.0),
            _ => 1.0,
        };
        let (expected, seen) = (edge - before.0, share - before.1);
        total += if seen > 0.0 { n * seen * (seen / expected).ln() } else { 0.0 };
        before = (edge, share);
    }
    total - 0.5 * edges.len() as f64 * n.ln()
}
