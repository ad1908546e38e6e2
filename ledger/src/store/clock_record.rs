//! What a store remembers of its referee's clock, so that a jump is noticed across a restart.

/// What a store knows of the time. All times are in Unix milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClockRecord {
    /// The last time that a running referee trusted, or that its operator confirmed.
    pub trusted: Option<u64>,
    /// A time that a referee's clock has jumped to since then.
    pub refused: Option<u64>,
    /// The present time, if the store has a clock of its own: `trusted`, plus what that clock has counted since it was
    /// saved. If no time has been saved, it is what that clock says.
    pub present: Option<u64>,
}
