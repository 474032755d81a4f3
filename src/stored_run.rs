//! Takes up a run from its directory, with the options and the files that it records.

use std::path::Path;

use coordinator::schedule::Schedule;
use findings::Findings;
use formats::Input;
use report::{Manifest, directory, names, traits::TraitsRecord};

use crate::{
    error::Error,
    output::Output,
    resources::Resources,
    run::{Role, Run},
    specification::Specification,
    status::Status,
    threads,
};

/// Finishes a job array, and saves its results. It scans only those shards that a thin margin calls for again.
///
/// It returns `None` for a run that is complete, and whose journal no longer holds the scan.
pub fn merge(directory: &Path, resources: &Resources) -> Result<Option<Findings>, Error> {
    let status = Status::read(directory)?;
    if status.is_complete && !status.is_scanned() {
        return Ok(None);
    }
    if !status.can_merge {
        return Err(Error::Incomplete(format!("{} cannot be merged yet: {}", directory.display(), status.shortfall())));
    }
    let (input, specification) = recorded(directory, &status.manifest, status.permutations)?;
    let output = Output::new(directory);
    let (run, schedule) = Run::open(&input, &specification, Some(&output), resources, Role::Merger(&status.manifest))?;
    if !schedule.has_only_repeats_left() {
        return Err(Error::Incomplete("the journal has changed; merge again".into()));
    }
    complete(&run, schedule).map(Some)
}

/// Writes a finished run's report again, and leaves its tables as they are. It scans whatever the journal lacks.
pub fn rewrite_report(directory: &Path, resources: &Resources) -> Result<Findings, Error> {
    let status = Status::read(directory)?;
    if !directory.join(status.manifest.main_table()).exists() {
        let problem = format!("{} has no result to report yet: {}", directory.display(), status.shortfall());
        return Err(Error::Incomplete(problem));
    }
    let (input, specification) = recorded(directory, &status.manifest, status.manifest.permutations)?;
    let output = Output::new(directory);
    let (run, schedule) =
        Run::open(&input, &specification, Some(&output), resources, Role::Reporter(&status.manifest))?;
    complete(&run, schedule)
}

/// Copies a finished run, of one trait or of many, into another directory.
pub fn copy_run(from: &Path, to: &Path, overwrite: bool) -> Result<(), Error> {
    let Some(record) = TraitsRecord::read(from) else { return Ok(directory::copy(from, to, overwrite)?) };
    record.check_vacant(to, overwrite)?;
    record.write(to)?;
    for own in record.traits.iter().filter(|own| own.refusal.is_none()) {
        directory::copy(&from.join(own.folder()), &to.join(own.folder()), overwrite)?;
    }
    directory::copy_file(from, to, names::PAGE)?;
    Ok(directory::copy_file(from, to, names::TRAITS)?)
}

fn complete(run: &Run, schedule: Schedule) -> Result<Findings, Error> {
    let scanned =
        if schedule.is_done() { schedule.scanned() } else { run.scan_here(&threads::network_runtime()?, schedule)? };
    run.finish(&scanned)
}

/// The input and the specification that a run records.
pub(crate) fn recorded(
    directory: &Path,
    manifest: &Manifest,
    permutations: u32,
) -> Result<(Input, Specification), Error> {
    let name = directory.display();
    if manifest.genotypes.is_empty() {
        return Err(Error::options(format!(
            "{name} was run on arrays, which it does not keep; scan them into it again"
        )));
    }
    if let Some(gone) = manifest.identity.inputs.values().find(|file| !Path::new(&file.path).exists()) {
        // A run records the absolute path of a file, and only the name of a table in memory.
        let remedy = if Path::new(&gone.path).is_relative() {
            "which it does not keep; scan into it again"
        } else {
            "which is no longer there; put it back, or give `mdrscan run` the same options with the new paths"
        };
        return Err(Error::options(format!("{name} was run on {}, {remedy}", gone.path)));
    }
    let (files, mut specification) = Specification::recorded(manifest).map_err(|error| {
        Error::options(format!("{name}: its run.json has options that this release cannot use ({error})"))
    })?;
    specification.method.permutations = Some(permutations);
    Ok((Input::files(&files)?, specification))
}
