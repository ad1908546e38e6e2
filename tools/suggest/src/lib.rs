//! From a sentence to a rule.
//!
//! Common sentences are read by a small grammar that must account for every word. Others go to a language model, if
//! there is one. Either way the rule is parsed and analysed before it is offered, and a sentence that cannot be turned
//! into one that passes is refused.

mod ask;
mod numbers;
mod phrases;
mod roster;
mod vet;

use std::sync::Arc;

use contract_lang::analysis::Review;
use contract_lang::{Contract, Rule};
use model::Model;
use roster::Roster;
use serde::Serialize;

/// The longest sentence, in bytes.
const SENTENCE_BYTES: usize = 1000;

/// A rule that has passed its checks.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// The rule, under a name that the contract does not use yet.
    pub rule: Arc<Rule>,
    /// Who wrote it.
    pub author: Author,
    /// What adding it would change.
    pub review: Review,
}

/// Who wrote a rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Author {
    /// The built-in grammar.
    Grammar,
    /// A language model.
    Model {
        /// Which.
        name: String,
        /// How many of its answers were sent back with an error.
        repairs: usize,
    },
}

/// Why there is no rule.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sentence could not be made into a rule that is known to fit it.
    #[error("{0}")]
    Refused(String),
    /// The model did not answer.
    #[error(transparent)]
    Model(#[from] model::Error),
}

/// The rule that `sentence` states, for `contract`.
pub fn suggest(sentence: &str, contract: &Contract, model: Option<&Model>) -> Result<Suggestion, Error> {
    if sentence.len() > SENTENCE_BYTES {
        return Err(Error::Refused(format!(
            "the sentence has more than {SENTENCE_BYTES} bytes; state one rule at a time"
        )));
    }
    let roster = Roster::of(contract.state());
    match (phrases::read(sentence, &roster).map_err(Error::Refused)?, model) {
        (Some(draft), _) => vet::vet(&draft, contract, Author::Grammar).map_err(Error::Refused),
        (None, Some(model)) => ask::ask(sentence, contract, &roster, model),
        (None, None) => Err(Error::Refused(format!(
            "this sentence needs a language model, and none is set. Without one, write it like {}",
            phrases::EXAMPLES
        ))),
    }
}

/// A rule as text, not yet checked.
#[derive(Debug)]
struct Draft {
    name: String,
    formula: String,
}
