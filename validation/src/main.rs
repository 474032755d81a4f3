//! Reruns the papers' studies and the calibration of the p-values, and writes the validation page from them.

mod data;
mod measure;
mod page;
mod rejections;

use std::{fs, path::Path, time::Instant};

use clap::{Parser, ValueEnum};

use crate::data::{Result, save};

const EVERY_STUDY: &str = "yang,lee,type-one,calibration,family-wise,audit";

#[derive(Parser)]
struct Options {
    /// The studies to run again. The page is written from their new tables and from the stored tables of the others
    #[arg(long, value_delimiter = ',', num_args = 0.., default_value = EVERY_STUDY)]
    only: Vec<Study>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Study {
    Yang,
    Lee,
    TypeOne,
    Calibration,
    FamilyWise,
    Audit,
}

impl Study {
    /// Runs the study, and saves its table in the folder.
    fn run(self, folder: &Path) -> Result<()> {
        match self {
            Self::Yang => save(&folder.join("yang.tsv"), &measure::yang::run()?),
            Self::Lee => save(&folder.join("lee.tsv"), &measure::lee::run()?),
            Self::TypeOne => save(&folder.join("type-one.tsv"), &measure::type_one::run()?),
            Self::Calibration => save(&folder.join("calibration.tsv"), &measure::calibration::run()?),
            Self::FamilyWise => save(&folder.join("family-wise.tsv"), &measure::family_wise::run()?),
            Self::Audit => save(&folder.join("audit.tsv"), &measure::audit::run()?),
        }
    }
}

fn main() -> Result<()> {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/validation"));
    fs::create_dir_all(folder)?;
    for study in Options::parse().only {
        let started = Instant::now();
        study.run(folder)?;
        eprintln!("{study:?} took {} seconds", started.elapsed().as_secs());
    }
    page::write(folder)
}
