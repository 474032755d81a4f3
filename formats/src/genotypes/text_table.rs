//! Tables with a row for each sample: PLINK's .raw, and the text of MDR and GAMETES, whose last column is the trait.

mod cells;
mod header;

use std::path::Path;

use rayon::prelude::*;

use self::{
    cells::{Call, parse_call},
    header::{Header, Role},
};
use super::{
    alleles::{Alleles, SampleRow},
    batches,
    codes::MISSING,
    dosages::{Remainders, Rounding, UNITS},
    matrix::Matrix,
    reader::GenotypeFile,
    sample_list::{SampleList, UNKNOWN},
};
use crate::{
    error::{Error, Location, Problem, quoted},
    limits::MAX_VARIANTS,
    lines::{Line, Lines, string},
};

pub fn open(path: &Path, rounding: Rounding) -> Result<GenotypeFile, Error> {
    let mut lines = Lines::open(path)?;
    let header = Header::find(&mut lines)?;
    let mut parser = Parser::new(header, Location::file(path), rounding)?;
    lines.for_each_block(|block| parser.add_block(block))?;
    parser.check_spelling()?;
    parser.matrix.remainders = parser.seen.remainders;
    let files = vec![("table", path.into())];
    Ok(GenotypeFile { sample_list: parser.sample_list.finish()?, files, reader: Box::new(parser.matrix) })
}

/// Gathers the samples and the calls of a table, a block of lines at a time.
struct Parser {
    location: Location,
    header: Header,
    sample_list: SampleList,
    matrix: Matrix,
    rounding: Rounding,
    seen: Seen,
}

/// What some lines show of how the calls are written.
struct Seen {
    /// Whether each variant has had a call that was written as a number.
    has_counts: Vec<bool>,
    /// What each variant's dosages add to its calls. It is empty until there is a dosage.
    remainders: Vec<Remainders>,
    has_two: bool,
    has_minus_one: bool,
}

impl Seen {
    fn new(variants: usize) -> Self {
        Self { has_counts: vec![false; variants], remainders: Vec::new(), has_two: false, has_minus_one: false }
    }

    fn remainders_of(&mut self, variant: usize) -> &mut Remainders {
        self.remainders.resize(self.has_counts.len(), Remainders::default());
        &mut self.remainders[variant]
    }

    fn add(&mut self, other: Self) {
        for (own, other) in self.has_counts.iter_mut().zip(other.has_counts) {
            *own |= other;
        }
        for (variant, remainders) in other.remainders.into_iter().enumerate() {
            self.remainders_of(variant).add(remainders);
        }
        self.has_two |= other.has_two;
        self.has_minus_one |= other.has_minus_one;
    }
}

/// One sample's line.
struct TableRow<'a> {
    line: u64,
    family: &'a [u8],
    individual: &'a [u8],
    father: &'a [u8],
    mother: &'a [u8],
    phenotype: &'a [u8],
    calls: SampleRow<'a>,
}

/// What one thread made of some lines.
struct Parsed<'a> {
    rows: Vec<TableRow<'a>>,
    seen: Seen,
}

impl Parser {
    fn new(header: Header, location: Location, rounding: Rounding) -> Result<Self, Error> {
        let count = header.names_with(Role::Calls).count();
        if count > MAX_VARIANTS {
            return Err(location.error(format!("is past the limit of {MAX_VARIANTS} variants")));
        }
        let variants = header.names_with(Role::Calls).map(|name| header.variant(name)).collect();
        let matrix = Matrix { variants, alleles: vec![Alleles::default(); count], ..Matrix::default() };
        let mut sample_list = SampleList::new(location.clone());
        sample_list.has_plink_codes = header.is_plink;
        sample_list.phenotype_names = header.names_with(Role::Phenotype).cloned().collect();
        Ok(Self { location, header, sample_list, matrix, rounding, seen: Seen::new(count) })
    }

    fn add_block(&mut self, block: &[Line]) -> Result<(), Error> {
        let has_values = |line: &Line| line.text.iter().any(|byte| !b" \t;,\"".contains(byte));
        let lines: Vec<Line> = block.iter().copied().filter(has_values).collect();
        let chunk_size = lines.len().div_ceil(4 * rayon::current_num_threads()).max(1);
        let chunks = batches::try_map_in_order(lines.par_chunks(chunk_size), |lines| self.parse_lines(lines))?;
        let has_ids = self.header.roles.contains(&Role::Individual);
        let mut calls = Vec::new();
        for chunk in chunks {
            self.seen.add(chunk.seen);
            for row in chunk.rows {
                self.add_sample(&row, has_ids)?;
                calls.push(row.calls);
            }
        }
        self.matrix.add(calls);
        Ok(())
    }

