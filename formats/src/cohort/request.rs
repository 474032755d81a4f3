//! The genotypes, tables, columns and filters that the user has named.

use std::sync::Arc;

use shared::{
    cautions::Cautions,
    options::{OptionError, needs, refuse_if},
};

use crate::{
    error::Error,
    fileset::Fileset,
    input::Input,
    options::{SelectionOptions, TraitOptions},
    scrutiny::Scrutiny,
    selection::Selection,
};

/// The options have been checked, and their lists are in their one spelling.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) input: Input,
    pub selection: Selection,
    pub traits: TraitOptions,
    pub(crate) groups: GroupColumns,
    pub(crate) scrutiny: Scrutiny,
}

/// The columns that divide the samples into groups.
#[derive(Clone, Debug, Default)]
pub struct GroupColumns {
    /// The column of the table of phenotypes that gives each sample's fold.
    pub folds: Option<String>,
    /// The column of that table, or else of the covariates' table, that gives each sample's stratum.
    pub strata: Option<String>,
}

impl Request {
    pub fn new(
        input: &Input,
        traits: &TraitOptions,
        selection: &SelectionOptions,
        groups: GroupColumns,
        scrutiny: Scrutiny,
    ) -> Result<Self, OptionError> {
        let has_columns = input.arrays().is_some_and(|arrays| arrays.has_columns());
        refuse_if(
            has_columns && traits.pheno.is_some(),
            "--pheno cannot be used with arrays that have their own columns",
        )?;
        let has_table = has_columns || traits.pheno.is_some();
        traits.check(has_table)?;
        needs(("--fold-name", groups.folds.is_some()), ("--pheno", has_table))?;
        refuse_if(
            groups.strata.is_some() && !has_table && traits.covar.is_empty(),
            "--strata names a column of the --pheno or the --covar table, and there is neither",
        )?;
        let mut selection = selection.clone();
        if let Some(source) = input.source()
            && scrutiny == Scrutiny::Fresh
        {
            selection.autosomes = selection.autosomes.or_else(|| source.stated_autosomes());
        }
        let selection = Selection::new(&selection)?;
        Ok(Self { input: input.clone(), selection, traits: traits.normalised(), groups, scrutiny })
    }

    /// Opens the genotypes, and returns the cautions that they raise.
    pub(super) fn open(&self) -> Result<(Arc<Fileset>, Cautions), Error> {
        match &self.input {
            Input::Files(source) => {
                Fileset::of_files(source, &self.selection).map(|(fileset, cautions)| (Arc::new(fileset), cautions))
            }
            Input::Retained(retained) => retained.open(&self.selection),
            Input::Arrays(arrays) => Ok((Arc::new(Fileset::of_arrays(arrays)?), Cautions::default())),
        }
    }
}
