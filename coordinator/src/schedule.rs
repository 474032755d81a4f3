//! Which shards are to do, which are out, and the merged result of the rest. Events in, decisions out, and no I/O.

#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ops::Range,
    time::Duration,
};

use rangemap::RangeSet;
use shared::{
    margin::{Allowances, Margin, PerStep, Widening},
    partial::Partial,
    shard::{Lease, ShardId},
};

use crate::{
    part::Part,
    plan::{Plan, Sharding},
};

/// A shard that has been with this many workers when they were lost fails the run.
pub const MOST_LOSSES: u32 = 5;
/// After this many it is a suspect. A worker gets one suspect at a time, so that no other shard shares the blame.
const SUSPECT: u32 = 2;
/// An idle worker gets a copy of a shard that has been out for this long, and for three times as long as most.
const PATIENCE: Duration = Duration::from_secs(1);

pub type WorkerId = u64;

/// Shards in order, with a gap between jobs.
type Key = u128;

fn key(job: u32, number: u64) -> Key {
    Key::from(job) << 64 | Key::from(number)
}

fn id(key: Key) -> ShardId {
    ShardId { job: (key >> 64) as u32, number: key as u64 }
}

fn keys((job, numbers): (u32, Range<u64>)) -> Range<Key> {
    key(job, numbers.start)..key(job, numbers.end)
}

/// An amount of shards, and their work in models.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Workload {
    pub shards: u64,
    pub work: f64,
}

impl std::ops::AddAssign for Workload {
    fn add_assign(&mut self, other: Self) {
        (self.shards, self.work) = (self.shards + other.shards, self.work + other.work);
    }
}

/// What a finished schedule holds, for each job.
#[derive(Clone, Debug)]
pub struct Scanned {
    pub merged: Vec<Partial>,
    /// `None` where the screen is a proved bound.
    pub margins: Vec<Option<Margin>>,
}

/// How a job's rounds have been scanned again.
#[derive(Clone, Copy, Debug, Default)]
struct Repeats {
    count: u32,
    /// That of the scan's latest pass.
    widening: Widening,
}

#[derive(Debug)]
struct Out {
    since: Duration,
    holders: Vec<WorkerId>,
}

#[derive(Debug)]
pub struct Schedule {
    plans: Vec<Plan>,
    merged: Vec<Partial>,
    /// One for each job. A part never sees a whole round, so it checks no margin and has none.
    repeats: Vec<Repeats>,
    /// Never yet leased.
    fresh: RangeSet<Key>,
    returned: BTreeSet<Key>,
    out: BTreeMap<Key, Out>,
    losses: HashMap<Key, u32>,
    /// The shard after each worker's last fresh one. Neighbours share chunks, so each worker goes on from there.
    cursors: HashMap<WorkerId, Key>,
    /// A running mean of the time that a shard takes.
    typical: Duration,
    pub total: Workload,
    /// Merged, and also safe in the journal.
    pub done: Workload,
}

impl Schedule {
    /// The schedule of all the shards, or of one part's.
    pub fn new(plans: Vec<Plan>, part: Option<Part>) -> Self {
        if let Some(part) = part {
            let shards = part.shards(&plans);
            return Self::of_some(plans, shards);
        }
        let shards = (0..).zip(plans.iter().map(|plan| 0..plan.shards())).collect();
        Self { repeats: vec![Repeats::default(); plans.len()], ..Self::of_some(plans, shards) }
    }

    /// The schedule of some runs of shards, each given with its job. It checks no margin, and so repeats no shard.
    pub fn of_some(plans: Vec<Plan>, shards: Vec<(u32, Range<u64>)>) -> Self {
        let fresh = shards.into_iter().map(keys).filter(|run| !run.is_empty()).collect();
        let empty_result = |plan: &Plan| Partial::empty(plan.sharding.folds as usize, plan.sharding.top as usize);
        let merged = plans.iter().map(empty_result).collect();
        let mut schedule = Self {
            repeats: Vec::new(),
            plans,
            merged,
            fresh,
            returned: BTreeSet::new(),
            out: BTreeMap::new(),
            losses: HashMap::new(),
            cursors: HashMap::new(),
            typical: Duration::ZERO,
            total: Workload::default(),
            done: Workload::default(),
        };
        for run in schedule.fresh.clone() {
            schedule.total += schedule.amount(run);
        }
        schedule
    }

    fn amount(&self, run: Range<Key>) -> Workload {
        let first = id(run.start);
        let numbers = first.planned_number()..id(run.end).planned_number();
        Workload { shards: numbers.end - numbers.start, work: self.plans[first.job as usize].work(numbers) }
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
        let keys_at = |widening| {
            let number = |number| ShardId { job: shard.job, number }.widened(widening).number;
            keys((shard.job, number(round.numbers.start)..number(round.numbers.end)))
        };
        let pass = keys_at(shard.widening());
        let is_unfinished = self.fresh.overlaps(&pass)
            || self.out.range(pass.clone()).next().is_some()
            || self.returned.range(pass).next().is_some();
        if is_unfinished {
            return;
        }
        let merged = &self.merged[job];
        let is_short = plan.floor(shard).is_some_and(|floor| merged.top.cutoff().is_none_or(|cutoff| cutoff < floor));
        let for_margin = shard.widening().after(round.used_shares(merged));
        let Some(widening) = for_margin.or(is_short.then_some(Widening::LEAST)) else { return };
        round.forget(&mut self.merged[job]);
        self.repeats[job].count += 1;
        if round.permutations.is_none() {
            self.repeats[job].widening = widening;
        }
        self.fresh.insert(keys_at(widening));
        self.total += self.amount(keys_at(widening));
    }

