//! `referee audit --all`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use client::Client;
use ledger::{LogId, Policy, PublicKey, Statement};
use parking_lot::Mutex;
use serde_json::{Value, json};
use service::audit::monitor::{Event, ExportFolder, Finding, Monitor, Round, Source, Wrong};
use wording::{count, printable};

use crate::input;
use crate::outcome::{Outcome, usage};
use crate::progress::Progress;
use crate::referee_cli::audit_report::warning_line;
use crate::referee_cli::evidence::{check_origin, check_receipt};
use crate::referee_cli::follow::{save_fork, save_proof};
use crate::remote_source::{PAUSE, RemoteSource};
use crate::terminal::{self, bad, good, shell_word};

/// The name under which the register is saved beside the proof that it leaves an entry out.
const SAVED_REGISTER: &str = "unregistered-register.jsonl";

/// The audit of a referee's register and of every log.
pub struct WholeAudit<'a> {
    pub key: PublicKey,
    pub policy: &'a Policy,
    /// The files of receipts whose entries the logs must have.
    pub receipts: &'a [PathBuf],
    /// Where its progress is kept.
    pub state: Option<&'a Path>,
    pub proof_folder: &'a Path,
    pub follow: bool,
    pub json: bool,
}

/// What has been found so far.
#[derive(Default)]
struct Tally {
    findings: Vec<Value>,
    /// How many of the findings say only that a log could not be checked.
    unreadable: usize,
    warnings: Vec<Value>,
    needs_register: bool,
}

