//! Having a model write the rule, and holding it to the sentence.

use contract_lang::Contract;
use model::{Message, Model};
use wording::{printable, quoted};

use crate::roster::Roster;
use crate::{Author, Error, Suggestion, answer, grounding, prompt, vet};

/// How often an answer is sent back with its error.
const REPAIRS: usize = 2;

/// Asks `model` for the rule that `sentence` states. A rule that fails a check is sent back to be repaired.
pub fn ask(sentence: &str, contract: &Contract, roster: &Roster, model: &Model) -> Result<Suggestion, Error> {
    let mut conversation = prompt::translation(sentence, contract, roster);
    let mut fault = String::new();
    for repairs in 0..=REPAIRS {
        let said = model.ask(&conversation)?;
        if let Some(reason) = answer::reason_for_declining(&said) {
            return Err(Error::Refused(format!("the model says that no rule can say this: {}", quoted(reason))));
        }
        let author = Author::Model { name: model.name().into(), repairs };
        match checked_rule(&said, author, sentence, contract, roster) {
            Ok(suggestion) => {
                // As a last check the rule is put back into English, and the model compares that with the sentence.
                let english = suggestion.rule.english().to_string();
                if !answer::is_no(&model.ask(&prompt::comparison(sentence, &english))?) {
                    return Ok(suggestion);
                }
                fault = format!("the rule says \"{english}\", which is not what the sentence says");
            }
            Err(failed_check) => fault = failed_check,
        }
        conversation.messages.push(Message::Assistant(said));
        conversation.messages.push(Message::User(format!("That is wrong: {fault}. Translate again: {sentence}")));
    }
    Err(Error::Refused(format!(
        "the model wrote no rule that passes the checks in {} tries. The last fault: {}",
        REPAIRS + 1,
        printable(&fault)
    )))
}

/// The rule in what the model `said`, if it passes every check that needs no model.
fn checked_rule(
    said: &str,
    author: Author,
    sentence: &str,
    contract: &Contract,
    roster: &Roster,
) -> Result<Suggestion, String> {
    let draft = answer::draft_in(said)?;
    let rule = draft.parse(contract)?;
    grounding::check(&rule, sentence, contract, roster)?;
    vet::vet(&draft, contract, author)
}
