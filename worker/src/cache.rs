//! The chunks that a worker has fetched.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::OnceCell;

use crate::chunks::CachedChunk;

/// Filled by the first thread that needs it.
pub type Entry = Arc<OnceCell<Arc<CachedChunk>>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key {
    job: u32,
    number: u32,
}

#[derive(Default)]
struct Stamped {
    entry: Entry,
    last_used: u64,
}

#[derive(Default)]
pub struct Cache {
    entries: HashMap<Key, Stamped>,
    clock: u64,
}

impl Cache {
    /// The entries of some of a job's chunks, each with its number. Beyond `most` in all, those that have long been
    /// unused are dropped.
    pub fn take(&mut self, job: u32, numbers: impl IntoIterator<Item = u32>, most: usize) -> Vec<(u32, Entry)> {
        self.clock += 1;
        let mut taken = Vec::new();
        for number in numbers {
            let stamped = self.entries.entry(Key { job, number }).or_default();
            stamped.last_used = self.clock;
            taken.push((number, stamped.entry.clone()));
        }
        if self.entries.len() > most {
            self.drop_oldest(self.entries.len() - most);
        }
        taken
    }

    /// Drops up to `count` of the entries that no thread is using.
    fn drop_oldest(&mut self, count: usize) {
        let is_idle = |entry: &Entry| {
            Arc::strong_count(entry) == 1 && entry.get().is_none_or(|chunk| Arc::strong_count(chunk) == 1)
        };
        let idle = self.entries.iter().filter(|(_, stamped)| is_idle(&stamped.entry));
        let mut idle: Vec<_> = idle.map(|(&key, stamped)| (stamped.last_used, key)).collect();
        idle.sort_unstable();
        for (_, key) in idle.iter().take(count) {
            self.entries.remove(key);
        }
    }

    pub fn keep_jobs(&mut self, keep: impl Fn(u32) -> bool) {
        self.entries.retain(|key, _| keep(key.job));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_chunks_that_are_not_in_use_are_forgotten() {
        let mut cache = Cache::default();
        let in_use = cache.take(0, [0], 3);
        for number in [1, 2, 1, 3] {
            cache.take(0, [number], 3);
        }
        assert!(cache.entries.len() == 3 && !cache.entries.contains_key(&Key { job: 0, number: 2 }));
        assert!(Arc::ptr_eq(&in_use[0].1, &cache.take(0, [0], 3)[0].1));
    }
}