    /// The samples of a table without IDs are numbered from 1.
    fn add_sample(&mut self, row: &TableRow, has_ids: bool) -> Result<(), Error> {
        let number = self.sample_list.samples.len() + 1;
        let individual = if has_ids { string(row.individual) } else { number.to_string().into() };
        self.sample_list.add(
            row.line,
            [&string(row.family), &individual],
            [&string(row.father), &string(row.mother)],
            Some(&string(row.phenotype)),
        )
    }

    fn parse_lines<'a>(&self, lines: &[Line<'a>]) -> Result<Parsed<'a>, Error> {
        let mut seen = Seen::new(self.matrix.variants.len());
        let mut rows = Vec::with_capacity(lines.len());
        for &line in lines {
            let row = parse_row(line, &self.header, &self.matrix.alleles, self.rounding, &mut seen);
            rows.push(row.map_err(|problem| self.location.line(line.number).error(problem))?);
        }
        Ok(Parsed { rows, seen })
    }

    /// Refuses calls that could be read in two ways, and a variant whose calls are written in more than one way.
    fn check_spelling(&self) -> Result<(), Error> {
        if self.seen.has_minus_one && !self.seen.has_two && self.seen.has_counts.contains(&true) {
            return Err(self.location.error(
                "has calls of -1 and none of 2, so -1 may be a homozygote or no call; write the genotypes as 0, 1 and \
                 2, and no call as NA",
            ));
        }
        for (index, alleles) in self.matrix.alleles.iter().enumerate() {
            let problem = if alleles.are_known() && self.seen.has_counts[index] {
                "has both counts and letters"
            } else if alleles.vary_in_case() {
                "has an allele in both upper and lower case"
            } else {
                continue;
            };
            let location = self.location.column(&self.matrix.variants[index].id);
            return Err(location.error(format!("{problem}; write all its calls one way")));
        }
        Ok(())
    }
}

fn parse_row<'a>(
    line: Line<'a>,
    header: &Header,
    alleles: &[Alleles],
    rounding: Rounding,
    seen: &mut Seen,
) -> Result<TableRow<'a>, Problem> {
    let width = header.roles.len();
    let mut row = TableRow {
        line: line.number,
        family: UNKNOWN.as_bytes(),
        individual: b"",
        father: UNKNOWN.as_bytes(),
        mother: UNKNOWN.as_bytes(),
        phenotype: b"",
        calls: SampleRow::new(alleles.len()),
    };
    let mut cells = cells::split(line.text, header.separator);
    let mut variant = 0;
    for (column, &role) in header.roles.iter().enumerate() {
        let cell = match cells.next() {
            Some(cell) => cell,
            // Blanks at the end of a line have been trimmed, and so has the tab before an empty trait.
            None if role == Role::Phenotype && header.separator == b'\t' && !header.is_plink => b"",
            None => return Err(too_few_values(column, width)),
        };
        match role {
            Role::Family => row.family = cell,
            Role::Individual => row.individual = cell,
            Role::Father => row.father = cell,
            Role::Mother => row.mother = cell,
            Role::Phenotype => row.phenotype = cell,
            Role::Unused => {}
            Role::Calls => {
                match parse_call(cell) {
                    Some(Call::Code(code)) => {
                        row.calls.codes[variant] = code;
                        seen.has_counts[variant] |= code != MISSING;
                        seen.has_two |= code == 2;
                        seen.has_minus_one |= code == MISSING && cell == b"-1";
                    }
                    Some(Call::Dosage(units)) => {
                        row.calls.codes[variant] = rounding.call(units, seen.remainders_of(variant));
                        seen.has_counts[variant] = true;
                        seen.has_two |= units > UNITS;
                    }
                    Some(Call::Alleles(a, b)) => row.calls.set_call(variant, &alleles[variant], a, b),
                    None => return Err(not_a_genotype(cell, &header.names[column])),
                }
                variant += 1;
            }
        }
    }
    if cells.any(|cell| !cell.is_empty()) {
        return Err(format!("has more values than the table's {width} columns"));
    }
    Ok(row)
}

fn too_few_values(found: usize, width: usize) -> Problem {
    format!("has {found} values, but the table has {width} columns; it is truncated, or lacks an NA")
}

fn not_a_genotype(cell: &[u8], column: &str) -> Problem {
    let cell = quoted(&string(cell));
    format!("{cell} in the column {} is not a genotype; write 0, 1 or 2, two letters, or NA", quoted(column))
}
