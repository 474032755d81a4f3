//! The commands that work on simulated cohorts: `simulate` and `power`.

use std::{
    io::{self, Write},
    path::Path,
    time::Instant,
};

use crate::Error;
use report::{
    file::{self, Draft},
    text::{count, number, printable},
};
use simulate::{Cohort, Simulation, files};
use tracing::info;

use crate::program::{
    cli::{PowerOptions, SimulateOptions},
    power_output::{self, PowerRow},
};

type Fill<'a> = dyn Fn(&mut dyn Write) -> io::Result<()> + Sync + 'a;

pub fn simulate(options: &SimulateOptions) -> Result<String, Error> {
    if options.out.file_name().is_none() || options.out.to_string_lossy().ends_with('/') {
        return Err(Error::options("--out is the files' common prefix, such as results/sim, and not a directory"));
    }
    let simulation = options.simulation()?;
    let cohort = simulation.cohort()?;
    write_cohort(&cohort, options)?;
    Ok(cohort_summary(&simulation, &cohort, &options.out))
}

fn write_cohort(cohort: &Cohort, options: &SimulateOptions) -> Result<(), Error> {
    let truth = format!("{:#}\n", files::truth(cohort));
    let paths =
        ["bed", "bim", "fam", "pheno.tsv", "truth.json"].map(|extension| options.out.with_added_extension(extension));
    file::make_way_for(&paths, options.cohort.overwrite)?;
    let writers: [&Fill; 5] = [
        &|to| files::write_bed(cohort.batches(), to),
        &|to| files::write_bim(cohort.variants(), to),
        &|to| files::write_fam(&cohort.people, to),
        &|to| files::write_table(&cohort.people, to),
        &|to| to.write_all(truth.as_bytes()),
    ];
    // No file takes its name until all are written, so that a failure leaves no mixture of two cohorts.
    let drafts = || paths.into_iter().zip(writers).map(|(path, write)| Draft::new(path, write)).collect();
    let drafts: Result<Vec<Draft>, _> = options.cohort.machine.pool()?.install(drafts);
    Ok(drafts?.into_iter().try_for_each(Draft::persist)?)
}

fn cohort_summary(simulation: &Simulation, cohort: &Cohort, prefix: &Path) -> String {
    let samples = count(simulation.samples as u64);
    let variants = count(simulation.variants as u64);
    let mut summary =
        format!("Wrote {samples} samples and {variants} variants to {}.*\n", printable(&prefix.display().to_string()));
    for planted in cohort.planted.iter().filter(|planted| !planted.places.is_empty()) {
        let ids: Vec<_> = planted.places.iter().map(|&place| cohort.variant(place).id).collect();
        let model = printable(&simulation.model.name);
        let heritability = number(simulation.model.heritability(), 3);
        summary += &format!(
            "The {} trait follows {model} (heritability {heritability}) at {}.\n",
            planted.kind.name(),
            ids.join(", ")
        );
    }
    summary
}

pub fn power(options: &PowerOptions) -> Result<String, Error> {
    let isa = options.cohort.machine.isa()?;
    let pool = options.cohort.machine.pool()?;
    let scenarios = options.scenarios()?;
    let [table, plot] = ["power.tsv", "power.svg"].map(|name| options.out.join(name));
    file::make_way_for(&[table.clone(), plot.clone()], options.cohort.overwrite)?;
    let mut rows = Vec::new();
    for (done, scenario) in (1..).zip(&scenarios) {
        let simulation = &scenario.simulation;
        let contenders = &scenario.contenders;
        let Simulation { samples, variants, .. } = *simulation;
        let started = Instant::now();
        let tallies = pool.install(|| crate::power::tally(isa, simulation, contenders, options.replicates))?;
        let milliseconds = number(1e3 * started.elapsed().as_secs_f64() / f64::from(options.replicates), 3);
        let model = &simulation.model;
        info!("{done} of {}: {} at {samples} samples, in {milliseconds} ms a replicate", scenarios.len(), model.name);
        for (&contender, tally) in contenders.iter().zip(tallies) {
            rows.push(PowerRow { model: model.clone(), samples, variants, contender, tally });
        }
    }
    let svg = power_output::figure(&rows).svg().into_string();
    Draft::new(plot, |to| to.write_all(svg.as_bytes()))?.persist()?;
    Draft::new(table.clone(), |to| report::table::write(&power_output::columns(), &rows, to))?.persist()?;
    Ok(power_summary(&rows, &table))
}

fn power_summary(rows: &[PowerRow], table: &Path) -> String {
    let mut summary = report::table::summary(&power_output::columns(), rows, 3) + "\n";
    let refused: u32 = rows.iter().map(|row| row.tally.refused).sum();
    if refused > 0 {
        summary += &format!(
            "{refused} scans count as misses because the method refused the cohort; see the column refused.\n"
        );
    }
    summary + &format!("All rates: {}\n", printable(&table.display().to_string()))
}
