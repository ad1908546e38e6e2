//! Everything that `contract check` says about a rule file and its test file.

use serde::Serialize;
use serde_json::{Value, json};

use crate::analysis::{Analyst, Certainty, Evidence, Finding, Options, Outcome, Power, Settings};
use crate::testfile::{Assertion, Statement, Suite, TimedScenario};
use crate::{Contract, Diagnostic, RuleFile, Severity, Source, State, toml_reader};

/// The place of the rule file among the sources of a check.
const RULE_FILE: usize = 0;
/// The place of the test file.
const TEST_FILE: usize = 1;

/// One scenario or claim, and whether it held.
#[derive(Clone, Debug, Serialize)]
pub struct TestResult {
    /// What it says.
    pub name: String,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    /// For a claim that stands, how sure that is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certainty: Option<Certainty>,
    /// For a claim that fell, the commits that refute it.
    #[serde(rename = "scenario", skip_serializing_if = "Option::is_none")]
    pub witness: Option<Evidence>,
}

/// The outcome of a check.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// The rule file, then the test file if there is one.
    pub sources: Vec<Source>,
    /// Errors and warnings, each with the index of its source.
    pub diagnostics: Vec<(usize, Diagnostic)>,
    /// How many rules there are.
    pub rules: usize,
    /// How many different keys there are.
    pub members: usize,
    /// The scenarios' results.
    pub scenarios: Vec<TestResult>,
    /// The claims' results.
    pub claims: Vec<TestResult>,
    /// Who can do what. It is empty without a roster.
    pub powers: Vec<Power>,
    /// What is suspicious about single rules, which is among the diagnostics too; then deadlock and takeover.
    pub findings: Vec<Finding>,
    /// For a live contract, the table that a test file needs for the findings' scenarios.
    pub state_table: Option<String>,
}

impl Check {
    /// Checks a rule file. The roster is that of `state` if it is given, else that of the test file.
    pub fn run(rules: Source, tests: Option<&Source>, state: Option<&State>, options: &Options) -> Self {
        Self::run_with(rules, tests, state, &options.clone().into())
    }

    /// [`Self::run`], with all that a caller can tell the analysis.
    pub fn run_with(rules: Source, tests: Option<&Source>, state: Option<&State>, settings: &Settings) -> Self {
        let mut sources = vec![rules];
        sources.extend(tests.map(toml_reader::repaired));
        let mut check = Self { sources, ..Self::default() };
        let Some((file, tests)) = check.read_sources() else { return check };
        if let Err(error) = file.check_version(tests.version) {
            check.diagnostics.push((RULE_FILE, error));
            return check;
        }
        let start = tests.start(&file);
        let mut can_afford = settings.limit_on_scenarios();
        for TimedScenario { scenario, times } in &tests.scenarios {
            let failure = scenario.run_within(&start, times, &mut can_afford).err();
            check.scenarios.push(TestResult {
                name: scenario.name.clone(),
                failure: failure.as_ref().map(ToString::to_string),
                certainty: None,
                witness: None,
            });
            check.diagnostics.extend(failure.map(|failure| (TEST_FILE, failure)));
        }
        let contract = match state {
            Some(state) => Contract::founded_at(start.version(), start.time(), state.clone(), file.rules()),
            None => start,
        };
        check.analyse(&contract, &tests.claims, &tests.settings(settings), state.is_some());
        check.findings.retain(|finding| !file.allows(finding.rule.as_deref(), finding.code));
        check.point_at_rules(|_| Some(RULE_FILE));
        check
    }

    /// Checks a contract as it stands, with what its history has left of its rules.
    pub fn live(name: &str, contract: &Contract, options: &Options) -> Self {
        Self::live_with(name, contract, &options.clone().into())
    }

    /// [`Self::live`], with all that a caller can tell the analysis.
    pub fn live_with(name: &str, contract: &Contract, settings: &Settings) -> Self {
        // Each rule was sent as a text of its own, so each is its own source.
        let sources = contract.rules().map(|rule| Source::new(format!("{name}, rule {}", rule.name()), rule.text()));
        let mut check = Self { sources: sources.collect(), ..Self::default() };
        check.analyse(contract, &[], settings, true);
        check.point_at_rules(|name| contract.rules().position(|rule| rule.name() == name));
        check
    }

    /// Parses both files and reports what is wrong with them. It is `None` if either cannot be used.
    fn read_sources(&mut self) -> Option<(RuleFile, Suite)> {
        let file = self.read_rules();
        let Some(source) = self.sources.get(TEST_FILE) else { return Some((file?, Suite::default())) };
        // The test file is read even if the rules are wrong, so that one run reports the errors of both.
        let tests = match Suite::parse(source) {
            Ok(tests) => tests,
            Err(error) => {
                self.diagnostics.push((TEST_FILE, error));
                return None;
            }
        };
        let file = file?;
        if let Some(rule) = file.rules().iter().find(|rule| rule.version() > tests.version) {
            let message = format!(
                "rule {} needs format version {}, and the test file has `format = {}`",
                rule.name(),
                rule.version(),
                tests.version
            );
            let error = Diagnostic::error("version", rule.tree().span, message);
            self.diagnostics.push((RULE_FILE, error.with_help("remove `format` from the test file")));
            return None;
        }
        if tests.scenarios.is_empty() && tests.claims.is_empty() {
            let error = Diagnostic::error("empty", 0..0, "the test file runs nothing");
            self.diagnostics.push((TEST_FILE, error.with_help("add a `[[scenario]]` or a `[[claim]]`")));
        }
        self.diagnostics.extend(tests.warnings.iter().map(|warning| (TEST_FILE, warning.clone())));
        Some((file, tests))
    }

