//! Tails from a density alone: the default for a family that knows no better way.

use super::Tails;
use super::quadrature::{log_integral, log_sum_from_both_ends};

impl Tails {
    /// The tails of a distribution on whole numbers that falls away on the side `is_upper`.
    /// `room` counts the outcomes below x and above it. `log_mass` gets a step from x, and the
    /// room on either side of that outcome.
    pub(crate) fn by_summing(
        log_mass: impl Fn(f64, [f64; 2]) -> f64,
        is_upper: bool,
        room: [f64; 2],
    ) -> Self {
        let outward = |index: f64, later: f64| match index + 1.0 {
            step if is_upper => log_mass(step, [room[0] + step, later]),
            step => log_mass(-step, [later, room[1] + step]),
        };
        let own = log_mass(0.0, room);
        let beyond = log_sum_from_both_ends(&outward, room[usize::from(is_upper)]);
        let unit = own.max(beyond).max(f64::MIN);
        Self::from_masses(is_upper, unit, (own - unit).exp(), (beyond - unit).exp())
    }

    /// The tails at `x` of a distribution on the whole numbers in `range`, with no deep valley.
    /// If there are over 192 of them, `log_mass` must be smooth between them too.
    pub fn of_mass(log_mass: impl Fn(f64) -> f64, [least, greatest]: [f64; 2], x: f64) -> Self {
        let is_upper = x > least && (x == greatest || log_mass(x + 1.0) < log_mass(x - 1.0));
        let at = |step: f64, [below, _]: [f64; 2]| {
            log_mass(if below < -step { least + below } else { x + step })
        };
        Self::by_summing(at, is_upper, [x - least, greatest - x])
    }

    /// The tails at `x` of a smooth density on `range`, with no deep valley.
    pub fn of_density(
        log_density: impl Fn(f64) -> f64,
        [least, greatest]: [f64; 2],
        x: f64,
    ) -> Self {
        let at = |x: f64| match least < x && x < greatest {
            true => log_density(x).max(f64::NEG_INFINITY),
            false => f64::NEG_INFINITY,
        };
        let (here, mut reach) = (at(x), (x.abs() * f64::EPSILON).max(f64::MIN_POSITIVE));
        if here == f64::NEG_INFINITY {
            // Either an end of the range, or so far out that the log density has overflowed.
            let middle = least.max(-1e30).midpoint(greatest.min(1e30));
            return Self::from_far(x > middle, here);
        }
        while (at(x - reach) - here).abs().max((at(x + reach) - here).abs()) < 1.0 {
            reach *= 4.0;
        }
        // The distance to a finite end shrinks exponentially, which smooths a pole there. The
        // distance from x grows exponentially, which shortens a heavy tail.
        let towards = |end: f64| match (end - x).abs() {
            f64::INFINITY => {
                let moved = |s: f64| at(x + reach.copysign(end) * s.exp_m1()) + s;
                log_integral(moved, 1.0, f64::INFINITY) + reach.ln()
            }
            room => {
                let moved = |s: f64| at(end + (x - end) * (-s).exp()) - s;
                log_integral(moved, (reach / room).min(1.0), f64::INFINITY) + room.ln()
            }
        };
        let is_upper = at(x + reach) < at(x - reach);
        let (far, near) = if is_upper { (greatest, least) } else { (least, greatest) };
        match towards(far) {
            most if most > -0.1 => Self::from_far(!is_upper, towards(near)),
            tail => Self::from_far(is_upper, tail),
        }
    }
}
