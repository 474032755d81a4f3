//! The scores that a cross-validated method can choose from.

/// How well a model's two risk groups differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScoreKind {
    /// Balanced accuracy (the correct classification rate) and the likelihood ratio, as two objectives.
    CcrAndLr,
    Ccr,
    Lr,
    /// Balanced accuracy, where a positive residual counts as a case.
    Accuracy,
    /// The same, with each sample weighted by the size of its residual.
    WeightedAccuracy,
    LogRank,
    /// The two-sample t statistic.
    T,
}

impl ScoreKind {
    /// Whether the score is that of a 2 x 2 table, for which a screen can have a proved bound.
    pub fn is_of_table(self) -> bool {
        match self {
            Self::CcrAndLr | Self::Ccr | Self::Lr | Self::Accuracy | Self::WeightedAccuracy => true,
            Self::LogRank | Self::T => false,
        }
    }

    /// The objective that orders the top list, as an axis names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::CcrAndLr | Self::Lr => "Likelihood ratio",
            Self::Ccr | Self::Accuracy | Self::WeightedAccuracy => "Balanced accuracy",
            Self::LogRank => "Log-rank \u{3c7}\u{b2}",
            Self::T => "t statistic",
        }
    }

    /// In the words of a paper's methods.
    pub fn description(self) -> &'static str {
        match self {
            Self::CcrAndLr => "balanced accuracy and the likelihood ratio together, keeping the Pareto set",
            Self::Ccr | Self::Accuracy => "balanced accuracy",
            Self::Lr => "the likelihood ratio",
            Self::WeightedAccuracy => "balanced accuracy, weighted by the residuals",
            Self::LogRank => "the log-rank statistic",
            Self::T => "the two-sample t statistic",
        }
    }
}
