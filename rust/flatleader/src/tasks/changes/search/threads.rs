//! Many small jobs of like size, on threads where that pays.

use crate::data::run::{Run, each_in_parallel};
use crate::error::Result;

/// A thread pays for its start with about this many codes.
const SHARE: usize = 1 << 14;

/// `work` on each index below `count`, where each takes about as long as so many `codes`.
pub(super) fn map<R: Send>(
    run: Run<'_>,
    count: usize,
    codes: usize,
    work: impl Fn(usize) -> R + Sync,
) -> Result<Vec<R>> {
    let share = SHARE.div_ceil(codes);
    if count <= share {
        return run.check().map(|()| (0..count).map(work).collect());
    }
    let shares = each_in_parallel(run, (0..count).step_by(share), |first| {
        Ok((first..count.min(first + share)).map(&work).collect::<Vec<_>>())
    })?;
    let mut all = Vec::with_capacity(count);
    shares.into_iter().for_each(|share| all.extend(share));
    Ok(all)
}
