//! The trait, covariates, fold and stratum of every sample of the genotype file.

use shared::cautions::Cautions;

use super::{files::SampleFiles, request::Request};
use crate::{
    covariates::CovariateColumn,
    design::DesignColumns,
    error::{Error, quoted},
    genotypes::SampleList,
    join::JoinedTable,
    limits::MAX_COVARIATE_TERMS,
    no_answer::Codes,
    table::Column,
    traits::Trait,
};

pub struct Columns<'a> {
    pub target: Trait,
    pub covariates: Vec<CovariateColumn<'a>>,
    pub design: DesignColumns<'a>,
    pub exposure: Option<Column<'a>>,
    pub codes: Codes,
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
        let codes = request.traits.codes(request.scrutiny);
        let target = read_trait(request, files, sample_list, &codes, cautions)?;
        let covariates = read_covariates(request, files, &codes)?;
        for covariate in &covariates {
            request
                .scrutiny
                .doubt(target.check_both_known(&covariate.location, |sample| covariate.is_known(sample)))?;
        }
        let group_labels = |name: &Option<String>, tables: Vec<&'a JoinedTable>| {
            let Some(name) = name else { return Ok(None) };
            let joined =
                tables.iter().find(|joined| joined.table.header.has(name)).unwrap_or(&tables[tables.len() - 1]);
            Ok(Some(codes.without_missing(joined.column(joined.table.header.index_of(name)?)?)))
        };
        let traits = &request.traits;
        // -9 is a code for a missing value everywhere but in an offset.
        let column_of = |name: &Option<String>| name.as_ref().map(|name| source_of(name, files)?.read()).transpose();
        let coded = |name| Ok::<_, Error>(column_of(name)?.map(|column| codes.without_missing(column)));
        let design = DesignColumns {
            entry: coded(&traits.entry)?,
            baseline_strata: coded(&traits.baseline_strata)?,
            offset: column_of(&traits.offset)?.map(|column| codes.without_named(column)),
        };
        if let Some(entry) = &design.entry {
            codes.check_measurements(entry)?;
        }
        Ok(Self {
            target,
            design,
            exposure: coded(&traits.env)?,
            covariates,
            folds: group_labels(&request.groups.folds, files.pheno.iter().collect())?,
            strata: group_labels(&request.groups.strata, files.tables().collect())?,
            codes,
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
        } else if self.exposure.as_ref().is_some_and(is_missing) {
            Some("no value for the exposure".into())
        } else {
            self.design.reason_to_exclude(sample)
        }
    }
}

fn read_trait(
    request: &Request,
    files: &SampleFiles,
    sample_list: &SampleList,
    codes: &Codes,
    cautions: &mut Cautions,
) -> Result<Trait, Error> {
    let Some(pheno) = &files.pheno else {
        return Trait::from_column(
            sample_list.phenotypes()?,
            &request.traits.target(),
            sample_list.has_plink_codes,
            codes,
        );
    };
    let target = Trait::from_table(pheno, &request.traits.target(), codes)?;
    let disagreements = target.disagreements(sample_list.cases());
    if disagreements > 0 {
        cautions.raise(format!(
            "the --pheno table gives {disagreements} samples another status than the genotype files do, and its own is \
             used"
        ));
    }
    Ok(target)
}

/// One column of one table.
#[derive(Clone, Copy)]
struct Source<'a> {
    joined: &'a JoinedTable,
    column: usize,
}

impl<'a> Source<'a> {
    fn read(self) -> Result<Column<'a>, Error> {
        self.joined.column(self.column)
    }
}

impl PartialEq for Source<'_> {
    /// The same file may have been given as both --pheno and --covar.
    fn eq(&self, other: &Self) -> bool {
        self.joined.input.digest == other.joined.input.digest && self.column == other.column
    }
}

