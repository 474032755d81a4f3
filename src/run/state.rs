//! What a run holds from its opening to its end.

use std::time::{Duration, Instant};

use coordinator::part::Part;
use report::directory::RunDirectory;

use crate::{load::Loaded, memory::Budget, resources::Resources, threads::Pools};

pub struct Run<'a> {
    pub(super) resources: &'a Resources,
    pub(super) pools: Pools,
    pub(super) loaded: Loaded,
    pub(super) budget: Budget,
    /// It is `None` where nothing is saved.
    pub(super) directory: Option<RunDirectory>,
    pub(super) part: Option<Part>,
    /// Whether the tables in the directory stay as they are, so that only the report is written.
    pub(super) keeps_tables: bool,
    /// The time that opening took, and the moment at which it ended.
    pub(super) load_time: Duration,
    pub(super) opened: Instant,
}
