//! `referee audit --receipt` with no export, and `referee audit --unregistered`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ledger::export::Trailer;
use ledger::{Body, Checkpoint, Entry, LogId, Policy, PublicKey, RegisterEntry, Registration};
use referee::audit::Failure;
use serde_json::{Value, json};
use service::audit::{Coverage, Receipted, audit_receipt, check_cosigned, check_coverage};
use wording::{count, printable};

use crate::input;
use crate::outcome::{Outcome, usage};
use crate::referee_cli::evidence::{check_origin, saved_proof, saved_receipt, unsound};
use crate::terminal::{self, bad, bold, good};
use crate::{describe, rows};

const UNCHECKED: &str = "Only a full audit of the log checks the verdict, and shows whose keys these were.";
const UNCHECKED_IN_REGISTER: &str = "Only `referee audit --all` checks that the register is true.";

/// A receipt that has passed.
struct Verified {
    checkpoint: Checkpoint,
    index: u64,
    entry: Receipted,
    confirmed: Vec<String>,
}

/// Verifies each receipt in `files`, and prints what it proves. With `log`, each must be of that log.
pub fn audit(files: &[PathBuf], key: &PublicKey, log: Option<LogId>, policy: &Policy, json: bool) -> Outcome {
    let receipts = files.iter().map(|path| verify(path, key, log, policy)).collect::<Result<Vec<_>>>()?;
    if json {
        // There is no member `sound`, since a receipt does not show that.
        let receipts: Vec<Value> = receipts.iter().map(Verified::to_json).collect();
        terminal::json(&json!({"verified": true, "verdicts_checked": false, "receipts": receipts}));
    } else {
        receipts.iter().for_each(Verified::print);
    }
    Ok(true)
}

fn verify(path: &Path, key: &PublicKey, log: Option<LogId>, policy: &Policy) -> Result<Verified> {
    let proved = saved_proof(path)?;
    let in_file = |why: &dyn std::fmt::Display| unsound(format!("{}: {why}", path.display()));
    let (checkpoint, entry) = audit_receipt(&proved, key).map_err(|fault| in_file(&fault))?;
    if let Some(expected) = log.filter(|expected| *expected != checkpoint.log) {
        return Err(in_file(&format!("it is of {}, and {expected} was expected", checkpoint.log.in_words())));
    }
    let (.., named) = saved_receipt(path, key)?;
    let own_id =
        if let Receipted::Entry(entry) = &entry { entry.envelope().map(|sent| sent.commit.id()) } else { None };
    if named.is_some() && named != own_id {
        return Err(in_file(&"its receipt is not for the commit that it names"));
    }
    check_origin(policy, key, &checkpoint.origin, checkpoint.log)?;
    let cosigned = check_cosigned(&Trailer::new(proved.receipt.note.clone(), None), key, policy);
    let confirmed = cosigned.map_err(|fault| in_file(&fault))?;
    Ok(Verified { checkpoint, index: proved.receipt.index, entry, confirmed })
}

/// A receipt has no history that could name the keys, so each is called by all its digits.
fn signers_of(entry: &Entry) -> Vec<(String, PublicKey)> {
    entry.envelope().iter().flat_map(|sent| sent.signatures.keys()).map(|key| (key.to_string(), *key)).collect()
}

impl Verified {
    fn to_json(&self) -> Value {
        let (log, entry) = match &self.entry {
            Receipted::Entry(entry) => (json!(self.checkpoint.log), rows::json(entry, &signers_of(entry))),
            Receipted::OfRegister(entry) => {
                (json!("register"), serde_json::from_slice(&entry.to_bytes()).unwrap_or_default())
            }
        };
        let Self { checkpoint, index, confirmed, .. } = self;
        json!({"origin": checkpoint.origin, "log": log, "index": index, "entry": entry, "confirmed": confirmed})
    }

