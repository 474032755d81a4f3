//! The access file: where a job's coordinator is, and the keys for mutual TLS with it.
//!
//! Each job makes its own certificate authority, signs one certificate for the coordinator and one for the workers,
//! and forgets the authority's key. The coordinator's key never leaves its memory, so the file lets its holder work,
//! but not pose as the coordinator.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use serde::{Deserialize, Serialize};
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

pub const FILE_NAME: &str = "access.json";
const FORMAT_VERSION: u32 = 1;

/// Certificates name the role and not the host, so the coordinator can be reached at any address.
const COORDINATOR_NAME: &str = "coordinator.mdrscan.invalid";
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
    authority: String,
    certificate: String,
    key: String,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

/// Makes a job's keys: the coordinator's, and the ticket for its workers.
pub fn issue(addresses: Vec<String>) -> Result<(ServerTlsConfig, Ticket), rcgen::Error> {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name.push(DnType::CommonName, "mdrscan job authority");
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    let authority = CertifiedIssuer::self_signed(parameters, KeyPair::generate()?)?;
    let sign = |name: &str, purpose| -> Result<_, rcgen::Error> {
        let (mut parameters, key) = (CertificateParams::new([name.to_owned()])?, KeyPair::generate()?);
        parameters.distinguished_name.push(DnType::CommonName, name);
        parameters.extended_key_usages = vec![purpose];
        Ok((parameters.signed_by(&key, &authority)?.pem(), key.serialize_pem()))
    };
    let (certificate, key) = sign(COORDINATOR_NAME, ExtendedKeyUsagePurpose::ServerAuth)?;
    let server = ServerTlsConfig::new()
        .identity(Identity::from_pem(certificate, key))
        .client_ca_root(Certificate::from_pem(authority.pem()))
        .timeout(crate::PING_TIMEOUT);
    let (certificate, key) = sign(WORKER_NAME, ExtendedKeyUsagePurpose::ClientAuth)?;
    Ok((server, Ticket { addresses, authority: authority.pem(), certificate, key }))
}

impl Ticket {
    pub fn tls(&self) -> ClientTlsConfig {
        ClientTlsConfig::new()
            .domain_name(COORDINATOR_NAME)
            .ca_certificate(Certificate::from_pem(&self.authority))
            .identity(Identity::from_pem(&self.certificate, &self.key))
    }
}

impl Access {
    /// `None` while there is no file.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
        let not_ours =
            |error: serde_json::Error| invalid(format!("not an mdrscan access file (line {})", error.line()));
        let version = serde_json::from_slice::<File<serde_json::Value>>(&bytes).map_err(not_ours)?.format_version;
        if version != FORMAT_VERSION {
            return Err(invalid(format!("format version {version} comes from another release of mdrscan")));
        }
        Ok(Some(serde_json::from_slice::<File<Self>>(&bytes).map_err(not_ours)?.content))
    }

    /// Replaces the file all at once. A temporary file has mode 0600 from its creation, and keeps it.
    pub fn write(&self, directory: &Path) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(&serde_json::to_vec_pretty(&File { format_version: FORMAT_VERSION, content: self })?)?;
        file.as_file().sync_all()?;
        file.persist(directory.join(FILE_NAME))?;
        Ok(())
    }
}
