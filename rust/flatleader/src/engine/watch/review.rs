//! The first outcomes have no forecast, or one too vague to call any of them wild. So they are
//! held, and the most extreme is then judged against the others.

/// The place of the greatest or the least of the values that are present, if it lies far from the
/// rest or is many times as large or as small, and their median.
pub(super) fn suspect(held: &[f64]) -> Option<(usize, f64)> {
    // The two least, and the two greatest with their signs changed.
    let (mut low, mut high) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
    for &x in held.iter().filter(|x| !x.is_nan()) {
        low = [low[0].min(x), low[1].min(x.max(low[0]))];
        high = [high[0].min(-x), high[1].min((-x).max(high[0]))];
    }
    let ([least, next], [greatest, last]) = (low, high.map(|x| -x));
    let extreme = if greatest - last > 2.0 * (last - least) {
        greatest
    } else if next - least > 2.0 * (greatest - next)
        || (least > 0.0 && next / least > (greatest / next).powi(2))
    {
        least
    } else {
        return None;
    };
    let mut present: Vec<f64> = held.iter().copied().filter(|x| !x.is_nan()).collect();
    let middle = present.len().checked_sub(1)? / 2;
    let median = *present.select_nth_unstable_by(middle, f64::total_cmp).1;
    Some((held.iter().position(|&x| x == extreme)?, median))
}
