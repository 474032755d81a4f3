//! The options that choose the samples and the variants.

use serde::{Deserialize, Serialize};
use shared::{
    options::{self, OptionError},
    quality::Filters,
};

use crate::{genotypes::Rounding, text_input::TextInput};

/// The usual limit below which an imputed variant is not trusted.
const DEFAULT_MIN_INFO: f64 = 0.3;

/// Which samples and variants are analysed. Each field is the option of the same name.
#[derive(Clone, Debug, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Samples and variants")]
pub struct SelectionOptions {
    /// The chromosomes to scan, as in 1,5-7,X. By default all are scanned but X, Y, XY and MT
    #[arg(long, value_name = "LIST")]
    pub chr: Option<String>,
    /// Analyse each chromosome by itself, and combine their best models
    #[arg(long)]
    pub by_chr: bool,
    /// The species' number of autosomes. The next four numbers stand for X, Y, XY and MT. The default is the number
    /// that the genotype file states, or else 22
    #[arg(long, value_name = "N", alias = "autosome-num")]
    pub autosomes: Option<u32>,
    /// Analyse only the samples in this list
    #[arg(long, value_name = "FILE")]
    pub keep: Option<TextInput>,
    /// Leave out the samples in this list
    #[arg(long, value_name = "FILE")]
    pub remove: Option<TextInput>,
    /// Scan only the variants in this list of IDs
    #[arg(long, value_name = "FILE")]
    pub extract: Option<TextInput>,
    /// Leave out the variants in this list of IDs
    #[arg(long, value_name = "FILE")]
    pub exclude: Option<TextInput>,
    /// Leave out the samples that have more than this share of their calls missing. Without a value, it is 0.1
    #[arg(long, value_name = "SHARE", num_args = 0..=1, default_missing_value = "0.1")]
    pub mind: Option<f64>,
    /// Leave out the variants that have a lower p-value than this in the exact test of Hardy-Weinberg equilibrium. In
    /// a case-control study, only the controls are tested
    #[arg(long, value_name = "P")]
    pub hwe: Option<f64>,
    /// Leave out the variants that have more than this share of their calls missing
    #[arg(long, value_name = "SHARE", default_value_t = Filters::DEFAULT.geno)]
    pub geno: f64,
    /// Leave out the variants that have a lower minor allele frequency than this
    #[arg(long, value_name = "FREQUENCY", default_value_t = Filters::DEFAULT.maf)]
    pub maf: f64,
    /// Make a call missing where its dosage is further than this from a whole number. The default is 0.5, which takes
    /// every best guess
    #[arg(long, value_name = "T")]
    pub hard_call_threshold: Option<f64>,
    /// Leave out the variants whose dosages have a lower imputation r2 than this. The default is 0.3
    #[arg(long, value_name = "R2")]
    pub min_info: Option<f64>,
    /// Scan only the pairs that have a variant from this list of IDs
    #[arg(long, value_name = "FILE")]
    pub set_a: Option<TextInput>,
    /// With --set-a, scan only the pairs whose other variant is from this list
    #[arg(long, value_name = "FILE")]
    pub set_b: Option<TextInput>,
}

impl Default for SelectionOptions {
    fn default() -> Self {
        Self {
            chr: None,
            by_chr: false,
            autosomes: None,
            keep: None,
            remove: None,
            extract: None,
            exclude: None,
            mind: None,
            hwe: None,
            geno: Filters::DEFAULT.geno,
            maf: Filters::DEFAULT.maf,
            hard_call_threshold: None,
            min_info: None,
            set_a: None,
            set_b: None,
        }
    }
}

impl SelectionOptions {
    pub(crate) fn check(&self) -> Result<(), OptionError> {
        options::in_range("--autosomes", self.autosomes, 1..=1000)?;
        options::in_range("--mind", self.mind, 0.0..=1.0)?;
        options::in_range("--hwe", self.hwe, 0.0..=1.0)?;
        options::in_range("--geno", Some(self.geno), 0.0..=1.0)?;
        options::in_range("--maf", Some(self.maf), 0.0..=1.0)?;
        options::in_range("--hard-call-threshold", self.hard_call_threshold, 0.0..=Rounding::BEST_GUESS)?;
        options::in_range("--min-info", self.min_info, 0.0..=1.0)?;
        options::needs(("--set-b", self.set_b.is_some()), ("--set-a", self.set_a.is_some()))
    }

    pub fn hard_call_threshold(&self) -> f64 {
        self.hard_call_threshold.unwrap_or(Rounding::BEST_GUESS)
    }

    pub(crate) fn rounding(&self) -> Rounding {
        Rounding::new(self.hard_call_threshold())
    }

    pub fn min_info(&self) -> f64 {
        self.min_info.unwrap_or(DEFAULT_MIN_INFO)
    }

    pub fn filters(&self) -> Filters {
        Filters { geno: self.geno, maf: self.maf }
    }
}
