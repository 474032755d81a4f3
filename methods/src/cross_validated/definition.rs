//! What one cross-validated method chooses: a rule and a score.

use stats::outcome::TraitKind;

use crate::{rule::RuleKind, score_kind::ScoreKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub rule: RuleKind,
    pub score: ScoreKind,
}

impl Definition {
    pub const fn suits(self, kind: TraitKind) -> bool {
        let score_suits = match self.score {
            // The screen bounds the likelihood ratio of the table that this rule gives, and of no other.
            ScoreKind::CcrAndLr | ScoreKind::Lr => matches!(self.rule, RuleKind::CaseRatio),
            ScoreKind::Ccr => matches!(kind, TraitKind::Binary),
            ScoreKind::Accuracy | ScoreKind::WeightedAccuracy => self.rule.regression().is_some(),
            ScoreKind::LogRank => matches!(kind, TraitKind::Survival),
            ScoreKind::T => matches!(kind, TraitKind::Quantitative),
        };
        score_suits && self.rule.suits(kind)
    }

    /// Whether the method scores the 2 x 2 table of the real cases and controls, which gives it a p-value.
    pub fn is_case_control(self) -> bool {
        match self.score {
            ScoreKind::CcrAndLr | ScoreKind::Ccr | ScoreKind::Lr => true,
            ScoreKind::Accuracy | ScoreKind::WeightedAccuracy | ScoreKind::LogRank | ScoreKind::T => false,
        }
    }
}
