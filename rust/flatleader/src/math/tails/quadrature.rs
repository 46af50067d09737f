//! Integrals and sums of a tail that has no closed form, from its log density and at bounded cost.

/// The 21-point Kronrod rule on [−1, 1]: each positive node, its weight, and its weight in the
/// embedded 10-point Gauss rule.
const RULE: [[f64; 3]; 10] = [
    [0.995_657_163_025_808_1, 0.011_694_638_867_371_874, 0.0],
    [0.973_906_528_517_171_7, 0.032_558_162_307_964_725, 0.066_671_344_308_688_14],
    [0.930_157_491_355_708_2, 0.054_755_896_574_351_995, 0.0],
    [0.865_063_366_688_984_5, 0.075_039_674_810_919_96, 0.149_451_349_150_580_6],
    [0.780_817_726_586_416_9, 0.093_125_454_583_697_6, 0.0],
    [0.679_409_568_299_024_4, 0.109_387_158_802_297_64, 0.219_086_362_515_982_04],
    [0.562_757_134_668_604_7, 0.123_491_976_262_065_84, 0.0],
    [0.433_395_394_129_247_2, 0.134_709_217_311_473_34, 0.269_266_719_309_996_35],
    [0.294_392_862_701_460_2, 0.142_775_938_577_060_09, 0.0],
    [0.148_874_338_981_631_22, 0.147_739_104_901_338_49, 0.295_524_224_714_752_87],
];
const CENTRE_WEIGHT: f64 = 0.149_445_554_002_916_9;

/// The error allowed to the Gauss rule. That of the Kronrod rule is then below 1e-13.
const TOLERANCE: f64 = 1e-9;
const NEGLIGIBLE: f64 = 1e-16;
const MOST_PANELS: usize = 500;

/// log ∫ exp(`log_density(s)`) ds from 0 to `length`, which may be infinite.
///
/// The density must be smooth and must not climb far above its value at 0. `scale` is the size
/// of its features near the centre, to within a few powers of ten. Panels march outward, growing
/// while the rule stays exact, until what is left is negligible: usually after two or three.
pub(crate) fn log_integral(log_density: impl Fn(f64) -> f64, scale: f64, length: f64) -> f64 {
    integrate(&log_density, scale, length)
}

fn integrate(log_density: &dyn Fn(f64) -> f64, scale: f64, length: f64) -> f64 {
    let unit = log_density(0.0);
    let mut width = (4.0 * scale).min(length);
    // This low, the log density is all that the result has digits for.
    if !unit.is_finite() || unit < -1e15 {
        return unit;
    }
    while unit - log_density(0.99 * width) > 20.0 && width > f64::MIN_POSITIVE {
        width /= 2.0;
    }
    let tolerance = TOLERANCE.max(unit.abs() * 16.0 * f64::EPSILON);
    let density = |s: f64| (log_density(s) - unit).exp();
    let (mut start, mut total) = (0.0, 0.0);
    for _ in 0..MOST_PANELS {
        let is_last = width >= length - start;
        let half = width.min(length - start) / 2.0;
        let (mut kronrod, mut gauss, mut edge) = (CENTRE_WEIGHT * density(start + half), 0.0, 0.0);
        for [node, weight, gauss_weight] in RULE.into_iter().rev() {
            edge = density(start + half * (1.0 + node));
            let pair = edge + density(start + half * (1.0 - node));
            kronrod += weight * pair;
            gauss += gauss_weight * pair;
        }
        let (error, allowed) =
            (half * (kronrod - gauss).abs(), tolerance * (total + half * kronrod));
        if error > allowed {
            width = half;
            continue;
        }
        total += half * kronrod;
        if is_last || edge * width <= NEGLIGIBLE * total || total.is_nan() {
            return unit + total.ln();
        }
        start += width;
        width *= if error * 100.0 < allowed { 2.0 } else { 1.0 };
    }
    f64::NAN
}

/// Terms that are added one by one at either end of a sum. Terms that are not negligible by then
/// vary slowly enough for the Euler–Maclaurin formula.
const EDGE: usize = 64;
/// Past e to this power, terms are taken to fall as a plain power of their index.
const FURTHEST: f64 = 600.0;

/// log Σ exp(`log_mass(j)`) over j = 0, 1, … below `count`, which may be infinite.
///
/// The masses must not climb far above the first, and must be smooth between whole numbers too.
pub(crate) fn log_sum(log_mass: impl Fn(f64) -> f64, count: f64) -> f64 {
    log_sum_from_both_ends(&|index, _| log_mass(index), count)
}

/// As [`log_sum`], where `log_mass` also gets the number of later terms, to full accuracy.
pub(super) fn log_sum_from_both_ends(log_mass: &dyn Fn(f64, f64) -> f64, count: f64) -> f64 {
    let (edge, last) = (EDGE as f64, count - 1.0);
    let from_start = |index: f64| log_mass(index, last - index);
    let from_end = |index: f64| log_mass(last - index, index);
    let unit = if count > 0.0 { from_start(0.0) } else { f64::NEG_INFINITY };
    if !unit.is_finite() {
        return unit;
    }
    let (is_short, mut total) = (count <= 3.0 * edge, 1.0);
    for index in 1..if is_short { count as usize } else { EDGE } {
        let term = (from_start(index as f64) - unit).exp();
        total += term;
        if term <= NEGLIGIBLE * total {
            return unit + total.ln();
        }
    }
    if is_short {
        return unit + total.ln();
    }

    // The terms from `EDGE` on add up to the integral from `inner` on, plus this correction.
    let (inner, middle) = (edge - 0.5, last / 2.0);
    let correction = |log_mass: &dyn Fn(f64) -> f64| {
        let [a, b, c, d] = [-1.5, -0.5, 0.5, 1.5].map(|step| (log_mass(inner + step) - unit).exp());
        (c - b) / 24.0 - (d - a - 3.0 * (c - b)) * (17.0 / 5760.0)
    };
    // On a logarithmic scale, a power law at either end is as smooth as any other tail.
    let span = (middle / inner).ln();
    let rising = |v: f64| from_start(inner * v.exp()) + v;
    let extended = |v: f64| match v - FURTHEST {
        ..=0.0 => rising(v),
        past => rising(FURTHEST) + past * (rising(FURTHEST) - rising(FURTHEST - 100.0)) / 100.0,
    };
    total += correction(&from_start) + inner * (integrate(&extended, 1.0, span) - unit).exp();
    if count.is_finite() && count * (from_end(middle) - unit).exp() > NEGLIGIBLE * total {
        let falling = |v: f64| from_end(middle * (-v).exp()) - v;
        total += correction(&from_end) + middle * (integrate(&falling, 1.0, span) - unit).exp();
        total += (0..EDGE).map(|index| (from_end(index as f64) - unit).exp()).sum::<f64>();
    }
    unit + total.ln()
}
