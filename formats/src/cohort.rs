//! Settles which samples are analysed, and their trait, covariates and folds.

use std::{collections::HashSet, path::PathBuf};

use shared::{
    job::{self, Outcome},
    method::TraitKind,
    study::{Covariate, Excluded, Exclusion, Input, SampleId, Study},
};
use tracing::warn;

use crate::{
    covariates::{self, Raw},
    error::{Error, Place, quoted},
    folds::{self, Folds},
    join::{Joined, join},
    plink::{self, Fam},
    table::Table,
    traits::{self, Trait, TraitRequest},
    variants::{self, Selection},
};

#[derive(Clone, Debug)]
pub struct Request {
    /// The PLINK files' common prefix.
    pub bfile: PathBuf,
    pub pheno: Option<PathBuf>,
    pub target: TraitRequest,
    /// Without it, covariates come from `pheno`. With it and no names, they are all its columns.
    pub covar: Option<PathBuf>,
    pub covar_names: Vec<String>,
    /// Covariates to be taken as factors, whether or not `covar_names` lists them.
    pub covar_factors: Vec<String>,
    /// A column of `pheno`.
    pub fold_name: Option<String>,
}

/// The analysed samples, in the genotype file's order.
#[derive(Debug)]
pub struct Cohort {
    bfile: PathBuf,
    all_samples: Vec<SampleId>,
    /// Indexes into `all_samples`.
    kept: Vec<u32>,
    outcome: Outcome,
    trait_place: Place,
    covariates: Vec<Covariate>,
    given_folds: Vec<u8>,
    exclusions: Vec<Exclusion>,
    inputs: Vec<Input>,
}

/// A table, and its rows' samples.
struct Matched {
    table: Table,
    joined: Joined,
}

impl Request {
    fn table(
        &self,
        fam: &Fam,
        role: &'static str,
        path: &Option<PathBuf>,
        wanted: Vec<&str>,
    ) -> Result<Option<Matched>, Error> {
        let Some(path) = path else { return Ok(None) };
        let table = Table::read(role, path, &role.to_uppercase(), &wanted)?;
        let joined = join(&table, &fam.samples, &fam.place)?;
        Ok(Some(Matched { table, joined }))
    }

    /// `trait_table` is the table of the trait, which no covariate may restate.
    fn covariates<'a>(
        &self,
        Matched { table, joined }: &'a Matched,
        trait_table: Option<&Table>,
    ) -> Result<Vec<Raw<'a>>, Error> {
        let mut names: Vec<&str> = self.covar_names.iter().map(String::as_str).collect();
        if names.is_empty() && self.covar.is_some() {
            names = table.data_columns();
        }
        let indexes = |names: &[&str]| names.iter().map(|name| table.index_of(name)).collect::<Result<Vec<_>, _>>();
        let factor_names: Vec<&str> = self.covar_factors.iter().map(String::as_str).collect();
        let factors = indexes(&factor_names)?;
        names.extend(factor_names);
        let traits = match (trait_table.filter(|other| other.input.digest == table.input.digest), &self.target) {
            (None, _) => Vec::new(),
            (Some(_), TraitRequest::Column { name, .. }) => indexes(&[traits::column_name(table, name.as_deref())?])?,
            (Some(_), target) => indexes(&target.columns())?,
        };
        let (mut seen, mut covariates) = (HashSet::new(), Vec::new());
        for (name, index) in names.iter().zip(indexes(&names)?).filter(|(_, index)| seen.insert(*index)) {
            let column = table.column(name, &joined.rows)?;
            if traits.contains(&index) {
                return Err(column.place.error(
                    "is part of the trait, and cannot also be a covariate; choose the covariates with --covar-name",
                ));
            }
            covariates.push(Raw::new(column, factors.contains(&index))?);
        }
        Ok(covariates)
    }
}

