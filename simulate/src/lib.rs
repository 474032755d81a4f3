//! Disease models, and synthetic cohorts that follow them.

mod background;
mod bisection;
pub mod catalogue;
mod cohort;
mod draws;
mod error;
pub mod files;
pub mod fixture;
mod genome;
mod penetrance;
mod people;
mod pure;
mod simulation;
mod structure;
mod traits;
mod untyped;
mod variant;

pub use background::Background;
pub use cohort::Cohort;
pub use error::Error;
pub use penetrance::Penetrance;
pub use people::People;
pub use pure::{Difficulty, PureDesign};
pub use simulation::{Planted, Simulation};
pub use structure::Structure;
pub use traits::TraitDesign;
pub use untyped::Untyped;
