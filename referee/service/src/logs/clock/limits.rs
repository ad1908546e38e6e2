//! How far a clock may move before it is doubted.

const MINUTE: u64 = 60_000;
const DAY: u64 = 24 * 60 * MINUTE;

/// Two clocks that are this close, in milliseconds, agree.
pub const AGREEMENT: u64 = MINUTE;
/// A referee may have run for long without making an entry. So if entries are all that a store has to show, the clock
/// may be this far past the last one.
pub const QUIET: u64 = 180 * DAY;

/// How far a referee's clock may move before it is doubted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClockLimits {
    /// The most that the clock may be set, forward or back, in milliseconds.
    pub(super) step: u64,
    /// The longest that the referee may seem to have been stopped or asleep, in milliseconds.
    pub(super) stop: u64,
}

impl ClockLimits {
    /// For a referee that runs all the time: a step of a minute, and a stop of 7 days.
    pub const SERVER: Self = Self { step: MINUTE, stop: 7 * DAY };
    /// For a referee that runs now and then on somebody's own machine: 180 days, for a step as for a stop.
    pub const PERSONAL: Self = Self { step: QUIET, stop: QUIET };
}

/// For a referee in a program of which nothing is known: a step of a minute, and a stop of 180 days.
impl Default for ClockLimits {
    fn default() -> Self {
        Self { step: MINUTE, stop: QUIET }
    }
}
