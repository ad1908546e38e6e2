//! From a sentence to a rule.
//!
//! Common sentences are read by a small grammar that must account for every word. Others go to a language model, if
//! there is one. Either way the rule is parsed and analysed before it is offered, and a sentence that cannot be turned
//! into one that passes is refused.

mod actions;
mod answer;
mod ask;
mod draft;
mod grounding;
mod made_up;
mod numbers;
mod periods;
mod phrases;
mod prompt;
mod roster;
mod suggestion;
mod vet;
mod words;

use contract_lang::Contract;
pub use made_up::made_up_roster;
use model::Model;
use roster::Roster;
pub use suggestion::{Author, Error, Suggestion};

/// The longest sentence, in bytes.
const SENTENCE_BYTES: usize = 1000;

/// The rule that `sentence` states, for `contract`.
pub fn suggest(sentence: &str, contract: &Contract, model: Option<&Model>) -> Result<Suggestion, Error> {
    if sentence.len() > SENTENCE_BYTES {
        return Err(Error::Refused(format!(
            "the sentence has more than {SENTENCE_BYTES} bytes; state one rule at a time"
        )));
    }
    let roster = Roster::of(contract.state());
    if let Some(draft) = phrases::read(sentence, contract, &roster).map_err(Error::Refused)? {
        return vet::vet(&draft, contract, Author::Grammar).map_err(Error::Refused);
    }
    match model {
        Some(model) => ask::ask(sentence, contract, &roster, model),
        None => Err(Error::Refused(format!(
            "this sentence needs a language model, and none is set. Without one, write it like {}",
            phrases::EXAMPLES
        ))),
    }
}
