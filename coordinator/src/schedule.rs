//! Which shards are still to do, which are leased, and the merged result of the rest.
//!
//! The schedule does no I/O: it is told of events, and answers with decisions.

mod cursors;
mod key;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
    time::Duration,
};

use rangemap::RangeSet;
use shared::{
    margin::{Allowances, Margin, PerStep, Widening},
    partial::Partial,
    shard::{Lease, Shard, ShardId},
};

use self::{
    cursors::Cursors,
    key::{Key, key_of, keys_of, shard_of},
};
use crate::{
    part::Part,
    plan::{Plan, Round, ShardRun, Sharding},
};

/// A shard that has been with this many workers when they were lost fails the run.
pub const MOST_LOSSES: u32 = 5;
/// After this many losses a shard is a suspect. A worker gets one suspect at a time, so that no other shard shares the
/// blame.
const LOSSES_OF_A_SUSPECT: u32 = 2;
/// An idle worker gets a copy of a shard that has been leased for this long, and for three times as long as most.
const PATIENCE: Duration = Duration::from_secs(1);

pub type WorkerId = u64;

/// A number of shards, and their work in models.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Workload {
    pub shards: u64,
    pub work: f64,
}

impl std::ops::AddAssign for Workload {
    fn add_assign(&mut self, other: Self) {
        self.shards += other.shards;
        self.work += other.work;
    }
}

/// A shard for one of a worker's threads.
#[derive(Debug)]
pub struct Grant {
    pub lease: Lease,
    /// Whether another worker has the shard too.
    pub is_copy: bool,
}

/// A shard whose result has been merged, but is not yet safe in the journal.
#[derive(Debug)]
pub struct Completed {
    pub shard: ShardId,
    /// What the journal must keep of the result.
    pub kept: Partial,
    /// This is to be added to `done` once the journal has the result.
    pub workload: Workload,
}

/// What a finished schedule holds, for each job.
#[derive(Clone, Debug)]
pub struct Scanned {
    pub merged: Vec<Partial>,
    /// A margin is `None` where the screen is a proved bound.
    pub margins: Vec<Option<Margin>>,
}

/// How a job's rounds have been scanned again.
#[derive(Clone, Copy, Debug, Default)]
struct Repeats {
    count: u32,
    /// The widening of the scan's latest pass.
    widening: Widening,
    /// Where the top list ended in an earlier pass. Wider allowances lower no score, so it will end at least as high.
    cutoff: Option<f64>,
}

#[derive(Debug)]
struct Leased {
    since: Duration,
    holders: Vec<WorkerId>,
}

#[derive(Debug)]
pub struct Schedule {
    plans: Vec<Plan>,
    merged: Vec<Partial>,
    /// There is one for each job. A part never sees a whole round, so it checks no margin and has none.
    repeats: Vec<Repeats>,
    /// For each job, the job of the interaction list that it counts for, if there is one.
    lists: Vec<Option<u32>>,
    /// The shards that have never been leased.
    fresh: RangeSet<Key>,
    /// The shards that were given back unfinished.
    returned: BTreeSet<Key>,
    leased: BTreeMap<Key, Leased>,
    /// The same shards, by the time since which they have been leased.
    by_age: BTreeSet<(Duration, Key)>,
    losses: HashMap<Key, u32>,
    cursors: Cursors,
    /// The number of shards that are no longer fresh.
    issued: u64,
    /// A running mean of the time that a shard takes.
    typical_time: Duration,
    pub total: Workload,
    /// The shards that are merged, and also safe in the journal.
    pub done: Workload,
}

/// The shards of a round, as they are numbered when it is scanned with some widening.
fn pass_keys(job: u32, round: &Round, widening: Widening) -> Range<Key> {
    let key = |number| key_of(ShardId { job, number }.widened(widening));
    key(round.numbers.start)..key(round.numbers.end)
}

/// The lists come after the other jobs, and in the same order.
fn lists_of(plans: &[Plan]) -> Vec<Option<u32>> {
    let first_list = plans.partition_point(|plan| !plan.sharding.ranks_interactions);
    let list_of = |(plan, list): (&Plan, usize)| plan.counts_for(plans.get(list)?).then_some(list as u32);
    plans.iter().zip(first_list..).map(list_of).collect()
}

