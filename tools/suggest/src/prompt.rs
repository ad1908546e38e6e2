//! What a model is asked.

use contract_lang::{Contract, Path, Type, Version};
use model::{Message, Prompt};

use crate::roster::Roster;

/// How many keys, and how many values, a prompt lists at most.
const MOST_LISTED: usize = 40;
/// Room for a model that thinks aloud first.
const MAX_TOKENS: u32 = 1024;
/// The word with which a model says that no rule can state a sentence.
pub const CANNOT: &str = "CANNOT";

const LANGUAGE: &str = "You translate one sentence into one rule for a contract. A rule can only refuse commits.
always([+A -B] false) refuses every commit where A holds and B does not. A label holds any number of predicates.
always([+A] always([+B] false)) refuses B ever after A. always([+A] [+B] false) refuses B right after A.
-A until +B refuses A before the first B. Join formulas with &.
Predicates: signed_by(/p.id) any_signed(/folder) all_signed(/folder) threshold(\"3\", /folder) modifies(/p) \
sets(/p.text, \"v\") state_exists(/p) text_eq(/p.text, \"v\") num_gt(/p.num, 5) num_lt num_gte num_lte num_eq \
bool_true(/p.bool) bool_false, RULE (adds a rule), DELETE, and named actions in capitals such as RESIGN, OFFER_DRAW, \
ACCEPT_DRAW and OFFER_TAKEBACK. $k in a path stands for every name. A piece moves by changing /moves/NAME.text.
Rules know nothing of the board, or of what anyone intends.
Answer with one line, `name: formula`. If the sentence cannot be said exactly, answer `CANNOT: reason`.";

/// What a contract of version 2 can say besides.
const TERMS: &str = "A path is the value before the commit. In its place a comparison can take posted(/p.num), the value in \
the commit; count([+A], 24h), the commits with A in that time, this one included; or sum([+A] /p.num, 24h), what they post.
before(\"2030-01-31\") and after(\"2030-01-31\") test the time of the commit.\n";

/// Asks for the rule that `sentence` states, after a few worked examples.
pub fn translation(sentence: &str, contract: &Contract, roster: &Roster) -> Prompt {
    let folder = &roster.folder;
    let keys = listed(roster.paths.iter());
    let values = listed(contract.state().paths_under("/").filter(|path| path.kind() != Type::Id));
    let terms = if contract.version() == Version::One { "" } else { TERMS };
    let system =
        format!("{LANGUAGE}\n{terms}The team is {folder}, with {} keys.\nKeys: {keys}\nValues: {values}", roster.size);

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
    let mut messages = Vec::new();
    for (asked, answer) in examples {
        messages.push(Message::User(asked.into()));
        messages.push(Message::Assistant(answer));
    }
    messages.push(Message::User(sentence.into()));
    Prompt { system, messages, max_tokens: MAX_TOKENS }
}

/// Asks, in a new conversation, whether `sentence` and a rule's `english` mean the same.
pub fn comparison(sentence: &str, english: &str) -> Prompt {
    Prompt {
        system: "Say whether two statements of a rule forbid exactly the same things. Answer YES or NO.".into(),
        messages: vec![Message::User(format!("A: {sentence}\nB: {english}"))],
        max_tokens: MAX_TOKENS,
    }
}

fn listed<'a>(paths: impl Iterator<Item = &'a Path>) -> String {
    let paths: Vec<String> = paths.take(MOST_LISTED).map(ToString::to_string).collect();
    if paths.is_empty() { "none".into() } else { paths.join(" ") }
}
