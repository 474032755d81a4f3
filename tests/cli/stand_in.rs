//! A client that stands in for a worker, and does only what a test tells it to.

use proto::{
    access::{Access, Ticket},
    wire,
};
use tokio::runtime::Runtime;
use worker::{
    pull::{Channel, Coordinator},
    remote::Link,
};

use crate::harness::{Bench, Process, wait_until};

pub const WORKER: &str = "worker --access remote/access.json --threads 1";
const FIRST_SHARD: &str = "0/0";

/// A coordinator that logs JSON and is ready for workers.
pub fn coordinator(bench: &Bench, options: &str) -> Process {
    let coordinator =
        bench.start(&format!("coordinator --bfile data --out remote --listen 127.0.0.1:0 --log-format json {options}"));
    coordinator.wait_for_log("listening");
    coordinator
}

pub fn ticket(bench: &Bench, name: &str) -> Ticket {
    let Ok(Some(Access::Running(ticket))) = Access::read(&bench.path(name)) else { panic!("{name} has no keys") };
    ticket
}

pub fn hello(version: &str) -> wire::Hello {
    wire::Hello { version: version.into(), host: "test".into(), threads: 1 }
}

/// Takes the first shard and holds it, for as long as the returned value lives. At first, the interaction list's may
/// come with it.
pub fn hold_a_lease(bench: &Bench) -> Runtime {
    let runtime = Runtime::new().unwrap();
    let ticket = ticket(bench, "remote/access.json");
    let mut channel = runtime.block_on(async {
        Link::open(&ticket, &ticket.addresses[0], hello(proto::VERSION)).await.unwrap().channel().await.unwrap()
    });
    let leases = runtime.block_on(channel.next(Vec::new())).unwrap();
    assert!(leases[0].id.to_string() == FIRST_SHARD && leases.iter().all(|lease| lease.id.number == 0));
    runtime.spawn(async move { channel.next(Vec::new()).await });
    runtime
}

/// Is lost with the first shard so many times.
pub fn lose_a_shard(bench: &Bench, coordinator: &Process, times: usize) {
    for time in 1..=times {
        drop(hold_a_lease(bench));
        wait_until("the shard is given back", || retries_of_the_first_shard(&coordinator.log()) == time);
    }
}

pub fn retries_of_the_first_shard(log: &str) -> usize {
    log.lines().filter(|line| line.contains("shard_retried") && line.contains(&format!("\"{FIRST_SHARD}\""))).count()
}

/// Holds a shard that no other worker gets a copy of, as it has been lost twice. The run cannot end meanwhile.
pub fn keep_open(bench: &Bench, coordinator: &Process) -> Runtime {
    lose_a_shard(bench, coordinator, 2);
    hold_a_lease(bench)
}
