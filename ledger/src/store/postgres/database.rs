//! A PostgreSQL database: how it is reached, what it must promise, and whose logs it holds.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use tokio_postgres::config::Host;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Config, Row};

use super::session::{Fault, Session};
use super::tls::{Tls, TlsParameters};
use crate::format::{Origin, PublicKey};
use crate::store::StoreError;

const SCHEMA_VERSION: i32 = 1;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// The longest wait for the answer to a statement that moves little data.
pub const DEADLINE: Duration = Duration::from_secs(4);
/// The same where no request is waiting, as in a migration or while the tables are made.
pub const UNHURRIED_DEADLINE: Duration = Duration::from_secs(60);
/// How long a server that has vanished without a word is waited for.
const SILENCE: Duration = Duration::from_secs(10);

/// Where a database is. Its `Display` form has no password.
#[derive(Clone)]
pub struct Database {
    config: Config,
    tls: Tls,
}

impl FromStr for Database {
    type Err = String;

    /// Reads a `postgres://` URL. libpq's variables for the password and for TLS stand in for what it lacks.
    fn from_str(url: &str) -> Result<Self, String> {
        let wrong = |why: &str| format!("{why}; expected postgres://USER:PASSWORD@HOST:PORT/DATABASE");
        if !Self::is_url(url) {
            return Err(wrong("this is not a PostgreSQL URL"));
        }
        let (url, tls_parameters) = TlsParameters::take_from(url);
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
        let is_local =
            config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(|host| matches!(host, Host::Unix(_)));
        Ok(Self { config, tls: tls_parameters.resolve(is_local)? })
    }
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
fn cause(error: &tokio_postgres::Error) -> String {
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

    pub(super) fn explain(&self, error: &tokio_postgres::Error) -> StoreError {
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

    pub(super) fn explain_fault(&self, fault: Fault) -> StoreError {
        match fault {
            Fault::Driver(error) => self.explain(&error),
            Fault::System(error) => StoreError::Unavailable(format!("cannot connect to {self} ({error})")),
            Fault::Late(deadline) => StoreError::Unavailable(format!(
                "{self} did not answer within {} s; check the server, and its synchronous standbys if it has any",
                deadline.as_secs()
            )),
        }
    }

    /// Connects with TLS or without, as the settings ask. If no way works, the fault is that of the first.
    fn reach(&self) -> Result<Session, Fault> {
        let for_each_host = self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        let deadline = for_each_host.saturating_mul(self.config.get_hosts().len() as u32);
        let attempt = |mode| Session::connect(self.config.clone().ssl_mode(mode), self.tls.connector.clone(), deadline);
        match (attempt(self.tls.first_try), self.tls.second_try) {
            (Err(fault @ Fault::Driver(_)), Some(mode)) => attempt(mode).or(Err(fault)),
            (outcome, _) => outcome,
        }
    }

    /// A new connection, on which a commit waits for the disk and for the synchronous standbys.
    pub(super) fn connect(&self) -> Result<Session, StoreError> {
        let failed = |fault| self.explain_fault(fault);
        let session = self.reach().map_err(failed)?;
        let row = session.row(include_str!("session.sql"), DEADLINE).map_err(failed)?;
        match durability_fault(&row) {
            Some(fault) => Err(StoreError::Unavailable(format!("{self} {fault}"))),
            None => Ok(session),
        }
    }

    /// The origin and key of the referee whose logs it holds, or `None` if no referee has used it.
    pub fn identity(&self) -> Result<Option<(Origin, PublicKey)>, StoreError> {
        self.read_identity(&self.connect()?)
    }

    fn read_identity(&self, session: &Session) -> Result<Option<(Origin, PublicKey)>, StoreError> {
        let ask = |query: &str| session.row(query, DEADLINE).map_err(|fault| self.explain_fault(fault));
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
        let mut session = self.connect()?;
        let failed = |fault| self.explain_fault(fault);
        // The lock ends with the connection. It is taken before the transaction, which must see the winner's tables.
        session.execute("SELECT pg_advisory_lock(hashtext('countersign'), 0)", UNHURRIED_DEADLINE).map_err(failed)?;
        if let Some(earlier) = self.read_identity(&session)? {
            return Ok(earlier);
        }
        session.execute(concat!("BEGIN;", include_str!("schema.sql")), UNHURRIED_DEADLINE).map_err(failed)?;
        let insert = "INSERT INTO countersign_referee (version, origin, public_key) VALUES ($1, $2, $3)";
        session.query(insert, &[&SCHEMA_VERSION, &origin.to_string(), &key.to_string()], DEADLINE).map_err(failed)?;
        session.execute("COMMIT", UNHURRIED_DEADLINE).map_err(failed)?;
        Ok((origin.clone(), *key))
    }

    /// Drops the tables that [`Self::claim`] made, with every log in them, if they are those of `key`.
    pub fn erase(&self, key: &PublicKey) -> Result<(), StoreError> {
        let session = self.connect()?;
        if self.read_identity(&session)?.is_none_or(|(_, owner)| owner != *key) {
            return Ok(());
        }
        let tables = ["referee", "entries", "logs", "released", "snapshots", "pools", "clock"]
            .map(|name| format!("countersign_{name}"));
        let drop_all = format!("DROP TABLE IF EXISTS {}", tables.join(", "));
        session.execute(&drop_all, UNHURRIED_DEADLINE).map_err(|fault| self.explain_fault(fault))
    }
}
