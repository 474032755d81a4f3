//! What PLINK 1's formats share: their file names, and their lists of samples and of variants. They are specified at
//! <https://www.cog-genomics.org/plink/1.9/formats>.

use std::path::{Path, PathBuf};

use shared::study::Variant;

use super::sample_list::SampleList;
use crate::{
    error::{Error, Location, Problem, quoted},
    limits::MAX_VARIANTS,
    text,
};

/// The first two bytes of a .bed, and also of a .pgen.
pub const MAGIC: [u8; 2] = [0x6c, 0x1b];

/// Adds an extension to a prefix, which may have dots of its own.
pub fn sibling(prefix: &Path, extension: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(format!(".{extension}"));
    path.into()
}

pub struct Row<'a> {
    pub line: u64,
    pub fields: Vec<&'a str>,
}

/// Splits each line into fields. Every line must have as many as the first, and at least `fewest`. `usual` is the
/// number that the format has with its optional column.
pub fn rows<'a>(
    text: &'a str,
    location: &'a Location,
    fewest: usize,
    usual: usize,
) -> impl Iterator<Item = Result<Row<'a>, Error>> {
    let mut first_count = None;
    data_lines(text).map(move |(line, text)| {
        let fields = split_fields(text, usual);
        let found = fields.len();
        let first_count = *first_count.get_or_insert(found);
        if found < fewest || found != first_count {
            let expected = if first_count < fewest { usual } else { first_count };
            let problem = format!("has {found} fields where {expected} are expected, separated by spaces or tabs");
            return Err(location.line(line).error(problem));
        }
        Ok(Row { line, fields })
    })
}

/// Splits at any blanks, as PLINK does. But where tabs alone give the usual number of fields, an ID may hold a space or
/// two. More than that are whole fields, to which others have been pasted with tabs.
fn split_fields(line: &str, usual: usize) -> Vec<&str> {
    let mut fields = Vec::with_capacity(usual);
    fields.extend(line.trim().split('\t').map(str::trim));
    if fields.len() != usual || fields.iter().any(|field| field.is_empty() || field.matches(' ').nth(2).is_some()) {
        return line.split_whitespace().collect();
    }
    fields
}

fn data_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    text::lines(text).filter(|(_, line)| !line.starts_with('#'))
}

pub fn read_fam(path: &Path) -> Result<SampleList, Error> {
    let text = text::read(path)?;
    let location = Location::file(path);
    let mut sample_list = SampleList::new(location.clone());
    for row in rows(&text, &location, 6, 6) {
        let Row { line, fields } = row?;
        let [family, individual, father, mother, _sex, phenotype, ..] = fields[..] else {
            unreachable!("a row has at least six fields");
        };
        sample_list.add(line, [family, individual], [father, mother], Some(phenotype))?;
    }
    sample_list.finish()
}

/// A position is parsed as a real number, because R writes 100000 as 1e+05.
pub fn position(text: &str) -> Result<i64, Problem> {
    match text.parse::<f64>() {
        Ok(position) if position.fract() == 0.0 && position.abs() < 1e15 => Ok(position as i64),
        _ => Err(format!("the position {} is not a whole number", quoted(text))),
    }
}

/// The number of variants in the text of a .bim or a .map.
pub fn count_variants(text: &str, location: &Location) -> Result<usize, Error> {
    match data_lines(text).count() {
        0 => Err(location.error("lists no variants")),
        count if count > MAX_VARIANTS => Err(location.error(format!("is past the limit of {MAX_VARIANTS} variants"))),
        count => Ok(count),
    }
}

/// Both kinds have the columns chromosome, ID, centimorgans and position, though the centimorgans may be absent.
#[derive(Clone, Copy)]
pub enum VariantFile {
    /// The two alleles follow the position.
    Bim,
    Map,
}

pub fn variants<'a>(
    text: &'a str,
    location: &'a Location,
    kind: VariantFile,
) -> impl Iterator<Item = Result<Variant, Error>> {
    let usual = match kind {
        VariantFile::Bim => 6,
        VariantFile::Map => 4,
    };
    rows(text, location, usual - 1, usual).map(move |row| {
        let Row { line, fields } = row?;
        let position_column = if fields.len() < usual { 2 } else { 3 };
        let alleles = match kind {
            VariantFile::Bim => [fields[position_column + 1].into(), fields[position_column + 2].into()],
            VariantFile::Map => Default::default(),
        };
        let position = position(fields[position_column]).map_err(|problem| location.line(line).error(problem))?;
        Ok(Variant { id: fields[1].into(), chromosome: fields[0].into(), position, alleles, levels: None })
    })
}