impl WholeAudit<'_> {
    /// Audits the referee of `client`, or else the folder of exports at `path`, and holds it to `statements`.
    pub fn run(&self, client: Option<Client>, path: &Path, statements: Vec<Statement>) -> Outcome {
        let folder = ExportFolder::new(path);
        let source: Box<dyn Source> = match client {
            Some(client) => {
                // A wrong URL or token is reported at once. Only a referee that has been reached is waited for.
                client.identity().map_err(usage)?;
                Box::new(RemoteSource::new(client, self.follow))
            }
            None if folder.file_of(LogId::REGISTER).is_file() => Box::new(folder),
            None if folder.logs_folder().is_dir() => {
                return Err(usage(
                    "this folder has no register, which is saved last; run `contract export --all` again",
                ));
            }
            None => return Err(usage("--all needs the URL of a referee, or a folder from `contract export --all`")),
        };
        let cannot = |error: io::Error| usage(format!("cannot audit {}: {error}", path.display()));
        let mut monitor = Monitor::<chess::Game>::open(&*source, self.key, self.policy, self.state).map_err(cannot)?;
        statements.into_iter().for_each(|statement| monitor.hold_to(statement));
        let tally = Mutex::new(Tally::default());
        let mut is_first = true;
        loop {
            let progress = Mutex::new(Progress::new("audited"));
            let round = monitor.round(&|event| self.take(event, path, &tally, &mut progress.lock()));
            drop(progress);
            if std::mem::take(&mut tally.lock().needs_register) {
                input::write(&self.proof_folder.join(SAVED_REGISTER), monitor.export_register()?)?;
            }
            let round = match round {
                Ok(round) => round,
                // What has been found stands, although the audit could not go on.
                Err(error) if tally.lock().has_fault() => {
                    note!("{:#}", cannot(error));
                    Round::default()
                }
                Err(error) => return Err(cannot(error)),
            };
            if let Some(register) = &round.register {
                check_origin(self.policy, &self.key, &register.origin, LogId::REGISTER)?;
            }
            if is_first && round.is_sound {
                self.receipts.iter().try_for_each(|file| check_receipt(&*source, file, &self.key))?;
            }
            if !round.is_sound || !self.follow || is_first || round.entries > 0 {
                self.report(&round, &mut tally.lock())?;
            }
            if !round.is_sound || !self.follow {
                return Ok(round.is_sound);
            }
            is_first = false;
            std::thread::sleep(PAUSE);
        }
    }

    fn take(&self, event: Event, source: &Path, tally: &Mutex<Tally>, progress: &mut Progress) {
        match event {
            Event::Progress(done, all) => progress.update(done, all),
            Event::Warning(log, warning) if self.json => {
                tally.lock().warnings.push(json!({"log": log, "warning": warning}))
            }
            Event::Warning(log, warning) => progress.aside(|| say!("log {log}: {}", warning_line(&warning))),
            Event::Found(finding) => {
                let check = self.save_evidence(&finding, source);
                let code = finding.wrong.code();
                if !self.json {
                    progress.aside(|| {
                        say!("{}: {}", bad(code.to_uppercase()), printable(&finding.to_string()));
                        check.iter().for_each(|command| say!("  anyone can check it: {}", printable(command)));
                    });
                }
                let log = if finding.log == LogId::REGISTER { json!("register") } else { json!(finding.log) };
                let mut tally = tally.lock();
                tally.findings.push(json!({"log": log, "kind": code, "why": finding.to_string(), "check": check}));
                tally.unreadable += usize::from(matches!(finding.wrong, Wrong::Unreadable(_)));
                tally.needs_register |= matches!(
                    finding.wrong,
                    Wrong::Unregistered { receipt: Some(_), .. } | Wrong::LeftOut { receipt: Some(_), .. }
                );
            }
        }
    }

    /// Writes the evidence for `finding`, and gives the command with which someone else can check it.
    fn save_evidence(&self, finding: &Finding, source: &Path) -> Option<String> {
        let Self { key, proof_folder, .. } = self;
        let log = finding.log;
        let is_live = !source.is_dir();
        let whole = shell_word(&source.to_string_lossy());
        let save = |text: &str| save_proof(proof_folder, finding.wrong.code(), log, ".txt", text);
        match &finding.wrong {
            Wrong::Contradiction(proof) => Some(save_fork(proof, log, key, proof_folder)),
            Wrong::Withheld { statement, shown, .. } => {
                if let Some(checkpoint) = shown {
                    save_proof(proof_folder, "shown", log, ".txt", checkpoint);
                }
                let all = if log == LogId::REGISTER || !is_live { " --all" } else { "" };
                Some(format!("referee audit {whole}{all} --checkpoint {} --key {key}", save(statement)))
            }
            Wrong::Unregistered { receipt, .. } | Wrong::LeftOut { receipt, .. } => {
                let register = shell_word(&proof_folder.join(SAVED_REGISTER).to_string_lossy());
                Some(format!("referee audit --unregistered {} {register} --key {key}", save(receipt.as_ref()?)))
            }
            Wrong::Unsound(_) if log != LogId::REGISTER && is_live => {
                Some(format!("referee audit {whole} --log {log} --key {key}"))
            }
            Wrong::Unsound(_) | Wrong::Unreadable(_) => None,
        }
    }

    fn report(&self, round: &Round, tally: &mut Tally) -> Result<()> {
        if !round.is_sound && !tally.has_fault() {
            let logs = count(tally.unreadable, "log");
            let first = tally.findings.first().and_then(|finding| finding["why"].as_str()).unwrap_or_default();
            return Err(usage(format!(
                "the audit is not complete, since {logs} could not be checked. The first is {first}"
            )));
        }
        if self.json {
            let register = round.register.as_ref();
            let document = json!({
                "sound": round.is_sound,
                "origin": register.map(|register| &register.origin),
                "register": register.map(|register| json!({"size": register.size, "root": register.root.to_string()})),
                "logs": round.logs, "new_entries": round.entries, "confirmed": round.confirmed,
                "findings": tally.findings, "time_warnings": std::mem::take(&mut tally.warnings),
            });
            // A followed referee gets one document on each line.
            if self.follow {
                terminal::json_text(&document.to_string())
            } else {
                terminal::json(&document)
            }
            return Ok(());
        }
        let Some(register) = round.register.as_ref().filter(|_| round.is_sound) else {
            say!("{}: {}", bad("NOT SOUND"), count(tally.findings.len(), "finding"));
            return Ok(());
        };
        round.confirmed.iter().for_each(|fact| say!("confirmed: {}", printable(fact)));
        say!(
            "{}: the register of {} ({}) and its {}; {} audited now",
            good("sound"),
            register.origin,
            count(register.size, "entry"),
            count(round.logs, "log"),
            count(round.entries, "entry")
        );
        Ok(())
    }
}

impl Tally {
    /// Whether something is known to be wrong.
    fn has_fault(&self) -> bool {
        self.findings.len() > self.unreadable
    }
}
