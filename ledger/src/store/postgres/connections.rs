//! A store's connections, and the lock by which a migration knows that no referee has one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use parking_lot::Mutex;
use tokio_postgres::Row;
use tokio_postgres::error::{Severity, SqlState};

use super::breaker::Breaker;
use super::database::{DEADLINE, Database, UNHURRIED_DEADLINE};
use super::session::{Fault, Parameters, Session};
use crate::store::StoreError;

/// Connections for queries. Appends are grouped, so they use one at a time.
const POOL: u32 = 8;
/// The longest wait for a connection.
const PATIENCE: Duration = Duration::from_secs(1);
/// Every connection in the pool may have died, so a statement is tried again once for each, without a pause.
const RETRIES: ConstantBuilder = ConstantBuilder::new().with_delay(Duration::ZERO).with_max_times(POOL as usize);

/// A statement's deadline is longer by this for each byte that it moves, which allows for 10 MB a second.
const TIME_PER_BYTE: Duration = Duration::from_nanos(100);

/// What a statement has to wait for.
#[derive(Clone, Copy)]
pub enum Waits {
    /// For the primary alone.
    ForPrimary,
    /// For the synchronous standbys too, since it writes what must survive a failover.
    ForStandbys,
}

/// Whether other processes may use the database at the same time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// They may, as referees do. Each connection takes a share of the lock.
    Shared,
    /// They may not, as during a migration. One connection takes the whole lock, and the others take none.
    Alone,
}

/// One connection of the pool.
struct Connection {
    session: Session,
    broken: bool,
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
    session: &Session,
    try_lock: &str,
    when_taken: &str,
) -> Result<bool, StoreError> {
    let ask =
        |query: &str| session.row(query, DEADLINE).map(|row| row.get(0)).map_err(|fault| database.explain_fault(fault));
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
        let session = self.database.connect()?;
        if self.access == Access::Shared {
            let when_taken = "is being migrated or restored; wait for that to end";
            let is_held = lock_and_read_hold(&self.database, &session, "pg_try_advisory_lock_shared", when_taken)?;
            let hold_was_expected = self.may_be_held.fetch_and(is_held, Ordering::Relaxed);
            // A hold that has begun behind this referee's back cannot simply be honoured from now on: a commit that
            // was let through before the hold was known may be waiting for this very connection.
            if is_held && !hold_was_expected {
                let why = "was migrated or restored while this referee had lost its connections; restart the referee";
                return Err(StoreError::Unavailable(format!("{} {why}", self.database)));
            }
        }
        Ok(Connection { session, broken: false })
    }

    fn is_valid(&self, connection: &mut Connection) -> Result<(), StoreError> {
        connection.session.execute("", PATIENCE).map_err(|fault| self.database.explain_fault(fault))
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
    deadline: Duration,
    primary: Breaker,
    standbys: Breaker,
    pool: r2d2::Pool<Connector>,
    /// With [`Access::Alone`], the connection whose lock keeps others out. The mutex only makes it `Sync`.
    _lock_holder: Option<Mutex<Session>>,
}

/// How one try of a statement failed.
enum Failure {
    /// The connection is of no more use, and another may do better.
    BrokenConnection(StoreError),
    /// No answer came in time, or no connection.
    Silence(StoreError),
    /// Another try would not help.
    Final(StoreError),
}

impl Connections {
    pub fn open(database: Database, access: Access) -> Result<Self, StoreError> {
        let may_be_held = Arc::new(AtomicBool::new(true));
        let connector = Connector { database: database.clone(), access, may_be_held: may_be_held.clone() };
        // The first connection is made here to learn why it fails, if it does. The pool would only report a timeout.
        let first = r2d2::ManageConnection::connect(&connector)?.session;
        if access == Access::Alone {
            let when_taken = "is in use; stop every referee that serves it";
            lock_and_read_hold(&database, &first, "pg_try_advisory_lock", when_taken)?;
        }
        let pool = r2d2::Pool::builder()
            .max_size(POOL)
            .min_idle(Some(1))
            .connection_timeout(PATIENCE)
            .test_on_check_out(false)
            .error_handler(Box::new(r2d2::NopErrorHandler))
            .build_unchecked(connector);
        let is_alone = access == Access::Alone;
        Ok(Self {
            database,
            may_be_held,
            deadline: if is_alone { UNHURRIED_DEADLINE } else { DEADLINE },
            primary: Breaker::default(),
            standbys: Breaker::default(),
            pool,
            _lock_holder: is_alone.then(|| Mutex::new(first)),
        })
    }

