//! Which wild outcomes are set aside, and when they have lasted long enough to be learnt.

use crate::math::tails::Tails;

/// −log 10⁻⁹. An outcome with a smaller tail than that is wild.
const WILD: f64 = 20.723_265_836_946_41;
/// Any outcome is learnt after this many wild ones in a row.
const LONGEST_WAIT: f64 = 32.0;
/// What each tame outcome takes back, so that wild ones are learnt if over one in 17 is.
const RECOVERY: f64 = 1.0 / 16.0;

/// −log of the smaller tail, if that makes the outcome wild. An outcome at the very start of a
/// density's range, such as a waiting time of zero, has no lower tail but does no harm.
#[inline]
pub(crate) fn wildness(Tails { lower, upper }: Tails) -> Option<f64> {
    let surprise = -lower.min(upper);
    (surprise > WILD && lower != f64::NEG_INFINITY).then_some(surprise)
}

/// Whether [`wildness`] may be `Some`. It has no branch.
#[inline]
pub(super) fn may_be_wild(lower: f64, upper: f64) -> bool {
    (lower < -WILD) | (upper < -WILD)
}

/// The wild outcomes of late, less what the tame ones have taken back. Each raises by √2 the
/// surprise that is learnt. So a spike is set aside, and a shift is learnt after a number of rows
/// that grows with the logarithm of its surprise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Patience(pub f64);

impl Patience {
    /// The surprise to count for the break of a flat series, whose tail says nothing of its size.
    /// The third break is learnt.
    pub const BREAK: f64 = 1.9 * WILD;

    pub fn is_valid(self) -> bool {
        (0.0..=LONGEST_WAIT + 2.0).contains(&self.0)
    }

    /// Whether to learn an outcome of this [`wildness`].
    #[inline]
    pub fn admits(&mut self, wildness: Option<f64>) -> bool {
        let Some(surprise) = wildness else {
            self.0 = (self.0 - RECOVERY).max(0.0);
            return true;
        };
        let wait = (2.0 * (surprise / WILD).log2()).ceil().min(LONGEST_WAIT);
        let has_waited = self.0 >= wait;
        self.0 = self.0.max((self.0 + 1.0).min(wait + 2.0));
        has_waited
    }
}
