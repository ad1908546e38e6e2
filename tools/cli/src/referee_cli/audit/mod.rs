//! `referee audit`.

mod all;
mod listed;
mod receipts;
mod watcher;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueEnum};
use client::Client;
use ledger::store::DataFolder;
use ledger::{Cosigned, LogId, Origin, Policy, PublicKey, Receipt, Statement};
use referee::audit::{
    Expectations, Expected, Failure, KeyHistory, Observer, Report, TimeCheck, audit_export, audit_folder,
};
use serde_json::json;
use service::audit::check_cosigned;
use wording::{count, printable};

use self::all::WholeAudit;
use self::listed::ListedEntries;
use self::watcher::{Listing, Watcher};
use super::audit_report;
use super::audit_values::{self, StartingValue};
use super::evidence::{check_origin, saved_receipt, saved_statement, unsound};
use super::follow::{self, Follower, note_times, witnesses_of};
use crate::input;
use crate::input::{open_export, saved_note, spooled};
use crate::outcome::{Outcome, usage};
use crate::remote_source::is_not_found;
use crate::roster::Roster;
use crate::terminal::{self, bad, bold, good};

/// The arguments that mean nothing to the check of a proof.
const OF_AN_AUDIT: [&str; 12] = [
    "source",
    "all",
    "follow",
    "witness",
    "policy",
    "cosigned",
    "log",
    "rules",
    "roster",
    "post",
    "checkpoint",
    "receipt",
];

/// Verify a log, or all of a referee's: checkpoints, trees, signatures, verdicts and moves
#[derive(Args)]
#[command(after_help = "\
Exit status: 0 sound, 1 not sound or not as expected, 2 usage, or it could not be read.

Examples:
  referee audit log.jsonl --key KEY
  referee audit https://referee.example.org --all --key KEY --state audited
  referee audit --receipt payment.txt --key KEY")]
pub struct Audit {
    /// An export (`-` for standard input), the data folder of a stopped referee, or the URL of a log or its referee
    #[arg(value_name = "EXPORT", required_unless_present_any = ["fork", "unregistered", "receipt"])]
    source: Option<PathBuf>,
    /// Audit the referee's register and every log in it: at a URL, or in a folder from `contract export --all`
    #[arg(long, requires = "source", conflicts_with_all = ["log", "rules", "roster", "post", "entries"])]
    all: bool,
    /// With --all: keep the audit's progress here, and go on from where it last stopped
    #[arg(long, value_name = "DIR", requires = "all")]
    state: Option<PathBuf>,
    /// With a URL: go on auditing until the game ends. If history is rewritten, write the proof and exit
    #[arg(long, requires = "source")]
    follow: bool,
    /// Where --follow and --all write their proofs
    #[arg(long, value_name = "DIR", default_value = ".")]
    proof_dir: PathBuf,
    /// Instead: check a proof of a fork, or two checkpoints of one size. Exits with 1 if they conflict
    #[arg(long, num_args = 2, value_names = ["A", "B"], requires = "key", action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = OF_AN_AUDIT)]
    fork: Vec<PathBuf>,
    /// Instead: check a proof that an entry was left out of the register. Exits with 1 if it was
    #[arg(long, num_args = 2, value_names = ["RECEIPT", "REGISTER"], requires = "key", action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = OF_AN_AUDIT, conflicts_with = "fork")]
    unregistered: Vec<PathBuf>,
    /// Fail unless this witness has cosigned the checkpoint, or a register with it: its verifier key, or a file with that
    #[arg(long, value_name = "KEY")]
    witness: Vec<String>,
    /// The same for the quorum of witnesses in a C2SP tlog-policy file. Its `log` line can stand in for --key
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Count only one kind of cosignature. Two auditors who both say `log` cannot be shown two histories
    #[arg(long, value_name = "WHAT", ignore_case = true, conflicts_with = "all")]
    cosigned: Option<CosignedFlag>,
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
    /// Fail unless the log holds the commit that this receipt acknowledges. With no EXPORT, verify the receipt alone
    #[arg(long, value_name = "FILE")]
    receipt: Vec<PathBuf>,
    /// Whether to list every entry; `auto` does for an export of up to 1,000
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    entries: Listing,
    #[command(flatten)]
    token: input::Token,
}

