//! The methods, and what each does with one model.
//!
//! [`method::Method::ALL`] lists them. Each belongs to a [`method::Family`], and each family has a module that holds
//! its options, its null fit, its exact score and its columns: [`cross_validated`], [`unified`] and
//! [`interaction`]. Where every family must provide something, a `match` names them all, so the compiler lists those
//! places for a new one.

pub mod adjustment;
pub mod analysis;
pub mod ancestry;
pub mod citation;
mod components;
pub mod cross_validated;
pub mod evidence;
pub mod factors;
pub mod interaction;
pub mod job;
pub mod judgement;
pub mod leaders;
mod marginal;
pub mod method;
pub mod null_fit;
pub mod options;
mod polygenic;
pub mod prepare;
pub mod rule;
pub mod score_kind;
pub mod score_test;
pub mod screening;
pub mod unified;
