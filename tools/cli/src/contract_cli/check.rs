//! `contract check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use client::Client;
use contract_lang::analysis::Settings;
use contract_lang::{Check as Checked, Contract, Severity, State};
use ledger::LogId;
use serde_json::{Value, json};
use wording::{list, printable, quoted};

use super::{Bounds, check_report, misnamed_tests};
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Prove what a contract allows, and run the scenarios and claims in the NAME.test.toml beside it
#[derive(Args)]
pub struct Check {
    /// The rule files
    #[arg(value_name = "FILE", required_unless_present = "url")]
    files: Vec<PathBuf>,
    /// The test file, if it lies elsewhere
    #[arg(long, value_name = "FILE", requires = "files")]
    tests: Option<PathBuf>,
    /// Take the roster and values from a live contract at this referee; with no FILE, its rules too
    #[arg(long)]
    url: Option<String>,
    /// The live contract's log
    #[arg(long, env = "COUNTERSIGN_LOG", value_name = "ID", value_parser = input::log_id)]
    log: Option<LogId>,
    /// The live contract [default: each one in the log]
    #[arg(long, value_name = "NAME", requires = "url")]
    contract: Option<String>,
    /// Leave out the scenarios that show the findings
    #[arg(long)]
    brief: bool,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Also write a JUnit report; `-` prints that instead
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    bounds: Bounds,
}

impl Check {
    pub fn run(self, json: bool) -> Outcome {
        let checks = self.checks()?;
        let passes = |check: &Checked| {
            check.count(Severity::Error) == 0 && !(self.deny_warnings && check.count(Severity::Warning) > 0)
        };
        let junit = self.junit.as_deref().map(|path| (path, check_report::junit(&checks, self.deny_warnings)));
        match junit {
            Some((path, report)) if path == Path::new("-") => terminal::raw(report.as_bytes()),
            _ => {
                junit.iter().try_for_each(|(path, report)| input::write(path, report.as_bytes()))?;
                if json {
                    let document = |(name, check): &(String, Checked)| {
                        let mut document = check.to_json();
                        (document["name"], document["ok"]) = (json!(name), json!(passes(check)));
                        document
                    };
                    let documents: Vec<Value> = checks.iter().map(document).collect();
                    terminal::json(&if let [one] = &documents[..] { one.clone() } else { json!(documents) });
                } else {
                    checks.iter().for_each(|(name, check)| check_report::print(&printable(name), check, self.brief));
                }
            }
        }
        Ok(checks.iter().all(|(_, check)| passes(check)))
    }

    fn checks(&self) -> Result<Vec<(String, Checked)>> {
        let (live, is_game) = self.live()?;
        if self.files.is_empty() {
            let settings = self.settings(is_game);
            let check =
                |(name, contract): &(String, Contract)| (name.clone(), Checked::live_with(name, contract, &settings));
            return Ok(live.iter().map(check).collect());
        }
        if live.len() > 1 {
            return Err(usage(format!(
                "say whose roster to take with --contract: {}",
                list(live.iter().map(|(name, _)| quoted(name)), "or")
            )));
        }
        let state = live.first().map(|(_, contract)| contract.state());
        self.files.iter().map(|file| self.check_file(file, state, is_game)).collect()
    }

    fn check_file(&self, file: &Path, state: Option<&State>, is_game: bool) -> Result<(String, Checked)> {
        let rules = input::source(file)?;
        let name = rules.name().to_owned();
        let tests = self.tests.clone().or_else(|| input::tests_beside(file));
        let tests = tests.as_deref().map(input::source).transpose()?;
        // Rules that speak of moves or of pieces are a chess team's.
        let speaks_of_chess = ["/moves", referee::chess::PIECES].iter().any(|path| rules.text().contains(path));
        let mut settings = self.settings(is_game || speaks_of_chess);
        // A file may yet be used in a game, so a slip from a game's action is worth a word in any case.
        settings.actions.extend(client::GAME_ACTIONS.map(String::from));

        let mut check = Checked::run_with(rules, tests.as_ref(), state, &settings);
        if tests.is_none() {
            check.diagnostics.extend(misnamed_tests::warning(file).map(|warning| (0, warning)));
        }
        Ok((name, check))
    }

    fn settings(&self, is_game: bool) -> Settings {
        let options = self.bounds.options();
        if is_game { client::game_settings(options) } else { options.into() }
    }

    /// The contracts that `--url` points at, and whether they are a game's.
    fn live(&self) -> Result<(Vec<(String, Contract)>, bool)> {
        let Some(url) = &self.url else { return Ok((Vec::new(), false)) };
        let log = self.log.ok_or_else(|| usage("say which log with --log"))?;
        let client = Client::new(url).map_err(usage)?;
        let status = client.status(log)?;
        let names =
            self.contract.clone().map_or_else(|| status.contracts.keys().rev().cloned().collect(), |name| vec![name]);
        let mut contracts = Vec::new();
        let mut is_game = false;
        for name in names {
            let head = status.contracts.get(&name).and_then(|found| found.head);
            let (contract, charter_has_game) = client.replay(log, &name, head)?;
            is_game = charter_has_game;
            contracts.push((name, contract));
        }
        Ok((contracts, is_game))
    }
}
