//! The options of the cross-validated methods.

use serde::{Deserialize, Serialize};
use shared::{
    folds::{DEFAULT_FOLDS, MAX_FOLDS},
    options::{self, Given, OptionError},
};

/// The options that only the cross-validated methods take.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Cross-validated methods")]
pub struct CrossValidationOptions {
    /// The number of cross-validation folds. The default is 5
    #[arg(long, value_name = "N")]
    pub folds: Option<usize>,
    /// The column of the --pheno table that gives each sample's fold
    #[arg(long, value_name = "COLUMN")]
    pub fold_name: Option<String>,
    /// Split the folds across shards, with at most this many in each. By default a shard scores all folds
    #[arg(long, value_name = "N")]
    pub folds_per_shard: Option<usize>,
}

impl CrossValidationOptions {
    pub(crate) fn given(&self) -> Vec<Given> {
        vec![
            ("--folds", self.folds.is_some()),
            ("--fold-name", self.fold_name.is_some()),
            ("--folds-per-shard", self.folds_per_shard.is_some()),
        ]
    }

    pub(crate) fn check(&self) -> Result<(), OptionError> {
        options::in_range("--folds", self.folds, 2..=MAX_FOLDS)?;
        options::in_range("--folds-per-shard", self.folds_per_shard, 1..=255)?;
        options::excludes(("--fold-name", self.fold_name.is_some()), ("--folds", self.folds.is_some()))
    }

    pub(crate) fn with_defaults(self) -> Self {
        if self.fold_name.is_some() { self } else { Self { folds: self.folds.or(Some(DEFAULT_FOLDS)), ..self } }
    }
}
