//! The flags of the column `flags`.

/// A reason to doubt a model, or to doubt that it is an interaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    MainEffects,
    LowerOrder,
    Fragile,
    Sparse,
    Linked,
    Separated,
    Outliers,
    Quality,
}

impl Flag {
    pub const ALL: [Self; 8] = [
        Self::MainEffects,
        Self::LowerOrder,
        Self::Fragile,
        Self::Sparse,
        Self::Linked,
        Self::Separated,
        Self::Outliers,
        Self::Quality,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::MainEffects => "main-effects",
            Self::LowerOrder => "lower-order",
            Self::Fragile => "fragile",
            Self::Sparse => "sparse",
            Self::Linked => "ld",
            Self::Separated => "separated",
            Self::Outliers => "outliers",
            Self::Quality => "qc",
        }
    }
}
