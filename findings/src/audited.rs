//! What the audit makes of one model.

use stats::tails::PValue;

#[derive(Clone, Copy, Debug, Default)]
pub struct Audit {
    /// The p-value beside ancestry. It is `None` where that leaves nothing to test.
    pub p_beside_ancestry: Option<PValue>,
    /// And after the step of the partners too.
    pub p: Option<PValue>,
    /// Whether that step was made. It needs a pair, and enough variants elsewhere in the genome.
    pub has_partners: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuditStep {
    Ancestry,
    Partners,
}
