//! The options that name the genotype files.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};
use shared::options::{self, OptionError};

use crate::{
    genotypes::{Format, Source},
    text,
};

/// The genotype files, of which exactly one kind must be given. Each field is the option of the same name.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Genotypes (give one of these; {chr} in a path stands for each chromosome)")]
pub struct GenotypeFiles {
    /// The common prefix of PLINK 1's .bed, .bim and .fam files
    #[arg(long, value_name = "PREFIX")]
    pub bfile: Option<PathBuf>,
    /// The common prefix of PLINK 2's .pgen, .pvar (or .pvar.zst) and .psam files
    #[arg(long, value_name = "PREFIX")]
    pub pfile: Option<PathBuf>,
    /// A VCF file, compressed or not, or a BCF file
    #[arg(long, value_name = "FILE", alias = "bcf")]
    pub vcf: Option<PathBuf>,
    /// A BGEN file of version 1.2 or 1.3
    #[arg(long, value_name = "FILE")]
    pub bgen: Option<PathBuf>,
    /// The .sample file that goes with the BGEN file. By default the IDs in the BGEN file are used
    #[arg(long, value_name = "FILE")]
    pub sample: Option<PathBuf>,
    /// The common prefix of PLINK's .ped and .map files
    #[arg(long, value_name = "PREFIX", alias = "pedmap")]
    pub file: Option<PathBuf>,
    /// The common prefix of PLINK's .tped and .tfam files
    #[arg(long, value_name = "PREFIX")]
    pub tfile: Option<PathBuf>,
    /// PLINK's .raw file, or a table in the format of MDR or GAMETES, with the trait in its last column
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
}

impl GenotypeFiles {
    pub fn source(&self) -> Result<Source, OptionError> {
        let kinds = [
            (Format::Bed, &self.bfile),
            (Format::Pgen, &self.pfile),
            (Format::Vcf, &self.vcf),
            (Format::Bgen, &self.bgen),
            (Format::Ped, &self.file),
            (Format::Tped, &self.tfile),
            (Format::Table, &self.table),
        ];
        let mut given = kinds.into_iter().filter_map(|(format, path)| Some((format, path.clone()?)));
        let Some((format, path)) = given.next() else {
            let options: Vec<String> = kinds.iter().map(|(format, _)| format!("--{}", format.option())).collect();
            return Err(OptionError(format!("no genotypes are given; name them with one of {}", options.join(", "))));
        };
        if let Some((other, _)) = given.next() {
            return Err(OptionError(format!("--{} cannot be used with --{}", format.option(), other.option())));
        }
        options::needs(("--sample", self.sample.is_some()), ("--bgen", self.bgen.is_some()))?;
        Ok(Source { format, path, samples: self.sample.clone() })
    }
}

impl Source {
    /// The options that name these files, with paths that hold from any directory.
    pub fn options(&self) -> BTreeMap<String, String> {
        let absolute = |path| text::anchored(path).display().to_string();
        let mut options = BTreeMap::from([(self.format.option().to_owned(), absolute(&self.path))]);
        if let Some(samples) = &self.samples {
            options.insert("sample".into(), absolute(samples));
        }
        options
    }
}
