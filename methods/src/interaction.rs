//! The interaction family: each pair is tested against its variants' own effects, with the covariates.
//!
//! Pairs differ in their degrees of freedom, so they are ranked by their p-values.

mod analysis;
pub(crate) mod basis;
mod evidence;
pub(crate) mod options;
pub(crate) mod table;
mod tester;

pub(crate) use self::analysis::fit_null;
pub use self::{
    analysis::{Interaction, RULE, score},
    basis::{Basis, CELLS},
    evidence::{Evidence, columns},
    options::{InteractionOptions, InteractionScale, InteractionTest, MOST_EXPECTED},
    table::{CellSums, CellTable, LEAST_CHANCE, Link},
    tester::InteractionTester,
};
