//! The options that name the trait and the covariates.

use serde::{Deserialize, Serialize};
use shared::options::{OptionError, excludes, needs, refuse_if};

use crate::{no_answer::Codes, scrutiny::Scrutiny, status, text_input::TextInput, trait_request::TraitRequest};

/// A run records its tables under the roles `covar`, `covar:2` and so on, which sort rightly up to this.
const MAX_COVAR_TABLES: usize = 9;

/// The trait and the covariates. Each field is the option of the same name.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Trait and covariates")]
pub struct TraitOptions {
    /// A table of phenotypes and covariates, which is joined to the samples by their IDs. By default the trait is the
    /// one in the genotype files
    #[arg(long, value_name = "FILE")]
    pub pheno: Option<TextInput>,
    /// The column of that table that holds the case status, or a quantitative trait. Several columns, or a range of
    /// them, are each analysed in a folder of their own
    #[arg(long, value_name = "COLUMN")]
    pub pheno_name: Option<String>,
    /// The values that mark a case
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    pub case_value: Option<String>,
    /// The values that mark a control. All other values are then missing
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    pub control_value: Option<String>,
    /// Take the trait as quantitative, however few values it has
    #[arg(long)]
    pub quantitative: bool,
    /// The column of survival times
    #[arg(long, value_name = "COLUMN")]
    pub time: Option<String>,
    /// The column that says whether each time ends in the event or is censored
    #[arg(long, value_name = "COLUMN")]
    pub event: Option<String>,
    /// The values that mark an event
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    pub event_value: Option<String>,
    /// The values that mark a censored time. All other values are then missing
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    pub censored_value: Vec<String>,
    /// The column of the times at which samples came under observation, as when age is the time scale
    #[arg(long, value_name = "COLUMN")]
    pub entry: Option<String>,
    /// A column of groups, such as centres, each of which gets a baseline hazard of its own
    #[arg(long, value_name = "COLUMN")]
    pub baseline_strata: Option<String>,
    /// A column with a known part of each sample's log odds, log hazard or quantitative trait, such as a polygenic
    /// prediction
    #[arg(long, value_name = "COLUMN")]
    pub offset: Option<String>,
    /// A column with an exposure, such as a treatment, that joins every model as one more locus. It may have two or
    /// three levels, or be a measurement, which is cut into thirds
    #[arg(long, value_name = "COLUMN")]
    pub env: Option<String>,
    /// Values that mean "no answer" in any column that is used, as in -999 or -1,-3
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    pub missing_value: Vec<String>,
    /// Values that are real, though they look like codes for "no answer"
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    pub real_value: Vec<String>,
    /// The column of the samples' IDs, in each table that has it. By default it is found by its name and its IDs
    #[arg(long, value_name = "COLUMN")]
    pub id_column: Option<String>,
    /// A table of covariates, which may be given more than once. All its columns are used, unless --covar-name chooses
    /// some. That option also finds columns in the --pheno table
    #[arg(long, value_name = "FILE")]
    pub covar: Vec<TextInput>,
    /// The covariates' columns, or ranges of them such as PC1-PC10. A column of text is taken as a factor
    #[arg(long, value_name = "A,B", value_delimiter = ',', num_args = 1..)]
    pub covar_name: Vec<String>,
    /// Covariates to take as factors (categories), even if they are numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',', num_args = 1..)]
    pub covar_factor: Vec<String>,
}

/// A space after a comma leaves an empty name.
fn trimmed(names: &[String]) -> Vec<String> {
    names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

impl TraitOptions {
    pub fn has_covariates(&self) -> bool {
        !self.covar.is_empty() || !self.covar_name.is_empty() || !self.covar_factor.is_empty()
    }

    /// The columns that describe the study's design.
    pub(crate) fn design_columns(&self) -> impl Iterator<Item = &String> {
        [&self.entry, &self.baseline_strata, &self.offset, &self.env].into_iter().flatten()
    }

    /// `has_table` says whether there is a table of phenotypes, from a file or from arrays.
    pub(crate) fn check(&self, has_table: bool) -> Result<(), OptionError> {
        let pheno = ("--pheno", has_table);
        let pheno_name = ("--pheno-name", self.pheno_name.is_some());
        let case_value = ("--case-value", self.case_value.is_some());
        let control_value = ("--control-value", self.control_value.is_some());
        let quantitative = ("--quantitative", self.quantitative);
        let time = ("--time", self.time.is_some());
        let event = ("--event", self.event.is_some());
        let event_value = ("--event-value", self.event_value.is_some());
        let censored_value = ("--censored-value", !self.censored_value.is_empty());
        for of_survival in [time, event, event_value, censored_value] {
            for of_other_traits in [pheno_name, case_value, control_value, quantitative] {
                excludes(of_survival, of_other_traits)?;
            }
        }
        excludes(quantitative, case_value)?;
        needs(pheno_name, pheno)?;
        needs(control_value, case_value)?;
        needs(time, event)?;
        needs(time, pheno)?;
        needs(event, time)?;
        needs(("--entry", self.entry.is_some()), time)?;
        needs(("--baseline-strata", self.baseline_strata.is_some()), time)?;
        refuse_if(
            self.design_columns().next().is_some() && self.covar.is_empty() && !has_table,
            "--offset and --env name columns of the --pheno or the --covar table, and there is neither",
        )?;
        needs(event_value, event)?;
        needs(censored_value, event_value)?;
        refuse_if(self.covar.len() > MAX_COVAR_TABLES, format!("--covar takes at most {MAX_COVAR_TABLES} tables"))?;
        if let Some(value) = self.real_value.iter().find(|value| self.missing_value.contains(value)) {
            return Err(OptionError(format!("{value} is both a --missing-value and a --real-value")));
        }
        refuse_if(
            self.has_covariates() && self.covar.is_empty() && !has_table,
            "covariates need a table to come from; give one with --covar or --pheno",
        )
    }

    /// The same options, with each list in its one spelling.
    pub(crate) fn normalised(&self) -> Self {
        Self {
            censored_value: trimmed(&self.censored_value),
            missing_value: trimmed(&self.missing_value),
            real_value: trimmed(&self.real_value),
            covar_name: trimmed(&self.covar_name),
            covar_factor: trimmed(&self.covar_factor),
            ..self.clone()
        }
    }

    pub(crate) fn codes(&self, scrutiny: Scrutiny) -> Codes {
        let labels = |values: &[String]| values.iter().map(|value| status::label(value)).collect();
        Codes { missing: labels(&self.missing_value), real: labels(&self.real_value), scrutiny }
    }

    pub(crate) fn target(&self) -> TraitRequest {
        match (&self.time, &self.event) {
            (Some(time), Some(event)) => TraitRequest::Survival {
                time: time.clone(),
                event: event.clone(),
                event_value: self.event_value.clone(),
                censored_values: self.censored_value.clone(),
            },
            _ => TraitRequest::Column {
                name: self.pheno_name.clone(),
                case_value: self.case_value.clone(),
                control_value: self.control_value.clone(),
                quantitative: self.quantitative,
            },
        }
    }
}
