//! The outcome of `contract check`, for people and for CI.

use contract_lang::analysis::{Certainty, Finding, Power};
use contract_lang::{Check, Severity, TestResult};
use wording::{count, printable};

use crate::terminal::{bad, bold, dim, good, wary};

/// One finding on a line.
pub fn finding(finding: &Finding) -> String {
    let label =
        if finding.severity == Severity::Note { bold("note") } else { wary(format!("warning[{}]", finding.code)) };
    format!("{label}: {}", finding.message)
}

pub fn print(name: &str, check: &Check, brief: bool) {
    check
        .diagnostics
        .iter()
        .for_each(|(source, diagnostic)| say!("{}\n", diagnostic.render(&check.sources[*source], true)));
    print_powers(&check.powers);
    check.findings.iter().filter(|found| found.rule.is_none()).for_each(|found| say!("{}", finding(found)));
    if check.rules > 0 && check.members == 0 {
        say!(
            "{}: with no roster, who can do what is unknown; list the members in a test file, or use --url",
            bold("note")
        );
    }
    let refutations: Vec<_> = check.claims.iter().flat_map(|claim| &claim.witness).collect();
    let evidence = if brief { refutations } else { check.evidence() };
    if !evidence.is_empty() {
        say!(
            "\n{}",
            dim("# The commits that show it. Each scenario has been run, and can be pasted into the test file.")
        );
        check.state_table.iter().for_each(|table| say!("\n{}", table.trim_end()));
        evidence.iter().for_each(|witness| say!("\n{}", witness.to_string().trim_end()));
    }
    if check.rules > 0 {
        say!();
    }
    for TestResult { name, failure, certainty, .. } in check.scenarios.iter().chain(&check.claims) {
        let how = certainty.map(|certainty| dim(format!(" ({certainty})"))).unwrap_or_default();
        let mark = match (failure, certainty) {
            (Some(_), _) => bad("FAIL"),
            (None, None | Some(Certainty::Proved)) => good("ok  "),
            (None, Some(_)) => wary("open"),
        };
        say!("{mark} {}{how}", printable(name));
    }
    let counts = [
        (check.rules, "rule"),
        (check.members, "member"),
        (check.scenarios.len(), "scenario"),
        (check.claims.len(), "claim"),
    ];
    let counted: String =
        counts.iter().filter(|_| check.rules > 0).map(|(number, noun)| count(*number, noun) + ", ").collect();
    say!(
        "{}: {counted}{}, {}",
        bold(name),
        count(check.count(Severity::Error), "error"),
        count(check.count(Severity::Warning), "warning")
    );
}

fn print_powers(powers: &[Power]) {
    if powers.is_empty() {
        return;
    }
    // A row with no answer at all says so itself. Any other that is not proved gets a mark.
    let is_open = |power: &Power| power.certainty != Certainty::Proved && power.blocked_by.is_some();
    let rows = powers.iter().map(|power| {
        [power.goal.clone(), power.takes.clone() + if is_open(power) { " *" } else { "" }, power.blocks.clone()]
    });
    let rows: Vec<[String; 3]> =
        [["to", "it takes", "to block it"].map(String::from)].into_iter().chain(rows).collect();
    let [first, second] = [0, 1].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for (place, [goal, takes, blocks]) in rows.iter().enumerate() {
        let line = format!("{goal:first$}   {takes:second$}   {blocks}");
        say!("{}", if place == 0 { bold(line) } else { line.trim_end().into() });
    }
    if let Some(least) = powers.iter().filter(|power| is_open(power)).map(|power| power.certainty).min() {
        say!("* proved for the next commit only; later, fewer might do ({least})");
    }
    say!();
}

fn escaped(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable).collect();
    let markup =
        lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    markup.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A suite for each contract: a case for each scenario and claim, and one for all else that is said of the files.
pub fn junit(checks: &[(String, Check)], deny_warnings: bool) -> String {
    let suite = |(name, check): &(String, Check)| {
        let fails = |severity| severity == Severity::Error || (deny_warnings && severity == Severity::Warning);
        let others = check
            .diagnostics
            .iter()
            .filter(|(_, found)| fails(found.severity) && !["scenario", "claim", "unsettled"].contains(&found.code));
        let hazards = check
            .findings
            .iter()
            .filter(|found| found.rule.is_none() && fails(found.severity))
            .map(|found| found.message.clone());
        let faults: Vec<String> =
            others.map(|(source, found)| found.render(&check.sources[*source], false)).chain(hazards).collect();
        let tests = check.scenarios.iter().chain(&check.claims).map(|test| {
            let evidence = test.witness.as_ref().map(|witness| format!("\n\n{witness}")).unwrap_or_default();
            (test.name.as_str(), test.failure.clone().map(|failure| failure + &evidence))
        });
        let cases: Vec<_> =
            [("the rules", (!faults.is_empty()).then(|| faults.join("\n\n")))].into_iter().chain(tests).collect();
        let name = escaped(name);
        let case = |(title, failure): &(&str, Option<String>)| {
            let failure = failure.as_deref().map(escaped).map(|text| {
                format!("<failure message=\"{}\">{text}</failure>", text.lines().next().unwrap_or_default())
            });
            format!(
                "    <testcase classname=\"{name}\" name=\"{}\">{}</testcase>\n",
                escaped(title),
                failure.unwrap_or_default()
            )
        };
        let (failures, body) =
            (cases.iter().filter(|(_, failure)| failure.is_some()).count(), cases.iter().map(case).collect::<String>());
        format!(
            "  <testsuite name=\"{name}\" tests=\"{}\" failures=\"{failures}\">\n{body}  </testsuite>\n",
            cases.len()
        )
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{}</testsuites>\n",
        checks.iter().map(suite).collect::<String>()
    )
}
