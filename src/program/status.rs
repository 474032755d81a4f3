//! The reply of `mdrscan status`.

use std::path::Path;

use crate::{Error, ErrorKind, Status};
use indicatif::HumanDuration;
use report::{
    names,
    text::{count, printable},
    traits::TraitsRecord,
};
use serde_json::{Map, Value, json};

use crate::program::{
    log,
    reply::{Reply, shown},
};

fn reply(text: String, is_complete: bool) -> Reply {
    Reply { text, exit_status: if is_complete { 0 } else { log::exit_status(ErrorKind::Incomplete) } }
}

pub fn of_run(directory: &Path, is_json: bool) -> Result<Reply, Error> {
    let status = Status::read(directory)?;
    Ok(reply(if is_json { format!("{}\n", as_json(&status)) } else { text(&status, directory) }, status.is_complete))
}

/// A run of many traits is complete once each trait is, and their table is newer than all of theirs.
pub fn of_traits(record: &TraitsRecord, directory: &Path, is_json: bool) -> Result<Reply, Error> {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let combined = modified(&directory.join(names::TRAITS));
    let mut is_complete = combined.is_some();
    let mut lines = String::new();
    let mut traits = Map::new();
    for (name, run) in record.runs(directory) {
        if run.join(names::MANIFEST).exists() {
            let status = Status::read(&run)?;
            is_complete &= status.is_complete && modified(&run.join(status.manifest.main_table())) <= combined;
            lines += &text(&status, &run);
            traits.insert(name.into(), as_json(&status));
        } else {
            is_complete = false;
            lines += &format!("{}: not begun.\n", shown(&run));
            traits.insert(name.into(), Value::Null);
        }
    }
    let state = if is_complete { "complete" } else { "incomplete" };
    let text = if is_json {
        format!("{}\n", json!({"state": state, "traits": traits}))
    } else {
        format!("{}: {state}.\n{lines}", shown(directory))
    };
    Ok(reply(text, is_complete))
}

pub fn text(status: &Status, directory: &Path) -> String {
    let name = shown(directory);
    let method = printable(&status.manifest.method);
    if status.is_complete {
        let models = count(status.manifest.models_scanned.unwrap_or(0));
        let permuted = match status.permutations {
            0 => String::new(),
            permutations => format!(" and {} permutations", count(permutations.into())),
        };
        return format!("{name}: complete. {method} scanned {models} models{permuted}.\n");
    }
    let mut text = format!("{name}: incomplete {method} run: {}.\n", status.shortfall());
    if let Some(idle) = status.idle {
        text += &format!("The journal was last written {} ago.\n", HumanDuration(idle));
    }
    text
}

fn as_json(status: &Status) -> Value {
    let state = match (status.is_complete, status.is_scanned()) {
        (true, _) => "complete",
        (false, true) => "scanned",
        (false, false) => "incomplete",
    };
    json!({
        "state": state,
        "method": status.manifest.method,
        "permutations": status.permutations,
        "share": status.share(),
        "shards_done": status.done.shards,
        "shards": status.total.shards,
        "parts": status.parts.as_ref().map(|parts| parts.count),
        "missing_parts": status.parts.as_ref().map(|parts| &parts.unfinished),
        "idle_seconds": status.idle.map(|idle| idle.as_secs()),
    })
}
