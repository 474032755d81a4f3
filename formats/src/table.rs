//! Tables of traits and covariates, as people save them. Only the columns that are wanted are kept.

mod column;
mod contents;
mod header;
mod layout;
mod names;
mod reading;
mod separator;

pub use column::{Cell, Column, is_missing, parse_number};
pub use contents::Table;
pub use layout::{Expected, TITLE_LINES};
pub use names::{IdColumns, is_usual_id};
pub use reading::Unread;
