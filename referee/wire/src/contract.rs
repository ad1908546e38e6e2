//! One contract in full.

use std::collections::BTreeSet;
use std::ops::Deref;

use contract_lang::{Refusal, State};
use ledger::store::StoreError;
use ledger::{Account, CommitId, Envelope, Listing, PublicKey, Rejection, Sequencer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::proposals::{StoredValue, flattened_envelope};
use crate::schema::{self, Hex32};

/// A contract's values, its rules, and the commits that wait for more signatures.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contract {
    /// Its last accepted commit.
    #[schemars(with = "Option<Hex32>")]
    pub head: Option<CommitId>,
    /// The key that speaks for it until it has posted others.
    #[schemars(with = "Hex32")]
    pub founder: PublicKey,
    /// Its values, by path.
    #[schemars(with = "Map<String, Value>")]
    pub state: State,
    /// Its rules, oldest first.
    #[serde(default)]
    pub rules: Vec<Rule>,
    /// The refused commits whose signatures the referee keeps: the floating ones and then those that name the head,
    /// each kind oldest first.
    pub proposals: Vec<ListedProposal>,
}

/// One rule of a contract.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rule {
    /// Its name.
    pub name: String,
    /// Its text, as it was posted.
    pub formula: String,
    /// What it says, in English.
    #[serde(default)]
    pub english: String,
    /// Whether nothing is left of it, as of `φ until ψ` after ψ. It will never refuse a commit again.
    #[serde(default)]
    pub ended: bool,
}

/// A commit that still lacks signatures.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    /// The commit's id.
    #[schemars(with = "Hex32")]
    pub id: CommitId,
    /// The rules that refuse it so far.
    #[schemars(with = "Vec<schema::Refusal>")]
    pub rules: Vec<Refusal>,
    /// The commit, and the signatures so far.
    #[serde(flatten, deserialize_with = "flattened_envelope")]
    #[schemars(with = "schema::SignedCommit")]
    pub envelope: Envelope,
}

/// A proposal as a contract lists it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ListedProposal {
    /// The commit, its signatures, and what it still lacks.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The keys that have declined it.
    #[serde(default)]
    #[schemars(with = "Vec<Hex32>")]
    pub declined: Vec<PublicKey>,
    /// The stored values that its rules may read; 32 at most.
    #[serde(default)]
    pub reads: Vec<StoredValue>,
}

impl Deref for ListedProposal {
    type Target = Proposal;

    fn deref(&self) -> &Proposal {
        &self.proposal
    }
}

/// A contract as it was at one moment, whose proposals have yet to be judged. That can be slow, and needs no log.
pub struct ContractReading {
    without_proposals: Contract,
    listing: Option<Listing>,
}

impl ContractReading {
    /// Takes what is needed of the contract `name` from an open log.
    pub fn begin<G: ledger::Game, E>(sequencer: &Sequencer<G>, name: &str) -> Result<Self, E>
    where
        E: From<Rejection> + From<StoreError>,
    {
        let account = sequencer.log().account(name)?;
        Ok(Self { without_proposals: Contract::without_proposals(account), listing: sequencer.listing(name)? })
    }

    /// The contract, with its proposals.
    pub fn finish(self) -> Contract {
        let proposals = self.listing.iter().flat_map(Listing::assess).map(|assessed| ListedProposal {
            reads: StoredValue::all(&assessed.assessment, &self.without_proposals.state),
            declined: assessed.declined,
            proposal: Proposal {
                id: assessed.envelope.commit.id(),
                rules: assessed.assessment.standing.missing.clone(),
                envelope: assessed.envelope,
            },
        });
        Contract { proposals: proposals.collect(), ..self.without_proposals }
    }
}

impl Contract {
    /// The contract `name` of an open log.
    pub fn of<G: ledger::Game, E>(sequencer: &Sequencer<G>, name: &str) -> Result<Self, E>
    where
        E: From<Rejection> + From<StoreError>,
    {
        ContractReading::begin(sequencer, name).map(ContractReading::finish)
    }

    /// A contract with no proposal listed. This costs the same however many there are.
    pub fn without_proposals(account: &Account) -> Self {
        let ended: BTreeSet<&str> = account.contract().ended_rules().map(|rule| rule.name()).collect();
        let rules = account.contract().rules().map(|rule| Rule {
            name: rule.name().to_owned(),
            formula: rule.text().to_owned(),
            english: rule.english(),
            ended: ended.contains(rule.name()),
        });
        Self {
            head: account.head(),
            founder: account.founder(),
            state: account.contract().state().clone(),
            rules: rules.collect(),
            proposals: Vec::new(),
        }
    }

    /// Whether any of `keys` is one of its own.
    pub fn holds(&self, keys: &[PublicKey]) -> bool {
        if self.state.has_keys() {
            keys.iter().any(|key| self.state.has_key(&key.to_string()))
        } else {
            keys.contains(&self.founder)
        }
    }
}
