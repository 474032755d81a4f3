//! The two steps from a user's files to a study: first the samples, and then the variants.

mod columns;
mod files;
mod request;
mod sample_filter;

use std::{collections::BTreeMap, sync::Arc};

use shared::{
    cautions::Cautions,
    chunk::{Builder, Chunk},
    folds::Folds,
    source::{GenotypeSource, LoadedGenotypes},
    stage::Stage,
    study::{Covariate, Exclusion, InputFile, SampleId, Study},
};
use stats::{
    bits,
    outcome::{Outcome, TraitKind},
};
use tracing::info;

use self::{columns::Columns, files::SampleFiles, sample_filter::FilteredSamples};
use crate::{
    covariates,
    error::{Error, Location},
    exposure::Exposure,
    file_source::FileSource,
    fileset::Fileset,
    folds,
    genotypes::SampleList,
    scrutiny::Scrutiny,
    strata,
    variant_filter::VariantFilter,
    variant_loader::VariantLoader,
};

pub use request::{GroupColumns, Request};

/// The samples to analyse and their trait. Their genotypes are not yet loaded.
pub struct Cohort<'a> {
    fileset: Arc<Fileset>,
    variant_filter: VariantFilter<'a>,
    /// The indices of the analysed samples in the genotype file, in ascending order.
    kept: Vec<u32>,
    data: SampleData,
    cautions: Cautions,
    scrutiny: Scrutiny,
}

/// What a study knows before it has variants. The values are those of the kept samples, in the genotype file's order.
struct SampleData {
    outcome: Outcome,
    trait_location: Location,
    covariates: Vec<Covariate>,
    exposure: Option<Exposure>,
    /// This is empty unless the user named a column of folds.
    given_folds: Vec<u8>,
    /// This is empty unless the user named a column of strata.
    strata: Vec<u32>,
    exclusions: Vec<Exclusion<SampleId>>,
    inputs: Vec<InputFile>,
}

impl<'a> Cohort<'a> {
    pub fn read(request: &'a Request) -> Result<Self, Error> {
        let _stage = Stage::begin("reading the samples");
        let (fileset, mut cautions) = request.open()?;
        info!("{}: {} samples", fileset.sample_list().location, fileset.sample_list().samples.len());
        let variant_filter = VariantFilter::new(&request.selection)?;
        let sample_list = fileset.sample_list();
        let files = SampleFiles::read(request, sample_list)?;
        files.check_coverage(&mut cautions);
        let columns = Columns::read(request, &files, sample_list, &mut cautions)?;
        let FilteredSamples { kept, exclusions } = sample_filter::apply(&fileset, &variant_filter, &files, &columns)?;
        log_exclusions("samples", &exclusions);
        check_relatives(sample_list, &kept, &mut cautions);
        let data = SampleData::new(columns, &kept, exclusions, files.inputs(), &mut cautions)?;
        Ok(Self { fileset, variant_filter, kept, data, cautions, scrutiny: request.scrutiny })
    }

    pub fn kind(&self) -> TraitKind {
        self.data.outcome.kind()
    }

    /// Finds the variants that pass the filters, and puts the samples in the order that a job needs. Unless the
    /// genotypes are to be held in memory, they stay in their files.
    pub fn into_study(self, folds: Folds, in_memory: bool) -> Result<(Study, Box<dyn GenotypeSource>), Error> {
        let Self { fileset, variant_filter, kept, mut data, cautions, scrutiny } = self;
        let exposure = data.exposure.take();
        let sample_list = fileset.sample_list();
        let mut study = data.into_study(folds, sample_list, &kept, cautions)?;
        let samples = stats::select(&kept, &study.job_order);
        let unaffected_founders = bits::set_of(samples.len(), |index| {
            !study.outcome.is_case(index) && sample_list.is_founder(samples[index] as usize)
        });
        if variant_filter.selection.options.hwe.is_some() && unaffected_founders.iter().all(|&word| word == 0) {
            let problem = "--hwe tests the samples that are not cases and have no parent listed, and there are none";
            return Err(sample_list.location.error(problem));
        }

        let mut builder = if in_memory { Some(Builder::new(samples.len())) } else { None };
        let loader = VariantLoader {
            fileset: &fileset,
            filter: &variant_filter,
            samples: &samples,
            unaffected_founders,
            scrutiny,
        };
        loader.load(&mut study, builder.as_mut())?;
        log_exclusions("variants", &study.excluded_variants);
        info!("analysing {} variants", study.variants.len());
        let exposure = exposure.map(|Exposure { name, levels, codes }| {
            study.add_exposure(&name, levels);
            Chunk::from_codes(samples.len(), &[stats::select(&codes, &study.job_order)])
        });
        if let Some((builder, exposure)) = builder.as_mut().zip(exposure.as_ref()) {
            builder.push(exposure.calls(0));
        }
        let source: Box<dyn GenotypeSource> = match builder {
            Some(builder) => Box::new(LoadedGenotypes::new(&study.rows, builder.finish())),
            None => Box::new(FileSource { fileset, samples, exposure }),
        };
        Ok((study, source))
    }
}

