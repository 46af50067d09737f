//! Which rows share a key.

use std::hash::Hash;
use std::ops::Range;

use hashbrown::HashMap;

use crate::data::run::{Run, each_in_parallel};
use crate::error::{Error, Result};

/// The rows between two looks at [`Run::interrupted`], and the least that pay for a thread.
pub(crate) const STRETCH: usize = 1 << 16;

/// The rows of a column, sorted by key. Groups are numbered in order of first appearance, and the
/// rows of each keep their order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    /// Where each group starts among the sorted rows, and then where the last one ends.
    pub(crate) bounds: Vec<usize>,
    /// Each row's place among the sorted rows, unless they came sorted.
    pub(crate) places: Option<Vec<u32>>,
    first_rows: Vec<usize>,
}

/// One thread's consecutive rows, with a numbering of the keys that is its own.
struct Share<K> {
    keys: Vec<K>,
    first_rows: Vec<usize>,
    sizes: Vec<u32>,
    is_grouped: bool,
}

impl Groups {
    /// Groups that follow one another, with these numbers of rows.
    pub fn of_sizes(sizes: impl IntoIterator<Item = usize>) -> Self {
        let (mut bounds, mut end) = (vec![0], 0_usize);
        bounds.extend(sizes.into_iter().map(|size| {
            end = end.saturating_add(size);
            end
        }));
        Self { first_rows: bounds[..bounds.len() - 1].to_vec(), bounds, places: None }
    }

    /// Groups rows by one key each.
    pub fn of<K: Hash + Eq + Sync>(keys: &[K], run: Run<'_>) -> Result<Self> {
        Self::of_ranges(keys.len(), |rows| keys[rows].iter(), run)
    }

    /// As [`of`](Self::of), where `keys` yields the keys of any range of rows.
    pub fn of_ranges<K: Hash + Eq + Copy + Send, I: Iterator<Item = K>>(
        rows: usize,
        keys: impl Fn(Range<usize>) -> I + Sync,
        run: Run<'_>,
    ) -> Result<Self> {
        let dictionary = || {
            let mut codes = HashMap::new();
            move |key, unused| *codes.entry(key).or_insert(unused)
        };
        Self::sort(rows, keys, dictionary, run)
    }

    /// As [`of`](Self::of), but with no hashing where the keys are sorted or lie close together.
    pub fn of_integers<N: Copy + Ord + Into<i64> + Send + Sync>(
        keys: &[N],
        run: Run<'_>,
    ) -> Result<Self> {
        if let Some(sorted) = Self::of_sorted(keys, run)? {
            return Ok(sorted);
        }
        let widened = |rows: Range<usize>| keys[rows].iter().map(|&key| key.into());
        let extremes = each_in_parallel(run, keys.chunks(16 * STRETCH), |keys| {
            let widen = |(least, most): (N, N), &key: &N| (least.min(key), most.max(key));
            Ok(keys.iter().fold((keys[0], keys[0]), widen))
        })?;
        let least: i64 = extremes.iter().map(|range| range.0.into()).min().unwrap_or_default();
        let most: i64 = extremes.iter().map(|range| range.1.into()).max().unwrap_or_default();
        if most.abs_diff(least) > keys.len() as u64 {
            return Self::of_ranges(keys.len(), widened, run);
        }
        let dictionary = || {
            // Each entry is a code plus one, so that the pages of absent keys are never touched.
            let mut table = vec![0; (most - least) as usize + 1];
            move |key: i64, unused: u32| {
                let entry = &mut table[(key - least) as usize];
                if *entry == 0 {
                    *entry = unused + 1;
                }
                *entry - 1
            }
        };
        Self::sort(keys.len(), widened, dictionary, run)
    }

    /// The groups of keys that never fall. Others are usually told by their first few.
    fn of_sorted<N: Ord + Sync>(keys: &[N], run: Run<'_>) -> Result<Option<Self>> {
        if keys.is_empty() || !keys[..keys.len().min(256)].is_sorted() {
            return Ok(keys.is_empty().then(|| Self::of_sizes([])));
        }
        let shares = each_in_parallel(run, (1..keys.len()).step_by(4 * STRETCH), |first| {
            let pairs = keys[first - 1..keys.len().min(first + 4 * STRETCH)].windows(2);
            let changes = (first..).zip(pairs).filter(|(_, pair)| pair[0] != pair[1]);
            Ok(changes.map(|(row, pair)| (pair[0] < pair[1]).then_some(row)).collect())
        })?;
        let Some(starts) = shares.into_iter().collect::<Option<Vec<Vec<_>>>>() else {
            return Ok(None);
        };
        let bounds = [&[0], &starts.concat()[..], &[keys.len()]].concat();
        Ok(Some(Self { first_rows: bounds[..bounds.len() - 1].to_vec(), bounds, places: None }))
    }

    /// The groups of rows that share a group both here and in `other`.
    pub fn and(&self, other: &Self, run: Run<'_>) -> Result<Self> {
        other.check_rows(self.rows())?;
        let pair = |(a, b)| (u64::from(a) * other.len() as u64 + u64::from(b)).cast_signed();
        let pairs: Vec<i64> = self.codes().into_iter().zip(other.codes()).map(pair).collect();
        Self::of_integers(&pairs, run)
    }

