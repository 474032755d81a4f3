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

struct Run {
    name: String,
    /// Each reported model's value, and whether that is significant.
    values: BTreeMap<Key, (String, bool)>,
    /// Whether the top list is full and has significant models far down it, so that more may lie beyond it.
    cut_short: bool,
}

pub struct Comparison {
    criterion: String,
    runs: Vec<Run>,
    /// The models that are significant anywhere, the most shared first, each with its verdict in every run.
    models: Vec<(Key, Vec<bool>)>,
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
        let (mut values, mut last_significant) = (BTreeMap::new(), None);
        for record in rows {
            let mut key: Key = names
                .iter()
                .zip(&record)
                .filter(|(name, _)| name.starts_with("snp"))
                .map(|(_, id)| text::printable(id))
                .collect();
            key.sort_by_key(|id| (id.len(), id.clone()));
            let value = &record[index];
            let number = if value == NA { Ok(f64::NAN) } else { value.parse::<f64>() };
            let number = number
                .map_err(|_| refuse(format!("its {MODELS} has {value:?} for {column}, which is not a number")))?;
            let significant = if column == OPTIMAL { number == 1.0 } else { number <= level };
            last_significant = significant.then_some(values.len()).or(last_significant);
            values.insert(key, (value.to_owned(), significant));
        }
        let full =
            identity.options.get("top").and_then(|top| top.as_u64()).is_some_and(|top| values.len() as u64 >= top);
        // Rows go by score and not by p-value, so the very last need not count for later ones to.
        let cut_short = column != OPTIMAL && full && last_significant.is_some_and(|row| 10 * (row + 1) > values.len());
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
            for (key, _) in run.values.iter().filter(|(_, (_, significant))| *significant) {
                verdicts.entry(key.clone()).or_insert_with(|| vec![false; runs.len()])[index] = true;
            }
        }
        let mut models: Vec<_> = verdicts.into_iter().collect();
        models.sort_by_cached_key(|(_, verdicts)| std::cmp::Reverse((shared_by(verdicts), verdicts.clone())));
        let criterion = if column == OPTIMAL { OPTIMAL.into() } else { format!("{column} <= {level}") };
        Ok(Self { criterion, runs, models })
    }

    /// The header, and then each model with its value in every run.
    fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let order = self.runs.iter().find_map(Run::order).unwrap_or(0);
        let header = (1..=order)
            .map(|k| format!("snp{k}"))
            .chain(["runs".into()])
            .chain(self.runs.iter().map(|run| text::cell(&run.name)));
        let row = |(key, verdicts): &(Key, Vec<bool>)| {
            let values = self.runs.iter().map(|run| run.values.get(key).map_or(NA.into(), |(value, _)| value.clone()));
            key.iter().cloned().chain([shared_by(verdicts).to_string()]).chain(values).collect()
        };
        [header.collect()].into_iter().chain(self.models.iter().map(row))
    }

    /// Writes every model to a new file.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let write = || -> io::Result<()> {
            let mut writer = table::writer(File::create_new(path)?);
            self.rows().try_for_each(|row| writer.write_record(row))?;
            writer.flush()
        };
        write().map_err(|source| Error::Unusable { path: path.into(), source })
    }

    pub fn summary(&self) -> String {
        let in_all = self.models.iter().filter(|(_, verdicts)| shared_by(verdicts) == self.runs.len()).count();
        let mut summary = format!(
            "Models with {}: {} in any run, {in_all} in all {}.\n",
            self.criterion,
            self.models.len(),
            self.runs.len()
        );
        if !self.models.is_empty() {
            let mut regions = vec![vec!["models".to_owned(), "in exactly these runs".into()]];
            for region in self.models.chunk_by(|a, b| a.1 == b.1) {
                let names = self
                    .runs
                    .iter()
                    .zip(&region[0].1)
                    .filter(|(_, significant)| **significant)
                    .map(|(run, _)| run.name.as_str());
                regions.push(vec![region.len().to_string(), names.collect::<Vec<_>>().join(", ")]);
            }
            summary +=
                &format!("\n{}\n{}", aligned(&regions), aligned(&self.rows().take(1 + SHOWN).collect::<Vec<_>>()));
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

fn shared_by(verdicts: &[bool]) -> usize {
    verdicts.iter().filter(|&&significant| significant).count()
}
