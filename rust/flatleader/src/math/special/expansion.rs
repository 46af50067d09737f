//! Stirling's terms at an argument that changes slowly, as a fitted shape does.

use super::Stirling;
use crate::math::lanes::Real;

/// Within this relative distance, the series gives the trigamma gap to 10⁻¹¹ and the rest in full.
const REACH: f64 = 1e-4;

/// The Taylor series of [`Stirling`] about one argument.
#[derive(Clone, Copy, Debug)]
pub struct Expansion<T> {
    about: T,
    terms: Stirling<T>,
    /// W⁗, to five digits.
    pentagamma_gap: T,
}

impl<T: Real> Expansion<T> {
    /// A series that reaches `a`: `earlier` if that does.
    #[inline(always)]
    pub fn reaching(a: T, earlier: Option<&Self>) -> Self {
        if let Some(earlier) = earlier
            && T::all((a - earlier.about).abs().up_to(a * REACH))
        {
            return *earlier;
        }
        let mut terms = Stirling::at(a);
        if let Some(earlier) = earlier
            && T::all((a - earlier.about.last()).abs().up_to(a * 0.01))
        {
            terms.value = earlier.carried_to(a, &terms);
        }
        Self { about: a, terms, pentagamma_gap: pentagamma_gap(a) }
    }

    /// W(a), integrated from the last lane by Hermite's rule. Differences between such values have
    /// a tenth of the rounding of fresh ones, and the regret multiplies that rounding by N.
    #[inline(always)]
    fn carried_to(&self, a: T, here: &Stirling<T>) -> T {
        let (span, there) = (a - self.about.last(), &self.terms);
        let twists = (there.tetragamma_gap.last() + here.tetragamma_gap) * (-1.0 / 120.0);
        let bends = span.fma(twists, (there.trigamma_gap.last() - here.trigamma_gap) * 0.1);
        let slope = span.fma(bends, (there.digamma_gap.last() + here.digamma_gap) * -0.5);
        span.fma(slope, there.value.last())
    }

    /// The terms at an argument within reach.
    #[inline(always)]
    pub fn at(&self, a: T) -> Stirling<T> {
        let Stirling { value, digamma_gap, trigamma_gap, tetragamma_gap } = self.terms;
        let (back, fourth) = (self.about - a, self.pentagamma_gap);
        let (half, third) = (back * 0.5, back * (1.0 / 3.0));
        Stirling {
            value: back.fma(half.fma(third.fma(tetragamma_gap, trigamma_gap), digamma_gap), value),
            digamma_gap: back
                .fma(half.fma(third.fma(fourth, tetragamma_gap), trigamma_gap), digamma_gap),
            trigamma_gap: back.fma(half.fma(fourth, tetragamma_gap), trigamma_gap),
            tetragamma_gap: back.fma(fourth, tetragamma_gap),
        }
    }
}

/// ψ‴(a) − 2/a³, by two steps of the recurrence and the asymptotic series.
#[inline(always)]
fn pentagamma_gap<T: Real>(a: T) -> T {
    let (r, s, t) = (a.inverse(), (a + 1.0).inverse(), (a + 2.0).inverse());
    let steps = (r.squared().squared() + s.squared().squared()) * 6.0;
    let series = t.squared().squared() * t.polynomial(&[3.0, 2.0, 0.0, -1.0, 0.0, 4.0 / 3.0]);
    // 2/(a + 2)³ − 2/a³, factored so that it does not cancel.
    steps + series - r * t * (r * (r + t) + t.squared()) * 4.0
}
