//! The genotype formats, and the names of their files.

use std::path::PathBuf;

use super::{
    bcf, bed, bgen, dosages::Rounding, ped, pgen, plink::sibling, plink2, reader::GenotypeFile, text_table, tped, vcf,
};
use crate::{
    error::{Error, Location},
    path_pattern,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bed,
    Pgen,
    /// VCF or BCF, which the file's first bytes tell apart.
    Vcf,
    Bgen,
    Ped,
    Tped,
    /// A table with one row for each sample: PLINK's .raw, or the text format of MDR and GAMETES.
    Table,
}

impl Format {
    /// The command-line option that selects this format, without its dashes.
    pub fn option(self) -> &'static str {
        match self {
            Self::Bed => "bfile",
            Self::Pgen => "pfile",
            Self::Vcf => "vcf",
            Self::Bgen => "bgen",
            Self::Ped => "file",
            Self::Tped => "tfile",
            Self::Table => "table",
        }
    }

    /// The extensions that are added to the user's prefix, starting with that of the file that holds the calls.
    /// There are none for a format whose option takes a whole file name.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Bed => &["bed", "bim", "fam"],
            Self::Pgen => &["pgen", "pvar", "psam"],
            Self::Ped => &["ped", "map"],
            Self::Tped => &["tped", "tfam"],
            Self::Vcf | Self::Bgen | Self::Table => &[],
        }
    }
}

/// The genotypes as the user names them. `{chr}` in the path stands for each chromosome.
#[derive(Clone, Debug)]
pub struct Source {
    pub format: Format,
    /// A file, or the common prefix of several.
    pub path: PathBuf,
    /// The .sample file of a .bgen.
    pub samples: Option<PathBuf>,
}

impl Source {
    /// The file that holds the calls.
    pub fn main_file(&self) -> PathBuf {
        match self.format.extensions().first() {
            Some(extension) => sibling(&self.path, extension),
            None => self.path.clone(),
        }
    }

    pub fn open(&self, rounding: Rounding) -> Result<GenotypeFile, Error> {
        if !self.main_file().exists() && self.has_format_extension() {
            let option = self.format.option();
            let prefix = self.path.with_extension("");
            let problem = format!("--{option} takes the files' common prefix, here {}", prefix.display());
            return Err(Location::file(&self.path).error(problem));
        }
        match self.format {
            Format::Bed => bed::open(&self.path),
            Format::Pgen => pgen::open(&self.path, rounding),
            Format::Vcf if bcf::is_bcf(&self.path)? => bcf::open(&self.path, rounding),
            Format::Vcf => vcf::open(&self.path, rounding),
            Format::Bgen => bgen::open(&self.path, self.samples.as_deref(), rounding),
            Format::Ped => ped::open(&self.path),
            Format::Tped => tped::open(&self.path),
            Format::Table => text_table::open(&self.path, rounding),
        }
    }

    /// The species' number of autosomes, where PLINK 2 has put it in the header of a .pvar or a VCF. A file that cannot
    /// be read states none, and is refused when it is opened.
    pub(crate) fn stated_autosomes(&self) -> Option<u32> {
        let mut paths = path_pattern::numbered_labels().map(|label| path_pattern::with_label(&self.path, &label));
        let path = paths.find(|path| Self { path: path.clone(), ..self.clone() }.main_file().exists())?;
        let path = match self.format {
            Format::Pgen => pgen::pvar_path(&path),
            Format::Vcf => path,
            Format::Bed | Format::Bgen | Format::Ped | Format::Tped | Format::Table => return None,
        };
        plink2::stated_autosomes(&path)
    }

    fn has_format_extension(&self) -> bool {
        let Some(extension) = self.path.extension() else { return false };
        self.format.extensions().iter().any(|known| extension == *known)
    }
}
