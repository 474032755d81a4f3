//! The page's account of each leading model.

use findings::{Effect, EffectMeasure, Findings, Interval, LEVEL, LeadingModel, Reported, SurvivalDetail};
use maud::{Html, html};
use shared::{genes::NearestGene, index::Place, study::Study};
use stats::{survival::Curve, tails::PValue};

use super::{
    cell_effects,
    figures::{DIGITS, Figures, LONGEST_NAME},
    grid,
};
use crate::{
    figure::{Axis, Figure, Mark, Panel, Style},
    text::{self, count, counted, fitted, printable},
    verdict,
};

/// A curve keeps only the steps that move it by this share of the panel, which is under a pixel.
const FINEST: f64 = 0.002;

fn shown(p: Option<PValue>) -> String {
    p.map_or("none".into(), |p| text::p_value(p, DIGITS))
}

/// The corners of a curve's line.
fn corners(curve: &Curve) -> Vec<[f64; 2]> {
    let mut corners = vec![[0.0, 1.0]];
    let mut level = 1.0;
    for (index, step) in curve.steps.iter().enumerate() {
        if level - step.surviving >= FINEST || index + 1 == curve.steps.len() {
            corners.extend([[step.time, level], [step.time, step.surviving]]);
            level = step.surviving;
        }
    }
    corners
}

fn curves(survival: &SurvivalDetail, model_name: &str) -> Figure {
    let [high_risk, low_risk] = survival.curves();
    let groups = [
        ("High risk", &high_risk, Style { dash: Some("none"), ..Style::series(1) }),
        ("Low risk", &low_risk, Style { dash: Some("6 3"), ..Style::series(0) }),
    ];
    let times = groups.iter().flat_map(|(_, curve, _)| &curve.steps).map(|step| step.time);
    let x = Axis::covering("Time", times);
    let mut panel = Panel::new("", x, Axis::covering("Share without the event", [0.0, 1.0]), Vec::new());
    panel.rows.push(("At risk".into(), Vec::new()));
    let mut legend = Vec::new();
    for (name, curve, style) in groups {
        panel.marks.push(Mark::Series(style.line_only(), corners(curve)));
        let at_risk = panel.x.ticks.iter().map(|&(time, _)| count(curve.at_risk(time) as u64)).collect();
        panel.rows.push((name.into(), at_risk));
        legend.push((name.into(), style.line_only()));
    }
    Figure::single(&format!("Kaplan-Meier curves of the risk groups of {model_name}"), legend, panel, [360.0, 205.0])
}

/// One line of a model's account.
struct Fact {
    name: &'static str,
    value: String,
}

fn effect(effect: Effect) -> Fact {
    let name = match effect.measure {
        EffectMeasure::OddsRatio => "Odds ratio",
        EffectMeasure::TimeRatio => "Time ratio",
        EffectMeasure::HazardRatio => "Hazard ratio",
        EffectMeasure::Difference => "Difference in means",
    };
    let Some(Interval { value, low, high }) = effect.estimate else {
        return Fact { name, value: "no finite estimate".into() };
    };
    let adjusted = match (effect.has_covariates, effect.has_main_effects) {
        (false, false) => "",
        (true, false) => ", with the covariates",
        (false, true) => ", with the variants' main effects",
        (true, true) => ", with the covariates and the variants' main effects",
    };
    let [value, low, high] = [value, low, high].map(|number| text::number(number, DIGITS));
    Fact { name, value: format!("{value} (95% interval {low} to {high}){adjusted}; inflated by selection") }
}

fn corrected_p_values(findings: &Findings, model: &Reported) -> Option<Fact> {
    let mut p_values = Vec::new();
    if let Some(p) = findings.p_bonferroni(model) {
        p_values.push(format!("p_bonferroni = {}", text::p_value(p, DIGITS)));
    }
    if let Some(p) = findings.p_fwer(model) {
        p_values.push(format!("p_fwer = {}", text::number(p, DIGITS)));
    }
    (!p_values.is_empty()).then(|| Fact { name: "Corrected for the scan", value: p_values.join(", ") })
}

fn audit(findings: &Findings, model: &Reported) -> Option<Fact> {
    let audit = model.follow_up.audit?;
    let mut value = format!("p = {} beside ancestry and the covariates' products", shown(audit.p_beside_ancestry));
    if audit.has_partners {
        value += &format!(", and {} allowing for each variant's other partners", shown(audit.p));
    }
    value += &format!("; {} after correction", shown(findings.corrected(audit.p)));
    Some(Fact { name: "Audit", value })
}

fn single_variants(findings: &Findings, model: &Reported) -> Fact {
    let mut accounts = Vec::new();
    for (variant, tests) in findings.study.variants_of(model.model).iter().zip(&model.follow_up.variants) {
        let locus = match variant.position {
            1.. => format!(" ({}:{})", variant.chromosome, count(variant.position as u64)),
            _ => String::new(),
        };
        accounts.push(format!("{}{locus}, p = {}", fitted(&variant.id, LONGEST_NAME), shown(tests.p)));
    }
    let name = if accounts.len() > 1 { "Each variant alone" } else { "As a factor" };
    Fact { name, value: accounts.join("; ") }
}

