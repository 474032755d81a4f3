//! The columns of a survival trait.

use crate::{
    error::Error,
    no_answer::Codes,
    scrutiny::Scrutiny,
    status::{self, EVENT_CODINGS, Labels},
    table::{Cell, Column},
};

pub const OUTCOMES: [&str; 2] = ["censored samples", "samples with an event"];
/// Times that differ by less than this fraction are tied, because only rounding can have made them differ.
pub const SAME_TIME: f64 = 1e-12;
/// A column that has one of these words in its name may have a 1, or a yes, where there was no event.
const OPPOSITES_OF_EVENT: [&str; 9] =
    ["cnsr", "cens", "censor", "censored", "censoring", "censorship", "alive", "living", "survived"];
/// A spreadsheet's numbers for the days from 1990 to 2050. As a duration, each would be over 90 years.
const SPREADSHEET_DAYS: std::ops::Range<f64> = 32_874.0..54_789.0;

/// Whether a cell is written like 2011-03-01, 01/03/2011 or 20110301.
fn is_date(cell: Cell) -> bool {
    let parts: Vec<Option<u32>> = cell.text.split(['-', '/', '.']).map(|part| part.parse().ok()).collect();
    match parts[..] {
        [Some(_), Some(_), Some(_)] => true,
        [Some(date)] => {
            (1900..2100).contains(&(date / 10_000))
                && (1..=12).contains(&(date / 100 % 100))
                && (1..=31).contains(&(date % 100))
        }
        _ => false,
    }
}

fn check_not_dates(column: &Column) -> Result<(), Error> {
    let is_day = |cell: Cell| cell.number().is_some_and(|day| SPREADSHEET_DAYS.contains(&day));
    match column.present().next() {
        Some(first) if column.present().all(is_date) || column.present().all(is_day) => {
            Err(column
                .refuse(first, "is a date, as all the column's values are; give the time since each sample's start"))
        }
        _ => Ok(()),
    }
}

pub fn times(column: &Column, codes: &Codes) -> Result<Vec<Option<f64>>, Error> {
    codes.scrutiny.doubt(check_not_dates(column))?;
    let times = column.numbers("write NA for a missing time")?;
    if let Some(cell) = column.present().find(|cell| cell.number().is_some_and(|time| time < 0.0)) {
        let problem = "is negative, and a survival time cannot be; write NA for it, or name it in --missing-value";
        return Err(column.refuse(cell, problem));
    }
    codes.check_measurements(column)?;
    Ok(times)
}

/// The labels that mark an event. `others_have_two` says whether any row of the table has a 2, genotyped or not.
pub fn event_labels(
    labels: &Labels,
    event_value: Option<&str>,
    others_have_two: bool,
    scrutiny: Scrutiny,
) -> Result<Vec<String>, Error> {
    if let Some(value) = event_value {
        return labels.named("--event-value", value);
    }
    let name = labels.column.name.to_lowercase();
    let is_opposite = name.split(|c: char| !c.is_alphabetic()).any(|word| OPPOSITES_OF_EVENT.contains(&word));
    // Words such as "dead" say what they mean, whatever the column is called.
    if is_opposite && labels.conventional(&[]).is_some() {
        let problem = "is named for the opposite of an event, so its values could be read either way round; say which \
                       marks an event with --event-value (0, in CDISC's convention)";
        scrutiny.doubt(Err(labels.column.location.error(problem)))?;
    }
    // All 1 means no censoring, unless the people without genotypes show that 2 is the event.
    if labels.all_within(&["1"]) && others_have_two {
        return Ok(vec!["2".into()]);
    }
    match labels.conventional(EVENT_CODINGS) {
        Some(label) => Ok(vec![label.into()]),
        None => Err(labels.unclear("say which values are events with --event-value")),
    }
}

/// Whether each sample had the event. Unless the user lists the censored values, the one other value is censored.
pub fn events(
    labels: &Labels,
    event_labels: &[String],
    censored_values: &[String],
    scrutiny: Scrutiny,
) -> Result<Vec<Option<bool>>, Error> {
    let mut censored_labels = Vec::new();
    for value in censored_values {
        censored_labels.extend(labels.named("--censored-value", value)?);
    }
    // Another value may be a competing event, or may mean that the outcome is unknown.
    if censored_labels.is_empty() && labels.count_besides(event_labels) > 1 {
        let remedy = "list the values that are censored in --censored-value; the rest are then missing";
        scrutiny.doubt(Err(labels.unclear(remedy)))?;
    }
    Ok(labels.statuses(["censored", "event"], |label| {
        let is_censored = censored_labels.is_empty() || censored_labels.iter().any(|censored| censored == label);
        status::of(event_labels.iter().any(|event| event == label), is_censored)
    }))
}

/// Gives times that are tied within [`SAME_TIME`] the value of the earliest of them.
pub fn with_exact_ties(mut times: Vec<f64>) -> Vec<f64> {
    let mut sorted: Vec<&mut f64> = times.iter_mut().collect();
    sorted.sort_by(|a, b| a.total_cmp(b));
    let mut earliest_of_tie = 0.0;
    for time in sorted {
        if *time - earliest_of_tie > SAME_TIME * *time {
            earliest_of_tie = *time;
        }
        *time = earliest_of_tie;
    }
    times
}
