//! A coordinator and worker processes, on loopback.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use proto::{
    access::{Access, Keys, Ticket},
    wire::{self, coordinator_client::CoordinatorClient},
};
use simulate::fixture::Design;
use tonic::{
    Request,
    transport::{Certificate, Channel, ClientTlsConfig},
};

use crate::{
    harness::{Bench, SURVIVAL, every_method},
    stand_in::{WORKER, coordinator, hello, keep_open, retries_of_the_first_shard, ticket},
};

async fn connect(address: &str, tls: Option<ClientTlsConfig>) -> Option<CoordinatorClient<Channel>> {
    let endpoint = match tls {
        Some(tls) => Channel::from_shared(format!("https://{address}")).unwrap().tls_config(tls).unwrap(),
        None => Channel::from_shared(format!("http://{address}")).unwrap(),
    };
    endpoint.connect().await.ok().map(CoordinatorClient::new)
}

#[test]
fn three_workers_give_the_local_tables_for_every_method() {
    let bench = Bench::new(&Design { missing: 0.02, resolution: 0.02, ..Design::new(1, 300, 600) }.cohort());
    bench.write("a.txt", "snp590 snp3 snp77");
    let more = [
        "--folds-per-shard 2".into(),
        "--by-chr --permutations 9 --max-r2 0.01 --min-distance 9kb".into(),
        "--order 3 --chr 1".into(),
        format!("{SURVIVAL} --set-a a.txt --adjust-main --regression aft --marginal-pcs 2 --null-permutations 20"),
        format!("{SURVIVAL} --chr 1 --no-screen --noncentrality per-model --null-permutations 5"),
    ];
    for options in every_method().into_iter().chain(more).map(|options| format!("{options} --top 50")) {
        bench.run(&options);
        let coordinator = coordinator(&bench, &format!("{options} --overwrite"));
        let lease = keep_open(&bench, &coordinator);
        let workers = [WORKER; 3].map(|worker| bench.start(worker));
        for worker in &workers {
            worker.wait_for_log("joined");
        }
        drop(lease);
        assert_eq!(retries_of_the_first_shard(&coordinator.finish().succeeded().stderr), 3);
        for worker in workers {
            worker.finish().succeeded();
        }
        assert!(bench.tables("remote") == bench.tables("out"), "{options}");
    }
}

#[test]
fn workers_may_come_early_or_late_and_need_only_the_access_file() {
    let bench = Bench::small();
    let elsewhere = Bench::small();
    let early = bench.start(WORKER);
    early.wait_for_log("waiting for a coordinator");
    coordinator(&bench, "").finish().succeeded();
    early.finish().succeeded();
    bench
        .start("coordinator --bfile data --out remote --listen 127.0.0.1:0 --seed 2")
        .finish()
        .failed(2, &["another analysis"]);
    assert!(bench.does(&format!("{WORKER} --wait 0")).stderr.contains("already finished"));
    assert!(!bench.read("remote/access.json").contains("KEY"));

    let coordinator = coordinator(&bench, "--seed 2 --overwrite");
    assert_eq!(fs::metadata(bench.path("remote/access.json")).unwrap().permissions().mode() & 0o777, 0o600);
    fs::remove_file(elsewhere.path("data.bed")).unwrap();
    elsewhere.write("copy.json", bench.read("remote/access.json"));
    elsewhere.start("worker --access copy.json").finish().succeeded();
    coordinator.finish().succeeded();
    elsewhere.start("worker --access copy.json --wait 0").finish().failed(3, &["gave up"]);
    elsewhere.start("worker --access data.fam").finish().failed(2, &["not an mdrscan access file"]);
}

#[test]
fn keys_made_in_advance_serve_a_coordinator_that_restarts() {
    let bench = Bench::small();
    bench.run("");
    // No other test listens on this address, so the port stays free.
    let address = std::net::TcpListener::bind("127.0.0.77:0").unwrap().local_addr().unwrap();
    bench.does(&format!("keys --advertise {address} --out keys"));
    bench.start(&format!("keys --advertise {address} --out keys")).finish().failed(2, &["already exists"]);
    let command = format!("coordinator --bfile data --out remote --listen {address} --keys keys/coordinator.json");
    let first = bench.start(&command);
    first.wait_for_log("listening");
    drop(first);
    let worker = bench.start("worker --access keys/access.json");
    bench.does(&command);
    worker.finish().succeeded();
    assert!(bench.tables("remote") == bench.tables("out") && !bench.path("remote/access.json").exists());
}

#[test]
fn the_script_for_one_machine_gives_the_local_tables() {
    let bench = Bench::small();
    bench.run("");
    let script = |options: &str| {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/one-machine.sh"));
        command.env("MDRSCAN", env!("CARGO_BIN_EXE_mdrscan")).current_dir(bench.path("."));
        command.args(["3", "remote"]).args(options.split(' ')).output().unwrap().status.code()
    };
    assert_eq!((script("--bfile absent"), script("--bfile data")), (Some(2), Some(0)));
    assert!(bench.tables("remote") == bench.tables("out"));
}

