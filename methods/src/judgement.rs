//! What every family says of a reported model.

use shared::cells::Labels;
use stats::tails::PValue;

/// A model's result on the whole sample, with the evidence that is particular to its method's family.
#[derive(Clone, Copy, Debug)]
pub struct Judgement<Evidence> {
    /// The score by which models are compared.
    pub score: f64,
    pub labels: Labels,
    /// The p-value that allows for the labelling, where the method has one.
    pub p: Option<PValue>,
    pub evidence: Evidence,
}
