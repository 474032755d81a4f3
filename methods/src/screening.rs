//! What a method gives the workers' screens, which rule out most models without evaluating them.

use crate::{score_kind::ScoreKind, score_test::ScoreTest};

#[derive(Debug)]
pub enum Screening {
    /// A proved bound on the score of a 2 x 2 table.
    Table {
        score: ScoreKind,
        /// A positive value is a case and a negative one a control, weighted by its size.
        values: Vec<f64>,
    },
    /// For each view, a score test that comes close to the method's statistic. Each run checks how close.
    Checked(Vec<ScoreTest>),
    /// The same, for the test of interaction.
    Interaction(Box<ScoreTest>),
}
