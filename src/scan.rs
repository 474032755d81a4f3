//! Has the remaining shards of a run scanned, by this process or by workers.

use std::{collections::BTreeSet, path::Path, time::Instant};

use coordinator::{
    hub::{Halt, Hub},
    journal::Writer,
    plan::Plan,
    schedule::{MOST_LOSSES, Schedule},
    server::{Network, Server},
};
use report::text::number;
use shared::{
    chunk::CHUNK,
    library::Holding,
    partial::Partial,
    shard::{Shard, ShardId},
};
use tracing::info;

use crate::{analyse::Engine, failure::Failure, load::Loaded, local::Local, progress::Reporter};

/// The rows of the variants that some shards read, ascending.
pub fn rows_read(loaded: &Loaded, plans: &[Plan], shards: impl Iterator<Item = ShardId>) -> Vec<u32> {
    let chunks_of = |ShardId { job, number }| {
        let job = job as usize;
        plans[job].shard(number).chunks(&loaded.jobs[job].job).into_iter().map(move |chunk| (job, chunk))
    };
    let mut chunks = BTreeSet::new();
    chunks.extend(shards.flat_map(chunks_of));
    let mut rows: Vec<u32> =
        chunks.into_iter().filter_map(|(job, chunk)| loaded.jobs[job].chunk_rows(chunk)).flatten().collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

fn genotypes(loaded: &Loaded, schedule: &Schedule) -> Result<Holding, Failure> {
    if let Some(all) = loaded.library.in_memory() {
        return Ok(all.clone());
    }
    let (rows, study) = (rows_read(loaded, schedule.plans(), schedule.fresh()), loaded.study());
    let (variants, all) = (rows.len(), study.variants.len());
    info!(event = "holding", variants, "holding the genotypes of {variants} of the {all} variants");
    Ok(loaded.library.hold(study.samples.len(), &rows)?)
}

fn blame(loaded: &Loaded, id: ShardId, shard: &Shard) -> Failure {
    let (study, space) = (&loaded.studies[id.job as usize], &loaded.jobs[id.job as usize].job.space);
    let what = match shard {
        Shard::Null(range) => format!("permutations {} to {} for the non-centrality", range.start + 1, range.end),
        Shard::Scan(tile, _) | Shard::Permuted(tile, _) => {
            let head = space.head(tile.heads.start);
            let tail = space.tails_of(&head, tile.tail_chunks.start * CHUNK as u32..space.variants() - 1).start;
            format!("the models from {} on", study.name_of(space.model(&head, tail)))
        }
    };
    Failure::Deadly(format!(
        "shard {id} ({what}) has been with {MOST_LOSSES} workers when they were lost; see their logs, and their limits on memory. The same command resumes the run"
    ))
}

/// Returns each job's merged result, and the server if it is still open.
pub fn scan(
    engine: &Engine,
    loaded: &Loaded,
    schedule: Schedule,
    writer: Writer,
    network: Option<Network>,
    out: &Path,
) -> Result<(Vec<Partial>, Option<Server>), Failure> {
    let (started, has_work) = (Instant::now(), !schedule.is_done());
    let genotypes = engine.pool.install(|| genotypes(loaded, &schedule))?;
    let hub = Hub::start(loaded.jobs.clone(), genotypes, schedule, writer);
    let server =
        network.map(|network| Server::start(hub.clone(), network, out)).transpose().map_err(Failure::System)?;
    let mut reporter = Reporter::new(&hub, &loaded.studies);
    let work = async {
        if server.is_none() && has_work {
            worker::pull::work(Local::new(&hub), engine.isa, engine.pool.clone()).await?;
        }
        hub.result().await.map_err(|halt| match halt {
            Halt::Journal(error) => error.into(),
            Halt::Deadly(id, shard) => blame(loaded, id, &shard),
        })
    };
    let merged = engine.runtime.block_on(async {
        tokio::select! {
            merged = work => merged,
            never = reporter.report() => match never {},
        }
    })?;
    if has_work {
        reporter.log();
        let [scored, scanned] =
            merged.iter().fold([0, 0], |[scored, scanned], own| [scored + own.scored, scanned + own.scanned]);
        let (seconds, share) =
            (started.elapsed().as_secs_f64(), number(100.0 * scored as f64 / scanned.max(1) as f64, 2));
        info!(
            event = "scan_done",
            seconds,
            "scanned in {} s, with {share}% of the scores worked out exactly",
            number(seconds, 3)
        );
    }
    Ok((merged, server))
}
