//! Reads the trait, and decides what kind it is.

use shared::{job::Outcome, method::TraitKind};
use tracing::{info, warn};

use crate::{
    error::{Error, Place, listed},
    status::{CASE_WORDS, EVENT_WORDS, Labels},
    table::{Column, Table},
};

/// Whole numbers with at most this many values are more likely codes than measurements.
const FEW_VALUES: usize = 5;
/// Times closer than this share of their size differ only by the rounding of whatever computed them.
const SAME_TIME: f64 = 1e-12;
const CLASSES: [&str; 2] = ["control", "case"];

#[derive(Clone, Debug)]
pub enum TraitRequest {
    /// A case status or a quantity.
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

/// The trait of each sample of the genotype file.
#[derive(Debug)]
pub struct Trait {
    /// Where the status or quantity came from.
    pub place: Place,
    kind: TraitKind,
    status: Vec<Option<bool>>,
    values: Vec<Option<f64>>,
}

impl TraitRequest {
    pub(crate) fn columns(&self) -> Vec<&str> {
        match self {
            Self::Column { name, .. } => name.as_deref().into_iter().collect(),
            Self::Survival { time, event, .. } => vec![time, event],
        }
    }
}

/// The column that holds a status or quantity, named or not.
pub fn column_name<'a>(table: &'a Table, name: Option<&'a str>) -> Result<&'a str, Error> {
    match (name, &table.data_columns()[..]) {
        (Some(name), _) | (None, &[name]) => Ok(name),
        (None, names) => Err(table.place.error(format!(
            "has the columns {}; choose the trait with --pheno-name, or with --time and --event",
            listed(names.iter().copied(), 30)
        ))),
    }
}

impl Trait {
    pub fn from_table(table: &Table, rows: &[Option<usize>], request: &TraitRequest) -> Result<Self, Error> {
        match request {
            TraitRequest::Column { name, .. } => {
                Self::from_column(table.column(column_name(table, name.as_deref())?, rows)?, request, false)
            }
            TraitRequest::Survival { time, event, event_value, censored_values } => {
                let (times, labels) = (table.column(time, rows)?, Labels::new(table.column(event, rows)?));
                let values = times.numbers("write NA for a missing time")?;
                if let Some(cell) = times.present().find(|cell| cell.number() < Some(0.0)) {
                    return Err(
                        times.refuse(cell, "is negative, and a survival time cannot be; write NA for a missing time")
                    );
                }
                let happened = match event_value {
                    Some(value) => labels.named("--event-value", value)?,
                    // All 1 means no censoring, unless the people without genotypes show that 2 is the event.
                    None if labels.all_within(&["1"]) && table.any_row_has(event, "2") => "2".into(),
                    None => labels
                        .conventional(EVENT_WORDS)
                        .ok_or_else(|| labels.unclear("say which value is an event with --event-value"))?
                        .into(),
                };
                let censored = censored_values
                    .iter()
                    .map(|value| labels.named("--censored-value", value))
                    .collect::<Result<Vec<_>, _>>()?;
                // Several numbers are competing events, but among several words one may mean that nobody knows.
                if censored.is_empty()
                    && labels.seen.len() > 2
                    && labels.column.present().any(|cell| cell.number().is_none())
                {
                    return Err(labels
                        .unclear("list the values that are censored in --censored-value; the rest are then missing"));
                }
                let is_known =
                    |label: &str| label == happened || censored.is_empty() || censored.iter().any(|own| own == label);
                let status = labels.code(["censored", "event"], |label| is_known(label).then_some(label == happened));
                Ok(Self { place: labels.column.place, kind: TraitKind::Survival, status, values })
            }
        }
    }

