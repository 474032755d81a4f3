//! Logs, `status`, health checks and `--dry-run`.

use std::collections::BTreeSet;

use proto::wire::coordinator_client::CoordinatorClient;
use serde_json::Value;
use tonic::{Code, transport::Channel};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

use crate::{
    harness::{Bench, events, model},
    stand_in::{WORKER, coordinator, hello, keep_open},
};

#[test]
fn every_line_of_a_json_log_is_an_event_as_documented() {
    let bench = Bench::small();
    bench.edit("data.bim", |_, cells| cells[1] += "\"\u{1b}");
    let coordinator = coordinator(&bench, "--by-chr --health 127.0.0.1:0");
    drop(keep_open(&bench, &coordinator));
    let worker = bench.does(&format!("{WORKER} --log-format json")).stderr;
    let log = coordinator.finish().succeeded().stderr;
    assert_eq!(bench.read("remote/run.log"), log);
    let others = ["--part 1/2", "--dry-run", "--chr 7"].map(|more| {
        bench.start(&format!("run --bfile data --out remote --by-chr --log-format json {more}")).finish().stderr
    });

    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/monitoring.md")).unwrap();
    let mut seen = BTreeSet::new();
    for line in [&log, &worker].into_iter().chain(&others).flat_map(|log| log.lines()) {
        let Ok(Value::Object(event)) = serde_json::from_str(line) else { panic!("{line}") };
        let name = event["event"].as_str().unwrap();
        let row = manual
            .lines()
            .find(|row| row.starts_with(&format!("| `{name}` ")))
            .unwrap_or_else(|| panic!("{name} is not documented"));
        assert!(event.keys().take(4).eq(["time", "level", "event", "message"]), "{line}");
        assert!(event.keys().skip(4).all(|field| row.contains(&format!("`{field}`"))), "{line}");
        seen.insert(name.to_owned());
    }
    assert!(
        ["worker_joined", "worker_lost", "shard_retried", "progress", "resumed", "estimate", "error"]
            .iter()
            .all(|name| seen.contains(*name))
    );
    let last = events(&log, "progress").pop().unwrap();
    let best = model(&bench.table("remote/models.tsv")[0]).replace("\"\"", "'").replace('"', "").replace('\'', "\"");
    assert_eq!(
        (&last["share"], &last["shards_done"], &last["best_model"]),
        (&1.0.into(), &last["shards"], &best.into())
    );
}

#[test]
fn status_follows_a_run() {
    let bench = Bench::small();
    let coordinator = coordinator(&bench, "");
    let status = bench.start("status remote").finish();
    assert!(status.status == Some(3) && status.stdout.contains("incomplete momdr run"));
    bench.does(WORKER);
    coordinator.finish().succeeded();
    assert_eq!(bench.does("status remote").stdout, "remote: complete. momdr scanned 91 models.\n");
    bench.start("status nowhere").finish().failed(2, &["not a run directory"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_health_port_answers_checks_and_nothing_else() {
    let bench = Bench::small();
    let waiting = bench.start("worker --access absent.json --health 127.0.0.1:0 --log-format json");
    waiting.wait_for_log("waiting");
    for process in [coordinator(&bench, "--health 127.0.0.1:0"), waiting] {
        let address = format!("http://{}", events(&process.log(), "health")[0]["address"].as_str().unwrap());
        let channel = Channel::from_shared(address).unwrap().connect().await.unwrap();
        let answer = HealthClient::new(channel.clone()).check(HealthCheckRequest::default()).await.unwrap();
        assert_eq!(answer.get_ref().status(), ServingStatus::Serving);
        assert_eq!(
            CoordinatorClient::new(channel).get_job(hello(proto::VERSION)).await.unwrap_err().code(),
            Code::Unimplemented
        );
    }
}

#[test]
fn a_dry_run_gives_the_size_and_writes_nothing() {
    let bench = Bench::small();
    let dry = bench.does("run --bfile data --out out --permutations 30 --dry-run --log-format json");
    assert!(
        !bench.path("out").exists()
            && ["Models: 91", "Memory: about", "Time:"].iter().all(|words| dry.stdout.contains(words))
    );
    bench.run("--permutations 30");
    let estimate = &events(&dry.stderr, "estimate")[0];
    assert!(estimate["shards"] == bench.status("out")["shards"] && estimate["seconds"].as_f64() > Some(0.0));
    assert!(["load_seconds", "finish_seconds"].iter().all(|stage| estimate[stage].as_f64() > Some(0.0)));
    let unpermuted = bench.does("run --bfile data --out out --dry-run --log-format json").stderr;
    assert!(estimate["worker_bytes"].as_u64() > events(&unpermuted, "estimate")[0]["worker_bytes"].as_u64());
}
