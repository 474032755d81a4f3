//! From a specification to its jobs: one, or one for each chromosome, and then their interaction lists.

use std::{collections::BTreeSet, sync::Arc};

use coordinator::plan::Plan;
use formats::{Cohort, GeneList, Input, Scrutiny, Source};
use methods::{
    job::Job,
    options::MethodOptions,
    prepare::{self, PreparedJob},
};
use report::{
    Manifest,
    directory::chromosome_folder,
    text::{count, number},
};
use shared::{index::Row, shard::ShardId, source::GenotypeSource, space::MAX_MODELS, stage::Stage, study::Study};
use stats::isa::Isa;
use tracing::{info, warn};

use crate::{error::Error, specification::Specification};

/// Each needs a folder.
const MAX_CHROMOSOMES: usize = 1000;

/// An analysis whose input has been read and checked.
pub struct Loaded {
    /// The jobs of the chosen method, and then any interaction list of each, in the same order.
    pub jobs: Vec<PreparedJob>,
    /// Where chromosomes are analysed apart, the study of them all.
    pub whole: Option<Arc<Study>>,
    pub genotypes: Box<dyn GenotypeSource>,
    pub manifest: Manifest,
}

impl Loaded {
    /// Unless the genotypes are to be held in memory, they stay in their files.
    pub fn new(
        isa: Isa,
        input: &Input,
        specification: &Specification,
        in_memory: bool,
        scrutiny: Scrutiny,
    ) -> Result<Self, Error> {
        let request = specification.request(input, scrutiny)?;
        let cohort = Cohort::read(&request)?;
        let options = specification.method_options(cohort.kind())?;
        let method = options.method.expect("a method has been chosen");
        let genes = specification.genes.as_deref().map(GeneList::read).transpose()?;
        let (mut study, genotypes) = cohort.into_study(options.folds(), in_memory)?;
        if let Some(genes) = &genes {
            study.genes = Some(Arc::new(genes.of_study(&study, request.selection.karyotype)?));
        }
        let preparing = Stage::begin("fitting the covariates");
        options.adjustment.adjust(isa, &mut study, &*genotypes, options.seed)?;

        let prepare = |study| PreparedJob::new(isa, study, &*genotypes, method, &options);
        let mut whole = None;
        let mut jobs = if specification.selection.by_chr {
            let jobs = prepare_chromosomes(&study, prepare)?;
            log_coverage(&Job::new(&study, method, &options), &jobs);
            whole = Some(Arc::new(study));
            jobs
        } else {
            vec![prepare(study)?]
        };
        let models = count_models(&jobs);
        if models * u128::from(1 + options.permutations()) > MAX_MODELS.into() {
            return Err(Error::options(format!(
                "{models} models in every permutation are past the limit of {MAX_MODELS} in all; scan fewer variants, \
                 or make fewer permutations"
            )));
        }

        let study = whole.as_ref().unwrap_or(&jobs[0].study);
        let resolved = Specification {
            traits: request.traits.clone(),
            selection: request.selection.options.clone(),
            method: MethodOptions { order: specification.method.order, ..options },
            genes: None,
        };
        let files = input.source().map(Source::options).unwrap_or_default();
        let mut manifest = Manifest::new(resolved.identity(study), files, study, &jobs[0].job);
        manifest.genes = genes.map(|genes| (&genes.input).into());
        if whole.is_some() {
            manifest.chromosomes = jobs.iter().map(|job| chromosome_folder(job.study.chromosome_label())).collect();
        }
        match jobs.iter().filter_map(|job| job.interaction_list(isa)).collect::<Result<Vec<_>, _>>() {
            Ok(lists) => jobs.extend(lists),
            Err(cause) => warn!("there will be no interaction list: {cause}"),
        }
        drop(preparing);
        Ok(Self { jobs, whole, genotypes, manifest })
    }

    /// The jobs of the chosen method.
    pub fn own_jobs(&self) -> &[PreparedJob] {
        let method = self.jobs[0].job.method;
        &self.jobs[..self.jobs.partition_point(|prepared| prepared.job.method == method)]
    }

    /// The number of models that those scan.
    pub fn models(&self) -> u64 {
        count_models(self.own_jobs()) as u64
    }

    /// All the samples and variants that are analysed.
    pub fn study(&self) -> &Study {
        self.whole.as_ref().unwrap_or(&self.jobs[0].study)
    }

    /// The options of every job, with their defaults filled in.
    pub fn options(&self) -> &MethodOptions {
        &self.jobs[0].job.options
    }

    /// The rows of the variants that some shards read, ascending.
    pub fn rows_read(&self, plans: &[Plan], shards: impl Iterator<Item = ShardId>) -> Vec<Row> {
        let mut chunks = BTreeSet::new();
        for id in shards {
            let job = id.job as usize;
            let shard = plans[job].shard(id.planned_number());
            chunks.extend(self.jobs[job].job.chunks_of(&shard).into_iter().map(|chunk| (job, chunk)));
        }
        let rows = chunks.into_iter().filter_map(|(job, chunk)| self.jobs[job].chunk_rows(chunk));
        let mut rows: Vec<Row> = rows.flatten().collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

fn count_models(jobs: &[PreparedJob]) -> u128 {
    jobs.iter().map(|prepared| prepared.job.space.models()).sum()
}

/// A chromosome with too few variants for a model is passed over.
fn prepare_chromosomes(
    whole: &Study,
    prepare: impl Fn(Study) -> Result<PreparedJob, prepare::Error>,
) -> Result<Vec<PreparedJob>, Error> {
    let chromosomes = whole.chromosomes[..whole.variant_count()].iter().collect::<BTreeSet<_>>().len();
    if chromosomes > MAX_CHROMOSOMES {
        return Err(Error::options(format!(
            "--by-chr takes at most {MAX_CHROMOSOMES} chromosomes, and there are {chromosomes}; choose some with --chr"
        )));
    }
    let mut jobs = Vec::new();
    for study in whole.by_chromosome() {
        let label = study.chromosome_label().to_owned();
        match prepare(study) {
            Err(prepare::Error::NoModels { .. }) => {
                warn!("chromosome {label} has too few variants for a model, and gets no analysis");
            }
            prepared => jobs.push(prepared?),
        }
    }
    if jobs.is_empty() {
        return Err(Error::options(
            "there is no model to scan: no chromosome has enough variants left after the filters",
        ));
    }
    Ok(jobs)
}

/// Says what share of the whole study's models lie within a chromosome.
fn log_coverage(whole: &Job, chromosomes: &[PreparedJob]) {
    let share = count_models(chromosomes) as f64 / whole.space.models() as f64;
    info!(
        event = "by_chromosome",
        chromosomes = chromosomes.len(),
        share,
        "analysing each of {} chromosomes by itself covers {}% of all {}; the rest span chromosomes",
        count(chromosomes.len() as u64),
        number(100.0 * share, 2),
        report::text::noun(whole.space.order())
    );
}
