//! `contract check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use contract_lang::testfile::TestFile;
use contract_lang::text::{count, printable};
use contract_lang::{Contract, Diagnostic, RuleFile, Severity, Source, toml_reader};
use serde_json::json;

use crate::input;
use crate::outcome::Outcome;
use crate::terminal::{self, bad, good};

/// Check a rule file, and run the scenarios in the NAME.test.toml beside it
#[derive(Args)]
pub struct Check {
    /// The rule file
    file: PathBuf,
    /// The test file, if it lies elsewhere
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
}

#[derive(Default)]
struct Findings {
    rules: usize,
    scenarios: Vec<(String, bool)>,
    diagnostics: Vec<(Source, Vec<Diagnostic>)>,
}

fn examine(rules: Source, tests: Option<&Path>) -> Result<Findings> {
    let mut findings = Findings::default();
    let file = match RuleFile::parse(&rules) {
        Ok(file) if file.rules().is_empty() => {
            let help = "write one like `roster_locked: always([+modifies(/team)] false)`";
            Err(vec![Diagnostic::error("empty", 0..0, "the file has no rule").with_help(help)])
        }
        parsed => parsed,
    };
    let file = match file {
        Ok(file) => file,
        Err(errors) => return Ok(Findings { diagnostics: vec![(rules, errors)], ..findings }),
    };
    findings.rules = file.rules().len();
    let Some(tests) = tests else { return Ok(findings) };
    let source = toml_reader::repaired(&input::source(tests)?);
    let diagnostics = match TestFile::parse(&source) {
        Err(error) => vec![error],
        Ok(tests) if tests.scenarios.is_empty() => {
            vec![Diagnostic::error("empty", 0..0, "the test file runs nothing").with_help("add a `[[scenario]]`")]
        }
        Ok(TestFile { state, scenarios, mut warnings }) => {
            let start = Contract::founded(state, file.rules());
            for scenario in scenarios {
                let failure = scenario.run(&start).err();
                findings.scenarios.push((scenario.name, failure.is_none()));
                warnings.extend(failure);
            }
            warnings
        }
    };
    findings.diagnostics.push((source, diagnostics));
    Ok(findings)
}

impl Check {
    pub fn run(self, json: bool) -> Outcome {
        let beside = Some(self.file.with_extension("test.toml")).filter(|path| path.exists());
        let findings = examine(input::source(&self.file)?, self.tests.or(beside).as_deref())?;
        let diagnostics =
            || findings.diagnostics.iter().flat_map(|(source, all)| all.iter().map(move |one| (source, one)));
        let ok = diagnostics().all(|(_, diagnostic)| diagnostic.severity != Severity::Error);
        if json {
            let scenarios: Vec<_> =
                findings.scenarios.iter().map(|(name, passed)| json!({"name": name, "passed": passed})).collect();
            let diagnostics: Vec<_> = diagnostics().map(|(source, diagnostic)| diagnostic.to_json(source)).collect();
            terminal::json(
                &json!({"ok": ok, "rules": findings.rules, "scenarios": scenarios, "diagnostics": diagnostics}),
            );
            return Ok(ok);
        }
        diagnostics().for_each(|(source, diagnostic)| say!("{}\n", diagnostic.render(source, true)));
        for (name, passed) in &findings.scenarios {
            say!("{} {}", if *passed { good("ok  ") } else { bad("FAIL") }, printable(name));
        }
        say!("{}, {}", count(findings.rules, "rule"), count(findings.scenarios.len(), "scenario"));
        Ok(ok)
    }
}
