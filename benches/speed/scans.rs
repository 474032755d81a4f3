//! Whole scans, by their rates against that of each table's first row.

use methods::method::Method;
use shared::space::choose;
use stats::{isa::Isa, outcome::TraitKind};

use crate::{
    Options, Result, Suite,
    job::{COX, Job, Program, Scratch},
};

/// The variants, the samples, and other options of `mdrscan simulate`.
type Design = (u32, u32, &'static str);

const MAIN: Design = (20_000, 3488, "--chromosomes 20");

fn momdr(arguments: &str) -> Job {
    Job::run(format!("momdr {arguments}").trim(), arguments)
}

fn cox() -> Job {
    Job::run("cox-ummdr", COX)
}

fn through(program: Program, job: Job) -> Job {
    let way = if program == Program::Parts { "parts and merge" } else { "coordinator and workers" };
    Job { name: format!("{}, {way}", job.name), program, ..job }
}

fn other_methods() -> Vec<Job> {
    let job = |method: Method, kind: TraitKind| {
        let target = match kind {
            TraitKind::Binary => "--pheno-name disease",
            TraitKind::Quantitative => "--pheno-name level",
            TraitKind::Survival => "--time years --event died",
        };
        let covariates = if method.takes_covariates() { "--covar-name age,sex" } else { "" };
        let arguments = format!("--method {} --pheno data.pheno.tsv {target} {covariates}", method.name);
        Job::run(&format!("{}, {}", method.name, kind.name()), &arguments)
    };
    let others = Method::ALL.into_iter().filter(|method| !["momdr", "cox-ummdr"].contains(&method.name));
    others.flat_map(|method| method.traits.iter().map(move |&kind| job(method, kind))).collect()
}

/// The jobs of an ordinary study, which has age, sex and ten principal components.
fn with_twelve_covariates() -> Vec<Job> {
    let job = |name: &str, arguments: &str| {
        let arguments = format!("--pheno twelve.pheno.tsv --covar-name age-pc10 {arguments}");
        Job::run(&format!("{name}, twelve covariates"), &arguments)
    };
    vec![
        job("cox-ummdr", "--time years --event died"),
        job("cox-ummdr --adjust-main", "--time years --event died --adjust-main"),
        job("ummdr, case-control", "--pheno-name disease"),
        job("ummdr, quantitative", "--pheno-name level"),
    ]
}

fn cohorts(suite: Suite) -> Vec<(Design, Vec<Job>)> {
    let both = || vec![momdr(""), cox()];
    match suite {
        Suite::Main => {
            let narrower = Isa::available().into_iter().skip(1).map(|isa| momdr(&format!("--simd {}", isa.name())));
            let jobs = [momdr("")].into_iter().chain(narrower).chain([momdr("--folds 10"), cox()]);
            let clusters = both().into_iter().map(|job| through(Program::Cluster, job));
            let with_missing = both().into_iter().chain(with_twelve_covariates());
            vec![(MAIN, jobs.chain(clusters).collect()), ((20_000, 3488, "--missing 0.01"), with_missing.collect())]
        }
        Suite::Methods => vec![(MAIN, other_methods())],
        Suite::Shapes => vec![
            ((1000, 800, ""), both()),
            ((20_000, 1000, "--missing 0.01 --ld 0.9 --maf 0.01-0.5"), both()),
            ((2400, 200_000, "--missing 0.01"), both()),
            ((20_000, 3488, "--model additive --order 1 --heritability 0.2"), vec![momdr("")]),
            ((20_000, 3488, "--ld 1 --ld-block 100"), vec![momdr("")]),
            (MAIN, vec![momdr("--order 3 --chr 1")]),
        ],
        Suite::Interfaces => {
            let others = [Program::Cluster, Program::Parts].map(|program| through(program, momdr("")));
            vec![((150_000, 3488, ""), [momdr("")].into_iter().chain(others).collect())]
        }
        Suite::Genome => {
            vec![((500_000, 3488, "--chromosomes 22"), vec![momdr("--chr 1"), momdr("--by-chr"), momdr("")])]
        }
        Suite::Significance | Suite::Formats | Suite::Cores => Vec::new(),
    }
}

pub fn run(options: &Options) -> Result<()> {
    // Suites that have a cohort in common share its run of PLINK.
    let mut tables: Vec<(Design, Vec<Job>)> = Vec::new();
    for (design, jobs) in options.suites.iter().flat_map(|&suite| cohorts(suite)) {
        match tables.iter_mut().find(|table| table.0 == design) {
            Some(table) => table.1.extend(jobs),
            None => tables.push((design, jobs)),
        }
    }
    for ((variants, samples, more), mut jobs) in tables {
        // Beyond this, PLINK would take from a quarter of an hour to many.
        if variants <= MAIN.0 {
            let plink = Job::run("plink1.9 --fast-epistasis", "--allow-no-sex --fast-epistasis");
            jobs.insert(0, Job { program: Program::Other("plink1.9"), ..plink });
        }
        let results = Scratch::new(options, variants, samples, more)?.measure(&jobs)?;
        println!(
            "| Job | Seconds | Million models a second | Times the first row's rate | Peak MB |\n|---|--:|--:|--:|--:|"
        );
        let mut first = None;
        for (job, own) in jobs.iter().zip(results) {
            let models = if own.models > 0 { own.models as f64 } else { choose(variants, 2) as f64 };
            let rate = models / own.seconds / 1e6;
            let ratio = rate / *first.get_or_insert(rate);
            println!("| {} | {:.3} | {rate:.1} | {ratio:.2} | {:.0} |", job.name, own.seconds, own.megabytes);
        }
    }
    Ok(())
}