impl Schedule {
    /// The schedule of all the shards, or of one part's.
    pub fn new(plans: Vec<Plan>, part: Option<Part>) -> Self {
        if let Some(part) = part {
            let shards = part.shards(&plans);
            return Self::of_runs(plans, shards);
        }
        let shards = (0..).zip(&plans).map(|(job, plan)| ShardRun { job, numbers: 0..plan.shards() }).collect();
        Self { repeats: vec![Repeats::default(); plans.len()], ..Self::of_runs(plans, shards) }
    }

    /// The schedule of some runs of shards, each given with its job. It checks no margin, and so repeats no shard.
    pub fn of_some(plans: Vec<Plan>, shards: Vec<(u32, Range<u64>)>) -> Self {
        Self::of_runs(plans, shards.into_iter().map(|(job, numbers)| ShardRun { job, numbers }).collect())
    }

    fn of_runs(plans: Vec<Plan>, shards: Vec<ShardRun>) -> Self {
        let fresh = shards.into_iter().map(keys_of).filter(|run| !run.is_empty()).collect();
        let empty_result = |plan: &Plan| Partial::empty(plan.sharding.folds as usize, plan.sharding.top as usize);
        let merged = plans.iter().map(empty_result).collect();
        let mut schedule = Self {
            repeats: Vec::new(),
            lists: lists_of(&plans),
            plans,
            merged,
            fresh,
            returned: BTreeSet::new(),
            leased: BTreeMap::new(),
            by_age: BTreeSet::new(),
            losses: HashMap::new(),
            cursors: Cursors::default(),
            issued: 0,
            typical_time: Duration::ZERO,
            total: Workload::default(),
            done: Workload::default(),
        };
        for run in schedule.fresh.clone() {
            schedule.total += schedule.workload(run);
        }
        schedule
    }

    fn workload(&self, run: Range<Key>) -> Workload {
        let first = shard_of(run.start);
        let numbers = first.planned_number()..shard_of(run.end).planned_number();
        Workload { shards: numbers.end - numbers.start, work: self.plans[first.job as usize].work(numbers) }
    }

    fn has_unfinished(&self, run: Range<Key>) -> bool {
        self.fresh.overlaps(&run)
            || self.leased.range(run.clone()).next().is_some()
            || self.returned.range(run).next().is_some()
    }

    /// Once a shard has completed its round, checks the screen's margin. If that is thin, or the top list has not
    /// ended above its floor, the round's results are forgotten, and its shards become fresh again with wider
    /// allowances.
    fn check_round(&mut self, shard: ShardId) {
        let job = shard.job as usize;
        let plan = &self.plans[job];
        if self.repeats.is_empty() || !plan.allowances().are_limited() {
            return;
        }
        let round = plan.round_of(shard.planned_number());
        if self.has_unfinished(pass_keys(shard.job, &round, shard.widening())) {
            return;
        }
        let merged = &self.merged[job];
        let is_short = plan.floor(shard).is_some_and(|floor| merged.top.cutoff().is_none_or(|cutoff| cutoff < floor));
        let for_margin = shard.widening().after(round.used_shares(merged, plan.sharding.least_score));
        let Some(widening) = for_margin.or(is_short.then_some(Widening::LEAST)) else { return };
        self.repeats[job].count += 1;
        if round.permutations.is_none() {
            self.repeats[job].widening = widening;
            self.repeats[job].cutoff = merged.top.cutoff();
        }
        round.forget(&mut self.merged[job]);
        let next_pass = pass_keys(shard.job, &round, widening);
        self.fresh.insert(next_pass.clone());
        self.total += self.workload(next_pass);
    }

    /// The result of the scan. The schedule must be of all the shards, and every one must have been merged.
    pub fn scanned(&self) -> Scanned {
        let margin = |job: usize| {
            let plan = &self.plans[job];
            let repeats = self.repeats.get(job)?;
            let used = plan.rounds().map(|round| round.used_shares(&self.merged[job], plan.sharding.least_score));
            Some(Margin {
                allowances: Allowances::from(plan.sharding.allowances?).widened(repeats.widening),
                used: used.fold(PerStep::default(), PerStep::max),
                repeats: repeats.count,
            })
        };
        Scanned { merged: self.merged.clone(), margins: (0..self.plans.len()).map(margin).collect() }
    }

