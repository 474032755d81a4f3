//! Whatever dies, freezes or fills up, the tables are those of an undisturbed run.

use std::{collections::BTreeSet, fs, sync::LazyLock};

use simulate::fixture::Design;

use crate::{
    harness::{Bench, Finished, Process, events, wait_until},
    stand_in::{WORKER, coordinator, hold_a_lease, keep_open, lose_a_shard},
};

/// Some hundreds of shards, which take one thread a few seconds.
const LONG: &str = "--no-screen --permutations 20 --top 100";

fn bench() -> Bench {
    Bench::new(&Design { missing: 0.01, ..Design::new(5, 3000, 300) }.cohort())
}

static UNDISTURBED: LazyLock<Vec<String>> = LazyLock::new(|| {
    let bench = bench();
    bench.run(&LONG.replace("--no-screen", ""));
    bench.tables("out")
});

fn shards_done(bench: &Bench) -> u64 {
    bench.status("remote")["shards_done"].as_u64().unwrap_or(0)
}

/// Waits until some more shards are in the journal, and returns how many are.
fn advance(bench: &Bench) -> u64 {
    let before = shards_done(bench);
    wait_until("more shards are done", || shards_done(bench) > before + 1);
    shards_done(bench)
}

fn working(bench: &Bench) -> Process {
    let worker = bench.start(WORKER);
    worker.wait_for_log("joined");
    advance(bench);
    worker
}

/// Checks that a run took up the journal part of the way through, and returns the shards that were done.
#[track_caller]
fn resumed(run: &Finished) -> u64 {
    let event = &events(&run.stderr, "resumed")[0];
    assert!(event["shards_done"].as_u64() < event["shards"].as_u64(), "{event}");
    event["shards_done"].as_u64().unwrap()
}

#[test]
fn workers_are_killed_until_none_is_left_and_new_ones_finish() {
    let bench = bench();
    let coordinator = coordinator(&bench, LONG);
    drop([working(&bench), working(&bench)]);
    let holders = || events(&coordinator.log(), "shard_retried").into_iter().map(|event| event["worker"].to_string());
    wait_until("both are lost", || holders().collect::<BTreeSet<_>>().len() == 2);
    assert_eq!(bench.status("remote")["state"], "incomplete");
    let workers = [WORKER; 2].map(|worker| bench.start(worker));
    let log = coordinator.finish().succeeded().stderr;
    for worker in workers {
        worker.finish().succeeded();
    }
    assert_eq!((events(&log, "worker_lost").len(), &events(&log, "shard_retried")[0]["losses"]), (2, &1.into()));
    assert!(bench.tables("remote") == *UNDISTURBED);
}

#[test]
fn the_coordinator_is_killed_and_its_worker_finds_the_next_at_another_address() {
    let bench = bench();
    let first = coordinator(&bench, LONG);
    let worker = working(&bench);
    let address = events(&first.log(), "listening")[0]["address"].clone();
    let done = advance(&bench);
    drop(first);
    worker.wait_for_log("lost the coordinator");
    let second = bench.does(&format!(
        "coordinator --bfile data --out remote --listen 127.0.0.2:0 --log-format json --overwrite {LONG}"
    ));
    assert!(resumed(&second) >= done && events(&second.stderr, "listening")[0]["address"] != address);
    worker.finish().succeeded();
    assert!(bench.tables("remote") == *UNDISTURBED);
}

#[test]
fn a_run_is_killed_and_stopped_and_resumes_under_other_running_options() {
    let bench = bench();
    let command = format!("run --bfile data --out remote --log-format json {LONG}");
    let killed = bench.start(&format!("{command} --threads 1"));
    let done = advance(&bench);
    drop(killed);
    let stopped = bench.start(&format!("{command} --threads 1"));
    advance(&bench);
    stopped.signal("TERM");
    let stopped = stopped.finish();
    assert!(stopped.status == Some(3) && resumed(&stopped) >= done && !bench.path("remote/models.tsv").exists());
    assert!(resumed(&bench.does(&command.replace("--no-screen", "--folds-per-shard 2"))) > done);
    assert!(bench.tables("remote") == *UNDISTURBED);
}

#[test]
fn a_worker_is_frozen_past_its_lease_and_then_woken() {
    let bench = bench();
    let coordinator = coordinator(&bench, &format!("{LONG} --lease 2"));
    let worker = working(&bench);
    worker.signal("STOP");
    coordinator.wait_for_log("shard_retried");
    worker.signal("CONT");
    let log = coordinator.finish().succeeded().stderr;
    assert!(
        worker.finish().succeeded().stderr.contains("lost the coordinator") && events(&log, "worker_joined").len() > 1
    );
    assert!(bench.tables("remote") == *UNDISTURBED);
}

#[test]
fn the_coordinator_is_frozen_past_the_lease_and_then_woken() {
    let bench = bench();
    let coordinator = coordinator(&bench, &format!("{LONG} --lease 2"));
    let worker = working(&bench);
    coordinator.signal("STOP");
    worker.wait_for_log("lost the coordinator");
    coordinator.signal("CONT");
    coordinator.finish().succeeded();
    worker.finish().succeeded();
    assert!(bench.tables("remote") == *UNDISTURBED);
}

