//! The tables and lists that describe the samples, matched to the genotype file.

use shared::{
    cautions::Cautions,
    study::{InputFile, option_of},
};

use super::request::Request;
use crate::{
    error::Error,
    genotypes::SampleList,
    join::JoinedTable,
    limits::MAX_COVARIATE_TERMS,
    sample_set::SampleSet,
    table::{Expected, Unread},
    text_input::TextInput,
};

pub struct SampleFiles {
    pub pheno: Option<JoinedTable>,
    pub covars: Vec<JoinedTable>,
    keep: Option<SampleSet>,
    remove: Option<SampleSet>,
}

/// Reads the tables, with the columns that a request could ask of each.
struct TableReader<'a> {
    request: &'a Request,
    sample_list: &'a SampleList,
}

impl TableReader<'_> {
    fn expected<'a>(&'a self, names: &'a [&'a str]) -> Expected<'a> {
        Expected { names, id_column: self.request.traits.id_column.as_deref(), samples: &self.sample_list.samples }
    }

    /// The columns that any table may have to give.
    fn shared_names(&self) -> impl Iterator<Item = &str> {
        let Request { traits, groups, .. } = self.request;
        let covariates = traits.covar_name.iter().chain(&traits.covar_factor);
        covariates.chain(traits.design_columns()).chain(&groups.folds).chain(&groups.strata).map(String::as_str)
    }

    /// `own_names` help to find the header. Where there are none, up to `most_unnamed` of the columns are used.
    fn read(
        &self,
        role: &str,
        source: &TextInput,
        own_names: &[&str],
        most_unnamed: usize,
    ) -> Result<JoinedTable, Error> {
        let is_eigenvec = source.path().extension().is_some_and(|extension| extension == "eigenvec");
        let prefix = if is_eigenvec { "PC".into() } else { option_of(role).to_uppercase() };
        let unread = Unread::open(source)?;
        let layout = unread.layout(&prefix, self.expected(own_names))?;
        let header = &layout.header;
        let names = own_names.iter().copied().chain(self.shared_names());
        let mut wanted: Vec<usize> = names.flat_map(|name| header.indices_of(name).unwrap_or_default()).collect();
        if own_names.is_empty() {
            // The IIDs may turn out to be in one of these.
            wanted.extend(header.data_columns(header.id_columns[0]).into_iter().take(most_unnamed + 1));
        }
        let (table, input) = unread.read(role, layout, &wanted)?;
        JoinedTable::new(table, input, self.sample_list, self.request.scrutiny)
    }

    fn pheno(&self) -> Result<Option<JoinedTable>, Error> {
        let Request { input, traits, scrutiny, .. } = self.request;
        if let Some(arrays) = input.arrays().filter(|arrays| arrays.has_columns()) {
            let (table, input) = arrays.table();
            return JoinedTable::new(table, input, self.sample_list, *scrutiny).map(Some);
        }
        traits.pheno.as_ref().map(|source| self.read("pheno", source, &traits.target().columns(), 1)).transpose()
    }

    fn covars(&self) -> Result<Vec<JoinedTable>, Error> {
        let traits = &self.request.traits;
        let names: Vec<&str> = traits.covar_name.iter().map(String::as_str).collect();
        let read = |(number, source): (usize, &TextInput)| {
            let role = if number == 1 { "covar".into() } else { format!("covar:{number}") };
            self.read(&role, source, &names, MAX_COVARIATE_TERMS)
        };
        (1..).zip(&traits.covar).map(read).collect()
    }
}

pub fn trait_names(request: &Request, sample_list: &SampleList) -> Result<Vec<String>, Error> {
    let Some(given) = &request.traits.pheno_name else { return Ok(Vec::new()) };
    let listed: Vec<&str> = given.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let header = match (&request.traits.pheno, request.input.arrays()) {
        (Some(source), _) => {
            Unread::open(source)?.layout("PHENO", TableReader { request, sample_list }.expected(&listed))?.header
        }
        (None, Some(arrays)) => arrays.table().0.header,
        (None, None) => return Ok(Vec::new()),
    };
    // A column's own name may have a comma or a hyphen.
    if header.index_of(given).is_ok() {
        return Ok(vec![given.clone()]);
    }
    let mut names = Vec::new();
    for name in listed {
        for column in header.indices_of(name)? {
            if !names.contains(&header.names[column]) {
                names.push(header.names[column].clone());
            }
        }
    }
    Ok(names)
}

impl SampleFiles {
    pub fn read(request: &Request, sample_list: &SampleList) -> Result<Self, Error> {
        let reader = TableReader { request, sample_list };
        let read_set = |role, list: Option<&TextInput>| {
            list.map(|list| SampleSet::read(role, list, sample_list, reader.expected(&[]), request.scrutiny))
                .transpose()
        };
        let files = Self {
            pheno: reader.pheno()?,
            covars: reader.covars()?,
            keep: read_set("keep", request.selection.options.keep.as_ref())?,
            remove: read_set("remove", request.selection.options.remove.as_ref())?,
        };
        if let Some(name) = &request.traits.id_column
            && let Some(first) = files.tables().next()
            && !files.tables().any(|joined| joined.table.header.has(name))
        {
            first.table.header.index_of(name)?;
        }
        Ok(files)
    }

    pub fn tables(&self) -> impl Iterator<Item = &JoinedTable> {
        self.pheno.iter().chain(&self.covars)
    }

    /// Warns of a table that has rows for under half of the samples.
    pub fn check_coverage(&self, cautions: &mut Cautions) {
        for JoinedTable { input, join, .. } in self.tables() {
            let samples = join.sample_rows.len();
            let matched = join.sample_rows.iter().flatten().count();
            if 2 * matched < samples {
                let role = option_of(&input.role);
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
        Some(format!("not in the --{} table", option_of(&table.input.role)))
    }
}
