//! `referee audit`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use client::Client;
use ledger::store::DataFolder;
use ledger::{Checkpoint, Entry, LogId, PublicKey, Receipt};
use referee::Log;
use referee::audit::{Expectations, Expected, Failure, KeyHistory, Report, audit_export, audit_folder};
use serde_json::{Value, json};

use super::audit_report;
use super::audit_values::{self, StartingValue};
use super::evidence::{bad_evidence, open_export, saved_note, spooled, unsound};
use super::follow::{self, Follower};
use crate::outcome::{Outcome, usage};
use crate::progress::Progress;
use crate::roster::Roster;
use crate::terminal::{self, bad, bold, good};
use crate::{describe, input};

/// A longer log is summed up by signer, unless every entry is asked for.
const LISTED_ENTRIES: u64 = 1000;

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
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Listing {
    Auto,
    Always,
    Never,
}

impl Audit {
    fn source(&self) -> &Path {
        self.source.as_deref().unwrap_or(Path::new("-"))
    }

    /// The referee and the log, if the source is a URL.
    fn live(&self) -> Result<Option<(Client, LogId)>> {
        let Some(url) = self.source().to_str().filter(|url| url.starts_with("http://") || url.starts_with("https://"))
        else {
            return if self.follow { Err(usage("--follow needs the URL of a log, not a file")) } else { Ok(None) };
        };
        let (referee, log) = match url.split_once("/v1/logs/") {
            Some((referee, rest)) => {
                (referee, input::log_id(rest.split('/').next().unwrap_or_default()).map_err(usage)?)
            }
            None => (url, self.log.ok_or_else(|| usage("say which log with --log"))?),
        };
        Ok(Some((Client::new(referee).map_err(usage)?, log)))
    }

    pub fn run(self, json: bool) -> Outcome {
        if let (Some(key), [_, _]) = (&self.key, &self.fork[..]) {
            return follow::check_fork(&self.fork, &input::public_key(key)?, json);
        }
        let mut watcher = Watcher::new(if json || (self.entries == Listing::Auto && self.source().is_dir()) {
            Listing::Never
        } else {
            self.entries
        });
        let audited = self.audit(&mut |log, entry, work| watcher.passed(log, entry, work));
        let histories = watcher.finish();
        let sound = audited.is_ok();
        match audited.map_err(anyhow::Error::downcast::<Failure>) {
            Ok((origin, reports)) => self.print(&origin, &reports, &histories, json),
            Err(Ok(Failure::Unsound { log, fault })) if json => {
                terminal::json(&json!({"sound": false, "log": log, "entry": fault.entry, "why": fault.why}))
            }
            Err(Ok(unsound @ Failure::Unsound { .. })) => {
                say!("{}: {}", bad("NOT SOUND"), wording::printable(&unsound.to_string()))
            }
            Err(Ok(Failure::Unreadable(error))) => {
                return Err(usage(format!("cannot audit {}: {error}", self.source().display())));
            }
            Err(Err(other)) => return Err(other),
        }
        Ok(sound)
    }

    fn audit(&self, observer: referee::audit::Observer<'_>) -> Result<(ledger::Origin, Vec<Report>)> {
        let (key, live) = (self.key.as_deref().map(input::public_key).transpose()?, self.live()?);
        if self.source().is_dir() {
            let folder = DataFolder::inspect(self.source()).map_err(Failure::from)?;
            if let Some(key) = key.filter(|key| *key != folder.public_key()) {
                return Err(unsound(format!("the folder belongs to the key {}, not to {key}", folder.public_key())));
            }
            return Ok((
                folder.origin().clone(),
                audit_folder(&folder, &self.expectations(&folder.public_key())?, observer)?,
            ));
        }
        let key = key.ok_or_else(|| {
            usage("give the referee's public key with --key; get it from someone you trust, or from its /v1/key")
        })?;
        let mut expectations = self.expectations(&key)?;
        let file = match live {
            Some((client, log)) if self.follow => {
                let follower =
                    Follower { client: &client, log, key, expectations: &expectations, proof_folder: &self.proof_dir };
                return follower.run(observer).map(|(origin, report)| (origin, vec![report]));
            }
            Some((client, log)) => {
                expectations.log.get_or_insert(log);
                spooled(client.export(log).map_err(usage)?)
            }
            None => open_export(self.source()),
        };
        let file = file.map_err(|error| input::cannot_read(self.source(), &error))?;
        let (checkpoint, report) = audit_export(file, &key, &expectations, observer)?;
        Ok((checkpoint.origin, vec![report]))
    }

