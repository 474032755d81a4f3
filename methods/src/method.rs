//! The table of methods.

use clap::builder::PossibleValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use stats::outcome::TraitKind;

use crate::{citation, cross_validated, interaction, rule::RuleKind, unified};

/// A way of judging models, with the choices that one method of it makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Labels the cells on each fold's training samples, and ranks models by the folds that they win.
    CrossValidated(cross_validated::Definition),
    /// Labels the cells on all samples, and tests the high-risk group in a regression.
    Unified(unified::Definition),
    /// Tests each pair against its variants' own effects.
    Interaction,
}

/// One of the methods that `--method` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Method {
    pub name: &'static str,
    /// Its name in a paper.
    pub title: &'static str,
    pub citation: &'static str,
    /// The kinds of trait that it analyses.
    pub traits: &'static [TraitKind],
    pub family: Family,
}

impl Method {
    /// The method of the interaction list, which every scan of pairs makes beside its own.
    pub const INTERACTION: Self = Self {
        name: "interaction",
        title: "a likelihood-ratio test of interaction",
        citation: citation::WAN_2010,
        traits: &[TraitKind::Binary, TraitKind::Quantitative, TraitKind::Survival],
        family: Family::Interaction,
    };

    pub const ALL: [Self; 14] = {
        use TraitKind::*;

        use crate::{
            rule::{Residuals::*, RuleKind::*},
            score_kind::ScoreKind::*,
        };
        [
            Self {
                name: "momdr",
                title: "multiobjective MDR",
                citation: citation::YANG_2018,
                traits: &[Binary],
                family: Family::CrossValidated(cross_validated::Definition { rule: CaseRatio, score: CcrAndLr }),
            },
            Self {
                name: "mdr",
                title: "MDR",
                citation: citation::YANG_2018,
                traits: &[Binary],
                family: Family::CrossValidated(cross_validated::Definition { rule: CaseRatio, score: Ccr }),
            },
            Self {
                name: "mdr-lr",
                title: "MDR",
                citation: citation::YANG_2018,
                traits: &[Binary],
                family: Family::CrossValidated(cross_validated::Definition { rule: CaseRatio, score: Lr }),
            },
            Self {
                name: "gmdr",
                title: "generalised MDR",
                citation: citation::LOU_2007,
                traits: &[Binary, Quantitative],
                family: Family::CrossValidated(cross_validated::Definition {
                    rule: Sum(Adjusted),
                    score: WeightedAccuracy,
                }),
            },
            Self {
                name: "qmdr",
                title: "quantitative MDR",
                citation: citation::GUI_2013,
                traits: &[Quantitative],
                family: Family::CrossValidated(cross_validated::Definition { rule: Sum(Centred), score: T }),
            },
            Self {
                name: "ummdr",
                title: "unified model-based MDR",
                citation: citation::LEE_2021,
                traits: &[Binary, Quantitative],
                family: Family::Unified(unified::Definition { rule: Sum(Centred), tests_with_covariates: true }),
            },
            Self {
                name: "cox-ummdr",
                title: "Cox-UMMDR",
                citation: citation::LEE_2018,
                traits: &[Survival],
                family: Family::Unified(unified::Definition { rule: Sum(Unadjusted), tests_with_covariates: true }),
            },
            Self {
                name: "cox2-ummdr",
                title: "Cox2-UMMDR",
                citation: citation::LEE_2021,
                traits: &[Survival],
                family: Family::Unified(unified::Definition { rule: Sum(Adjusted), tests_with_covariates: false }),
            },
            Self {
                name: "km-ummdr",
                title: "KM-UMMDR",
                citation: citation::LEE_2021,
                traits: &[Survival],
                family: Family::Unified(unified::Definition { rule: Median, tests_with_covariates: true }),
            },
            Self {
                name: "cox-mdr",
                title: "Cox-MDR",
                citation: citation::LEE_2012,
                traits: &[Survival],
                family: Family::CrossValidated(cross_validated::Definition { rule: Sum(Adjusted), score: Accuracy }),
            },
            Self {
                name: "aft-mdr",
                title: "AFT-MDR",
                citation: citation::LEE_2021,
                traits: &[Survival],
                family: Family::CrossValidated(cross_validated::Definition { rule: Sum(LogNormal), score: Accuracy }),
            },
            Self {
                name: "surv-mdr",
                title: "Surv-MDR",
                citation: citation::GUI_2011,
                traits: &[Survival],
                family: Family::CrossValidated(cross_validated::Definition { rule: Sum(NelsonAalen), score: LogRank }),
            },
            Self {
                name: "km-mdr",
                title: "KM-MDR",
                citation: citation::PARK_2020,
                traits: &[Survival],
                family: Family::CrossValidated(cross_validated::Definition { rule: Median, score: LogRank }),
            },
            Self::INTERACTION,
        ]
    };

