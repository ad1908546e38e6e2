//! The report of a sound log, for people and as JSON.

use ledger::PublicKey;
use referee::audit::{ContractKeys, ContractReport, KeyHistory, ReplacedKey, Report, SignerReport, TimeWarning};
use serde_json::{Value, json};
use wording::{count, list, printable};

use crate::terminal::{bold, dim, good, wary};

/// The most that the column of signers' names is padded to.
const WIDEST_NAME: usize = 40;

/// The report as JSON. Each contract also gets its `replaced_keys`, and each signer a `label` that no other has.
pub fn json(report: &Report, history: &KeyHistory, warnings: &[TimeWarning]) -> Value {
    let mut document = json!(report);
    document["time_warnings"] = json!(warnings);
    for (name, contract) in &report.contracts {
        let keys = history.contract(name);
        let members = &mut document["contracts"][name];
        members["replaced_keys"] = json!(keys.map(ContractKeys::replaced).unwrap_or_default());
        for (key, signer) in &contract.signers {
            members["signers"][key.to_string()]["label"] = json!(label(key, signer, keys));
        }
    }
    document
}

/// Prints the report of a log in which no key was replaced. With `in_full`, each rule and each signer gets a line.
pub fn print(report: &Report, in_full: bool) {
    print_with_history(report, &KeyHistory::default(), &[], in_full);
}

/// The same for any log, given the history of its keys and the warnings about its times.
pub fn print_with_history(report: &Report, history: &KeyHistory, warnings: &[TimeWarning], in_full: bool) {
    // The reverse order puts White before Black.
    for (name, contract) in report.contracts.iter().rev() {
        let keys = history.contract(name);
        print_heading(&printable(name), contract);
        if in_full {
            print_rules(contract);
            print_signers(contract, keys);
        }
        if let Some(keys) = keys {
            for replaced in keys.replaced() {
                print_replaced(replaced, keys);
            }
        }
        print_second_choices(contract);
        if in_full {
            say!();
        }
    }
    for fact in &report.confirmed {
        say!("confirmed: {}", printable(fact));
    }
    for warning in warnings {
        say!("{}", warning_line(warning));
    }
    if let Some(game) = &report.game {
        let result = match game.reason {
            Some(reason) => format!("{} ({reason})", game.result),
            None => "not finished".to_owned(),
        };
        say!("result: {} after {}", bold(result), count(game.plies, "ply"));
    }
    say!(
        "{}: {} ({} accepted, {} refused), {} verified",
        good("sound"),
        count(report.size, "entry"),
        report.commits,
        report.refusals,
        count(report.signatures, "signature")
    );
}

/// A warning about a log's times, as one line.
pub fn warning_line(warning: &TimeWarning) -> String {
    format!("{}: {}", wary("warning"), printable(&warning.to_string()))
}

/// What the report calls a signer. Where no history was kept, each name has had one key.
fn label(key: &PublicKey, signer: &SignerReport, keys: Option<&ContractKeys>) -> String {
    keys.and_then(|keys| keys.label(key)).unwrap_or_else(|| signer.name.clone())
}

fn print_heading(name: &str, contract: &ContractReport) {
    let mut refusals = Vec::new();
    for rule in &contract.rules {
        if rule.refusals > 0 {
            refusals.push(format!("{} by {}", rule.refusals, rule.name));
        }
    }
    for (code, times) in &contract.refusals {
        // Refusals by rules are counted above, rule by rule.
        if *code != "rule_refused" {
            refusals.push(format!("{times} as {code}"));
        }
    }
    let refusals = if refusals.is_empty() { "none".to_owned() } else { list(refusals, "and") };
    say!("{}: {} signed; refusals: {refusals}", bold(name), count(contract.signers.len(), "key"));
}

fn print_rules(contract: &ContractReport) {
    for rule in &contract.rules {
        say!("  {}: {}  {}", rule.name, printable(&rule.formula), dim(format!("from entry {}", rule.added)));
    }
}

fn print_signers(contract: &ContractReport, keys: Option<&ContractKeys>) {
    let mut rows = Vec::new();
    for (key, signer) in &contract.signers {
        rows.push((label(key, signer, keys), key, signer));
    }
    rows.sort_by(|(one, ..), (other, ..)| one.cmp(other));
    // A path can be thousands of characters long, and one such name should not pad every other row.
    let longest = rows.iter().map(|(label, ..)| label.len()).max().unwrap_or(0);
    let width = longest.clamp("signer".len(), WIDEST_NAME);
    say!("{}", dim(format!("  {:width$}  {:12}  {:>7}  {:>7}  {:>7}", "signer", "key", "moves", "other", "refused")));
    for (label, key, signer) in rows {
        say!("  {label:width$}  {key:.12}  {:>7}  {:>7}  {:>7}", signer.moves, signer.commits, signer.refused);
    }
    if contract.strangers > 0 {
        say!("  and {} by keys that were not its own at the time", count(contract.strangers, "signature"));
    }
}

fn print_replaced(ReplacedKey { entry, path, old, new, .. }: &ReplacedKey, keys: &ContractKeys) {
    let shown = |key| format!("{} ({key:.12}…)", keys.label_at(path, key));
    match new {
        Some(new) => {
            say!("  {} at entry {entry}: {path} was {}, then {}", wary("key replaced"), shown(old), shown(new))
        }
        None => say!("  {} at entry {entry}: {path} was {}", wary("key removed"), shown(old)),
    }
}

/// Counts the keys that signed several proposals for one move. That is allowed, so nobody is named for it.
fn print_second_choices(contract: &ContractReport) {
    let times: u64 = contract.double_signers.values().map(|backer| backer.count).sum();
    if times > 0 {
        let backers = count(contract.double_signers.len(), "key");
        say!("  {backers} backed more than one proposal for a move, {} in all", count(times, "time"));
    }
}
