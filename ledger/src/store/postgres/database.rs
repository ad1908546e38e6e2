//! A PostgreSQL database: how it is reached, what it must promise, and whose logs it holds.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use postgres::config::{Host, SslMode};
use postgres::error::{Severity, SqlState};
use postgres::{Client, Config, GenericClient, NoTls, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::format::{Origin, PublicKey};
use crate::store::StoreError;

const SCHEMA_VERSION: i32 = 1;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a server that has vanished without a word is waited for.
const SILENCE: Duration = Duration::from_secs(10);

/// Where a database is. Its `Display` form has no password.
#[derive(Clone)]
pub struct Database {
    config: Config,
    tls: Option<MakeRustlsConnect>,
}

impl FromStr for Database {
    type Err = String;

    /// Reads a `postgres://` URL. `PGPASSWORD` stands in for a password that it lacks.
    fn from_str(url: &str) -> Result<Self, String> {
        let wrong = |why: &str| format!("{why}; expected postgres://USER:PASSWORD@HOST:PORT/DATABASE");
        if !Self::is_url(url) {
            return Err(wrong("this is not a PostgreSQL URL"));
        }
        // Whenever TLS is used the certificate and the name are checked, so these modes are one.
        let url = url.replace("sslmode=verify-full", "sslmode=require").replace("sslmode=verify-ca", "sslmode=require");
        let mut config: Config = url.parse().map_err(|error| wrong(&cause(&error)))?;
        if config.get_hosts().is_empty() {
            config.host("localhost");
        }
        if config.get_password().is_none()
            && let Ok(password) = std::env::var("PGPASSWORD")
        {
            config.password(password);
        }
        let timeout = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        config.connect_timeout(timeout).tcp_user_timeout(SILENCE).keepalives_idle(SILENCE);
        if config.get_application_name().is_none() {
            config.application_name("countersign");
        }
        let tls = if config.get_ssl_mode() == SslMode::Require { Some(verifying_tls()?) } else { None };
        Ok(Self { config, tls })
    }
}

/// TLS that checks the server's certificate and name against the system's authorities.
fn verifying_tls() -> Result<MakeRustlsConnect, String> {
    let mut roots = rustls::RootCertStore::empty();
    let (added, _ignored) = roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if added == 0 {
        return Err("there is no certificate authority to trust; name a PEM file in SSL_CERT_FILE".into());
    }
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but the other provider takes minutes to build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let builder = rustls::ClientConfig::builder_with_provider(Arc::new(provider));
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.config.get_dbname().or(self.config.get_user()).unwrap_or_default();
        match self.config.get_hosts().first() {
            Some(Host::Tcp(host)) => {
                write!(f, "postgres://{host}:{}/{name}", self.config.get_ports().first().unwrap_or(&5432))
            }
            Some(Host::Unix(folder)) => write!(f, "postgres:///{name}?host={}", folder.display()),
            None => write!(f, "postgres:///{name}"),
        }
    }
}

/// The reason for `error`. The driver's own text says only what kind of error it is.
fn cause(error: &postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(reported), _) => reported.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

/// Why a server cannot keep commits safe, if it cannot. `settings` is the row that `session.sql` gives.
fn durability_fault(settings: &Row) -> Option<String> {
    for name in ["synchronous_commit", "fsync"] {
        if settings.get::<_, &str>(name) == "off" {
            return Some(format!(
                "has {name} off, so it can lose a commit that the referee has signed for; turn it on"
            ));
        }
    }
    if settings.get("is_standby") {
        return Some("is a standby; give the URL of the primary".into());
    }
    if settings.get("skips_standbys") {
        return Some(
            "names synchronous standbys but has max_wal_senders = 0, so it never waits for them; raise that".into(),
        );
    }
    None
}

impl Database {
    /// Whether `text` is meant as a database's URL.
    pub fn is_url(text: &str) -> bool {
        text.starts_with("postgres://") || text.starts_with("postgresql://")
    }

    pub(super) fn explain(&self, error: &postgres::Error) -> StoreError {
        let cause = cause(error);
        match error.code() {
            Some(&SqlState::DISK_FULL) => {
                StoreError::Full(format!("the disk of {self} is full ({cause}); free some space"))
            }
            _ => StoreError::Unavailable(format!(
                "cannot use {self} ({cause}); check the URL, the password and the server"
            )),
        }
    }

