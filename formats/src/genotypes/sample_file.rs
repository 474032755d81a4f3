//! The Oxford .sample file: a line of names, a line of their types, and a line for each sample.

use std::path::Path;

use super::{Roster, roster::NONE};
use crate::{
    error::{Error, Place},
    text,
};

pub fn read(path: &Path) -> Result<Roster, Error> {
    let (text, place) = (text::read(path)?, Place::file(path));
    let mut records = text::lines(&text).map(|(line, fields)| (line, fields.split_whitespace().collect::<Vec<_>>()));
    let (Some((_, names)), Some((line, types))) = (records.next(), records.next()) else {
        return Err(place.error("lacks its two header lines"));
    };
    if types.len() != names.len() || types[0] != "0" {
        return Err(place.line(line).error("must give each column's type, as in \"0 0 0 D B\""));
    }
    let has_family = names.get(1).is_some_and(|name| name.eq_ignore_ascii_case("ID_2"));
    let traits: Vec<usize> = (0..types.len()).filter(|&k| matches!(types[k], "B" | "P")).collect();
    let parents = ["father", "mother"].map(|parent| names.iter().position(|name| *name == parent));
    let mut roster = Roster::new(place.clone());
    (roster.has_plink_codes, roster.phenotype_names) = (false, traits.iter().map(|&k| names[k].into()).collect());
    for (line, fields) in records {
        if fields.len() != names.len() {
            return Err(place.line(line).error(format!(
                "has {} fields where {} are expected",
                fields.len(),
                names.len()
            )));
        }
        let id = if has_family { [fields[0], fields[1]] } else { [NONE, fields[0]] };
        roster.add(
            line,
            id,
            parents.map(|column| column.map_or(NONE, |k| fields[k])),
            traits.first().map(|&k| fields[k]),
        )?;
    }
    roster.finish()
}
