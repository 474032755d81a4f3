//! The filters that need only a variant's ID and position, and not its calls.

use shared::study::Variant;

use crate::{error::Error, selection::Selection, text_input::TextInput, variant_list::VariantList};

/// Whether a variant is in list A, and whether it is in list B. A list that was not given has every variant.
pub type Membership = [bool; 2];

pub struct VariantFilter<'a> {
    pub selection: &'a Selection,
    extract: Option<VariantList>,
    exclude: Option<VariantList>,
    set_a: Option<VariantList>,
    set_b: Option<VariantList>,
}

impl<'a> VariantFilter<'a> {
    pub fn new(selection: &'a Selection) -> Result<Self, Error> {
        let read = |role, list: Option<&TextInput>| list.map(|list| VariantList::read(role, list)).transpose();
        Ok(Self {
            selection,
            extract: read("extract", selection.options.extract.as_ref())?,
            exclude: read("exclude", selection.options.exclude.as_ref())?,
            set_a: read("set-a", selection.options.set_a.as_ref())?,
            set_b: read("set-b", selection.options.set_b.as_ref())?,
        })
    }

    /// The lists that were given.
    pub fn lists(&self) -> impl Iterator<Item = &VariantList> {
        [&self.extract, &self.exclude, &self.set_a, &self.set_b].into_iter().flatten()
    }

    pub fn accepts(&self, row: usize, variant: &Variant) -> bool {
        self.apply(row, variant).is_ok()
    }

    /// The error is the reason why the variant is left out.
    pub fn apply(&self, row: usize, variant: &Variant) -> Result<Membership, String> {
        // Every list sees every variant, so that an ID is never reported as absent because another filter came first.
        let is_in = |list: &VariantList| list.matches(row, variant);
        let is_extracted = self.extract.as_ref().is_none_or(is_in);
        let is_excluded = self.exclude.as_ref().is_some_and(is_in);
        let is_in_a = self.set_a.as_ref().is_none_or(is_in);
        let is_in_b = self.set_b.as_ref().is_none_or(is_in);

        let karyotype = self.selection.karyotype;
        if let Some(reason) = self.selection.reason_to_skip(&karyotype.chromosome(&variant.chromosome)) {
            Err(reason)
        } else if variant.position < 0 {
            Err("a negative position, which in PLINK files marks a variant to skip".into())
        } else if self.selection.sought.as_ref().is_some_and(|sought| !sought.includes(karyotype, variant)) {
            Err("in no model".into())
        } else if !is_extracted {
            Err("not in --extract".into())
        } else if is_excluded {
            Err("in --exclude".into())
        } else if !is_in_a && !is_in_b {
            Err("in neither --set-a nor --set-b".into())
        } else {
            Ok([is_in_a, is_in_b])
        }
    }
}
