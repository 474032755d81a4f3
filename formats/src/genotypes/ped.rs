//! PLINK 1's .ped, which has a line for each sample, and its .map.

use std::path::Path;

use rayon::prelude::*;
use shared::study::Text;

use super::{
    alleles::{Alleles, SampleRow},
    batches,
    matrix::Matrix,
    ped_calls,
    plink::{self, VariantFile, sibling},
    reader::GenotypeFile,
    sample_list::SampleList,
};
use crate::{
    error::{Error, Location, Problem, quoted},
    lines::{self, Line, Lines, string},
    text,
};

/// This many rows are parsed one at a time. They bring most alleles, so later rows seldom have a call to put off.
const SERIAL_ROWS: usize = 4;

struct PedLine<'a> {
    number: u64,
    /// The same six fields as in a .fam.
    fields: [Text; 6],
    calls: SampleRow<'a>,
}

pub fn open(prefix: &Path) -> Result<GenotypeFile, Error> {
    let ped = sibling(prefix, "ped");
    let map = sibling(prefix, "map");
    let mut matrix = empty_matrix(&map)?;
    let mut samples = SampleList::new(Location::file(&ped));
    Lines::open(&ped)?.for_each_block(|block| {
        let block: Vec<Line> = block.iter().copied().filter(|line| !line.text.starts_with(b"#")).collect();
        let serial_count = SERIAL_ROWS.saturating_sub(matrix.rows.len()).min(block.len());
        let (serial, parallel) = block.split_at(serial_count);
        for &line in serial {
            add_lines(&[line], &mut samples, &mut matrix)?;
        }
        add_lines(parallel, &mut samples, &mut matrix)
    })?;
    for (variant, alleles) in matrix.variants.iter().zip(&matrix.alleles) {
        let named = |problem| samples.location.error(format!("the variant {} {problem}", quoted(&variant.id)));
        alleles.check_no_call_marks().map_err(named)?;
    }
    Ok(GenotypeFile {
        sample_list: samples.finish()?,
        files: vec![("map", map), ("ped", ped)],
        reader: Box::new(matrix),
    })
}

/// A matrix with the variants of a .map, and no samples yet.
fn empty_matrix(map: &Path) -> Result<Matrix, Error> {
    let text = text::read(map)?;
    let location = Location::file(map);
    let count = plink::count_variants(&text, &location)?;
    let variants = plink::variants(&text, &location, VariantFile::Map).collect::<Result<_, _>>()?;
    Ok(Matrix { variants, alleles: vec![Alleles::default(); count], ..Matrix::default() })
}

fn add_lines(lines: &[Line], samples: &mut SampleList, matrix: &mut Matrix) -> Result<(), Error> {
    let parsed = batches::try_map_in_order(lines.par_iter(), |&line| {
        parse_line(line, &matrix.alleles).map_err(|problem| samples.location.line(line.number).error(problem))
    })?;
    let mut rows = Vec::new();
    for line in parsed {
        let [family, individual, father, mother, _sex, phenotype] = &line.fields;
        samples.add(line.number, [family, individual], [father, mother], Some(phenotype))?;
        rows.push(line.calls);
    }
    matrix.add(rows);
    Ok(())
}

fn parse_line<'a>(line: Line<'a>, alleles: &[Alleles]) -> Result<PedLine<'a>, Problem> {
    let (fields, text) = lines::fields::<6>(line.text).ok_or("lacks the six fields that describe a sample")?;
    // A line that is too short is about to be refused, and must not cost a whole row of memory first.
    let mut calls = SampleRow::new(alleles.len().min(text.len()));
    ped_calls::for_each_call(text, alleles.len(), "the .map", |variant, a, b| {
        calls.set_call(variant, &alleles[variant], a, b);
    })?;
    Ok(PedLine { number: line.number, fields: fields.map(string), calls })
}
