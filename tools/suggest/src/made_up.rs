//! A roster for a sentence that comes without one.

use contract_lang::testfile::key_of;
use contract_lang::{Action, Change, Contract, Signers, State};
use regex_lite::Regex;

use crate::actions::common_action;
use crate::words::normalised;

/// The size of a team that the sentence does not count.
const TEAM_SIZE: usize = 5;
/// A larger team is not made up.
const LARGEST_TEAM: usize = 64;

/// Folders beside the team's, each with its size and the words that call for it.
const OTHER_FOLDERS: [(&str, usize, &[&str]); 3] = [
    ("/agents", 2, &["agent", "agents"]),
    ("/people", 2, &["person", "people", "human", "humans", "alone", "itself", "themselves", "own"]),
    ("/ci", 1, &["ci", "tested"]),
];

/// Words that can name the team's folder, in the plural if they have one.
const TEAM_NAMES: [&str; 7] = ["board", "reviewers", "maintainers", "developers", "deployers", "approvers", "admins"];

/// A state with made-up members, if `sentence` speaks of payments, deploys, merges or lost keys in plain words.
///
/// The team is at `/team`, unless the sentence has another word for it, and has as many members as the sentence says.
pub fn made_up_roster(sentence: &str) -> Option<State> {
    let text = normalised(sentence);
    let words: Vec<&str> = text.split(' ').collect();
    if !speaks_of_work(sentence, &words) {
        return None;
    }
    let is_said = |name: &&str| words.contains(name) || words.contains(&name.trim_end_matches('s'));
    let team_name = TEAM_NAMES.into_iter().find(is_said).unwrap_or("team");
    let stated_size =
        Regex::new(r"\bof (?:the |our )?(\d+)\b").ok()?.captures(&text).and_then(|found| found[1].parse().ok());
    let team_size = stated_size.filter(|size| (1..=LARGEST_TEAM).contains(size)).unwrap_or(TEAM_SIZE);

    let team_folder = format!("/{team_name}");
    let mut folders = vec![(team_folder.as_str(), team_size)];
    for (folder, size, called_for_by) in OTHER_FOLDERS {
        if words.iter().any(|word| called_for_by.contains(word)) {
            folders.push((folder, size.min(team_size)));
        }
    }
    let mut roster = Vec::new();
    for (folder, size) in folders {
        for number in 1..=size {
            let name = format!("{}{number}", &folder[1..]);
            roster.push(Action::post(format!("{folder}/{name}.id"), key_of(&name)).ok()?);
        }
    }
    let mut contract = Contract::default();
    contract.commit(&Change::new(roster).ok()?, &Signers::new()).ok()?;
    Some(contract.state().clone())
}

/// Whether the sentence, whose normalised words are `words`, is about something that a game does not have.
fn speaks_of_work(sentence: &str, words: &[&str]) -> bool {
    // A move can be approved too, and any contract can have an action whose name is written in capitals.
    let names_work = |word: &&str| {
        common_action(word).is_some_and(|action| action != "APPROVE") && !sentence.contains(&word.to_uppercase())
    };
    let replaces_keys =
        words.iter().any(|word| word.starts_with("replac")) && words.iter().any(|word| word.starts_with("key"));
    words.iter().any(names_work) || replaces_keys || (words.contains(&"amended") && words.contains(&"rules"))
}
