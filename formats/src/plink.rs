//! PLINK 1's binary files, as specified at <https://www.cog-genomics.org/plink/1.9/formats>.

mod bed;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

pub use bed::Bed;
use shared::study::{Input, SampleId, Variant};

use crate::{
    MAX_SAMPLES, MAX_VARIANTS,
    error::{Error, Place, quoted},
    table::{Cell, Column},
    text,
};

/// One of the three files.
pub fn path(prefix: &Path, extension: &str) -> Result<PathBuf, Error> {
    let mut path = prefix.as_os_str().to_owned();
    path.push(format!(".{extension}"));
    let path = PathBuf::from(path);
    if !path.exists() && prefix.extension().is_some_and(|own| ["bed", "bim", "fam"].iter().any(|known| own == *known)) {
        let problem = format!("--bfile takes the files' common prefix, here {}", prefix.with_extension("").display());
        return Err(Place::file(prefix).error(problem));
    }
    Ok(path)
}

/// Splits each line at blanks, and checks that all have one number of fields, from `fewest` up.
fn records<'a>(
    text: &'a str,
    place: &'a Place,
    fewest: usize,
    limit: usize,
) -> impl Iterator<Item = Result<(u64, Vec<&'a str>), Error>> {
    let mut first = None;
    text::lines(text).filter(|(_, line)| !line.starts_with('#')).enumerate().map(move |(index, (number, line))| {
        // Where tabs alone give enough fields, an ID may hold a space.
        let mut fields: Vec<&str> = line.trim().split('\t').map(str::trim).collect();
        if fields.len() < 6 || fields.contains(&"") {
            fields = line.split_whitespace().collect();
        }
        let (found, expected) = (fields.len(), *first.get_or_insert(fields.len()));
        let refuse = |problem: String| Err(place.line(number).error(problem));
        if index == limit {
            refuse(format!("is past the limit of {limit} lines"))
        } else if found < fewest || found != expected {
            let expected = if expected < fewest { 6 } else { expected };
            refuse(format!("has {found} fields where {expected} are expected, separated by spaces or tabs"))
        } else {
            Ok((number, fields))
        }
    })
}

pub struct Fam {
    pub place: Place,
    pub input: Input,
    pub samples: Vec<SampleId>,
    phenotypes: Vec<(u64, String)>,
}

impl Fam {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let ((text, input), place) = (text::read("fam", path)?, Place::file(path));
        let (mut samples, mut phenotypes, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
        for record in records(&text, &place, 6, MAX_SAMPLES) {
            let (line, fields) = record?;
            if let Some(earlier) = lines.insert((fields[0], fields[1]), line) {
                let id = quoted(&fields[..2].join(" "));
                return Err(place
                    .line(line)
                    .error(format!("repeats the sample {id} from line {earlier}; give each its own FID and IID")));
            }
            samples.push(SampleId { family: fields[0].into(), individual: fields[1].into() });
            phenotypes.push((line, fields[5].into()));
        }
        if samples.is_empty() {
            return Err(place.error("lists no samples"));
        }
        tracing::info!("{place}: {} samples", samples.len());
        Ok(Self { place, input, samples, phenotypes })
    }

    pub fn phenotypes(&self) -> Result<Column<'_>, Error> {
        const NAME: &str = "phenotype";
        Column::plain(
            self.place.column(NAME),
            NAME,
            self.phenotypes.iter().map(|(line, text)| Cell { line: *line, text }),
        )
    }

    /// Each sample's case status, where it has one in PLINK's coding.
    pub fn cases(&self) -> impl Iterator<Item = Option<bool>> {
        self.phenotypes.iter().map(|(_, text)| matches!(text.as_str(), "1" | "2").then(|| text == "2"))
    }
}

/// The column of centimorgans may be absent.
pub fn read_bim(path: &Path) -> Result<(Vec<Variant>, Input), Error> {
    let ((text, input), place) = (text::read("bim", path)?, Place::file(path));
    let mut variants = Vec::new();
    for record in records(&text, &place, 5, MAX_VARIANTS) {
        let (line, fields) = record?;
        let [position, first, second] = [0, 1, 2].map(|k| fields[fields.len().min(6) - 3 + k]);
        // R writes a position of 100000 as 1e+05.
        let whole = position.parse::<f64>().ok().filter(|position| position.fract() == 0.0 && position.abs() < 1e15);
        let position = whole.ok_or_else(|| {
            place.line(line).error(format!("the position {} is not a whole number", quoted(position)))
        })?;
        let alleles = [first.into(), second.into()];
        variants.push(Variant {
            id: fields[1].into(),
            chromosome: fields[0].into(),
            position: position as i64,
            alleles,
        });
    }
    if variants.is_empty() {
        return Err(place.error("lists no variants"));
    }
    tracing::info!("{place}: {} variants", variants.len());
    Ok((variants, input))
}
