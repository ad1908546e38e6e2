//! What an audit found in a sound log.

use std::collections::BTreeMap;

use ledger::{LogId, PublicKey};
use serde::Serialize;

/// A summary of a sound log. Its size follows the number of keys and rules, not of entries.
#[derive(Clone, Debug, Serialize)]
pub struct Report<Outcome> {
    /// The log.
    pub log: LogId,
    /// Its entries.
    pub size: u64,
    /// The root of their tree, in base64.
    pub root: String,
    /// Accepted commits.
    pub commits: u64,
    /// Logged refusals, declines among them.
    pub refusals: u64,
    /// Signatures verified.
    pub signatures: u64,
    /// Each contract, by name.
    pub contracts: BTreeMap<String, ContractReport>,
    /// The game, if it is one.
    pub game: Option<Outcome>,
    /// The expectations that were met, in words.
    pub confirmed: Vec<String>,
}

/// One contract of a sound log.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ContractReport {
    /// Its rules, oldest first.
    pub rules: Vec<RuleReport>,
    /// What each key signed while it was one of the contract's, and what its founder signed.
    pub signers: BTreeMap<PublicKey, SignerReport>,
    /// Signatures by keys that were not its own at that entry.
    pub strangers: u64,
    /// Logged refusals, by error code. Declines are under `declined`.
    pub refusals: BTreeMap<String, u64>,
    /// The keys that backed two different moves for one ply. That is honest team play, and no fault.
    pub double_signers: BTreeMap<PublicKey, DoubleSigner>,
}

/// One rule of a contract.
#[derive(Clone, Debug, Serialize)]
pub struct RuleReport {
    /// Its name.
    pub name: String,
    /// Its text.
    pub formula: String,
    /// The entry that added it.
    pub added: u64,
    /// The logged refusals that name it.
    pub refusals: u64,
}

/// What one key signed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SignerReport {
    /// The name of the first path that held it, or "founder". Several keys can have had one name;
    /// [`ContractKeys::label`](super::ContractKeys::label) tells them apart.
    pub name: String,
    /// Accepted moves.
    pub moves: u64,
    /// Other accepted commits.
    pub commits: u64,
    /// Refused commits. A commit that it only declined is not among them.
    pub refused: u64,
}

/// How often a key backed more than one move in one position, as a member does who would be content with either.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DoubleSigner {
    /// At how many plies.
    pub count: u64,
    /// The first of those plies.
    pub plies: Vec<u64>,
}
