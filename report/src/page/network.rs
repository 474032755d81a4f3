//! The interacting genes or loci, on a circle in the order of the genome.

use std::f64::consts::TAU;

use findings::{Findings, Network};
use maud::{Html, html};
use shared::{index::Place, study::Study};

use super::figures::Figures;
use crate::{
    figure::{self, INK, Style, label, px, width_of},
    text::fitted,
};

/// Each node has this much of the circle, in pixels, and the circle has at least this radius.
const NODE_ARC: f64 = 20.0;
const LEAST_RADIUS: f64 = 80.0;
const LABEL_GAP: f64 = 14.0;
/// With up to this many nodes, their names are level. Otherwise they point away from the centre.
const MOST_LEVEL_NAMES: usize = 10;

/// The gene or else the variant, with its chromosome.
fn name_of(study: &Study, place: Place) -> String {
    let variant = study.variant(place);
    let name = match study.gene(place) {
        Some(gene) if gene.distance > 0 => format!("near {}", fitted(gene.name, 20)),
        Some(gene) => fitted(gene.name, 20),
        None => fitted(&variant.id, 20),
    };
    if variant.position > 0 { format!("{name} ({})", fitted(&variant.chromosome, 8)) } else { name }
}

struct Circle {
    radius: f64,
    /// Each node's angle, clockwise from the right.
    angles: Vec<f64>,
}

impl Circle {
    fn new(study: &Study, nodes: &[Place]) -> Self {
        let in_genome = |place: Place| (study.locus(place).chromosome, study.locus(place).position, place);
        let angle = |&node: &Place| {
            let before = nodes.iter().filter(|&&other| in_genome(other) < in_genome(node)).count();
            TAU * ((before as f64 + 0.5) / nodes.len() as f64 - 0.25)
        };
        Self {
            radius: LEAST_RADIUS.max(NODE_ARC * nodes.len() as f64 / TAU),
            angles: nodes.iter().map(angle).collect(),
        }
    }

    fn point(&self, node: usize, beyond: f64) -> [f64; 2] {
        let (sine, cosine) = self.angles[node].sin_cos();
        [px((self.radius + beyond) * cosine), px((self.radius + beyond) * sine)]
    }

    fn name(&self, node: usize, name: &str, is_level: bool) -> Html {
        let [x, y] = self.point(node, LABEL_GAP);
        let is_left = x < 0.0;
        let degrees = if is_level { 0.0 } else { self.angles[node].to_degrees() - if is_left { 180.0 } else { 0.0 } };
        html! {
            g transform={ "translate(" (x) " " (y) ") rotate(" (px(degrees)) ")" } {
                (label(0.0, 4.0, if is_left { "end" } else { "start" }, name))
            }
        }
    }
}

fn svg(study: &Study, network: &Network) -> Html {
    let circle = Circle::new(study, &network.nodes);
    let names: Vec<String> = network.nodes.iter().map(|&place| name_of(study, place)).collect();
    let are_level = names.len() <= MOST_LEVEL_NAMES;
    // Genes are named in capitals, which are wider than the usual character.
    let half_width = circle.radius + LABEL_GAP + 1.3 * names.iter().map(|name| width_of(name)).fold(0.0, f64::max);
    let half_height = if are_level { circle.radius + 2.0 * LABEL_GAP } else { half_width };
    let body = html! {
        g transform={ "translate(" (px(half_width)) " " (px(half_height)) ")" } {
            circle r=(px(circle.radius)) fill="none" stroke="#d9d9d9" {}
            @for link in &network.links {
                @let [[x1, y1], [x2, y2]] = link.ends.map(|node| circle.point(node, 0.0));
                path d={ "M" (x1) " " (y1) "Q0 0 " (x2) " " (y2) } fill="none" stroke=(Style::series(1).colour)
                    stroke-opacity="0.75" stroke-width=(px(1.5 + (link.models as f64).ln())) {}
            }
            @for (node, name) in names.iter().enumerate() {
                @let [x, y] = circle.point(node, 0.0);
                circle cx=(x) cy=(y) r="5" fill=(Style::series(0).colour) stroke=(INK) stroke-width="0.6" {}
                (circle.name(node, name, are_level))
            }
        }
    };
    figure::document([2.0 * half_width, 2.0 * half_height], "The network of the interactions", body)
}

/// There is none without an interaction.
pub fn draw(findings: &Findings, figures: &mut Figures) -> Option<Html> {
    let network = Some(&findings.network).filter(|network| !network.links.is_empty())?;
    let nodes = match findings.study.genes {
        Some(_) => "genes",
        None => "loci, each named by its best variant,",
    };
    let mut caption = format!(
        "The interacting {nodes} in the order of the genome, with their chromosomes. A thicker link stands for more \
         interactions."
    );
    if network.is_partial {
        caption += " It leaves out any interaction within one node, and any that found no room.";
    }
    Some(figures.add("network", svg(&findings.study, network), &caption))
}
