//! The options and the inputs that define an analysis.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use shared::study::{InputFile, Study};

/// What makes two runs the same analysis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The options that can change a table, by their names on the command line. One that was not given is
    /// absent.
    pub options: Map<String, Value>,
    /// The input files, by their roles.
    pub inputs: BTreeMap<String, RecordedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedFile {
    /// The path is not part of the identity.
    pub path: String,
    pub blake3: String,
}

impl From<&InputFile> for RecordedFile {
    fn from(input: &InputFile) -> Self {
        Self { path: input.path.display().to_string(), blake3: input.digest.clone() }
    }
}

impl Identity {
    pub fn new(options: Map<String, Value>, study: &Study) -> Self {
        Self { options, inputs: study.inputs.iter().map(|input| (input.role.clone(), input.into())).collect() }
    }

    pub fn digest(&self) -> String {
        let options: BTreeMap<_, _> = self.options.iter().collect();
        let inputs: BTreeMap<_, _> = self.inputs.iter().map(|(role, file)| (role, &file.blake3)).collect();
        blake3::hash(serde_json::json!([options, inputs]).to_string().as_bytes()).to_hex().to_string()
    }

    /// How an earlier analysis differs from this one.
    pub fn differences(&self, earlier: &Self) -> Vec<String> {
        let shown = |value: Option<&Value>| value.map_or("not given".into(), Value::to_string);
        let mut differences = Vec::new();
        let names: BTreeSet<_> = self.options.keys().chain(earlier.options.keys()).collect();
        for name in names {
            let before = earlier.options.get(name);
            let now = self.options.get(name);
            if before != now {
                differences.push(format!("--{name} was {}, and is now {}", shown(before), shown(now)));
            }
        }
        let roles: BTreeSet<_> = self.inputs.keys().chain(earlier.inputs.keys()).collect();
        for role in roles {
            if self.digest_of(role) != earlier.digest_of(role) {
                differences.push(format!("the {role} file differs"));
            }
        }
        differences
    }

    fn digest_of(&self, role: &str) -> Option<&str> {
        self.inputs.get(role).map(|file| file.blake3.as_str())
    }
}
