//! A study: the samples and variants that an analysis keeps, checked and ready to scan.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use stats::outcome::Outcome;

use crate::{
    cautions::Cautions,
    cells::{Cells, genotypes_of},
    chunk::Calls,
    genes::{Genes, NearestGene},
    index::{Place, Row, at_places},
    model::Model,
    quality::Reason,
    separation::Locus,
    source::LoadedGenotypes,
};

pub use compact_str::CompactString as Text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SampleId {
    pub family: Text,
    pub individual: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub id: Text,
    pub chromosome: Text,
    pub position: i64,
    /// Calls count the first.
    pub alleles: [Text; 2],
    /// An exposure stands as a variant that has these in place of genotypes.
    pub levels: Option<Arc<[String]>>,
}

impl Variant {
    /// The genotype that has `count` copies of the first allele, as in `A/G`. Where the file names no alleles, it is
    /// the count itself.
    pub fn genotype_name(&self, count: usize) -> String {
        let [counted, other] = &self.alleles;
        match count {
            _ if let Some(levels) = &self.levels => levels.get(count).cloned().unwrap_or_default(),
            _ if counted.is_empty() => count.to_string(),
            0 => format!("{other}/{other}"),
            1 => format!("{counted}/{other}"),
            _ => format!("{counted}/{counted}"),
        }
    }
}

/// The label without any `chr` prefix.
pub fn bare_label(label: &str) -> &str {
    match label.split_at_checked(3) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("chr") => rest,
        _ => label,
    }
}

/// The genotypes that make up one of a model's cells, as in `A/G+C/C`.
pub fn cell_name(variants: &[&Variant], cell: usize) -> String {
    let counts = genotypes_of(cell, variants.len());
    let names: Vec<String> = variants.iter().zip(counts).map(|(variant, count)| variant.genotype_name(count)).collect();
    names.join("+")
}

#[derive(Clone, Debug, PartialEq)]
pub struct Covariate {
    pub name: String,
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExcludedVariant {
    pub id: Text,
    /// It is numbered as in [`Study::chromosomes`].
    pub chromosome: u32,
}

/// The reason for which a replication leaves out a sample that the run had.
pub const IN_FIRST_COHORT: &str = "in the first cohort too";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exclusion<What> {
    pub what: What,
    /// The same words for all that were left out for one cause.
    pub reason: String,
    /// The figure behind the reason, where there is one.
    pub detail: Option<String>,
}

/// A file that the study was read from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    pub role: String,
    pub path: PathBuf,
    /// BLAKE3 of its contents, in hexadecimal.
    pub digest: String,
}

/// The option that named an input file. Where it named several, each role ends in a label, as `covar:2` does.
pub fn option_of(role: &str) -> &str {
    role.split_once(':').map_or(role, |(option, _)| option)
}

/// What it has for each sample is shared with its chromosomes' studies, and with their jobs.
#[derive(Clone, Debug)]
pub struct Study {
    /// In the genotype file's order. Everything else that has a value for each sample is in the job's order.
    pub samples: Arc<[SampleId]>,
    /// For each position in the job's order, the index into `samples`.
    pub job_order: Arc<[u32]>,
    pub outcome: Arc<Outcome>,
    /// One column for each term.
    pub covariates: Arc<Vec<Vec<f64>>>,
    pub covariate_names: Vec<String>,
    /// Empty for the unified methods.
    pub folds: Arc<[u8]>,
    /// The groups that permutations keep to. Empty where there is one.
    pub strata: Arc<[u32]>,
    /// In the input's order.
    pub variants: Vec<Variant>,
    /// Each variant's row in the genotype files.
    pub rows: Vec<Row>,
    /// Each variant's chromosome, numbered so that spellings of one label agree.
    pub chromosomes: Vec<u32>,
    /// The numbers of those that are X, Y, XY or MT.
    pub not_autosomes: Vec<u32>,
    /// For a scan between two lists, whether each variant is in list A and in list B.
    pub lists: Option<Vec<[bool; 2]>>,
    /// They are known only where the user has given a file of them.
    pub genes: Option<Arc<Genes>>,
    /// Whether any variant that was read has a dosage that is not whole.
    pub has_dosages: bool,
    pub excluded_samples: Arc<[Exclusion<SampleId>]>,
    pub excluded_variants: Vec<Exclusion<ExcludedVariant>>,
    pub inputs: Vec<InputFile>,
    pub cautions: Cautions,
}

impl Study {
    /// Its values must be in the job's order.
    pub fn add_covariate(&mut self, covariate: Covariate) {
        self.covariate_names.push(covariate.name);
        Arc::make_mut(&mut self.covariates).push(covariate.values);
    }

    /// Makes an exposure the last variant, on a chromosome of its own that is no autosome.
    pub fn add_exposure(&mut self, name: &str, levels: Vec<String>) {
        const CHROMOSOME: u32 = u32::MAX;
        self.variants.push(Variant {
            id: name.into(),
            chromosome: "NA".into(),
            levels: Some(levels.into()),
            ..Variant::default()
        });
        self.rows.push(Row::EXPOSURE);
        self.chromosomes.push(CHROMOSOME);
        self.not_autosomes.push(CHROMOSOME);
    }

