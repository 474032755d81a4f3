//! The trait, covariates, fold and stratum of every sample of the genotype file.

use std::collections::HashSet;

use shared::cautions::Cautions;

use super::{
    files::{JoinedTable, SampleFiles},
    request::Request,
};
use crate::{
    covariates::CovariateColumn,
    error::Error,
    genotypes::SampleList,
    table::{Column, Table},
    traits::{self, Trait, TraitRequest},
};

pub struct Columns<'a> {
    pub target: Trait,
    pub covariates: Vec<CovariateColumn<'a>>,
    pub folds: Option<Column<'a>>,
    pub strata: Option<Column<'a>>,
}

impl<'a> Columns<'a> {
    pub fn read(
        request: &Request,
        files: &'a SampleFiles,
        sample_list: &SampleList,
        cautions: &mut Cautions,
    ) -> Result<Self, Error> {
        Ok(Self {
            target: read_trait(request, files, sample_list, cautions)?,
            covariates: read_covariates(request, files)?,
            folds: read_folds(request, files)?,
            strata: read_strata(request, files)?,
        })
    }

    /// The first value that a sample lacks, if it lacks any.
    pub fn reason_to_exclude(&self, sample: usize) -> Option<String> {
        let is_missing = |column: &Column| column.cells[sample].is_none();
        if !self.target.is_known(sample) {
            Some("no value for the trait".into())
        } else if let Some(covariate) = self.covariates.iter().find(|covariate| !covariate.is_known(sample)) {
            Some(format!("no value for the covariate {}", covariate.name))
        } else if self.folds.as_ref().is_some_and(is_missing) {
            Some("no fold".into())
        } else if self.strata.as_ref().is_some_and(is_missing) {
            Some("no stratum".into())
        } else {
            None
        }
    }
}

fn read_trait(
    request: &Request,
    files: &SampleFiles,
    sample_list: &SampleList,
    cautions: &mut Cautions,
) -> Result<Trait, Error> {
    let Some(pheno) = &files.pheno else {
        return Trait::from_column(sample_list.phenotypes()?, &request.traits.target(), sample_list.has_plink_codes);
    };
    let target = Trait::from_table(&pheno.table, &pheno.join.sample_rows, &request.traits.target())?;
    let disagreements = target.disagreements(sample_list.cases());
    if disagreements > 0 {
        cautions.raise(format!(
            "the --pheno table gives {disagreements} samples another status than the genotype files do, and its own is \
             used"
        ));
    }
    Ok(target)
}

fn read_covariates<'a>(request: &Request, files: &'a SampleFiles) -> Result<Vec<CovariateColumn<'a>>, Error> {
    let Some(source) = files.covar.as_ref().or(files.pheno.as_ref()) else { return Ok(Vec::new()) };
    let table = &source.table;
    let mut names: Vec<&str> = request.traits.covar_name.iter().flat_map(|name| table.expand_range(name)).collect();
    if names.is_empty() && files.covar.is_some() {
        names = table.data_columns();
    }
    let factor_names: Vec<&str> = request.traits.covar_factor.iter().map(String::as_str).collect();
    let factors = table.indices_of(&factor_names)?;
    names.extend(factor_names);
    // The same table may have been given as both --pheno and --covar.
    let holds_trait = files.pheno.as_ref().is_some_and(|pheno| pheno.input.digest == source.input.digest);
    let trait_columns = if holds_trait { trait_columns(table, &request.traits.target())? } else { Vec::new() };

    let mut seen = HashSet::new();
    let mut covariates = Vec::new();
    for (name, index) in names.iter().zip(table.indices_of(&names)?) {
        if !seen.insert(index) {
            continue;
        }
        let column = source.column(name)?;
        if trait_columns.contains(&index) {
            let problem =
                "is part of the trait, and cannot also be a covariate; choose the covariates with --covar-name";
            return Err(column.location.error(problem));
        }
        let is_factor = factors.contains(&index) || table.is_discrete(index);
        covariates.push(CovariateColumn::new(column, is_factor)?);
    }
    Ok(covariates)
}

fn trait_columns(table: &Table, target: &TraitRequest) -> Result<Vec<usize>, Error> {
    match target {
        TraitRequest::Column { name, .. } => table.indices_of(&[traits::column_name(table, name.as_deref())?]),
        TraitRequest::Survival { time, event, .. } => table.indices_of(&[time, event]),
    }
}

fn read_folds<'a>(request: &Request, files: &'a SampleFiles) -> Result<Option<Column<'a>>, Error> {
    match (&files.pheno, &request.groups.folds) {
        (Some(pheno), Some(name)) => Ok(Some(group_labels(pheno, name)?)),
        _ => Ok(None),
    }
}

/// Takes the column from the first table that has it. If neither has, the error is about the last.
fn read_strata<'a>(request: &Request, files: &'a SampleFiles) -> Result<Option<Column<'a>>, Error> {
    let Some(name) = &request.groups.strata else { return Ok(None) };
    let attempts = files.tables().map(|table| group_labels(table, name));
    attempts.reduce(Result::or).transpose()
}

fn group_labels<'a>(table: &'a JoinedTable, name: &str) -> Result<Column<'a>, Error> {
    Ok(table.column(name)?.without_missing_numbers())
}
