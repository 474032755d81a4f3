//! Times what follows the scan, on a few of the models that the trial found.

use std::{
    io,
    time::{Duration, Instant},
};

use findings::{Findings, linkage};
use methods::prepare::PreparedJob;
use report::Manifest;
use shared::{
    chunk::{CHUNK, Calls},
    partial::Partial,
    source::LoadedGenotypes,
    top::TopList,
};
use stats::isa::Isa;

use super::trial::Tried;
use crate::memory::reported;

/// More models are tried only while a try takes less than this.
const TRY_TIME: Duration = Duration::from_millis(100);
/// Enough for every thread of a small machine to have a batch.
const FEWEST_MODELS: usize = 64;

pub struct Finishing<'a> {
    pub isa: Isa,
    pub genotypes: &'a LoadedGenotypes,
    pub manifest: &'a Manifest,
    pub tried: &'a Tried<'a>,
}

impl Finishing<'_> {
    /// The seconds for all the jobs, on the current pool's threads. Any audit comes on top of them.
    pub fn seconds(&self, jobs: &[PreparedJob]) -> f64 {
        let found = self.tried.merged.top.iter().count();
        let (first, fixed) = self.time_models(1);
        let mut models = FEWEST_MODELS.min(found);
        let mut time = self.time_models(models).1;
        while time < TRY_TIME && models < found {
            models = found.min(4 * models);
            time = self.time_models(models).1;
        }
        let per_model = time.saturating_sub(fixed).as_secs_f64() / models.max(1) as f64;
        let per_job = (fixed + self.time_report(first)).as_secs_f64();
        let per_comparison = self.seconds_per_comparison();
        let mut seconds = 0.0;
        for job in jobs {
            let reported = reported(job);
            seconds += per_job
                + per_model * reported.models as f64
                + per_comparison * linkage::comparisons(reported.variants) as f64;
        }
        seconds
    }

    fn time_models(&self, count: usize) -> (Findings, Duration) {
        let Tried { job, merged, .. } = self.tried;
        let mut top = TopList::new(count);
        for entry in merged.top.iter().take(count) {
            top.insert(entry);
        }
        let merged = Partial { top, null: merged.null, fronts: merged.fronts.clone(), ..job.job.empty_result() };
        let started = Instant::now();
        let mut findings = findings::finish(self.isa, job, self.genotypes, &merged, None, &[]);
        findings::test_models(self.isa, self.genotypes, &mut findings);
        report::table::write(&findings::model_columns(&findings), &findings.models, &mut io::sink()).ok();
        (findings, started.elapsed())
    }

    fn time_report(&self, findings: Findings) -> Duration {
        let started = Instant::now();
        let findings = findings::with_clumps(self.isa, self.genotypes, findings);
        std::hint::black_box(report::page::Page::new(&findings, self.manifest));
        started.elapsed()
    }

    fn seconds_per_comparison(&self) -> f64 {
        let rows = &self.tried.job.study.rows;
        let variants: Vec<Calls> =
            rows.iter().step_by(rows.len().div_ceil(CHUNK)).map(|&row| self.genotypes.calls(row)).collect();
        let started = Instant::now();
        std::hint::black_box(linkage::linked_variants(self.isa, &variants));
        started.elapsed().as_secs_f64() / linkage::comparisons(variants.len()).max(1) as f64
    }
}