    fn expectations(&self, key: &PublicKey) -> Result<Expectations> {
        let mut expectations = Expectations { log: self.log, ..Expectations::default() };
        for (contract, file) in self.rules.iter().map(|given| for_contract(given)) {
            expectations.rules.push(Expected::rules(contract, file, &input::rule_file(Path::new(file))?));
        }
        for (contract, file) in self.roster.iter().map(|given| for_contract(given)) {
            let keys = Roster::load(Path::new(file))?.0.into_iter().map(|(path, key)| (path.to_string(), key));
            expectations.rosters.push(Expected::roster(contract, file, keys));
        }
        expectations.rosters.extend(audit_values::expected(&self.post)?);
        expectations.witnesses = self.witness.iter().map(|given| input::witness_key(given)).collect::<Result<_>>()?;
        for path in &self.checkpoint {
            let (note, _) = saved_note(path, "checkpoint")?;
            expectations.checkpoints.push(Checkpoint::open(&note, key).map_err(|error| bad_evidence(path, &error))?);
        }
        for path in &self.receipt {
            let (text, answer) = saved_note(path, "receipt")?;
            let receipt = Receipt::parse(&text).map_err(|error| bad_evidence(path, &error))?;
            let checkpoint = Checkpoint::open(&receipt.note, key).map_err(|error| bad_evidence(path, &error))?;
            expectations.receipts.push((receipt, checkpoint, answer["id"].as_str().and_then(|id| id.parse().ok())));
        }
        Ok(expectations)
    }

    fn print(&self, origin: &ledger::Origin, reports: &[Report], histories: &HashMap<LogId, KeyHistory>, json: bool) {
        let no_history = KeyHistory::default();
        let history_of = |report: &Report| histories.get(&report.log).unwrap_or(&no_history);
        if json {
            let logs: Vec<Value> =
                reports.iter().map(|report| audit_report::json(report, history_of(report))).collect();
            return terminal::json(&json!({"sound": true, "origin": origin, "logs": logs}));
        }
        for report in reports {
            say!("\n{} of {origin}, root {}\n", bold(format!("log {}", report.log)), report.root);
            audit_report::print_with_history(report, history_of(report), reports.len() == 1);
        }
        if self.source().is_dir() {
            say!("\n{}: {} in the folder", good("sound"), wording::count(reports.len(), "log"));
        }
    }
}

/// `CONTRACT=FILE`, unless a file has that very name.
fn for_contract(given: &str) -> (Option<String>, &str) {
    given
        .split_once('=')
        .filter(|_| !Path::new(given).exists())
        .map_or((None, given), |(contract, file)| (Some(contract.to_owned()), file))
}

/// Lists entries and shows progress while an audit runs, and notes which key had which name.
struct Watcher {
    listing: Listing,
    progress: Progress,
    histories: HashMap<LogId, KeyHistory>,
}

impl Watcher {
    fn new(listing: Listing) -> Self {
        Self { listing, progress: Progress::new("audited"), histories: HashMap::new() }
    }

    fn passed(&mut self, log: &Log, entry: &Entry, (done, all): (u64, u64)) {
        let history = self.histories.entry(log.id()).or_default();
        if self.listing == Listing::Always || (self.listing == Listing::Auto && all <= LISTED_ENTRIES) {
            let names = history.signers(entry);
            self.progress.aside(|| say!("{}", describe::entry(entry, &names)));
        }
        history.add(entry);
        // A data folder may hold very many finished games, and the report of most needs no history.
        if log.game().is_some_and(|game| game.ending().is_some()) && history.is_uneventful() {
            self.histories.remove(&log.id());
        }
        self.progress.update(done, all);
    }

    /// Takes the progress bar away, and hands over the keys of each log whose report may need them.
    fn finish(self) -> HashMap<LogId, KeyHistory> {
        self.histories
    }
}
