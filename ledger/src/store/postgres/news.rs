//! Hearing, over LISTEN, what other processes append.

use std::sync::Weak;
use std::time::Duration;

use postgres::Client;
use postgres::fallible_iterator::FallibleIterator;

use super::Database;
use crate::store::{Listener, News};

const PAUSE: Duration = Duration::from_millis(250);

/// Listens for as long as `alive` is, connecting again whenever it has to.
pub fn follow(database: &Database, alive: &Weak<()>, listener: &Listener) {
    while alive.strong_count() > 0 {
        if let Ok(client) = database.connect()
            && let Err(error) = hear(client, alive, listener)
        {
            tracing::warn!(error = %database.explain(&error), "not hearing of other referees' commits");
        }
        std::thread::sleep(PAUSE);
    }
}

fn hear(mut client: Client, alive: &Weak<()>, listener: &Listener) -> Result<(), postgres::Error> {
    client.batch_execute("LISTEN countersign")?;
    listener(News::Missed);
    while alive.strong_count() > 0 && !client.is_closed() {
        if let Some(notification) = client.notifications().timeout_iter(PAUSE).next()?
            && let Some((log, size)) = notification.payload().split_once(' ')
            && let (Ok(log), Ok(size)) = (log.parse(), size.parse())
        {
            listener(News::Grown(log, size));
        }
    }
    Ok(())
}
