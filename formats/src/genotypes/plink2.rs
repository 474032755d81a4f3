//! PLINK 2's lists of samples and of variants, as specified at <https://www.cog-genomics.org/plink/2.0/formats>.

use std::path::Path;

use shared::study::{Text, Variant};

use super::{Roster, plink, roster::NONE};
use crate::{
    error::{Error, Place},
    lines::{self, Lines, string},
    text,
};

/// Without a header, the file is a .fam.
pub fn read_psam(path: &Path) -> Result<Roster, Error> {
    let (text, place) = (text::read(path)?, Place::file(path));
    let is_header = |line: &str| line.starts_with("#FID") || line.starts_with("#IID");
    let Some((_, header)) =
        text::lines(&text).take_while(|(_, line)| line.starts_with('#')).find(|(_, line)| is_header(line))
    else {
        return plink::read_fam(path);
    };
    let names: Vec<&str> = header[1..].split_whitespace().collect();
    let column = |name| names.iter().position(|own| *own == name);
    let traits: Vec<usize> =
        (0..names.len()).filter(|&k| !["FID", "IID", "SID", "PAT", "MAT", "SEX"].contains(&names[k])).collect();
    let [family, individual, father, mother] = ["FID", "IID", "PAT", "MAT"].map(column);
    let individual = individual.ok_or_else(|| place.error("has no column IID"))?;
    let mut roster = Roster::new(place.clone());
    roster.phenotype_names = traits.iter().map(|&k| names[k].into()).collect();
    for record in plink::records(&text, &place, [names.len(); 2]) {
        let (line, fields) = record?;
        let [family, father, mother] = [family, father, mother].map(|column| column.map_or(NONE, |k| fields[k]));
        roster.add(line, [family, fields[individual]], [father, mother], traits.first().map(|&k| fields[k]))?;
    }
    roster.finish()
}

/// A variant, whose calls count its first alternate allele, and its number of alleles.
pub fn variant([chromosome, position, id, reference, alternates]: [&[u8]; 5]) -> Result<(Variant, usize), String> {
    let alleles: [Text; 2] = [alternates, reference].map(string);
    let variant = Variant {
        id: string(id),
        chromosome: string(chromosome),
        position: plink::position(&string(position))?,
        alleles,
    };
    Ok((variant, 2 + memchr::memchr_iter(b',', alternates).count()))
}

/// The variants of a .pvar. Without a header, the file is a .bim.
pub struct Pvar {
    lines: Lines,
    /// Of `CHROM`, `POS`, `ID`, `REF` and `ALT`.
    columns: [usize; 5],
}

impl Pvar {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (mut lines, place, mut columns) = (Lines::open(path)?, Place::file(path), None);
        while columns.is_none()
            && let Some((number, line)) = lines.peek()?
        {
            if !line.starts_with(b"#") {
                columns = Some(if lines::words(line).count() == 5 { [0, 2, 1, 4, 3] } else { [0, 3, 1, 5, 4] });
                break;
            } else if line.starts_with(b"#CHROM") {
                let column = |name: &str| lines::words(line).position(|own| own == name.as_bytes());
                let found: Option<Vec<usize>> = ["#CHROM", "POS", "ID", "REF", "ALT"].into_iter().map(column).collect();
                let lacking = || place.line(number).error("lacks one of the columns POS, ID, REF and ALT");
                columns = Some(found.and_then(|found| found.try_into().ok()).ok_or_else(lacking)?);
            }
            lines.skip();
        }
        Ok(Self { lines, columns: columns.unwrap_or_default() })
    }

    /// The next variant, and its number of alleles.
    pub fn next(&mut self) -> Result<Option<(Variant, usize)>, Error> {
        let Some((number, line)) = self.lines.peek()? else { return Ok(None) };
        let mut fields: [&[u8]; 5] = Default::default();
        for (column, word) in lines::words(line).enumerate().take(self.columns.iter().max().map_or(0, |last| last + 1))
        {
            self.columns
                .iter()
                .zip(&mut fields)
                .filter(|(own, _)| **own == column)
                .for_each(|(_, field)| *field = word);
        }
        let parsed = if fields.iter().any(|field| field.is_empty()) {
            Err("has too few fields".into())
        } else {
            variant(fields)
        };
        self.lines.skip();
        parsed.map(Some).map_err(|problem| self.lines.place.line(number).error(problem))
    }
}
