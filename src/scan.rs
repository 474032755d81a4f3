//! The three ways of scanning: on this machine, on workers, and as a part of a job array.

use coordinator::part::Part;
use findings::Findings;
use formats::Input;
use shared::options;
use tracing::info;

use crate::{
    error::Error,
    network::NetworkOptions,
    output::Output,
    resources::Resources,
    run::{Role, Run},
    serving::Serving,
    specification::Specification,
    threads,
};

/// Scans on this machine.
///
/// With an `output`, the results are saved there, and the same call resumes a scan that was interrupted. Without one,
/// nothing is saved.
pub fn scan(
    input: &Input,
    specification: &Specification,
    output: Option<&Output>,
    resources: &Resources,
) -> Result<Findings, Error> {
    let runtime = threads::network_runtime()?;
    let (run, schedule) = Run::open(input, specification, output, resources, Role::Scanner)?;
    run.finish(&run.scan_here(&runtime, schedule)?)
}

/// Scans one part of a job array into its journal. Once every part has done so, [`merge`](crate::merge) gives the
/// findings.
pub fn scan_part(
    input: &Input,
    specification: &Specification,
    output: &Output,
    resources: &Resources,
    part: Part,
) -> Result<(), Error> {
    check_part(part, output)?;
    let runtime = threads::network_runtime()?;
    let (run, schedule) = Run::open(input, specification, Some(output), resources, Role::Part(part))?;
    run.scan_here(&runtime, schedule)?;
    let part = part.to_string();
    info!(event = "part_done", part, "part {part} is done");
    Ok(())
}

pub fn check_part(part: Part, output: &Output) -> Result<(), Error> {
    part.check()?;
    Ok(options::excludes(("--part", true), ("--overwrite", output.overwrite))?)
}

/// Has the scan made by workers, which call [`work`](crate::work) on any machines that can reach this one.
pub fn coordinate(
    input: &Input,
    specification: &Specification,
    output: &Output,
    resources: &Resources,
    network: &NetworkOptions,
) -> Result<Findings, Error> {
    let mut serving = Serving::open(network, &output.out)?;
    let findings = serving.scan(input, specification, output, resources, true)?;
    serving.close()?;
    Ok(findings)
}
