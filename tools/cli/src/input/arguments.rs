//! Parsers that clap runs on single arguments.

use std::time::Duration;

use contract_lang::syntax::time::{Period, instant_of};
use ledger::{HexError, LogId};

/// A log's id in upper or lower case, or a URL that ends in one.
pub fn log_id(text: &str) -> Result<LogId, HexError> {
    let text = text.trim().trim_end_matches('/');
    let last_segment = text.rsplit('/').next().unwrap_or_default();
    last_segment.to_ascii_lowercase().parse()
}

/// A referee's URL, or a link to a game or a table.
pub fn link(text: &str) -> Result<player::Link, &'static str> {
    player::Link::parse(text).ok_or("the link is cut short; give all of it, in quotes")
}

/// `NAME=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// A length of time, like `90m`.
pub fn period(text: &str) -> Option<Duration> {
    let text = text.trim();
    // A capital M could be meant as a month, so it is the one unit that must be in lower case.
    let in_lower_case = if text.ends_with('M') { text.to_owned() } else { text.to_lowercase() };
    in_lower_case.parse::<Period>().ok().map(|period| Duration::from_millis(period.milliseconds()))
}

/// A time in Unix milliseconds. It is given as that, as a date in UTC, or as a date and time with its offset.
pub fn time(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let of_instant = || text.parse::<jiff::Timestamp>().ok().map(|instant| instant.as_millisecond());
    // A shorter number is more likely a year, or a time in seconds.
    let of_number = || text.parse().ok().filter(|_| text.len() > 11);
    let time = of_instant().or_else(|| instant_of(text)).or_else(of_number);
    let time = time.ok_or("write it like 2027-03-01, like 2027-03-01T09:00Z, or in Unix milliseconds")?;
    Ok(u64::try_from(time).unwrap_or(0))
}