impl SampleData {
    fn new(
        columns: Columns,
        kept: &[u32],
        exclusions: Vec<Exclusion<SampleId>>,
        inputs: Vec<InputFile>,
        cautions: &mut Cautions,
    ) -> Result<Self, Error> {
        let mut outcome = columns.target.outcome(kept)?;
        columns.design.complete(&mut outcome, kept)?;
        let exposure =
            columns.exposure.map(|column| Exposure::new(&column, kept, &columns.codes, cautions)).transpose()?;
        let covariates = covariates::terms(&columns.covariates, kept, cautions)?;
        let given_folds = match &columns.folds {
            Some(column) => folds::given(column, kept, &outcome)?,
            None => Vec::new(),
        };
        let strata = match &columns.strata {
            Some(column) => strata::given(column, kept, &outcome)?,
            None => Vec::new(),
        };
        Ok(Self {
            outcome,
            trait_location: columns.target.location,
            covariates,
            exposure,
            given_folds,
            strata,
            exclusions,
            inputs,
        })
    }

    /// A study with no variants yet, and with its samples' values in the job's order.
    fn into_study(
        self,
        folds: Folds,
        sample_list: &SampleList,
        kept: &[u32],
        cautions: Cautions,
    ) -> Result<Study, Error> {
        let folds = match folds {
            Folds::None => Vec::new(),
            Folds::Given => self.given_folds,
            Folds::Drawn { count, seed } => folds::draw(&self.outcome, count, seed, &self.trait_location)?,
        };
        let job_order = self.outcome.job_order(&folds);
        let in_job_order = |covariate: &Covariate| stats::select(&covariate.values, &job_order);
        Ok(Study {
            samples: stats::select(&sample_list.samples, kept).into(),
            outcome: Arc::new(self.outcome.select(&job_order)),
            covariates: Arc::new(self.covariates.iter().map(in_job_order).collect()),
            covariate_names: self.covariates.into_iter().map(|covariate| covariate.name).collect(),
            folds: stats::select_any(&folds, &job_order).into(),
            strata: stats::select_any(&self.strata, &job_order).into(),
            job_order: job_order.into(),
            variants: Vec::new(),
            rows: Vec::new(),
            chromosomes: Vec::new(),
            not_autosomes: Vec::new(),
            lists: None,
            genes: None,
            has_dosages: false,
            excluded_samples: self.exclusions.into(),
            excluded_variants: Vec::new(),
            inputs: self.inputs,
            cautions,
        })
    }
}

/// The columns that `--pheno-name` names, as a list and with its ranges spelt out.
pub fn trait_names(request: &Request) -> Result<Vec<String>, Error> {
    let (fileset, _) = request.open()?;
    files::trait_names(request, fileset.sample_list())
}

fn check_relatives(sample_list: &SampleList, kept: &[u32], cautions: &mut Cautions) {
    let relatives = sample_list.relatives(kept);
    if relatives > 0 {
        cautions.raise(format!(
            "{relatives} of the analysed samples have a parent or a sibling among them, so p-values may be too small"
        ));
    }
}

/// Logs how many samples or variants were left out for each reason.
fn log_exclusions<What>(what: &str, exclusions: &[Exclusion<What>]) {
    let mut counts = BTreeMap::<&str, usize>::new();
    for exclusion in exclusions {
        *counts.entry(&exclusion.reason).or_default() += 1;
    }
    for (reason, count) in counts {
        info!("{what} left out: {count} ({reason})");
    }
}
