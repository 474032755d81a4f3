//! The file of `--genes`, and how its chromosomes are matched with a study's.

mod features;
mod intervals;

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{BufRead, Read},
    path::Path,
};

use shared::{
    genes::{Gene, Genes},
    study::{InputFile, Study, Text},
};
use tracing::{info, warn};

use self::features::{Dialect, Features};
use crate::{
    chromosomes::{Chromosome, Karyotype},
    error::{Error, Location, listed},
    limits::{MAX_GENES, MAX_ROW_BYTES},
    text::{self, TextFile},
};

/// A gene, with its chromosome as the file spells it.
struct PlacedGene {
    chromosome: Text,
    gene: Gene,
}

/// The genes of a file.
pub struct GeneList {
    pub input: InputFile,
    location: Location,
    genes: Vec<PlacedGene>,
}

#[derive(Clone, Copy)]
enum Format {
    /// A GTF or a GFF3.
    Features(Dialect),
    Bed,
    Plink,
}

impl Format {
    /// A BED counts its starts from 0 and PLINK's list from 1, and with four columns only the file's name tells which
    /// it is.
    fn of(first_record: &str, path: &Path) -> Self {
        let cells: Vec<&str> = first_record.split('\t').collect();
        let is_number = |cell: &str| cell.parse::<u64>().is_ok();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        match cells[..] {
            [_, _, kind, _, _, _, _, _, attributes, ..] if !is_number(kind) => Self::Features(Dialect::of(attributes)),
            _ if name.split('.').skip(1).any(|extension| extension == "bed") || cells.len() > 4 => Self::Bed,
            _ => Self::Plink,
        }
    }
}

/// A comment, or one of the lines with which UCSC's browser heads a file.
fn is_no_record(line: &str) -> bool {
    line.starts_with('#') || matches!(line.split_whitespace().next(), None | Some("track" | "browser"))
}

impl GeneList {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let location = Location::file(path);
        let mut file = TextFile::open(&path.into())?;
        let mut format = None;
        let mut features = Features::default();
        let mut genes = Vec::new();
        for number in 1.. {
            let mut bytes = Vec::new();
            let read = file.text.by_ref().take(MAX_ROW_BYTES as u64).read_until(b'\n', &mut bytes);
            let length = read.map_err(|error| location.unreadable(error))?;
            let line = text::checked(bytes, &location)?;
            // A GFF3 may end in its sequences.
            if length == 0 || line.starts_with("##FASTA") {
                break;
            }
            if length == MAX_ROW_BYTES {
                return Err(location.line(number).error(format!("is past the limit of {} MiB", MAX_ROW_BYTES >> 20)));
            }
            let line = line.trim();
            if is_no_record(line) || format.is_none() && intervals::is_header(line) {
                continue;
            }
            let added = match *format.get_or_insert_with(|| Format::of(line, path)) {
                Format::Features(dialect) => features.add(dialect, line),
                Format::Bed => intervals::from_bed(line).map(|gene| genes.push(gene)),
                Format::Plink => intervals::from_plink(line).map(|gene| genes.push(gene)),
            };
            added.map_err(|problem| location.line(number).error(problem))?;
            if genes.len() + features.count() > MAX_GENES {
                return Err(location.error(format!("is past the limit of {MAX_GENES} genes")));
            }
        }
        genes.extend(features.into_genes());
        if genes.is_empty() {
            return Err(location.error("names no gene; give a GTF, a GFF3, a BED with names, or PLINK's gene list"));
        }
        info!("{location}: {} genes", genes.len());
        Ok(Self { input: file.record("genes")?, location, genes })
    }

    /// The genes on a study's chromosomes.
    pub fn of_study(&self, study: &Study, karyotype: Karyotype) -> Result<Genes, Error> {
        let variants = &study.variants[..study.variant_count()];
        if !variants.is_empty() && variants.iter().all(|variant| variant.position == 0) {
            return Err(self.location.error("cannot be used, as the genotypes give no positions; leave out --genes"));
        }
        let labels: BTreeMap<u32, &str> =
            study.chromosomes.iter().copied().zip(variants.iter().map(|variant| variant.chromosome.as_str())).collect();
        let mut by_chromosome = BTreeMap::<Chromosome, Vec<Gene>>::new();
        for PlacedGene { chromosome, gene } in &self.genes {
            by_chromosome.entry(shared_with_x(karyotype, chromosome)).or_default().push(gene.clone());
        }
        let mut matched = Vec::new();
        let mut unmatched = Vec::new();
        for (&number, &label) in &labels {
            match by_chromosome.get(&shared_with_x(karyotype, label)) {
                Some(genes) => matched.push((number, genes.clone())),
                None => unmatched.push(label),
            }
        }
        if matched.is_empty() && !unmatched.is_empty() {
            let own: BTreeSet<&str> = self.genes.iter().map(|placed| placed.chromosome.as_str()).collect();
            return Err(self.location.error(format!(
                "none of its chromosomes is among those that are analysed: it has {}, and the genotypes have {}",
                listed(own, 5),
                listed(unmatched, 5)
            )));
        }
        if !unmatched.is_empty() {
            warn!("{}: has no gene on these chromosomes: {}", self.location, listed(unmatched, 10));
        }
        Ok(Genes::new(matched))
    }
}

/// PLINK's chromosome XY is a region of X, and has X's positions.
fn shared_with_x(karyotype: Karyotype, label: &str) -> Chromosome {
    let chromosome = karyotype.chromosome(label);
    if chromosome == karyotype.chromosome("XY") { karyotype.chromosome("X") } else { chromosome }
}
