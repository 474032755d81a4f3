//! The unified family: UM-MDR and its relatives for survival.
//!
//! Step 1 labels a model's cells on all samples. Step 2 tests the high-risk group in a regression, and the models are
//! ranked by Wald's statistic.

mod analysis;
mod definition;
mod evidence;
mod noncentrality;
mod options;
mod outliers;

pub use self::{
    analysis::Unified,
    definition::Definition,
    evidence::{Evidence, columns},
    noncentrality::{Mean, NullDesign, PermutedModels},
    options::{Noncentrality, StepTwoRegression, UnifiedOptions},
};
