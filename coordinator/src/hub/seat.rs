//! One scanning thread's place at the hub.

use std::{sync::Arc, time::Duration};

use shared::{
    partial::Partial,
    shard::{Lease, ShardId},
};
use tracing::{info, warn};

use super::{Halt, Hub};
use crate::schedule::{MOST_LOSSES, WorkerId};

/// How often an idle thread looks for a straggler's shard.
const IDLE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct Seat {
    pub(super) hub: Arc<Hub>,
    pub(super) worker: WorkerId,
    pub(super) name: String,
    pub(super) held: Option<ShardId>,
}

impl Seat {
    /// Takes in the held shard's result, and waits for another shard. `None` means that the scan has ended.
    ///
    /// The next lease does not wait for the disk, and acknowledges nothing: a result that a crash keeps out of the
    /// journal was never counted as done, and its shard is scanned again.
    pub async fn exchange(&mut self, result: Option<Partial>) -> Option<Lease> {
        let hub = &self.hub;
        if let Some((shard, result)) = self.held.take().zip(result)
            && let Some((kept, amount)) = hub.state().schedule.complete(shard, result, hub.started.elapsed())
        {
            // A writer that has failed has halted the scan.
            hub.journal.send((shard, kept, amount)).ok();
        }
        while hub.ended.borrow().is_none() {
            // Made before asking, so that a change in between is not missed.
            let returned = hub.returned.notified();
            let leased = hub.state().schedule.lease(self.worker, hub.started.elapsed());
            if let Some((lease, is_copy)) = leased {
                if is_copy {
                    let (shard, worker) = (lease.id.to_string(), &self.name);
                    info!(
                        event = "shard_reissued",
                        shard, worker, "shard {shard} is slow to come back, so the idle worker {worker} gets it too"
                    );
                }
                self.held = Some(lease.id);
                return Some(lease);
            }
            tokio::select! {
                () = returned => {}
                _ = hub.ended() => {}
                () = tokio::time::sleep(IDLE) => {}
            }
        }
        None
    }

    /// Gives up the seat's worker, and takes back the seat's shard.
    pub fn lose(self, cause: &str) {
        let (hub, worker) = (&self.hub, &self.name);
        let mut state = hub.state();
        if state.workers.remove(&self.worker).is_some() {
            warn!(event = "worker_lost", worker, cause, "lost the worker {worker}: {cause}");
        }
        let is_loss = !state.left.contains(&self.worker);
        let Some((id, losses)) =
            self.held.and_then(|id| Some((id, state.schedule.give_back(self.worker, id, is_loss)?)))
        else {
            return;
        };
        if losses >= MOST_LOSSES {
            let shard = state.schedule.plans()[id.job as usize].shard(id.number);
            return hub.halt(&mut state, Halt::Deadly(id, shard));
        }
        let shard = id.to_string();
        info!(
            event = "shard_retried",
            shard, worker, losses, "shard {shard} was with {worker}, and goes to another worker"
        );
        hub.returned.notify_waiters();
    }
}
