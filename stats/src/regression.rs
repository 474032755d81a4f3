//! Regressions of the trait on the covariates and on each model's terms, fitted eight models at a time.
//!
//! Each model has a vector lane to itself, and no operation is fused or summed across lanes. A fit therefore has the
//! same bits on every instruction set and beside any other models.

mod batch;
mod block;
mod covariates;
mod cox;
mod design;
mod events;
mod glm;
mod inference;
mod lanes;
mod newton;
mod null;
mod pass;
mod start;

pub use self::{
    batch::ModelTerms,
    covariates::{PerfectFit, independent},
    design::{Regression, SurvivalModel},
    inference::{Estimate, Test},
    lanes::LANES,
    newton::Precision,
    null::{Likelihood, NullModel},
    pass::Contribution,
};