impl Cohort {
    pub fn read(request: &Request) -> Result<Self, Error> {
        let fam = Fam::read(&plink::path(&request.bfile, "fam")?)?;
        let pheno = request.table(&fam, "pheno", &request.pheno, request.target.columns())?;
        let covar =
            request.table(&fam, "covar", &request.covar, request.covar_names.iter().map(String::as_str).collect())?;
        let target = match &pheno {
            Some(Matched { table, joined }) => Trait::from_table(table, &joined.rows, &request.target)?,
            None => Trait::from_column(fam.phenotypes()?, &request.target, true)?,
        };
        let disagreements = if pheno.is_some() { target.disagreements(fam.cases()) } else { 0 };
        if disagreements > 0 {
            warn!(
                "{}: gives {disagreements} samples another status than {} does; the table's is used",
                target.place, fam.place
            );
        }
        let covariates = match covar.as_ref().or(pheno.as_ref()) {
            Some(matched) => request.covariates(matched, pheno.as_ref().map(|pheno| &pheno.table))?,
            None => Vec::new(),
        };
        let fold_column = pheno.as_ref().zip(request.fold_name.as_ref());
        let fold_column = fold_column.map(|(pheno, name)| pheno.table.column(name, &pheno.joined.rows)).transpose()?;
        let fold_column = fold_column.map(|column| column.without_missing_numbers());

        let tables = || pheno.iter().chain(&covar);
        let excuse = |sample: usize| {
            let absent = tables().find(|matched| matched.joined.rows[sample].is_none());
            let unknown = covariates.iter().find(|covariate| !covariate.is_known(sample));
            let no_fold = fold_column.as_ref().is_some_and(|column| column.cells[sample].is_none());
            (absent.map(|matched| format!("not in the --{} table", matched.table.input.role)))
                .or((!target.is_known(sample)).then(|| "no value for the trait".into()))
                .or(unknown.map(|covariate| format!("no value for the covariate {}", covariate.name)))
                .or(no_fold.then(|| "no fold".into()))
        };
        let exclusion = |id: &SampleId, reason| Exclusion { what: Excluded::Sample(id.clone()), reason, detail: None };
        let (mut kept, mut exclusions) = (Vec::new(), Vec::new());
        for (sample, id) in fam.samples.iter().enumerate() {
            match excuse(sample) {
                Some(reason) => exclusions.push(exclusion(id, reason)),
                None => kept.push(sample as u32),
            }
        }
        if kept.is_empty() {
            let hint = if pheno.is_none() { "; give a table of traits with --pheno" } else { "" };
            let reason = &exclusions[0].reason;
            return Err(target.place.error(format!(
                "no sample is left to analyse (the first, {}: {reason}){hint}",
                quoted(&fam.samples[0].individual)
            )));
        }
        let strangers: std::collections::BTreeSet<_> = tables().flat_map(|matched| &matched.joined.strangers).collect();
        exclusions.extend(strangers.into_iter().map(|id| exclusion(id, "not in the genotype file".into())));
        log_exclusions("samples", &exclusions);

        let outcome = target.outcome(&kept)?;
        Ok(Self {
            bfile: request.bfile.clone(),
            covariates: covariates::terms(&covariates, &kept)?,
            given_folds: fold_column
                .map(|column| folds::given(&column, &kept, &outcome))
                .transpose()?
                .unwrap_or_default(),
            inputs: [&fam.input].into_iter().chain(tables().map(|matched| &matched.table.input)).cloned().collect(),
            all_samples: fam.samples,
            trait_place: target.place,
            kept,
            outcome,
            exclusions,
        })
    }

    pub fn kind(&self) -> TraitKind {
        self.outcome.kind()
    }

    /// Loads the variants that pass the filters, with the samples in the order that a job needs.
    pub fn into_study(mut self, folds: Folds, selection: &Selection) -> Result<Study, Error> {
        let folds = match folds {
            Folds::None => Vec::new(),
            Folds::Given => self.given_folds,
            Folds::Drawn { count, seed } => folds::draw(&self.outcome, count, seed, &self.trait_place)?,
        };
        let job_order = self.outcome.job_order(&folds);
        let loaded =
            variants::load(&self.bfile, self.all_samples.len(), &job::select(&self.kept, &job_order), selection)?;
        log_exclusions("variants", &loaded.exclusions);
        tracing::info!("analysing {} variants", loaded.variants.len());
        self.exclusions.extend(loaded.exclusions);
        self.inputs.extend(loaded.inputs);
        self.covariates.iter_mut().for_each(|covariate| covariate.values = job::select(&covariate.values, &job_order));
        Ok(Study {
            samples: job::select(&self.all_samples, &self.kept),
            outcome: self.outcome.select(&job_order),
            covariates: self.covariates,
            folds: if folds.is_empty() { folds } else { job::select(&folds, &job_order) },
            variants: loaded.variants,
            genotypes: loaded.genotypes,
            lists: loaded.lists,
            exclusions: self.exclusions,
            inputs: self.inputs,
            job_order,
        })
    }
}

fn log_exclusions(what: &str, exclusions: &[Exclusion]) {
    let mut counts = std::collections::BTreeMap::<&str, usize>::new();
    exclusions.iter().for_each(|exclusion| *counts.entry(&exclusion.reason).or_default() += 1);
    counts.iter().for_each(|(reason, count)| tracing::info!("{what} left out: {count} ({reason})"));
}
