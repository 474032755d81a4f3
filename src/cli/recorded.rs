//! The options of an earlier run, from its `run.json`.

use std::path::Path;

use clap::{Args, Command, FromArgMatches};
use report::Manifest;
use serde_json::Value;

use super::{Machine, Options};
use crate::failure::Failure;

/// The inputs whose role is the name of their option.
const TABLES: [&str; 8] = ["pheno", "covar", "keep", "remove", "extract", "exclude", "set-a", "set-b"];

fn arguments(name: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Bool(_) => vec![format!("--{name}")],
        Value::String(text) => vec![format!("--{name}={text}")],
        Value::Array(values) => values.iter().flat_map(|value| arguments(name, value)).collect(),
        value => vec![format!("--{name}={value}")],
    }
}

impl Options {
    pub fn recorded(run: &Path, manifest: &Manifest, permutations: u32, machine: &Machine) -> Result<Self, Failure> {
        if let Some(gone) = manifest.identity.inputs.values().find(|file| !Path::new(&file.path).exists()) {
            return Err(Failure::Usage(format!(
                "{} was run on {}, which is no longer there; put it back, or give `mdrscan run` the same options with the new paths",
                run.display(),
                gone.path
            )));
        }
        let tables = manifest
            .identity
            .inputs
            .iter()
            .filter(|(role, _)| TABLES.contains(&role.as_str()))
            .map(|(role, file)| (role, &file.path));
        let files = manifest.genotypes.iter().chain(tables).map(|(option, path)| format!("--{option}={path}"));
        let options = manifest.identity.options.iter().flat_map(|(name, value)| arguments(name, value));
        let line = files.chain(options).chain([format!("--permutations={permutations}"), "--out=.".into()]);
        let parsed = Self::augment_args(Command::new("mdrscan").no_binary_name(true)).try_get_matches_from(line);
        let options = parsed.and_then(|matches| Self::from_arg_matches(&matches)).map_err(|error| {
            Failure::Usage(format!(
                "{}: its run.json has options that this release cannot use ({})",
                run.display(),
                error.kind()
            ))
        })?;
        Ok(Self { out: run.into(), machine: machine.clone(), ..options })
    }
}
