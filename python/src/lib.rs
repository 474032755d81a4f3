//! The compiled part of the Python module. `python/mdrscan` turns keywords and frames into what it takes.

mod call;
mod error;
mod genotypes;
mod options;
mod table;

use std::{ffi::OsString, path::PathBuf};

use mdrscan::{Output, Traits, program};
use pyo3::prelude::*;
use report::traits::TraitsRecord;

use crate::{
    error::raised,
    genotypes::Genotypes,
    options::{Application, Frame, Scan},
};

/// Runs the program, and returns its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| program::main(arguments))
}

#[pyfunction]
fn scan(
    arguments: Vec<OsString>,
    frames: Vec<Frame>,
    genotypes: Option<PyRefMut<Genotypes>>,
    watcher: &Bound<PyAny>,
) -> PyResult<()> {
    let Scan { files, output, mut specification, mut resources } = options::parse(arguments)?;
    for frame in frames {
        frame.give_to_scan(&mut specification)?;
    }
    let input = genotypes::input(&files, genotypes)?;
    call::make(watcher, move |log| {
        resources.observer = Some(log);
        scan_every_trait(&input, &specification, &output, &resources)
    })
}

fn scan_every_trait(
    input: &mdrscan::Input,
    specification: &mdrscan::Specification,
    output: &Output,
    resources: &mdrscan::Resources,
) -> Result<(), mdrscan::Error> {
    match Traits::of(input, specification)? {
        Some(traits) => traits.scan(output, resources).map(drop),
        None => mdrscan::scan(input, specification, Some(output), resources).map(drop),
    }
}

/// Returns the summary.
#[pyfunction]
fn apply(
    run: PathBuf,
    arguments: Vec<OsString>,
    frames: Vec<Frame>,
    genotypes: Option<PyRefMut<Genotypes>>,
    watcher: &Bound<PyAny>,
) -> PyResult<String> {
    let Application { files, mut options, machine } = options::parse(arguments)?;
    for frame in frames {
        frame.give_to_application(&mut options)?;
    }
    let input = genotypes::input(&files, genotypes)?;
    call::make(watcher, move |_| Ok(report::applied::summary(&mdrscan::apply(&run, &input, &options, &machine)?)))
}

/// Returns the summary.
#[pyfunction]
fn simulate(arguments: Vec<OsString>, watcher: &Bound<PyAny>) -> PyResult<String> {
    let options: program::SimulateOptions = options::parse(arguments)?;
    call::make(watcher, move |_| program::simulate(&options))
}

#[pyfunction]
fn copy_run(py: Python, source: PathBuf, target: PathBuf, overwrite: bool) -> PyResult<()> {
    py.detach(|| mdrscan::copy_run(&source, &target, overwrite)).map_err(raised)
}

/// The verdict of a run of one trait, or `None` while the run is not complete.
#[pyfunction]
fn verdict(directory: PathBuf) -> PyResult<Option<Vec<String>>> {
    let manifest = report::Manifest::read(&directory).map_err(raised)?;
    Ok(directory.join(manifest.main_table()).exists().then_some(manifest.verdict))
}

/// One of the traits of a run of many.
#[derive(IntoPyObject)]
struct TraitFolder(String, String, Option<String>);

/// For a run of many traits, each one's name and folder, and any reason why it was not analysed.
#[pyfunction]
fn traits(directory: PathBuf) -> Option<Vec<TraitFolder>> {
    let traits = TraitsRecord::read(&directory)?.traits.into_iter();
    Some(traits.map(|own| TraitFolder(own.name.clone(), own.folder(), own.refusal)).collect())
}

/// Whether a column's name is one of the usual names of the samples' IDs.
#[pyfunction]
fn is_id_column(name: &str) -> bool {
    formats::is_usual_id(name)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        apply, copy_run, genotypes::Genotypes, is_id_column, main, options::options_of, scan, simulate, table::Columns,
        traits, verdict,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