    /// In a .fam, 1 is a control, 2 a case and 0 missing, and any other number makes the column a quantity.
    pub fn from_column(column: Column, request: &TraitRequest, is_fam: bool) -> Result<Self, Error> {
        let TraitRequest::Column { case_value, control_value, quantitative, .. } = request else {
            return Err(column.place.error("holds no survival times; give a table with --pheno"));
        };
        let labels = Labels::new(column);
        let (place, plink_codes) = (labels.column.place.clone(), labels.all_within(&["0", "1", "2"]));
        let case = match case_value {
            Some(value) => Some(labels.named("--case-value", value)?),
            None if *quantitative => None,
            None if is_fam && plink_codes => Some("2".into()),
            None => labels.conventional(CASE_WORDS).map(String::from),
        };
        if let Some(case) = case {
            let control = control_value.as_ref().map(|value| labels.named("--control-value", value)).transpose()?;
            let zero_is_missing =
                is_fam && (case == "2" || labels.seen.contains_key("2")) && case != "0" && control.is_none();
            if !is_fam && control.is_none() && labels.seen.len() > 2 {
                warn!(
                    "{place}: every other value is a control; to leave some out as missing, name the controls with --control-value"
                );
            }
            let is_control =
                |label: &str| control.as_ref().map_or(label != "0" || !zero_is_missing, |control| label == control);
            let status = labels.code(CLASSES, |label| (label == case || is_control(label)).then_some(label == case));
            return Ok(Self { place, kind: TraitKind::Binary, status, values: Vec::new() });
        }

        let whole = labels.column.present().filter_map(|cell| cell.number()).all(|number| number.fract() == 0.0);
        let looks_coded =
            labels.seen.len() <= 2 || whole && labels.seen.len() <= FEW_VALUES || !labels.column.is_mostly_numbers();
        if looks_coded && !quantitative {
            return Err(labels.unclear(
                "say which value is a case with --case-value, or that it is a measurement with --quantitative",
            ));
        }
        let values = labels.column.numbers("write NA for a missing value")?;
        info!("{place}: a quantity, with {} values", values.iter().flatten().count());
        Ok(Self { place, kind: TraitKind::Quantitative, status: Vec::new(), values })
    }

    pub fn is_known(&self, sample: usize) -> bool {
        self.status.get(sample).is_none_or(Option::is_some) && self.values.get(sample).is_none_or(Option::is_some)
    }

    /// The number of samples whose case status is known and is not the given one.
    pub fn disagreements(&self, cases: impl Iterator<Item = Option<bool>>) -> usize {
        let differs =
            |(own, other): (&Option<bool>, Option<bool>)| own.zip(other).is_some_and(|(own, other)| own != other);
        if self.kind == TraitKind::Binary {
            self.status.iter().zip(cases).map(differs).filter(|&differs| differs).count()
        } else {
            0
        }
    }

    /// The trait of the kept samples, which must vary.
    pub fn outcome(&self, kept: &[u32]) -> Result<Outcome, Error> {
        let status: Vec<bool> = kept.iter().filter_map(|&sample| *self.status.get(sample as usize)?).collect();
        let values: Vec<f64> = kept.iter().filter_map(|&sample| *self.values.get(sample as usize)?).collect();
        let (samples, present) = (kept.len(), status.iter().filter(|&&status| status).count());
        let refuse = |problem: String| Err(self.place.error(problem));
        let constant = values.iter().all(|&value| value == values[0]);
        match self.kind {
            TraitKind::Binary if present == 0 || present == samples => refuse(format!(
                "the trait has only one class among the {samples} samples ({present} cases, {} controls), and a scan needs both; if the coding is another, name the cases with --case-value",
                samples - present
            )),
            TraitKind::Survival if present == 0 => refuse(format!(
                "no events: all {samples} samples are censored; if the coding is another, name the events with --event-value"
            )),
            TraitKind::Survival if constant && present == samples => {
                refuse(format!("all {samples} samples have an event at the same time"))
            }
            TraitKind::Quantitative if constant => refuse(format!("all {samples} samples have the same value")),
            TraitKind::Binary => {
                info!("analysing {samples} samples: {present} cases and {} controls", samples - present);
                Ok(Outcome::Binary(status))
            }
            TraitKind::Survival => {
                info!("analysing {samples} samples: {present} events and {} censored", samples - present);
                Ok(Outcome::Survival { times: with_exact_ties(values), events: status })
            }
            TraitKind::Quantitative => {
                info!("analysing {samples} samples, with a mean of {:.6}", shared::stats::mean(&values));
                Ok(Outcome::Quantitative(values))
            }
        }
    }
}

fn with_exact_ties(mut times: Vec<f64>) -> Vec<f64> {
    let mut sorted: Vec<&mut f64> = times.iter_mut().collect();
    sorted.sort_by(|a, b| a.total_cmp(b));
    let mut last = 0.0;
    for time in sorted {
        if *time - last > SAME_TIME * *time {
            last = *time;
        }
        *time = last;
    }
    times
}
