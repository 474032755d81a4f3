//! From the merged results of a run to its tables and its summary.

use std::time::Instant;

use coordinator::{
    combine::combine,
    finish::{self, finish},
};
use report::{
    Manifest, Report, Timings,
    directory::RunDirectory,
    text::{count, printable},
};
use shared::{findings::Findings, partial::Partial};
use tracing::info;

use crate::{
    failure::Failure,
    load::{self, Loaded},
};

/// Returns the summary.
pub fn write(
    loaded: &Loaded,
    merged: &[Partial],
    directory: &RunDirectory,
    timings: Timings,
) -> Result<String, Failure> {
    let (started, permutations, jobs) =
        (Instant::now(), loaded.manifest.permutations, || loaded.jobs.iter().zip(merged));
    let mut rows: Vec<u32> = jobs().flat_map(|(prepared, merged)| finish::rows_needed(prepared, merged)).collect();
    rows.sort_unstable();
    rows.dedup();
    let genotypes = loaded.library.hold(loaded.study().samples.len(), &rows)?;
    let findings: Vec<Findings> =
        jobs().map(|(prepared, merged)| finish(prepared, &genotypes, merged, permutations)).collect();
    let parts: Vec<_> = loaded.studies.iter().zip(&findings).collect();
    let combined = loaded.whole.as_ref().map(|whole| combine(whole, &parts, merged, permutations));

    let microseconds = |seconds: f64| (seconds * 1e6).round() / 1e6;
    let timings = Timings {
        load: microseconds(timings.load),
        scan: microseconds(timings.scan),
        finish: microseconds(started.elapsed().as_secs_f64()),
    };
    let complete = |folder: Option<&str>, mut manifest: Manifest, report: Report| {
        (manifest.models_scanned, manifest.ncp) = (Some(report.findings.models_scanned), report.findings.ncp);
        (manifest.permutations, manifest.timings) = (permutations, Some(timings));
        directory.complete(folder, &manifest, report)
    };
    for ((folder, &(study, findings)), prepared) in loaded.manifest.chromosomes.iter().zip(&parts).zip(&*loaded.jobs) {
        let mut manifest =
            Manifest::new(loaded.manifest.identity.clone(), loaded.manifest.genotypes.clone(), study, &prepared.job);
        manifest.chromosome = Some(load::label(study).into());
        complete(Some(folder), manifest, Report { study, job: &prepared.job, findings, chromosomes: None })?;
        directory.describe(Some(folder), study)?;
    }
    let (findings, chromosomes) = (combined.as_ref().unwrap_or(&findings[0]), combined.as_ref().map(|_| parts.len()));
    let report = Report { study: loaded.study(), job: &loaded.jobs[0].job, findings, chromosomes };
    let path = printable(&complete(None, loaded.manifest.clone(), report)?.display().to_string());
    let (models, significant) =
        (findings.models.len(), findings.models.iter().filter(|row| findings.is_significant(row)).count());
    info!(event = "finished", models, significant, path, "wrote {} models to {path}", count(models as u64));
    Ok(format!("{}All reported models: {path}\n", report::summary::of(report)))
}
