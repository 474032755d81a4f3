//! Writes the table of traits and covariates.

use std::io::{self, Write};

use shared::study::{Covariate, SampleId};
use stats::outcome::TraitKind;

use crate::people::{AGE, People, SEX};

const DISEASE: &str = "disease";
const YEARS: &str = "years";
const DIED: &str = "died";
const LEVEL: &str = "level";

struct Column<'a> {
    name: &'a str,
    values: Vec<String>,
}

/// The names of the columns that hold a trait.
pub fn trait_columns(kind: TraitKind) -> &'static [&'static str] {
    match kind {
        TraitKind::Binary => &[DISEASE],
        TraitKind::Survival => &[YEARS, DIED],
        TraitKind::Quantitative => &[LEVEL],
    }
}

/// Whether a name belongs to an ID column or a trait column, so that no covariate may have it.
pub fn is_reserved(name: &str) -> bool {
    ["FID", "IID", DISEASE, YEARS, DIED, LEVEL].iter().any(|reserved| reserved.eq_ignore_ascii_case(name))
}

pub fn write_table(people: &People, to: &mut dyn Write) -> io::Result<()> {
    let mut columns = vec![
        Column::of_flags(DISEASE, &people.cases),
        Column::of_numbers(YEARS, &people.times),
        Column::of_flags(DIED, &people.events),
        Column::of_numbers(LEVEL, &people.quantities),
        Column::of_numbers("entry", &people.entries),
        Column { name: "centre", values: people.centres.iter().map(|centre| format!("c{}", centre + 1)).collect() },
        Column::of_flags("exposed", &people.are_exposed),
    ];
    // A trait that was not simulated has no values.
    columns.retain(|column| !column.values.is_empty());
    columns.extend(people.covariates.iter().map(Column::of_covariate));

    let names: String = columns.iter().flat_map(|column| ["\t", column.name]).collect();
    writeln!(to, "FID\tIID{names}")?;
    for (sample, SampleId { family, individual }) in people.ids().enumerate() {
        let values: String = columns.iter().flat_map(|column| ["\t", &column.values[sample]]).collect();
        writeln!(to, "{family}\t{individual}{values}")?;
    }
    to.flush()
}

impl<'a> Column<'a> {
    fn of_numbers(name: &'a str, numbers: &[f64]) -> Self {
        Self { name, values: numbers.iter().map(f64::to_string).collect() }
    }

    fn of_flags(name: &'a str, flags: &[bool]) -> Self {
        Self { name, values: flags.iter().map(|&flag| u8::from(flag).to_string()).collect() }
    }

    fn of_covariate(covariate: &'a Covariate) -> Self {
        let text = |&value: &f64| match covariate.name.as_str() {
            AGE => format!("{:.3}", 60.0 + 10.0 * value),
            SEX if value > 0.5 => "male".into(),
            SEX => "female".into(),
            _ => value.to_string(),
        };
        Self { name: &covariate.name, values: covariate.values.iter().map(text).collect() }
    }
}
