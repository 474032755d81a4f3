//! VCF, versions 4.0 to 4.5, as specified at <https://samtools.github.io/hts-specs/>.
//!
//! The lines are parsed here, and not by noodles-vcf, for speed. On 5,000 variants and 3,488 samples, noodles-vcf 0.98
//! takes about twelve times as much CPU time to decode the genotypes as a whole single-variant scan takes with this
//! reader.

mod calls;

use std::path::{Path, PathBuf};

use super::{
    batches,
    dosages::Rounding,
    plink2::Site,
    reader::{GenotypeFile, Reader, Record, Sink, Wants},
    vcf_samples::{self, FIXED_COLUMNS},
};
use crate::{
    error::{Error, Location, Problem},
    lines::Lines,
};

struct Vcf {
    path: PathBuf,
    samples: usize,
    rounding: Rounding,
}

pub fn open(path: &Path, rounding: Rounding) -> Result<GenotypeFile, Error> {
    let location = Location::file(path);
    let mut lines = open_at_column_names(path)?;
    let column_names = lines.peek()?.ok_or_else(|| location.error("has no #CHROM line"))?;
    let sample_list = vcf_samples::parse(&location, column_names)?;
    let reader = Vcf { path: path.into(), samples: sample_list.samples.len(), rounding };
    Ok(GenotypeFile { sample_list, files: vec![("vcf", path.into())], reader: Box::new(reader) })
}

/// Skips the `##` lines, so that the next line should be the `#CHROM` line.
fn open_at_column_names(path: &Path) -> Result<Lines, Error> {
    let mut lines = Lines::open(path)?;
    while lines.peek()?.is_some_and(|line| line.text.starts_with(b"##")) {
        lines.skip();
    }
    Ok(lines)
}

impl Reader for Vcf {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let mut lines = open_at_column_names(&self.path)?;
        lines.skip();
        batches::pass_lines(&mut lines, sink, |index, line| self.record(index, line, wants))
    }
}

impl Vcf {
    fn record(&self, index: usize, line: &[u8], wants: &Wants) -> Result<Record, Problem> {
        let (fixed, sample_columns) = split_fixed_columns(line)
            .ok_or("has too few columns; a VCF separates them with tabs, and this one may be truncated")?;
        let [chromosome, position, id, reference, alternates, _quality, _filter, _info, format] = fixed;
        let Site { variant, allele_count } = Site::parse([chromosome, position, id, reference, alternates])?;
        let is_wanted = wants(index, &variant);
        // A truncated line must be noticed even if its calls are not decoded.
        if !is_wanted || allele_count > 2 {
            calls::check_sample_count(sample_columns, self.samples)?;
        }
        Record::new(variant, is_wanted, allele_count, || {
            calls::parse(format, sample_columns, self.samples, self.rounding)
        })
    }
}

/// Returns the fixed columns, and the rest of the line.
fn split_fixed_columns(mut line: &[u8]) -> Option<([&[u8]; FIXED_COLUMNS], &[u8])> {
    let mut columns: [&[u8]; FIXED_COLUMNS] = Default::default();
    for column in &mut columns {
        let tab = memchr::memchr(b'\t', line)?;
        *column = &line[..tab];
        line = &line[tab + 1..];
    }
    Some((columns, line))
}
