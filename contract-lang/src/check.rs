//! Everything that `contract check` says about a rule file and its test file.

use serde::Serialize;
use serde_json::{Value, json};

use crate::analysis::{Analyst, Certainty, Finding, Goal, Options, Outcome, Power, Witness};
use crate::testfile::{Assertion, TestFile};
use crate::{Contract, Diagnostic, RuleFile, Severity, Source, toml_reader};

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
    pub witness: Option<Witness>,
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
    pub fn run(rules: Source, tests: Option<&Source>, state: Option<&crate::State>, options: &Options) -> Self {
        let parsed = RuleFile::parse(&rules).and_then(|file| {
            let help = "write one like `roster_locked: always([+modifies(/team)] false)`";
            if file.rules().is_empty() {
                Err(vec![Diagnostic::error("empty", 0..0, "the file has no rule").with_help(help)])
            } else {
                Ok(file)
            }
        });
        let mut check =
            Self { sources: [rules].into_iter().chain(tests.map(toml_reader::repaired)).collect(), ..Self::default() };
        let tests = check.sources.get(1).map(TestFile::parse).transpose();
        let (file, tests) = match (parsed, tests) {
            (Ok(file), Ok(tests)) => (file, tests),
            (parsed, tests) => {
                check.diagnostics.extend(
                    parsed
                        .err()
                        .into_iter()
                        .flatten()
                        .map(|error| (0, error))
                        .chain(tests.err().map(|error| (1, error))),
                );
                return check;
            }
        };
        if tests.as_ref().is_some_and(|tests| tests.scenarios.is_empty() && tests.claims.is_empty()) {
            check.diagnostics.push((
                1,
                Diagnostic::error("empty", 0..0, "the test file runs nothing")
                    .with_help("add a `[[scenario]]` or a `[[claim]]`"),
            ));
        }
        let tests = tests.unwrap_or_default();
        check.diagnostics.extend(tests.warnings.iter().map(|warning| (1, warning.clone())));
        let start = Contract::founded(tests.state.clone(), file.rules());
        for scenario in &tests.scenarios {
            let failure = scenario.run(&start).err();
            check.scenarios.push(TestResult {
                name: scenario.name.clone(),
                failure: failure.as_ref().map(ToString::to_string),
                certainty: None,
                witness: None,
            });
            check.diagnostics.extend(failure.map(|failure| (1, failure)));
        }
        let contract = state.map_or(start, |state| Contract::founded(state.clone(), file.rules()));
        check.analyse(&contract, &tests.claims, &tests.options(options), state.is_some(), |finding| {
            file.allows(finding.rule.as_deref(), finding.code)
        });
        check
    }

    /// Checks a contract as it stands, with what its history has left of its rules.
    pub fn live(name: &str, contract: &Contract, options: &Options) -> Self {
        let mut check = Self::default();
        check.analyse(contract, &[], options, true, |_| false);
        // Each rule was sent as a text of its own, so each is its own source.
        check.sources =
            contract.rules().map(|rule| Source::new(format!("{name}, rule {}", rule.name()), rule.text())).collect();
        let about = check
            .findings
            .iter()
            .filter_map(|finding| contract.rules().position(|rule| Some(rule.name()) == finding.rule.as_deref()));
        check.diagnostics.iter_mut().zip(about).for_each(|((source, _), rule)| *source = rule);
        check
    }

    fn analyse(
        &mut self,
        contract: &Contract,
        claims: &[Assertion],
        options: &Options,
        live: bool,
        allowed: impl Fn(&Finding) -> bool,
    ) {
        self.rules = contract.rules().len();
        let goals: Vec<Goal> = claims.iter().map(|assertion| assertion.claim.goal().clone()).collect();
        let analyst = Analyst::new(contract, &goals, options).ok();
        for assertion in claims {
            self.claim(
                assertion,
                analyst.as_ref().map_or(Outcome::Stands(Certainty::Unknown), |analyst| analyst.check(&assertion.claim)),
            );
        }
        let Some(analyst) = analyst else { return self.findings.push(Finding::too_large()) };
        self.members = analyst.members();
        self.state_table = live.then(|| analyst.state_table());
        if self.members > 0 {
            self.powers = analyst.powers();
        }
        self.findings = analyst.lints();
        if self.members > 0 {
            self.findings.extend(analyst.hazards());
        }
        self.findings.retain(|finding| !allowed(finding));
        let located = self.findings.iter().filter(|finding| finding.rule.is_some());
        self.diagnostics.extend(located.map(|finding| {
            (
                0,
                Diagnostic {
                    help: finding.help.clone(),
                    ..Diagnostic::warning(finding.code, finding.span, &finding.message)
                },
            )
        }));
    }

    fn claim(&mut self, Assertion { claim, span, bounded }: &Assertion, outcome: Outcome) {
        let mut result = TestResult { name: claim.to_string(), failure: None, certainty: None, witness: None };
        let diagnostic = match outcome {
            Outcome::Refuted(instead, witness) => {
                result.witness = witness.map(|witness| *witness);
                Some(Diagnostic::error("claim", *span, format!("this claim is not true: {claim}")).with_help(instead))
            }
            Outcome::Stands(certainty) => {
                result.certainty = Some(certainty);
                let message = format!("it is not proved that {claim} ({certainty})");
                match certainty {
                    Certainty::Unknown => {
                        Some(Diagnostic::error("unsettled", *span, message).with_help("allow more work with --effort"))
                    }
                    Certainty::Proved => None,
                    _ if *bounded => None,
                    _ => Some(
                        Diagnostic::warning("bounded", *span, message)
                            .with_help("nothing refutes it within that bound; if that will do, add `bounded = true`"),
                    ),
                }
            }
        };
        result.failure =
            diagnostic.as_ref().filter(|diagnostic| diagnostic.severity == Severity::Error).map(ToString::to_string);
        self.diagnostics.extend(diagnostic.map(|diagnostic| (1, diagnostic)));
        self.claims.push(result);
    }

    /// How many errors, or warnings, there are.
    pub fn count(&self, severity: Severity) -> usize {
        let unlocated = self.findings.iter().filter(|finding| finding.rule.is_none()).map(|finding| finding.severity);
        self.diagnostics
            .iter()
            .map(|(_, diagnostic)| diagnostic.severity)
            .chain(unlocated)
            .filter(|found| *found == severity)
            .count()
    }

    /// Every scenario that shows something, each once.
    pub fn evidence(&self) -> Vec<&Witness> {
        let claims = self.claims.iter().map(|claim| &claim.witness);
        claims
            .chain(self.findings.iter().map(|finding| &finding.witness))
            .chain(self.powers.iter().map(|power| &power.witness))
            .flatten()
            .collect()
    }

    /// All of it, for programs.
    pub fn to_json(&self) -> Value {
        let diagnostics: Value =
            self.diagnostics.iter().map(|(source, diagnostic)| diagnostic.to_json(&self.sources[*source])).collect();
        json!({
            "errors": self.count(Severity::Error), "warnings": self.count(Severity::Warning), "rules": self.rules, "members": self.members,
            "diagnostics": diagnostics, "scenarios": self.scenarios, "claims": self.claims, "powers": self.powers, "findings": self.findings,
            "state": self.state_table,
        })
    }
}
