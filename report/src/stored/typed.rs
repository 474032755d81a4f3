//! Any stored table, with each column's values in their own type.

use std::path::Path;

use shared::column::stem;

use super::Table;
use crate::{
    error::Error,
    text::{self, NA},
};

/// The columns of text, by their names without a variant's number. IDs are text even where they look like numbers.
const TEXTS: [&str; 15] = [
    "snp",
    "matched",
    "IID",
    "ID",
    "FID",
    "chr",
    "alleles",
    "gene",
    "flags",
    "high_risk",
    "type",
    "reason",
    "value",
    "trait",
    "test",
];
/// Of those, the first few are never missing, and so may be spelt `NA`.
const IDS: usize = 4;
const INTEGERS: [&str; 17] = [
    "rank",
    "pos",
    "n",
    "n_high",
    "cvc",
    "optimal",
    "df",
    "clump",
    "interaction",
    "gene_distance",
    "models",
    "interactions",
    "fold",
    "replicated",
    "interaction_replicated",
    "significant",
    "model",
];

/// `None` is a missing value.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    Texts(Vec<Option<String>>),
    Integers(Vec<Option<i64>>),
    Numbers(Vec<Option<f64>>),
}

#[derive(Clone, Debug)]
pub struct TypedColumn {
    pub name: String,
    pub values: Values,
}

fn parsed<T: std::str::FromStr>(cells: &[&str]) -> Option<Vec<Option<T>>> {
    cells.iter().map(|&cell| if cell == NA { Some(None) } else { cell.parse().ok().map(Some) }).collect()
}

/// The type goes by the name, so that it is the same in every run. A column that a user has added may be text.
fn typed(name: &str, cells: &[&str]) -> Values {
    let stem = stem(name);
    // In `risk.tsv`, the columns `model1` and so on are risk groups.
    let numbers = if TEXTS.contains(&stem) || name == "model" {
        None
    } else if INTEGERS.contains(&stem) {
        parsed(cells).map(Values::Integers)
    } else {
        parsed(cells).map(Values::Numbers)
    };
    let text = |&cell: &&str| (cell != NA || TEXTS[..IDS].contains(&stem)).then(|| text::uncell(cell).to_owned());
    numbers.unwrap_or_else(|| Values::Texts(cells.iter().map(text).collect()))
}

pub fn columns(directory: &Path, file: &str) -> Result<Vec<TypedColumn>, Error> {
    let table = Table::read(directory, file)?;
    let column = |(index, name): (usize, &str)| {
        let cells: Vec<&str> = table.rows.iter().map(|row| &row[index]).collect();
        TypedColumn { name: name.into(), values: typed(name, &cells) }
    };
    Ok(table.names.iter().enumerate().map(column).collect())
}