fn survival_facts(survival: &SurvivalDetail) -> [Fact; 2] {
    let log_rank = format!(
        "\u{3c7}\u{b2} = {}, p = {}; far too small, as the same samples chose the groups",
        text::number(survival.log_rank, DIGITS),
        shown(Some(survival.p_log_rank))
    );
    let reading = match survival.p_proportional_hazards {
        Some(p) if p.value() < LEVEL => ": the hazard ratio seems to change with time",
        Some(_) => ": no sign that the hazard ratio changes",
        None => "",
    };
    let proportional_hazards = format!("p = {}{reading}", shown(survival.p_proportional_hazards));
    [
        Fact { name: "Log-rank test", value: log_rank },
        Fact { name: "Proportional hazards", value: proportional_hazards },
    ]
}

fn facts(findings: &Findings, leading: &LeadingModel) -> Vec<Fact> {
    let model = &leading.reported;
    let is_list = findings.job.method.is_interaction();
    let mut facts = Vec::from_iter(corrected_p_values(findings, model).filter(|_| !is_list));
    if let Some(evidence) = model.evidence.cross_validated() {
        facts.push(Fact { name: "Folds won", value: format!("{} of {}", evidence.cvc, findings.job.fold_count()) });
    }
    if findings.job.space.order() > 1 {
        let p = model.follow_up.p_chosen;
        let scale = verdict::chosen_scale(&findings.job);
        let value =
            format!("p = {} on the {scale} scale, or {} after correction", shown(p), shown(findings.corrected(p)));
        facts.push(Fact { name: "Interaction", value });
    }
    facts.extend(audit(findings, model));
    facts.push(single_variants(findings, model));
    let at_high_risk =
        format!("{} of {}", count(model.high_risk_samples.into()), counted(model.samples as usize, "sample"));
    facts.push(Fact { name: "At high risk", value: at_high_risk });
    if leading.clump_size > 1 {
        facts.push(Fact {
            name: "Clump",
            value: format!("it stands for {}", counted(leading.clump_size, "linked model")),
        });
    }
    facts.push(effect(leading.detail.effect));
    if let Some(survival) = &leading.detail.survival {
        facts.extend(survival_facts(survival));
    }
    facts
}

/// A variant's ID, with its gene where that is known.
fn with_gene(study: &Study, place: Place) -> String {
    let id = fitted(&study.variant(place).id, LONGEST_NAME);
    match study.gene(place) {
        None => id,
        Some(NearestGene { name, distance: 0, .. }) => format!("{id} ({})", fitted(name, LONGEST_NAME)),
        Some(NearestGene { name, distance, .. }) => {
            format!("{id} ({} kb from {})", text::number(distance as f64 / 1e3, DIGITS), fitted(name, LONGEST_NAME))
        }
    }
}

/// The best model and the notable ones start open.
pub fn card(findings: &Findings, leading: &LeadingModel, figures: &mut Figures) -> Html {
    let model = &leading.reported;
    let rank = model.rank;
    let is_list = findings.job.method.is_interaction();
    let noun = if is_list { "pair" } else { "model" };
    let caption = "Each combination of genotypes, labelled on all samples.";
    let mut drawings =
        vec![figures.add(&format!("{noun}-{rank}-cells"), grid::draw(&findings.study, leading), caption)];
    if let Some(effects) = &leading.detail.cell_effects {
        let (figure, caption) = cell_effects::figure(findings, model.model, effects);
        drawings.push(figures.add(&format!("{noun}-{rank}-effects"), figure.svg(), &caption));
    }
    if let Some(survival) = &leading.detail.survival {
        let svg = curves(survival, &findings.study.name_of(model.model)).svg();
        let caption = "Kaplan-Meier curves of the two risk groups.";
        drawings.push(figures.add(&format!("{noun}-{rank}-survival"), svg, caption));
    }
    let ids: Vec<String> = model.model.variants().iter().map(|&place| with_gene(&findings.study, place)).collect();
    let is_significant = !is_list && findings.is_significant(model);
    let is_interaction = findings.is_interaction(model);
    html! {
        details open[rank == 1 || is_significant || is_interaction] {
            summary {
                h3 { (rank) ". " (ids.join(" \u{d7} ")) }
                @if is_significant && findings.unadjusted_structure().is_some() {
                    span.tag { "may be ancestry or relatives" }
                } @else if is_significant {
                    span.tag.good { "significant" }
                } @else if findings.criterion().is_some() && !is_list {
                    span.tag { "not significant" }
                }
                @if is_interaction { span.tag.good { "interaction" } }
                @for flag in findings.flags(model) {
                    @let meaning = verdict::wording(flag, findings.job.outcome.kind()).full;
                    " " span.tag title=(meaning) { (verdict::note(findings, model, flag)) }
                }
            }
            dl { @for fact in facts(findings, leading) { dt { (fact.name) } dd { (printable(&fact.value)) } } }
            div.figures { @for drawing in drawings { (drawing) } }
        }
    }
}
