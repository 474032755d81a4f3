//! Reads the trait, and decides what kind it is.

mod survival;

use stats::{self, outcome::Outcome, survival::Lifetimes};
use tracing::info;

use crate::{
    error::{Error, Location, Problem},
    join::JoinedTable,
    no_answer::Codes,
    scrutiny::Scrutiny,
    status::{self, CASE_CODINGS, Labels},
    table::Column,
    trait_request::TraitRequest,
};

pub use self::survival::{SAME_TIME, with_exact_ties};

/// A column of whole numbers with at most this many values is more likely to hold codes than measurements.
const FEW_VALUES: usize = 5;
/// Fewer samples of one outcome than this may all lack a value by chance.
const FEWEST_TO_JUDGE: usize = 5;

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
    pub fn from_table(table: &JoinedTable, request: &TraitRequest, codes: &Codes) -> Result<Self, Error> {
        let columns = table.trait_columns(request)?;
        let TraitRequest::Survival { event_value, censored_values, .. } = request else {
            return Self::from_column(table.column(columns[0])?, request, false, codes);
        };
        let time_column = codes.without_named(table.column(columns[0])?);
        let labels = Labels::new(codes.without_missing(table.column(columns[1])?));
        let times = survival::times(&time_column, codes)?;
        let others_have_two = table.table.any_row_has(columns[1], "2");
        let event_labels = survival::event_labels(&labels, event_value.as_deref(), others_have_two, codes.scrutiny)?;
        let events = survival::events(&labels, &event_labels, censored_values, codes.scrutiny)?;
        let is_known = |sample: usize| times[sample].is_some();
        codes.scrutiny.doubt(check_both_known(&time_column.location, &events, survival::OUTCOMES, is_known))?;
        Ok(Self { location: labels.column.location, values: Values::Survival { times, events } })
    }

    /// With PLINK's codes, 1 is a control, 2 a case and 0 missing, and any other number makes the trait quantitative.
    pub fn from_column(
        column: Column,
        request: &TraitRequest,
        has_plink_codes: bool,
        codes: &Codes,
    ) -> Result<Self, Error> {
        let TraitRequest::Column { case_value, control_value, quantitative, .. } = request else {
            return Err(column.location.error("holds no survival times; give a table with --pheno"));
        };
        let minus_nine = if has_plink_codes { Ok(()) } else { codes.check_minus_nine(&column) };
        let labels = Labels::new(codes.without_missing(column));
        let case_labels = match case_value {
            Some(value) => Some(labels.named("--case-value", value)?),
            None if *quantitative => None,
            None if has_plink_codes && labels.all_within(&["0", "1", "2"]) => Some(vec!["2".into()]),
            None => labels.conventional(CASE_CODINGS).map(|label| vec![label.into()]),
        };
        let values = if let Some(case_labels) = case_labels {
            Values::Binary(cases(&labels, &case_labels, control_value.as_deref(), has_plink_codes, codes.scrutiny)?)
        } else if *quantitative || !looks_like_status(&labels, codes) {
            minus_nine?;
            codes.check_measurements(&labels.column)?;
            Values::Quantitative(measurements(&labels.column)?)
        } else {
            return Err(labels.unclear(
                "say which values are cases and controls with --case-value and --control-value, or that it is a \
                 measurement with --quantitative",
            ));
        };
        Ok(Self { location: labels.column.location, values })
    }

    /// Refuses a column that has values for only one of the trait's two outcomes.
    pub fn check_both_known(&self, location: &Location, is_known: impl Fn(usize) -> bool) -> Result<(), Error> {
        match &self.values {
            Values::Binary(cases) => check_both_known(location, cases, ["controls", "cases"], is_known),
            Values::Survival { events, .. } => check_both_known(location, events, survival::OUTCOMES, is_known),
            Values::Quantitative(_) => Ok(()),
        }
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

/// Whether each sample is a case. Unless the user names the controls' values, the one other value is a control.
fn cases(
    labels: &Labels,
    case_labels: &[String],
    control_value: Option<&str>,
    has_plink_codes: bool,
    scrutiny: Scrutiny,
) -> Result<Vec<Option<bool>>, Error> {
    let control_labels = control_value.map(|value| labels.named("--control-value", value)).transpose()?;
    let zero_is_missing = has_plink_codes && (case_labels == ["2"] || labels.contains("2"));
    let missing_labels = usize::from(zero_is_missing && labels.contains("0"));
    if control_labels.is_none() && labels.count_besides(case_labels) > 1 + missing_labels {
        scrutiny
            .doubt(Err(labels.unclear("list the controls' values in --control-value; the rest are then missing")))?;
    }
    Ok(labels.statuses(["control", "case"], |label| {
        let is_control = match &control_labels {
            Some(control_labels) => control_labels.iter().any(|control| control == label),
            None => !(label == "0" && zero_is_missing),
        };
        status::of(case_labels.iter().any(|case| case == label), is_control)
    }))
}

/// Whether a column is more likely to hold categories than measurements.
fn looks_like_status(labels: &Labels, codes: &Codes) -> bool {
    let are_whole = labels.column.present().filter_map(|cell| cell.number()).all(|number| number.fract() == 0.0);
    let count = labels.distinct_count();
    let suspects = if codes.scrutiny == Scrutiny::Fresh { codes.suspects(&labels.column).len() } else { 0 };
    count - suspects <= 2 || (are_whole && count <= FEW_VALUES) || !labels.column.is_mostly_numbers()
}

/// Refuses a column that is missing for nearly all of one outcome, and is there for most of the other. Leaving out
/// those samples would leave a cohort that was chosen by its outcome.
fn check_both_known(
    location: &Location,
    statuses: &[Option<bool>],
    outcomes: [&str; 2],
    is_known: impl Fn(usize) -> bool,
) -> Result<(), Error> {
    let mut sizes = [0; 2];
    let mut known = [0; 2];
    for (sample, status) in statuses.iter().enumerate() {
        if let Some(status) = *status {
            sizes[usize::from(status)] += 1;
            known[usize::from(status)] += usize::from(is_known(sample));
        }
    }
    for (own, other) in [(0, 1), (1, 0)] {
        if sizes[own] >= FEWEST_TO_JUDGE && 10 * known[own] <= sizes[own] && 2 * known[other] > sizes[other] {
            return Err(location.error(format!(
                "has no value for {} of the {} {}, so the samples that are left would be chosen by their outcome; \
                 fill it in (for a censored time, with the last follow-up), or use another column",
                sizes[own] - known[own],
                sizes[own],
                outcomes[own]
            )));
        }
    }
    Ok(())
}

fn measurements(column: &Column) -> Result<Vec<Option<f64>>, Error> {
    let values = column.numbers("write NA for a missing value")?;
    info!("{}: a quantitative trait, with {} values", column.location, values.iter().flatten().count());
    Ok(values)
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
    Ok(Outcome::binary(is_case))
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
    Ok(Outcome::Survival(Lifetimes::new(survival::with_exact_ties(times), events)))
}