    /// A new connection, on which a commit waits for the disk and for the synchronous standbys.
    pub(super) fn connect(&self) -> Result<Client, StoreError> {
        self.connect_noting(Arc::default())
    }

    /// Connects as [`Self::connect`] does, and puts each warning that the server gives on the connection in `warning`.
    pub(super) fn connect_noting(&self, warning: Arc<Mutex<Option<String>>>) -> Result<Client, StoreError> {
        let mut config = self.config.clone();
        config.notice_callback(move |notice| {
            if notice.parsed_severity() == Some(Severity::Warning) {
                *warning.lock() = Some(notice.message().to_owned());
            }
        });
        let connected = match &self.tls {
            Some(tls) => config.connect(tls.clone()),
            None => config.connect(NoTls),
        };
        let mut client = connected.map_err(|error| self.explain(&error))?;
        let row = client.query_one(include_str!("session.sql"), &[]).map_err(|error| self.explain(&error))?;
        match durability_fault(&row) {
            Some(fault) => Err(StoreError::Unavailable(format!("{self} {fault}"))),
            None => Ok(client),
        }
    }

    /// The origin and key of the referee whose logs it holds, or `None` if no referee has used it.
    pub fn identity(&self) -> Result<Option<(Origin, PublicKey)>, StoreError> {
        self.read_identity(&mut self.connect()?)
    }

    fn read_identity(&self, client: &mut impl GenericClient) -> Result<Option<(Origin, PublicKey)>, StoreError> {
        let mut ask = |query: &str| client.query_one(query, &[]).map_err(|error| self.explain(&error));
        let has_no_tables: bool = ask("SELECT to_regclass('countersign_referee') IS NULL")?.get(0);
        if has_no_tables {
            return Ok(None);
        }
        let row = ask("SELECT version, origin, public_key FROM countersign_referee")?;
        let version: Option<i32> = row.try_get(0).ok();
        let origin = row.try_get(1).ok().and_then(|text: &str| text.parse().ok());
        let key = row.try_get(2).ok().and_then(|text: &str| text.parse().ok());
        match (version, origin, key) {
            (Some(SCHEMA_VERSION), Some(origin), Some(key)) => Ok(Some((origin, key))),
            (Some(version), ..) if version > SCHEMA_VERSION => Err(StoreError::Unavailable(format!(
                "{self} is of format version {version}, and this release reads {SCHEMA_VERSION}; upgrade"
            ))),
            _ => {
                Err(StoreError::Damaged(format!("countersign_referee in {self} is damaged; restore it from a backup")))
            }
        }
    }

    /// Makes the tables for this referee, unless another was first. It returns whose they are.
    pub fn claim(&self, origin: &Origin, key: &PublicKey) -> Result<(Origin, PublicKey), StoreError> {
        let mut client = self.connect()?;
        let failed = |error| self.explain(&error);
        // The lock ends with the connection. It is taken before the transaction, which must see the winner's tables.
        client.batch_execute("SELECT pg_advisory_lock(hashtext('countersign'), 0)").map_err(failed)?;
        let mut transaction = client.transaction().map_err(failed)?;
        if let Some(earlier) = self.read_identity(&mut transaction)? {
            return Ok(earlier);
        }
        transaction.batch_execute(include_str!("schema.sql")).map_err(failed)?;
        let insert = "INSERT INTO countersign_referee (version, origin, public_key) VALUES ($1, $2, $3)";
        transaction.execute(insert, &[&SCHEMA_VERSION, &origin.to_string(), &key.to_string()]).map_err(failed)?;
        transaction.commit().map_err(failed)?;
        Ok((origin.clone(), *key))
    }

    /// Drops the tables that [`Self::claim`] made, with every log in them, if they are those of `key`.
    pub fn erase(&self, key: &PublicKey) -> Result<(), StoreError> {
        let mut client = self.connect()?;
        if self.read_identity(&mut client)?.is_none_or(|(_, owner)| owner != *key) {
            return Ok(());
        }
        let tables = ["referee", "entries", "logs", "released", "snapshots", "pools", "clock"]
            .map(|name| format!("countersign_{name}"));
        client
            .batch_execute(&format!("DROP TABLE IF EXISTS {}", tables.join(", ")))
            .map_err(|error| self.explain(&error))
    }
}