    /// Whether a thin margin could make finished shards fresh again.
    pub fn may_repeat(&self) -> bool {
        !self.repeats.is_empty() && !self.is_done() && self.plans.iter().any(|plan| plan.allowances().are_limited())
    }

    /// Whether every shard that has yet to be leased is one that is to be scanned again.
    pub fn has_only_repeats_left(&self) -> bool {
        self.fresh.iter().all(|run| shard_of(run.start).is_widened())
    }

    pub fn fresh_count(&self) -> u64 {
        self.total.shards - self.issued
    }

    pub fn plans(&self) -> &[Plan] {
        &self.plans
    }

    pub fn shardings(&self) -> Vec<Sharding> {
        self.plans.iter().map(|plan| plan.sharding.clone()).collect()
    }

    pub fn merged(&self) -> &[Partial] {
        &self.merged
    }

    pub fn is_done(&self) -> bool {
        self.done.shards == self.total.shards
    }

    /// Whether a shard has yet to be leased.
    pub fn is_fresh(&self, shard: ShardId) -> bool {
        self.fresh.contains(&key_of(shard))
    }

    pub fn fresh(&self) -> impl Iterator<Item = ShardId> {
        self.fresh.iter().cloned().flatten().map(shard_of)
    }

    /// Which of `count` parts have shards that have yet to be leased.
    pub fn missing_parts(&self, count: u32) -> Vec<u32> {
        let is_missing = |&index: &u32| {
            Part { index, count }.shards(&self.plans).into_iter().any(|run| self.fresh.overlaps(&keys_of(run)))
        };
        (1..=count).filter(is_missing).collect()
    }

    /// Takes in a result from the journal, unless the shard already counts or is another part's.
    pub fn restore(&mut self, shard: ShardId, result: Partial) {
        if self.is_fresh(shard) {
            let key = key_of(shard);
            self.issue(key);
            self.merged[shard.job as usize].merge(result);
            self.done += self.workload(key..key + 1);
            self.check_round(shard);
        }
    }

    fn issue(&mut self, key: Key) {
        self.fresh.remove(key..key + 1);
        self.issued += 1;
    }

    fn is_suspect(&self, key: &Key) -> bool {
        self.losses.get(key).is_some_and(|&losses| losses >= LOSSES_OF_A_SUSPECT)
    }

    fn take_returned(&mut self, worker: WorkerId) -> Option<Key> {
        if self.returned.is_empty() {
            return None;
        }
        let holds = |key| self.leased.get(key).is_some_and(|leased| leased.holders.contains(&worker));
        let has_suspect = self.losses.keys().any(|key| self.is_suspect(key) && holds(key));
        let key = *self.returned.iter().find(|key| !(has_suspect && self.is_suspect(key)))?;
        self.returned.take(&key)
    }

    /// Where a worker begins anew: at the start of a run that nobody is on, or else in the middle of the longest. The
    /// shards of a list that another job counts for come last, as most of them go with that job's.
    fn starting_point(&self) -> Option<Key> {
        let first_list = self.lists.iter().flatten().next().map(|&job| key_of(ShardId { job, number: 0 }));
        let end = first_list.filter(|&list| self.fresh.overlaps(&(0..list))).unwrap_or(Key::MAX);
        let runs = || self.fresh.overlapping(0..end);
        let longest = runs().max_by_key(|run| run.end - run.start)?;
        let free_start = runs().map(|run| run.start).find(|start| !self.cursors.is_taken(*start));
        Some(free_start.unwrap_or(longest.start.midpoint(longest.end)))
    }

    fn take_fresh(&mut self, worker: WorkerId) -> Option<Key> {
        let key = match self.cursors.get(worker) {
            Some(next) if self.fresh.contains(&next) => next,
            _ => self.starting_point()?,
        };
        self.issue(key);
        self.cursors.set(worker, key + 1);
        Some(key)
    }

