//! `run.json`: what an analysis is, and how its run went.

mod counts;
mod identity;

use std::{collections::BTreeMap, fs, path::Path};

use findings::Findings;
use methods::{job::Job, method::Method};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shared::{margin::Margin, study::Study};

pub use self::{
    counts::Counts,
    identity::{Identity, RecordedFile},
};
use crate::{
    error::Error,
    names::{INTERACTIONS, MANIFEST, MODELS},
    verdict,
};

pub const FORMAT_VERSION: u32 = 1;

/// In version 1 of the run directory, a record that lacks these options stands for these values. They are recorded only
/// where the genotypes have dosages, as they change nothing elsewhere.
pub const UNSTATED_FOR_DOSAGES: [(&str, f64); 2] = [("hard-call-threshold", 0.1), ("min-info", 0.0)];

/// The time that each stage took, in seconds.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Timings {
    pub load: f64,
    pub scan: f64,
    pub finish: f64,
    pub follow_up: f64,
    pub report: f64,
}

/// How safely the checked screen screened a run. Where every model was evaluated, the allowances are null.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ScreenRecord {
    /// The share of the allowances that no nominee needed.
    pub margin: f64,
    pub rough_allowance: Option<f64>,
    pub rough_share_used: f64,
    pub score_allowance: Option<f64>,
    pub score_share_used: f64,
    /// The number of times that the scan, or a group of permutations, was repeated with wider allowances.
    pub widenings: u32,
}

impl From<Margin> for ScreenRecord {
    fn from(margin: Margin) -> Self {
        let are_limited = margin.allowances.are_limited();
        Self {
            margin: margin.unused_share(),
            rough_allowance: are_limited.then_some(margin.allowances.rough),
            rough_share_used: margin.used.rough,
            score_allowance: are_limited.then_some(margin.allowances.score),
            score_share_used: margin.used.score,
            widenings: margin.repeats,
        }
    }
}

/// The last three fields are null until the run is complete.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    format_version: u32,
    program_version: String,
    pub method: String,
    #[serde(flatten)]
    pub identity: Identity,
    /// The options that named the genotypes, with absolute paths.
    pub genotypes: BTreeMap<String, String>,
    /// With `--by-chr`, each chromosome's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chromosomes: Vec<String>,
    /// In such a folder, the chromosome's label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chromosome: Option<String>,
    /// The file of `--genes`, which is no part of the identity.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub genes: Option<RecordedFile>,
    pub covariates: Vec<String>,
    pub counts: Counts,
    pub permutations: u32,
    /// Only a complete run of a method with the checked screen has this. Under `--by-chr`, the manifest of the whole
    /// run has the thinnest of the chromosomes' margins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screen: Option<ScreenRecord>,
    /// The same, for an interaction list that was made beside the method's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interaction_screen: Option<ScreenRecord>,
    /// The sentences of a complete run's verdict. Release 0.2.0 recorded none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdict: Vec<String>,
    pub models_scanned: Option<u64>,
    pub ncp: Option<f64>,
    pub timings: Option<Timings>,
}

impl Manifest {
    pub fn new(identity: Identity, genotypes: BTreeMap<String, String>, study: &Study, job: &Job) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            program_version: env!("CARGO_PKG_VERSION").into(),
            method: job.method.name.into(),
            identity,
            genotypes,
            chromosomes: Vec::new(),
            chromosome: None,
            genes: None,
            covariates: study.covariate_names.clone(),
            counts: Counts::of(study),
            permutations: job.options.permutations(),
            screen: None,
            interaction_screen: None,
            verdict: Vec::new(),
            models_scanned: None,
            ncp: None,
            timings: None,
        }
    }

    /// The table that is written last, and so marks a complete run.
    pub fn main_table(&self) -> &'static str {
        if self.method == Method::INTERACTION.name { INTERACTIONS } else { MODELS }
    }

    /// The names come from a file, so any that would lead out of the directory is passed over.
    pub(crate) fn chromosome_folders(&self) -> impl Iterator<Item = &String> {
        self.chromosomes.iter().filter(|name| name.starts_with("chr") && !name.contains('/'))
    }

    /// The manifest in the folder of one of this run's chromosomes.
    pub(crate) fn of_chromosome(&self, study: &Study) -> Self {
        Self {
            chromosomes: Vec::new(),
            chromosome: Some(study.chromosome_label().into()),
            covariates: study.covariate_names.clone(),
            counts: Counts::of(study),
            ..self.clone()
        }
    }

    pub(crate) fn completed(&self, findings: &Findings, timings: Timings) -> Self {
        Self {
            screen: findings.margin.map(ScreenRecord::from),
            interaction_screen: findings.interactions.as_ref().and_then(|list| list.margin).map(ScreenRecord::from),
            verdict: [verdict::whole(findings), verdict::cautions(findings)].concat(),
            models_scanned: Some(findings.models_scanned),
            ncp: findings.ncp,
            timings: Some(timings),
            ..self.clone()
        }
    }

    /// Reads a stored `run.json`, or says what it is instead.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let not_ours = |_| "a run.json that mdrscan did not write, or that is damaged".to_owned();
        let value: Value = serde_json::from_slice(bytes).map_err(not_ours)?;
        if let Some(version) = value.get("format_version").and_then(Value::as_u64)
            && version > u64::from(FORMAT_VERSION)
        {
            return Err(format!("a run from a later release of mdrscan (format version {version})"));
        }
        serde_json::from_value(value).map_err(not_ours)
    }

    pub fn read(directory: &Path) -> Result<Self, Error> {
        let refuse = |problem| Error::NoRun { directory: directory.into(), problem };
        let bytes = fs::read(directory.join(MANIFEST))
            .map_err(|error| refuse(format!("is not a run directory ({MANIFEST}: {error})")))?;
        Self::parse(&bytes).map_err(|what| refuse(format!("holds {what}")))
    }
}
