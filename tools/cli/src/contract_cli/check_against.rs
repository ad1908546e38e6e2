//! `contract check --against`: what some rules would have refused in a real history.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use contract_lang::{Denial, Refusal, Rule, Version};
use referee::Chess;
use serde_json::{Value, json};
use service::audit::{Failure, TrialReport, WouldBeRefused, try_rules};
use wording::{count, printable, quoted, suggest};

use crate::outcome::{Outcome, usage};
use crate::terminal::{self, bad, bold, dim, good};
use crate::{describe, input};

/// Tries the rules of all `files` together on `export`: on the contract `only`, or else on each.
///
/// The outcome is fine if they would have refused nothing.
pub fn run(files: &[PathBuf], export: &Path, only: Option<&str>, json: bool) -> Outcome {
    let mut rules: Vec<Arc<Rule>> = Vec::new();
    for path in files {
        let file = input::rule_file(path)?;
        file.check_version(Version::LATEST).map_err(|error| usage(format!("{}: {}", path.display(), error.message)))?;
        for rule in file.rules() {
            if rules.iter().any(|earlier| earlier.name() == rule.name()) {
                return Err(usage(format!("two files have a rule named {}; rename one", rule.name())));
            }
            rules.push(rule.clone());
        }
    }
    if rules.is_empty() {
        return Err(usage("there is no rule to try; check that it is the right file"));
    }
    let file = input::open_export(export).map_err(|error| input::cannot_read(export, &error))?;
    let mut reports = try_rules::<Chess>(file, &rules).map_err(|failure| match failure {
        Failure::Unsound { fault, .. } => usage(format!("{} is not a sound export: {fault}", export.display())),
        Failure::Unreadable(error) => input::cannot_read(export, &error),
    })?;
    if let Some(name) = only {
        if !reports.contains_key(name) {
            let hint = suggest(name, reports.keys().map(String::as_str));
            return Err(usage(format!("the export has no contract {}; {hint}", quoted(name))));
        }
        reports.retain(|other, _| other == name);
    }

    let refuses_nothing = reports.values().all(|report| report.refused.is_empty());
    if json {
        let contracts: Vec<Value> = reports.iter().map(|(name, report)| report_json(name, report)).collect();
        terminal::json(&json!({"ok": refuses_nothing, "contracts": contracts}));
    } else {
        // The reverse order puts White before Black.
        reports.iter().rev().for_each(|(name, report)| print_report(name, report));
    }
    Ok(refuses_nothing)
}

/// The rules that refuse, or else the limit that the commit would have passed.
fn reasons(denial: &Denial) -> Vec<Refusal> {
    match denial {
        Denial::Refused(refusals) => refusals.clone(),
        other => vec![Refusal { name: "a limit".into(), why: other.to_string() }],
    }
}

fn report_json(name: &str, report: &TrialReport) -> Value {
    let commit_json = |WouldBeRefused { entry, signers, denial, .. }: &WouldBeRefused| {
        json!({
            "index": entry.index,
            "time": entry.time,
            "id": entry.envelope().map(|envelope| envelope.commit.id()),
            "signers": signers,
            "rules": reasons(denial),
        })
    };
    let refused: Vec<Value> = report.refused.iter().map(commit_json).collect();
    json!({"contract": name, "judged": report.judged, "refused": refused})
}

fn print_report(name: &str, report: &TrialReport) {
    for WouldBeRefused { entry, signers, denial, .. } in &report.refused {
        say!("{}  {}", describe::entry(entry, signers), dim(format!("at {}", describe::time(entry.time))));
        for Refusal { name, why } in reasons(denial) {
            say!("       {} by {}: {}", bad("would be refused"), bold(printable(&name)), printable(&why));
        }
    }
    let judged = count(report.judged, "commit");
    let share = match report.refused.len() {
        0 => good("none"),
        refused => bad(refused.to_string()),
    };
    say!("{}: the rules would have refused {share} of the {judged} accepted after its first", bold(printable(name)));
}
