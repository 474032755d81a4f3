//! The tables and lists that describe the samples, matched to the genotype file.

use std::path::Path;

use shared::{cautions::Cautions, study::InputFile};

use super::request::Request;
use crate::{
    error::{Error, Location},
    genotypes::SampleList,
    join::{Join, join},
    sample_set::SampleSet,
    table::{Column, Table},
    text,
};

pub struct JoinedTable {
    pub table: Table,
    pub input: InputFile,
    pub join: Join,
}

impl JoinedTable {
    /// `wanted` are the columns that the user named, which help to find the header.
    fn read(role: &str, path: &Path, wanted: &[&str], sample_list: &SampleList) -> Result<Self, Error> {
        let (text, input) = text::read_input(role, path)?;
        let is_eigenvec = path.extension().is_some_and(|extension| extension == "eigenvec");
        let column_prefix = if is_eigenvec { "PC".into() } else { role.to_uppercase() };
        let table = Table::new(&text, &Location::file(path), &column_prefix, wanted)?;
        Self::new(table, input, sample_list)
    }

    fn new(table: Table, input: InputFile, sample_list: &SampleList) -> Result<Self, Error> {
        let join = join(&table, sample_list)?;
        Ok(Self { table, input, join })
    }

    pub fn column(&self, name: &str) -> Result<Column<'_>, Error> {
        self.table.column(name, &self.join.sample_rows)
    }
}

pub struct SampleFiles {
    pub pheno: Option<JoinedTable>,
    pub covar: Option<JoinedTable>,
    keep: Option<SampleSet>,
    remove: Option<SampleSet>,
}

impl SampleFiles {
    pub fn read(request: &Request, sample_list: &SampleList) -> Result<Self, Error> {
        let read_table = |role, path: Option<&Path>, wanted: &[&str]| {
            path.map(|path| JoinedTable::read(role, path, wanted, sample_list)).transpose()
        };
        let read_set =
            |role, path: Option<&Path>| path.map(|path| SampleSet::read(role, path, sample_list)).transpose();
        let covar_names: Vec<&str> = request.traits.covar_name.iter().map(String::as_str).collect();
        let pheno = match request.input.arrays() {
            Some(arrays) if arrays.has_columns() => {
                let (table, input) = arrays.table();
                Some(JoinedTable::new(table, input, sample_list)?)
            }
            _ => read_table("pheno", request.traits.pheno.as_deref(), &request.traits.target().columns())?,
        };
        Ok(Self {
            pheno,
            covar: read_table("covar", request.traits.covar.as_deref(), &covar_names)?,
            keep: read_set("keep", request.selection.options.keep.as_deref())?,
            remove: read_set("remove", request.selection.options.remove.as_deref())?,
        })
    }

    pub fn tables(&self) -> impl Iterator<Item = &JoinedTable> {
        self.pheno.iter().chain(&self.covar)
    }

    /// Warns of a table that has rows for under half of the samples.
    pub fn check_coverage(&self, cautions: &mut Cautions) {
        for JoinedTable { input, join, .. } in self.tables() {
            let samples = join.sample_rows.len();
            let matched = join.sample_rows.iter().flatten().count();
            if 2 * matched < samples {
                let role = &input.role;
                cautions.raise(format!("the --{role} table has rows for only {matched} of the {samples} samples"));
            }
        }
    }

    pub fn inputs(&self) -> Vec<InputFile> {
        let of_tables = self.tables().map(|table| &table.input);
        let of_sets = self.keep.iter().chain(&self.remove).map(|set| &set.input);
        of_tables.chain(of_sets).cloned().collect()
    }

    /// Why one of the files leaves a sample out, if any does.
    pub fn reason_to_exclude(&self, sample: usize) -> Option<String> {
        if self.keep.as_ref().is_some_and(|keep| !keep.contains(sample)) {
            return Some("not in --keep".into());
        }
        if self.remove.as_ref().is_some_and(|remove| remove.contains(sample)) {
            return Some("in --remove".into());
        }
        let table = self.tables().find(|table| table.join.sample_rows[sample].is_none())?;
        Some(format!("not in the --{} table", table.input.role))
    }
}
