//! What a run found, in words, for the summary and the report alike.

use shared::{
    findings::{Flag, LEVEL, Reported},
    method::TraitKind,
};

use crate::{
    Report,
    text::{self, count, counted},
};

/// The clumps that are shown for their rank, and at most as many again for being significant or interactions.
const LEADING: usize = 5;

pub struct Wording {
    /// In the column `flags`.
    pub name: &'static str,
    pub brief: &'static str,
    pub full: &'static str,
}

pub fn wording(flag: Flag) -> Wording {
    let (name, brief, full) = match flag {
        Flag::MainEffects => (
            "main-effects",
            "may be main effects",
            "The variants' own effects could explain it: its test of interaction does not survive correction for the scan.",
        ),
        Flag::LowerOrder => (
            "lower-order",
            "may be an interaction of fewer variants",
            "An interaction among fewer of its variants could explain it. Scan at a lower --order.",
        ),
        Flag::Fragile => (
            "fragile",
            "interaction rests on few samples",
            "Its test of interaction does not survive an allowance for small cells or, for a quantity, the use of its normal scores.",
        ),
        Flag::Sparse => ("sparse", "a risk group under 10", "One of its risk groups has fewer than 10 samples."),
        Flag::Linked => (
            "ld",
            "linked or close variants",
            "Its variants are linked or within 1 Mb, and together they may only be tagging one variant that was not typed.",
        ),
        Flag::Separated => (
            "separated",
            "no finite effect",
            "A risk group has only one outcome, so the effect has no finite estimate.",
        ),
        Flag::Outliers => (
            "outliers",
            "driven by extreme values",
            "Extreme values of the trait drive it. Its p allows for that, but a scan of the trait's logarithm or normal scores would rank models better.",
        ),
        Flag::Quality => (
            "qc",
            "a variant fails QC",
            "A variant is far from Hardy-Weinberg equilibrium, or its missing calls follow the trait, as faulty genotyping would cause.",
        ),
    };
    Wording { name, brief, full }
}

/// The scale on which an interaction is tested.
pub fn scale(kind: TraitKind) -> &'static str {
    match kind {
        TraitKind::Binary => "log-odds",
        TraitKind::Survival => "log-hazard",
        TraitKind::Quantitative => "linear",
    }
}

impl Report<'_> {
    /// The column that verdicts rest on.
    pub(crate) fn criterion(self) -> Option<&'static str> {
        if self.findings.rests_on_permutations() {
            Some("p_fwer")
        } else {
            self.job.method.has_p().then_some("p_bonferroni")
        }
    }

    /// The first model of each clump that deserves a look, by its index, with the clump's size. A strong main effect
    /// may fill the top of the list, so interactions and significant models are taken from further down too.
    pub(crate) fn leading(self) -> Vec<(usize, usize)> {
        let (findings, mut leading) = (self.findings, self.findings.clumps());
        let rest = leading.split_off(LEADING.min(leading.len()));
        let those = |keep: &dyn Fn(&Reported) -> bool| {
            rest.iter().copied().filter(|&(index, _)| keep(&findings.models[index])).collect::<Vec<_>>()
        };
        leading.extend(those(&|row| findings.is_interaction(row)).into_iter().take(LEADING));
        if !leading.iter().any(|&(index, _)| findings.is_significant(&findings.models[index])) {
            leading.extend(those(&|row| findings.is_significant(row)).first());
        }
        leading.sort_unstable();
        leading
    }

    pub(crate) fn scanned(self) -> String {
        let (order, variants) = (self.job.space.order(), count(self.study.variants.len() as u64));
        let among = if order > 1 { format!(" of {variants} variants") } else { String::new() };
        let within = self
            .chromosomes
            .map_or(String::new(), |count| format!(", in {} taken one at a time,", counted(count, "chromosome")));
        format!(
            "{}{among}{within} in {}",
            counted(self.findings.models_scanned as usize, text::noun(order).trim_end_matches('s')),
            counted(self.job.samples(), "sample")
        )
    }

    /// Whether anything is significant, and then whether anything is an interaction.
    pub(crate) fn verdict(self) -> Vec<String> {
        let (findings, scanned, method) = (self.findings, count(self.findings.models_scanned), self.job.method.name);
        let those = |keep: &dyn Fn(&Reported) -> bool| {
            let own = || findings.models.iter().filter(|row| keep(row));
            (own().count(), own().map(|row| row.follow_up.clump).collect::<std::collections::BTreeSet<_>>().len())
        };
        let in_clumps = |(models, clumps)| {
            if clumps < models { format!(", in {}", counted(clumps, "clump")) } else { String::new() }
        };
        let (significant, interactions) =
            (those(&|row| findings.is_significant(row)), those(&|row| findings.is_interaction(row)));
        let mut sentences = vec![match (self.criterion(), significant.0) {
            _ if findings.models.is_empty() => {
                let is_kept_out = self.job.separation != Default::default();
                format!(
                    "No model is significant: none could be tested{}.",
                    if is_kept_out { ", or --max-r2 or --min-distance kept them all out" } else { "" }
                )
            }
            (None, _) => format!(
                "No model is shown to be significant: {method} has no p-value, and names a best model even in pure noise. Add --permutations 999 for one."
            ),
            (Some(column), 0) => {
                format!("No model is significant after correcting for all {scanned} (none has {column} <= {LEVEL}).")
            }
            (Some(column), models) => {
                let at_least =
                    if models >= self.job.top && findings.models_scanned > models as u64 { "At least " } else { "" };
                let verb = if models == 1 { "is" } else { "are" };
                format!(
                    "{at_least}{} {verb} significant after correcting for all {scanned} ({column} <= {LEVEL}){}.",
                    counted(models, "model"),
                    in_clumps(significant)
                )
            }
        }];
        let scale = scale(self.job.outcome.kind());
        if interactions.0 > 0 {
            let verb = if interactions.0 == 1 { "is an interaction" } else { "are interactions" };
            sentences.push(format!(
                "{} {verb} beyond the variants' own effects, on the {scale} scale{}.",
                counted(interactions.0, "model"),
                in_clumps(interactions)
            ));
        } else if let lower @ 1.. =
            those(&|row| findings.has(row, Flag::LowerOrder) && !findings.has(row, Flag::Fragile)).0
        {
            sentences.push(format!("None is shown to need all its variants: an interaction of fewer could explain {}. Scan at a lower --order.", counted(lower, "model")));
        } else if significant.0 > 0 && self.job.space.order() > 1 {
            sentences.push(format!(
                "None is shown to be an interaction beyond the variants' own effects, on the {scale} scale."
            ));
        }
        sentences
    }
}
