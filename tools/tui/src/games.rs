//! The list of a referee's games, latest first.

use std::fmt;

use client::{Client, Error, Status};
use ledger::LogId;
use serde::Serialize;
use wording::{count, printable};

const GAMES_PER_PAGE: usize = 20;
/// Logs that are not games are skipped, so one page can take several requests. This is the limit on them.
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
    /// The moves made so far, counting both sides'.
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
    /// The row of a log, or `None` if that is not a game.
    fn of(status: Status) -> Option<Self> {
        let name_of = |side: &str| {
            let shown = status.contracts.get(side).and_then(|contract| contract.name.as_deref());
            shown.unwrap_or(side).to_owned()
        };
        let white = name_of("white");
        let black = name_of("black");
        let game = status.game?;
        // A status numbers the next move.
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
    /// Reads the latest games. Given the `older` of another page, it reads the games that follow that page.
    pub fn read(client: &Client, older: Option<u64>) -> Result<Self, Error> {
        let mut page = Self { rows: Vec::new(), older };
        for _ in 0..MOST_REQUESTS {
            let logs = client.latest_logs(page.older, GAMES_PER_PAGE - page.rows.len())?;
            page.rows.extend(logs.logs.into_iter().filter_map(Row::of));
            page.older = logs.next;
            if page.rows.len() >= GAMES_PER_PAGE || page.older.is_none() {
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
        let standing = match &self.reason {
            Some(reason) => format!("{} {reason}", self.result),
            None => "in play".to_owned(),
        };
        let moves = count(self.plies.div_ceil(2), "move");
        let names = format!("{:.30} v {:.30}", self.white, self.black);
        write!(f, "{}  {moves:>9}  {:19}  {}", time.strftime("%Y-%m-%d %H:%M"), printable(&standing), printable(&names))
    }
}
