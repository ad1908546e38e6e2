//! Hearing, over LISTEN, what other processes append.

use std::sync::Weak;
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};

use super::database::{DEADLINE, Database};
use super::session::{Fault, Session};
use crate::store::{Listener, News};

/// The pause before connecting again, and the longest wait before looking whether the store is still open.
const PAUSE: Duration = Duration::from_millis(250);

/// There is no connection, and the store still wants its news.
struct Disconnected;

/// Listens until the store is dropped, which `alive` shows. It connects again whenever it has to.
pub fn follow(database: &Database, alive: &Weak<()>, listener: &Listener) {
    let attempt = || follow_on_one_connection(database, alive, listener);
    // The attempts have no limit, so this returns only when one has succeeded.
    let _ = attempt.retry(ConstantBuilder::new().with_delay(PAUSE).without_max_times()).call();
}

fn follow_on_one_connection(database: &Database, alive: &Weak<()>, listener: &Listener) -> Result<(), Disconnected> {
    if !is_open(alive) {
        return Ok(());
    }
    let session = database.connect().map_err(|_| Disconnected)?;
    if let Err(fault) = pass_on_notifications(session, alive, listener) {
        tracing::warn!(error = %database.explain_fault(fault), "not hearing of other referees' commits");
    }
    if is_open(alive) { Err(Disconnected) } else { Ok(()) }
}

fn is_open(alive: &Weak<()>) -> bool {
    alive.strong_count() > 0
}

fn pass_on_notifications(mut session: Session, alive: &Weak<()>, listener: &Listener) -> Result<(), Fault> {
    session.execute("LISTEN countersign", DEADLINE)?;
    // Whatever was appended before this connection listened has gone unheard.
    listener(News::Missed);
    while is_open(alive) && !session.is_closed() {
        if let Some(news) = session.next_payload(PAUSE).and_then(|payload| parse_payload(&payload)) {
            listener(news);
        }
    }
    Ok(())
}

/// Reads what `append.sql` sends: a log's id and its new size.
fn parse_payload(payload: &str) -> Option<News> {
    let (log, size) = payload.split_once(' ')?;
    Some(News::Grown(log.parse().ok()?, size.parse().ok()?))
}
