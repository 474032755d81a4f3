//! The cross-validated family: MDR and its direct relatives.
//!
//! A model's cells are labelled on a view's training samples, and the two risk groups are scored there. Each fold has
//! its winners, and the models that win the most folds are optimal.

mod analysis;
mod definition;
mod evidence;
mod options;
mod score;

pub use self::{
    analysis::CrossValidated,
    definition::Definition,
    evidence::{Evidence, Objectives, Winner, columns, winner_columns},
    options::CrossValidationOptions,
    score::ScoreValue,
};
