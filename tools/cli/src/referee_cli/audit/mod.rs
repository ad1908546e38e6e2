//! `referee audit`.

mod watcher;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use client::Client;
use ledger::store::DataFolder;
use ledger::{LogId, Origin, PublicKey};
use referee::audit::{
    Expectations, Expected, Failure, KeyHistory, Observer, Report, TimeCheck, audit_export, audit_folder,
};
use serde_json::{Value, json};
use wording::{count, printable};

use self::watcher::{Listing, Watcher};
use super::audit_report;
use super::audit_values::{self, StartingValue};
use super::evidence::{saved_checkpoint, saved_receipt, unsound};
use super::follow::{self, Follower};
use crate::input;
use crate::input::{open_export, saved_note, spooled};
use crate::outcome::{Outcome, usage};
use crate::roster::Roster;
use crate::terminal::{self, bad, bold, good};

/// Verify a log offline: its checkpoint, tree, signatures, verdicts and moves
#[derive(Args)]
#[command(after_help = "Exit status: 0 sound, 1 not sound or not as expected, 2 usage.")]
pub struct Audit {
    /// An export (`-` for standard input), the data folder of a stopped referee, or the URL of a log or its referee
    #[arg(value_name = "EXPORT", required_unless_present = "fork")]
    source: Option<PathBuf>,
    /// With a URL: go on auditing until the game ends. If history is rewritten, write the proof and exit
    #[arg(long)]
    follow: bool,
    /// Where --follow writes its proof
    #[arg(long, value_name = "DIR", default_value = ".", requires = "follow")]
    proof_dir: PathBuf,
    /// Instead: check a proof of a fork, or two checkpoints of one size. Exits with 1 if they conflict
    #[arg(long, num_args = 2, value_names = ["A", "B"], requires = "key", action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["source", "follow", "witness", "log", "rules", "roster", "post", "checkpoint", "receipt"])]
    fork: Vec<PathBuf>,
    /// Fail unless this witness has cosigned the checkpoint: its verifier key, or a file with it
    #[arg(long, value_name = "KEY")]
    witness: Vec<String>,
    /// The referee's public key: hex digits, a verifier key, or a file. Optional for a data folder
    #[arg(long, value_name = "PUBLIC_KEY")]
    key: Option<String>,
    /// Fail unless this is that log; in a data folder, audit that log alone
    #[arg(long, value_name = "ID", value_parser = input::log_id)]
    log: Option<LogId>,
    /// Fail unless the contracts have exactly these rules, in force for every commit but those that only set them up
    #[arg(long, value_name = "[CONTRACT=]FILE")]
    rules: Vec<String>,
    /// The same for the keys in a roster file
    #[arg(long, value_name = "[CONTRACT=]FILE")]
    roster: Vec<String>,
    /// Fail unless set-up posted this value, as `contract found --post` does. With --rules or --roster, it may post no other
    #[arg(long, value_name = "[CONTRACT=]PATH=VALUE", value_parser = StartingValue::parse)]
    post: Vec<StartingValue>,
    /// Fail unless the log extends this checkpoint, saved earlier
    #[arg(long, value_name = "FILE")]
    checkpoint: Vec<PathBuf>,
    /// Fail unless the log holds the commit that this receipt acknowledges
    #[arg(long, value_name = "FILE")]
    receipt: Vec<PathBuf>,
    /// Whether to list every entry; `auto` does for an export of up to 1,000
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    entries: Listing,
    #[command(flatten)]
    token: input::Token,
}

/// A log at a running referee.
struct RemoteLog {
    client: Client,
    log: LogId,
}

/// What an audit that found no fault has to report.
struct Audited {
    /// The referee's name.
    origin: Origin,
    reports: Vec<Report>,
}

impl Audit {
    pub fn run(self, json: bool) -> Outcome {
        if let Some(key) = &self.key
            && self.fork.len() == 2
        {
            return follow::check_fork(&self.fork, &input::public_key(key)?, json);
        }
        let mut watcher = Watcher::new(self.listing(json));
        // The observer gives it the entries, and whatever reads the log gives it the checkpoints.
        let times = RefCell::new(TimeCheck::new(Arc::new(referee::system_time)));
        let audited = self.audit(&times, &mut |log, entry, (done, all)| {
            watcher.passed(log, entry, done, all);
            let warnings = times.borrow_mut().check(log.id(), entry);
            // A log that is followed may never come to a report.
            if self.follow {
                for warning in &warnings {
                    watcher.warn(warning);
                }
            }
        });
        let histories = watcher.finish();
        match audited {
            Ok(audited) => {
                self.print_sound(&audited, &histories, &times.borrow(), json);
                Ok(true)
            }
            Err(error) => self.report_failure(error, json),
        }
    }

    fn source(&self) -> &Path {
        self.source.as_deref().unwrap_or(Path::new("-"))
    }

    /// Entries are never listed beside JSON, and those of a whole data folder only on request.
    fn listing(&self, json: bool) -> Listing {
        if json || (self.entries == Listing::Auto && self.source().is_dir()) { Listing::Never } else { self.entries }
    }

    /// The log that the source names, if it is a URL.
    fn remote_log(&self) -> Result<Option<RemoteLog>> {
        let url = self.source().to_str().unwrap_or_default();
        if !url.starts_with("http://") && !url.starts_with("https://") {
            if self.follow {
                return Err(usage("--follow needs the URL of a log, not a file"));
            }
            return Ok(None);
        }
        let Some((referee_url, rest)) = url.split_once("/v1/logs/") else {
            let log = self.log.ok_or_else(|| usage("say which log with --log"))?;
            let client = self.token.given_to(Client::new(url).map_err(usage)?);
            return Ok(Some(RemoteLog { client, log }));
        };
        let id = rest.split('/').next().unwrap_or_default();
        let log = input::log_id(id).map_err(usage)?;
        let client = self.token.given_to(Client::new(referee_url).map_err(usage)?);
        Ok(Some(RemoteLog { client, log }))
    }

