//! The formats that have a gene on each line: BED, and PLINK's gene list.

use noodles_bed as bed;
use shared::genes::Gene;

use super::PlacedGene;
use crate::{
    error::{Problem, quoted},
    text::{NOT_UTF8, UNDECODED},
};

const EXPECTED: &str = "a gene needs a chromosome, a start, an end and a name, in that order";

/// Whether a first line names its columns, as a spreadsheet's would.
pub fn is_header(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next().is_some_and(|first| first.to_lowercase().starts_with("chr"))
        && !words.any(|word| word.parse::<f64>().is_ok())
}

pub fn placed(chromosome: &str, name: &str, [start, end]: [usize; 2]) -> Result<PlacedGene, Problem> {
    if name.contains(UNDECODED) {
        return Err(NOT_UTF8.into());
    }
    let Ok(last) = i64::try_from(end) else { return Err(format!("{end} is no position")) };
    if start > end {
        return Err(format!("the gene {} ends before it starts", quoted(name)));
    }
    let gene = Gene { name: name.into(), start: start as i64, end: last, codes_protein: false };
    Ok(PlacedGene { chromosome: chromosome.into(), gene })
}

/// BED's specification allows spaces between the fields, and noodles reads only tabs.
fn with_tabs(line: &str) -> String {
    if line.contains('\t') { line.into() } else { line.split_whitespace().collect::<Vec<_>>().join("\t") }
}

pub fn from_bed(line: &str) -> Result<PlacedGene, Problem> {
    let problem = |_| format!("is not a line of a BED; {EXPECTED}");
    let mut record = bed::Record::<4>::default();
    bed::io::Reader::<4, _>::new(with_tabs(line).as_bytes()).read_record(&mut record).map_err(problem)?;
    let (name, end) = record.name().filter(|name| !name.is_empty()).zip(record.feature_end()).ok_or(EXPECTED)?;
    let start = record.feature_start().map_err(problem)?.get();
    let end = end.map_err(problem)?.get();
    // A feature with no length lies between two bases.
    let start = if start - 1 == end { end } else { start };
    placed(record.reference_sequence_name().to_string().trim(), name.to_string().trim(), [start, end])
}

pub fn from_plink(line: &str) -> Result<PlacedGene, Problem> {
    let line = with_tabs(line);
    let [chromosome, start, end, name] = line.split('\t').map(str::trim).collect::<Vec<_>>()[..] else {
        return Err(format!("is not a line of a GTF, a GFF3, a BED or PLINK's gene list; {EXPECTED}"));
    };
    let position = |text: &str| text.parse().map_err(|_| format!("{} is no position; {EXPECTED}", quoted(text)));
    placed(chromosome, name, [position(start)?, position(end)?])
}