    /// [`Self::run`] for a statement that moves little data, and writes nothing that a standby must have.
    pub fn query(&self, text: &'static str, parameters: Parameters<'_>) -> Result<Vec<Row>, StoreError> {
        self.run(text, parameters, Waits::ForPrimary, 0)
    }

    /// Runs one statement that moves about so many `bytes`. It runs again if its connection had died, so every
    /// statement must be safe to run twice.
    ///
    /// If it succeeds, what it wrote is on the synchronous standbys. If it fails, it may have been committed anyway.
    pub fn run(
        &self,
        text: &'static str,
        parameters: Parameters<'_>,
        waits: Waits,
        bytes: usize,
    ) -> Result<Vec<Row>, StoreError> {
        let deadline = self.deadline + TIME_PER_BYTE * u32::try_from(bytes).unwrap_or(u32::MAX);
        let breaker = match waits {
            Waits::ForPrimary => &self.primary,
            Waits::ForStandbys => &self.standbys,
        };
        breaker.admit(deadline)?;
        let attempt = || self.run_once(text, parameters, deadline);
        let outcome = attempt.retry(RETRIES).when(|failure| matches!(failure, Failure::BrokenConnection(_))).call();
        match &outcome {
            Err(Failure::Silence(error)) => breaker.note_silence(error),
            _ => breaker.note_answer(),
        }
        outcome.map_err(|(Failure::BrokenConnection(error) | Failure::Silence(error) | Failure::Final(error))| error)
    }

    fn run_once(
        &self,
        text: &'static str,
        parameters: Parameters<'_>,
        deadline: Duration,
    ) -> Result<Vec<Row>, Failure> {
        let unreachable = |why| StoreError::Unavailable(format!("no connection to {}: {why}", self.database));
        let mut connection = self.pool.get().map_err(|why| Failure::Silence(unreachable(why)))?;
        match connection.session.query(text, parameters, deadline) {
            Ok(rows) => {
                self.check_no_warning(&connection).map_err(Failure::Final)?;
                Ok(rows)
            }
            Err(Fault::Driver(error)) if is_conflict(&error) => Err(Failure::Final(StoreError::Conflict)),
            Err(Fault::Driver(error)) if breaks_connection(&error) => {
                connection.broken = true;
                Err(Failure::BrokenConnection(self.database.explain(&error)))
            }
            Err(late @ Fault::Late(_)) => {
                connection.broken = true;
                Err(Failure::Silence(self.database.explain_fault(late)))
            }
            Err(fault) => Err(Failure::Final(self.database.explain_fault(fault))),
        }
    }

    /// When its wait for the standbys is cancelled, a commit reports success, and only a warning says otherwise. That
    /// warning has no code of its own and its text is translated, so every warning counts as a failure.
    fn check_no_warning(&self, connection: &Connection) -> Result<(), StoreError> {
        match connection.session.take_warning() {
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
fn is_conflict(error: &tokio_postgres::Error) -> bool {
    matches!(error.code(), Some(&SqlState::UNIQUE_VIOLATION | &SqlState::T_R_DEADLOCK_DETECTED))
}

/// Whether the connection that gave `error` must be replaced.
fn breaks_connection(error: &tokio_postgres::Error) -> bool {
    // An error that does not come from the server is one of the network or of the driver.
    let Some(reported) = error.as_db_error() else { return true };
    let ends_session = reported.parsed_severity() != Some(Severity::Error);
    // A primary that has become a standby refuses writes, and a new connection may find the new primary.
    ends_session || *reported.code() == SqlState::READ_ONLY_SQL_TRANSACTION
}
