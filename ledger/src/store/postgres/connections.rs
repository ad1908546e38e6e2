//! A store's connections, and the lock by which a migration knows that no referee has one.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use parking_lot::Mutex;
use postgres::error::{Severity, SqlState};
use postgres::types::ToSql;
use postgres::{Client, Row, Statement};

use super::Database;
use crate::store::StoreError;

/// Connections for queries. Appends are grouped, so they use one at a time.
const POOL: u32 = 8;
/// The longest wait for a connection.
const PATIENCE: Duration = Duration::from_secs(1);
/// Every connection in the pool may have died, so a statement is tried again once for each, without a pause.
const RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::ZERO).with_max_times(POOL as usize);

pub type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

/// Whether other processes may use the database at the same time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// They may, as referees do. Each connection takes a share of the lock.
    Shared,
    /// They may not, as during a migration. One connection takes the whole lock, and the others take none.
    Alone,
}

/// One connection, with the statements that have been prepared on it.
pub struct Connection {
    client: Client,
    statements: HashMap<&'static str, Statement>,
    /// The warning that the server gave during the last statement, if it gave one.
    warning: Arc<Mutex<Option<String>>>,
    broken: bool,
}

impl Connection {
    fn query(&mut self, text: &'static str, parameters: Parameters<'_>) -> Result<Vec<Row>, postgres::Error> {
        if !self.statements.contains_key(text) {
            self.statements.insert(text, self.client.prepare(text)?);
        }
        *self.warning.lock() = None;
        self.client.query(&self.statements[text], parameters)
    }
}

/// Makes the connections of the pool.
struct Connector {
    database: Database,
    access: Access,
    may_be_held: Arc<AtomicBool>,
}

/// Takes the lock with the SQL function `try_lock`, and then says whether the store has a hold.
///
/// If the lock is not to be had, the error is the database's name and `when_taken`.
fn lock_and_read_hold(
    database: &Database,
    client: &mut Client,
    try_lock: &str,
    when_taken: &str,
) -> Result<bool, StoreError> {
    let mut ask =
        |query: &str| client.query_one(query, &[]).map(|row| row.get(0)).map_err(|error| database.explain(&error));
    let is_locked: bool = ask(&format!("SELECT {try_lock}('countersign_entries'::regclass::oid::bigint)"))?;
    if !is_locked {
        return Err(StoreError::Unavailable(format!("{database} {when_taken}")));
    }
    ask("SELECT held FROM countersign_referee")
}

impl r2d2::ManageConnection for Connector {
    type Connection = Connection;
    type Error = StoreError;

    fn connect(&self) -> Result<Connection, StoreError> {
        let warning = Arc::new(Mutex::new(None));
        let mut client = self.database.connect_noting(warning.clone())?;
        if self.access == Access::Shared {
            let when_taken = "is being migrated or restored; wait for that to end";
            let is_held = lock_and_read_hold(&self.database, &mut client, "pg_try_advisory_lock_shared", when_taken)?;
            let hold_was_expected = self.may_be_held.fetch_and(is_held, Ordering::Relaxed);
            // A hold that has begun behind this referee's back cannot simply be honoured from now on: a commit that
            // was let through before the hold was known may be waiting for this very connection.
            if is_held && !hold_was_expected {
                let why = "was migrated or restored while this referee had lost its connections; restart the referee";
                return Err(StoreError::Unavailable(format!("{} {why}", self.database)));
            }
        }
        Ok(Connection { client, statements: HashMap::new(), warning, broken: false })
    }

    fn is_valid(&self, connection: &mut Connection) -> Result<(), StoreError> {
        connection.client.is_valid(PATIENCE).map_err(|error| self.database.explain(&error))
    }

    fn has_broken(&self, connection: &mut Connection) -> bool {
        connection.broken
    }
}

/// All the connections of one store.
pub struct Connections {
    pub database: Database,
    /// False once the store is known to have no hold. One can begin only while nobody else is connected.
    pub may_be_held: Arc<AtomicBool>,
    /// `None` only while they are dropped.
    open: Option<OpenConnections>,
}

struct OpenConnections {
    pool: r2d2::Pool<Connector>,
    /// With [`Access::Alone`], the connection whose lock keeps others out. The mutex only makes it `Sync`.
    _lock_holder: Option<Mutex<Client>>,
}

/// How one try of a statement failed.
enum Failure {
    /// The connection is of no more use, and another may do better.
    BrokenConnection(StoreError),
    /// Another try would not help.
    Final(StoreError),
}

