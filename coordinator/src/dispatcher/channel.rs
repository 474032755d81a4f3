//! One scanning thread's channel to the dispatcher, over which it trades results for leases.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use shared::{
    partial::Partial,
    shard::{Lease, ShardId},
};
use tracing::{info, warn};

use super::running::{Dispatcher, Halt};
use crate::schedule::{Grant, MOST_LOSSES, WorkerId};

/// How often an idle thread looks for a straggler's shard.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A thread gets as many shards at a time as it scans in about this long, which is all that is lost with it. In this
/// process that is one shard's time.
const LOCAL_BATCH_TIME: Duration = Duration::from_millis(50);
/// Across a network its channel then waits for one round trip, and 40 ms are 2% of this.
const REMOTE_BATCH_TIME: Duration = Duration::from_secs(2);
/// Among very many threads it gets more, so that all together make no more exchanges than this in a second.
const MOST_EXCHANGES: f64 = 2000.0;

/// Where a channel's thread is.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    Local,
    Remote,
}

#[derive(Debug)]
pub struct Channel {
    dispatcher: Arc<Dispatcher>,
    worker: WorkerId,
    name: String,
    reach: Reach,
    held: Vec<ShardId>,
    leased_at: Instant,
}

/// The number of shards for a thread that took `elapsed` over its last ones. Shards differ, so it at most doubles.
fn next_batch_size(last: usize, elapsed: Duration, batch_time: Duration) -> usize {
    let at_this_rate = last as f64 * batch_time.as_secs_f64() / elapsed.as_secs_f64().max(1e-9);
    (at_this_rate.ceil() as usize).min(2 * last).max(1)
}

impl Dispatcher {
    /// Opens a channel for one of a worker's threads. Returns `None` unless the worker has joined and is still here.
    pub fn channel(self: &Arc<Self>, worker: WorkerId, reach: Reach) -> Option<Channel> {
        let mut state = self.state();
        let name = state.workers.get(&worker)?.clone();
        state.channels += 1;
        Some(Channel { dispatcher: self.clone(), worker, name, reach, held: Vec::new(), leased_at: Instant::now() })
    }
}

impl Channel {
    /// Takes in a result for each held shard, and waits for more shards. None come once the scan has ended.
    ///
    /// The next leases do not wait for the disk, and acknowledge nothing: a result that a crash keeps out of the
    /// journal was never counted as done, and its shard is scanned again.
    pub async fn exchange(&mut self, results: Vec<Partial>) -> Vec<Lease> {
        let wanted = next_batch_size(self.held.len(), self.leased_at.elapsed(), self.batch_time());
        for (shard, result) in std::mem::take(&mut self.held).into_iter().zip(results) {
            self.hand_in(shard, result);
        }
        let dispatcher = &self.dispatcher;
        while dispatcher.is_running() {
            // Listening starts before the request for leases, so that a change in between is not missed.
            let returned = dispatcher.returned.notified();
            let leases = self.lease(wanted);
            if !leases.is_empty() {
                self.held = leases.iter().map(|lease| lease.id).collect();
                self.leased_at = Instant::now();
                return leases;
            }
            tokio::select! {
                () = returned => {}
                _ = dispatcher.ended() => {}
                () = tokio::time::sleep(POLL_INTERVAL) => {}
            }
        }
        Vec::new()
    }

    fn batch_time(&self) -> Duration {
        let channels = self.dispatcher.state().channels;
        match self.reach {
            Reach::Local => LOCAL_BATCH_TIME,
            Reach::Remote => REMOTE_BATCH_TIME.max(Duration::from_secs_f64(channels as f64 / MOST_EXCHANGES)),
        }
    }

    fn hand_in(&self, shard: ShardId, result: Partial) {
        let dispatcher = &self.dispatcher;
        let schedule = &mut dispatcher.state().schedule;
        let planned = schedule.total.shards;
        if let Some(completed) = schedule.complete(shard, result, dispatcher.now()) {
            dispatcher.record(schedule, completed);
        }
        let shards = schedule.total.shards - planned;
        if shards > 0 {
            info!(
                event = "screen_widened",
                shards, "the screen was too strict, so {shards} shards are scanned again with wider allowances"
            );
            dispatcher.returned.notify_waiters();
        }
    }

    fn lease(&self, wanted: usize) -> Vec<Lease> {
        let now = self.dispatcher.now();
        let mut state = self.dispatcher.state();
        let Some(Grant { lease: first, is_copy }) = state.schedule.lease(self.worker, now) else { return Vec::new() };
        if is_copy {
            let shard = first.id.to_string();
            let worker = &self.name;
            info!(
                event = "shard_reissued",
                shard, worker, "shard {shard} is slow to come back, so the idle worker {worker} gets it too"
            );
        }
        // Taking no more than half of a fair share of what is left lets the threads end together.
        let share = state.schedule.fresh_count() / (2 * state.channels);
        let mut leases = Vec::new();
        let mut next = Some(first);
        while let Some(lease) = next {
            let companion = state.schedule.lease_companion(lease.id, self.worker, now);
            leases.extend([lease].into_iter().chain(companion));
            let has_room = leases.len() < wanted.min(share as usize);
            next = if has_room { state.schedule.lease_fresh(self.worker, now) } else { None };
        }
        leases
    }

    /// Gives up the channel's worker, and takes back the channel's shards.
    pub fn lose(self, cause: &str) {
        let dispatcher = &self.dispatcher;
        let worker = &self.name;
        let mut state = dispatcher.state();
        if state.workers.remove(&self.worker).is_some() {
            warn!(event = "worker_lost", worker, cause, "lost the worker {worker}: {cause}");
        }
        let is_loss = !state.left.contains(&self.worker);
        for &id in &self.held {
            let Some(losses) = state.schedule.give_back(self.worker, id, is_loss) else { continue };
            if losses >= MOST_LOSSES {
                let shard = state.schedule.plans()[id.job as usize].shard(id.planned_number());
                dispatcher.halt(&mut state, Halt::Deadly(id, shard));
                break;
            }
            let shard = id.to_string();
            info!(
                event = "shard_retried",
                shard, worker, losses, "shard {shard} was with {worker}, and goes to another worker"
            );
        }
        drop(state);
        dispatcher.returned.notify_waiters();
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.dispatcher.state().channels -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fast_thread_gets_more_shards_at_a_time_and_a_slow_one_fewer() {
        let after = |last, milliseconds| next_batch_size(last, Duration::from_millis(milliseconds), LOCAL_BATCH_TIME);
        assert_eq!([after(0, 0), after(1, 1), after(8, 40), after(8, 100), after(1, 5000)], [1, 2, 10, 4, 1]);
    }
}