    fn audit(&self, times: &RefCell<TimeCheck>, observer: Observer<'_>) -> Result<Audited> {
        let key = self.key.as_deref().map(input::public_key).transpose()?;
        let remote = self.remote_log()?;
        if self.source().is_dir() {
            return self.audit_data_folder(key, observer);
        }
        let key = key.ok_or_else(|| {
            usage("give the referee's public key with --key; get it from someone you trust, or from its /v1/key")
        })?;
        let mut expectations = self.expectations(&key)?;
        for path in &self.checkpoint {
            let (note, _) = saved_note(path, "checkpoint")?;
            times.borrow_mut().add_checkpoint(&note, &key, &expectations.witnesses);
        }
        let export = match remote {
            Some(RemoteLog { client, log }) if self.follow => {
                let follower = Follower {
                    client: &client,
                    log,
                    key,
                    expectations: &expectations,
                    times,
                    proof_folder: &self.proof_dir,
                };
                let (origin, report) = follower.run(observer)?;
                return Ok(Audited { origin, reports: vec![report] });
            }
            Some(RemoteLog { client, log }) => {
                // Otherwise the referee could pass the audit by sending some other log that is sound.
                expectations.log.get_or_insert(log);
                spooled(client.export(log).map_err(usage)?)
            }
            None => open_export(self.source()),
        };
        let mut export = export.map_err(|error| input::cannot_read(self.source(), &error))?;
        if let Some(note) = ledger::export::read_note(&mut export).map_err(Failure::from)? {
            times.borrow_mut().add_checkpoint(&note, &key, &expectations.witnesses);
        }
        let (checkpoint, report) = audit_export(export, &key, &expectations, observer)?;
        Ok(Audited { origin: checkpoint.origin, reports: vec![report] })
    }

    fn audit_data_folder(&self, expected_key: Option<PublicKey>, observer: Observer<'_>) -> Result<Audited> {
        let folder = DataFolder::inspect(self.source()).map_err(Failure::from)?;
        let key = folder.public_key();
        if let Some(expected) = expected_key
            && expected != key
        {
            return Err(unsound(format!("the folder belongs to the key {key}, not to {expected}")));
        }
        let reports = audit_folder(&folder, &self.expectations(&key)?, observer)?;
        Ok(Audited { origin: folder.origin().clone(), reports })
    }

    /// What the flags demand of the log, beyond being sound. `key` is the referee's.
    fn expectations(&self, key: &PublicKey) -> Result<Expectations> {
        let mut expectations = Expectations { log: self.log, ..Expectations::default() };
        for given in &self.rules {
            let (contract, file) = contract_and_file(given);
            let rules = input::rule_file(Path::new(file))?;
            expectations.rules.push(Expected::rules(contract, file, &rules));
        }
        for given in &self.roster {
            let (contract, file) = contract_and_file(given);
            let roster = Roster::load(Path::new(file))?;
            let keys = roster.keys.into_iter().map(|(path, key)| (path.to_string(), key));
            expectations.rosters.push(Expected::roster(contract, file, keys));
        }
        expectations.rosters.extend(audit_values::expected(&self.post)?);
        for given in &self.witness {
            expectations.witnesses.push(input::witness_key(given)?);
        }
        for path in &self.checkpoint {
            expectations.checkpoints.push(saved_checkpoint(path, key)?);
        }
        for path in &self.receipt {
            expectations.receipts.push(saved_receipt(path, key)?);
        }
        Ok(expectations)
    }

    fn print_sound(&self, audited: &Audited, histories: &HashMap<LogId, KeyHistory>, times: &TimeCheck, json: bool) {
        let Audited { origin, reports } = audited;
        let no_history = KeyHistory::default();
        let history_of = |report: &Report| histories.get(&report.log).unwrap_or(&no_history);
        if json {
            let logs: Vec<Value> = reports
                .iter()
                .map(|report| audit_report::json(report, history_of(report), times.warnings(report.log)))
                .collect();
            terminal::json(&json!({"sound": true, "origin": origin, "logs": logs}));
            return;
        }
        let in_full = reports.len() == 1;
        for report in reports {
            say!("\n{} of {origin}, root {}\n", bold(format!("log {}", report.log)), report.root);
            audit_report::print_with_history(report, history_of(report), times.warnings(report.log), in_full);
        }
        if self.source().is_dir() {
            say!("\n{}: {} in the folder", good("sound"), count(reports.len(), "log"));
        }
    }

    /// A log that is not sound is the audit's answer, so that is printed here. Anything else is passed on as an error.
    fn report_failure(&self, error: anyhow::Error, json: bool) -> Outcome {
        let failure = error.downcast::<Failure>()?;
        match &failure {
            Failure::Unreadable(error) => {
                return Err(usage(format!("cannot audit {}: {error}", self.source().display())));
            }
            Failure::Unsound { log, fault } if json => {
                terminal::json(&json!({"sound": false, "log": log, "entry": fault.entry, "why": fault.why}));
            }
            Failure::Unsound { .. } => say!("{}: {}", bad("NOT SOUND"), printable(&failure.to_string())),
        }
        Ok(false)
    }
}

/// Takes `[CONTRACT=]FILE` apart. If a file has that very name, the `=` is part of the name.
fn contract_and_file(given: &str) -> (Option<String>, &str) {
    match given.split_once('=') {
        Some((contract, file)) if !Path::new(given).exists() => (Some(contract.to_owned()), file),
        _ => (None, given),
    }
}
