//! Checks of options. They are the same whether the options came from a command line, a program or a stored run.

use std::{fmt::Display, ops::RangeInclusive};

/// An option that is out of range, or that does not go with the others.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionError(pub String);

/// An option's name, and whether it was given.
pub type Given = (&'static str, bool);

/// Refuses the options if `is_wrong`.
pub fn refuse_if(is_wrong: bool, problem: impl Into<String>) -> Result<(), OptionError> {
    if is_wrong { Err(OptionError(problem.into())) } else { Ok(()) }
}

/// Refuses a value outside the range. An option that was not given passes.
pub fn in_range<T: PartialOrd + Display>(
    name: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<(), OptionError> {
    match value {
        Some(value) if !range.contains(&value) => Err(OptionError(format!(
            "{name} is {value}, and it must be a number from {} to {}",
            range.start(),
            range.end()
        ))),
        _ => Ok(()),
    }
}

/// Refuses an option that was given without another that it needs.
pub fn needs((name, is_given): Given, (needed, is_needed_given): Given) -> Result<(), OptionError> {
    refuse_if(is_given && !is_needed_given, format!("{name} needs {needed} too"))
}

/// Refuses two options that were both given.
pub fn excludes((name, is_given): Given, (other, is_other_given): Given) -> Result<(), OptionError> {
    refuse_if(is_given && is_other_given, format!("{name} cannot be used with {other}"))
}
