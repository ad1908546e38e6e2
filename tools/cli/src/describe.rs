//! Commits, rulings and entries in one line each. All of it is safe to print.

use client::{Problem, Ruling};
use contract_lang::{Action, Change, Type};
use ledger::{Body, Entry};
use referee::chess::{Intent, numbered};
use wording::{count, list, printable};

use crate::terminal::{bad, bold, dim};

/// What a commit does, in short.
pub fn change(change: &Change) -> String {
    let intent = Intent::of(change).ok().flatten();
    let (mut parts, mut keys, mut rules) = (Vec::new(), 0_usize, Vec::new());
    for action in change.actions() {
        match (action, intent) {
            (Action::Post { path, .. }, Some(_)) if path.is_under("/turn") => {}
            (Action::Post { path, .. }, Some(Intent::Move { agent, text })) if path.is_under("/moves") => {
                parts.push(format!("{agent} plays {text:.12}"))
            }
            (Action::Post { path, .. }, _) if path.kind() == Type::Id => keys += 1,
            (Action::Post { path, .. }, _) => parts.push(format!("posts {path}")),
            (Action::Delete { path }, _) => parts.push(format!("deletes {path}")),
            (Action::Rule { name, .. }, _) => rules.push(name),
            (Action::Named { name }, _) => parts.push(name.clone()),
        }
    }
    if parts.len() > 4 {
        let more = parts.drain(3..).count();
        parts.push(format!("{more} more actions"));
    }
    parts.extend((keys > 0).then(|| format!("posts {}", count(keys, "key"))));
    parts.extend((!rules.is_empty()).then(|| format!("adds {}", list(rules, "and"))));
    printable(&parts.join("; ")).into_owned()
}

pub fn ruling(ruling: &Ruling) -> String {
    let step = ruling
        .ply
        .map(|ply| ruling.san.as_ref().map_or(format!("takeback to after ply {ply}"), |san| numbered(ply, san)));
    let ending =
        ruling.result.as_ref().zip(ruling.reason.as_ref()).map(|(result, reason)| format!("{result} ({reason})"));
    printable(&step.into_iter().chain(ending).collect::<Vec<_>>().join(", ")).into_owned()
}

/// A few names in full, or a count of many. A name that has had several keys, such as `c#2`, is always shown.
pub fn signers(names: &[String]) -> String {
    if names.len() <= 6 {
        return list(names, "and");
    }
    let numbered: Vec<&String> = names.iter().filter(|name| name.contains('#')).collect();
    let keys = count(names.len(), "key");
    if numbered.is_empty() { keys } else { format!("{keys}, {} among them", list(numbered, "and")) }
}

/// One entry, whose signers have these `names`.
pub fn entry(entry: &Entry, names: &[String]) -> String {
    let ruled: Ruling = entry.ruling.clone().and_then(|ruled| serde_json::from_value(ruled).ok()).unwrap_or_default();
    let suffix = if entry.ruling.is_some() { format!(": {}", bold(ruling(&ruled))) } else { String::new() };
    let what = match &entry.body {
        Body::Charter(charter) => {
            let kind = if charter.game().is_some() { "a game between" } else { "the contracts" };
            format!("charter of {kind} {}", printable(&list(charter.founders().keys().rev(), "and")))
        }
        Body::Ruling => format!("time ran out{suffix}"),
        Body::Commit(_) if ruled.san.is_some() => bold(ruling(&ruled)),
        Body::Commit(envelope) => format!("{}{suffix}", change(envelope.commit.change())),
        Body::Refusal(envelope, error) => {
            let by = if error.rules.is_empty() {
                format!("as {}", error.code)
            } else {
                format!("by {}", list(&error.rules, "and"))
            };
            format!("{} {}: {}{suffix}", bad("refused"), printable(&by), change(envelope.commit.change()))
        }
    };
    match entry.envelope() {
        Some(sent) => format!(
            "{:>5}  {:5}  {what}  {}",
            entry.index,
            printable(sent.commit.contract()),
            dim(format!("signed by {}", signers(names)))
        ),
        None => format!("{:>5}  {what}", entry.index),
    }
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
