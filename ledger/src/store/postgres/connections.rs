//! A store's connections, and the lock by which a migration knows that no referee has one.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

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

pub type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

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

struct Connector {
    database: Database,
    /// Whether this process has the database to itself, and so takes no share of the lock.
    alone: bool,
    held: Arc<AtomicBool>,
}

/// Takes the lock with the function `take`, and says whether the store is held.
fn lock(database: &Database, client: &mut Client, take: &str, otherwise: &str) -> Result<bool, StoreError> {
    let mut ask =
        |query: &str| client.query_one(query, &[]).map(|row| row.get(0)).map_err(|error| database.explain(&error));
    if !ask(&format!("SELECT {take}('countersign_entries'::regclass::oid::bigint)"))? {
        return Err(StoreError::Unavailable(format!("{database} {otherwise}")));
    }
    ask("SELECT held FROM countersign_referee")
}

impl r2d2::ManageConnection for Connector {
    type Connection = Connection;
    type Error = StoreError;

    fn connect(&self) -> Result<Connection, StoreError> {
        let warning = Arc::new(Mutex::new(None));
        let mut client = self.database.connect_noting(warning.clone())?;
        if !self.alone {
            let otherwise = "is being migrated or restored; wait for that to end";
            let held = lock(&self.database, &mut client, "pg_try_advisory_lock_shared", otherwise)?;
            // A commit that was let through before the hold was known may be waiting for this very connection.
            if !self.held.fetch_and(held, Ordering::Relaxed) && held {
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

pub struct Connections {
    pub database: Database,
    /// False once the store is known to have no hold. One can begin only while nobody else is connected.
    pub held: Arc<AtomicBool>,
    /// The pool, and the connection that keeps others out if there is one. `None` only while they are dropped.
    open: Option<(r2d2::Pool<Connector>, Option<Mutex<Client>>)>,
}

impl Connections {
    pub fn open(database: Database, alone: bool) -> Result<Self, StoreError> {
        let held = Arc::new(AtomicBool::new(true));
        let connector = Connector { database: database.clone(), alone, held: held.clone() };
        // The pool would only report that it had timed out.
        let mut first = r2d2::ManageConnection::connect(&connector)?.client;
        if alone {
            lock(&database, &mut first, "pg_try_advisory_lock", "is in use; stop every referee that serves it")?;
        }
        let pool = r2d2::Pool::builder().max_size(POOL).min_idle(Some(1)).connection_timeout(PATIENCE);
        let pool =
            pool.test_on_check_out(false).error_handler(Box::new(r2d2::NopErrorHandler)).build_unchecked(connector);
        Ok(Self { database, held, open: Some((pool, alone.then(|| Mutex::new(first)))) })
    }

    /// Runs one statement, again if its connection had died. So every statement must be safe to run twice.
    ///
    /// If it succeeds, what it wrote is on the synchronous standbys. If it fails, it may have been committed anyway.
    pub fn query(&self, text: &'static str, parameters: Parameters<'_>) -> Result<Vec<Row>, StoreError> {
        let unreachable = |why: String| StoreError::Unavailable(format!("no connection to {}: {why}", self.database));
        let (pool, _) = self.open.as_ref().ok_or_else(|| unreachable("it is closed".into()))?;
        let mut tries = 0;
        loop {
            let mut connection = pool.get().map_err(|error| unreachable(error.to_string()))?;
            let error = match connection.query(text, parameters) {
                Ok(rows) => return self.check_no_warning(&connection).map(|()| rows),
                Err(error) => error,
            };
            if let Some(&SqlState::UNIQUE_VIOLATION | &SqlState::T_R_DEADLOCK_DETECTED) = error.code() {
                return Err(StoreError::Conflict);
            }
            // A primary that has become a standby refuses writes, and a new connection may find the new primary.
            connection.broken = error.as_db_error().is_none_or(|reported| {
                reported.parsed_severity() != Some(Severity::Error)
                    || *reported.code() == SqlState::READ_ONLY_SQL_TRANSACTION
            });
            tries += 1;
            if !connection.broken || tries > POOL {
                return Err(self.database.explain(&error));
            }
        }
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

impl Drop for Connections {
    /// Closing a connection blocks, which the thread of an async runtime may not do.
    fn drop(&mut self) {
        let open = self.open.take();
        let _ = std::thread::Builder::new().spawn(move || drop(open)).map(std::thread::JoinHandle::join);
    }
}
