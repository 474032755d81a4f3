//! Reads the trait, and decides what kind it is.

use stats::{self, outcome::Outcome};
use tracing::{info, warn};

use crate::{
    error::{Error, Location, Problem, listed},
    status::{CASE_CODINGS, EVENT_CODINGS, Labels},
    table::{Column, Table},
};

/// A column of whole numbers with at most this many values is more likely to hold codes than measurements.
const FEW_VALUES: usize = 5;
/// Times that differ by less than this fraction are tied, because only rounding can have made them differ.
const SAME_TIME: f64 = 1e-12;

#[derive(Clone, Debug)]
pub enum TraitRequest {
    /// A case-control status or a quantitative trait.
    Column {
        name: Option<String>,
        case_value: Option<String>,
        control_value: Option<String>,
        quantitative: bool,
    },
    Survival {
        time: String,
        event: String,
        event_value: Option<String>,
        censored_values: Vec<String>,
    },
}

impl TraitRequest {
    /// The columns that the user named.
    pub(crate) fn columns(&self) -> Vec<&str> {
        match self {
            Self::Column { name: None, .. } => Vec::new(),
            Self::Column { name: Some(name), .. } => vec![name],
            Self::Survival { time, event, .. } => vec![time, event],
        }
    }
}

/// The column of a case-control or quantitative trait. It needs no name if the table has no other.
pub fn column_name<'a>(table: &'a Table, name: Option<&'a str>) -> Result<&'a str, Error> {
    if let Some(name) = name {
        return Ok(name);
    }
    let names = table.data_columns();
    if let [only] = names[..] {
        return Ok(only);
    }
    Err(table.location.error(format!(
        "has the columns {}; choose the trait with --pheno-name, or with --time and --event",
        listed(names, 30)
    )))
}

/// The trait of each sample of the genotype file.
#[derive(Debug)]
pub struct Trait {
    /// The trait's column. For a survival trait, it is the column of events.
    pub location: Location,
    values: Values,
}

#[derive(Debug)]
enum Values {
    Binary(Vec<Option<bool>>),
    Quantitative(Vec<Option<f64>>),
    Survival { times: Vec<Option<f64>>, events: Vec<Option<bool>> },
}

impl Trait {
    /// `sample_rows` has each sample's row of the table, if it has one.
    pub fn from_table(table: &Table, sample_rows: &[Option<usize>], request: &TraitRequest) -> Result<Self, Error> {
        match request {
            TraitRequest::Column { name, .. } => {
                let name = column_name(table, name.as_deref())?;
                Self::from_column(table.column(name, sample_rows)?, request, false)
            }
            TraitRequest::Survival { time, event, event_value, censored_values } => {
                let time_column = table.column(time, sample_rows)?;
                let labels = Labels::new(table.column(event, sample_rows)?);
                let times = survival_times(&time_column)?;
                let event_label = match event_value {
                    Some(value) => labels.named("--event-value", value)?,
                    // All 1 means no censoring, unless the people without genotypes show that 2 is the event.
                    None if labels.all_within(&["1"]) && table.any_row_has(event, "2") => "2".into(),
                    None => match labels.conventional(EVENT_CODINGS) {
                        Some(label) => label.into(),
                        None => return Err(labels.unclear("say which value is an event with --event-value")),
                    },
                };
                let events = events(&labels, &event_label, censored_values)?;
                Ok(Self { location: labels.column.location, values: Values::Survival { times, events } })
            }
        }
    }

    /// With PLINK's codes, 1 is a control, 2 a case and 0 missing, and any other number makes the trait quantitative.
    pub fn from_column(column: Column, request: &TraitRequest, has_plink_codes: bool) -> Result<Self, Error> {
        let TraitRequest::Column { case_value, control_value, quantitative, .. } = request else {
            return Err(column.location.error("holds no survival times; give a table with --pheno"));
        };
        let labels = Labels::new(column);
        let case_label = match case_value {
            Some(value) => Some(labels.named("--case-value", value)?),
            None if *quantitative => None,
            None if has_plink_codes && labels.all_within(&["0", "1", "2"]) => Some("2".into()),
            None => labels.conventional(CASE_CODINGS).map(String::from),
        };
        let values = if let Some(case_label) = case_label {
            Values::Binary(cases(&labels, &case_label, control_value.as_deref(), has_plink_codes)?)
        } else if *quantitative || !looks_like_codes(&labels) {
            Values::Quantitative(measurements(&labels.column)?)
        } else {
            return Err(labels.unclear(
                "say which value is a case with --case-value, or that it is a measurement with --quantitative",
            ));
        };
        Ok(Self { location: labels.column.location, values })
    }

    pub fn is_known(&self, sample: usize) -> bool {
        match &self.values {
            Values::Binary(cases) => cases[sample].is_some(),
            Values::Quantitative(values) => values[sample].is_some(),
            Values::Survival { times, events } => times[sample].is_some() && events[sample].is_some(),
        }
    }

    /// The number of samples that are a case here and a control in `other_cases`, or the reverse.
    pub fn disagreements(&self, other_cases: impl Iterator<Item = Option<bool>>) -> usize {
        let Values::Binary(cases) = &self.values else { return 0 };
        let pairs = cases.iter().zip(other_cases).filter_map(|(is_case, other)| is_case.zip(other));
        pairs.filter(|(is_case, other)| is_case != other).count()
    }