/// The columns of a name or a range. They come from the one --covar table that has them, or else from --pheno.
fn sources_of<'a>(name: &str, files: &'a SampleFiles) -> Result<Vec<Source<'a>>, Error> {
    let has_name = |joined: &&JoinedTable| joined.table.header.has(name);
    let holders: Vec<&JoinedTable> = files.covars.iter().filter(has_name).collect();
    let joined = match holders[..] {
        [only] => only,
        [] => files
            .pheno
            .iter()
            .find(has_name)
            .or(files.covars.first())
            .or(files.pheno.as_ref())
            .expect("there is a table"),
        [first, second, ..] => {
            let problem = format!("has {}, and so has {}; rename one", quoted(name), first.table.location());
            return Err(second.table.location().error(problem));
        }
    };
    Ok(joined.table.header.indices_of(name)?.into_iter().map(|column| Source { joined, column }).collect())
}

fn source_of<'a>(name: &str, files: &'a SampleFiles) -> Result<Source<'a>, Error> {
    let joined = sources_of(name, files)?[0].joined;
    Ok(Source { joined, column: joined.table.header.index_of(name)? })
}

fn read_covariates<'a>(
    request: &Request,
    files: &'a SampleFiles,
    codes: &Codes,
) -> Result<Vec<CovariateColumn<'a>>, Error> {
    let traits = &request.traits;
    let named = |names: &[String]| -> Result<Vec<Source>, Error> {
        Ok(names.iter().map(|name| sources_of(name, files)).collect::<Result<Vec<_>, _>>()?.concat())
    };
    let factors = named(&traits.covar_factor)?;
    let mut sources = named(&traits.covar_name)?;
    let of_design = named(&traits.design_columns().cloned().collect::<Vec<_>>())?;
    if sources.is_empty() {
        for joined in &files.covars {
            sources.extend(joined.data_columns().into_iter().map(|column| Source { joined, column }));
        }
        sources.retain(|source| !of_design.contains(source));
    }
    sources.extend(&factors);
    check_tables(request, files, &[&sources[..], &of_design].concat())?;

    let mut of_trait = Vec::new();
    if let Some(joined) = &files.pheno {
        of_trait.extend(joined.trait_columns(&traits.target())?.into_iter().map(|column| Source { joined, column }));
    }
    if let Some(name) = &traits.env
        && let exposure = source_of(name, files)?
        && (sources.contains(&exposure) || of_trait.contains(&exposure))
    {
        let problem = "is the exposure, and cannot also be the trait or a covariate; every test of interaction already \
                       allows for its own effect";
        return Err(exposure.read()?.location.error(problem));
    }
    let mut covariates = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        if sources[..index].contains(source) {
            continue;
        }
        let header = &source.joined.table.header;
        if covariates.len() == MAX_COVARIATE_TERMS {
            return Err(header.location.error(format!(
                "its columns take the covariates past the limit of {MAX_COVARIATE_TERMS} terms; choose some with \
                 --covar-name"
            )));
        }
        let column = source.read()?;
        if of_trait.contains(source) {
            let problem =
                "is part of the trait, and cannot also be a covariate; choose the covariates with --covar-name";
            return Err(column.location.error(problem));
        }
        let is_factor = factors.contains(source) || header.is_discrete(source.column);
        covariates.push(CovariateColumn::new(column, is_factor, codes)?);
    }
    Ok(covariates)
}

/// Refuses a --covar table of which nothing would be used, as the user surely meant to adjust for it.
fn check_tables(request: &Request, files: &SampleFiles, sources: &[Source]) -> Result<(), Error> {
    let is_used = |joined: &&JoinedTable| {
        let has_strata = request.groups.strata.as_ref().is_some_and(|name| joined.table.header.has(name));
        has_strata || sources.iter().any(|source| source.joined.input.digest == joined.input.digest)
    };
    match files.covars.iter().find(|joined| !is_used(joined)) {
        Some(unused) if !request.traits.covar_name.is_empty() => Err(unused.table.location().error(format!(
            "has none of the covariates that --covar-name chooses; add some of {} to that option",
            unused.table.header.listed(&unused.data_columns())
        ))),
        _ => Ok(()),
    }
}
