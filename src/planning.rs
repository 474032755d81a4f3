//! Decides how jobs are cut into shards, and puts their variants in the order that those shards assume.

use std::sync::Arc;

use coordinator::{
    part::Part,
    plan::{self, Sharding, Sharing},
};
use methods::{leaders, prepare::PreparedJob};
use rayon::prelude::*;
use shared::{
    index::{Place, Row, at_places},
    margin::Allowances,
    source::{GenotypeSource, Unreadable},
    stage::Stage,
};
use stats::isa::Isa;
use worker::scan::{PilotResult, pilot_places, run_pilot};

/// The files are read once for this many jobs' pilots. They are few enough that their chunks fit the least memory in
/// which one thread can scan.
const PILOTS_TOGETHER: usize = 4;

fn pilot_rows(prepared: &PreparedJob) -> Vec<Row> {
    at_places(&prepared.study.rows, &pilot_places(&prepared.job))
}

/// Shards each job afresh, and measures the checked screen's allowances. The variants are put in order only where all
/// the genotypes are in memory.
pub fn shardings(
    isa: Isa,
    jobs: &[PreparedJob],
    genotypes: &dyn GenotypeSource,
    part: Option<Part>,
) -> Result<Vec<Sharding>, Unreadable> {
    let stage = Stage::counting("planning the scans", jobs.len());
    let mut shardings = Vec::new();
    for jobs in jobs.chunks(PILOTS_TOGETHER) {
        let mut rows: Vec<Row> = jobs.iter().flat_map(pilot_rows).collect();
        rows.sort_unstable();
        rows.dedup();
        let pilots = if rows.is_empty() { None } else { Some(genotypes.hold(jobs[0].job.samples(), &rows)?) };
        let shard = |prepared: &PreparedJob| {
            let job = &prepared.job;
            let rows = pilot_rows(prepared);
            let pilot = pilots.as_ref().filter(|_| !rows.is_empty()).map(|pilots| pilots.chunk(&rows));
            let PilotResult { allowances, floor } = run_pilot(isa, job, pilot);
            let mut leaders = Vec::new();
            let mut followers = Vec::new();
            if let Some(genotypes) = genotypes.in_memory() {
                leaders = leaders::strongest(isa, prepared, genotypes);
                followers = leaders::followers(prepared, genotypes, &leaders);
            }
            let [leaders, followers] = [leaders, followers].map(|places| places.iter().map(|place| place.0).collect());
            let folds_per_shard = job.options.cross_validation.folds_per_shard;
            let sharing = Sharing { folds_per_shard, parts: part.map(|part| part.count) };
            Sharding {
                allowances: allowances.map(Allowances::into),
                floor,
                followers,
                ..plan::sharding(job, sharing, leaders)
            }
        };
        shardings.par_extend(jobs.par_iter().map(shard));
        stage.advance(jobs.len());
    }
    Ok(shardings)
}

/// Puts each job's variants in the slots that its sharding assumes. Where the jobs are of one study, its genotypes are
/// put in the same order, so that their chunks need no copy.
pub fn arrange(jobs: Vec<PreparedJob>, genotypes: &mut dyn GenotypeSource, shardings: &[Sharding]) -> Vec<PreparedJob> {
    let lead = |(job, sharding): (PreparedJob, &Sharding)| {
        job.led_by(sharding.leaders.iter().chain(&sharding.followers).copied().map(Place))
    };
    let jobs: Vec<PreparedJob> = jobs.into_iter().zip(shardings).map(lead).collect();
    let first = &jobs[0];
    if jobs.iter().all(|other| Arc::ptr_eq(&other.study, &first.study)) {
        genotypes.arrange(&at_places(&first.study.rows, first.job.space.places()));
    }
    jobs
}
