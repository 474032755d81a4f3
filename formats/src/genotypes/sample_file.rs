//! The Oxford .sample file: a line of column names, a line of their types, and a line for each sample.

use std::path::Path;

use super::sample_list::{SampleList, UNKNOWN};
use crate::{
    error::{Error, Location},
    text,
};

pub fn read(path: &Path) -> Result<SampleList, Error> {
    let text = text::read(path)?;
    let location = Location::file(path);
    let mut rows = text::lines(&text).map(|(line, text)| (line, text.split_whitespace().collect::<Vec<_>>()));
    let lacks_header = || location.error("lacks its two header lines");
    let (_, names) = rows.next().ok_or_else(lacks_header)?;
    let (types_line, types) = rows.next().ok_or_else(lacks_header)?;
    if types.len() != names.len() || types[0] != "0" {
        return Err(location.line(types_line).error("must give each column's type, as in \"0 0 0 D B\""));
    }
    let has_family = names.get(1).is_some_and(|name| name.eq_ignore_ascii_case("ID_2"));
    let father = names.iter().position(|name| *name == "father");
    let mother = names.iter().position(|name| *name == "mother");
    // `B` is the type of a case-control trait, and `P` that of a quantitative trait.
    let traits: Vec<usize> = (0..types.len()).filter(|&index| matches!(types[index], "B" | "P")).collect();

    let mut sample_list = SampleList::new(location.clone());
    sample_list.has_plink_codes = false;
    sample_list.phenotype_names = traits.iter().map(|&index| names[index].into()).collect();
    for (line, fields) in rows {
        if fields.len() != names.len() {
            let problem = format!("has {} fields where {} are expected", fields.len(), names.len());
            return Err(location.line(line).error(problem));
        }
        let optional = |column: Option<usize>| column.map_or(UNKNOWN, |index| fields[index]);
        let id = if has_family { [fields[0], fields[1]] } else { [UNKNOWN, fields[0]] };
        let phenotype = traits.first().map(|&index| fields[index]);
        sample_list.add(line, id, [optional(father), optional(mother)], phenotype)?;
    }
    sample_list.finish()
}
