//! Tests a run's models, with their labels frozen, in another cohort.

mod differences;
mod overlap;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use findings::{AppliedModel, MatchedModel, Replication, StoredModel, Unmatched};
use formats::{
    Cohort, GroupColumns, Input, Request, Scrutiny, TextInput,
    matching::{Matcher, Sought},
    options::{SelectionOptions, TraitOptions},
};
use methods::interaction::InteractionOptions;
use report::{Counts, Identity, Manifest, applied, file, stored};
use serde::Deserialize;
use serde_json::{Value, json};
use shared::{
    folds::Folds,
    options,
    source::LoadedGenotypes,
    study::{Study, Variant},
};
use stats::{isa::Isa, outcome::Outcome};
use tracing::warn;

use self::overlap::FirstCohort;
use crate::{error::Error, resources::Machine};

const FORMAT_VERSION: u32 = 1;

/// Which models are applied, to whom, and where the results go.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ApplyOptions {
    /// The directory for the results
    #[arg(long, value_name = "DIRECTORY", required = true)]
    pub out: Option<PathBuf>,
    /// Replace an earlier replication in the output directory
    #[arg(long)]
    pub overwrite: bool,
    /// Apply only this many of the first models. The correction for multiple tests counts those that are applied. By
    /// default all are
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// Both cohorts give their alleles on the same strand, so A/T and C/G variants can be matched too
    #[arg(long)]
    pub same_strand: bool,
    /// Keep the samples that seem to have been in the run too, which are otherwise left out. If they really were, the
    /// result is no replication
    #[arg(long)]
    pub keep_shared: bool,
    /// Use only the samples in this list
    #[arg(long, value_name = "FILE")]
    pub keep: Option<TextInput>,
    /// Leave out the samples in this list
    #[arg(long, value_name = "FILE")]
    pub remove: Option<TextInput>,
    /// The second cohort's trait and covariates.
    #[command(flatten)]
    pub traits: TraitOptions,
}

/// Tests the models of the run in a directory in another cohort. The results are saved if the options say where.
pub fn apply(run: &Path, input: &Input, options: &ApplyOptions, machine: &Machine) -> Result<Replication, Error> {
    options::in_range("--top", options.top, 1..=u32::MAX as usize)?;
    let isa = machine.isa()?;
    let manifest = Manifest::read(run)?;
    if let Some(out) = &options.out
        && Manifest::read(out).is_ok()
    {
        let problem = format!("{} holds a run, which apply never replaces; choose another --out", out.display());
        return Err(Error::options(problem));
    }
    let replication = machine.pool()?.install(|| replicate(isa, run, &manifest, input, options))?;
    if let Some(out) = &options.out {
        save(&replication, out, options.overwrite, &record(run, &manifest, &replication.study, options))?;
    }
    Ok(replication)
}

fn replicate(
    isa: Isa,
    run: &Path,
    manifest: &Manifest,
    input: &Input,
    options: &ApplyOptions,
) -> Result<Replication, Error> {
    let models = stored::models(run, options.top.unwrap_or(usize::MAX))?;
    let mut request = request(manifest, input, options)?;
    let karyotype = request.selection.karyotype;
    let first = if options.keep_shared { None } else { Some(FirstCohort::read(run, manifest)?) };
    let of_models = models.iter().flat_map(|model| &model.variants);
    let wanted: Vec<&Variant> = of_models.chain(first.iter().flat_map(FirstCohort::sought_variants)).collect();
    request.selection.sought = Some(Sought::new(karyotype, &wanted));
    let (mut study, mut genotypes) = read_cohort(&request, manifest)?;
    if let Some(first) = first {
        let matcher = Matcher::new(&study, karyotype, options.same_strand);
        let (shared, sign) = first.shared_with(&study, &genotypes, &matcher);
        let sharing = format!("{} samples have the {sign} of a sample in {}", shared.len(), run.display());
        if shared.len() == study.samples.len() {
            return Err(Error::options(format!(
                "all {sharing}, so this would be no replication; if they are other people, or to get only their risk \
                 groups, add --keep-shared"
            )));
        }
        if !shared.is_empty() {
            warn!("{sharing}, and are left out");
            request.selection.in_first_cohort = shared;
            (study, genotypes) = read_cohort(&request, manifest)?;
        }
    }
    if manifest.identity.options.contains_key("normal-scores")
        && let Outcome::Quantitative(values) = Arc::make_mut(&mut study.outcome)
    {
        *values = stats::normal_scores(values);
    }
    // The variants that are in no model were not left out for any fault, and so are not listed.
    study.excluded_variants.clear();
    differences::warn(manifest, &study);

    let (matched, unmatched) = match_variants(&Matcher::new(&study, karyotype, options.same_strand), &models);
    let interaction = InteractionOptions::deserialize(&manifest.identity.options)
        .map_err(|error| Error::options(format!("{}: its run.json has a bad option ({error})", run.display())))?;
    let applied = AppliedModel::test_all(isa, &study, &genotypes, &matched, &interaction)
        .map_err(methods::prepare::Error::from)?;
    Ok(Replication { study, applied, unmatched, models: models.len() })
}

