//! The shard after each worker's last fresh one. Neighbours share chunks, so each worker goes on from there.

use std::collections::{BTreeSet, HashMap};

use super::key::Key;

#[derive(Debug, Default)]
pub struct Cursors {
    by_worker: HashMap<u64, Key>,
    by_shard: BTreeSet<(Key, u64)>,
}

impl Cursors {
    pub fn get(&self, worker: u64) -> Option<Key> {
        self.by_worker.get(&worker).copied()
    }

    pub fn is_taken(&self, key: Key) -> bool {
        self.by_shard.range((key, 0)..(key + 1, 0)).next().is_some()
    }

    pub fn set(&mut self, worker: u64, key: Key) {
        self.remove(worker);
        self.by_worker.insert(worker, key);
        self.by_shard.insert((key, worker));
    }

    pub fn remove(&mut self, worker: u64) {
        if let Some(key) = self.by_worker.remove(&worker) {
            self.by_shard.remove(&(key, worker));
        }
    }
}
