//! Having a model write the rule, and holding it to the sentence.

use contract_lang::{Contract, Rule, Type};
use model::{Message, Model, Prompt};
use wording::{printable, quoted};

use crate::{Author, Draft, Error, Roster, Suggestion, vet};

/// How often an answer is sent back with its error.
const REPAIRS: usize = 2;
const MOST_LISTED: usize = 40;
/// Room for a model that thinks aloud first.
const MAX_TOKENS: u32 = 1024;
const CANNOT: &str = "CANNOT";

const LANGUAGE: &str = "You translate one sentence into one rule for a contract. A rule can only refuse commits.
always([+A -B] false) refuses every commit where A holds and B does not. A label holds any number of predicates.
always([+A] always([+B] false)) refuses B ever after A. always([+A] [+B] false) refuses B right after A.
-A until +B refuses A before the first B. Join formulas with &.
Predicates: signed_by(/p.id) any_signed(/folder) all_signed(/folder) threshold(\"3\", /folder) modifies(/p) \
sets(/p.text, \"v\") state_exists(/p) text_eq(/p.text, \"v\") num_gt(/p.num, 5) num_lt num_gte num_lte num_eq \
bool_true(/p.bool) bool_false, RULE (adds a rule), DELETE, and named actions in capitals such as RESIGN, OFFER_DRAW, \
ACCEPT_DRAW and OFFER_TAKEBACK. $k in a path stands for every name. A piece moves by changing /moves/NAME.text.
Rules know nothing of the board, of time, or of what anyone intends.
Answer with one line, `name: formula`. If the sentence cannot be said exactly, answer `CANNOT: reason`.";

fn prompt(sentence: &str, contract: &Contract, roster: &Roster) -> Prompt {
    let listed = |paths: Vec<String>| {
        if paths.is_empty() { "none".into() } else { paths.into_iter().take(MOST_LISTED).collect::<Vec<_>>().join(" ") }
    };
    let values =
        contract.state().under("/").filter(|(path, _)| path.kind() != Type::Id).map(|(path, _)| path.to_string());
    let (folder, keys) = (&roster.folder, listed(roster.paths.iter().map(ToString::to_string).collect()));
    let examples = [
        (
            "deleting anything takes three signatures",
            format!("deletes_need_3: always([+DELETE -threshold(\"3\", {folder})] false)"),
        ),
        ("always play the strongest move", format!("{CANNOT}: rules cannot see the board")),
        ("no SHIP before a REVIEW", "review_first: -SHIP until +REVIEW".into()),
        (
            "after a FREEZE, /notes may never change",
            "frozen_notes: always([+FREEZE] always([+modifies(/notes)] false))".into(),
        ),
    ];
    let messages =
        examples.into_iter().flat_map(|(asked, answer)| [Message::User(asked.into()), Message::Assistant(answer)]);
    Prompt {
        system: format!(
            "{LANGUAGE}\nThe team is {folder}, with {} keys.\nKeys: {keys}\nValues: {}",
            roster.size,
            listed(values.collect())
        ),
        messages: messages.chain([Message::User(sentence.into())]).collect(),
        max_tokens: MAX_TOKENS,
    }
}

/// An answer without the model's thinking, its code fences and its empty lines.
fn bare(answer: &str) -> Vec<&str> {
    let lines = answer
        .rsplit("</think>")
        .next()
        .unwrap_or_default()
        .lines()
        .filter(|line| !line.trim_start().starts_with("```"));
    lines.map(|line| line.trim().trim_matches('`')).filter(|line| !line.is_empty()).collect()
}

/// The first `name: formula` in an answer, over as many lines as its brackets need.
fn draft_in(answer: &str) -> Result<Draft, String> {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let lines = bare(answer);
    let named = |line: &&str| line.split_once(':').is_some_and(|(name, _)| is_name(name));
    let start = lines.iter().position(|line| named(line) || line.starts_with("always"));
    let rest = &lines[start.ok_or("answer with one line, `name: formula`")?..];
    let open = |text: &str| {
        text.matches(['(', '[']).count() > text.matches([')', ']']).count() || text.ends_with([':', '&', '|'])
    };
    let text = rest[1..].iter().fold(rest[0].to_owned(), |text, line| {
        if open(&text) || line.starts_with(['&', '|']) { format!("{text} {line}") } else { text }
    });
    let (name, formula) = text.split_once(':').filter(|_| named(&rest[0])).unwrap_or(("suggested", &text));
    Ok(Draft { name: name.into(), formula: formula.into() })
}

/// Whether the model, asked afresh, denies that the rule read back in English is what the sentence says.
fn disowned(sentence: &str, rule: &Rule, model: &Model) -> Result<bool, Error> {
    let system = "Say whether two statements of a rule forbid exactly the same things. Answer YES or NO.".into();
    let messages = vec![Message::User(format!("A: {sentence}\nB: {}", rule.english()))];
    let answer = bare(&model.ask(&Prompt { system, messages, max_tokens: MAX_TOKENS })?).join(" ");
    Ok(answer
        .split(|c: char| !c.is_alphabetic())
        .find(|word| !word.is_empty())
        .is_some_and(|word| word.eq_ignore_ascii_case("no")))
}

pub fn ask(sentence: &str, contract: &Contract, roster: &Roster, model: &Model) -> Result<Suggestion, Error> {
    let (mut prompt, mut fault) = (prompt(sentence, contract, roster), String::new());
    for repairs in 0..=REPAIRS {
        let answer = model.ask(&prompt)?;
        if let Some(reason) = bare(&answer).into_iter().find_map(|line| line.strip_prefix(CANNOT)) {
            return Err(Error::Refused(format!(
                "the model says that no rule can say this: {}",
                quoted(reason.trim_start_matches([':', ' ']))
            )));
        }
        let checked = draft_in(&answer).and_then(|draft| {
            vet::grounded(&*vet::parse(&draft, contract)?, sentence, contract, roster)?;
            vet::vet(&draft, contract, Author::Model { name: model.name().into(), repairs })
        });
        fault = match checked {
            Ok(suggestion) if !disowned(sentence, &suggestion.rule, model)? => return Ok(suggestion),
            Ok(suggestion) => {
                format!("the rule says \"{}\", which is not what the sentence says", suggestion.rule.english())
            }
            Err(fault) => fault,
        };
        prompt.messages.extend([
            Message::Assistant(answer),
            Message::User(format!("That is wrong: {fault}. Translate again: {sentence}")),
        ]);
    }
    Err(Error::Refused(format!(
        "the model wrote no rule that passes the checks in {} tries. The last fault: {}",
        REPAIRS + 1,
        printable(&fault)
    )))
}
