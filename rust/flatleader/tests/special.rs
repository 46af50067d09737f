//! The special functions against the C library's, and against their own recurrences.

use std::f64::consts::{PI, TAU};

use flatleader::special::{Bessel, Ratio, Stirling, exp, exp_m1, ln_1p, sin_cos};

fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} for {expected}");
}

/// 4,001 numbers from 10^`low` to 10^`high`.
fn magnitudes(low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..=4000).map(move |step| 10_f64.powf(low + (high - low) * f64::from(step) / 4000.0))
}

#[test]
fn elementary_functions_are_right_to_a_few_last_places() {
    for x in magnitudes(-323.0, 308.0).chain(magnitudes(-0.5, 0.5)) {
        assert_close(Ratio::of(x, 1.0).ln(), x.ln(), 6e-16 * x.ln().abs());
        assert_close(ln_1p(x), x.ln_1p(), 1e-15 * x.ln_1p());
    }
    for x in magnitudes(-20.0, 2.84).flat_map(|x| [x, -x]) {
        assert_close(exp(x), x.exp(), 5e-16 * x.exp());
        assert_close(exp_m1(x), x.exp_m1(), 1e-15 * x.exp_m1().abs());
    }
    for x in magnitudes(-3.0, 9.0).flat_map(|x| [x, -x]) {
        assert_close(sin_cos(x).0, x.sin(), 3e-16);
        assert_close(sin_cos(x).1, x.cos(), 3e-16);
    }
}

#[test]
fn deviances_keep_their_digits_near_one() {
    for u in magnitudes(-100.0, -1.0).flat_map(|u| [u, -u]) {
        let term = |power: i32| (-u).powi(power) / f64::from(power);
        let gamma: f64 = (2..30).rev().map(term).sum();
        let poisson: f64 = (2..30).rev().map(|power| term(power) / f64::from(power - 1)).sum();
        for likely_one in [true, false] {
            let ratio = Ratio { likely_one, ..Ratio::one_plus(u) };
            assert_close(ratio.gamma_deviance(), gamma, 1e-15 * gamma);
            assert_close(ratio.poisson_deviance(), poisson, 1e-15 * poisson);
        }
    }
}

#[test]
fn stirling_terms_match_the_gamma_function() {
    for a in magnitudes(-8.0, 1.5) {
        let (here, next) = (Stirling::at(a), Stirling::at(a + 1.0));
        let size = 1.0 + (a * a.ln()).abs() + a.ln().abs();
        assert_close(here.value, libm::lgamma(a) - a * a.ln() + a, 5e-15 * size);
        let step = 1.0 / a - (1.0 / a).ln_1p();
        assert_close(here.digamma_gap - next.digamma_gap, step, 5e-14 * here.digamma_gap);
        let step = 1.0 / (a * a * (a + 1.0));
        // Each of the two values may be off by 5e-14.
        let slack = 5e-14 * (here.trigamma_gap + next.trigamma_gap);
        assert_close(here.trigamma_gap - next.trigamma_gap, step, slack);
    }
    let one = Stirling::at(1.0);
    assert_close(one.digamma_gap, 0.577_215_664_901_532_9, 2e-15);
    assert_close(one.trigamma_gap, PI * PI / 6.0 - 1.0, 5e-15);
    assert_close(one.tetragamma_gap, 2.0 * 1.202_056_903_159_594_3 - 1.0, 5e-14);
}

#[test]
fn bessel_terms_match_their_integrals() {
    // The trapezoid rule converges geometrically on a periodic function.
    for kappa in [0.0, 0.3, 4.9, 5.1, 24.9, 25.1, 300.0] {
        let versines = || (0..1024).map(|step| 2.0 * (PI * f64::from(step) / 1024.0).sin().powi(2));
        let moment = |power| versines().map(|v| v.powi(power) * (-kappa * v).exp()).sum::<f64>();
        let (bessel, gap) = (Bessel::at(kappa), moment(1) / moment(0));
        let variance = moment(2) / moment(0) - gap * gap;
        assert_close(bessel.value, (moment(0) * TAU / 1024.0).ln(), 1e-14);
        assert_close(bessel.gap, gap, 1e-13 * gap);
        assert_close(bessel.variance, variance, 1e-11 * variance);
    }
}
