//! How many shards a second one coordinator takes from a crowd of workers that answer at once.
//!
//! `cargo bench --bench crowd -- [--workers N]`. The coordinator is the real program, with TLS and its journal. Each
//! worker is a connection from this process, and makes up results of the sizes that a scan of noise gives.

use std::{
    error::Error,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use clap::Parser;
use methods::job::Job;
use proto::{access::Access, wire};
use rand::RngExt;
use shared::{
    chunk::CHUNK,
    index::Slot,
    pareto::Point,
    partial::Partial,
    random::{self, Purpose},
    shard::{Lease, Shard},
    top::Scored,
};
use tokio::task::JoinSet;
use worker::{
    pull::{Channel, Coordinator},
    remote::Link,
};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Parser)]
struct Options {
    /// The number of workers
    #[arg(long, default_value_t = 1000)]
    workers: usize,
    /// The number of variants in the cohort
    #[arg(long, default_value_t = 500_000)]
    variants: u32,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// The highest of a tile's scores, if they are chi-square on two degrees of freedom, down to the lease's cutoffs.
fn result(job: &Job, Lease { id, shard, cutoffs, .. }: &Lease) -> Partial {
    let Shard::Scan(tile, views) = shard else { unreachable!("the job has only its scan") };
    let mut partial = job.empty_result();
    let random = &mut random::stream(id.number, Purpose::Fixture, 0);
    let slots = tile.tail_chunks.start * CHUNK as u32..job.space.variants().min(tile.tail_chunks.end * CHUNK as u32);
    let models = (tile.heads.end - tile.heads.start) * slots.len() as u64;
    for view in views.clone() {
        let is_top = view == job.fold_count();
        let mut p_value = 0.0;
        for _ in 0..if is_top { job.options.top } else { 3 } {
            p_value -= random.random::<f64>().ln() / models as f64;
            let score = -2.0 * p_value.ln();
            let head = job.space.head(random.random_range(tile.heads.clone()));
            let chunk = random.random_range(tile.tail_chunks.clone());
            let tails = job.space.tail_lanes(&head, chunk);
            if tails.is_empty() || is_top && cutoffs.top.is_some_and(|cutoff| score < cutoff) {
                break;
            }
            let model = job.space.model(&head, Slot::at(chunk, random.random_range(tails)));
            match partial.fronts.get_mut(view) {
                Some(front) => front.insert(Point(score + random.random::<f64>(), score), model),
                None => partial.top.insert(Scored { score, model }),
            };
        }
    }
    Partial { scanned: models * views.len() as u64, ..partial }
}

/// What workers have sent.
#[derive(Default)]
struct Sent {
    shards: usize,
    models: usize,
}

async fn work(link: Link) -> Result<Sent> {
    let job = link.job(0).await?;
    let mut channel = link.channel().await?;
    let mut sent = Sent::default();
    let mut leases = channel.next(Vec::new()).await?;
    while !leases.is_empty() {
        let results: Vec<Partial> = leases.iter().map(|lease| result(&job, lease)).collect();
        for result in &results {
            sent.shards += 1;
            sent.models += result.top.iter().count() + result.fronts.iter().flat_map(|front| front.iter()).count();
        }
        leases = channel.next(results).await?;
    }
    Ok(sent)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Options { workers, variants, .. } = Options::parse();
    let directory = tempfile::tempdir()?;
    rlimit::increase_nofile_limit(1 << 20)?;
    let start = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mdrscan"));
        command
            .args(arguments.split(' '))
            .current_dir(directory.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    start(&format!("simulate --model null --samples 3488 --variants {variants} --out data"))?.wait()?;
    let mut coordinator = start("coordinator --bfile data --out out --listen 127.0.0.1:0")?;
    let ticket = loop {
        match Access::read(&directory.path().join("out/access.json"))? {
            Some(Access::Running(ticket)) => break ticket,
            _ if coordinator.try_wait()?.is_some() => return Err("the coordinator failed".into()),
            _ => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    };
    let started = Instant::now();
    let mut links = Vec::new();
    for number in 0..workers {
        let hello = wire::Hello { version: proto::VERSION.into(), host: format!("worker-{number}"), threads: 1 };
        let link = Link::open(&ticket, &ticket.addresses[0], hello).await?;
        link.job(0).await?;
        links.push(link);
    }
    let joined = Instant::now();
    let mut crowd = links.into_iter().map(work).collect::<JoinSet<_>>();
    let mut shards = 0;
    let mut models = 0;
    while let Some(sent) = crowd.join_next().await {
        let sent = sent??;
        shards += sent.shards;
        models += sent.models;
    }
    let seconds = joined.elapsed().as_secs_f64();
    if !coordinator.wait()?.success() {
        return Err("the coordinator failed".into());
    }
    println!("{workers} workers joined and fetched the job in {:.1} s.", (joined - started).as_secs_f64());
    println!(
        "{shards} shards, with {:.0} models in the mean result, took {seconds:.2} s: {:.0} a second.",
        models as f64 / shards as f64,
        shards as f64 / seconds
    );
    Ok(())
}