/// The values of --cosigned.
#[derive(Clone, Copy, ValueEnum)]
enum CosignedFlag {
    /// The log's own checkpoint
    Log,
    /// A register that has that checkpoint
    Register,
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
        let policy = self.whole_policy()?;
        let key = self.referee_key(&policy)?;
        let outcome = match (&self.unregistered[..], &self.source) {
            ([receipt, register], _) => receipts::check_unregistered(receipt, register, &needed(key)?, json),
            (_, None) => self.audit_receipts(needed(key)?, &policy, json),
            _ if self.all => self.audit_all(needed(key)?, &policy, json),
            _ => return self.audit_logs(key, &policy, json),
        };
        outcome.or_else(|error| self.report_failure(error, None, json))
    }

    /// The key from --key or from the policy. If there are both, the policy must name that key.
    fn referee_key(&self, policy: &Policy) -> Result<Option<PublicKey>> {
        let given = self.key.as_deref().map(input::public_key).transpose()?;
        match (given, policy.logs()) {
            (_, []) => Ok(given),
            (None, [(_, Some(only))]) => Ok(Some(*only)),
            (None, _) => Err(usage("say with --key which of the policy's logs this is")),
            (Some(_), logs) if logs.iter().any(|(_, key)| *key == given) => Ok(given),
            (Some(key), _) => Err(usage(format!("the policy has no log with the key {key}; check --key"))),
        }
    }

    /// What --policy, --witness and --cosigned demand together.
    fn whole_policy(&self) -> Result<Policy> {
        let of_file: Policy = self.policy.as_deref().map(input::policy).transpose()?.unwrap_or_default();
        let witnesses = self.witness.iter().map(|given| input::witness_key(given)).collect::<Result<Vec<_>>>()?;
        let policy = of_file.and_all_of(&witnesses);
        match self.cosigned {
            None => Ok(policy),
            Some(_) if policy.witnesses().next().is_none() => {
                Err(usage("--cosigned needs a witness; name one with --witness or --policy"))
            }
            Some(CosignedFlag::Log) => Ok(policy.counting_only(Cosigned::Log)),
            Some(CosignedFlag::Register) => Ok(policy.counting_only(Cosigned::Register)),
        }
    }

    fn audit_receipts(&self, key: PublicKey, policy: &Policy, json: bool) -> Outcome {
        if !(self.rules.is_empty() && self.roster.is_empty() && self.post.is_empty() && self.checkpoint.is_empty()) {
            return Err(usage(
                "a receipt alone cannot be held to rules, keys or a checkpoint; give the log's export too",
            ));
        }
        receipts::audit(&self.receipt, &key, self.log, policy, json)
    }

    fn audit_all(&self, key: PublicKey, policy: &Policy, json: bool) -> Outcome {
        let mut statements = self.statements(&key)?;
        // The receipt of a registration has a checkpoint of the register too.
        let receipts: Vec<Receipt> = statements.iter().filter_map(|given| Receipt::parse(&given.text).ok()).collect();
        statements.extend(receipts.iter().filter_map(|receipt| Statement::open(&receipt.note, &key).ok()));
        for path in &self.receipt {
            let (receipt, ..) = saved_receipt(path, &key)?;
            let of_registration = Statement::open(&saved_note(path, "receipt")?.0, &key);
            statements.extend(of_registration.into_iter().chain(Statement::open(&receipt.note, &key)));
        }
        let client = match self.url()? {
            Some(url) if url.contains("/v1/logs/") => {
                return Err(usage("--all takes the URL of a referee, not of a log"));
            }
            Some(url) => Some(self.token.given_to(Client::new(url).map_err(usage)?)),
            None => None,
        };
        let audit = WholeAudit {
            key,
            policy,
            receipts: &self.receipt,
            state: self.state.as_deref(),
            proof_folder: &self.proof_dir,
            follow: self.follow,
            json,
        };
        audit.run(client, self.source(), statements)
    }

    fn audit_logs(&self, key: Option<PublicKey>, policy: &Policy, json: bool) -> Outcome {
        let mut watcher = Watcher::new(self.listing(json));
        if json && self.entries == Listing::Always {
            watcher.keep_entries()?;
        }
        // The observer gives it the entries, and whatever reads the log gives it the checkpoints.
        let times = RefCell::new(TimeCheck::new(Arc::new(referee::system_time)));
        let audited = self.audit(key, policy, &times, &mut |log, entry, (done, all)| {
            watcher.passed(log, entry, done, all);
            let warnings = times.borrow_mut().check(log.id(), entry);
            // A log that is followed may never come to a report.
            if self.follow {
                for warning in &warnings {
                    watcher.warn(warning);
                }
            }
        });
        let (histories, listed) = watcher.finish()?;
        match audited {
            Ok(audited) => self.print_sound(&audited, &histories, listed, &times.borrow(), json),
            Err(error) => self.report_failure(error, listed, json),
        }
    }

    fn source(&self) -> &Path {
        self.source.as_deref().unwrap_or(Path::new("-"))
    }

    /// Entries are never printed beside JSON, and those of a whole data folder only on request.
    fn listing(&self, json: bool) -> Listing {
        if json || (self.entries == Listing::Auto && self.source().is_dir()) { Listing::Never } else { self.entries }
    }

    /// The source, if it is a URL.
    fn url(&self) -> Result<Option<&str>> {
        let url = self.source().to_str().filter(|url| url.starts_with("http://") || url.starts_with("https://"));
        if self.follow && url.is_none() {
            return Err(usage("--follow needs a URL, not a file"));
        }
        Ok(url)
    }

    /// The log that the source names, if it is a URL. The URL of a referee stands for its log `meant`.
    fn remote_log(&self, meant: Option<LogId>) -> Result<Option<RemoteLog>> {
        let Some(url) = self.url()? else { return Ok(None) };
        let Some((referee_url, rest)) = url.split_once("/v1/logs/") else {
            let log = meant.ok_or_else(|| usage("say which log with --log, or give --all"))?;
            let client = self.token.given_to(Client::new(url).map_err(usage)?);
            return Ok(Some(RemoteLog { client, log }));
        };
        let id = rest.split('/').next().unwrap_or_default();
        let log = input::log_id(id).map_err(usage)?;
        let client = self.token.given_to(Client::new(referee_url).map_err(usage)?);
        Ok(Some(RemoteLog { client, log }))
    }

    fn audit(
        &self,
        key: Option<PublicKey>,
        policy: &Policy,
        times: &RefCell<TimeCheck>,
        observer: Observer<'_>,
    ) -> Result<Audited> {
        if self.url()?.is_none() && self.source().is_dir() {
            return self.audit_data_folder(key, observer);
        }
        let key = needed(key)?;
        let mut expectations = self.expectations(&key)?;
        let remote = self.remote_log(expectations.logs().next())?;
        let witnesses = witnesses_of(policy);
        for statement in self.statements(&key)? {
            times.borrow_mut().add_checkpoint(&statement.text, &key, &witnesses);
        }
        let export = match remote {
            Some(RemoteLog { client, log }) if self.follow => {
                // A wrong URL is reported at once. Only a referee that has been reached before is waited for.
                client.status(log).map_err(|error| no_export(error, log, &expectations))?;
                let follower = Follower {
                    client: &client,
                    log,
                    key,
                    expectations: &expectations,
                    policy,
                    times,
                    proof_folder: &self.proof_dir,
                };
                let (origin, report) = follower.run(observer)?;
                check_origin(policy, &key, &origin, log)?;
                return Ok(Audited { origin, reports: vec![report] });
            }
            Some(RemoteLog { client, log }) => {
                // Otherwise the referee could pass the audit by sending some other log that is sound.
                expectations.log.get_or_insert(log);
                spooled(client.export(log).map_err(|error| no_export(error, log, &expectations))?)
            }
            None => open_export(self.source()),
        };
        let mut export = export.map_err(|error| input::cannot_read(self.source(), &error))?;
        let trailer = ledger::export::read_trailer(&mut export).map_err(Failure::from)?;
        trailer.iter().for_each(|trailer| note_times(&mut times.borrow_mut(), trailer, &key, &witnesses));
        let (checkpoint, mut report) = audit_export(export, &key, &expectations, observer)?;
        check_origin(policy, &key, &checkpoint.origin, checkpoint.log)?;
        if let Some(trailer) = &trailer {
            report.confirmed.extend(check_cosigned(trailer, &key, policy).map_err(Failure::from)?);
        }
        Ok(Audited { origin: checkpoint.origin, reports: vec![report] })
    }

    fn audit_data_folder(&self, expected_key: Option<PublicKey>, observer: Observer<'_>) -> Result<Audited> {
        if self.source().join("register.jsonl").exists() {
            return Err(usage("this is a folder of exports; give --all to audit it"));
        }
        if self.policy.is_some() || !self.witness.is_empty() {
            return Err(usage("a data folder holds no cosignatures; audit an export to check a witness"));
        }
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
        expectations.checkpoints.extend(self.statements(key)?.into_iter().map(|statement| statement.checkpoint));
        for path in &self.receipt {
            expectations.receipts.push(saved_receipt(path, key)?);
        }
        if expectations.logs().any(|log| log == LogId::REGISTER) {
            let advice = "use it with --all, or give the receipt of a registration as a --checkpoint";
            return Err(usage(format!("a file speaks of the register, and not of a log; {advice}")));
        }
        Ok(expectations)
    }

    /// What --checkpoint gives.
    fn statements(&self, key: &PublicKey) -> Result<Vec<Statement>> {
        self.checkpoint.iter().map(|path| saved_statement(path, key)).collect()
    }

    fn print_sound(
        &self,
        audited: &Audited,
        histories: &HashMap<LogId, KeyHistory>,
        listed: Option<ListedEntries>,
        times: &TimeCheck,
        json: bool,
    ) -> Outcome {
        let Audited { origin, reports } = audited;
        let no_history = KeyHistory::default();
        let history_of = |report: &Report| histories.get(&report.log).unwrap_or(&no_history);
        if json {
            let document = |report| audit_report::json(report, history_of(report), times.warnings(report.log));
            let logs = reports.iter().map(|report| (report.log, document(report)));
            let head = json!({"sound": true, "origin": origin});
            match listed {
                Some(listed) => listed.print_in_logs(&head, logs)?,
                None => terminal::json(
                    &json!({"sound": true, "origin": origin, "logs": logs.map(|(_, log)| log).collect::<Vec<_>>()}),
                ),
            }
            return Ok(true);
        }
        let in_full = reports.len() == 1;
        for report in reports {
            say!("\n{} of {origin}, root {}\n", bold(format!("log {}", report.log)), report.root);
            audit_report::print_with_history(report, history_of(report), times.warnings(report.log), in_full);
        }
        if self.source().is_dir() {
            say!("\n{}: {} in the folder", good("sound"), count(reports.len(), "log"));
        }
        Ok(true)
    }

    /// A log that is not sound is the audit's answer, so that is printed here. Anything else is passed on as an error.
    fn report_failure(&self, error: anyhow::Error, listed: Option<ListedEntries>, json: bool) -> Outcome {
        let failure = error.downcast::<Failure>()?;
        match &failure {
            Failure::Unreadable(error) => {
                return Err(usage(format!("cannot audit {}: {error}", self.source().display())));
            }
            Failure::Unsound { log, fault } if json => {
                let document = json!({"sound": false, "log": log, "entry": fault.entry, "why": fault.why});
                match listed {
                    Some(listed) => listed.print_in(&document)?,
                    None => terminal::json(&document),
                }
            }
            Failure::Unsound { .. } => say!("{}: {}", bad("NOT SOUND"), printable(&failure.to_string())),
        }
        Ok(false)
    }
}

fn needed(key: Option<PublicKey>) -> Result<PublicKey> {
    key.ok_or_else(|| {
        usage("give the referee's public key with --key; get it from someone you trust, or from its /v1/key")
    })
}

/// A referee that denies having a log which it has signed for fails the audit. Any other error says nothing of it.
fn no_export(error: client::Error, log: LogId, expectations: &Expectations) -> anyhow::Error {
    let of_receipts = expectations.receipts.iter().map(|(_, checkpoint, _)| checkpoint);
    if is_not_found(&error) && expectations.checkpoints.iter().chain(of_receipts).any(|signed| signed.log == log) {
        return unsound(format!(
            "log {log} is withheld: the referee has signed for it, and this URL says that there is none"
        ));
    }
    usage(error)
}

/// Takes `[CONTRACT=]FILE` apart. If a file has that very name, the `=` is part of the name.
fn contract_and_file(given: &str) -> (Option<String>, &str) {
    match given.split_once('=') {
        Some((contract, file)) if !Path::new(given).exists() => (Some(contract.to_owned()), file),
        _ => (None, given),
    }
}
