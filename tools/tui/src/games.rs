//! The list of a referee's games, latest first.

use std::fmt;

use client::{Client, Error, Status};
use ledger::LogId;
use serde::Serialize;
use wording::{count, printable};

const PAGE: usize = 20;
/// Logs that are not games are skipped, but not without end.
const MOST_REQUESTS: usize = 25;

/// One game.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Its log.
    pub log: LogId,
    /// When it began, in Unix milliseconds.
    created: u64,
    white: String,
    black: String,
    plies: u64,
    result: String,
    reason: Option<String>,
}

/// Up to twenty games.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// Latest first.
    pub rows: Vec<Row>,
    /// Where the older ones begin, if there are any.
    pub older: Option<u64>,
}

impl Row {
    fn of(status: Status) -> Option<Self> {
        let name =
            |side: &str| status.contracts.get(side).and_then(|side| side.name.clone()).unwrap_or_else(|| side.into());
        let (white, black, game) = (name("white"), name("black"), status.game?);
        let plies = game.ply.saturating_sub(1);
        Some(Self {
            log: status.log,
            created: status.created,
            white,
            black,
            plies,
            result: game.result,
            reason: game.reason,
        })
    }
}

impl Page {
    /// The latest games, or those from the `older` of another page on.
    pub fn read(client: &Client, older: Option<u64>) -> Result<Self, Error> {
        let mut page = Self { rows: Vec::new(), older };
        for _ in 0..MOST_REQUESTS {
            let logs = client.latest_logs(page.older, PAGE - page.rows.len())?;
            page.rows.extend(logs.logs.into_iter().filter_map(Row::of));
            page.older = logs.next;
            if page.rows.len() >= PAGE || page.older.is_none() {
                break;
            }
        }
        Ok(page)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = i64::try_from(self.created).ok().and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
        let time = time.unwrap_or_default().to_zoned_datetime(jiff::tz::TimeZone::system());
        let standing = self.reason.as_ref().map_or("in play".into(), |reason| format!("{} {reason}", self.result));
        let (moves, names) =
            (count(self.plies.div_ceil(2), "move"), format!("{:.30} v {:.30}", self.white, self.black));
        write!(f, "{}  {moves:>9}  {:19}  {}", time.strftime("%Y-%m-%d %H:%M"), printable(&standing), printable(&names))
    }
}
