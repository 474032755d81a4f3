//! Cross-validation folds, drawn or given.

use shared::{
    job::{MAX_FOLDS, Outcome},
    random,
};

use crate::{
    error::{Error, Place},
    status,
    table::Column,
};

#[derive(Clone, Copy, Debug)]
pub enum Folds {
    /// For a method without cross-validation.
    None,
    /// From the column that the request named.
    Given,
    Drawn {
        count: usize,
        seed: u64,
    },
}

/// The classes that each fold's training samples need, with each sample's membership.
fn classes(outcome: &Outcome) -> Vec<(&'static str, Vec<bool>)> {
    match outcome {
        Outcome::Binary(cases) => {
            vec![("cases", cases.clone()), ("controls", cases.iter().map(|case| !case).collect())]
        }
        Outcome::Survival { events, .. } => vec![("events", events.clone())],
        Outcome::Quantitative(values) => vec![("samples", vec![true; values.len()])],
    }
}

/// `place` is where the trait came from.
pub fn draw(outcome: &Outcome, count: usize, seed: u64, place: &Place) -> Result<Vec<u8>, Error> {
    for (name, members) in classes(outcome) {
        let size = members.iter().filter(|&&member| member).count();
        if size < count {
            return Err(place.error(format!("there are fewer {name} ({size}) than folds ({count}); lower --folds")));
        }
    }
    Ok(random::folds(seed, outcome.samples(), outcome.status(), count))
}

/// Numbers the labels of the kept samples in ascending order.
pub fn given(column: &Column, kept: &[u32], outcome: &Outcome) -> Result<Vec<u8>, Error> {
    let cells = kept.iter().filter_map(|&sample| column.cells[sample as usize]);
    let labels: Vec<(Option<f64>, String)> = cells.map(|cell| (cell.number(), status::label(cell.text))).collect();
    let mut distinct = labels.clone();
    distinct.sort_by(|a, b| a.partial_cmp(b).expect("no cell is NaN"));
    distinct.dedup();
    if !(2..=MAX_FOLDS).contains(&distinct.len()) {
        return Err(column
            .place
            .error(format!("holds {} different values, and there must be 2 to {MAX_FOLDS} folds", distinct.len())));
    }
    let folds: Vec<u8> = labels.iter().map(|label| distinct.partition_point(|other| other < label) as u8).collect();
    for (name, members) in classes(outcome) {
        let mut own = folds.iter().zip(members).filter(|(_, member)| *member).map(|(&fold, _)| fold);
        if let Some(first) = own.next()
            && own.all(|fold| fold == first)
        {
            return Err(column.place.error(format!(
                "fold {} holds all the {name}, which leaves none to train on",
                distinct[usize::from(first)].1
            )));
        }
    }
    let names: Vec<&str> = distinct.iter().map(|(_, label)| label.as_str()).collect();
    tracing::info!("{}: folds 1 to {} are {}", column.place, names.len(), names.join(", "));
    Ok(folds)
}
