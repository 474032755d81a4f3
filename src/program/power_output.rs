//! A power study's table and plot.

mod plot;
mod row;
mod table;

pub use plot::figure;
pub use row::PowerRow;
pub use table::columns;
