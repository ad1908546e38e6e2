//! Lengths of time in words.

use contract_lang::syntax::time::Period;

/// A regular expression, with no group, for "an hour", "day", "48 hours" or "90m" in a normalised sentence.
pub const PERIOD: &str = r"(?:(?:an? |\d+ )?(?:second|minute|hour|day|week)s?|\d+[smhd])";

/// The length of time that `words` state. They must match [`PERIOD`].
pub fn period(words: &str) -> Result<Period, String> {
    if let Ok(period) = words.parse() {
        return Ok(period);
    }
    let too_long = || format!("{words} is too long a time; the most is 366 days");
    let (count, unit) = match words.split_once(' ') {
        Some(("a" | "an", unit)) => (1, unit),
        Some((digits, unit)) => (digits.parse::<u32>().map_err(|_| too_long())?, unit),
        None => (1, words),
    };
    let written = match unit.trim_end_matches('s') {
        "second" => format!("{count}s"),
        "minute" => format!("{count}m"),
        "hour" => format!("{count}h"),
        // A window slides with the time. "24h" says so better than "1d", which could be read as a day of the calendar.
        "day" if count == 1 => "24h".to_owned(),
        "day" => format!("{count}d"),
        "week" => format!("{}d", u64::from(count) * 7),
        _ => return Err(too_long()),
    };
    written.parse().map_err(|_| too_long())
}