fn read_cohort(request: &Request, run: &Manifest) -> Result<(Study, LoadedGenotypes), Error> {
    let cohort = Cohort::read(request)?;
    if cohort.kind() != run.counts.kind() {
        return Err(Error::options(format!(
            "the run had a {} trait, and this cohort's is {}; name the same trait with --pheno and its options",
            run.counts.kind().name(),
            cohort.kind().name()
        )));
    }
    let (study, source) = cohort.into_study(Folds::None, true)?;
    let genotypes = source.hold(study.samples.len(), &study.rows)?;
    Ok((study, genotypes))
}

/// The species is the run's, and no variant is too rare or too often missing to be tested.
fn request(run: &Manifest, input: &Input, options: &ApplyOptions) -> Result<Request, Error> {
    let recorded = &run.identity.options;
    // A 0/1 column reads as well either way round, so the usual coding cannot be assumed. A .fam's own is fixed.
    let traits = &options.traits;
    let has_table = traits.pheno.is_some() || matches!(input, Input::Arrays(_));
    for (option, given) in [("case-value", &traits.case_value), ("event-value", &traits.event_value)] {
        if let Some(value) = recorded.get(option)
            && given.is_none()
            && (has_table || !run.identity.inputs.contains_key("pheno"))
        {
            return Err(Error::options(format!(
                "the run had --{option} {value}; give --{option} for this cohort too, so that its trait is not read \
                 the other way round"
            )));
        }
    }
    for (option, given) in [("entry", &traits.entry), ("env", &traits.env)] {
        if let Some(column) = recorded.get(option)
            && given.is_none()
        {
            return Err(Error::options(format!(
                "the run had --{option} {column}; give --{option} for this cohort too"
            )));
        }
    }
    let autosomes = recorded.get("autosomes").and_then(Value::as_u64);
    let selection = SelectionOptions {
        autosomes: Some(autosomes.map_or(formats::HUMAN_AUTOSOMES, |autosomes| autosomes as u32)),
        geno: 1.0,
        maf: 0.0,
        min_info: Some(0.0),
        keep: options.keep.clone(),
        remove: options.remove.clone(),
        ..SelectionOptions::default()
    };
    Ok(Request::new(input, traits, &selection, GroupColumns::default(), Scrutiny::Fresh)?)
}

/// Returns the models whose variants were all found, and the variants that were not.
fn match_variants(matcher: &Matcher, models: &[StoredModel]) -> (Vec<MatchedModel>, Vec<Unmatched>) {
    let mut matched = Vec::new();
    let mut unmatched = BTreeMap::<&str, Unmatched>::new();
    for stored in models {
        let mut model = MatchedModel { stored: stored.clone(), places: Vec::new(), are_swapped: Vec::new() };
        for variant in &stored.variants {
            match matcher.find(variant) {
                Ok(found) => {
                    model.places.push(found.place);
                    model.are_swapped.push(found.is_swapped);
                }
                Err(reason) => {
                    let first = Unmatched { variant: variant.clone(), reason, models: 0 };
                    unmatched.entry(&variant.id).or_insert(first).models += 1;
                }
            }
        }
        if model.places.len() == stored.variants.len() {
            matched.push(model);
        }
    }
    (matched, unmatched.into_values().collect())
}

/// The contents of `apply.json`.
fn record(run: &Path, manifest: &Manifest, study: &Study, options: &ApplyOptions) -> Value {
    json!({
        "format_version": FORMAT_VERSION,
        "program_version": proto::VERSION,
        "run": formats::anchored(run).to_string_lossy(),
        "analysis": manifest.identity.digest(),
        "inputs": Identity::new(Default::default(), study).inputs,
        "covariates": study.covariate_names,
        "same_strand": options.same_strand,
        "keep_shared": options.keep_shared,
        "counts": Counts::of(study),
    })
}

fn save(replication: &Replication, directory: &Path, overwrite: bool, record: &Value) -> Result<(), report::Error> {
    let paths = applied::FILES.map(|name| directory.join(name));
    let existing: Vec<PathBuf> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for input in &replication.study.inputs {
        if input.path.canonicalize().is_ok_and(|path| existing.contains(&path)) {
            return Err(report::Error::InputInTheWay(input.path.clone()));
        }
    }
    file::make_way_for(&paths, overwrite)?;
    applied::write_all(replication, directory, record)
}
