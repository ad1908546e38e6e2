//! The machine's two clocks, and how their times are written for people.

use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use rustix::time::{ClockId, clock_gettime};

/// Gives the time in Unix milliseconds.
pub type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// The time by this machine's clock, in Unix milliseconds.
pub fn system_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}

/// Milliseconds by a clock that nobody can set. Unlike [`std::time::Instant`], it goes on while the machine sleeps, so
/// a laptop that wakes up has not seen a jump.
pub fn steady_time() -> u64 {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let time = clock_gettime(ClockId::Boottime);
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
}

/// A time in Unix milliseconds as RFC 3339 text, to the second.
pub fn time_text(time: u64) -> String {
    match Timestamp::from_second((time / 1000).cast_signed()) {
        Ok(timestamp) => timestamp.to_string(),
        Err(_) => format!("{time} ms after 1970"),
    }
}

/// A span of milliseconds, roughly, in the unit that suits it.
pub fn span_text(span: u64) -> String {
    let seconds = span / 1000;
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| seconds >= 2 * length).unwrap_or((1, "second"));
    wording::count((seconds + length / 2) / length, unit)
}
