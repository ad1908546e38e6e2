//! One connection to a server, on which nothing waits without a deadline.
//!
//! A server that is frozen, or that waits for a standby, keeps its connections open. So only a deadline on this side
//! can end a wait, and the blocking driver has none. This is the async driver on a runtime of its own.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_postgres::error::Severity;
use tokio_postgres::types::ToSql;
use tokio_postgres::{AsyncMessage, Client, Config, Row, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

/// The longest wait for the server to take a request to cancel a statement.
const CANCELLING: Duration = Duration::from_millis(500);

pub type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

/// Why the server gave no result.
pub enum Fault {
    /// It did not answer in this time. The connection is of no more use.
    Late(Duration),
    /// The server or the driver gave this error.
    Driver(tokio_postgres::Error),
    /// This process has no files or threads to spare.
    System(std::io::Error),
}

/// A runtime that can be dropped on any thread, even on that of another runtime.
struct Executor(Option<Runtime>);

impl Executor {
    fn run<T>(
        &self,
        deadline: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Fault> {
        let outcome = self
            .0
            .as_ref()
            .and_then(|runtime| runtime.block_on(async { tokio::time::timeout(deadline, work).await.ok() }));
        outcome.ok_or(Fault::Late(deadline))?.map_err(Fault::Driver)
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

pub struct Session {
    client: Client,
    tls: MakeRustlsConnect,
    statements: HashMap<&'static str, Statement>,
    /// The last warning that the server gave.
    warning: Arc<Mutex<Option<String>>>,
    /// The payloads of the notifications that have come.
    payloads: UnboundedReceiver<String>,
    executor: Executor,
}

impl Session {
    pub fn connect(config: &Config, tls: MakeRustlsConnect, deadline: Duration) -> Result<Self, Fault> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Fault::System)?;
        let handle = runtime.handle().clone();
        let executor = Executor(Some(runtime));
        let (client, mut connection) = executor.run(deadline, config.connect(tls.clone()))?;

        let warning = Arc::new(Mutex::new(None));
        let latest_warning = warning.clone();
        let (sender, payloads) = unbounded_channel();
        handle.spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
                match message {
                    AsyncMessage::Notice(notice) if notice.parsed_severity() == Some(Severity::Warning) => {
                        *latest_warning.lock() = Some(notice.message().to_owned());
                    }
                    AsyncMessage::Notification(notification) => drop(sender.send(notification.payload().to_owned())),
                    _ => {}
                }
            }
        });
        Ok(Self { client, tls, statements: HashMap::new(), warning, payloads, executor })
    }

    /// Runs one statement, which is prepared the first time.
    pub fn query(
        &mut self,
        text: &'static str,
        parameters: Parameters<'_>,
        deadline: Duration,
    ) -> Result<Vec<Row>, Fault> {
        *self.warning.lock() = None;
        let rows = self.executor.run(deadline, async {
            if !self.statements.contains_key(text) {
                self.statements.insert(text, self.client.prepare(text).await?);
            }
            self.client.query(&self.statements[text], parameters).await
        });
        self.cancelled_if_late(rows)
    }

    /// Runs a query that has no parameters and gives one row.
    pub fn row(&self, text: &str, deadline: Duration) -> Result<Row, Fault> {
        self.cancelled_if_late(self.executor.run(deadline, self.client.query_one(text, &[])))
    }

    /// Runs statements that have no parameters.
    pub fn execute(&self, text: &str, deadline: Duration) -> Result<(), Fault> {
        self.cancelled_if_late(self.executor.run(deadline, self.client.batch_execute(text)))
    }

    /// A server process that waits for a standby does not notice that its client has gone. Unless it is cancelled, it
    /// keeps its locks and one of the server's connections.
    fn cancelled_if_late<T>(&self, outcome: Result<T, Fault>) -> Result<T, Fault> {
        if let Err(Fault::Late(_)) = outcome {
            let _ = self.executor.run(CANCELLING, self.client.cancel_token().cancel_query(self.tls.clone()));
        }
        outcome
    }

    /// The warning that the server gave during the last [`Self::query`], if it gave one.
    pub fn take_warning(&self) -> Option<String> {
        self.warning.lock().take()
    }

    /// The payload of the next notification, if one comes within `patience`.
    pub fn next_payload(&mut self, patience: Duration) -> Option<String> {
        self.executor.run(patience, async { Ok(self.payloads.recv().await) }).ok().flatten()
    }

    pub fn is_closed(&self) -> bool {
        self.client.is_closed()
    }
}
