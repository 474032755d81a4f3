//! The ports that a command opens, and the keys that guard them.

use std::path::Path;

use coordinator::server::Network;
use proto::access::{self, Access, Keys, LeaseTime, Ticket};
use tokio::{net::TcpListener, runtime::Runtime};
use tracing::info;

use crate::{cli::NetworkOptions, failure::Failure};

fn listen(runtime: &Runtime, option: &str, address: &str) -> Result<TcpListener, Failure> {
    let unusable = |error| {
        Failure::Usage(format!("cannot listen on {address}: {error}; {option} takes HOST:PORT, with port 0 for any"))
    };
    runtime.block_on(TcpListener::bind(address)).map_err(unusable)
}

pub fn serve_health(runtime: &Runtime, address: Option<&str>) -> Result<(), Failure> {
    let Some(listener) = address.map(|address| listen(runtime, "--health", address)).transpose()? else {
        return Ok(());
    };
    let address = listener.local_addr().map_err(Failure::System)?.to_string();
    proto::health::serve(listener);
    info!(event = "health", address, "answering health checks on {address}");
    Ok(())
}

/// Takes the coordinator's ports before any loading, so that a mistake shows at once.
pub fn open(runtime: &Runtime, options: NetworkOptions) -> Result<Network, Failure> {
    let read = |path: &Path| Keys::read(path).map_err(|error| Failure::Usage(format!("{}: {error}", path.display())));
    let keys = options.keys.as_deref().map(read).transpose()?;
    serve_health(runtime, options.health.as_deref())?;
    // Each worker takes a file descriptor, and the usual soft limit is 1,024.
    rlimit::increase_nofile_limit(1 << 20).ok();
    let listener = listen(runtime, "--listen", &options.listen)?;
    Ok(Network { listener, advertised: options.advertise, lease: LeaseTime(options.lease), keys })
}

/// Returns the text for standard output.
pub fn write_keys(address: String, out: &Path) -> Result<String, Failure> {
    let paths = [Keys::FILE_NAME, access::FILE_NAME].map(|name| out.join(name));
    if let Some(path) = paths.iter().find(|path| path.exists()) {
        return Err(Failure::Usage(format!("{} already exists; remove it, or choose another --out", path.display())));
    }
    let write = || {
        let [own, keys] = access::issue().map_err(std::io::Error::other)?;
        std::fs::create_dir_all(out)?;
        own.write(out)?;
        Access::Running(Ticket { addresses: vec![address], lease_seconds: LeaseTime::default(), keys }).write(out)
    };
    write().map_err(|source| report::Error::Write { path: out.into(), source })?;
    let [own, workers] = paths.map(|path| report::text::printable(&path.display().to_string()));
    Ok(format!("Give the coordinator --keys {own}, and each worker --access {workers}.\n"))
}
