//! What is reported of a model under any method.

use shared::column::Column;

use crate::{
    cross_validated, interaction,
    method::{Family, Method},
    unified,
};

#[derive(Clone, Copy, Debug)]
pub enum Evidence {
    CrossValidated(cross_validated::Evidence),
    Unified(unified::Evidence),
    Interaction(interaction::Evidence),
}

impl Evidence {
    pub fn cross_validated(&self) -> Option<&cross_validated::Evidence> {
        if let Self::CrossValidated(evidence) = self { Some(evidence) } else { None }
    }

    pub fn unified(&self) -> Option<&unified::Evidence> {
        if let Self::Unified(evidence) = self { Some(evidence) } else { None }
    }

    pub fn interaction(&self) -> Option<&interaction::Evidence> {
        if let Self::Interaction(evidence) = self { Some(evidence) } else { None }
    }

    /// Whether a risk group has only one outcome, so that its effect has no finite estimate.
    pub fn is_separated(&self) -> bool {
        match self {
            Self::CrossValidated(evidence) => evidence.odds_ratio().is_some_and(f64::is_infinite),
            Self::Unified(evidence) => evidence.estimate.is_none(),
            Self::Interaction(_) => false,
        }
    }

    /// The columns of its table that are particular to a method.
    pub fn columns(method: Method) -> Vec<Column<'static, Self>> {
        match method.family {
            Family::CrossValidated(definition) => {
                let columns = cross_validated::columns(definition).into_iter();
                columns.map(|column| column.within(Self::cross_validated)).collect()
            }
            Family::Unified(_) => unified::columns().into_iter().map(|column| column.within(Self::unified)).collect(),
            Family::Interaction => {
                interaction::columns().into_iter().map(|column| column.within(Self::interaction)).collect()
            }
        }
    }
}
