//! Reads options with the program's own parser, so that they have the same defaults and the same checks.

use std::{collections::BTreeMap, ffi::OsString};

use clap::{Args, Command, FromArgMatches};
use mdrscan::{
    ApplyOptions, GenotypeFiles, Machine, Output, Resources, Specification, TextInput, program::SimulateOptions,
};
use pyo3::prelude::*;

use crate::error::InputError;

#[derive(Args)]
pub struct Scan {
    #[command(flatten)]
    pub files: GenotypeFiles,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub specification: Specification,
    #[command(flatten)]
    pub resources: Resources,
}

#[derive(Args)]
pub struct Application {
    #[command(flatten)]
    pub files: GenotypeFiles,
    #[command(flatten)]
    pub options: ApplyOptions,
    #[command(flatten)]
    pub machine: Machine,
}

fn command<T: Args>() -> Command {
    T::augment_args(Command::new("mdrscan").no_binary_name(true).disable_help_flag(true))
}

pub fn parse<T: Args + FromArgMatches>(arguments: Vec<OsString>) -> PyResult<T> {
    let parsed = command::<T>().try_get_matches_from(arguments).and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|error| {
        // The first paragraph names the cause, and the rest is about the command line.
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        InputError::new_err(cause.split_whitespace().collect::<Vec<_>>().join(" "))
    })
}

/// The names of a function's options, each with whether it takes a value.
#[pyfunction]
pub fn options_of(function: &str) -> BTreeMap<String, bool> {
    let command = match function {
        "scan" => command::<Scan>(),
        "apply" => command::<Application>(),
        _ => command::<SimulateOptions>(),
    };
    let mut options = BTreeMap::new();
    for option in command.get_arguments() {
        for name in option.get_long().into_iter().chain(option.get_all_aliases().unwrap_or_default()) {
            options.insert(name.replace('-', "_"), option.get_action().takes_values());
        }
    }
    options
}

/// A table or a list that an option was given in place of a path.
#[derive(FromPyObject)]
pub struct Frame {
    keyword: String,
    /// What messages call it.
    name: String,
    text: String,
}

impl Frame {
    fn input(&self) -> TextInput {
        TextInput::in_memory(&self.name, &self.text)
    }

    fn refusal(&self) -> PyErr {
        InputError::new_err(format!("{} must be a path", self.keyword))
    }

    pub fn give_to_scan(self, specification: &mut Specification) -> PyResult<()> {
        let Specification { traits, selection, .. } = specification;
        match self.keyword.as_str() {
            "pheno" => traits.pheno = Some(self.input()),
            "covar" => traits.covar.push(self.input()),
            "keep" => selection.keep = Some(self.input()),
            "remove" => selection.remove = Some(self.input()),
            "extract" => selection.extract = Some(self.input()),
            "exclude" => selection.exclude = Some(self.input()),
            "set_a" => selection.set_a = Some(self.input()),
            "set_b" => selection.set_b = Some(self.input()),
            _ => return Err(self.refusal()),
        }
        Ok(())
    }

    pub fn give_to_application(self, options: &mut ApplyOptions) -> PyResult<()> {
        match self.keyword.as_str() {
            "pheno" => options.traits.pheno = Some(self.input()),
            "covar" => options.traits.covar.push(self.input()),
            "keep" => options.keep = Some(self.input()),
            "remove" => options.remove = Some(self.input()),
            _ => return Err(self.refusal()),
        }
        Ok(())
    }
}
