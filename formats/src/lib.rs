//! Reads a user's genotype, trait and covariate files, or takes arrays, and makes a checked study of them.
//!
//! Reading takes two steps, so that a mistake in a table or an option shows before any genotype is loaded:
//! [`Cohort::read`] chooses the samples and reads their trait, and [`Cohort::into_study`] loads the variants.

mod arrays;
mod chromosomes;
mod cohort;
mod covariates;
mod design;
mod error;
mod exposure;
mod file_source;
mod fileset;
mod folds;
mod genes;
pub mod genotypes;
mod id_matching;
mod input;
mod join;
pub mod limits;
mod lines;
pub mod matching;
mod no_answer;
pub mod options;
mod path_pattern;
mod penetrance;
mod retained;
mod sample_set;
mod scrutiny;
mod selection;
mod sheet;
mod spill;
mod status;
mod strata;
mod table;
mod text;
mod text_input;
mod trait_request;
mod traits;
mod unpack;
mod variant_filter;
mod variant_id;
mod variant_list;
mod variant_loader;

pub use arrays::{Arrays, Call};
pub use chromosomes::{Chromosomes, HUMAN_AUTOSOMES, Karyotype};
pub use cohort::{Cohort, GroupColumns, Request, trait_names};
pub use error::Error;
pub use genes::GeneList;
pub use genotypes::{Format, Source};
pub use input::Input;
pub use penetrance::read_penetrances;
pub use scrutiny::Scrutiny;
pub use selection::Selection;
pub use spill::Spill;
pub use table::is_usual_id;
pub use text::anchored;
pub use text_input::TextInput;