    fn print(&self) {
        let Checkpoint { origin, log, .. } = &self.checkpoint;
        say!("{} in {} of {origin}", bold(format!("entry {}", self.index)), log.in_words());
        let (proved, unchecked) = match &self.entry {
            Receipted::Entry(entry) => {
                print_entry(entry);
                (", and every signature in it is valid", UNCHECKED)
            }
            Receipted::OfRegister(entry) => {
                print_register_entry(entry);
                ("", UNCHECKED_IN_REGISTER)
            }
        };
        self.confirmed.iter().for_each(|fact| say!("confirmed: {}", printable(fact)));
        say!("{}: the referee has signed for this entry{proved}.\n{unchecked}\n", good("verified"));
    }
}

fn print_entry(entry: &Entry) {
    say!("  when:     {}, by the referee's clock", describe::time(entry.time));
    let verdict = match &entry.body {
        Body::Charter(_) => "it is the log's charter".to_owned(),
        Body::Ruling => "time ran out".to_owned(),
        Body::Commit(_) => "accepted".to_owned(),
        Body::Refusal(..) if entry.is_decline() => "declined; the signature is against the commit".to_owned(),
        Body::Refusal(_, error) if error.rules.is_empty() => format!("refused as {}", error.code),
        Body::Refusal(_, error) => format!("refused by {}", wording::list(&error.rules, "and")),
    };
    say!("  verdict:  {}, on the referee's word", printable(&verdict));
    if entry.ruling.is_some() {
        say!("  ruling:   {}", describe::ruling(&describe::ruling_in(entry)));
    }
    let Some(envelope) = entry.envelope() else { return };
    say!("  contract: {}\n  commit:   {}", printable(envelope.commit.contract()), envelope.commit.id());
    say!("  does:");
    envelope.commit.change().actions().iter().for_each(|action| say!("    {}", rows::action_text(action)));
    say!("  {} by:", if entry.is_decline() { "declined" } else { "signed" });
    envelope.signatures.keys().for_each(|key| say!("    {key}"));
}

fn print_register_entry(entry: &RegisterEntry) {
    match entry {
        RegisterEntry::Log(Registration { log, size, root }) => {
            say!("  log {log} has {}, with the root {root}", count(*size, "entry"));
        }
        RegisterEntry::Complete { before } => {
            say!("  all entries from before {} are registered", describe::time(*before))
        }
        other => say!("  {}", String::from_utf8_lossy(&other.to_bytes())),
    }
}

/// Whether the entry in the `receipt` was left out of the export in `register`.
pub fn check_unregistered(receipt: &Path, register: &Path, key: &PublicKey, json: bool) -> Outcome {
    let proved = saved_proof(receipt)?;
    let export = input::open_export(register).map_err(|error| input::cannot_read(register, &error))?;
    // Status 1 convicts the referee, so files that do not verify must not get it.
    let shows_nothing = |failure: Failure| usage(format!("the two files show nothing: {failure}"));
    let (log, coverage) = check_coverage(&proved, export, key).map_err(shows_nothing)?;
    let entry = format!("entry {} of log {log}", proved.receipt.index);
    let (is_left_out, line) = match coverage {
        Coverage::Registered(index) => {
            (false, format!("{}: entry {index} of the register covers {entry}", good("registered")))
        }
        Coverage::LeftOut { index, before } => {
            let claim = format!("that all entries from before {} are registered", describe::time(before));
            let verdict = bad("OMISSION PROVED");
            (
                true,
                format!(
                    "{verdict}: this key has signed {entry}. In entry {index} of its register it has signed {claim}, and that one was not"
                ),
            )
        }
        Coverage::NotYet => {
            return Err(usage(format!(
                "not proved: this register does not cover {entry}, but does not yet claim to be complete for its time. Use a later \
                 export of it, or ask the referee with `referee audit URL --all --receipt {}`",
                receipt.display()
            )));
        }
    };
    if json {
        terminal::json(&json!({"left_out": is_left_out, "log": log, "entry": proved.receipt.index}));
    } else {
        say!("{line}");
    }
    Ok(!is_left_out)
}