    /// The trait of the kept samples, which must vary.
    pub fn outcome(&self, kept: &[u32]) -> Result<Outcome, Error> {
        let outcome = match &self.values {
            Values::Binary(cases) => binary_outcome(of_samples(cases, kept)),
            Values::Quantitative(values) => quantitative_outcome(of_samples(values, kept)),
            Values::Survival { times, events } => survival_outcome(of_samples(times, kept), of_samples(events, kept)),
        };
        outcome.map_err(|problem| self.location.error(problem))
    }
}

/// Whether each sample is a case. Unless the user names the controls' value, every other value is a control.
fn cases(
    labels: &Labels,
    case_label: &str,
    control_value: Option<&str>,
    has_plink_codes: bool,
) -> Result<Vec<Option<bool>>, Error> {
    let control_label = control_value.map(|value| labels.named("--control-value", value)).transpose()?;
    if !has_plink_codes && control_label.is_none() && labels.distinct_count() > 2 {
        warn!(
            "{}: every other value is a control; to leave some out as missing, name the controls with --control-value",
            labels.column.location
        );
    }
    let zero_is_missing = has_plink_codes && (case_label == "2" || labels.contains("2"));
    Ok(labels.statuses(["control", "case"], |label| {
        let is_control = match &control_label {
            Some(control_label) => label == control_label,
            None => !(label == "0" && zero_is_missing),
        };
        status(label == case_label, is_control)
    }))
}

fn looks_like_codes(labels: &Labels) -> bool {
    let are_whole = labels.column.present().filter_map(|cell| cell.number()).all(|number| number.fract() == 0.0);
    let count = labels.distinct_count();
    count <= 2 || (are_whole && count <= FEW_VALUES) || !labels.column.is_mostly_numbers()
}

fn measurements(column: &Column) -> Result<Vec<Option<f64>>, Error> {
    let values = column.numbers("write NA for a missing value")?;
    info!("{}: a quantitative trait, with {} values", column.location, values.iter().flatten().count());
    Ok(values)
}

fn survival_times(column: &Column) -> Result<Vec<Option<f64>>, Error> {
    let times = column.numbers("write NA for a missing time")?;
    if let Some(cell) = column.present().find(|cell| cell.number().is_some_and(|time| time < 0.0)) {
        return Err(column.refuse(cell, "is negative, and a survival time cannot be; write NA for a missing time"));
    }
    Ok(times)
}

/// Whether each sample had the event. Unless the user lists the censored values, every other value is censored.
fn events(labels: &Labels, event_label: &str, censored_values: &[String]) -> Result<Vec<Option<bool>>, Error> {
    let censored_labels: Vec<String> =
        censored_values.iter().map(|value| labels.named("--censored-value", value)).collect::<Result<_, _>>()?;
    // Several numbers are competing events, but one of several words may mean that the outcome is unknown.
    let has_words = labels.column.present().any(|cell| cell.number().is_none());
    if censored_labels.is_empty() && labels.distinct_count() > 2 && has_words {
        return Err(labels.unclear("list the values that are censored in --censored-value; the rest are then missing"));
    }
    Ok(labels.statuses(["censored", "event"], |label| {
        let is_censored = censored_labels.is_empty() || censored_labels.iter().any(|censored| censored == label);
        status(label == event_label, is_censored)
    }))
}

/// A label that fits both states is a case or an event, and one that fits neither is missing.
fn status(is_case_or_event: bool, is_control_or_censored: bool) -> Option<bool> {
    if is_case_or_event {
        Some(true)
    } else if is_control_or_censored {
        Some(false)
    } else {
        None
    }
}

fn of_samples<T: Copy>(values: &[Option<T>], samples: &[u32]) -> Vec<T> {
    samples.iter().filter_map(|&sample| values[sample as usize]).collect()
}

fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|&value| value == values[0])
}

fn binary_outcome(is_case: Vec<bool>) -> Result<Outcome, Problem> {
    let samples = is_case.len();
    let cases = is_case.iter().filter(|&&is_case| is_case).count();
    let controls = samples - cases;
    if cases == 0 || controls == 0 {
        return Err(format!(
            "the trait has only one class among the {samples} samples ({cases} cases, {controls} controls), \
             and a scan needs both; if the column uses another coding, name the cases with --case-value"
        ));
    }
    info!("analysing {samples} samples: {cases} cases and {controls} controls");
    Ok(Outcome::Binary(is_case))
}

fn quantitative_outcome(values: Vec<f64>) -> Result<Outcome, Problem> {
    let samples = values.len();
    if is_constant(&values) {
        return Err(format!("all {samples} samples have the same value, and a scan needs a trait that varies"));
    }
    info!("analysing {samples} samples, with a mean of {:.6}", stats::mean(&values));
    Ok(Outcome::Quantitative(values))
}

fn survival_outcome(times: Vec<f64>, events: Vec<bool>) -> Result<Outcome, Problem> {
    let samples = events.len();
    let event_count = events.iter().filter(|&&has_event| has_event).count();
    let censored = samples - event_count;
    if event_count == 0 {
        return Err(format!(
            "no events: all {samples} samples are censored; \
             if the column uses another coding, name the events with --event-value"
        ));
    }
    if censored == 0 && is_constant(&times) {
        return Err(format!("all {samples} samples have an event at the same time, and a scan needs times that vary"));
    }
    info!("analysing {samples} samples: {event_count} events and {censored} censored");
    Ok(Outcome::Survival { times: with_exact_ties(times), events })
}

/// Gives times that are tied within [`SAME_TIME`] the value of the earliest of them.
fn with_exact_ties(mut times: Vec<f64>) -> Vec<f64> {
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
