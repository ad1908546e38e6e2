//! `contract check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args};
use client::Client;
use contract_lang::analysis::Settings;
use contract_lang::{Check as Checked, Contract, Severity, State};
use ledger::LogId;
use serde_json::{Value, json};
use wording::{list, printable, quoted};

use super::flags::Bounds;
use super::{check_against, junit, misnamed_tests};
use crate::check_report;
use crate::outcome::{Outcome, usage};
use crate::{input, terminal};

/// Prove what a contract allows, and run the scenarios and claims in the NAME.test.toml beside it
#[derive(Args)]
#[command(group = ArgGroup::new("history").args(["url", "against"]))]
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
    /// Instead: try the rules on the history in an export, and list the commits that they would have refused
    #[arg(long, value_name = "EXPORT", conflicts_with_all = ["tests", "junit"])]
    against: Option<PathBuf>,
    /// The contract at the referee or in the export [default: each one in the log]
    #[arg(long, value_name = "NAME", requires = "history")]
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
    token: input::Token,
    #[command(flatten)]
    bounds: Bounds,
}

/// The contracts that `--url` points at. Without that flag there are none.
#[derive(Default)]
struct LiveContracts {
    by_name: Vec<(String, Contract)>,
    /// Whether their log is a game.
    is_game: bool,
}

impl Check {
    pub fn run(self, json: bool) -> Outcome {
        if let Some(export) = &self.against {
            return check_against::run(&self.files, export, self.contract.as_deref(), json);
        }
        let checks = self.checks()?;
        let all_pass = checks.iter().all(|(_, check)| self.passes(check));
        if let Some(path) = &self.junit {
            let report = junit::report(&checks, self.deny_warnings)?;
            if path == Path::new("-") {
                terminal::raw(report.as_bytes());
                return Ok(all_pass);
            }
            input::write(path, report.as_bytes())?;
        }
        if json {
            self.print_json(&checks);
        } else {
            for (name, check) in &checks {
                check_report::print(&printable(name), check, self.brief);
            }
        }
        Ok(all_pass)
    }

    fn passes(&self, check: &Checked) -> bool {
        let has_denied_warning = self.deny_warnings && check.count(Severity::Warning) > 0;
        check.count(Severity::Error) == 0 && !has_denied_warning
    }

    /// Prints an object for one check, and an array for several.
    fn print_json(&self, checks: &[(String, Checked)]) {
        let mut documents: Vec<Value> = Vec::new();
        for (name, check) in checks {
            let mut document = check.to_json();
            document["name"] = json!(name);
            document["ok"] = json!(self.passes(check));
            documents.push(document);
        }
        match &documents[..] {
            [only] => terminal::json(only),
            _ => terminal::json(&documents),
        }
    }

    /// Checks each file, or else each live contract, and gives the results by name.
    fn checks(&self) -> Result<Vec<(String, Checked)>> {
        let live = self.live_contracts()?;
        if self.files.is_empty() {
            let settings = self.settings(live.is_game);
            let mut checks = Vec::new();
            for (name, contract) in &live.by_name {
                checks.push((name.clone(), Checked::live_with(name, contract, &settings)));
            }
            return Ok(checks);
        }
        if live.by_name.len() > 1 {
            let names = list(live.by_name.iter().map(|(name, _)| quoted(name)), "or");
            return Err(usage(format!("say whose roster to take with --contract: {names}")));
        }
        let state = live.by_name.first().map(|(_, contract)| contract.state());
        self.files.iter().map(|file| self.check_file(file, state, live.is_game)).collect()
    }

    fn check_file(&self, file: &Path, state: Option<&State>, is_game: bool) -> Result<(String, Checked)> {
        let rules = input::source(file)?;
        let name = rules.name().to_owned();
        let tests_path = self.tests.clone().or_else(|| input::tests_beside(file));
        let tests = tests_path.as_deref().map(input::source).transpose()?;
        // Rules that speak of moves or of pieces are a chess team's.
        let speaks_of_chess = ["/moves", chess::PIECES].iter().any(|path| rules.text().contains(path));
        let mut settings = self.settings(is_game || speaks_of_chess);
        // Any file may be used in a game later, so always warn of a name that looks like a misspelt game action.
        settings.actions.extend(client::GAME_ACTIONS.map(String::from));

        let mut check = Checked::run_with(rules, tests.as_ref(), state, &settings);
        if tests.is_none()
            && let Some(warning) = misnamed_tests::warning(file)
        {
            // The warning is about the rule file, which is the check's first source.
            check.diagnostics.push((0, warning));
        }
        Ok((name, check))
    }

    fn settings(&self, is_game: bool) -> Settings {
        let options = self.bounds.options();
        if is_game { client::game_settings(options) } else { options.into() }
    }

    fn live_contracts(&self) -> Result<LiveContracts> {
        let mut live = LiveContracts::default();
        let Some(url) = &self.url else { return Ok(live) };
        let log = self.log.ok_or_else(|| usage("say which log with --log"))?;
        let client = self.token.given_to(Client::new(url).map_err(usage)?);
        let status = client.log_status(log)?;
        let names = match &self.contract {
            Some(name) => vec![name.clone()],
            // The reverse order puts White before Black.
            None => status.contracts.keys().rev().cloned().collect(),
        };
        for name in names {
            let head = status.contracts.get(&name).and_then(|found| found.head);
            let (mut contract, charter_has_game) = client.replay(log, &name, head)?;
            contract.wait_until(status.time);
            live.is_game = charter_has_game;
            live.by_name.push((name, contract));
        }
        Ok(live)
    }
}
