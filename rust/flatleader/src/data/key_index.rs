//! A lasting number for each key.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

/// Distinct keys, numbered from 0 in order of first appearance.
#[derive(Clone, Debug)]
pub struct KeyIndex<K> {
    keys: Vec<K>,
    /// Positions in `keys`. A map would hold every key twice.
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<K> Default for KeyIndex<K> {
    fn default() -> Self {
        Self { keys: Vec::new(), table: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<K> KeyIndex<K> {
    /// The keys, in order.
    pub fn keys(&self) -> &[K] {
        &self.keys
    }
}

impl<K: Hash + Eq> KeyIndex<K> {
    /// The number of `key`, if it has one.
    pub fn get(&self, key: &K) -> Option<u32> {
        let is_key = |&number: &u32| self.keys[number as usize] == *key;
        self.table.find(self.hasher.hash_one(key), is_key).copied()
    }

    /// The number of `key`, which is added if it is new.
    pub fn insert(&mut self, key: K) -> u32 {
        self.get(&key).unwrap_or_else(|| {
            let Self { keys, table, hasher } = self;
            let number = keys.len() as u32;
            let rehash = |&number: &u32| hasher.hash_one(&keys[number as usize]);
            table.insert_unique(hasher.hash_one(&key), number, rehash);
            keys.push(key);
            number
        })
    }

    /// Makes room for `len` keys in all, which spares rehashing them as they come.
    pub(crate) fn reserve(&mut self, len: usize) {
        let Self { keys, table, hasher } = self;
        let more = len.saturating_sub(keys.len());
        keys.reserve(more);
        table.reserve(more, |&number| hasher.hash_one(&keys[number as usize]));
    }

    /// Forgets every key but the first `len`.
    pub(crate) fn truncate(&mut self, len: usize) {
        for key in self.keys.drain(len.min(self.keys.len())..) {
            let hash = self.hasher.hash_one(&key);
            // Every later number goes, so it does not matter which of them this finds.
            while let Ok(entry) = self.table.find_entry(hash, |&number| number as usize >= len) {
                entry.remove();
            }
        }
    }
}

impl<K: Hash + Eq + Clone> KeyIndex<K> {
    /// The index of those of `keys` that are here, in the same order, and their old numbers.
    pub(crate) fn subset<'a>(&self, keys: impl IntoIterator<Item = &'a K>) -> (Self, Vec<u32>)
    where
        K: 'a,
    {
        let mut numbers: Vec<u32> = keys.into_iter().filter_map(|key| self.get(key)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let mut kept = Self::default();
        for &number in &numbers {
            kept.insert(self.keys[number as usize].clone());
        }
        (kept, numbers)
    }
}

impl<K: PartialEq> PartialEq for KeyIndex<K> {
    fn eq(&self, other: &Self) -> bool {
        self.keys == other.keys
    }
}
