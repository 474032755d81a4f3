//! A paper's claim, and whether our figures bear it out.

use super::markdown;

pub struct Claim {
    pub statement: String,
    /// Our figures, as they are shown on the page.
    pub figures: String,
    pub verdict: Verdict,
}

/// The verdicts are ordered from the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Disagrees,
    /// Our figures differ in the paper's direction, but by too little to be sure.
    Leans,
    Agrees,
}

impl Verdict {
    pub fn agrees_if(holds: bool) -> Self {
        if holds { Self::Agrees } else { Self::Disagrees }
    }

    /// Compares each of the first methods with each of the second, and returns the weakest of those verdicts.
    pub fn of_every_pair(firsts: &[&str], seconds: &[&str], compare: impl Fn(&str, &str) -> Self) -> Self {
        let mut weakest = Self::Agrees;
        for first in firsts {
            for second in seconds {
                weakest = weakest.min(compare(first, second));
            }
        }
        weakest
    }

    fn label(self) -> &'static str {
        match self {
            Self::Disagrees => "**Disagrees**",
            Self::Leans => "Leans that way",
            Self::Agrees => "Agrees",
        }
    }
}

pub fn table(claims: &[Claim]) -> String {
    let line = |claim: &Claim| format!("{} | {} | {}", claim.statement, claim.figures, claim.verdict.label());
    markdown::table("The paper's claim | Our figures | Verdict", 3, claims.iter().map(line))
}
