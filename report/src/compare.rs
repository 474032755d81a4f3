//! Which significant models several runs share, as in Lee and Lee's comparison of four regressions.

use std::{
    collections::BTreeMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use crate::{
    error::Error,
    manifest::Manifest,
    names::MODELS,
    stored::Table,
    table::{self, aligned},
    text::{self, NA},
};

const SHOWN: usize = 20;
/// The column that marks the models of highest CVC. It serves the methods that have no p-value.
pub const OPTIMAL: &str = "optimal";
/// The columns that can decide which models count, the default first.
pub const CRITERIA: [&str; 6] = ["p_bonferroni", "p_fwer", "p", "p_noncentral", "p_unadjusted", OPTIMAL];

/// A model's variants, sorted by ID so that runs on differently ordered files agree.
type Key = Vec<String>;

/// A reported model's value in the column that decides significance.
struct Cell {
    text: String,
    is_significant: bool,
}

struct Run {
    name: String,
    values: BTreeMap<Key, Cell>,
    /// Whether the top list is full and has significant models far down it, so that more may lie beyond it.
    cut_short: bool,
}

/// A model that is significant in at least one run.
struct SharedModel {
    key: Key,
    /// Whether it is significant in each run.
    verdicts: Vec<bool>,
}

impl SharedModel {
    fn run_count(&self) -> usize {
        self.verdicts.iter().filter(|&&is_significant| is_significant).count()
    }
}

pub struct Comparison {
    criterion: String,
    runs: Vec<Run>,
    /// The most shared come first.
    models: Vec<SharedModel>,
}

fn key_of(names: &csv::StringRecord, record: &csv::StringRecord) -> Key {
    let ids = names.iter().zip(record).filter(|(name, _)| name.starts_with("snp"));
    let mut key: Key = ids.map(|(_, id)| text::printable(id)).collect();
    key.sort_by_key(|id| (id.len(), id.clone()));
    key
}

impl Run {
    fn read(directory: &Path, column: &str, level: f64) -> Result<Self, Error> {
        let refuse = |problem: String| Error::NoRun { directory: directory.into(), problem };
        let identity = Manifest::read(directory)?.identity;
        let Table { names, rows } = Table::of_models(directory)?;
        let index = names.iter().position(|name| name == column).ok_or_else(|| {
            let usable: Vec<_> = names.iter().filter(|name| CRITERIA.contains(name)).collect();
            let cause = if column == "p_fwer" { "it had no --permutations, and so" } else { "its method" };
            refuse(format!("{cause} has no column {column}; for --by it has {}", usable.join(", ")))
        })?;
        let mut values = BTreeMap::new();
        let mut last_significant = None;
        for record in rows {
            let value = &record[index];
            let number = if value == NA { Ok(f64::NAN) } else { value.parse::<f64>() };
            let number = number
                .map_err(|_| refuse(format!("its {MODELS} has {value:?} for {column}, which is not a number")))?;
            let is_significant = if column == OPTIMAL { number == 1.0 } else { number <= level };
            if is_significant {
                last_significant = Some(values.len());
            }
            values.insert(key_of(&names, &record), Cell { text: value.to_owned(), is_significant });
        }
        let is_full =
            identity.options.get("top").and_then(|top| top.as_u64()).is_some_and(|top| values.len() as u64 >= top);
        // Rows go by score and not by p-value, so models beyond the list may count even if its last row does not.
        let cut_short =
            column != OPTIMAL && is_full && last_significant.is_some_and(|row| 10 * (row + 1) > values.len());
        Ok(Self { name: text::printable(&directory.display().to_string()), values, cut_short })
    }

    fn order(&self) -> Option<usize> {
        self.values.keys().next().map(Vec::len)
    }
}

impl Comparison {
    pub fn new(directories: &[PathBuf], column: &str, level: f64) -> Result<Self, Error> {
        let runs =
            directories.iter().map(|directory| Run::read(directory, column, level)).collect::<Result<Vec<_>, _>>()?;
        let order = runs.iter().find_map(Run::order);
        if let Some(odd) = runs.iter().position(|run| run.order().is_some() && run.order() != order) {
            return Err(Error::NoRun {
                directory: directories[odd].clone(),
                problem: "has another --order than the runs before it, so they can share no model".into(),
            });
        }
        let mut verdicts = BTreeMap::<Key, Vec<bool>>::new();
        for (index, run) in runs.iter().enumerate() {
            for (key, _) in run.values.iter().filter(|(_, cell)| cell.is_significant) {
                verdicts.entry(key.clone()).or_insert_with(|| vec![false; runs.len()])[index] = true;
            }
        }
        let mut models: Vec<_> = verdicts.into_iter().map(|(key, verdicts)| SharedModel { key, verdicts }).collect();
        models.sort_by_cached_key(|model| std::cmp::Reverse((model.run_count(), model.verdicts.clone())));
        let criterion = if column == OPTIMAL { OPTIMAL.into() } else { format!("{column} <= {level}") };
        Ok(Self { criterion, runs, models })
    }

    fn header(&self) -> Vec<String> {
        let order = self.runs.iter().find_map(Run::order).unwrap_or(0);
        let mut header: Vec<String> = (1..=order).map(|k| format!("snp{k}")).collect();
        header.push("runs".into());
        header.extend(self.runs.iter().map(|run| text::cell(&run.name)));
        header
    }

    fn row(&self, model: &SharedModel) -> Vec<String> {
        let mut row = model.key.clone();
        row.push(model.run_count().to_string());
        for run in &self.runs {
            row.push(run.values.get(&model.key).map_or(NA.into(), |cell| cell.text.clone()));
        }
        row
    }

    /// The header, and then each model with its value in every run.
    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        std::iter::once(self.header()).chain(self.models.iter().map(|model| self.row(model)))
    }

    /// A table of the number of models in each region of the runs' Venn diagram.
    fn regions(&self) -> Vec<Vec<String>> {
        let mut regions = vec![vec!["models".to_owned(), "in exactly these runs".into()]];
        for region in self.models.chunk_by(|a, b| a.verdicts == b.verdicts) {
            let runs = self.runs.iter().zip(&region[0].verdicts).filter(|(_, is_significant)| **is_significant);
            let names: Vec<&str> = runs.map(|(run, _)| run.name.as_str()).collect();
            regions.push(vec![region.len().to_string(), names.join(", ")]);
        }
        regions
    }

    /// Writes every model to a new file.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let write = || -> io::Result<()> {
            let mut writer = table::writer(File::create_new(path)?);
            for row in self.rows() {
                writer.write_record(row)?;
            }
            writer.flush()
        };
        write().map_err(|source| Error::Unusable { path: path.into(), source })
    }

    pub fn summary(&self) -> String {
        let in_all = self.models.iter().filter(|model| model.run_count() == self.runs.len()).count();
        let mut summary = format!(
            "Models with {}: {} in any run, {in_all} in all {}.\n",
            self.criterion,
            self.models.len(),
            self.runs.len()
        );
        if !self.models.is_empty() {
            let shown: Vec<_> = self.rows().take(1 + SHOWN).collect();
            summary += &format!("\n{}\n{}", aligned(&self.regions()), aligned(&shown));
        }
        if self.models.len() > SHOWN {
            summary += &format!("  and {} more, which --out writes to a file\n", self.models.len() - SHOWN);
        }
        for run in self.runs.iter().filter(|run| run.cut_short) {
            summary += &format!(
                "\nModels far down the list of {} count, so more may lie beyond it; run it with a higher --top.\n",
                run.name
            );
        }
        summary
    }
}
