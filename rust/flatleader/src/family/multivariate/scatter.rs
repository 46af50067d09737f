//! A covariance or scatter matrix S, held as its root-free Cholesky factor: S = L·D·Lᵀ.
//!
//! A factor is the pivots D, and then the columns of L below its unit diagonal. Scaling S scales
//! the pivots alone. A pivot is exactly zero where a coordinate is a combination of earlier ones.

/// What is left of a vector after the earlier coordinates have explained it is rounding, if it is
/// this small beside the terms that cancelled.
const ROUNDING: f64 = 1e-12;
/// But nothing is rounding that is this large beside the spread of its own coordinate.
const REAL: f64 = 1e-7;

/// The number of floats in a factor.
pub const fn len(dim: usize) -> usize {
    dim * (dim + 1) / 2
}

/// Each pivot with its column of L.
#[inline]
pub fn columns(factor: &[f64], dim: usize) -> impl Iterator<Item = (f64, &[f64])> {
    let (pivots, mut rest) = factor.split_at(dim);
    pivots.iter().zip((0..dim).rev()).map(move |(&pivot, below)| {
        let column;
        (column, rest) = rest.split_at(below);
        (pivot, column)
    })
}

/// The factor of the symmetric matrix with these entries (row ≥ column), if that is positive
/// definite by more than rounding.
pub fn factorise(dim: usize, entry: impl Fn(usize, usize) -> f64) -> Option<Vec<f64>> {
    let mut factor = vec![0.0; dim];
    for at in 0..dim {
        let mut rest: Vec<f64> = (at..dim).map(|row| entry(row, at)).collect();
        let mut earlier = &factor[dim..];
        for (before, pivot) in factor[..at].iter().enumerate() {
            let column;
            (column, earlier) = earlier.split_at(dim - 1 - before);
            let column = &column[at - 1 - before..];
            rest.iter_mut().zip(column).for_each(|(rest, l)| *rest -= l * (column[0] * pivot));
        }
        (rest[0].is_normal() && rest[0] > 1e-14 * entry(at, at).abs()).then_some(())?;
        factor[at] = rest[0];
        factor.extend(rest[1..].iter().map(|covariance| covariance / rest[0]));
    }
    Some(factor)
}

/// S / `weight`, by rows.
pub fn matrix(factor: &[f64], dim: usize, weight: f64) -> Vec<Vec<f64>> {
    let mut rows = vec![vec![0.0; dim]; dim];
    for (at, (pivot, below)) in columns(factor, dim).enumerate() {
        let root = (pivot / weight).sqrt();
        let column: Vec<f64> = [1.0].iter().chain(below).map(|l| l * root).collect();
        for (row, left) in rows[at..].iter_mut().zip(&column) {
            row[at..].iter_mut().zip(&column).for_each(|(entry, right)| *entry += left * right);
        }
    }
    rows
}

/// vᵀ S⁻¹ v, which overwrites v.
#[inline]
pub fn squared_length(factor: &[f64], v: &mut [f64]) -> f64 {
    let mut sum = 0.0;
    for (at, (pivot, column)) in columns(factor, v.len()).enumerate() {
        let lead = v[at];
        sum += lead * (lead / pivot);
        v[at + 1..].iter_mut().zip(column).for_each(|(later, l)| *later -= lead * l);
    }
    sum
}

/// log det(S / `weight`), by as few logarithms as the range of a float allows.
#[inline]
pub fn log_determinant(pivots: &[f64], weight: f64) -> f64 {
    let (mut sum, mut product) = (0.0, 1.0);
    for pivot in pivots {
        let (variance, grown) = (pivot / weight, product * (pivot / weight));
        if (1e-300..1e300).contains(&grown) {
            product = grown;
        } else {
            (sum, product) = (sum + f64::ln(product), variance);
        }
    }
    sum + product.ln()
}

/// Adds `weight`·v·vᵀ to S by Gentleman's rotations, which overwrite v. No pivot ever falls, and
/// a zero one stays zero until a vector truly leaves the span of the earlier ones.
///
/// `centre` holds the stored means of the data, whose size says how finely they were rounded.
#[inline]
pub fn add(factor: &mut [f64], v: &mut [f64], mut weight: f64, centre: &[f64]) {
    let (dim, mut noise, mut first) = (v.len(), None, v.len());
    for at in 0..dim {
        let column = first..first + (dim - 1 - at);
        first = column.end;
        let (lead, pivot) = (v[at], factor[at]);
        if lead == 0.0 || weight == 0.0 {
            continue;
        }
        if pivot == 0.0 {
            let noise = noise.get_or_insert_with(|| noise_levels(factor, centre, weight));
            if lead.abs() * weight.sqrt() <= noise[at] {
                continue;
            }
        }
        // A pivot that underflows must not pass for a tie.
        factor[at] = (pivot + weight * lead * lead).max(f64::MIN_POSITIVE);
        let per_pivot = factor[at].recip();
        let (kept, taken) = (pivot * per_pivot, weight * lead * per_pivot);
        for (l, later) in factor[column].iter_mut().zip(&mut v[at + 1..]) {
            (*l, *later) = (kept * *l + taken * *later, *later - lead * *l);
        }
        weight *= kept;
    }
}

/// For each coordinate, the weighted residual that rounding alone could leave.
#[cold]
fn noise_levels(factor: &[f64], centre: &[f64], weight: f64) -> Vec<f64> {
    let dim = centre.len() / 2;
    let (mut explained, mut noise) = (vec![0.0; dim], vec![0.0; dim]);
    for (at, (pivot, column)) in columns(factor, dim).enumerate() {
        let spread = f64::sqrt(explained[at] + pivot);
        let last_digit = 4.0 * f64::EPSILON * centre[2 * at].abs() * weight.max(1.0).sqrt();
        let own = ROUNDING * spread + last_digit;
        noise[at] = f64::min(noise[at] + own, REAL * spread);
        for (row, l) in (at + 1..).zip(column) {
            explained[row] += l * (l * pivot);
            noise[row] += l.abs() * own;
        }
    }
    noise
}
