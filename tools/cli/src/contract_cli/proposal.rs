//! Finding a proposal by the start of its id, and showing a commit to whoever may sign it.

use std::path::Path;

use anyhow::{Result, bail};
use client::Client;
use ledger::{Commit, LogId};
use wire::{Member, ProposalStatus, ProposalView, StoredValue};
use wording::{list, printable, quoted};

use crate::describe;
use crate::outcome::usage;
use crate::terminal::{bold, dim, wary};

/// The fewest digits that stand for a proposal's id.
const SHORTEST_ID: usize = 8;
/// More keys than this are counted and not named.
const LISTED_KEYS: usize = 12;

/// The open proposals of every contract in `log`.
pub fn all(client: &Client, log: LogId) -> Result<Vec<ProposalView>> {
    let mut proposals = Vec::new();
    for name in client.status_with::<serde::de::IgnoredAny>(log)?.contracts.keys() {
        proposals.extend(client.proposals(log, name)?);
    }
    Ok(proposals)
}

/// The proposal that `argument` names, if it looks like the start of an id and names no file.
pub fn named(argument: &Path, client: &Client, log: Option<LogId>) -> Result<Option<ProposalView>> {
    let is_id =
        |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit()) && !argument.exists();
    let Some(prefix) = argument.to_str().filter(is_id).map(str::to_ascii_lowercase) else { return Ok(None) };
    if prefix.len() < SHORTEST_ID {
        return Err(usage(format!(
            "there is no file {}; for an id, give at least {SHORTEST_ID} digits",
            quoted(&prefix)
        )));
    }
    let log = log.ok_or_else(|| usage("say which log with --log"))?;
    if let Ok(id) = prefix.parse() {
        return Ok(Some(client.proposal(log, id)?));
    }
    let mut found = all(client, log)?;
    found.retain(|proposal| proposal.id.to_string().starts_with(&prefix));
    match found.len() {
        0 => bail!("no open proposal has an id that starts with {}; `contract inbox` lists them", quoted(&prefix)),
        1 => Ok(found.pop()),
        _ => Err(usage(format!("several proposals have an id that starts with {}; give more of it", quoted(&prefix)))),
    }
}

/// All that a signer should know of `view`.
pub fn in_full(view: &ProposalView) -> String {
    [commit_lines(&view.envelope.commit), standing_lines(view)].concat().join("\n")
}

/// What the commit itself says: every action with its whole value, and for how long it is good.
pub fn commit_lines(commit: &Commit) -> Vec<String> {
    let heading = format!(
        "commit {} for {} in log {:.12}",
        bold(format!("{:.16}", commit.id())),
        quoted(commit.contract()),
        commit.log()
    );
    let mut lines = vec![heading];
    lines.extend(commit.change().actions().iter().map(|action| format!("  {action}")));
    lines.push(format!("  {}", describe::lifetime(commit)));
    lines
}

/// What the referee says of it: the stored values that its rules read, who has signed, and what it lacks.
pub fn standing_lines(view: &ProposalView) -> Vec<String> {
    let mut lines: Vec<String> = view.reads.iter().map(|read| format!("its rules read {}", stored(read))).collect();
    if view.reads_more {
        lines.push(format!("{} more values; `contract status CONTRACT` shows all", wary("its rules read")));
    }
    lines.push(if view.signers.is_empty() {
        "nobody has signed it".into()
    } else {
        format!("signed by {}", names(&view.signers, "and"))
    });
    if !view.declined.is_empty() {
        lines.push(format!("declined by {}", names(&view.declined, "and")));
    }
    lines.extend(progress_lines(view));
    lines.into_iter().map(|line| format!("  {line}")).collect()
}

/// What it lacks, and who can help.
pub fn progress_lines(view: &ProposalView) -> Vec<String> {
    if view.status == ProposalStatus::Accepted {
        return vec!["it has been accepted".into()];
    }
    let mut lines: Vec<String> =
        view.missing.iter().map(|rule| dim(format!("refused so far by {}", printable(&rule.to_string())))).collect();
    lines.extend(advice_lines(view));
    lines
}

/// Whose signature does not count, and whose would.
pub fn advice_lines(view: &ProposalView) -> Vec<String> {
    let mut lines = Vec::new();
    for left_out in &view.not_counted {
        lines.push(format!(
            "the signature of {} does not count, by the rule {}",
            name(&left_out.signer),
            printable(&left_out.rule.name)
        ));
    }
    if !view.wanted.is_empty() && !view.missing.is_empty() {
        lines.push(format!("it waits for {}", names(&view.wanted, "or")));
    }
    if !view.can_pass {
        lines.push("no further signature can make it pass for now".into());
    } else if view.missing.is_empty() {
        lines.push("it has the signatures that it needs, and passes when one that counts is sent".into());
    }
    lines
}

fn stored(StoredValue { path, value, cut, .. }: &StoredValue) -> String {
    let text = match value.as_str() {
        Some(start) if *cut => format!("{path} = {start}… (cut short)"),
        _ if value.is_null() => format!("{path}, which is not set"),
        _ => format!("{path} = {value}"),
    };
    printable(&text).into_owned()
}

/// A member by the path of its key, such as `people/ann`. Any other key goes by its first digits.
fn name(member: &Member) -> String {
    match &member.path {
        Some(path) => printable(path.trim_start_matches('/').trim_end_matches(".id")).into_owned(),
        None => format!("the newcomer {:.16}…", member.key.to_string()),
    }
}

fn names(members: &[Member], conjunction: &str) -> String {
    let mut names: Vec<String> = members.iter().take(LISTED_KEYS).map(name).collect();
    if members.len() > LISTED_KEYS {
        names.push(format!("{} more", members.len() - LISTED_KEYS));
    }
    list(names, conjunction)
}