    pub fn exposure(&self) -> Option<Place> {
        self.place_of(Row::EXPOSURE)
    }

    /// The number of variants, without any exposure.
    pub fn variant_count(&self) -> usize {
        self.variants.len() - usize::from(self.exposure().is_some())
    }

    /// For the study of one chromosome, its label less any `chr`.
    pub fn chromosome_label(&self) -> &str {
        bare_label(&self.variants[0].chromosome)
    }

    /// For each of `samples`, its position in the job's order.
    pub fn job_positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.samples.len()];
        for (position, &sample) in self.job_order.iter().enumerate() {
            positions[sample as usize] = position;
        }
        positions
    }

    pub fn variant(&self, place: Place) -> &Variant {
        &self.variants[place.index()]
    }

    pub fn row(&self, place: Place) -> Row {
        self.rows[place.index()]
    }

    /// The place of the variant in a row of the genotype files, unless it was left out.
    pub fn place_of(&self, row: Row) -> Option<Place> {
        self.rows.binary_search(&row).ok().map(|index| Place(index as u32))
    }

    /// A model's calls. Its variants must be among the loaded genotypes.
    pub fn calls<'a>(&self, genotypes: &'a LoadedGenotypes, model: Model) -> Vec<Calls<'a>> {
        model.variants().iter().map(|&place| genotypes.calls(self.row(place))).collect()
    }

    /// A model's cells. Its variants must be among the loaded genotypes.
    pub fn cells(&self, genotypes: &LoadedGenotypes, model: Model) -> Cells {
        Cells::new(self.samples.len(), &self.calls(genotypes, model))
    }

    pub fn locus(&self, place: Place) -> Locus {
        Locus { chromosome: self.chromosomes[place.index()], position: self.variant(place).position }
    }

    pub fn gene(&self, place: Place) -> Option<NearestGene<'_>> {
        self.genes.as_ref()?.nearest(self.locus(place))
    }

    pub fn is_on_autosome(&self, place: Place) -> bool {
        !self.not_autosomes.contains(&self.chromosomes[place.index()])
    }

    pub fn variants_of(&self, model: Model) -> Vec<&Variant> {
        model.variants().iter().map(|&place| self.variant(place)).collect()
    }

    /// A model's variants, as in `rs1+rs2`.
    pub fn name_of(&self, model: Model) -> String {
        let ids: Vec<&str> = self.variants_of(model).iter().map(|variant| variant.id.as_str()).collect();
        ids.join("+")
    }

    /// The same samples with some of the variants, and the exclusions that concern them.
    fn narrowed(&self, places: &[Place], excluded_variants: Vec<Exclusion<ExcludedVariant>>) -> Self {
        Self {
            samples: self.samples.clone(),
            job_order: self.job_order.clone(),
            outcome: self.outcome.clone(),
            covariates: self.covariates.clone(),
            covariate_names: self.covariate_names.clone(),
            folds: self.folds.clone(),
            strata: self.strata.clone(),
            variants: at_places(&self.variants, places),
            rows: at_places(&self.rows, places),
            chromosomes: at_places(&self.chromosomes, places),
            not_autosomes: self.not_autosomes.clone(),
            lists: self.lists.as_ref().map(|lists| at_places(lists, places)),
            genes: self.genes.clone(),
            has_dosages: self.has_dosages,
            excluded_samples: self.excluded_samples.clone(),
            excluded_variants,
            inputs: self.inputs.clone(),
            cautions: self.cautions.clone(),
        }
    }

    /// The study of each chromosome, in the order in which they first occur.
    pub fn by_chromosome(&self) -> Vec<Self> {
        #[derive(Default)]
        struct Chromosome {
            places: Vec<Place>,
            exclusions: Vec<Exclusion<ExcludedVariant>>,
        }
        let mut chromosomes = BTreeMap::<u32, Chromosome>::new();
        for place in Place::all(self.variant_count()) {
            chromosomes.entry(self.chromosomes[place.index()]).or_default().places.push(place);
        }
        for chromosome in chromosomes.values_mut() {
            chromosome.places.extend(self.exposure());
        }
        for exclusion in &self.excluded_variants {
            if let Some(chromosome) = chromosomes.get_mut(&exclusion.what.chromosome) {
                chromosome.exclusions.push(exclusion.clone());
            }
        }
        chromosomes.into_values().map(|chromosome| self.narrowed(&chromosome.places, chromosome.exclusions)).collect()
    }

    /// The study without the variants for which `reason_to_exclude` gives a reason.
    pub fn without(&self, reason_to_exclude: impl Fn(Place) -> Option<Reason>) -> Self {
        let mut kept = Vec::new();
        let mut exclusions = self.excluded_variants.clone();
        for place in Place::all(self.variants.len()) {
            match reason_to_exclude(place) {
                None => kept.push(place),
                Some(Reason { reason, detail }) => {
                    let id = self.variant(place).id.clone();
                    let what = ExcludedVariant { id, chromosome: self.chromosomes[place.index()] };
                    exclusions.push(Exclusion { what, reason, detail });
                }
            }
        }
        self.narrowed(&kept, exclusions)
    }
}
