//! A file of variant IDs, such as that of `--extract`.

use std::{
    collections::HashMap,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use shared::study::{InputFile, Text, Variant};
use tracing::{info, warn};

use crate::{
    error::{Error, Location, listed},
    text, variant_id,
};

pub struct VariantList {
    pub input: InputFile,
    location: Location,
    /// Each ID, and whether it has matched a variant yet.
    ids: HashMap<Text, AtomicBool>,
}

impl VariantList {
    pub fn read(role: &str, path: &Path) -> Result<Self, Error> {
        let (text, input) = text::read_input(role, path)?;
        // A semicolon may separate IDs, but in a VCF it also joins the names of one variant. Both readings are kept.
        let joined_names = text
            .split(|c: char| c.is_whitespace() || c == ',')
            .map(|id| id.trim_matches(['"', ';']))
            .filter(|id| id.contains(';'));
        let ids = joined_names.chain(text::ids(&text)).map(|id| (id.into(), AtomicBool::new(false))).collect();
        Ok(Self { input, location: Location::file(path), ids })
    }

    /// Whether the list names a variant. The IDs that match are noted for [`Self::check`]. An ID that several variants
    /// share matches all of them, unless it has the number that tells them apart.
    pub fn matches(&self, row: usize, variant: &Variant) -> bool {
        let id = variant_id::id_of(variant);
        let mut is_listed = false;
        for name in [variant_id::with_number(&id, row), id] {
            if let Some(has_matched) = self.ids.get(&name) {
                has_matched.store(true, Relaxed);
                is_listed = true;
            }
        }
        is_listed
    }

    /// Reports the IDs that have matched no variant. `examples` are some IDs of the genotype file.
    pub fn check(&self, must_match: bool, examples: &str) -> Result<(), Error> {
        let unmatched = self.ids.iter().filter(|(_, has_matched)| !has_matched.load(Relaxed));
        let mut unmatched: Vec<&str> = unmatched.map(|(id, _)| id.as_str()).collect();
        unmatched.sort_unstable();
        let matched = self.ids.len() - unmatched.len();
        if must_match && matched == 0 {
            return Err(self.location.error(format!(
                "names no variant of the genotype file: it has {}, and the genotypes have {examples}",
                listed(unmatched, 3)
            )));
        }
        if !unmatched.is_empty() {
            warn!("{}: these are not in the genotype file: {}", self.location, listed(unmatched, 5));
        }
        info!("{}: {matched} IDs of variants", self.location);
        Ok(())
    }
}
