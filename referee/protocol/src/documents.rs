//! What the protocol reads of a referee's documents.

use std::collections::BTreeMap;

use contract_lang::{Refusal, State, Verbatim};
use ledger::{CommitId, Envelope, PublicKey, Rejection};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub fn parsed<T: DeserializeOwned>(document: Value) -> Result<T, Rejection> {
    serde_json::from_value(document).map_err(|error| Rejection::malformed("the referee's answer", error))
}

#[derive(Deserialize)]
pub struct Status {
    pub size: u64,
    pub contracts: BTreeMap<String, Listed>,
    pub game: Option<Value>,
}

#[derive(Default, Deserialize)]
pub struct Listed {
    pub head: Option<CommitId>,
    pub name: Option<String>,
}

/// One contract of a log.
#[derive(Clone, Deserialize)]
pub struct Contract {
    /// Its last accepted commit.
    pub head: Option<CommitId>,
    /// The key that speaks for it until it has posted others.
    pub founder: PublicKey,
    /// Its values.
    pub state: State,
    proposals: Vec<Proposal>,
}

#[derive(Clone, Deserialize)]
struct Proposal {
    #[serde(deserialize_with = "Verbatim::value")]
    commit: Value,
    signatures: Value,
    rules: Vec<Refusal>,
}

impl Contract {
    /// Whether any of `keys` is one of its own.
    pub fn holds(&self, keys: &[PublicKey]) -> bool {
        keys.iter()
            .any(|key| if self.state.has_keys() { self.state.has_key(&key.to_string()) } else { *key == self.founder })
    }

    /// Each open proposal, and what it lacks.
    pub(super) fn proposals(&self) -> impl Iterator<Item = (Envelope, &[Refusal])> {
        self.proposals.iter().filter_map(|Proposal { commit, signatures, rules }| {
            Some((Envelope::from_json(json!({"commit": commit, "signatures": signatures})).ok()?, &rules[..]))
        })
    }
}
