use methods::job::Job;
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};
use shared::{index::Place, model::Model, space::ModelSpace, top::Scored};

use super::*;
use crate::plan::{self, Sharing, tests::job};

/// Two jobs, with 15 and 7 shards.
fn plans() -> Vec<Plan> {
    let sharing = Sharing { folds_per_shard: Some(1), parts: None };
    let plan = |variants, permutations| {
        Plan::new(
            plan::Sharding { top: 3, ..plan::sharding(&job(ModelSpace::all(variants, 2)), sharing, Vec::new()) },
            permutations,
        )
    };
    vec![plan(70, 0), plan(9, 20)]
}

/// Each shard's count is its own power of 4, so the sum shows how often each was merged.
fn result(shard: ShardId) -> Partial {
    let mut result = Partial { scanned: 1 << (2 * shard.number), ..Partial::empty(5, 3) };
    result.top.insert(Scored {
        score: (shard.number * 7 % 5) as f64,
        model: Model::new([0, 1 + shard.number as u32].map(Place)),
    });
    result
}

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// A schedule with a journal, whose last entries may not be synced yet.
struct Run {
    schedule: Schedule,
    synced: Vec<Completed>,
    unsynced: Vec<Completed>,
}

impl Run {
    fn complete(&mut self, shard: ShardId, now: Duration) {
        if let Some(completed) = self.schedule.complete(shard, result(shard), now) {
            self.unsynced.push(completed);
        }
    }

    fn sync(&mut self) {
        for completed in self.unsynced.drain(..) {
            self.schedule.done += completed.workload;
            self.synced.push(completed);
        }
    }

    /// Some unsynced entries may have reached the disk, and another process may have written any entry again.
    fn crash(&mut self, survivors: Index) {
        self.unsynced.truncate(survivors.index(self.unsynced.len() + 1));
        self.sync();
        self.schedule = Schedule::new(self.schedule.plans.clone(), None);
        for completed in self.synced.iter().rev().chain(&self.synced) {
            self.schedule.restore(completed.shard, completed.kept.clone());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn each_shard_counts_once_whatever_is_lost_late_or_repeated(events in vec((0..16, any::<Index>()), 0..120)) {
        thread_local!(static PLANS: Vec<Plan> = plans());
        let schedule = Schedule::new(PLANS.with(Vec::clone), None);
        let mut run = Run { schedule, synced: Vec::new(), unsynced: Vec::new() };
        let mut leased = Vec::<(WorkerId, ShardId)>::new();
        let mut now = Duration::ZERO;
        for (kind, index) in events {
            match (kind, (!leased.is_empty()).then(|| *index.get(&leased))) {
                (0..=1, Some((worker, shard))) => _ = run.schedule.give_back(worker, shard, kind == 0),
                (2..=5, Some((_, shard))) => run.complete(shard, now),
                (6, _) => run.sync(),
                (7, _) => now += seconds(index.index(9) as u64),
                (8, _) if index.index(4) == 0 => run.crash(index),
                _ => {
                    let worker = index.index(3) as WorkerId;
                    if let Some(Grant { lease, .. }) = run.schedule.lease(worker, now) {
                        let is_new = run.synced.iter().all(|completed| completed.shard != lease.id);
                        prop_assert!(is_new, "finished work is not done again");
                        leased.push((worker, lease.id));
                    }
                }
            }
            prop_assert_eq!(run.schedule.done.shards, run.synced.len() as u64);
        }
        // Every worker is lost, and a new one finishes.
        for (worker, shard) in leased {
            run.schedule.give_back(worker, shard, true);
        }
        while let Some(Grant { lease, .. }) = run.schedule.lease(9, now) {
            run.complete(lease.id, now);
            prop_assert!(!run.schedule.is_done());
        }
        run.sync();
        prop_assert!(run.schedule.is_done() && run.synced.len() == 22);
        prop_assert!((run.schedule.done.work / run.schedule.total.work - 1.0).abs() < 1e-12);
        for (job, (plan, merged)) in (0..).zip(run.schedule.plans.iter().zip(&run.schedule.merged)) {
            let mut expected = Partial::empty(5, 3);
            for number in 0..plan.shards() {
                expected.merge(result(ShardId { job, number }));
            }
            prop_assert_eq!(merged, &expected);
        }
    }
}

#[test]
fn the_last_shards_go_to_idle_workers_too() {
    let mut schedule = Schedule::new(plans(), None);
    let slow = schedule.lease(1, seconds(0)).unwrap().lease.id;
    while let Some(Grant { lease, .. }) = schedule.lease(2, seconds(0)) {
        schedule.complete(lease.id, result(lease.id), seconds(0));
    }
    assert!(schedule.lease(1, seconds(9)).is_none());
    assert_eq!(schedule.lease(2, seconds(1)).map(|grant| (grant.lease.id, grant.is_copy)), Some((slow, true)));
    assert!(schedule.lease(3, seconds(9)).is_none());
    assert!(
        schedule.complete(slow, result(slow), seconds(9)).is_some()
            && schedule.complete(slow, result(slow), seconds(9)).is_none()
    );
}

#[test]
fn the_shard_that_kills_workers_is_the_only_one_to_reach_the_limit() {
    for number in 0..15 {
        let mut schedule = Schedule::new(plans(), None);
        let deadly = ShardId { job: 0, number };
        let mut blamed = Vec::new();
        for worker in 0..40 {
            let held: Vec<_> =
                (0..4).filter_map(|_| schedule.lease(worker, seconds(0))).map(|grant| grant.lease.id).collect();
            for &shard in &held {
                if !held.contains(&deadly) {
                    schedule.complete(shard, result(shard), seconds(0));
                } else if schedule.give_back(worker, shard, true) == Some(MOST_LOSSES) {
                    blamed.push(shard);
                }
            }
        }
        assert_eq!(blamed, [deadly]);
    }
}

#[test]
fn each_worker_keeps_to_a_run_of_neighbouring_shards() {
    let mut schedule = Schedule::new(plans()[..1].to_vec(), None);
    let numbers = [1, 2, 1, 2, 1, 2].map(|worker| schedule.lease(worker, seconds(0)).unwrap().lease.id.number);
    assert_eq!(numbers, [0, 8, 1, 9, 2, 10]);
}

#[test]
fn the_shards_of_a_list_go_with_those_of_the_job_that_counts_for_it() {
    let job = job(ModelSpace::all(900, 2));
    let sharding = |job: &Job| plan::sharding(job, Sharing::default(), Vec::new());
    // A unified method has shards for its non-centrality, which its list lacks.
    for (null_permutations, null_shards) in [(0, 0), (50, 3)] {
        let own = Plan::new(Sharding { null_permutations, ..sharding(&job) }, 0);
        let list = Plan::new(sharding(&job.for_interactions()), 0);
        let mut schedule = Schedule::new(vec![own, list], None);
        let mut pairs = 0;
        while let Some(Grant { lease, .. }) = schedule.lease(pairs % 5, Duration::ZERO) {
            let companion = schedule.lease_companion(lease.id, pairs % 5, Duration::ZERO);
            let Shard::Scan(tile, _) = &lease.shard else {
                assert_eq!(companion, None);
                continue;
            };
            let companion = companion.unwrap();
            assert_eq!(companion.shard, Shard::Scan(tile.clone(), 0..1));
            assert!((lease.id.job, companion.id.job) == (0, 1) && companion.is_companion && !lease.is_companion);
            pairs += 1;
        }
        assert!(pairs > 5 && 2 * pairs + null_shards == schedule.total.shards && schedule.fresh_count() == 0);
    }
}