/// Whether a client gets the job, a chunk, and a lease. It answers the lease with a forged winner.
async fn obtains(address: &str, tls: Option<ClientTlsConfig>, winner: u32) -> [bool; 3] {
    let Some(mut client) = connect(address, tls).await else { return [false; 3] };
    let entry = wire::Entry { variants: vec![0, winner], point: Some(wire::Point { first: 1e6, second: 0.0 }) };
    let forged = wire::Partial { fronts: vec![wire::Front::default(); 5], top: vec![entry], ..Default::default() };
    let welcome = client.get_job(hello(proto::VERSION)).await.map(|welcome| welcome.into_inner().worker);
    let mut requests = (
        Request::new(wire::ChunkRequest::default()),
        Request::new(tokio_stream::once(wire::Results { partials: vec![forged] })),
    );
    for metadata in [requests.0.metadata_mut(), requests.1.metadata_mut()] {
        metadata.insert(proto::WORKER_HEADER, welcome.clone().unwrap_or(0).into());
    }
    let chunk = client.get_chunk(requests.0).await.is_ok();
    let Ok(mut leases) = client.work(requests.1).await.map(tonic::Response::into_inner) else {
        return [welcome.is_ok(), chunk, false];
    };
    let lease = leases.message().await.is_ok();
    leases.message().await.unwrap_err();
    [welcome.is_ok(), chunk, lease]
}

#[tokio::test(flavor = "multi_thread")]
async fn without_the_access_file_a_client_gets_nothing_and_changes_nothing() {
    let bench = Bench::small();
    let other = Bench::small();
    bench.run("--top 1");
    let _other_job = coordinator(&other, "");
    let coordinator = coordinator(&bench, "--top 1");
    let genuine = ticket(&bench, "remote/access.json");
    let file = |bench: &Bench| serde_json::from_str::<serde_json::Value>(&bench.read("remote/access.json")).unwrap();
    // Another job's keys, with this job's address; and then also trusting this job's coordinator.
    let mut mixed = file(&other);
    for (name, field) in [("foreign.json", "addresses"), ("trusting.json", "authority")] {
        mixed[field] = file(&bench)[field].clone();
        bench.write(name, mixed.to_string());
        assert_eq!(
            obtains(&genuine.addresses[0], Some(ticket(&bench, name).keys.for_worker()), 1).await,
            [false; 3],
            "{name}"
        );
        bench.start(&format!("worker --access {name} --wait 1")).finish().failed(2, &["does not give access"]);
    }
    let authority = Certificate::from_pem(mixed["authority"].as_str().unwrap());
    let anonymous = ClientTlsConfig::new().domain_name("coordinator.mdrscan.invalid").ca_certificate(authority);
    assert_eq!(obtains(&genuine.addresses[0], Some(anonymous), 1).await, [false; 3]);
    assert_eq!(obtains(&genuine.addresses[0], None, 1).await, [false; 3]);
    assert!(!coordinator.log().contains("joined"));

    // The same calls work with the file, though a model outside the job and another version are still refused.
    assert_eq!(obtains(&genuine.addresses[0], Some(genuine.keys.for_worker()), 99).await, [true; 3]);
    coordinator.wait_for_log("it sent a malformed message");
    let refusal = connect(&genuine.addresses[0], Some(genuine.keys.for_worker()))
        .await
        .unwrap()
        .get_job(hello("0.0.0"))
        .await
        .unwrap_err();
    assert!(refusal.message().contains("use one version"));

    bench.does(WORKER);
    coordinator.finish().succeeded();
    assert!(bench.tables("remote") == bench.tables("out"));
}

/// Keys as Helm makes them on a machine whose clock is far ahead, for the coordinator or for the workers.
fn write_early_keys(bench: &Bench, early: &str) {
    use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name.push(DnType::CommonName, "authority");
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
    for name in ["keys/coordinator.json", "keys/access.json"] {
        let mut parameters = CertificateParams::new([proto::access::COORDINATOR_NAME.into()]).unwrap();
        if name.contains(early) {
            parameters.not_before = rcgen::date_time_ymd(3000, 1, 1);
        }
        let key = KeyPair::generate().unwrap();
        let certificate = parameters.signed_by(&key, &authority).unwrap().pem();
        let fields =
            serde_json::json!({"authority": authority.pem(), "certificate": certificate, "key": key.serialize_pem()});
        let keys: Keys = serde_json::from_value(fields).unwrap();
        match Access::read(&bench.path(name)) {
            Ok(Some(Access::Running(ticket))) => Access::Running(Ticket { keys, ..ticket }).write(&bench.path("keys")),
            _ => keys.write(&bench.path("keys")),
        }
        .unwrap();
    }
}

#[test]
fn a_worker_waits_for_certificates_that_are_not_yet_valid() {
    for early in ["coordinator", "access"] {
        let bench = Bench::small();
        // No other test listens on this address, so the port stays free.
        let address = std::net::TcpListener::bind("127.0.0.78:0").unwrap().local_addr().unwrap();
        bench.does(&format!("keys --advertise {address} --out keys"));
        write_early_keys(&bench, early);
        let coordinator =
            bench.start(&format!("coordinator --bfile data --out out --listen {address} --keys keys/coordinator.json"));
        coordinator.wait_for_log("listening");
        let worker = bench.start("worker --access keys/access.json");
        worker.wait_for_log("not yet valid");
        worker.signal("TERM");
        assert_eq!(worker.finish().status, Some(3));
    }
}
