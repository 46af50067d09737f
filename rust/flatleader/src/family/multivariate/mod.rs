//! What the families with many parameters share.

pub mod draw;
pub mod mean;
pub mod moments;
pub mod scatter;
pub mod shapes;
pub mod simplex;
pub mod tilt;

/// Runs `work` on `len` zeros, which live on the stack if they are few.
#[inline(always)]
pub fn with_scratch<R>(len: usize, work: impl FnOnce(&mut [f64]) -> R) -> R {
    let (mut few, mut many) = ([0.0; 16], Vec::new());
    let zeros = few.get_mut(..len).unwrap_or_else(|| {
        many = vec![0.0; len];
        &mut many
    });
    work(zeros)
}
