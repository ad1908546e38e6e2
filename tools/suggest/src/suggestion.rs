//! What comes of a sentence: a rule, or the reason why there is none.

use std::sync::Arc;

use contract_lang::Rule;
use contract_lang::analysis::Review;
use serde::Serialize;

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
        /// The model's name.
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
