//! PLINK 1's lists of samples and of variants, as specified at <https://www.cog-genomics.org/plink/1.9/formats>.

use std::path::Path;

use shared::study::Variant;

use super::Roster;
use crate::{
    MAX_VARIANTS,
    error::{Error, Place, quoted},
    text,
};

/// Splits each line at blanks, and checks that all have one number of fields: `usual` or more, or else `fewest`.
pub fn records<'a>(
    text: &'a str,
    place: &'a Place,
    [fewest, usual]: [usize; 2],
) -> impl Iterator<Item = Result<(u64, Vec<&'a str>), Error>> {
    let mut first = None;
    data_lines(text).map(move |(number, line)| {
        // Where tabs alone give enough fields, an ID may hold a space.
        let mut fields: Vec<&str> = Vec::with_capacity(usual);
        fields.extend(line.trim().split('\t').map(str::trim));
        if fields.len() < usual || fields.contains(&"") {
            fields = line.split_whitespace().collect();
        }
        let (found, expected) = (fields.len(), *first.get_or_insert(fields.len()));
        if found < fewest || found != expected {
            let expected = if expected < fewest { usual } else { expected };
            return Err(place
                .line(number)
                .error(format!("has {found} fields where {expected} are expected, separated by spaces or tabs")));
        }
        Ok((number, fields))
    })
}

fn data_lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    text::lines(text).filter(|(_, line)| !line.starts_with('#'))
}

pub fn read_fam(path: &Path) -> Result<Roster, Error> {
    let (text, place) = (text::read(path)?, Place::file(path));
    let mut roster = Roster::new(place.clone());
    for record in records(&text, &place, [6, 6]) {
        let (line, fields) = record?;
        roster.add(line, [fields[0], fields[1]], [fields[2], fields[3]], Some(fields[5]))?;
    }
    roster.finish()
}

pub fn position(text: &str) -> Result<i64, String> {
    // R writes a position of 100000 as 1e+05.
    let whole = text.parse::<f64>().ok().filter(|position| position.fract() == 0.0 && position.abs() < 1e15);
    whole.map(|position| position as i64).ok_or_else(|| format!("the position {} is not a whole number", quoted(text)))
}

/// The number of variants in the text of a list of them.
pub fn count_variants(text: &str, place: &Place) -> Result<usize, Error> {
    match data_lines(text).count() {
        0 => Err(place.error("lists no variants")),
        count if count > MAX_VARIANTS => Err(place.error(format!("is past the limit of {MAX_VARIANTS} variants"))),
        count => Ok(count),
    }
}

/// The variants of a .bim, or of a .map, which lacks the alleles. The column of centimorgans may be absent.
pub fn variants<'a>(
    text: &'a str,
    place: &'a Place,
    has_alleles: bool,
) -> impl Iterator<Item = Result<Variant, Error>> {
    let (usual, after) = if has_alleles { (6, 2) } else { (4, 0) };
    records(text, place, [usual - 1, usual]).map(move |record| {
        let (line, fields) = record?;
        let at = fields.len().min(usual) - 1 - after;
        Ok(Variant {
            id: fields[1].into(),
            chromosome: fields[0].into(),
            position: position(fields[at]).map_err(|problem| place.line(line).error(problem))?,
            alleles: [1, 2].map(|k| if has_alleles { fields[at + k].into() } else { Default::default() }),
        })
    })
}