    /// Every shard of a schedule of all the shards must be merged.
    pub fn scanned(&self) -> Scanned {
        let margin = |job: usize| {
            let plan = &self.plans[job];
            let repeats = self.repeats.get(job)?;
            let used = plan.rounds().map(|round| round.used_shares(&self.merged[job]));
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
        self.fresh.iter().all(|run| id(run.start).is_widened())
    }

    pub fn fresh_count(&self) -> u64 {
        self.fresh.iter().map(|run| (run.end - run.start) as u64).sum()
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
        self.fresh.contains(&key(shard.job, shard.number))
    }

    pub fn fresh(&self) -> impl Iterator<Item = ShardId> {
        self.fresh.iter().cloned().flatten().map(id)
    }

    /// Which of `count` parts have shards that have yet to be leased.
    pub fn missing_parts(&self, count: u32) -> Vec<u32> {
        let is_missing = |&index: &u32| {
            Part { index, count }.shards(&self.plans).into_iter().any(|run| self.fresh.overlaps(&keys(run)))
        };
        (1..=count).filter(is_missing).collect()
    }

    /// Takes in a result from the journal, unless the shard already counts or is another part's.
    pub fn restore(&mut self, shard: ShardId, result: Partial) {
        if self.is_fresh(shard) {
            let key = key(shard.job, shard.number);
            self.fresh.remove(key..key + 1);
            self.merged[shard.job as usize].merge(result);
            self.done += self.amount(key..key + 1);
            self.check_round(shard);
        }
    }

    fn is_suspect(&self, key: &Key) -> bool {
        self.losses.get(key).is_some_and(|&losses| losses >= SUSPECT)
    }

    fn take_returned(&mut self, worker: WorkerId) -> Option<Key> {
        self.returned.first()?;
        let holds = |key| self.out.get(key).is_some_and(|out| out.holders.contains(&worker));
        let has_suspect = self.losses.keys().any(|key| self.is_suspect(key) && holds(key));
        let key = *self.returned.iter().find(|key| !(has_suspect && self.is_suspect(key)))?;
        self.returned.take(&key)
    }

    /// The worker's next shard; or else the start of a run that nobody is on, or the middle of the longest.
    fn take_fresh(&mut self, worker: WorkerId) -> Option<Key> {
        let elsewhere = || {
            let longest = self.fresh.iter().max_by_key(|run| run.end - run.start)?;
            let taken: HashSet<&Key> = self.cursors.values().collect();
            Some(
                self.fresh
                    .iter()
                    .map(|run| run.start)
                    .find(|start| !taken.contains(start))
                    .unwrap_or(longest.start.midpoint(longest.end)),
            )
        };
        let key = self.cursors.get(&worker).copied().filter(|next| self.fresh.contains(next)).or_else(elsewhere)?;
        self.fresh.remove(key..key + 1);
        self.cursors.insert(worker, key + 1);
        Some(key)
    }

    /// The shard that one other worker has held for longest, if that is too long.
    fn straggler(&self, worker: WorkerId, now: Duration) -> Option<Key> {
        let is_late = |out: &Out| now.saturating_sub(out.since) >= PATIENCE.max(3 * self.typical);
        let late = self.out.iter().filter(|(key, out)| {
            is_late(out) && out.holders.len() == 1 && out.holders[0] != worker && !self.is_suspect(key)
        });
        late.min_by_key(|(_, out)| out.since).map(|(&key, _)| key)
    }

    /// A shard for one of a worker's threads, and whether another worker has it too. `None` means to ask again later.
    pub fn lease(&mut self, worker: WorkerId, now: Duration) -> Option<(Lease, bool)> {
        let key =
            self.take_returned(worker).or_else(|| self.take_fresh(worker)).or_else(|| self.straggler(worker, now))?;
        let is_copy = self.out.contains_key(&key);
        Some((self.hand_out(key, worker, now), is_copy))
    }

    /// One more shard for a thread that has just been given one. It is never one that has been leased before.
    pub fn lease_fresh(&mut self, worker: WorkerId, now: Duration) -> Option<Lease> {
        let key = self.take_fresh(worker)?;
        Some(self.hand_out(key, worker, now))
    }

    fn hand_out(&mut self, key: Key, worker: WorkerId, now: Duration) -> Lease {
        self.out.entry(key).or_insert(Out { since: now, holders: Vec::new() }).holders.push(worker);
        let id = id(key);
        self.plans[id.job as usize].lease(id, &self.merged[id.job as usize])
    }

    /// Merges a shard's result, unless the shard already counts. Returns what the journal must keep of it, and the
    /// amount to add to `done` once it has.
    pub fn complete(&mut self, shard: ShardId, result: Partial, now: Duration) -> Option<(Partial, Workload)> {
        let key = key(shard.job, shard.number);
        match self.out.remove(&key) {
            Some(out) => self.typical = (7 * self.typical + now.saturating_sub(out.since)) / 8,
            None => _ = self.returned.take(&key)?,
        }
        self.losses.remove(&key);
        let kept = self.merged[shard.job as usize].merge(result);
        self.check_round(shard);
        Some((kept, self.amount(key..key + 1)))
    }

    /// Takes a shard back from a worker that left or, if `is_loss`, was lost. Returns the shard's losses so far, unless
    /// that worker did not hold it.
    pub fn give_back(&mut self, worker: WorkerId, shard: ShardId, is_loss: bool) -> Option<u32> {
        let key = key(shard.job, shard.number);
        let holders = &mut self.out.get_mut(&key)?.holders;
        holders.swap_remove(holders.iter().position(|&holder| holder == worker)?);
        if holders.is_empty() {
            self.out.remove(&key);
            self.returned.insert(key);
        }
        self.cursors.remove(&worker);
        let losses = self.losses.entry(key).or_default();
        *losses += u32::from(is_loss);
        Some(*losses)
    }
}
