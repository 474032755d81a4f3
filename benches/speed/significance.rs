//! What a permutation, the follow-up and the report cost.

use crate::{
    Options, Result,
    job::{COX, Job, Scratch},
};

pub fn run(options: &Options) -> Result<()> {
    for (variants, permutations, more) in [(12_000, 9, ""), (12_000, 9, "--missing 0.01"), (1000, 99, "--missing 0.01")]
    {
        let scratch = Scratch::new(options, variants, 3488, more)?;
        println!("| Method | Scan: seconds | A permutation, of {permutations} | Its share | Follow-up and report |");
        println!("|---|--:|--:|--:|--:|");
        for (name, arguments) in [("momdr", ""), ("cox-ummdr", COX)] {
            let jobs = [0, permutations].map(|count| Job::run(name, &format!("{arguments} --permutations {count}")));
            let results = scratch.measure(&jobs)?;
            let plain = results[0].timings;
            let permuted = results[1].timings;
            let one = (permuted.scan - plain.scan) / f64::from(permutations);
            let after = plain.follow_up + plain.report;
            println!("| {name} | {:.3} | {one:.3} | {:.2} | {after:.3} |", plain.scan, one / plain.scan);
        }
    }
    Ok(())
}
