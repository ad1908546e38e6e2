//! The sentences that need no model. Each pattern must match the whole sentence, so that no word is passed over.

mod amounts;
mod pattern;
mod procedures;
mod reader;
mod signatures;

use contract_lang::Contract;

use crate::draft::Draft;
use crate::roster::Roster;
use crate::words::normalised;
use pattern::whole;
use reader::{Reader, Reading};

/// Sentences that the grammar reads, to show to someone whose sentence it does not.
pub const EXAMPLES: &str = "\"every move needs twelve of the sixteen\", \"the roster is locked\", \"new rules need everyone\", \
                            \"a deploy needs 2 of 5\", \"a payment over 100 needs a person\" or \"at most 3 deploys a day\"";

/// Words which ask that something should happen, or happen in time. No rule can say that.
const PROMISE: &str =
    r"eventually|sooner or later|at some point|must .*(?:within|after|every) \d+ (?:second|minute|hour|day|week)s?";

/// The rule that `sentence` states, if it is one of the common ones.
pub fn read(sentence: &str, contract: &Contract, roster: &Roster) -> Reading<Draft> {
    let text = normalised(sentence);
    let text = text.trim_start_matches("from now on ").trim_start_matches("always ");
    let reader = Reader { contract, roster, sentence };
    let repealable = "(.+) (?:until|unless) (?:(?:it is |this is |this rule is )?(?:repealed|amended)|a repeal)";
    let draft = match whole(repealable, text) {
        Some(found) => read_lasting(&reader, found[0])?.and_then(until_repealed),
        None => read_lasting(&reader, text)?,
    };
    if draft.is_none() && whole(&format!(r".*\b({PROMISE})\b.*"), text).is_some() {
        return Err("a rule can only refuse commits: it cannot make one happen. Say what must not happen".into());
    }
    Ok(draft)
}

/// Reads a sentence whose rule never ends.
fn read_lasting<'a>(reader: &Reader<'a>, text: &str) -> Reading<Draft> {
    let readings = [
        Reader::turns,
        Reader::owners,
        Reader::locks,
        Reader::vetoes,
        Reader::quorums,
        Reader::allowances,
        Reader::positive_amounts,
        Reader::rates,
        Reader::merges,
        Reader::recent_approvals,
        Reader::lost_keys,
        Reader::amendments,
    ];
    for reading in readings {
        if let Some(draft) = reading(reader, text)? {
            return Ok(Some(draft));
        }
    }
    Ok(None)
}

/// The rule `always(φ)`, made to end at the action REPEAL.
fn until_repealed(lasting: Draft) -> Option<Draft> {
    let in_brackets = lasting.formula.strip_prefix("always")?;
    Some(Draft { formula: format!("{in_brackets} until +REPEAL"), name: lasting.name })
}
