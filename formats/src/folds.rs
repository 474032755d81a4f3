//! Cross-validation folds, drawn or given.

use shared::{folds::MAX_FOLDS, random};
use stats::{outcome::Outcome, survival::Lifetimes};
use tracing::info;

use crate::{
    error::{Error, Location},
    status,
    table::Column,
};

/// A kind of sample that every training set needs.
struct Class {
    name: &'static str,
    is_member: Vec<bool>,
}

fn classes(outcome: &Outcome) -> Vec<Class> {
    match outcome {
        Outcome::Binary { cases, .. } => vec![
            Class { name: "cases", is_member: cases.clone() },
            Class { name: "controls", is_member: cases.iter().map(|is_case| !is_case).collect() },
        ],
        Outcome::Survival(Lifetimes { events, .. }) => vec![Class { name: "events", is_member: events.clone() }],
        Outcome::Quantitative(values) => vec![Class { name: "samples", is_member: vec![true; values.len()] }],
    }
}

/// Draws each sample's fold at random.
pub fn draw(outcome: &Outcome, count: usize, seed: u64, trait_location: &Location) -> Result<Vec<u8>, Error> {
    for Class { name, is_member } in classes(outcome) {
        let size = is_member.iter().filter(|&&is_member| is_member).count();
        if size < count {
            let problem = format!("there are fewer {name} ({size}) than folds ({count}); lower --folds");
            return Err(trait_location.error(problem));
        }
    }
    Ok(random::folds(seed, outcome.samples(), outcome.status(), count))
}

/// The order of the fields sorts words first, and then numbers by their value.
#[derive(Clone, PartialEq, PartialOrd)]
struct FoldLabel {
    number: Option<f64>,
    text: String,
}

/// Each kept sample's fold. The folds are numbered in the ascending order of their labels.
pub fn given(column: &Column, kept: &[u32], outcome: &Outcome) -> Result<Vec<u8>, Error> {
    let cells = kept.iter().filter_map(|&sample| column.cells[sample as usize]);
    let labels: Vec<_> =
        cells.map(|cell| FoldLabel { number: cell.number(), text: status::label(cell.text) }).collect();
    let mut distinct = labels.clone();
    distinct.sort_by(|a, b| a.partial_cmp(b).expect("no cell is NaN"));
    distinct.dedup();
    if !(2..=MAX_FOLDS).contains(&distinct.len()) {
        let problem = format!("holds {} different values, and there must be 2 to {MAX_FOLDS} folds", distinct.len());
        return Err(column.location.error(problem));
    }
    let folds: Vec<u8> = labels.iter().map(|label| distinct.partition_point(|other| other < label) as u8).collect();
    let names: Vec<&str> = distinct.iter().map(|label| label.text.as_str()).collect();
    for class in classes(outcome) {
        if let Some(fold) = only_fold_of(&class, &folds) {
            let name = names[usize::from(fold)];
            let problem = format!("fold {name} holds all the {}, which leaves none to train on", class.name);
            return Err(column.location.error(problem));
        }
    }
    info!("{}: folds 1 to {} are {}", column.location, names.len(), names.join(", "));
    Ok(folds)
}

/// The fold that has every member of a class, if there is one.
fn only_fold_of(class: &Class, folds: &[u8]) -> Option<u8> {
    let members = folds.iter().zip(&class.is_member).filter(|(_, is_member)| **is_member);
    let mut member_folds = members.map(|(&fold, _)| fold);
    let first = member_folds.next()?;
    member_folds.all(|fold| fold == first).then_some(first)
}