    /// The shard that one other worker has held for longest, if that is too long.
    fn straggler(&self, worker: WorkerId, now: Duration) -> Option<Key> {
        let patience = PATIENCE.max(3 * self.typical_time);
        let late = self.by_age.iter().take_while(|(since, _)| now.saturating_sub(*since) >= patience);
        late.map(|&(_, key)| key)
            .find(|key| matches!(self.leased[key].holders[..], [holder] if holder != worker) && !self.is_suspect(key))
    }

    /// A shard for one of a worker's threads. `None` means to ask again later.
    pub fn lease(&mut self, worker: WorkerId, now: Duration) -> Option<Grant> {
        let key =
            self.take_returned(worker).or_else(|| self.take_fresh(worker)).or_else(|| self.straggler(worker, now))?;
        let is_copy = self.leased.contains_key(&key);
        Some(Grant { lease: self.hand_out(key, worker, now), is_copy })
    }

    /// One more shard for a thread that has just been given one. It is never one that has been leased before.
    pub fn lease_fresh(&mut self, worker: WorkerId, now: Duration) -> Option<Lease> {
        let key = self.take_fresh(worker)?;
        Some(self.hand_out(key, worker, now))
    }

    /// The shard of an interaction list that is best scanned together with one that a thread has just been given.
    pub fn lease_companion(&mut self, shard: ShardId, worker: WorkerId, now: Duration) -> Option<Lease> {
        let list = self.lists[shard.job as usize]?;
        let number = self.plans[shard.job as usize].number_in_list(shard.planned_number())?;
        let companion = ShardId { job: list, number };
        let key = Some(key_of(companion)).filter(|key| self.fresh.contains(key))?;
        self.issue(key);
        Some(Lease { is_companion: true, ..self.hand_out(key, worker, now) })
    }

    fn hand_out(&mut self, key: Key, worker: WorkerId, now: Duration) -> Lease {
        let leased = self.leased.entry(key).or_insert(Leased { since: now, holders: Vec::new() });
        leased.holders.push(worker);
        self.by_age.insert((leased.since, key));
        let id = shard_of(key);
        let job = id.job as usize;
        let mut lease = self.plans[job].lease(id, &self.merged[job]);
        if let Some(earlier) = self.repeats.get(job).and_then(|repeats| repeats.cutoff)
            && matches!(lease.shard, Shard::Scan(..))
        {
            lease.cutoffs.top = Some(lease.cutoffs.top.map_or(earlier, |cutoff| cutoff.max(earlier)));
        }
        lease
    }

    fn end_lease(&mut self, key: Key) -> Option<Leased> {
        let leased = self.leased.remove(&key)?;
        self.by_age.remove(&(leased.since, key));
        Some(leased)
    }

    /// Merges a shard's result, unless the shard already counts.
    pub fn complete(&mut self, shard: ShardId, result: Partial, now: Duration) -> Option<Completed> {
        let key = key_of(shard);
        if let Some(leased) = self.end_lease(key) {
            self.typical_time = (7 * self.typical_time + now.saturating_sub(leased.since)) / 8;
        } else if !self.returned.remove(&key) {
            return None;
        }
        self.losses.remove(&key);
        let kept = self.merged[shard.job as usize].merge(result);
        self.check_round(shard);
        Some(Completed { shard, kept, workload: self.workload(key..key + 1) })
    }

    /// Takes a shard back from a worker that left or, if `is_loss`, was lost. Returns the shard's losses so far, unless
    /// that worker did not hold it.
    pub fn give_back(&mut self, worker: WorkerId, shard: ShardId, is_loss: bool) -> Option<u32> {
        let key = key_of(shard);
        let holders = &mut self.leased.get_mut(&key)?.holders;
        holders.swap_remove(holders.iter().position(|&holder| holder == worker)?);
        if holders.is_empty() {
            self.end_lease(key);
            self.returned.insert(key);
        }
        self.cursors.remove(worker);
        let losses = self.losses.entry(key).or_default();
        *losses += u32::from(is_loss);
        Some(*losses)
    }
}
