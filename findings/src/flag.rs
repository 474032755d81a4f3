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
    Local,
    Confounded,
}

impl Flag {
    pub const ALL: [Self; 10] = [
        Self::MainEffects,
        Self::LowerOrder,
        Self::Fragile,
        Self::Sparse,
        Self::Linked,
        Self::Separated,
        Self::Outliers,
        Self::Quality,
        Self::Local,
        Self::Confounded,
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
            Self::Local => "local",
            Self::Confounded => "confounded",
        }
    }
}
