//! What the studies measure, as it is kept beside the page.

use std::{error::Error, path::Path};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// One method on one model, in numbers of replicates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Detection {
    pub study: String,
    pub model: String,
    pub maf: f64,
    pub heritability: f64,
    pub samples: usize,
    pub gamma: f64,
    pub delta: f64,
    pub censoring: f64,
    pub method: String,
    pub replicates: u32,
    pub refused: u32,
    pub detected: u32,
    pub first: u32,
    pub cvc5: u32,
    pub optimal: u32,
}

/// One method in one of Lee and Lee's null settings. The rates are at the level 0.05.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeOne {
    pub order: usize,
    pub maf: f64,
    pub censoring: f64,
    pub method: String,
    pub replicates: usize,
    pub selected: f64,
    pub p_noncentral: f64,
    pub p: f64,
}

/// One kind of p-value at one level. The rate and its standard error are multiples of the level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    pub setting: String,
    pub column: String,
    pub band: String,
    pub level: f64,
    pub models: u64,
    pub rejected: u64,
    pub ratio: f64,
    pub error: f64,
}

/// The numbers of replicates in which each correction calls the planted model significant, or under the null any model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FamilyWise {
    pub method: String,
    pub model: String,
    pub samples: usize,
    pub replicates: u32,
    pub p_bonferroni: u32,
    pub p_fwer: u32,
}

pub fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

pub fn save<T: Serialize>(path: &Path, rows: &[T]) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_path(path)?;
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.flush()?)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    Ok(csv::ReaderBuilder::new().delimiter(b'\t').from_path(path)?.deserialize().collect::<csv::Result<_>>()?)
}
