//! Sets of samples as bits, 64 to a word, and the few operations on them that everything else builds on.

mod list;
mod matrices;
mod set;
mod two_values;
mod values;

pub use self::{
    list::list,
    matrices::{Matrices, gather, transpose},
    set::{all, contains, count, count_both, fill, intersection, members, ones, set_of, spread, words},
    two_values::TwoValues,
    values::Values,
};
