//! Whole scans, by their rates against a peer's. An interaction list's peer is PLINK's test of interaction, in the row
//! above it. Any other job's is the table's first row.

use methods::method::Method;
use shared::space::choose;
use stats::{isa::Isa, outcome::TraitKind};

use crate::{
    Options, Result, Suite,
    job::{COX, Job, Program, Scratch},
};

/// A cohort to simulate.
#[derive(Clone, Copy, PartialEq)]
struct Design {
    variants: u32,
    samples: u32,
    /// Any other options of `mdrscan simulate`.
    options: &'static str,
}

/// The jobs to time on one cohort.
struct Table {
    design: Design,
    jobs: Vec<Job>,
}

const MAIN: Design = design(20_000, 3488, "--chromosomes 20");

const MISSING: Design = design(20_000, 3488, "--missing 0.01");
/// PLINK's regressions would take many minutes on the others.
const SMALLER: Design = design(5000, 3488, "");
const BOOST: &str = "--fast-epistasis boost";

const fn design(variants: u32, samples: u32, options: &'static str) -> Design {
    Design { variants, samples, options }
}

fn table(design: Design, jobs: Vec<Job>) -> Table {
    Table { design, jobs }
}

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
    let others = Method::joint().filter(|method| !["momdr", "cox-ummdr"].contains(&method.name));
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

fn plink(arguments: &str) -> Job {
    let job = Job::run(&format!("plink1.9 {arguments}"), &format!("--allow-no-sex {arguments}"));
    Job { program: Program::Other("plink1.9"), ..job }
}

fn tables_of(suite: Suite) -> Vec<Table> {
    let both = || vec![momdr(""), cox()];
    match suite {
        Suite::Main => {
            let narrower = Isa::available().into_iter().skip(1).map(|isa| momdr(&format!("--simd {}", isa.name())));
            let jobs = [momdr(""), momdr("--no-interactions")].into_iter().chain(narrower);
            let with_missing = both().into_iter().chain(with_twelve_covariates());
            vec![
                table(MAIN, jobs.chain([momdr("--folds 10"), cox()]).collect()),
                table(MISSING, with_missing.collect()),
            ]
        }
        Suite::Interactions => {
            let list = |name: &str, arguments: &str| {
                Job::run(&format!("interaction, {name}"), &format!("--method interaction {arguments}"))
            };
            let with_twelve =
                |name, target| list(name, &format!("--pheno twelve.pheno.tsv --covar-name age-pc10 {target}"));
            let without_covariates = vec![plink(BOOST), list("case-control", ""), list("product", "--test product")];
            let with_covariates = vec![
                plink(BOOST),
                with_twelve("quantitative, twelve covariates", "--pheno-name level"),
                with_twelve("case-control, twelve covariates", "--pheno-name disease"),
                with_twelve("survival, twelve covariates", "--time years --event died"),
            ];
            let level = "--pheno data.pheno.tsv --pheno-name level";
            let quantitative =
                vec![plink(&format!("--epistasis {level}")), list("quantitative", &format!("--test product {level}"))];
            vec![table(MAIN, without_covariates), table(MISSING, with_covariates), table(SMALLER, quantitative)]
        }
        Suite::Methods => vec![table(MAIN, other_methods())],
        Suite::Shapes => vec![
            table(design(1000, 800, ""), both()),
            table(design(20_000, 1000, "--missing 0.01 --ld 0.9 --maf 0.01-0.5"), both()),
            table(design(2400, 200_000, "--missing 0.01"), both()),
            table(design(20_000, 3488, "--model additive --order 1 --heritability 0.2"), vec![momdr("")]),
            table(design(20_000, 3488, "--ld 1 --ld-block 100"), vec![momdr("")]),
            table(MAIN, vec![momdr("--order 3 --chr 1")]),
        ],
        Suite::Interfaces => {
            let others = [Program::Cluster, Program::Parts].map(|program| through(program, momdr("")));
            vec![table(design(60_000, 3488, ""), [momdr("")].into_iter().chain(others).collect())]
        }
        Suite::Genome => {
            let jobs = [momdr("--by-chr"), momdr("")].into_iter().chain(with_twelve_covariates().into_iter().take(1));
            vec![table(design(500_000, 3488, "--chromosomes 22 --missing 0.01"), jobs.collect())]
        }
        Suite::Significance | Suite::Formats | Suite::Cores => Vec::new(),
    }
}

pub fn run(options: &Options) -> Result<()> {
    // Suites that have a cohort in common share its run of PLINK.
    let mut tables: Vec<Table> = Vec::new();
    for Table { design, jobs } in options.suites.iter().flat_map(|&suite| tables_of(suite)) {
        match tables.iter_mut().find(|table| table.design == design) {
            Some(table) => table.jobs.extend(jobs),
            None => tables.push(Table { design, jobs }),
        }
    }
    for Table { design, mut jobs } in tables {
        // Beyond this, PLINK would take from a quarter of an hour to many.
        if design.variants <= MAIN.variants {
            jobs.insert(0, plink("--fast-epistasis"));
        }
        let results = Scratch::new(options, design.variants, design.samples, design.options)?.measure(&jobs)?;
        println!("| Job | Seconds | Million models a second | Times the peer's rate | Peak MB |");
        println!("|---|--:|--:|--:|--:|");
        let mut first_rate = None;
        let mut latest_peers_rate = None;
        for (job, measured) in jobs.iter().zip(results) {
            let models = if measured.models > 0 { measured.models as f64 } else { choose(design.variants, 2) as f64 };
            let rate = models / measured.seconds / 1e6;
            let is_peer = matches!(job.program, Program::Other(_));
            if is_peer {
                latest_peers_rate = Some(rate);
            }
            let first = *first_rate.get_or_insert(rate);
            let is_list = job.arguments.contains("--method interaction");
            let ratio = rate / latest_peers_rate.filter(|_| is_peer || is_list).unwrap_or(first);
            println!("| {} | {:.3} | {rate:.1} | {ratio:.2} | {:.0} |", job.name, measured.seconds, measured.megabytes);
        }
    }
    Ok(())
}
