//! TLS settings, with the names and the meanings that they have in libpq, PostgreSQL's own client library.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use wording::{quoted, suggest};

use super::certificates::{Authorities, CertificateCheck};

/// The parameters of a URL that are read here. The variable for each is `PG` and its name in capitals.
const PARAMETERS: [&str; 5] = ["sslmode", "sslrootcert", "sslcrl", "sslcert", "sslkey"];
const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/// As `sslrootcert`, this stands for the authorities that the operating system trusts.
const SYSTEM: &str = "system";

/// How a server is reached.
#[derive(Clone)]
pub struct Tls {
    pub first_try: SslMode,
    /// The mode for another try, if the first has been refused.
    pub second_try: Option<SslMode>,
    pub connector: MakeRustlsConnect,
}

/// The TLS parameters that a URL has.
pub struct TlsParameters(HashMap<String, String>);

impl TlsParameters {
    /// Splits `url` into these and a URL with the rest, since the driver refuses the parameters that it does not know.
    pub fn take_from(url: &str) -> (String, Self) {
        // A password may have a question mark, so the query is looked for after it.
        let after_password = url.find('@').unwrap_or(0);
        let Some(mark) = url[after_password..].find('?').map(|at| at + after_password) else {
            return (url.to_owned(), Self(HashMap::new()));
        };
        let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut taken = HashMap::new();
        let mut others = Vec::new();
        for pair in url[mark + 1..].split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=').map(|(name, value)| (decoded(name), decoded(value))) {
                Some((name, value)) if PARAMETERS.contains(&name.as_str()) => drop(taken.insert(name, value)),
                _ => others.push(pair),
            }
        }
        (format!("{}?{}", &url[..mark], others.join("&")), Self(taken))
    }

    /// The parameter `name`, from the URL or else from the environment.
    fn value(&self, name: &str) -> Option<String> {
        let given = self.0.get(name).cloned().or_else(|| std::env::var(format!("PG{}", name.to_uppercase())).ok());
        given.filter(|value| !value.is_empty())
    }

    /// The file that the parameter `name` gives, or else the file `usual` in `~/.postgresql` if it exists.
    fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        let in_home = || Some(std::env::home_dir()?.join(".postgresql").join(usual)).filter(|path| path.exists());
        self.value(name).map(PathBuf::from).or_else(in_home)
    }

    fn mode(&self) -> Result<&'static str, String> {
        let trusts_system = self.value("sslrootcert").as_deref() == Some(SYSTEM);
        let Some(given) = self.value("sslmode") else {
            return Ok(if trusts_system { "verify-full" } else { "prefer" });
        };
        match MODES.into_iter().find(|mode| *mode == given) {
            None => Err(format!("there is no sslmode {}; {}", quoted(&given), suggest(&given, MODES))),
            Some(mode) if trusts_system && mode != "verify-full" => {
                Err("sslrootcert=system trusts certificates that anyone can get; use it with sslmode=verify-full"
                    .into())
            }
            Some(mode) => Ok(mode),
        }
    }

    /// The settings. A server that `is_local` is reached over a Unix socket, where there is never TLS.
    pub fn resolve(&self, is_local: bool) -> Result<Tls, String> {
        let mode = if is_local { self.mode().and(Ok("disable"))? } else { self.mode()? };
        let (first_try, second_try) = match mode {
            "disable" => (SslMode::Disable, None),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            _ => (SslMode::Require, None),
        };
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but the other provider takes minutes to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let authorities = if mode == "disable" { None } else { self.authorities(mode, &provider)? };
        if mode == "require" && authorities.is_none() {
            tracing::warn!("sslmode=require does not check the database's certificate; sslmode=verify-full does");
        }
        let check = CertificateCheck { authorities, algorithms: provider.signature_verification_algorithms };
        let builder = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder =
            builder.map_err(|error| error.to_string())?.dangerous().with_custom_certificate_verifier(Arc::new(check));
        let mut config = match self.file("sslcert", "postgresql.crt").filter(|_| mode != "disable") {
            None => builder.with_no_client_auth(),
            Some(certificate) => {
                let key_file =
                    self.file("sslkey", "postgresql.key").ok_or("sslcert needs its key; name that file in sslkey")?;
                let key =
                    PrivateKeyDer::from_pem_file(&key_file).map_err(|error| unreadable("sslkey", &key_file, error))?;
                let chain = read_all("sslcert", &certificate)?;
                builder.with_client_auth_cert(chain, key).map_err(|error| unreadable("sslkey", &key_file, error))?
            }
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Tls { first_try, second_try, connector: MakeRustlsConnect::new(config) })
    }

    /// Those who must vouch for the server in `mode`, if anyone must.
    fn authorities(&self, mode: &str, provider: &Arc<CryptoProvider>) -> Result<Option<Authorities>, String> {
        let file = self.file("sslrootcert", "root.crt").filter(|path| path != Path::new(SYSTEM));
        let certificates: Vec<CertificateDer<'static>> = match &file {
            Some(path) => read_all("sslrootcert", path)?,
            None if mode.starts_with("verify") => rustls_native_certs::load_native_certs().certs,
            None => return Ok(None),
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        let revoked = self.file("sslcrl", "root.crl").map(|path| read_all("sslcrl", &path)).transpose()?;
        let chain = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
            .with_crls(revoked.unwrap_or_default())
            .build()
            .map_err(|error| {
                format!("no certificate authority can be used ({error}); name a PEM file in sslrootcert")
            })?;
        // The system's authorities vouch for anyone, so with them only the name tells the right server from another.
        Ok(Some(Authorities { chain, certificates, checks_name: mode == "verify-full" || file.is_none() }))
    }
}

/// Everything of one kind in the PEM file at `path`, which the parameter `name` gives. There must be something.
fn read_all<T: PemObject>(name: &str, path: &Path) -> Result<Vec<T>, String> {
    match T::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<T>, _>>) {
        Ok(objects) if objects.is_empty() => Err(unreadable(name, path, "it has nothing of that kind")),
        read => read.map_err(|error| unreadable(name, path, error)),
    }
}

fn unreadable(name: &str, path: &Path, why: impl std::fmt::Display) -> String {
    format!("cannot use {} as {name} ({why}); name a PEM file that has no password", path.display())
}
