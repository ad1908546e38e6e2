//! The limits that decide verdicts. They are part of the format, so nothing configures them.

/// Bytes in a rule's text.
pub const RULE_BYTES: usize = 16 * 1024;
/// Characters in the name of a rule or of a named action.
pub const NAME_LENGTH: usize = 64;
/// Levels of nesting in a formula.
pub const DEPTH: usize = 64;
/// Boxes, `next`, `always` and `until` in one rule.
pub const TEMPORAL_OPERATORS: usize = 256;
/// Those of them that lie beneath a `|`, `->` or `until`.
pub const BRANCHING_OPERATORS: usize = 12;
/// Rules in one contract.
pub const RULES: usize = 1024;
/// Values in one contract's state.
pub const VALUES: usize = 65_536;
/// Bytes in one contract's state: each path, and each value as compact JSON.
pub const STATE_BYTES: usize = 16 << 20;
/// Names for which one rule has something else left than for a name never seen.
pub const NAMES: usize = 65_536;
/// Actions in one commit.
pub const ACTIONS: usize = 256;
/// Bytes in a path, from version 2 on.
pub const PATH_BYTES: usize = 1024;
/// Tallies in one rule.
pub const TALLIES: usize = 16;
/// Milliseconds in the window of a tally: 366 days.
pub const WINDOW_MILLISECONDS: u64 = 366 * 24 * 60 * 60 * 1000;
/// Paths that one `modifies_only` names.
pub const MODIFIES_ONLY_PATHS: usize = 16;
/// Items that the rules of one contract remember together, from version 2 on.
pub const ITEMS: usize = 262_144;
/// The largest integer that every JSON implementation reads exactly.
pub const MAX_INTEGER: i64 = (1 << 53) - 1;