#[test]
fn a_frozen_workers_shard_goes_to_an_idle_one_and_a_stopped_worker_is_no_loss() {
    let bench = bench();
    let coordinator = coordinator(&bench, &format!("{LONG} --lease 600"));
    let frozen = working(&bench);
    frozen.signal("STOP");
    let stopped = working(&bench);
    stopped.signal("TERM");
    stopped.finish().failed(3, &["signal"]);
    bench.does(WORKER);
    let log = coordinator.finish().succeeded().stderr;
    let counts = ["worker_left", "worker_lost"].map(|name| events(&log, name).len());
    assert!(
        counts == [1, 0]
            && !events(&log, "shard_reissued").is_empty()
            && events(&log, "shard_retried")[0]["losses"] == 0,
        "{log}"
    );
    assert!(bench.tables("remote") == *UNDISTURBED);
}

#[test]
fn two_coordinators_share_a_directory_whose_lock_does_not_work() {
    let bench = bench();
    let first = coordinator(&bench, LONG);
    let _worker = working(&bench);
    fs::remove_file(bench.path("remote/run.log")).unwrap();
    bench.write("first.json", bench.read("remote/access.json"));
    let second = coordinator(&bench, LONG);
    let _other = bench.start(WORKER);
    let _spare = bench.start("worker --access first.json --threads 1");
    assert!(resumed(&second.finish().succeeded()) > 0);
    first.finish().succeeded();
    assert!(bench.tables("remote") == *UNDISTURBED && bench.journal("remote").len() == 2);
    bench.does("merge remote");
    assert!(bench.tables("remote") == *UNDISTURBED);
}

#[test]
fn a_shard_that_keeps_killing_workers_fails_the_run_by_name() {
    let bench = Bench::small();
    bench.run("");
    let failing = coordinator(&bench, "");
    lose_a_shard(&bench, &failing, 4);
    drop(hold_a_lease(&bench));
    let failed = failing.finish();
    let message = events(&failed.stderr, "error")[0]["message"].to_string();
    assert!(
        failed.status == Some(1) && message.contains("shard 0/0 (the models from snp") && message.contains("5 workers"),
        "{message}"
    );
    let again = coordinator(&bench, "");
    drop(keep_open(&bench, &again));
    bench.does(WORKER);
    again.finish().succeeded();
    assert!(bench.tables("remote") == bench.tables("out"));
}

#[test]
fn the_disk_fills_and_the_run_resumes() {
    let bench = Bench::new(&Design::new(1, 100, 300).cohort());
    bench.run("--top 5000");
    // Writes past the limit fail as they do on a full disk, the last of them part of the way through.
    let full = "trap '' XFSZ; ulimit -f 200";
    let command = "run --bfile data --out full --top 5000 --threads 1";
    bench.start_after(full, command).finish().failed(1, &["cannot write the journal", "resumes"]);
    assert!(
        !bench.path("full/models.tsv").exists() && fs::metadata(&bench.journal("full")[0]).unwrap().len() == 200 * 512
    );
    bench.does(&format!("{command} --log-format json"));
    assert!(bench.tables("full") == bench.tables("out"));

    // It may also fill while the tables are written.
    fs::remove_file(bench.path("full/models.tsv")).unwrap();
    bench.start_after(full, command).finish().failed(1, &["cannot write", "full/"]);
    assert!(!bench.path("full/models.tsv").exists() && bench.status("full")["state"] == "scanned");
    bench.does(command);
    assert!(bench.tables("full") == bench.tables("out"));
}

#[test]
fn a_journal_cut_at_any_byte_resumes_and_other_damage_is_refused() {
    let bench = Bench::new(&Design::new(1, 40, 70).cohort());
    let command =
        "run --bfile data --out out --top 1 --folds 2 --method mdr --no-interactions --threads 1 --log-format json";
    bench.does(command);
    let expected = bench.tables("out");
    let file = bench.journal("out").remove(0);
    let bytes = fs::read(&file).unwrap();
    let with_journal = |bytes: &[u8], more: &str| {
        for file in bench.journal("out").into_iter().chain([bench.path("out/models.tsv")]) {
            fs::remove_file(file).ok();
        }
        fs::write(&file, bytes).unwrap();
        bench.start(&format!("{command} {more}")).finish()
    };
    let mut done = Vec::new();
    for cut in 0..=bytes.len() {
        done.push(
            events(&with_journal(&bytes[..cut], "").succeeded().stderr, "scan_started")[0]["shards_done"]
                .as_u64()
                .unwrap(),
        );
        assert!(bench.tables("out") == expected, "cut at {cut}");
    }
    assert!(done.is_sorted() && done[0] == 0 && done[bytes.len() - 1..] == [2, 3], "{done:?}");

    let mut damaged = bytes.clone();
    damaged[bytes.len() / 2] ^= 1;
    let refusal = with_journal(&damaged, "");
    assert!(
        refusal.status == Some(2)
            && refusal.stderr.contains("is damaged at byte")
            && !bench.path("out/models.tsv").exists()
    );
    with_journal(&damaged, "--overwrite").succeeded();
    bench.does("run --bfile data --out other --top 1 --folds 2 --method mdr --seed 2");
    let refusal = with_journal(&fs::read(&bench.journal("other")[0]).unwrap(), "");
    assert!(refusal.status == Some(2) && refusal.stderr.contains("belongs to another analysis"));
}
