//! Whole scans, by their rates against that of each table's first row.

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

fn tables_of(suite: Suite) -> Vec<Table> {
    let both = || vec![momdr(""), cox()];
    match suite {
        Suite::Main => {
            let narrower = Isa::available().into_iter().skip(1).map(|isa| momdr(&format!("--simd {}", isa.name())));
            let jobs = [momdr("")].into_iter().chain(narrower).chain([momdr("--folds 10"), cox()]);
            let clusters = both().into_iter().map(|job| through(Program::Cluster, job));
            let with_missing = both().into_iter().chain(with_twelve_covariates());
            vec![
                table(MAIN, jobs.chain(clusters).collect()),
                table(design(20_000, 3488, "--missing 0.01"), with_missing.collect()),
            ]
        }
        Suite::Interactions => {
            let boost = Job::run("plink1.9 --fast-epistasis boost", "--allow-no-sex --fast-epistasis boost");
            let list = |name, arguments| Job::run(name, &format!("--method interaction {arguments}"));
            let with_twelve =
                |name, target| list(name, format!("--pheno twelve.pheno.tsv --covar-name age-pc10 {target}"));
            let without_covariates = vec![
                Job { program: Program::Other("plink1.9"), ..boost },
                list("case-control", String::new()),
                list("case-control, --test product", "--test product".into()),
            ];
            let with_covariates = vec![
                with_twelve("quantitative, twelve covariates", "--pheno-name level"),
                with_twelve("case-control, twelve covariates", "--pheno-name disease"),
                with_twelve("survival, twelve covariates", "--time years --event died"),
            ];
            vec![table(MAIN, without_covariates), table(design(20_000, 3488, "--missing 0.01"), with_covariates)]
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
            vec![table(design(150_000, 3488, ""), [momdr("")].into_iter().chain(others).collect())]
        }
        Suite::Genome => {
            vec![table(design(500_000, 3488, "--chromosomes 22"), vec![momdr("--chr 1"), momdr("--by-chr"), momdr("")])]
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
            let plink = Job::run("plink1.9 --fast-epistasis", "--allow-no-sex --fast-epistasis");
            jobs.insert(0, Job { program: Program::Other("plink1.9"), ..plink });
        }
        let results = Scratch::new(options, design.variants, design.samples, design.options)?.measure(&jobs)?;
        println!("| Job | Seconds | Million models a second | Times the first row's rate | Peak MB |");
        println!("|---|--:|--:|--:|--:|");
        let mut first = None;
        for (job, measured) in jobs.iter().zip(results) {
            let models = if measured.models > 0 { measured.models as f64 } else { choose(design.variants, 2) as f64 };
            let rate = models / measured.seconds / 1e6;
            let ratio = rate / *first.get_or_insert(rate);
            println!("| {} | {:.3} | {rate:.1} | {ratio:.2} | {:.0} |", job.name, measured.seconds, measured.megabytes);
        }
    }
    Ok(())
}
