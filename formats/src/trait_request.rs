//! The trait that the user has asked for.

#[derive(Clone, Debug)]
pub enum TraitRequest {
    /// A case-control status or a quantitative trait.
    Column {
        name: Option<String>,
        case_value: Option<String>,
        control_value: Option<String>,
        quantitative: bool,
    },
    Survival {
        time: String,
        event: String,
        event_value: Option<String>,
        censored_values: Vec<String>,
    },
}

impl TraitRequest {
    /// The columns that the user named.
    pub(crate) fn columns(&self) -> Vec<&str> {
        match self {
            Self::Column { name: None, .. } => Vec::new(),
            Self::Column { name: Some(name), .. } => vec![name],
            Self::Survival { time, event, .. } => vec![time, event],
        }
    }
}
