//! The counting kernel: sums of integer sample weights over the cells of 512 models at once.
//!
//! The models share a head and take their tails from one chunk. The chunk is transposed into a [`block::Block`], in
//! which each sample has a row of 512 bits for each genotype. Adding up the rows of the samples in one cell of the head
//! counts that cell against every tail, with nothing summed across lanes. The head's largest cell and the tail's
//! genotype 0 are never counted: they follow from the margins.
//!
//! Where heads have several variants, a run of them shares all but the first, which are their *base*. The margins are
//! then counted once for the run, in each cell of the base, and no head counts its first variant's commonest genotype.

mod adder;
mod amounts;
mod block;
mod count;
mod counters;
mod head;
mod pairs;
mod tables;
#[cfg(test)]
mod tests;
mod weights;

pub use amounts::{Amounts, ByStatus};
pub use block::Block;
pub use count::{Sums, Tails, count};
pub use counters::{Strip, Tallies, VECTORS, total_by_bit};
pub use head::Head;
pub use pairs::{PairGrid, PairSource, PairTable, dot};
pub use tables::{Counted, Shape, Table, TableBuffer};
pub use weights::Weights;