impl Connections {
    pub fn open(database: Database, access: Access) -> Result<Self, StoreError> {
        let may_be_held = Arc::new(AtomicBool::new(true));
        let connector = Connector { database: database.clone(), access, may_be_held: may_be_held.clone() };
        // The first connection is made here to learn why it fails, if it does. The pool would only report a timeout.
        let mut first = r2d2::ManageConnection::connect(&connector)?.client;
        if access == Access::Alone {
            let when_taken = "is in use; stop every referee that serves it";
            lock_and_read_hold(&database, &mut first, "pg_try_advisory_lock", when_taken)?;
        }
        let pool = r2d2::Pool::builder()
            .max_size(POOL)
            .min_idle(Some(1))
            .connection_timeout(PATIENCE)
            .test_on_check_out(false)
            .error_handler(Box::new(r2d2::NopErrorHandler))
            .build_unchecked(connector);
        let lock_holder = (access == Access::Alone).then(|| Mutex::new(first));
        Ok(Self { database, may_be_held, open: Some(OpenConnections { pool, _lock_holder: lock_holder }) })
    }

    /// Runs one statement, again if its connection had died. So every statement must be safe to run twice.
    ///
    /// If it succeeds, what it wrote is on the synchronous standbys. If it fails, it may have been committed anyway.
    pub fn query(&self, text: &'static str, parameters: Parameters<'_>) -> Result<Vec<Row>, StoreError> {
        let attempt = || self.query_once(text, parameters);
        let outcome = attempt.retry(RETRIES).when(|failure| matches!(failure, Failure::BrokenConnection(_))).call();
        outcome.map_err(|(Failure::BrokenConnection(error) | Failure::Final(error))| error)
    }

    fn query_once(&self, text: &'static str, parameters: Parameters<'_>) -> Result<Vec<Row>, Failure> {
        let mut connection = self.take_connection().map_err(Failure::Final)?;
        match connection.query(text, parameters) {
            Ok(rows) => {
                self.check_no_warning(&connection).map_err(Failure::Final)?;
                Ok(rows)
            }
            Err(error) if is_conflict(&error) => Err(Failure::Final(StoreError::Conflict)),
            Err(error) if breaks_connection(&error) => {
                connection.broken = true;
                Err(Failure::BrokenConnection(self.database.explain(&error)))
            }
            Err(error) => Err(Failure::Final(self.database.explain(&error))),
        }
    }

    fn take_connection(&self) -> Result<r2d2::PooledConnection<Connector>, StoreError> {
        let unreachable = |why: String| StoreError::Unavailable(format!("no connection to {}: {why}", self.database));
        let open = self.open.as_ref().ok_or_else(|| unreachable("it is closed".into()))?;
        open.pool.get().map_err(|error| unreachable(error.to_string()))
    }

    /// When its wait for the standbys is cancelled, a commit reports success, and only a warning says otherwise. That
    /// warning has no code of its own and its text is translated, so every warning counts as a failure.
    fn check_no_warning(&self, connection: &Connection) -> Result<(), StoreError> {
        match connection.warning.lock().take() {
            None => Ok(()),
            Some(warning) => Err(StoreError::Unavailable(format!(
                "{} gave a warning ({warning}), so a commit may not have reached its synchronous standbys; check \
                 them, and the server's log",
                self.database
            ))),
        }
    }
}

/// Whether `error` means that another writer was appending at the same place.
fn is_conflict(error: &postgres::Error) -> bool {
    matches!(error.code(), Some(&SqlState::UNIQUE_VIOLATION | &SqlState::T_R_DEADLOCK_DETECTED))
}

/// Whether the connection that gave `error` must be replaced.
fn breaks_connection(error: &postgres::Error) -> bool {
    // An error that does not come from the server is one of the network or of the driver.
    let Some(reported) = error.as_db_error() else { return true };
    let ends_session = reported.parsed_severity() != Some(Severity::Error);
    // A primary that has become a standby refuses writes, and a new connection may find the new primary.
    ends_session || *reported.code() == SqlState::READ_ONLY_SQL_TRANSACTION
}

impl Drop for Connections {
    /// Closing a connection blocks, which the thread of an async runtime may not do. So another thread closes them.
    fn drop(&mut self) {
        let open = self.open.take();
        if let Ok(closer) = std::thread::Builder::new().spawn(move || drop(open)) {
            let _ = closer.join();
        }
    }
}
