//! The outcome of `contract check` as a JUnit report, for CI.

use anyhow::{Context, Result};
use contract_lang::{Check, Severity, TestResult};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use wording::printable;

/// The codes of the diagnostics that are about a scenario or a claim. Each of those has a case of its own.
const TEST_CODES: [&str; 3] = ["scenario", "claim", "unsettled"];

/// A report with a suite for each contract. It has no times or random ids, so the same files give the same bytes.
pub fn report(checks: &[(String, Check)], deny_warnings: bool) -> Result<String> {
    let mut report = Report::unnamed();
    for (name, check) in checks {
        report.add_test_suite(suite(name, check, deny_warnings));
    }
    report.to_string().context("cannot make the JUnit report")
}

/// A suite has a case for each scenario and claim, and one for everything else that is wrong with the files.
fn suite(name: &str, check: &Check, deny_warnings: bool) -> TestSuite {
    let mut suite = TestSuite::new(xml_safe(name));
    suite.add_test_case(case(name, "the rules", failure_of_rules(check, deny_warnings)));
    for test in check.scenarios.iter().chain(&check.claims) {
        suite.add_test_case(case(name, &test.name, failure_of_test(test)));
    }
    suite
}

fn case(suite_name: &str, name: &str, failure: Option<String>) -> TestCase {
    let status = match failure {
        None => TestCaseStatus::success(),
        Some(failure) => {
            let text = xml_safe(&failure);
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_message(text.lines().next().unwrap_or_default());
            status.set_description(text);
            status
        }
    };
    let mut case = TestCase::new(xml_safe(name), status);
    case.set_classname(xml_safe(suite_name));
    case
}

fn failure_of_rules(check: &Check, deny_warnings: bool) -> Option<String> {
    let fails = |severity| severity == Severity::Error || (deny_warnings && severity == Severity::Warning);
    let mut faults = Vec::new();
    for (source, diagnostic) in &check.diagnostics {
        if fails(diagnostic.severity) && !TEST_CODES.contains(&diagnostic.code) {
            faults.push(diagnostic.render(&check.sources[*source], false));
        }
    }
    for finding in &check.findings {
        // A finding about a single rule is among the diagnostics above.
        if finding.rule.is_none() && fails(finding.severity) {
            faults.push(finding.message.clone());
        }
    }
    if faults.is_empty() { None } else { Some(faults.join("\n\n")) }
}

fn failure_of_test(test: &TestResult) -> Option<String> {
    let failure = test.failure.as_ref()?;
    match &test.witness {
        Some(scenario) => Some(format!("{failure}\n\n{scenario}")),
        None => Some(failure.clone()),
    }
}

/// Deals with the characters that XML forbids even when they are escaped. `quick_junit` escapes the markup, but it
/// would drop control characters without a trace, and let the two non-characters through.
fn xml_safe(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable).collect();
    lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
