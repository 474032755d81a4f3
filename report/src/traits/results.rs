//! The results of many traits together: their table, their summary and their report.

use std::path::Path;

use findings::{
    Findings,
    across_traits::{Claim, Leader},
};
use maud::html;
use shared::column::{Column, Shown};

use super::record::TraitRecord;
use crate::{
    error::Error,
    file,
    names::{PAGE, TRAITS},
    page, table,
    text::{self, count, counted, printable},
};

/// The summary has at most this many rows, and the report a hundred times as many.
const ROWS: usize = 10;

/// What is kept of one trait's analysis.
#[derive(Clone, Debug)]
pub struct TraitResult {
    /// Its name, and any reason why it could not be analysed.
    pub record: TraitRecord,
    /// Its best models. A trait that was refused has none.
    pub leaders: Vec<Leader>,
    /// What was scanned, and the verdict on that trait alone.
    pub verdict: Vec<String>,
}

/// The results of each trait, in the order in which they were named.
#[derive(Clone, Debug, Default)]
pub struct TraitResults(pub Vec<TraitResult>);

struct Row<'a> {
    name: &'a str,
    leader: &'a Leader,
}

impl TraitResult {
    /// A trait that was refused has no findings.
    pub fn new(record: TraitRecord, findings: Option<&Findings>) -> Self {
        let mut verdict = Vec::from_iter(record.refusal.iter().map(|cause| format!("It was not analysed: {cause}")));
        verdict.extend(findings.into_iter().flat_map(crate::verdict::whole));
        Self { record, leaders: findings.map(Leader::all_of).unwrap_or_default(), verdict }
    }
}

impl TraitResults {
    /// The number of traits that the correction counts.
    pub fn analysed(&self) -> usize {
        self.0.iter().filter(|own| own.record.refusal.is_none()).count()
    }

    /// The interactions and then the associations, each with the findings first, and then by their p-values.
    fn rows(&self) -> Vec<Row<'_>> {
        let traits = self.analysed();
        let mut rows = Vec::new();
        for own in &self.0 {
            rows.extend(own.leaders.iter().map(|leader| Row { name: &own.record.name, leader }));
        }
        let group = |row: &Row| (!row.leader.holds_across(traits), row.leader.claim == Claim::Association);
        let p = |row: &Row| row.leader.p_corrected.unwrap_or(1.0);
        rows.sort_by(|a, b| group(a).cmp(&group(b)).then(p(a).total_cmp(&p(b))));
        rows
    }

    fn columns<'a>(&self) -> Vec<Column<'a, Row<'a>>> {
        let traits = self.analysed();
        let claim = |row: &Row| match row.leader.claim {
            Claim::Interaction => "interaction".to_owned(),
            Claim::Association => "association".to_owned(),
        };
        vec![
            Column::new("trait", Shown::InSummary, |row: &Row| row.name.to_owned()),
            Column::new("test", Shown::InSummary, claim),
            Column::new("rank", Shown::InSummary, |row: &Row| row.leader.rank),
            Column::new("model", Shown::InSummary, |row: &Row| row.leader.model.clone()),
            Column::new("n", Shown::InSummary, |row: &Row| row.leader.samples),
            Column::new("p_within_trait", Shown::InSummary, |row: &Row| row.leader.p_corrected),
            Column::new("p_across_traits", Shown::InSummary, move |row: &Row| row.leader.p_across(traits)),
            Column::new("significant", Shown::InSummary, move |row: &Row| row.leader.holds_across(traits)),
        ]
    }

    /// The verdict on all the traits together.
    pub fn verdict(&self) -> String {
        let traits = self.analysed();
        let holding = |claim| {
            let leaders = self.0.iter().flat_map(|own| &own.leaders);
            leaders.filter(|leader| leader.claim == claim && leader.holds_across(traits)).count()
        };
        format!(
            "After correction for all the models of {}, there are {} and {}.",
            counted(traits, "trait"),
            counted(holding(Claim::Interaction), "interaction"),
            counted(holding(Claim::Association), "significant association")
        )
    }

    /// The text that the program prints.
    pub fn summary(&self) -> String {
        let mut text =
            format!("{}\n{}", self.verdict(), table::summary(&self.columns(), self.rows().iter().take(ROWS), 4));
        for TraitResult { record, .. } in &self.0 {
            if let Some(cause) = &record.refusal {
                text += &format!("{} was not analysed: {}\n", printable(&record.name), printable(cause));
            }
        }
        text
    }

    fn page(&self) -> String {
        let columns = self.columns();
        let rows = self.rows();
        let body = html! {
            section #verdict { p.lead { (self.verdict()) } }
            h2 { "The best models of all traits" }
            p { "Select a heading to sort. " (TRAITS) " has all " (count(rows.len() as u64)) " rows." }
            p { "Findings are in bold." }
            div.scroll tabindex="0" { table.sortable {
                thead { tr { @for column in &columns { th scope="col" { button { (column.name) } } } } }
                tbody { @for row in rows.iter().take(100 * ROWS) {
                    tr.significant[row.leader.holds_across(self.analysed())] {
                        @for column in &columns { td { (text::uncell(&table::cell(column.value(row), 3))) } }
                    }
                } }
            } }
            h2 { "Each trait by itself" }
            p { "These verdicts, and each trait's own report, allow for that trait's models alone." }
            @for TraitResult { record, verdict, .. } in &self.0 {
                @let link = format!("{}/{PAGE}", record.folder().replace('%', "%25"));
                h3 { a href=[record.refusal.is_none().then_some(link)] { (printable(&record.name)) } }
                p { (printable(&verdict.join(" "))) }
            }
        };
        page::document("mdrscan report", body)
    }

    /// The table comes last.
    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        file::write(directory, PAGE, |to| to.write_all(self.page().as_bytes()))?;
        file::write(directory, TRAITS, |to| table::write(&self.columns(), &self.rows(), to))
    }
}