    /// The methods that rank models by their joint association with the trait.
    pub fn joint() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|method| !method.is_interaction())
    }

    pub fn is_interaction(self) -> bool {
        self.family == Family::Interaction
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|method| method.name == name)
    }

    pub fn default_for(kind: TraitKind, has_covariates: bool) -> Self {
        let name = match kind {
            TraitKind::Survival => "cox-ummdr",
            TraitKind::Binary if !has_covariates => "momdr",
            TraitKind::Binary | TraitKind::Quantitative => "ummdr",
        };
        Self::named(name).expect("the defaults are methods")
    }

    pub fn rule(self) -> RuleKind {
        match self.family {
            Family::CrossValidated(definition) => definition.rule,
            Family::Unified(definition) => definition.rule,
            Family::Interaction => interaction::RULE,
        }
    }

    /// Whether the samples are divided into folds.
    pub fn has_folds(self) -> bool {
        match self.family {
            Family::CrossValidated(_) => true,
            Family::Unified(_) | Family::Interaction => false,
        }
    }

    /// Whether its screen has allowances that each run checks. Otherwise its screen is a proved bound.
    pub fn has_checked_screen(self) -> bool {
        match self.family {
            Family::CrossValidated(definition) => !definition.score.is_of_table(),
            Family::Unified(_) | Family::Interaction => true,
        }
    }

    /// Whether each model has a p-value without permutations.
    pub fn has_p(self) -> bool {
        match self.family {
            Family::CrossValidated(definition) => definition.is_case_control(),
            Family::Unified(_) | Family::Interaction => true,
        }
    }

    pub fn takes_covariates(self) -> bool {
        match self.family {
            Family::CrossValidated(definition) => definition.rule.uses_covariates(),
            Family::Unified(_) | Family::Interaction => true,
        }
    }

    /// The score that orders the models, as an axis names it.
    pub fn score_name(self) -> &'static str {
        match self.family {
            Family::CrossValidated(definition) => definition.score.name(),
            Family::Unified(_) => "Wald statistic",
            Family::Interaction => "\u{2212}2 ln p",
        }
    }

    /// What each model is scored by, in the words of a paper's methods.
    pub fn score_description(self) -> &'static str {
        match self.family {
            Family::CrossValidated(definition) => definition.score.description(),
            Family::Unified(definition) => definition.score_description(),
            Family::Interaction => "the p-value of its interaction",
        }
    }

    /// Whether the method's rule and score are defined for every kind of trait that it lists.
    const fn is_consistent(self) -> bool {
        let mut traits = self.traits;
        while let [kind, rest @ ..] = traits {
            let is_defined = match self.family {
                Family::CrossValidated(definition) => definition.suits(*kind),
                Family::Unified(definition) => definition.rule.suits(*kind),
                Family::Interaction => true,
            };
            if !is_defined {
                return false;
            }
            traits = rest;
        }
        true
    }
}

// A row whose parts do not go together fails to compile.
const _: () = {
    let mut index = 0;
    while index < Method::ALL.len() {
        assert!(Method::ALL[index].is_consistent(), "a method lists a trait that its rule or its score does not suit");
        index += 1;
    }
};

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Method {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| de::Error::custom(format!("there is no method {name:?}")))
    }
}

impl clap::ValueEnum for Method {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name))
    }
}
