//! Commits, rulings and entries in one line each. All of it is safe to print.

use chess::{Intent, numbered};
use client::GameStatus;
use contract_lang::syntax::time::datetime_of;
use contract_lang::{Action, Change, Type};
use ledger::{Body, Commit, Entry};
use serde::Deserialize;
use serde_json::json;
use wire::Problem;
use wire::chess::Ruling;
use wording::{count, list, printable};

use crate::terminal::{bad, bold, dim};

/// Of more actions than this, the last ones are only counted.
const LISTED_ACTIONS: usize = 4;
/// More signers than this are counted and not named.
const LISTED_SIGNERS: usize = 6;

/// What a commit does, in short.
pub fn change(change: &Change) -> String {
    let intent = Intent::of(change).ok().flatten();
    let mut parts = Vec::new();
    let mut keys = 0_usize;
    let mut rules = Vec::new();
    for action in change.actions() {
        match (action, intent) {
            // Every commit in a game says which turn it is for, and that tells a reader nothing.
            (Action::Post { path, .. }, Some(_)) if path.is_under("/turn") => {}
            (Action::Post { path, .. }, Some(Intent::Move { agent, text })) if path.is_under("/moves") => {
                parts.push(format!("{agent} plays {text:.12}"))
            }
            (Action::Post { path, .. }, _) if path.kind() == Type::Id => keys += 1,
            (Action::Post { path, value }, _) if path.kind() == Type::Num => {
                parts.push(format!("posts {path} = {value}"))
            }
            (Action::Post { path, .. }, _) => parts.push(format!("posts {path}")),
            (Action::Delete { path }, _) => parts.push(format!("deletes {path}")),
            (Action::Rule { name, .. }, _) => rules.push(name),
            (Action::Named { name }, _) => parts.push(name.clone()),
        }
    }
    if parts.len() > LISTED_ACTIONS {
        let left_out = parts.split_off(LISTED_ACTIONS - 1);
        parts.push(format!("{} more actions", left_out.len()));
    }
    if keys > 0 {
        parts.push(format!("posts {}", count(keys, "key")));
    }
    if !rules.is_empty() {
        parts.push(format!("adds {}", list(rules, "and")));
    }
    printable(&parts.join("; ")).into_owned()
}

/// A time in Unix milliseconds as a date and time in UTC, to the second.
pub fn time(milliseconds: u64) -> String {
    let whole_seconds = i64::try_from(milliseconds - milliseconds % 1000).ok();
    whole_seconds.and_then(datetime_of).unwrap_or_else(|| format!("{milliseconds} ms after 1970"))
}

/// For how long a commit can be accepted, and its nonce.
pub fn lifetime(commit: &Commit) -> String {
    let mut text = match (commit.is_floating(), commit.expires()) {
        (true, Some(expires)) => format!("it floats: it can be accepted on any head until {}", time(expires)),
        (_, Some(expires)) => format!("it is void after any other accepted commit, or from {} on", time(expires)),
        (_, None) => "it is void after any other accepted commit".to_owned(),
    };
    if let Some(nonce) = commit.nonce() {
        text.push_str(&format!("; its nonce is {}", printable(&json!(nonce).to_string())));
    }
    text
}

/// Whose turn it is in a game, or how it ended.
pub fn turn_or_result(game: &GameStatus) -> String {
    let text = match &game.reason {
        Some(reason) => format!("{} ({reason})", game.result),
        None => format!("{} to move at ply {}", game.turn, game.ply),
    };
    printable(&text).into_owned()
}

/// What the game made of an entry: a move or a takeback, and the result if the game ended there.
pub fn ruling(ruling: &Ruling) -> String {
    let mut parts = Vec::new();
    if let Some(ply) = ruling.ply {
        match &ruling.san {
            Some(san) => parts.push(numbered(ply, san)),
            None => parts.push(format!("takeback to after ply {ply}")),
        }
    }
    if let (Some(result), Some(reason)) = (&ruling.result, &ruling.reason) {
        parts.push(format!("{result} ({reason})"));
    }
    printable(&parts.join(", ")).into_owned()
}

/// The ruling that an entry holds. It is empty if the entry has none, or has one that is not about chess.
pub fn ruling_in(entry: &Entry) -> Ruling {
    let Some(document) = &entry.ruling else { return Ruling::default() };
    Ruling::deserialize(document).unwrap_or_default()
}

/// A few names in full, or a count of many. A name that has had several keys, such as `c#2`, is always shown.
pub fn signers(names: &[String]) -> String {
    if names.len() <= LISTED_SIGNERS {
        return list(names, "and");
    }
    let with_several_keys: Vec<&String> = names.iter().filter(|name| name.contains('#')).collect();
    let keys = count(names.len(), "key");
    if with_several_keys.is_empty() { keys } else { format!("{keys}, {} among them", list(with_several_keys, "and")) }
}

/// One entry, whose signers have these `names`.
pub fn entry(entry: &Entry, names: &[String]) -> String {
    let ruled = ruling_in(entry);
    let suffix = if entry.ruling.is_some() { format!(": {}", bold(ruling(&ruled))) } else { String::new() };
    let what = match &entry.body {
        Body::Charter(charter) => {
            let kind = if charter.game().is_some() { "a game between" } else { "the contracts" };
            format!("charter of {kind} {}", printable(&list(charter.founders().keys().rev(), "and")))
        }
        Body::Ruling => format!("time ran out{suffix}"),
        Body::Commit(_) if ruled.san.is_some() => bold(ruling(&ruled)),
        Body::Commit(envelope) => format!("{}{suffix}", change(envelope.commit.change())),
        Body::Refusal(envelope, _) if entry.is_decline() => {
            format!("{} {:.12}: {}", bad("declined"), envelope.commit.id(), change(envelope.commit.change()))
        }
        Body::Refusal(envelope, error) => {
            let by = if error.rules.is_empty() {
                format!("as {}", error.code)
            } else {
                format!("by {}", list(&error.rules, "and"))
            };
            format!("{} {}: {}{suffix}", bad("refused"), printable(&by), change(envelope.commit.change()))
        }
    };
    let Some(envelope) = entry.envelope() else {
        return format!("{:>5}  {what}", entry.index);
    };
    let contract = printable(envelope.commit.contract());
    let verb = if entry.is_decline() { "declined" } else { "signed" };
    let signed_by = dim(format!("{verb} by {}", signers(names)));
    format!("{:>5}  {contract:5}  {what}  {signed_by}", entry.index)
}

/// A referee's refusal: a line for each rule, or one for the problem.
pub fn refusal(problem: &Problem) -> Vec<String> {
    let line = |how: &str, name: &str, why: &str| {
        format!("{} {how} {}: {}", bad("refused"), bold(printable(name)), printable(why))
    };
    match &problem.rules[..] {
        [] => vec![line("as", &problem.code, &problem.detail)],
        rules => rules.iter().map(|rule| line("by", &rule.name, &rule.why)).collect(),
    }
}
