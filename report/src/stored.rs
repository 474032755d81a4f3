//! Reads the tables of a finished run.

pub mod typed;

use std::{fs::File, path::Path};

use findings::StoredModel;
use shared::{
    cells::Labels,
    model::MAX_ORDER,
    study::{SampleId, Text, Variant, cell_name},
};

use crate::{
    error::Error,
    manifest::Manifest,
    names::{MODELS, SAMPLES},
    text,
};

pub(crate) struct Table {
    pub names: csv::StringRecord,
    pub rows: Vec<csv::StringRecord>,
}

impl Table {
    fn read(directory: &Path, name: &str) -> Result<Self, Error> {
        let refuse = |problem| Error::NoRun { directory: directory.into(), problem };
        let file = File::open(directory.join(name))
            .map_err(|error| refuse(format!("holds no complete run ({name}: {error})")))?;
        let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_reader(file);
        let read = |reader: &mut csv::Reader<File>| {
            Ok(Self { names: reader.headers()?.clone(), rows: reader.records().collect::<csv::Result<_>>()? })
        };
        read(&mut reader).map_err(|error: csv::Error| refuse(format!("its {name} is damaged: {error}")))
    }

    /// The models by rank, even if their table has since been sorted another way.
    pub fn of_models(directory: &Path) -> Result<Self, Error> {
        let mut table = Self::read(directory, Manifest::read(directory).map_or(MODELS, |run| run.main_table()))?;
        let mut rows = std::mem::take(&mut table.rows);
        rows.sort_by_cached_key(|row| table.rank(row));
        Ok(Self { rows, ..table })
    }

    fn rank(&self, row: &csv::StringRecord) -> Option<usize> {
        self.cell(row, "rank")?.parse().ok()
    }

    fn cell<'a>(&self, row: &'a csv::StringRecord, name: &str) -> Option<&'a str> {
        row.get(self.names.iter().position(|heading| heading == name)?).map(text::uncell)
    }
}

/// The labels that the column `high_risk` names.
fn labels(variants: &[Variant], high_risk: &str) -> Labels {
    let variants: Vec<&Variant> = variants.iter().collect();
    let is_high = |cell| {
        let name = text::printable(&cell_name(&variants, cell));
        high_risk.split(';').any(|listed| listed == name)
    };
    Labels::from_fn(3usize.pow(variants.len() as u32), is_high)
}

/// The variant of a row whose columns end in `number`, as `snp2` and `chr2` do in 2.
fn variant(table: &Table, row: &csv::StringRecord, number: usize, is_exposure: bool) -> Option<Variant> {
    let cell = |stem: &str| table.cell(row, &format!("{stem}{number}"));
    // Unknown alleles are written as NA, which has no slash, and are read as empty.
    let (first, second) = cell("alleles")?.split_once('/').unwrap_or_default();
    Some(Variant {
        id: cell("snp")?.into(),
        chromosome: cell("chr")?.into(),
        position: cell("pos")?.parse().ok()?,
        alleles: [first, second].map(Text::from),
        levels: cell("alleles").filter(|_| is_exposure).map(|levels| levels.split('/').map(String::from).collect()),
    })
}

fn model(table: &Table, row: &csv::StringRecord, order: usize, has_exposure: bool) -> Option<StoredModel> {
    let variants: Vec<Variant> = (1..=order.max(1))
        .map(|number| variant(table, row, number, has_exposure && number == order))
        .collect::<Option<_>>()?;
    Some(StoredModel { rank: table.rank(row)?, labels: labels(&variants, table.cell(row, "high_risk")?), variants })
}

/// The run's best models, up to `most` of them.
pub fn models(directory: &Path, most: usize) -> Result<Vec<StoredModel>, Error> {
    let table = Table::of_models(directory)?;
    let order = (1..=MAX_ORDER).take_while(|k| table.names.iter().any(|name| name == format!("snp{k}"))).count();
    let has_exposure = Manifest::read(directory)?.identity.options.contains_key("env");

    let damaged = || Error::NoRun {
        directory: directory.into(),
        problem: format!("its {MODELS} lacks a model's rank, variants or high-risk cells"),
    };
    table
        .rows
        .iter()
        .take(most)
        .map(|row| model(&table, row, order, has_exposure))
        .collect::<Option<_>>()
        .ok_or_else(damaged)
}

pub fn samples(directory: &Path) -> Result<Vec<SampleId>, Error> {
    let table = Table::read(directory, SAMPLES)?;
    let id =
        |row| Some(SampleId { family: table.cell(row, "FID")?.into(), individual: table.cell(row, "IID")?.into() });
    Ok(table.rows.iter().filter_map(id).collect())
}