    /// A counting sort. A dictionary returns a key's code, giving a new key the unused one.
    fn sort<K: Copy + Send, I: Iterator<Item = K>, D: FnMut(K, u32) -> u32>(
        rows: usize,
        keys: impl Fn(Range<usize>) -> I + Sync,
        dictionary: impl Fn() -> D + Sync,
        run: Run<'_>,
    ) -> Result<Self> {
        if u32::try_from(rows).is_err() {
            return Err(Error::argument(format!("one call takes at most {} keyed rows", u32::MAX)));
        }
        let share_rows = rows.div_ceil(run.workers(rows / STRETCH)).max(1);
        let mut places = super::buffer::zeros(rows)?;
        let shares = places.chunks_mut(share_rows).enumerate();
        let shares = each_in_parallel(run, shares, |(index, codes)| {
            Share::new(index * share_rows, codes, &keys, dictionary(), run)
        })?;

        let (mut code_of, is_alone) = (dictionary(), shares.len() == 1);
        let (mut first_rows, mut sizes) = (Vec::new(), Vec::new());
        let mut translate = |share: &Share<K>| -> Vec<u32> {
            let translate = |(own, &key)| {
                let unused = sizes.len() as u32;
                let code = if is_alone { unused } else { code_of(key, unused) };
                if code == unused {
                    first_rows.push(share.first_rows[own]);
                    sizes.push(0);
                }
                sizes[code as usize] += share.sizes[own] as usize;
                code
            };
            share.keys.iter().enumerate().map(translate).collect()
        };
        let mut tables: Vec<Vec<u32>> = shares.iter().map(&mut translate).collect();
        let sorted = Self::of_sizes(sizes);
        if shares.iter().all(|share| share.is_grouped) && tables.iter().flatten().is_sorted() {
            return Ok(sorted);
        }

        // Each table now turns into the next free place for each of its share's keys.
        let Self { bounds, first_rows: mut free, .. } = sorted;
        for (table, share) in tables.iter_mut().zip(&shares) {
            for (entry, &size) in table.iter_mut().zip(&share.sizes) {
                let free = &mut free[*entry as usize];
                *entry = *free as u32;
                *free += size as usize;
            }
        }
        each_in_parallel(run, places.chunks_mut(share_rows).zip(tables), |(codes, mut free)| {
            codes.chunks_mut(STRETCH).try_for_each(|codes| {
                for code in codes {
                    let free = &mut free[*code as usize];
                    *code = *free;
                    *free += 1;
                }
                run.check()
            })
        })?;
        Ok(Self { bounds, places: Some(places), first_rows })
    }

    /// The number of groups.
    pub fn len(&self) -> usize {
        self.first_rows.len()
    }

    /// Whether there is no group.
    pub fn is_empty(&self) -> bool {
        self.first_rows.is_empty()
    }

    /// The number of rows in all groups together.
    pub fn rows(&self) -> usize {
        self.bounds[self.len()]
    }

    /// The first row of each group, which is where to find its key.
    pub fn first_rows(&self) -> &[usize] {
        &self.first_rows
    }

    /// The group of each row.
    pub fn codes(&self) -> Vec<u32> {
        let mut sorted = Vec::with_capacity(self.rows());
        (0..).zip(&self.bounds[1..]).for_each(|(code, &end)| sorted.resize(end, code));
        match &self.places {
            Some(places) => places.iter().map(|&place| sorted[place as usize]).collect(),
            None => sorted,
        }
    }

    /// The rows of each group in turn.
    pub(crate) fn sorted_rows(&self) -> Vec<usize> {
        let mut rows: Vec<_> = (0..self.rows()).collect();
        let places = self.places.iter().flatten();
        places.enumerate().for_each(|(row, &place)| rows[place as usize] = row);
        rows
    }

    /// Splits the groups into runs of consecutive ones, each with its number of rows. That is at
    /// most `most_rows`, unless the run is a single group.
    pub(crate) fn tasks(&self, most_rows: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        let mut first = 0;
        std::iter::from_fn(move || {
            let (start, ends) = (self.bounds[first], &self.bounds[first + 1..]);
            let count = ends.partition_point(|&end| end - start <= most_rows).max(1);
            let rows = ends.get(count - 1)? - start;
            first += count;
            Some((first - count..first, rows))
        })
    }

    pub(crate) fn check_rows(&self, rows: usize) -> Result<()> {
        if rows == self.rows() {
            return Ok(());
        }
        Err(Error::argument(format!("there are {rows} rows but {} keys", self.rows())))
    }
}

impl<K: Copy> Share<K> {
    /// Numbers the keys of the rows from `first` on, and writes the numbers to `codes`.
    fn new<I: Iterator<Item = K>>(
        first: usize,
        codes: &mut [u32],
        keys: impl Fn(Range<usize>) -> I,
        mut code_of: impl FnMut(K, u32) -> u32,
        run: Run<'_>,
    ) -> Result<Self> {
        let (mut distinct, mut first_rows, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_grouped = true;
        for (start, codes) in (first..).step_by(STRETCH).zip(codes.chunks_mut(STRETCH)) {
            run.check()?;
            keys(start..start + codes.len()).enumerate().for_each(|(offset, key)| {
                let code = code_of(key, sizes.len() as u32);
                if code as usize == sizes.len() {
                    distinct.push(key);
                    first_rows.push(start + offset);
                    sizes.push(0);
                }
                sizes[code as usize] += 1;
                is_grouped &= code as usize + 1 == sizes.len();
                codes[offset] = code;
            });
        }
        Ok(Self { keys: distinct, first_rows, sizes, is_grouped })
    }
}
