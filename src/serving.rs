//! Serves a scan to workers, or one scan after another. The same workers then join each anew.

use std::{io, path::Path};

use coordinator::server::{Network, Server};
use findings::Findings;
use formats::Input;
use proto::access::Access;
use tokio::runtime::Runtime;

use crate::{
    error::Error,
    network::NetworkOptions,
    output::{HiddenAccessFile, Output},
    resources::Resources,
    run::{Role, Run},
    specification::Specification,
    threads,
};

pub struct Serving<'a> {
    runtime: Runtime,
    /// For the later scans. The port for health checks stays open from the first.
    options: NetworkOptions,
    folder: &'a Path,
    first: Option<Network>,
    hidden: Option<HiddenAccessFile<'a>>,
    /// The last scan's server stays open, so that it can tell its workers when the results have been saved.
    last: Option<Server>,
}

impl<'a> Serving<'a> {
    pub fn open(options: &NetworkOptions, folder: &'a Path) -> Result<Self, Error> {
        let runtime = threads::network_runtime()?;
        let first = Some(options.open(&runtime, folder)?);
        let hidden = options.keys.is_none().then(|| HiddenAccessFile::new(folder)).transpose()?;
        Ok(Self {
            runtime,
            options: NetworkOptions { health: None, ..options.clone() },
            folder,
            first,
            hidden,
            last: None,
        })
    }

    pub fn scan(
        &mut self,
        input: &Input,
        specification: &Specification,
        output: &Output,
        resources: &Resources,
        is_last: bool,
    ) -> Result<Findings, Error> {
        let (run, schedule) = Run::open(input, specification, Some(output), resources, Role::Coordinator)?;
        if let Some(hidden) = self.hidden.take() {
            hidden.discard();
        }
        let network = match self.first.take() {
            Some(network) => network,
            // The options served for the first scan, so a failure now is the system's.
            None => {
                self.options.open(&self.runtime, self.folder).map_err(|error| Error::System(io::Error::other(error)))?
            }
        };
        let (scanned, server) =
            run.scan_on_workers(&self.runtime, schedule, Network { has_sequel: !is_last, ..network })?;
        if is_last {
            self.last = Some(server);
        } else {
            self.runtime.block_on(server.finish());
        }
        run.finish(&scanned)
    }

    /// Takes the keys out of the access file, and tells a late worker that it is not needed.
    pub fn close(self) -> Result<(), Error> {
        if self.options.keys.is_none() {
            Access::Finished.write(self.folder).map_err(Error::System)?;
        }
        if let Some(server) = self.last {
            self.runtime.block_on(server.finish());
        }
        Ok(())
    }
}
