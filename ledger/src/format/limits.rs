//! The limits that decide verdicts. They are part of the format, so nothing configures them.

/// Bytes in an envelope or a charter, as sent.
pub const BODY_BYTES: usize = 64 * 1024;
/// Bytes that a commit's signatures cover, and bytes in a charter's canonical form.
pub const SIGNED_BYTES: usize = 32 * 1024;
/// Signatures in one envelope.
pub const SIGNATURES: usize = 128;
/// Levels of arrays and objects in a body.
pub const JSON_DEPTH: usize = 32;
/// Bytes in an entry. The limits above keep every entry within it.
pub const ENTRY_BYTES: usize = u16::MAX as usize;
/// Rules that a logged refusal names.
pub const LOGGED_RULES: usize = 32;
/// Refusals that one key can have logged while a contract's head stands.
pub const REFUSALS_PER_KEY: u8 = 8;
/// Bytes in a commit's `nonce`.
pub const NONCE_BYTES: usize = 128;
/// Milliseconds from the time at which a commit is judged to its expiry: 30 days.
pub const LIFETIME_MILLISECONDS: u64 = 30 * 24 * 60 * 60 * 1000;
/// Accepted floating commits that a contract remembers, each until it expires.
pub const FLOATING_COMMITS: usize = 65_536;
/// Declines that one key can have logged while a contract's head stands.
pub const DECLINES_ON_HEAD: usize = 256;
/// Declines by one key that a contract remembers.
pub const REMEMBERED_DECLINES: usize = 4096;
