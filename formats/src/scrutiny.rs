//! How hard the input is questioned.

use crate::error::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scrutiny {
    /// Input that may not mean what it seems to is refused, until an option settles it.
    #[default]
    Fresh,
    /// A stored run was made from this very input, so it is read as it stands.
    Recorded,
}

impl Scrutiny {
    /// Passes on a refusal that rests on a doubt about what the input means.
    pub(crate) fn doubt(self, check: Result<(), Error>) -> Result<(), Error> {
        if self == Self::Fresh { check } else { Ok(()) }
    }
}
