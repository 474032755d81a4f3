//! The rows of the studies' tables, which are stored in `docs/validation`.

use std::{error::Error, path::Path};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How one method did in one setting of a power study. The fields from `replicates` to `cvc5` count replicates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Detection {
    pub study: String,
    pub model: String,
    pub maf: f64,
    pub heritability: f64,
    pub samples: usize,
    /// The effect of the covariate.
    pub gamma: f64,
    /// The main effect of one variant outside the model.
    pub delta: f64,
    pub censoring: f64,
    pub method: String,
    pub replicates: u32,
    pub refused: u32,
    pub detected: u32,
    pub first: u32,
    pub cvc5: u32,
    /// The number of optimal models, summed over the replicates.
    pub optimal: u32,
}

/// How one method did in one of Lee and Lee's null settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeOne {
    pub order: usize,
    pub maf: f64,
    pub censoring: f64,
    pub method: String,
    pub replicates: usize,
    /// The share of the replicates in which a given model was the best.
    pub selected: f64,
    /// The share of the models whose `p_noncentral` was at most 0.05.
    pub p_noncentral: f64,
    /// The share of the models whose `p` was at most 0.05.
    pub p: f64,
}

/// How often one kind of p-value rejected at one level, in one band of allele frequency.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    pub setting: String,
    pub column: String,
    pub band: String,
    pub level: f64,
    pub models: u64,
    pub rejected: u64,
    /// The rate of rejection, as a multiple of the level.
    pub ratio: f64,
    /// The standard error of `ratio`.
    pub error: f64,
}

/// The number of replicates in which each correction called the planted model significant. Under the null, it is the
/// number in which it called any model significant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FamilyWise {
    pub method: String,
    pub model: String,
    pub samples: usize,
    pub replicates: u32,
    pub p_bonferroni: u32,
    pub p_fwer: u32,
}

/// How the interaction list did in one setting, for one kind of trait. The last three fields count cohorts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audited {
    pub setting: String,
    pub kind: String,
    /// The number of null cohorts, and also of those with a planted pair.
    pub replicates: u32,
    /// The null cohorts in which a pair passed the plain test.
    pub false_before: u32,
    /// Those in which a pair was called an interaction.
    pub false_after: u32,
    /// The cohorts in which the planted pair was called an interaction.
    pub called: u32,
}

/// Rounds to the four decimals that the tables keep.
pub fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

pub fn save<T: Serialize>(path: &Path, rows: &[T]) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_path(path)?;
    for row in rows {
        writer.serialize(row)?;
    }
    writer.flush()?;
    Ok(())
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path)?;
    let rows = reader.deserialize().collect::<csv::Result<_>>()?;
    Ok(rows)
}
