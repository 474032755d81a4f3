//! How busy one coordinator keeps a crowd of scanning threads.
//!
//! `cargo bench --bench crowd -- [--workers N] [--threads N]`. The coordinator is the real program, with TLS and its
//! journal, on a scan of triples that is large enough for the crowd. Each worker is a connection from this process.
//! Each of its threads sleeps for as long as a shard would take, and makes up a result of the size that noise gives.

use std::{
    error::Error,
    ops::Range,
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
    #[arg(long, default_value_t = 250)]
    workers: usize,
    /// The number of threads in each
    #[arg(long, default_value_t = 40)]
    threads: u32,
    /// The number of variants in the cohort
    #[arg(long, default_value_t = 150_000)]
    variants: u32,
    /// The models that a thread scans in a second. The default is the best rate for pairs, which no scan of triples
    /// reaches
    #[arg(long, default_value_t = 160e6)]
    rate: f64,
    /// The seconds that are measured, after as many in which the crowd starts
    #[arg(long, default_value_t = 35)]
    seconds: u64,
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

/// What threads have done within the measured time.
#[derive(Default)]
struct Done {
    shards: usize,
    scanning: Duration,
}

async fn work(link: Link, rate: f64, measured: Range<Instant>) -> Result<Done> {
    let job = link.job(0).await?;
    let mut channel = link.channel().await?;
    let mut done = Done::default();
    let mut results = Vec::new();
    while Instant::now() < measured.end {
        let leases = channel.next(results).await?;
        if leases.is_empty() {
            return Err("the job is too small for this crowd; give more --variants".into());
        }
        results = leases.iter().map(|lease| result(&job, lease)).collect();
        let models: u64 = results.iter().map(|result| result.scanned).sum::<u64>() / (job.fold_count() as u64 + 1);
        let start = Instant::now();
        let end = start + Duration::from_secs_f64(models as f64 / rate);
        tokio::time::sleep_until(end.min(measured.end).into()).await;
        done.scanning += end.min(measured.end).saturating_duration_since(start.max(measured.start));
        done.shards += if measured.contains(&end) { leases.len() } else { 0 };
    }
    Ok(done)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Options { workers, threads, variants, rate, seconds, .. } = Options::parse();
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
    let mut coordinator = start("coordinator --bfile data --order 3 --out out --listen 127.0.0.1:0")?;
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
        let hello = wire::Hello { version: proto::VERSION.into(), host: format!("worker-{number}"), threads };
        let link = Link::open(&ticket, &ticket.addresses[0], hello).await?;
        link.job(0).await?;
        links.push(link);
    }
    let joined = Instant::now();
    let length = Duration::from_secs(seconds);
    let measured = joined + length..joined + 2 * length;
    let mut crowd = JoinSet::new();
    for link in links.iter().cycle().take(workers * threads as usize) {
        crowd.spawn(work(link.clone(), rate, measured.clone()));
    }
    let all_threads = crowd.len();
    let outcomes = crowd.join_all().await;
    coordinator.kill()?;
    coordinator.wait()?;
    let done: Vec<Done> = outcomes.into_iter().collect::<Result<_>>()?;
    let shards: usize = done.iter().map(|own| own.shards).sum();
    let scanning: Duration = done.iter().map(|own| own.scanning).sum();
    println!("{workers} workers joined and fetched the job in {:.1} s.", (joined - started).as_secs_f64());
    println!(
        "{all_threads} threads were scanning for {:.1}% of the time, and handed in {:.0} shards a second.",
        100.0 * scanning.div_duration_f64(length) / all_threads as f64,
        shards as f64 / length.as_secs_f64()
    );
    Ok(())
}
