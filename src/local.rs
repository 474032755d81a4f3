//! The coordinator as a worker in the same process sees it. No port is opened, and no chunk is copied.

use std::sync::Arc;

use coordinator::hub::{self, Hub};
use shared::{chunk::Chunk, partial::Partial, shard::Lease};
use worker::pull::{Coordinator, Error, Seat};

pub struct Local(pub Arc<Hub>);

pub struct LocalSeat(hub::Seat);

impl Coordinator for Local {
    type Seat = LocalSeat;

    async fn seat(&self) -> Result<LocalSeat, Error> {
        Ok(LocalSeat(self.0.seat()))
    }

    async fn chunk(&self, number: u32) -> Result<Arc<Chunk>, Error> {
        Ok(self.0.chunk(number).expect("the plan names only the job's chunks"))
    }
}

impl Seat for LocalSeat {
    async fn next(&mut self, result: Option<Partial>) -> Result<Option<Lease>, Error> {
        Ok(self.0.exchange(result).await)
    }
}
