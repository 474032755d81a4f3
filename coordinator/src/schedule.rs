//! Which shards are out, which are done, and their merged result. Events in, decisions out, and no I/O.

use std::collections::BTreeSet;

use shared::{job::Job, partial::Partial, shard::Lease};

use crate::plan::Plan;

#[derive(Debug, PartialEq)]
pub enum Next {
    /// A shard, with its number.
    Work(u64, Lease),
    /// Every shard left is out, and one may yet be given back.
    Wait,
    Done,
}

#[derive(Debug)]
pub struct Schedule {
    plan: Plan,
    /// The first shard that has never been leased.
    fresh: u64,
    leased: BTreeSet<u64>,
    returned: BTreeSet<u64>,
    merged: Partial,
}

impl Schedule {
    pub fn new(job: &Job, plan: Plan) -> Self {
        Self { plan, fresh: 0, leased: BTreeSet::new(), returned: BTreeSet::new(), merged: Partial::new(job) }
    }

    pub fn lease(&mut self) -> Next {
        let number = match self.returned.pop_first() {
            Some(number) => number,
            None if self.fresh < self.plan.shards() => {
                self.fresh += 1;
                self.fresh - 1
            }
            None => return if self.is_done() { Next::Done } else { Next::Wait },
        };
        self.leased.insert(number);
        Next::Work(number, Lease { shard: self.plan.shard(number), cutoffs: self.merged.cutoffs() })
    }

    /// Merges a shard's result, unless the shard already counts.
    pub fn complete(&mut self, number: u64, result: &Partial) {
        if self.leased.remove(&number) || self.returned.remove(&number) {
            self.merged.merge(result);
        }
    }

    /// Makes a leased shard available again.
    pub fn give_back(&mut self, number: u64) {
        if self.leased.remove(&number) {
            self.returned.insert(number);
        }
    }

    pub fn shards_done(&self) -> u64 {
        self.fresh - (self.leased.len() + self.returned.len()) as u64
    }

    pub fn shards_out(&self) -> usize {
        self.leased.len()
    }

    pub fn shards(&self) -> u64 {
        self.plan.shards()
    }

    pub fn is_done(&self) -> bool {
        self.shards_done() == self.shards()
    }

    pub fn merged(&self) -> &Partial {
        &self.merged
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
    use shared::method::{Method, TraitKind};
    use simulate::fixture::Design;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        /// Each shard's result is its own power of 4, so the sum shows how often each was counted.
        #[test]
        fn each_shard_counts_once_whatever_is_lost_or_repeated(events in vec((0..3, any::<Index>()), 0..80)) {
            let job = Design::new(1, 30, 70).cohort().job(Method::ALL[0], TraitKind::Binary, 2).0;
            let mut schedule = Schedule::new(&job, Plan::new(&job, Some(1)));
            let result = |number: u64| Partial { scanned: 1 << (2 * number), ..Partial::new(&job) };
            let mut ever_leased = Vec::new();
            for (kind, index) in events {
                match kind {
                    1 if !ever_leased.is_empty() => schedule.give_back(*index.get(&ever_leased)),
                    2 if !ever_leased.is_empty() => schedule.complete(*index.get(&ever_leased), &result(*index.get(&ever_leased))),
                    _ => if let Next::Work(number, _) = schedule.lease() { ever_leased.push(number) },
                }
            }
            ever_leased.into_iter().for_each(|number| schedule.give_back(number));
            while let Next::Work(number, _) = schedule.lease() {
                prop_assert!(!schedule.is_done());
                schedule.complete(number, &result(number));
            }
            prop_assert_eq!((schedule.lease(), schedule.shards()), (Next::Done, 15));
            prop_assert_eq!(schedule.merged().scanned, (0..15).map(|number| result(number).scanned).sum::<u64>());
        }
    }
}