    /// Parses the rule file, or reports why it cannot be used.
    fn read_rules(&mut self) -> Option<RuleFile> {
        match RuleFile::parse(&self.sources[RULE_FILE]) {
            Ok(file) if file.rules().is_empty() => {
                let help = "write one like `roster_locked: always([+modifies(/team)] false)`";
                let error = Diagnostic::error("empty", 0..0, "the file has no rule").with_help(help);
                self.diagnostics.push((RULE_FILE, error));
                None
            }
            Ok(file) => Some(file),
            Err(errors) => {
                self.diagnostics.extend(errors.into_iter().map(|error| (RULE_FILE, error)));
                None
            }
        }
    }

    /// Asks what matters most first, since all questions draw on one budget.
    fn analyse(&mut self, contract: &Contract, claims: &[Statement], settings: &Settings, is_live: bool) {
        self.rules = contract.rules().len();
        let Ok(analyst) = Analyst::with_settings(contract, settings) else {
            for statement in claims {
                self.record_claim(statement, Outcome::Stands(Certainty::Unknown));
            }
            self.findings.push(Finding::not_analysed());
            return;
        };
        self.members = analyst.members();
        self.state_table = is_live.then(|| analyst.state_table());
        for statement in claims {
            let outcome = match &statement.when {
                Some(label) => analyst.check_when(&statement.assertion.claim, label),
                None => analyst.check(&statement.assertion.claim),
            };
            self.record_claim(statement, outcome);
        }
        // The hazards are worked out before the lints, but listed after them.
        let hazards = if self.members > 0 { analyst.hazards() } else { Vec::new() };
        self.findings = analyst.lints();
        self.findings.extend(hazards);
        if self.members > 0 {
            self.powers = analyst.powers();
        }
        if analyst.is_cut_short() {
            self.findings.push(Finding::not_analysed());
        }
    }

    /// Adds a diagnostic for each finding about one rule. `source_of` gives the source that has a rule of some name.
    fn point_at_rules(&mut self, source_of: impl Fn(&str) -> Option<usize>) {
        for finding in &self.findings {
            if let Some(source) = finding.rule.as_deref().and_then(&source_of) {
                let warning = Diagnostic::warning(finding.code, finding.span, &finding.message);
                self.diagnostics.push((source, Diagnostic { help: finding.help.clone(), ..warning }));
            }
        }
    }

    /// Records the result of a claim, with a diagnostic if it fell or is not proved.
    fn record_claim(&mut self, statement: &Statement, outcome: Outcome) {
        let Assertion { span, bounded, .. } = &statement.assertion;
        let claim = statement.in_words();
        let mut result = TestResult { name: claim.clone(), failure: None, certainty: None, witness: None };
        let diagnostic = match outcome {
            Outcome::Refuted(instead, evidence) => {
                result.witness = evidence.map(|evidence| *evidence);
                Some(Diagnostic::error("claim", *span, format!("this claim is not true: {claim}")).with_help(instead))
            }
            Outcome::Stands(certainty) => {
                result.certainty = Some(certainty);
                let message = format!("it is not proved that {claim} ({certainty})");
                match certainty {
                    Certainty::Proved => None,
                    Certainty::Unknown => {
                        let help = "no example against it was found either; --effort allows more work, and --depth \
                                    longer examples";
                        Some(Diagnostic::error("unsettled", *span, message).with_help(help))
                    }
                    _ if *bounded => None,
                    _ => {
                        let help = "it holds within that bound; if that will do, add `bounded = true`";
                        Some(Diagnostic::warning("bounded", *span, message).with_help(help))
                    }
                }
            }
        };
        let error = diagnostic.as_ref().filter(|diagnostic| diagnostic.severity == Severity::Error);
        result.failure = error.map(ToString::to_string);
        self.diagnostics.extend(diagnostic.map(|diagnostic| (TEST_FILE, diagnostic)));
        self.claims.push(result);
    }

    /// How many errors, or warnings, there are.
    pub fn count(&self, severity: Severity) -> usize {
        let diagnostics = self.diagnostics.iter().filter(|(_, diagnostic)| diagnostic.severity == severity);
        // A finding about one rule is among the diagnostics already.
        let findings = self.findings.iter().filter(|finding| finding.rule.is_none() && finding.severity == severity);
        diagnostics.count() + findings.count()
    }

    /// Every scenario that shows something, each once.
    pub fn evidence(&self) -> Vec<&Evidence> {
        let claims = self.claims.iter().map(|claim| &claim.witness);
        let findings = self.findings.iter().map(|finding| &finding.witness);
        let powers = self.powers.iter().map(|power| &power.witness);
        claims.chain(findings).chain(powers).flatten().collect()
    }

    /// All of it, for programs.
    pub fn to_json(&self) -> Value {
        let diagnostics: Value =
            self.diagnostics.iter().map(|(source, diagnostic)| diagnostic.to_json(&self.sources[*source])).collect();
        json!({
            "errors": self.count(Severity::Error),
            "warnings": self.count(Severity::Warning),
            "rules": self.rules,
            "members": self.members,
            "diagnostics": diagnostics,
            "scenarios": self.scenarios,
            "claims": self.claims,
            "powers": self.powers,
            "findings": self.findings,
            "state": self.state_table,
        })
    }
}
