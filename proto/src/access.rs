//! The access file: where a job's coordinator is, and the keys for mutual TLS with it.
//!
//! Each job makes its own certificate authority, signs one certificate for the coordinator and one for the workers,
//! and forgets the authority's key. The access file lacks the coordinator's key, so it lets its holder work, but not
//! pose as the coordinator.

use std::{
    fs,
    io::{self, Write},
    path::Path,
    time::Duration,
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

pub const FILE_NAME: &str = "access.json";
const FORMAT_VERSION: u32 = 1;
pub const DEFAULT_LEASE_SECONDS: u32 = 30;

/// Certificates name the role and not the host, so the coordinator can be reached at any address.
pub const COORDINATOR_NAME: &str = "coordinator.mdrscan.invalid";
const WORKER_NAME: &str = "worker.mdrscan.invalid";

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Access {
    Running(Ticket),
    /// The job is over, and the keys are gone.
    Finished,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    /// Each `host:port` at which the coordinator may be reached, in the order to try them.
    pub addresses: Vec<String>,
    #[serde(default)]
    pub lease_seconds: LeaseTime,
    #[serde(flatten)]
    pub keys: Keys,
}

/// One side's certificate and key, and the authority that vouches for the other side. All are PEM.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keys {
    authority: String,
    certificate: String,
    key: String,
}

/// How many seconds either side may be silent before the other gives it up. The heartbeats are HTTP/2 pings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeaseTime(pub u32);

impl Default for LeaseTime {
    fn default() -> Self {
        Self(DEFAULT_LEASE_SECONDS)
    }
}

impl LeaseTime {
    /// The silence after which a ping is sent, and the time allowed for its answer.
    pub fn pings(self) -> [Duration; 2] {
        let lease = Duration::from_secs(self.0.max(1).into());
        [lease / 3, lease * 2 / 3]
    }
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

/// Makes a job's keys: the coordinator's, and then its workers'.
pub fn issue() -> Result<[Keys; 2], rcgen::Error> {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name.push(DnType::CommonName, "mdrscan job authority");
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    let authority = CertifiedIssuer::self_signed(parameters, KeyPair::generate()?)?;
    let sign = |name: &str, purpose| -> Result<_, rcgen::Error> {
        let mut parameters = CertificateParams::new([name.to_owned()])?;
        let key = KeyPair::generate()?;
        parameters.distinguished_name.push(DnType::CommonName, name);
        parameters.extended_key_usages = vec![purpose];
        let certificate = parameters.signed_by(&key, &authority)?.pem();
        Ok(Keys { authority: authority.pem(), certificate, key: key.serialize_pem() })
    };
    Ok([
        sign(COORDINATOR_NAME, ExtendedKeyUsagePurpose::ServerAuth)?,
        sign(WORKER_NAME, ExtendedKeyUsagePurpose::ClientAuth)?,
    ])
}

fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let bytes = fs::read(path)?;
    let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    let not_ours = |error: serde_json::Error| invalid(format!("not an mdrscan access file (line {})", error.line()));
    let version = serde_json::from_slice::<File<serde_json::Value>>(&bytes).map_err(not_ours)?.format_version;
    if version != FORMAT_VERSION {
        return Err(invalid(format!("format version {version} comes from another release of mdrscan")));
    }
    Ok(serde_json::from_slice::<File<T>>(&bytes).map_err(not_ours)?.content)
}

/// Replaces the file all at once. A temporary file has mode 0600 from its creation, and keeps it.
fn write(content: impl Serialize, directory: &Path, name: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(&serde_json::to_vec_pretty(&File { format_version: FORMAT_VERSION, content })?)?;
    file.as_file().sync_all()?;
    file.persist(directory.join(name))?;
    Ok(())
}

impl Keys {
    pub const FILE_NAME: &str = "coordinator.json";

    pub fn read(path: &Path) -> io::Result<Self> {
        read(path)
    }

    pub fn write(&self, directory: &Path) -> io::Result<()> {
        write(self, directory, Self::FILE_NAME)
    }

    pub fn for_coordinator(&self) -> ServerTlsConfig {
        ServerTlsConfig::new()
            .identity(Identity::from_pem(&self.certificate, &self.key))
            .client_ca_root(Certificate::from_pem(&self.authority))
            .timeout(Duration::from_secs(DEFAULT_LEASE_SECONDS.into()))
    }

    pub fn for_worker(&self) -> ClientTlsConfig {
        ClientTlsConfig::new()
            .domain_name(COORDINATOR_NAME)
            .ca_certificate(Certificate::from_pem(&self.authority))
            .identity(Identity::from_pem(&self.certificate, &self.key))
    }
}

impl Access {
    /// Returns `None` while there is no file.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        match read(path) {
            // On NFS, a file that is replaced while it is being read is stale.
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::StaleNetworkFileHandle) => {
                Ok(None)
            }
            access => access.map(Some),
        }
    }

    pub fn write(&self, directory: &Path) -> io::Result<()> {
        write(self, directory, FILE_NAME)
    }
}
