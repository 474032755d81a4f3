//! `run.json`: what an analysis is, and how its run went.

use std::{collections::BTreeMap, fs, path::Path};

use findings::Findings;
use methods::job::Job;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use shared::{
    margin::Margin,
    study::{Excluded, Study},
};
use stats::outcome::{Outcome, TraitKind};

use crate::{error::Error, names::MANIFEST, text::counted};

pub const FORMAT_VERSION: u32 = 1;

/// What makes two runs the same analysis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// Those that can change a table, by their names on the command line. One that was not given is absent.
    pub options: Map<String, Value>,
    /// By role.
    pub inputs: BTreeMap<String, RecordedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedFile {
    /// Not part of the identity.
    pub path: String,
    pub blake3: String,
}

impl Identity {
    pub fn new(options: Map<String, Value>, study: &Study) -> Self {
        let file = |input: &shared::study::InputFile| RecordedFile {
            path: input.path.display().to_string(),
            blake3: input.digest.clone(),
        };
        Self { options, inputs: study.inputs.iter().map(|input| (input.role.clone(), file(input))).collect() }
    }

    pub fn digest(&self) -> String {
        let options: BTreeMap<_, _> = self.options.iter().collect();
        let inputs: BTreeMap<_, _> = self.inputs.iter().map(|(role, file)| (role, &file.blake3)).collect();
        blake3::hash(serde_json::json!([options, inputs]).to_string().as_bytes()).to_hex().to_string()
    }

    /// How an earlier analysis differs from this one.
    pub fn differences(&self, earlier: &Self) -> Vec<String> {
        let names: std::collections::BTreeSet<_> = self.options.keys().chain(earlier.options.keys()).collect();
        let shown = |value: Option<&Value>| value.map_or("not given".into(), Value::to_string);
        let options = names.into_iter().map(|name| (name, earlier.options.get(name), self.options.get(name)));
        let options = options
            .filter(|(_, was, is)| was != is)
            .map(|(name, was, is)| format!("--{name} was {}, and is now {}", shown(was), shown(is)));
        let roles: std::collections::BTreeSet<_> = self.inputs.keys().chain(earlier.inputs.keys()).collect();
        let differs = |role: &&String| {
            self.inputs.get(*role).map(|file| &file.blake3) != earlier.inputs.get(*role).map(|file| &file.blake3)
        };
        options.chain(roles.into_iter().filter(differs).map(|role| format!("the {role} file differs"))).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    samples: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    cases: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<usize>,
    variants: usize,
    excluded_samples: usize,
    excluded_variants: usize,
}

impl Counts {
    pub fn kind(&self) -> TraitKind {
        self.cases
            .map(|_| TraitKind::Binary)
            .or(self.events.map(|_| TraitKind::Survival))
            .unwrap_or(TraitKind::Quantitative)
    }

    /// As in `800 samples (400 cases and 400 controls)`.
    pub fn samples(&self) -> String {
        let classes = self
            .cases
            .map(|cases| format!(" ({} and {})", counted(cases, "case"), counted(self.samples - cases, "control")));
        counted(self.samples, "sample")
            + &classes.or(self.events.map(|events| format!(" ({})", counted(events, "event")))).unwrap_or_default()
    }

    pub fn of(study: &Study) -> Self {
        let present = study.outcome.status().map(|status| status.iter().filter(|&&status| status).count());
        let is_binary = matches!(study.outcome, Outcome::Binary(_));
        let excluded_samples =
            study.exclusions.iter().filter(|exclusion| matches!(exclusion.what, Excluded::Sample(_))).count();
        Self {
            samples: study.samples.len(),
            cases: present.filter(|_| is_binary),
            events: present.filter(|_| !is_binary),
            variants: study.variants.len(),
            excluded_samples,
            excluded_variants: study.exclusions.len() - excluded_samples,
        }
    }
}

/// In seconds.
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
    pub covariates: Vec<String>,
    pub counts: Counts,
    pub permutations: u32,
    /// For a complete run of a method with the checked screen. Under `--by-chr`, the top one is the thinnest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screen: Option<ScreenRecord>,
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
            covariates: study.covariate_names(),
            counts: Counts::of(study),
            permutations: job.options.permutations(),
            screen: None,
            models_scanned: None,
            ncp: None,
            timings: None,
        }
    }

    /// The manifest in the folder of one of this run's chromosomes.
    pub(crate) fn of_chromosome(&self, study: &Study) -> Self {
        Self {
            chromosomes: Vec::new(),
            chromosome: Some(study.chromosome_label().into()),
            covariates: study.covariate_names(),
            counts: Counts::of(study),
            ..self.clone()
        }
    }

    pub(crate) fn completed(&self, findings: &Findings, timings: Timings) -> Self {
        Self {
            screen: findings.margin.map(ScreenRecord::from),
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
        if let Some(version) =
            value.get("format_version").and_then(Value::as_u64).filter(|&own| own > FORMAT_VERSION.into())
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
